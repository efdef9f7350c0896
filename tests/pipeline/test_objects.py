"""Objects are the same however the image is cut into tiles."""

import tempfile

import numpy as np
import pytest
import tifffile

from benchmarks.object_scenes import touching_ovals
from huecut import HuecutError, limit_threads
from huecut.pipeline import objects as pipeline
from huecut.pipeline.label_images import LabelImage
from huecut.pipeline.shelf import Shelf
from huecut.raster import Window
from tests.masks import assert_same_table, blobs, in_chunks, result_of


def rings():
    """Nested frames across many tiles. The middle one has a breach, far from the others' tiles."""
    labels = np.ones((600, 800), int)
    for inset in range(20, 280, 20):
        labels[inset:-inset, inset:-inset] = 1 + inset // 20 % 2
    labels[15:45, 700] = 1
    return labels


SCENES = [
    *(blobs(seed, (530, 700)) for seed in range(6)),
    rings(),
    1 + (touching_ovals(0, longest=2, count=90, clump=30, radii=(10, 30)) > 0),
    1 + np.eye(600, dtype=int) + np.eye(600, dtype=int)[::-1] * (np.arange(600) > 400),
]


@pytest.mark.parametrize("labels", SCENES, ids=range(len(SCENES)))
@pytest.mark.parametrize("options", [{}, {"fill_holes": False}, {"split": True}], ids=str)
def test_a_file_in_tiles_gives_the_same(labels, options, tmp_path):
    result = result_of(labels, 3)
    with limit_threads(1):
        whole = result.objects(2, **options)
    tifffile.imwrite(tmp_path / "labels.tif", result.labels, tile=(256, 256))
    image = LabelImage(tmp_path / "labels.tif")
    assert len(image.tiles.windows) >= 9
    with tempfile.TemporaryFile() as file:
        found = pipeline.find_objects(image, [2], pipeline.ObjectOptions(**options), Shelf(file))
        np.testing.assert_array_equal(found.paint(Window(0, 0, *labels.shape)), whole.labels)
        np.testing.assert_array_equal(pipeline.count_classes(found, image, 3), whole.class_counts)
    assert_same_table(found.geometry, whole.catalog.geometry)
    assert (found.n_specks, found.min_area) == (whole.n_specks, whole.min_area)


def test_dask_arrays_give_the_same_and_stay_lazy():
    import dask.array

    result = result_of(SCENES[7])
    image = np.random.default_rng(0).integers(0, 256, (*result.labels.shape, 3), np.uint8)
    whole, chunked = result.objects(2, split=True, image=image), in_chunks(result, 200)
    lazy = chunked.objects(2, split=True, image=dask.array.from_array(image, (300, 300, 3)))
    assert lazy.labels.chunks == chunked.labels.chunks
    np.testing.assert_array_equal(lazy.labels.compute(), whole.labels)
    assert_same_table(lazy.table(), whole.table())
    assert_same_table(chunked.table(), result.table())


def test_a_clump_too_large_for_memory_is_not_split(monkeypatch):
    monkeypatch.setattr(pipeline, "MOST_PIXELS_AT_ONCE", 100_000)
    result = result_of(rings())
    with pytest.raises(HuecutError, match="760 x 560 pixels, too many to split"):
        in_chunks(result, 256).objects(2, split=True)
    assert len(result.objects(2, split=True))
