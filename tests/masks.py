"""Results with given labels, and plain versions of what `objects` does with them."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from huecut import Result
from tests.io.exports.samples import labelled

EIGHT = np.ones((3, 3))


def result_of(labels, count=None, names=None, **provenance):
    """A mask becomes classes 1 (false) and 2 (true)."""
    labels = np.asarray(labels)
    if labels.dtype == bool:
        labels, count = labels + 1, 2
    return Result(**vars(labelled(labels, count, names, **provenance)))


def in_chunks(result, side):
    import dask.array

    return replace(result, labels=dask.array.from_array(result.labels, side))


def blobs(seed, shape=None, classes=3):
    """Labels 0..classes, from single pixels to winding patches that nest."""
    rng = np.random.default_rng(seed)
    shape = shape or rng.integers(1, 60, 2)
    field = ndimage.gaussian_filter(rng.normal(size=shape), rng.choice([0, 0.7, 1.5, 4]))
    labels = 1 + np.digitize(field, np.quantile(field, np.sort(rng.random(classes - 1))))
    return labels * (rng.random(shape) > rng.choice([0, 0.01]))


def plain_objects(labels, wanted, fill_holes=True):
    mask = np.isin(labels, wanted)
    if fill_holes:
        gaps = ndimage.label(np.pad(~mask, 1, constant_values=True))[0]
        outside = [gaps[0, 0], *gaps[1:-1, 1:-1][labels == 0]]
        mask = ~np.isin(gaps[1:-1, 1:-1], outside)
    return ndimage.label(mask, EIGHT)[0]


def assert_same_table(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], err_msg=name)
