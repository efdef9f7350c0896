"""Each label's area, mean colour and typical colour."""

import numpy as np

from huecut.runtime.jit import frozen, kernel

# A colour that holds this much of its label is the label's own, as in a logo. Below it, the
# commonest colour of a photo is often just a clipped highlight.
_DOMINANT_SHARE = 0.2
_PIECE = 1 << 16


def totals_and_typical(
    colors: np.ndarray, weights: np.ndarray, rows: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """`color_totals` (n, 4) and typical colours (n, 3) of (m, 3) uint8 weighted colours.

    `rows` (m,) says which of the n labels holds each colour. The typical colour is the dominant
    one, or else the one nearest the mean.
    """
    members = _members(colors, weights, rows)
    totals = color_totals(*members, n)
    areas, typical = totals[:, 3], np.zeros((n, 3), np.uint8)
    dominant = np.ceil(_DOMINANT_SHARE * areas).astype(np.int64)
    _choose(*members, dominant, mean_colors(totals, typical), np.full(n, 1 << 62), typical)
    return totals, typical


def color_totals(
    colors: np.ndarray, weights: np.ndarray | None, rows: np.ndarray, n: int
) -> np.ndarray:
    """(n, 4) int64: each label's sums of red, green, blue and weight. No weights means all 1."""
    totals = np.zeros((n, 4), np.int64)
    if weights is not None:
        _add_up(*_members(colors, weights, rows), totals)
        return totals
    ones = np.ones(min(len(rows), _PIECE), np.int64)
    for start in range(0, len(rows), _PIECE):
        piece = slice(start, start + _PIECE)
        _add_up(*_members(colors[piece], ones, rows[piece]), totals)
    return totals


def mean_colors(totals: np.ndarray, absent: np.ndarray) -> np.ndarray:
    """(n, 3) uint8 means of `color_totals`; a label without weight takes its row of `absent`."""
    areas = totals[:, 3:]
    return np.where(areas, np.rint(totals[:, :3] / np.maximum(areas, 1)), absent).astype(np.uint8)


def _members(
    colors: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        frozen(colors),
        frozen(weights.astype(np.int64, copy=False)),
        frozen(rows.astype(np.int32, copy=False)),
    )


@kernel
def _add_up(colors: np.ndarray, weights: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> None:
    for i in range(len(rows)):
        row, weight = np.uint32(rows[i]), weights[i]
        for channel in range(3):
            totals[row, channel] += weight * colors[i, channel]
        totals[row, 3] += weight


@kernel
def _choose(
    colors: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    dominant: np.ndarray,
    means: np.ndarray,
    best: np.ndarray,
    typical: np.ndarray,
) -> None:
    for i in range(len(rows)):
        row = np.uint32(rows[i])
        cost = np.int64(0)
        for channel in range(3):
            cost += (np.int64(colors[i, channel]) - np.int64(means[row, channel])) ** 2
        if weights[i] >= dominant[row]:
            cost = -weights[i]
        if cost < best[row]:
            best[row] = cost
            for channel in range(3):
                typical[row, channel] = colors[i, channel]
