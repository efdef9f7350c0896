import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from benchmarks.object_scenes import leaf, oval, touching_ovals
from huecut.connectivity.runs import encode
from huecut.measure.objects.splitting.basins import find_basins
from tests.masks import blobs, result_of


def split(mask, **options):
    return result_of(mask).objects(2, split=True, **options)


def discs(*circles):
    return np.any([oval((120, 160), x, y, r, r, 0) for x, y, r in circles], axis=0)


def test_radii_are_scipys_distances():
    for seed in range(40):
        mask = np.pad(blobs(seed) > 1, 1)
        basins, distances = find_basins(encode(mask)[0]), ndimage.distance_transform_edt(mask)
        owners = np.repeat(basins.of_run, basins.runs.lengths)
        expected = np.zeros(len(basins.radii))
        np.maximum.at(expected, owners, distances[mask])
        np.testing.assert_allclose(basins.radii, expected, rtol=1e-6)


def test_pieces_are_connected_and_cover_the_class():
    for seed in range(60):
        mask = blobs(seed) == 2
        objects = split(mask, min_area=0, fill_holes=seed % 2 == 0)
        assert label(objects.labels, connectivity=2).max() == len(objects)
        assert objects.labels[mask].all()
        assert not objects.labels[~(mask if seed % 2 else ndimage.binary_fill_holes(mask))].any()


@pytest.mark.parametrize("longest", [1, 2])
def test_touching_ovals_of_mixed_size_are_counted(longest):
    for seed in range(100, 104):
        truth = touching_ovals(seed, longest=longest, overlap=0.2, count=24, clump=3, side=480)
        assert len(result_of(truth > 0).objects(2)) < 20
        found = split(truth > 0).labels
        assert found.max() == 24
        for number in range(1, 25):
            ours = found == np.bincount(found[truth == number]).argmax()
            assert (ours & (truth == number)).sum() > 0.75 * (ours | (truth == number)).sum()


@pytest.mark.parametrize("radius", [18, 30])
def test_three_discs_that_leave_no_gap(radius):
    angles, reach = 0.3 + np.arange(3) * 2 * np.pi / 3, 0.95 * radius
    mask = discs(*((80 + reach * np.cos(a), 60 + reach * np.sin(a), radius) for a in angles))
    assert mask[60, 80] and len(split(mask)) == 3


def test_in_a_ragged_crowd_small_ovals_count_and_small_scraps_do_not():
    rng = np.random.default_rng(0)
    crowd = touching_ovals(0, (11, 14), 1.5, count=120, clump=3, side=500) > 0
    noise = ndimage.gaussian_filter(rng.normal(size=crowd.shape), 1.5)
    crowd = (
        ndimage.gaussian_filter(crowd * 1.0, 2)
        + 0.8 * noise * ndimage.binary_dilation(crowd, None, 3)
        > 0.5
    )
    extras = np.zeros((40, 500), bool)
    extras[10:30, 20:24] = extras[26:30, 20:42] = True
    extras |= oval(extras.shape, 100, 20, 7, 7, 0)
    assert abs(extras[:, :60].sum() - extras[:, 60:].sum()) < 5
    labels = split(np.vstack([extras, crowd])).labels
    assert labels[20, 100] and not labels[28, 22]
    assert split(np.vstack([extras, crowd]), min_area=100).labels[28, 22]


def test_long_and_lobed_leaves_stay_whole():
    assert [len(split(leaf(seed))) for seed in range(200, 224)] == [1] * 24


def test_a_leaf_full_of_lesions_stays_whole():
    whole = oval((200, 300), 150, 100, 140, 80, 0.1)
    lesions = ndimage.binary_dilation(np.random.default_rng(0).random(whole.shape) < 0.003, None, 3)
    mask = whole & ~(lesions & ndimage.binary_erosion(whole, None, 3))
    np.testing.assert_array_equal(split(mask).labels, whole)


def test_ground_between_seeds_is_no_hole_but_their_highlights_are():
    centres = (55, 35), (102, 35), (55, 82), (102, 82)
    seeds = discs(*((x, y, 25) for x, y in centres))
    objects = split(seeds & ~discs(*((x - 4, y - 3, 4) for x, y in centres)))
    assert len(objects) == 4
    np.testing.assert_array_equal(objects.labels > 0, seeds)
