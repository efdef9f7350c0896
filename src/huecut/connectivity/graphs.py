"""Operations on graphs given as (m, 2) int32 pairs of nodes numbered from 0."""

import numpy as np

from huecut.connectivity.union_find import find_root, number_sets
from huecut.runtime.jit import kernel


@kernel
def _distinct_pairs(pairs: np.ndarray, slots: np.ndarray, rows: np.ndarray, out: np.ndarray) -> int:
    count, last = 0, len(slots) - 1
    for i in range(len(pairs)):
        low, high = min(pairs[i, 0], pairs[i, 1]), max(pairs[i, 0], pairs[i, 1])
        if low == high:
            rows[i] = -1
            continue
        slot = ((low * 0x9E3779B1 + high * 0x85EBCA77) >> 9) & last
        while slots[slot] >= 0 and (out[slots[slot], 0] != low or out[slots[slot], 1] != high):
            slot = (slot + 1) & last
        if slots[slot] < 0:
            slots[slot], out[count, 0], out[count, 1] = count, low, high
            count += 1
        rows[i] = slots[slot]
    return count


def distinct_pairs(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs, lower node first, and each given pair's row there (-1 for a loop)."""
    slots = np.full(1 << (3 * len(pairs) // 2).bit_length(), -1, np.int32)
    rows, distinct = np.empty(len(pairs), np.int32), np.empty_like(pairs)
    return distinct[: _distinct_pairs(pairs, slots, rows, distinct)], rows


@kernel
def _add_rows(values: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        if rows[i] >= 0:
            row = np.uint32(rows[i])
            for column in range(values.shape[1]):
                sums[row, column] += values[i, column]


def add_rows(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """(count, k) sums of float32 `values`; `rows` says where each goes, or -1 for nowhere."""
    sums = np.zeros((count, values.shape[1]), np.float32)
    _add_rows(values, rows, sums)
    return sums


@kernel
def _join(pairs: np.ndarray, anchored: np.ndarray, parents: np.ndarray, used: np.ndarray) -> int:
    for i in range(len(pairs)):
        a, b = find_root(parents, pairs[i, 0]), find_root(parents, pairs[i, 1])
        used[i] = a != b and not (anchored[a] and anchored[b])
        if used[i]:
            parents[max(a, b)] = min(a, b)
            anchored[min(a, b)] = anchored[a] | anchored[b]
    return number_sets(parents)


def join(
    pairs: np.ndarray, nodes: int, anchored: np.ndarray | None = None
) -> tuple[np.ndarray, int, np.ndarray]:
    """Join the pairs in order, but never two groups that each hold an `anchored` node.

    Returns each node's group, the number of groups, and which pairs joined two groups.
    """
    groups, used = np.arange(nodes, dtype=np.int32), np.empty(len(pairs), np.bool_)
    flags = np.zeros(nodes, np.bool_) if anchored is None else anchored.copy()
    return groups, _join(pairs, flags, groups, used), used


def largest_of_each(groups: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(groups.max() + 1,) index of each group's largest member; -1 for an empty group."""
    best = np.full(int(groups.max()) + 1, -1, np.int64)
    np.maximum.at(best, groups, sizes.astype(np.int64) * len(groups) + np.arange(len(groups)))
    return np.where(best < 0, -1, best % len(groups))
