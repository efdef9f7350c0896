"""A taught model gives the same labels and table however the image is cut up."""

from dataclasses import replace

import dask.array as da
import numpy as np
import pytest
import tifffile
from scipy.ndimage import gaussian_filter

import huecut
from huecut.features.multiscale import Pyramid
from huecut.io.write.tables import rows
from huecut.models.taught import predictor
from huecut.pipeline import dask_arrays, tiles
from huecut.raster import Raster, Window
from tests.teaching.scenes import blobs


def picture(seed, shape, bands=3):
    """Detail at every scale."""
    noise = np.random.default_rng(seed).normal(size=(3, *shape, bands))
    image = sum(gaussian_filter(n, (s, s, 0)) * s for n, s in zip(noise, (0.7, 3, 14), strict=True))
    return (128 + 90 * image).clip(0, 255).astype(np.uint8)


def touchy_model(bands=3):
    """Its scores are all nearly tied, so that the least change to any feature moves some labels."""
    image = picture(0, (150, 150), bands)
    model = huecut.teach(image, truth=blobs(0, (150, 150), 3), bands="all")
    rule, rng = model.predictor.rule, np.random.default_rng(0)
    ys, xs = rng.integers(0, 150, (2, 500))
    usual = Pyramid(Raster(image), Window(0, 0, 150, 150), rule.mixing).at(ys, xs).reshape(500, -1)
    weights = np.float32(rng.normal(size=rule.weights.shape) / usual.std(axis=0))
    rule = replace(rule, weights=weights, offsets=-weights @ usual.mean(axis=0))
    return replace(model, predictor=replace(model.predictor, rule=rule))


@pytest.fixture(scope="module")
def models():
    return {bands: touchy_model(bands) for bands in (3, 5)}


@pytest.mark.parametrize("seed", range(8))
def test_memory_streamed_dask_and_batch_agree(seed, models, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(tiles, "_TILE", 16)
    monkeypatch.setattr(dask_arrays, "_LEAST_SIDE", 16)
    shape, bands = [(430, 371), (45, 700), (610, 99), (401, 403)][seed % 4], [3, 3, 5][seed % 3]
    image = picture(seed, shape, bands)
    holes = gaussian_filter(rng.normal(size=shape), 20)
    mask = [holes < 9, holes < np.quantile(holes, 0.9), rng.random(shape) < 0.5][seed // 2 % 3]
    cleaning = {"smooth": [0, 0.8, 5][seed % 3], "min_size": [0, 30][seed // 4]}
    model = models[bands].with_options(**cleaning)
    model = model.exclude(2) if seed == 5 else model
    path, mask_path, target = (tmp_path / f"{name}.tif" for name in ("image", "mask", "labels"))
    tifffile.imwrite(path, image, tile=(16, 16), photometric="rgb", planarconfig="contig")
    tifffile.imwrite(mask_path, mask, tile=(16, 16), photometric="minisblack")

    whole = model.apply(image, mask)
    assert (whole.shares > 0.02).all()
    lazy = model.apply(da.from_array(image, (*rng.integers(130, 240, 2).tolist(), -1)), mask)
    streamed = huecut.apply_to_file(model, path, target, mask_path)[0]
    assert np.array_equal(lazy.labels.compute(), whole.labels)
    assert np.array_equal(tifffile.imread(target), whole.labels)
    for other in lazy, streamed:
        assert (rows(other), other.far_share) == (rows(whole), whole.far_share)
    if seed < 2:
        run = huecut.run_batch(path, tmp_path / "out", model=model, masks=mask_path)
        assert next(run.records())["labels"] == rows(whole)


@pytest.mark.parametrize(("block", "region", "threads"), [(24, 64, 1), (56, 999, 2), (999, 96, 5)])
def test_blocks_and_threads_change_nothing(models, monkeypatch, block, region, threads):
    image = picture(1, (333, 350))
    expected = models[3].apply(image).labels
    monkeypatch.setattr(predictor, "BLOCK", (block, 2 * block))
    monkeypatch.setattr(predictor, "REGION", (region, region))
    with huecut.limit_threads(threads):
        assert np.array_equal(models[3].apply(image).labels, expected)


def test_left_out_pixels_have_no_say(models):
    image = picture(2, (200, 260))
    mask = (blobs(2, (200, 260), size=15) > 0) & (np.random.default_rng(0).random((200, 260)) < 0.9)
    spoilt, truth = np.where(mask[..., None], image, 255 - image), blobs(3, (200, 260))
    labels = models[3].apply(image, mask).labels
    assert np.array_equal(labels > 0, mask)
    assert np.array_equal(models[3].apply(spoilt, mask).labels, labels)
    first, second = (huecut.teach(each, truth=truth, masks=mask) for each in (image, spoilt))
    assert first.to_json() == second.to_json()


def test_an_image_that_is_all_left_out_has_no_area(models):
    result = models[3].apply(picture(5, (40, 40)), np.zeros((40, 40), bool))
    assert not result.labels.any()
    assert (result.areas.tolist(), result.far_share) == ([0, 0, 0], 0)
