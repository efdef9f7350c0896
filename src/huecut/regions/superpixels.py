"""Superpixels: a watershed flooded from the lowest pixel of each cell of a grid."""

import numpy as np

from huecut.runtime.jit import kernel

_LEVELS = 256
_WALL = -1


@kernel
def _flood(
    relief: np.ndarray, labels: np.ndarray, seeds: np.ndarray, width: int, queue: np.ndarray
) -> None:
    """Arrays are flat and walled in. `queue` links each level's pixels, first in, first out."""
    size = len(labels)
    last = np.empty(_LEVELS, np.int32)
    for level in range(_LEVELS):
        last[level] = size + level
    for index in range(len(seeds)):
        seed = seeds[index]
        labels[seed] = index + 1
        queue[last[relief[seed]]] = seed
        last[relief[seed]] = seed
    for level in range(_LEVELS):
        pixel = size + level
        while pixel != last[level]:
            pixel = queue[pixel]
            label = labels[pixel]
            for step in (-1, 1, -width, width):
                other = np.uint32(pixel + step)
                if labels[other] == 0:
                    labels[other] = label
                    height = np.uint32(max(level, relief[other]))
                    queue[np.uint32(last[height])] = other
                    last[height] = other


def superpixels(relief: np.ndarray, valid: np.ndarray | None, cell: int) -> tuple[np.ndarray, int]:
    """(H, W) int32 labels 1..n, 0 where not valid, and n. `relief` is uint8, high on edges.

    A superpixel is connected, except that islands of a mask too small to hold a seed take the
    label of their cell.
    """
    height, width = relief.shape
    tall, wide = min(cell, height), min(cell, width)
    rows, columns = -(-height // tall), -(-width // wide)
    depth = np.full((rows * tall, columns * wide), _LEVELS, np.uint16)
    depth[:height, :width] = relief if valid is None else np.where(valid, relief, depth.max())
    cells = depth.reshape(rows, tall, columns, wide).swapaxes(1, 2).reshape(rows, columns, -1)
    # Of equally low pixels take the most central, so that flat ground is cut into even cells.
    y, x = np.divmod(np.arange(tall * wide), wide)
    inward = np.argsort(np.hypot(y - tall / 2, x - wide / 2), kind="stable")
    lowest = inward[cells[..., inward].argmin(axis=2)]
    seeded = np.take_along_axis(cells, lowest[..., None], 2)[..., 0] < _LEVELS
    row, column = np.nonzero(seeded)
    seeds = (row * tall + y[lowest[seeded]] + 1) * (width + 2) + column * wide + x[lowest[seeded]]

    walled = np.full((height + 2, width + 2), _WALL, np.int32)
    walled[1:-1, 1:-1] = 0 if valid is None else np.where(valid, 0, _WALL)
    heights = np.zeros(walled.shape, np.uint8)
    heights[1:-1, 1:-1] = relief
    queue = np.empty(walled.size + _LEVELS, np.int32)
    _flood(heights.ravel(), walled.ravel(), seeds + 1, width + 2, queue)
    labels = walled[1:-1, 1:-1].copy()
    if valid is not None:
        y, x = np.nonzero(labels == 0)
        labels[y, x] = np.cumsum(seeded).reshape(seeded.shape)[y // tall, x // wide]
        labels[~valid] = 0
    return labels, len(seeds)
