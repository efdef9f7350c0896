"""The peaks of a histogram in any number of dimensions.

A bin in twenty dimensions has 3 ** 20 neighbours, nearly all empty. So occupied bins are compared
with one another, 64 at a time as the bits of a word.
"""

import numpy as np

from huecut.connectivity.union_find import number_sets, unite
from huecut.runtime.jit import kernel

_BLOCK = 4096  # Bins whose bits stay in cache together.


def histogram_peaks(occupied: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(k, D) positions of the bins with no higher neighbour, diagonals included.

    `occupied` (D, m) lists the bins in lexical order, from 0 to 255 on each axis. Peaks that touch
    are one, at their mean.
    """
    positions, depths = occupied.T.astype(np.uint8, order="C"), -heights
    order = depths.argsort(kind="stable")
    depths = depths[order]
    slopes = _join_touching(positions[order], depths.searchsorted(depths), only_one=True)
    peaks = positions[np.sort(order[slopes == np.arange(len(order))])]
    plateaus = _join_touching(peaks, np.arange(len(peaks)), only_one=False)
    sums = np.zeros((number_sets(plateaus), len(occupied)))
    np.add.at(sums, plateaus, peaks)
    return sums / np.bincount(plateaus)[:, None]


def _join_touching(positions: np.ndarray, limits: np.ndarray, *, only_one: bool) -> np.ndarray:
    """Union-find parents, with each bin joined to those of the first `limits[bin]` it touches."""
    count, dimensions = positions.shape
    parents = np.arange(count)
    words = (min(count, _BLOCK) + 63) // 64
    shape = (dimensions, int(positions.max()) + 3)
    for first in range(0, limits[-1], _BLOCK):
        tables = np.zeros((*shape, words), np.uint64), np.zeros(shape, np.bool_)
        _join_block(
            positions, limits, first, only_one, *tables, np.empty(words, np.uint64), parents
        )
    return parents


@kernel
def _join_block(
    positions: np.ndarray,
    limits: np.ndarray,
    first: int,
    only_one: bool,
    near: np.ndarray,
    any_near: np.ndarray,
    touching: np.ndarray,
    parents: np.ndarray,
) -> None:
    """`near[axis, 1 + p]` gets a bit for each of the block's bins within one of p on that axis."""
    count, dimensions = positions.shape
    for bit in range(min(_BLOCK, count - first)):
        for axis in range(dimensions):
            for step in range(3):
                place = positions[first + bit, axis] + step
                near[axis, place, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
                any_near[axis, place] = True
    for here in range(first, count):
        axis = 0
        while axis < dimensions and any_near[axis, positions[here, axis] + 1]:
            axis += 1
        if axis < dimensions or (only_one and parents[here] != here):
            continue
        bits = min(limits[here] - first, _BLOCK)
        words, found = (bits + 63) >> 6, np.uint64(0)
        for word in range(words):
            touching[word] = ~np.uint64(0)
        for axis in range(dimensions - 1, -1, -1):  # Sorted bins differ most on the last axes.
            place, found = positions[here, axis] + 1, np.uint64(0)
            for word in range(words):
                touching[word] &= near[axis, place, word]
                found |= touching[word]
            if not found:
                break
        bit = 0
        while found and bit < bits:
            rest = touching[bit >> 6] >> np.uint64(bit & 63)
            if rest & np.uint64(1):
                unite(parents, here, first + bit)
                if only_one:
                    break
            bit = bit + 1 if rest else (bit | 63) + 1
