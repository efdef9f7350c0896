"""Superpixels: a watershed flooded from local minima, whose small, like basins are joined.

No grid is involved, so a shifted or mirrored image gets the same superpixels.
"""

from functools import cache

import numpy as np

from huecut.connectivity.graphs import join
from huecut.connectivity.union_find import find_root
from huecut.features.filters import blur
from huecut.runtime.jit import kernel

_LEVELS = 256
_LEAST_STEP = 3.0  # added to each step of colour, so that flat ground is cut up too


@kernel
def _flood(
    state: np.ndarray, seeds: np.ndarray, width: int, queue: np.ndarray, last: np.ndarray
) -> None:
    """`state` is flat and walled in by 0. A pixel holds its height less _LEVELS until labelled.

    `queue` links the pixels of each height, first in, first out, up to that height's `last`.
    """
    for index in range(len(seeds)):
        seed = seeds[index]
        level = state[seed] + _LEVELS
        state[seed], queue[last[level]], last[level] = index + 1, seed, seed
    for level in range(_LEVELS):
        pixel = np.uint32(len(state) + level)
        while pixel != last[level]:
            pixel = queue[pixel]
            label = state[pixel]
            for step in (-1, 1, -width, width):
                # Without a branch, which would be a coin toss: the labelled go to a spare queue.
                other = np.uint32(pixel + step)
                found = state[other]
                is_new = found >> 31
                state[other] = found + ((label - found) & is_new)
                height = np.uint32(max(level, (found & is_new) + _LEVELS))
                queue[last[height]] = other
                last[height] = other & is_new


@cache
def _dither() -> np.ndarray:
    return np.random.RandomState(0).uniform(0, 1e-3, 4099).astype(np.float32)


def _local_minima(heights: np.ndarray, reach: int) -> np.ndarray:
    """Which pixels are the lowest within `reach`; further along an image narrower than that."""
    side, lowest = 2 * reach + 1, heights
    for axis in 0, 1:
        window = side * side // min(side, heights.shape[1 - axis]) | 1
        margins = [(window // 2,) * 2 if each == axis else (0, 0) for each in (0, 1)]
        lowest, covered = np.pad(lowest, margins, constant_values=np.inf).swapaxes(0, axis), 1
        while covered < window:
            step = min(covered, window - covered)
            lowest, covered = np.minimum(lowest[step:], lowest[:-step]), covered + step
        lowest = lowest.swapaxes(0, axis)
    return (heights == lowest) & (heights < np.inf)


def watershed(relief: np.ndarray, valid: np.ndarray | None, scale: float) -> tuple[np.ndarray, int]:
    """(H, W) int32 basins 1..n of a float32 `relief`, 0 where not valid, and n.

    A basin is connected, but for one that gathers the islands of a mask that hold no seed.
    """
    height, width = relief.shape
    # Blurring keeps noise from moving the seeds, and the dither gives level ground some.
    heights = blur(relief[None], scale, np.empty_like(relief)[None])[0]
    heights += np.resize(_dither(), relief.shape)
    if valid is not None:
        heights[~valid] = np.inf
    seeds = np.flatnonzero(_local_minima(heights, round(2 * scale)))

    walled = np.zeros((height + 2, width + 2), np.int32)
    labels, levels = walled[1:-1, 1:-1], np.sqrt(relief, out=heights)
    levels *= np.float32(28)
    labels[:] = np.minimum(levels, _LEVELS - 1, out=levels)
    labels -= _LEVELS
    if valid is not None:
        labels *= valid
    last = np.arange(walled.size, walled.size + _LEVELS + 1, dtype=np.uint32)
    queue = np.empty(walled.size + _LEVELS + 1, np.uint32)
    _flood(walled.ravel(), seeds + 2 * (seeds // width) + width + 3, width + 2, queue, last)
    labels, count = labels.copy(), len(seeds)
    if valid is not None and (unseeded := labels < 0).any():
        labels[unseeded] = count = count + 1
    return labels, count


@kernel
def _join_small(pairs: np.ndarray, sums: np.ndarray, parents: np.ndarray, most: float) -> None:
    for e in range(len(pairs)):
        a, b = find_root(parents, pairs[e, 0]), find_root(parents, pairs[e, 1])
        one, other, step = sums[a, 0], sums[b, 0], 0.0
        for k in range(1, 4):
            step += (sums[a, k] / one - sums[b, k] / other) ** 2
        if a != b and (np.sqrt(step) + _LEAST_STEP) * one * other < most * (one + other):
            parents[b] = a
            for k in range(4):
                sums[a, k] += sums[b, k]


def group_basins(pairs: np.ndarray, sums: np.ndarray, most: float) -> tuple[np.ndarray, int]:
    """Each basin's superpixel from 0, and their number. `sums` is (n, 4): area and colour.

    Two join, the cheapest first, while their area times their step of colour is under `most`.
    """
    areas, colors = sums[:, 0].take(pairs.T), (sums[:, 1:] / sums[:, :1]).take(pairs.T, axis=0)
    steps = colors[0] - colors[1]
    costs = (np.sqrt(np.einsum("ek,ek->e", steps, steps)) + _LEAST_STEP) / (1 / areas).sum(axis=0)
    cheap = np.flatnonzero(costs < most)
    basins = np.arange(len(sums), dtype=np.int32)
    parents = basins.copy()
    _join_small(pairs.take(cheap[np.argsort(costs[cheap])], axis=0), sums.copy(), parents, most)
    return join(np.column_stack([basins, parents]), len(sums))[:2]
