"""Group equal things by hashing: histogram bins, signatures, or the values on an axis."""

import numpy as np

from huecut.runtime.jit import kernel


def distinct_columns(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of a non-negative (rows, n) table, and which of them each column is.

    As `np.unique(table, axis=1, return_inverse=True)`, but it hashes where that would sort.
    """
    keys = np.zeros(table.shape[1], np.int64)
    span = 1
    for row, largest in zip(table, table.max(axis=1).tolist(), strict=True):
        if span * (largest + 1) >= 2**63:
            firsts, ranks = _rank(keys)
            keys, span = ranks.astype(np.int64), len(firsts)
        keys *= largest + 1
        keys += row
        span *= largest + 1
    firsts, ranks = _rank(keys)
    return table.take(firsts, axis=1), ranks


def distinct_values(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct float64 values in rising order, and the total weight of each."""
    firsts, groups = _number((values + 0.0).view(np.int64))  # Adding 0 turns -0.0 into 0.0.
    order = np.argsort(values[firsts])
    return values[firsts[order]], np.bincount(groups, weights)[order]


def _rank(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first occurs, in rising order of key, and each key's rank."""
    firsts, groups = _number(keys)
    order = np.argsort(keys[firsts])
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return firsts[order], ranks.take(groups)


def _number(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first occurs, and which of them each key is."""
    groups = np.empty(len(keys), np.intp)
    firsts = np.empty(len(keys), np.intp)
    bits = 13  # Most tables have few distinct columns, and a small hash table stays in cache.
    while (count := _group(keys, np.full(1 << bits, -1), 64 - bits, groups, firsts)) < 0:
        bits = min(bits + 4, len(keys).bit_length() + 1)
    return firsts[:count], groups


@kernel
def _group(
    keys: np.ndarray, slots: np.ndarray, shift: int, groups: np.ndarray, firsts: np.ndarray
) -> int:
    """Number the keys as they first appear. Returns how many differ, or -1 if `slots` fills up."""
    count = 0
    for i in range(len(keys)):
        slot = np.int64(np.uint64(keys[i]) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(shift))
        while slots[slot] >= 0 and keys[firsts[slots[slot]]] != keys[i]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            if 2 * count >= len(slots):
                return -1
            slots[slot], firsts[count] = count, i
            count += 1
        groups[i] = slots[slot]
    return count
