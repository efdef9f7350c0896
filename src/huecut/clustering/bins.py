"""Weighted histograms over any choice of axes, from each coordinate's bin."""

from collections.abc import Sequence

import numpy as np

from huecut.runtime.jit import frozen, kernel

_COPIES = 4  # Neighbours mostly share a bin, and adding to one place waits for the last addition.
_FEW_BINS = 4096


def flat_bins(bins: Sequence[np.ndarray] | np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each point's uint32 place in a table of `shape`, from its uint8 bin on each axis."""
    homes = np.zeros(len(bins[0]), np.uint32)
    for row, side in zip(bins, shape, strict=True):
        _append_axis(row, side, homes)
    return homes


def bin_weights(homes: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """`np.bincount(homes, weights, size)` for uint32 `homes`."""
    totals = np.zeros((size, _COPIES if size <= _FEW_BINS else 1))
    _add_up(homes, frozen(weights), totals)
    return np.einsum("ij->i", totals)


@kernel
def look_up(table: np.ndarray, homes: np.ndarray, out: np.ndarray) -> None:
    """`table.take(homes, out=out)`, which would first widen and check every index."""
    for i in range(len(homes)):
        out[i] = table[homes[i]]


@kernel
def _append_axis(bins: np.ndarray, side: int, homes: np.ndarray) -> None:
    for i in range(len(homes)):
        homes[i] = homes[i] * side + bins[i]


@kernel
def _add_up(homes: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    last = totals.shape[1] - 1
    for i in range(len(homes)):
        totals[homes[i], np.uint64(i & last)] += weights[i]
