"""An image's colours as points for the page to draw in HCPC's planes."""

from typing import Any

import numpy as np

from huecut.color.spaces import to_space
from huecut.errors import check_choice
from huecut.raster import Raster, shown_as_rgb
from huecut.web.images import Grid

AXES = {
    "hsvvv": ("H", "S", "Vr", "Vg", "Vb"),
    "hsv": ("H", "S", "V"),
    "lab": ("L", "a", "b"),
    "luv": ("L", "u", "v"),
    "rgb": ("R", "G", "B"),
}
_MOST_POINTS = 6000
_SMALLEST_DOT, _DOT_GROWTH = 3, 8


def cloud(raster: Raster, grid: Grid, space: str) -> dict[str, Any]:
    """One cell of `grid` for each bin of colours, so that a rare class shows beside a common one.

    The page finds a point's label through its cell. Points come lightest first, with coordinates
    in 0..255 over each axis's range, which is the range that HC bins.
    """
    axes = AXES[check_choice("space", space, AXES)]
    colors = shown_as_rgb(grid.sample(raster.pixels)).reshape(-1, 3)
    cells = np.arange(len(colors))
    if raster.valid is not None:
        cells = cells[grid.sample(raster.valid).ravel()]
    for shift in range(2, 5):
        bins = (colors[cells] >> shift) @ np.array([1 << 12, 1 << 6, 1], np.int32)
        weights = np.bincount(bins, minlength=1)
        if np.count_nonzero(weights) <= _MOST_POINTS:
            break
    members = np.zeros(len(weights), np.intp)
    members[bins] = cells
    order = np.argsort(weights, kind="stable")[np.count_nonzero(weights == 0) :]
    points = to_space(colors[members[order]], space)
    points -= points.min(axis=1, keepdims=True, initial=np.inf)
    points *= 255 / points.max(axis=1, keepdims=True, initial=1e-9)
    sizes = _SMALLEST_DOT + _DOT_GROWTH * (weights[order] / weights.max(initial=1)) ** (1 / 3)
    return {
        "axes": axes,
        "cells": members[order].tolist(),
        "points": points.round().astype(int).tolist(),
        "sizes": sizes.round().astype(int).tolist(),
    }
