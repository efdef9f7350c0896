import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.measure import label

from huecut.measure.smoothing import smooth_labels
from huecut.measure.specks import Specks
from huecut.raster import Window

POSITIONS = np.array([[0.0, 10, 50, 55]])


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (150, 600)])
@pytest.mark.parametrize("sigma", [0.8, 2.0])
def test_smoothing_picks_the_largest_blurred_membership(shape, sigma):
    labels = np.random.default_rng(0).integers(0, 5, shape).astype(np.uint8)
    reach = int(np.ceil(2.5 * sigma))
    votes = np.array(
        [
            gaussian_filter(1.0 * (labels == k), sigma, mode="constant", radius=reach)
            for k in range(5)
        ]
    )
    smoothed = smooth_labels(labels, 4, sigma)
    assert np.array_equal(smoothed == 0, labels == 0)
    won = np.take_along_axis(votes, smoothed[None], 0)[0]
    np.testing.assert_allclose(won[labels > 0], votes[1:].max(axis=0)[labels > 0], atol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_no_speck_is_left_and_large_patches_keep_their_class(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, rng.integers(1, 60, 2), p=[0.6, 0.2, 0.1, 0.1]).astype(np.uint8) + 1
    cleaned = Specks(POSITIONS, 9).absorb(labels)
    before, after = label(labels, connectivity=1), label(cleaned, connectivity=1)
    assert np.bincount(after.ravel())[1:].min() >= min(9, labels.size)
    large = np.bincount(before.ravel())[before] >= 9
    assert np.array_equal(cleaned[large], labels[large])


def test_a_speck_joins_the_nearest_colour_and_never_label_0():
    labels = np.uint8([[1, 1, 1, 4, 3, 3, 3, 0, 2, 0]])
    assert Specks(POSITIONS, 2).absorb(labels).tolist() == [[1, 1, 1, 3, 3, 3, 3, 0, 2, 0]]


@pytest.mark.parametrize("seed", range(150))
def test_tiles_of_any_size_absorb_specks_as_the_whole_image_does(seed):
    rng = np.random.default_rng(seed)
    height, width, tall, wide = map(int, rng.integers(1, [40, 40, 16, 16]))
    labels = rng.choice(5, (height, width), p=rng.dirichlet(np.ones(5))).astype(np.uint8)
    labels = labels[:, np.arange(width) // rng.integers(1, 4)]
    specks = Specks(POSITIONS * (seed % 3 > 0), int(rng.choice([2, 5, 30, 900])))
    whole = specks.absorb(labels)
    windows = [
        Window(top, left, min(tall, height - top), min(wide, width - left))
        for top in range(0, height, tall)
        for left in range(0, width, wide)
    ]
    seams = [specks.seam(labels[window.slices], window, width) for window in windows]
    specks.settle_seams(seams[::-1], labels.shape)
    for window in windows:
        assert np.array_equal(specks.absorb(labels[window.slices], window), whole[window.slices])
