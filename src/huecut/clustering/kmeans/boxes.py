"""Points cut into runs of a few hundred neighbours along a Z-order curve, each in a tight box."""

from functools import cache
from typing import NamedTuple

import numpy as np

from huecut.runtime.jit import fast_kernel, frozen, kernel

BOX_SIZE = 384  # The most points in a box.
_ROW = 64  # Boxes are padded to a multiple of this, so that vector loops leave no remainder.


class Boxes(NamedTuple):
    """The m boxes. Box b holds points `members[starts[b]:starts[b + 1]]`.

    Its part of `offsets` begins at `places[b] * D`, and has a padded row for each of the axes
    `varying[b, :ranks[b]]`. A colour in HSVrVgVb and its neighbours vary on three of the five.
    """

    members: np.ndarray  # (n,)
    starts: np.ndarray  # (m + 1,)
    places: np.ndarray  # (m + 1,) the starts, once boxes are padded
    middles: np.ndarray  # (D, m) of the boxes
    halves: np.ndarray  # (D, m) half their sides
    sums: np.ndarray  # (m, 2 + D) number of points, weight, and weighted coordinates
    ranks: np.ndarray  # (m,)
    varying: np.ndarray  # (m, D)
    offsets: np.ndarray  # float32 from the middle, in halves


def cut_boxes(points: np.ndarray, weights: np.ndarray, steps: np.ndarray) -> Boxes:
    """The boxes of (D, n) points. `steps` places every coordinate roughly, as uint8."""
    members, starts = _z_order_runs(steps)
    count, dimensions = len(starts) - 1, len(points)
    places = np.zeros(count + 1, np.int64)
    np.cumsum((starts[1:] - starts[:-1] + (_ROW - 1)) & -_ROW, out=places[1:])
    boxes = Boxes(
        members=members,
        starts=starts,
        places=places,
        middles=np.empty((dimensions, count)),
        halves=np.empty((dimensions, count)),
        sums=np.empty((count, 2 + dimensions)),
        ranks=np.empty(count, np.int64),
        varying=np.zeros((count, dimensions), np.int64),
        offsets=np.empty(places[-1] * dimensions, np.float32),
    )
    values = np.empty(2 * BOX_SIZE + 2)
    _fill(frozen(points), frozen(weights), tuple(boxes), values, values.view(np.int64))
    return boxes


def _z_order_runs(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key is a place on the curve and then a point's index, since sort outruns argsort."""
    count = steps.shape[1]
    index_bits = count.bit_length()
    is_short = len(steps) <= 2 and index_bits <= 20
    bits = min(8, ((32 if is_short else 63) - index_bits) // len(steps))
    spread = _spread_bits(len(steps), bits) << np.uint64(index_bits)
    keys: np.ndarray = np.empty(count, np.uint32 if is_short else np.uint64)
    _interleave(steps, spread.astype(keys.dtype), keys)
    keys.sort()
    starts, members = np.empty(count + 1, np.int64), np.empty(count, np.uint32)
    runs = _cut(keys, starts)
    np.bitwise_and(keys, (1 << index_bits) - 1, out=members, casting="unsafe")
    return members, starts[: runs + 1].copy()


@cache
def _spread_bits(dimensions: int, bits: int) -> np.ndarray:
    """What each byte on each axis adds to a key: its highest `bits`, `dimensions` apart."""
    places = np.arange(bits)
    digits = np.arange(256)[:, None] >> (8 - bits + places) & 1
    spread = (digits << places * dimensions).sum(axis=1)
    return (spread << np.arange(dimensions)[:, None]).astype(np.uint64)


@kernel
def _interleave(steps: np.ndarray, spread: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = i
    for axis in range(len(steps)):
        row, table = steps[axis], spread[axis]
        for i in range(len(keys)):
            keys[i] |= table[row[i]]


@kernel
def _cut(keys: np.ndarray, starts: np.ndarray) -> int:
    """End each run where the highest bit changes, which is the curve's longest jump in reach."""
    runs = starts[0] = 0
    while starts[runs] + BOX_SIZE < len(keys):
        low, high = starts[runs], starts[runs] + BOX_SIZE
        while high - low > 1:
            middle = (low + high) // 2
            if keys[middle] ^ keys[low] < keys[middle] ^ keys[high]:
                low = middle
            else:
                high = middle
        runs += 1
        starts[runs] = high
    starts[runs + 1] = len(keys)
    return runs + 1


@fast_kernel
def _fill(
    points: np.ndarray, weights: np.ndarray, boxes: tuple, values: np.ndarray, bits: np.ndarray
) -> None:
    """`values` is room for a box's coordinates, weights and two ends; `bits` is a view of it."""
    members, starts, places, middles, halves, sums, ranks, varying, offsets = boxes
    for box in range(len(ranks)):
        start, size = np.uint64(starts[box]), starts[box + 1] - starts[box]
        padded, total, rank = places[box + 1] - places[box], 0.0, 0
        for i in range(padded):
            values[BOX_SIZE + i] = 0
        for i in range(size):
            values[BOX_SIZE + i] = weights[members[start + np.uint64(i)]]
        for i in range(padded):
            total += values[BOX_SIZE + i]
        sums[box, 0], sums[box, 1] = size, total
        for axis in range(len(points)):
            first = points[axis, members[start]]
            for i in range(padded):
                values[i] = first
            for i in range(size):
                values[i] = points[axis, members[start + np.uint64(i)]]
            low, high, moment = _ordered(bits[0]), _ordered(bits[0]), 0.0
            for i in range(padded):
                low, high = min(low, _ordered(bits[i])), max(high, _ordered(bits[i]))
                moment += values[BOX_SIZE + i] * values[i]
            bits[2 * BOX_SIZE], bits[2 * BOX_SIZE + 1] = _ordered(low), _ordered(high)
            least, most = values[2 * BOX_SIZE], values[2 * BOX_SIZE + 1]
            middle = (least + most) / 2
            half = max(most - middle, middle - least)
            middles[axis, box], halves[axis, box], sums[box, 2 + axis] = middle, half, moment
            if half > 0 or (rank == 0 and axis == len(points) - 1):  # There is always one row.
                row, scale = places[box] * len(points) + rank * padded, 1 / (half + 1e-300)
                for i in range(padded):
                    offsets[np.uint64(row + i)] = (values[i] - middle) * scale
                varying[box, rank] = axis
                rank += 1
        ranks[box] = rank


@kernel
def _ordered(bits: int) -> int:
    """A float's bits as an integer of the same order, or back. Only integers' minima vectorise."""
    return bits ^ (bits >> 63 & (2**63 - 1))
