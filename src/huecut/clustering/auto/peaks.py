"""Colours that stand clear of all others, however little of the image they hold."""

import math
from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import ImageContext
from huecut.clustering.auto.cloud import Cloud
from huecut.connectivity.union_find import find_root
from huecut.runtime.jit import kernel

_PROMINENCE = 20.0  # how many times higher than its saddle a peak must be
_LEAST_SIDES = 1 / 12  # A peak holds as many pixels as this much of the image's side.
_LEAST_DOT = 4  # pixels, in a drawing, where even a dot was meant
_MOST_PEAKS = 256
# Past so many cells, or this median step, a bin is two cells wide.
_FINE_CELLS, _GRAINY = 3000, 2.5
_EDGE_WORTH = 0.05  # of a pixel on an edge, beside one inside an area
_DOUBT = 1.0  # A bin starts with a probe against it, as one lucky probe proves little.
_STEADY = 4.0  # Inside an area, steps stay within so many Lab units and so many median steps.
_STEPS = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_BLUR = 0.25 ** np.abs(_STEPS).sum(axis=1)


class Peaks(NamedTuple):
    steadiness: np.ndarray  # (m,) about the share of each cell's pixels that are not on an edge
    members: np.ndarray  # (m,) the peak that each cell is well up on, or -1
    tops: np.ndarray  # (peaks,) a cell at the top of each, highest first
    sizes: np.ndarray  # (peaks,) in pixels


def find_peaks(cloud: Cloud, image: ImageContext) -> Peaks:
    """Climb the histogram of pixels that are not on an edge, whose blends would bury a spot."""
    median = np.sort(cloud.steps)[len(cloud.steps) // 2] if len(cloud.steps) else 0
    is_coarse = len(cloud.pixels) > _FINE_CELLS or median > _GRAINY
    grid, bins, steps, homes, met = _in_bins(cloud, int(is_coarse))
    count, is_steady = len(bins), cloud.steps <= _STEADY * math.hypot(1, median)
    probed = np.array([np.bincount(met, by, count + 1) for by in (is_steady, None)], float)
    probed[:, count] = 0
    around, steadiness = np.empty((count, len(steps)), np.uint32), np.empty(count)
    _look_around(grid, bins, steps, probed, around, steadiness)

    least = _LEAST_SIDES * math.sqrt(image.pixels)
    least = min(least, _LEAST_DOT) if cloud.is_drawing else least
    pixels = np.bincount(homes, cloud.pixels)
    heights, saddles, roots = pixels * steadiness, np.zeros(count), np.full(count + 1, -1)
    downwards = np.argsort(heights * (np.arange(count) * 1e-14 - 1))  # No ties, so one order.
    _climb(downwards, around, heights, least, pixels.copy(), roots, saddles)

    roots = np.where(heights > 2 * saddles[roots[:count]], roots[:count], count)
    sizes = np.bincount(roots, pixels, count)
    tops = downwards[sizes[downwards] >= least][:_MOST_PEAKS]
    numbers, cell_in = np.full(count + 1, -1), np.empty(count, np.intp)
    numbers[tops], cell_in[homes] = np.arange(len(tops)), np.arange(len(homes))
    return Peaks(steadiness[homes], numbers[roots][homes], cell_in[tops], sizes[tops])


def _in_bins(cloud: Cloud, shift: int) -> tuple[np.ndarray, ...]:
    """A flat grid of bin numbers, each bin's place in it, the steps to its neighbours there, and
    the bins of the cells and of the probes. Empty bins are all the one past the last."""
    places = np.concatenate([cloud.places, cloud.probe_places], axis=1) >> shift
    cells = len(cloud.pixels)
    places -= places[:, :cells].min(axis=1, keepdims=True) - 1  # A rim spares tests at the edge.
    depth, height, width = (places[:, :cells].max(axis=1) + 2).tolist()
    flat = (places[0] * height + places[1]) * width + places[2]
    is_used = np.zeros(depth * height * width, np.bool_)
    is_used[flat[:cells]] = True
    bins = is_used.nonzero()[0]
    grid = np.full(len(is_used), len(bins), np.uint32)
    grid[bins] = np.arange(len(bins))
    found = grid.take(flat, mode="clip").astype(np.intp)
    return grid, bins, _STEPS @ (height * width, width, 1), found[:cells], found[cells:]


@kernel
def _look_around(
    grid: np.ndarray,
    bins: np.ndarray,
    steps: np.ndarray,
    probed: np.ndarray,
    around: np.ndarray,
    steadiness: np.ndarray,
) -> None:
    """List each bin's neighbours, and blur their counts of steady probes and of all probes."""
    for place in range(len(bins)):
        steady, tried = 0.0, _DOUBT
        for step in range(len(steps)):
            other = around[place, step] = grid[np.uint64(bins[place] + steps[step])]
            steady += _BLUR[step] * probed[0, other]
            tried += _BLUR[step] * probed[1, other]
        steadiness[place] = _EDGE_WORTH + steady / tried


@kernel
def _climb(
    downwards: np.ndarray,
    around: np.ndarray,
    heights: np.ndarray,
    least: float,
    pixels: np.ndarray,
    roots: np.ndarray,
    saddles: np.ndarray,
) -> None:
    """Give each bin its highest neighbour's peak. Where hills meet, a slight one is absorbed."""
    higher = np.empty(around.shape[1] + 1, np.int64)
    for place in downwards:
        count = 0
        for step in range(around.shape[1]):  # Listed without branches, which could not be foreseen.
            higher[np.uint64(count)] = around[place, step]
            count += roots[around[place, step]] >= 0
        uphill, top, is_border = place, 0.0, False
        for step in range(count):
            other = np.uint64(higher[step])
            if heights[other] > top:
                uphill, top = higher[step], heights[other]
            is_border |= roots[other] != roots[np.uint64(higher[0])]
        roots[place] = uphill
        own = roots[place] = find_root(roots, uphill)
        pixels[own] += pixels[place] * (own != place)
        for step in range(count * is_border):
            high, low = own, find_root(roots, higher[step])
            if high != low:
                if heights[low] > heights[high]:
                    high, low = low, high
                if heights[low] < _PROMINENCE * heights[place] or pixels[low] < least:
                    roots[low] = own = high
                    pixels[high] += pixels[low]
                elif saddles[low] == 0:
                    saddles[low] = heights[place]
                    saddles[high] += heights[place] * (saddles[high] == 0)
    for place in downwards:
        roots[place] = find_root(roots, place)
