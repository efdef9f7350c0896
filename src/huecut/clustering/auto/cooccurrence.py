"""How groups of colours lie beside one another in the image."""

from typing import NamedTuple

import numpy as np

from huecut.runtime.jit import frozen, kernel


class Cooccurrence(NamedTuple):
    rates: np.ndarray  # (2, k, k): how often the row's group has the column's near it, and far
    solid: np.ndarray  # (k,) probes from which the group continues both across and down
    probed: np.ndarray  # (k,) all its probes


def cooccurrence_of(probed: np.ndarray, seen: np.ndarray, groups: np.ndarray) -> Cooccurrence:
    """From the (6, p) pieces that the probes met, and each piece's group."""
    k = int(groups.max()) + 1
    pairs, sums = np.zeros((2, k + 1, k + 1), np.int64), np.zeros((2, k + 1), np.int64)
    _count(probed, frozen(seen), groups.astype(np.uint32), pairs, sums)
    pairs = pairs[:, :k, :k]
    return Cooccurrence(pairs / np.maximum(pairs.sum(axis=2, keepdims=True), 1), *sums[:, :k])


@kernel
def _count(
    probed: np.ndarray, seen: np.ndarray, groups: np.ndarray, pairs: np.ndarray, sums: np.ndarray
) -> None:
    unseen = np.uint32(sums.shape[1] - 1)
    for probe in range(seen.shape[1]):
        centre = groups[np.uint32(probed[0, probe])] if seen[0, probe] else unseen
        same = 0
        for arm in range(1, 6):
            other = groups[np.uint32(probed[arm, probe])] if seen[arm, probe] else unseen
            pairs[arm // 5, centre, other] += 1
            same |= (other == centre) << arm
        sums[0, centre] += (same & 0b00110 > 0) & (same & 0b11000 > 0)
        sums[1, centre] += 1
