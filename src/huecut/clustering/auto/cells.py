"""Points gathered in the cubic cells of a grid, in one pass through a hash table."""

import numpy as np

from huecut.clustering.grid import Masses
from huecut.runtime.jit import frozen, kernel

_BITS = 20  # of a key, for a cell's place along each axis
_MIDDLE = 1 << _BITS - 1
_SHIFTS = np.array([[2 * _BITS], [_BITS], [0]])
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


def in_cells(masses: Masses, positions: np.ndarray, side: float) -> tuple[Masses, np.ndarray]:
    """Each cell's mean point and total weight, and its (3, m) whole-number place.

    `positions` (3, n) say where the points lie in the grid. Cells come in order of first use.
    """
    size, n = masses.points.shape
    slots, keys = np.zeros(2 << n.bit_length(), np.uint32), np.empty(n + 1, np.int64)
    homes = np.empty(n, np.int64)
    count = _find_homes(frozen(positions), 1 / side, slots, keys, homes)
    sums = np.zeros((count, 1 + size))
    _add_up(frozen(masses.points), frozen(masses.weights), homes, sums)
    sums = sums.T.copy()
    places = (keys[1 : count + 1] >> _SHIFTS & 2 * _MIDDLE - 1) - _MIDDLE
    return Masses(sums[1:] / sums[0], sums[0]), places


@kernel
def _find_homes(
    positions: np.ndarray, scale: float, slots: np.ndarray, keys: np.ndarray, homes: np.ndarray
) -> int:
    """Number the cells, from 1 in `slots` and `keys` and from 0 in `homes`, and count them."""
    for i in range(len(homes)):
        key = 0
        for axis in range(3):
            key = key << _BITS | int(np.int32(positions[axis, i] * scale + (_MIDDLE + 0.5)))
        homes[i] = key
    count, last = 0, np.uint64(len(slots) - 1)
    for i in range(len(homes)):
        key = keys[0] = homes[i]  # An empty slot then matches too, which spares a branch.
        slot = np.uint64(key) * _SCRAMBLE >> np.uint64(36) & last
        while keys[slots[slot]] != key:
            slot = slot + np.uint64(1) & last
        is_new = slots[slot] == 0
        count += is_new
        cell = slots[slot] = slots[slot] + count * is_new
        keys[np.uint64(cell)], homes[i] = key, cell - 1
    return count


@kernel
def _add_up(points: np.ndarray, weights: np.ndarray, homes: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(homes)):
        home, weight = np.uint64(homes[i]), weights[i]
        sums[home, 0] += weight
        if len(points) == 3:  # A loop of known length is unrolled.
            for axis in range(3):
                sums[home, 1 + axis] += weight * points[axis, i]
        else:
            for axis in range(len(points)):
                sums[home, 1 + axis] += weight * points[axis, i]
