"""Superpixels: a watershed flooded from the lowest pixel of each cell of a grid."""

from functools import lru_cache

import numpy as np

from huecut.runtime.jit import kernel

_LEVELS = 256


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


@lru_cache(8)
def _distance_ranks(tall: int, wide: int) -> np.ndarray:
    """A cell's pixels, from its centre outward."""
    y, x = np.divmod(np.arange(tall * wide), wide)
    return np.argsort(np.hypot(y - tall / 2, x - wide / 2), kind="stable")


def superpixels(relief: np.ndarray, valid: np.ndarray | None, cell: int) -> tuple[np.ndarray, int]:
    """(H, W) int32 labels 1..n, 0 where not valid, and n. `relief` is uint8, high on edges.

    A superpixel is connected, except that islands of a mask too small to hold a seed take the
    label of their cell.
    """
    height, width = shape = relief.shape
    # Cells keep their area in an image narrower than one.
    tall, wide = (
        min(side, cell * cell // min(cell, other)) for side, other in (shape, shape[::-1])
    )
    rows, columns = -(-height // tall), -(-width // wide)
    walled = np.zeros((rows * tall + 2, columns * wide + 2), np.int32)
    labels = walled[1 : height + 1, 1 : width + 1]
    np.subtract(relief, np.int32(_LEVELS), out=labels)
    if valid is not None:
        labels *= valid
    # Of equally low pixels take the most central, so that flat ground is cut into even cells.
    outward = _distance_ranks(tall, wide)
    cells = walled[1:-1, 1:-1].reshape(rows, tall, columns, wide).swapaxes(1, 2)
    cells = cells.reshape(rows, columns, -1).take(outward, axis=2)
    y, x = np.divmod(outward[cells.argmin(axis=2)], wide)
    places = (y + tall * np.arange(rows)[:, None] + 1) * walled.shape[1]
    places += x + wide * np.arange(columns) + 1
    seeded = walled.take(places) < 0

    last = np.arange(walled.size, walled.size + _LEVELS + 1, dtype=np.uint32)
    queue = np.empty(walled.size + _LEVELS + 1, np.uint32)
    _flood(walled.ravel(), places[seeded], walled.shape[1], queue, last)
    if valid is not None:
        y, x = np.nonzero(labels < 0)
        labels[y, x] = np.cumsum(seeded).reshape(seeded.shape)[y // tall, x // wide]
    return labels.copy(), int(seeded.sum())
