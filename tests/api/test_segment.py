import io
import pickle
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import data
from skimage.measure import label

import huecut
from huecut import HuecutError
from tests.regions.scenes import COLORS, check_result, noisy, shapes, textured, wrong_pixels


@pytest.fixture(scope="module")
def photo():
    return data.astronaut()[:300, 60:460].copy()


@pytest.fixture(scope="module")
def result(photo):
    return huecut.segment(photo)


def test_a_photo_has_a_handful_of_connected_regions(photo, result):
    check_result(result, photo)
    assert 4 <= len(result.areas) <= 60
    assert result.model is None
    face, suit, wall = result.labels[130, 165], result.labels[290, 90], result.labels[60, 270]
    assert len({face, suit, wall}) == 3


def test_cuts_are_exact_and_nested(photo, result):
    cuts = [result.cut(n_regions=n) for n in (1, 2, 7, 255, 256, result.hierarchy.most)]
    assert [len(cut.areas) for cut in cuts] == [1, 2, 7, 255, 256, result.hierarchy.most]
    for coarse, fine in pairwise(cuts):
        check_result(fine, photo)
        pairs = fine.labels.astype(int) * 1000 + coarse.labels
        assert len(np.unique(pairs)) == len(fine.areas)
    np.testing.assert_array_equal(huecut.segment(photo, n_regions=7).labels, cuts[2].labels)


def test_detail_runs_from_one_region_to_every_superpixel(result):
    counts = [len(result.cut(detail=d).areas) for d in (0, 0.2, 0.5, 0.8, 1)]
    assert counts == sorted(set(counts))
    assert counts[::2] == [1, len(result.areas), result.hierarchy.most]


def test_a_table_over_the_leaves_gives_any_cut(result):
    leaves = result.hierarchy.leaf_image()
    for n in 3, 300:
        table = result.hierarchy.cut(n).table
        np.testing.assert_array_equal(table[leaves], result.cut(n_regions=n).labels)


@pytest.mark.parametrize("axes", [0, 1, (0, 1)])
@pytest.mark.parametrize("is_masked", [False, True])
def test_a_mirrored_photo_has_the_mirrored_regions(photo, axes, is_masked):
    photo = photo[:299, :333]
    mask = np.hypot(*np.ogrid[-99:200, -99:234]) > 40 if is_masked else np.ones((299, 333), bool)
    one = huecut.segment(photo, mask=mask)
    other = huecut.segment(np.flip(photo, axes), mask=np.flip(mask, axes))
    for detail in 0.5, 0.9:
        mirrored = np.flip(other.cut(detail=detail).labels, axes)
        assert wrong_pixels(mirrored, one.cut(detail=detail).labels) == 0


def test_a_backdrop_strewn_with_seeds_is_one_region():
    seeds = np.zeros((360, 440), bool)
    seeds[*np.random.default_rng(0).normal(180, 70, (2, 250)).clip(5, 350).astype(int)] = True
    seeds = ndimage.distance_transform_edt(~seeds, (1, 1.5)) < 5
    ground = np.linspace(-15, 15, 440)[:, None] + (120, 150, 170)
    image = ndimage.gaussian_filter(np.where(seeds[..., None], (70, 45, 30), ground), (0.7, 0.7, 0))
    labels = huecut.segment(noisy(image, 2)).labels
    assert (labels[~seeds] == 1).mean() > 0.97
    assert (labels[seeds] == 1).mean() < 0.3


def test_the_result_does_not_follow_the_callers_arrays(photo, result):
    mine = photo.copy()
    first = huecut.segment(mine)
    mine[:] = first.labels[:] = first.areas[:] = first.palette[:] = 0
    again = pickle.loads(pickle.dumps(first)).cut()
    for field in "labels", "areas", "colors", "palette":
        np.testing.assert_array_equal(getattr(again, field), getattr(result, field))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_regions": 0}, "n_regions"),
        ({"n_regions": 2.5}, "n_regions"),
        ({"n_regions": 10**6}, "at most"),
        ({"detail": 1.5}, "detail"),
        ({"detail": float("nan")}, "detail"),
        ({"n_classes": 3}, "n_classes"),
        ({"n_regions": 1, "mask": np.arange(40) % 20 < np.full((30, 1), 10)}, "at least 2"),
    ],
)
def test_what_cannot_be_done_is_an_error(photo, options, message):
    with pytest.raises(HuecutError, match=message):
        huecut.segment(photo[:30, :40], **options)


def test_large_photos_get_borders_at_full_resolution():
    truth = shapes(1403, 1901)
    truth[truth > 3] = 0
    image = textured(truth)
    result = huecut.segment(image, n_regions=4)
    check_result(result, image)
    assert wrong_pixels(result.labels, truth) < 300  # of 6,000 along the borders
    with huecut.limit_threads(1):
        np.testing.assert_array_equal(huecut.segment(image, n_regions=4).labels, result.labels)


@pytest.mark.parametrize("side", [64, 200, 400])
def test_textured_objects_are_found_by_default(side):
    truth = shapes(side, side)
    truth[truth > 3] = 0
    assert wrong_pixels(huecut.segment(textured(truth)).labels, truth) < 0.025 * truth.size


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.8, 0.55), (0, 0, 1)])
def test_grey_and_tinted_photos_are_segmented_alike(tint):
    coins = data.coins()
    result = huecut.segment(noisy(coins[..., None] * np.array(tint), 0))
    np.testing.assert_array_equal(result.labels, huecut.segment(coins).labels)
    assert np.count_nonzero((result.areas > 900) & (result.areas < 3500)) == 24


@pytest.mark.parametrize("side", [48, 300, 1000])
@pytest.mark.parametrize("color", [(8, 8, 8), (128, 128, 128), (250, 250, 250), (40, 140, 60)])
def test_a_plain_field_is_one_region_even_shaded_and_compressed(color, side):
    field = np.full((side, side, 3), color) + np.linspace(-8, 8, side)[:, None]
    file = io.BytesIO()
    Image.fromarray(noisy(field, 6)).save(file, "JPEG", quality=80)
    assert len(huecut.segment(Image.open(file)).areas) == 1


def _random_case(seed):
    rng = np.random.default_rng(seed)
    sides = [1, 2, 3, 17, 64, 150]
    shape = [(1, 30_000), (250_001, 1), (480, 521)][seed % 8] if seed % 8 < 3 else None
    height, width = shape or rng.choice(sides, 2)
    kind, masking = rng.integers(4, size=2)
    field = ndimage.gaussian_filter(rng.standard_normal((height, width, 3)), (4, 4, 0))
    image = [
        rng.integers(256, size=field.shape),
        128 + 900 * field,
        COLORS[field.argmax(axis=2)],
        noisy(COLORS[field.argmax(axis=2)], 3),
    ][kind]
    mask = [
        np.ones((height, width), bool),
        rng.random((height, width)) < 0.55,
        ndimage.gaussian_filter(rng.standard_normal((height, width)), 3) > 0,
        rng.random((height, width)) < 0.01,
    ][masking]
    return noisy(image, 0), mask, rng


@pytest.mark.parametrize("seed", range(64))
def test_any_shape_and_mask_gives_connected_regions(seed):
    image, mask, rng = _random_case(seed)
    result = huecut.segment(image, mask=mask)
    check_result(result, image, mask)
    assert result.hierarchy.fewest == label(mask, connectivity=1).max()
    if mask.any():
        n = rng.integers(result.hierarchy.fewest, result.hierarchy.most + 1)
        check_result(cut := result.cut(n_regions=n), image, mask)
        assert len(cut.areas) == n
    other = np.where(mask[..., None], image, rng.integers(256, size=image.shape, dtype=np.uint8))
    again = huecut.segment(other, mask=mask)
    np.testing.assert_array_equal(again.hierarchy.leaf_image(), result.hierarchy.leaf_image())
    np.testing.assert_array_equal(again.labels, result.labels)


def test_a_small_masked_part_is_segmented_as_if_alone(photo, result):
    canvas = np.pad(photo, ((700, 300), (100, 900), (0, 0)))
    alpha = np.pad(np.full(photo.shape[:2], 255, np.uint8), ((700, 300), (100, 900)))
    labels = huecut.segment(np.dstack([canvas, alpha])).labels
    np.testing.assert_array_equal(labels, np.pad(result.labels, ((700, 300), (100, 900))))


def test_files_grey_and_read_options(tmp_path, photo, result):
    Image.fromarray(photo).save(tmp_path / "photo.png")
    np.testing.assert_array_equal(huecut.segment(tmp_path / "photo.png").labels, result.labels)
    grey = huecut.segment(photo[..., 1])
    check_result(grey, photo[..., [1, 1, 1]])
    truth = shapes()
    ignoring = huecut.segment(noisy(COLORS[truth], 0), ignore=[tuple(COLORS[0].tolist())])
    assert wrong_pixels(ignoring.labels, truth) == 0
    assert not ignoring.labels[truth == 0].any()


@pytest.mark.parametrize("sigma", [10, 30, 60, 500])
@pytest.mark.parametrize("ground", [10000, 10040, 10100, 10150])
def test_noise_of_less_than_a_level_adds_no_region_to_deep_data(ground, sigma):
    disc = np.hypot(*np.mgrid[-200:200, -200:200]) < 100
    image = ground + 30000 * disc + np.random.default_rng(0).normal(0, sigma, disc.shape)
    np.testing.assert_array_equal(huecut.segment(image.astype(np.uint16)).labels, 1 + disc)


def test_a_tall_strip_is_segmented_like_its_transpose_and_in_as_little_memory():
    lying = np.repeat(COLORS[None, :3].astype(np.uint8), [300_000, 200_000, 100_000], axis=1)
    results, peaks = [], []
    for image in lying, lying, lying.swapaxes(0, 1):  # The first may compile.
        tracemalloc.start()
        results.append(huecut.segment(image))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    np.testing.assert_array_equal(results[2].labels, results[1].labels.T)
    assert peaks[2] < 2 * peaks[1]


def test_a_tall_strip_is_masked_and_selected_the_right_way_round():
    truth = np.repeat(np.arange(3), 400)[:, None].repeat(6, axis=1)
    image, counted = COLORS[truth].astype(np.uint8), np.tile(np.arange(6) > 0, (1200, 1))
    result = huecut.segment(image, mask=counted)
    check_result(result, image, counted)
    np.testing.assert_array_equal(result.select([(2, 500)]), counted & (truth == 1))
    np.testing.assert_array_equal(result.select([(2, 500)], [(3, 500)])[500, 1:], [1, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("name", "meant"), [("k", "n_regions"), ("n_segments", "n_regions"), ("detial", "detail")]
)
def test_a_wrong_option_suggests_the_right_one(photo, name, meant):
    with pytest.raises(HuecutError, match=f"no option '{name}' .did you mean {meant}"):
        huecut.segment(photo, **{name: 5})


def test_every_band_counts():
    truth = shapes() * (shapes() < 4)
    bands = np.full((*truth.shape, 6), 100)
    for region in 1, 2, 3:
        bands[truth == region, 2 + region] = 200
    result = huecut.segment(noisy(bands, 2), bands="all")
    assert wrong_pixels(result.labels, truth) == 0


def test_a_raster_too_large_to_read_is_reduced_and_says_so(tmp_path, monkeypatch):
    truth = shapes(128, 160).repeat(2, 0).repeat(2, 1)
    tifffile.imwrite(tmp_path / "slide.tif", noisy(COLORS[truth], 0), tile=(64, 64))
    monkeypatch.setattr("huecut.pipeline.tiles.STREAM_PIXELS", 30_000)
    monkeypatch.setattr("huecut.pipeline.reduction.STREAM_PIXELS", 30_000)
    result = huecut.segment(tmp_path / "slide.tif")
    assert result.provenance.reduction == 2
    assert "resolution" in result.provenance.notes[-1]
    assert wrong_pixels(result.labels, truth[::2, ::2]) == 0
