"""Group equal things by hashing: histogram bins, signatures, or the values on an axis."""

import numpy as np

from huecut.clustering.bins import bin_weights
from huecut.runtime.jit import frozen, kernel

_FIRST_BITS = 16
_REPEATS, _MOST_PAIRS = 3, 1 << 17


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
    return values[firsts[order]], bin_weights(groups, weights, len(firsts))[order]


def repeated_pairs(xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Where each distinct pair of float64 first occurs, and which of them (uint32) each pair is.

    None if too few repeat to repay the search.
    """
    most = min(len(xs) // _REPEATS, _MOST_PAIRS)
    return _number_pairs(xs.view(np.int64), ys.view(np.int64), most) if most > 500 else None


def _rank(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first occurs, in rising order of key, and each key's rank."""
    firsts, groups = _number(keys)
    order = np.argsort(keys[firsts])
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return firsts[order], ranks.take(groups)


def _number(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first occurs, and which of them each key is."""
    found = _number_pairs(keys, keys, len(keys))
    assert found
    return found


def _number_pairs(xs: np.ndarray, ys: np.ndarray, most: int) -> tuple | None:
    """`_number` for pairs of int64, or None if more than `most` differ."""
    groups, firsts = np.empty(len(xs), np.uint32), np.empty(most, np.intp)
    pairs, done, count = np.empty((most, 2), np.int64), 0, 0
    # Most tables have few distinct columns, and a small hash table stays in cache.
    bits = min(_FIRST_BITS, most.bit_length() + 2)
    while True:
        slots = np.zeros(1 << bits, np.uint32)
        lists = (groups, firsts, pairs[: len(slots) // 4])
        done, count = _group(frozen(xs), frozen(ys), done, count, slots, 64 - bits, lists)
        if done == len(xs):
            return firsts[:count], groups
        if count == most:
            return None
        bits = min(bits + 3, most.bit_length() + 2)


@kernel
def _slot(x: int, y: int, shift: int) -> np.uint64:
    mixed = np.uint64(x) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) + np.uint64(y)
    return mixed * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(shift)


@kernel
def _group(
    xs: np.ndarray,
    ys: np.ndarray,
    done: int,
    count: int,
    slots: np.ndarray,
    shift: int,
    lists: tuple,
) -> tuple:
    """Go on numbering pairs as they first appear, until all are done or `pairs` is full.

    Returns how many are done, and how many of those differ. A slot holds a number plus one.
    """
    groups, firsts, pairs = lists
    one, last = np.uint64(1), np.uint64(len(slots) - 1)
    for group in range(count):
        slot = _slot(pairs[group, 0], pairs[group, 1], shift)
        while slots[slot]:
            slot = (slot + one) & last
        slots[slot] = group + 1
    for i in range(np.uint64(done), np.uint64(len(xs))):
        x, y = xs[i], ys[i]
        slot = _slot(x, y, shift)
        while slots[slot] and (pairs[slots[slot] - one, 0] ^ x) | (pairs[slots[slot] - one, 1] ^ y):
            slot = (slot + one) & last
        if not slots[slot]:
            if count == len(pairs):
                return np.int64(i), count
            firsts[count], pairs[count, 0], pairs[count, 1] = i, x, y
            count += 1
            slots[slot] = count
        groups[i] = slots[slot] - one
    return len(xs), count
