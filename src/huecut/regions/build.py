"""From pixels to a hierarchy: flat graphics are read exactly, and photos are merged."""

from dataclasses import replace

import numpy as np

from huecut.connectivity.runs import Runs, bands
from huecut.raster import Raster, shown_as_rgb
from huecut.regions.graphics import graphic_leaves
from huecut.regions.hierarchy.tree import Hierarchy, Leaves
from huecut.regions.photos import photo_leaves
from huecut.regions.superpixels.pyramid import PyramidLevel
from huecut.runtime.jit import frozen

_SAMPLED_PIXELS = 20_000
_TALLEST = 100  # times its width; each row of a taller image would cost more than its pixels do
# Brightness, then two directions at right angles to it.
_AXES = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[3], [2], [6]])


def build_hierarchy(raster: Raster) -> Hierarchy:
    if raster.shape[0] > _TALLEST * raster.shape[1]:
        pixels, valid = frozen(raster.pixels.swapaxes(0, 1)), raster.valid
        lying = replace(raster, pixels=pixels, valid=None if valid is None else frozen(valid.T))
        return replace(build_hierarchy(lying), is_transposed=True)
    return Hierarchy.over(_leaves(raster), shown_as_rgb(raster.pixels))


def _leaves(raster: Raster) -> Leaves:
    if raster.valid is None:
        return _leaves_of(raster.pixels, None)
    rows, columns = (np.flatnonzero(raster.valid.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        nowhere = np.empty(0, np.int64)
        runs, pairs = Runs(nowhere, nowhere, raster.shape), np.empty((0, 2), np.int32)
        return Leaves(runs, np.empty(0, np.int32), 0, pairs, np.empty(0))
    # What the mask holds is the picture, however small a part of the frame it is.
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    valid = raster.valid[box]
    leaves = _leaves_of(raster.pixels[box], None if valid.all() else frozen(valid))
    y, x = np.divmod(leaves.runs.starts, valid.shape[1])
    starts = (y + rows[0]) * raster.shape[1] + x + columns[0]
    return leaves._replace(runs=Runs(starts, starts + leaves.runs.lengths, raster.shape))


def _leaves_of(pixels: np.ndarray, valid: np.ndarray | None) -> Leaves:
    rgb = shown_as_rgb(pixels) if pixels.shape[2] <= 3 else _principal_colors(pixels, valid)
    level = PyramidLevel(frozen(rgb), valid)
    return graphic_leaves(level) or photo_leaves(level)


def _principal_colors(pixels: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    """More than three bands as false colour: their first three principal components."""
    height, width, count = pixels.shape
    total = height * width if valid is None else np.count_nonzero(valid)
    chosen = np.random.default_rng(0).choice(total, min(total, _SAMPLED_PIXELS), replace=False)
    y, x = np.divmod(chosen if valid is None else np.flatnonzero(valid)[chosen], width)
    mean = pixels[y, x].mean(axis=0)
    sample = pixels[y, x] - mean
    components = np.linalg.eigh(sample.T @ sample)[1][:, :-4:-1]
    components *= np.where(components.sum(axis=0) < 0, -1, 1)
    mixing = components @ _AXES * np.sqrt(3 / count)
    mixing /= max(1, np.abs(sample @ mixing).max() / 127)
    rgb, offset = np.empty((height, width, 3), np.uint8), 128 - mean @ mixing
    for rows in bands(height, width * count):
        rgb[rows] = np.clip(pixels[rows] @ mixing + offset, 0, 255)
    return rgb
