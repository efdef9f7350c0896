"""How nearly a set of pixels is an ellipse, told from moments that add up as sets are joined."""

import math

import numpy as np

from huecut.connectivity.runs import Runs
from huecut.runtime.jit import kernel

AREA, X, Y, XX, YY, XY = range(6)  # a row of moments: the centroid, and sums about it
_GRID_MISFIT, _OVAL_EXCESS = 0.2, 0.015


@kernel
def absorb(moments: np.ndarray, other: np.ndarray) -> None:
    area = moments[AREA] + other[AREA]
    dx, dy, share = other[X] - moments[X], other[Y] - moments[Y], other[AREA] / area
    moments[XX] += other[XX] + moments[AREA] * share * dx * dx
    moments[YY] += other[YY] + moments[AREA] * share * dy * dy
    moments[XY] += other[XY] + moments[AREA] * share * dx * dy
    moments[AREA], moments[X], moments[Y] = area, moments[X] + share * dx, moments[Y] + share * dy


@kernel
def excess(moments: np.ndarray) -> float:
    """By what share the ellipse of the same moments is larger: 0 for an ellipse, and else more."""
    spread = np.sqrt(abs(moments[XX] * moments[YY] - moments[XY] ** 2))
    return 4 * math.pi * spread / moments[AREA] ** 2 - 1


@kernel
def stretch(moments: np.ndarray, other: np.ndarray) -> float:
    """A set's variance in the direction of another, over its variance across that direction."""
    dx, dy = other[X] - moments[X], other[Y] - moments[Y]
    slant = 2 * moments[XY] * dx * dy
    along = moments[XX] * dx * dx + moments[YY] * dy * dy + slant
    across = moments[XX] * dy * dy + moments[YY] * dx * dx - slant
    return along / across if across > 0 else 1.0


def misfits(moments: np.ndarray) -> np.ndarray:
    """Each row's `excess` as a length: about how many pixels its outline strays from an ellipse."""
    return excesses(moments) * np.sqrt(moments[:, AREA])


def are_ovals(moments: np.ndarray) -> np.ndarray:
    """Whether each row is an ellipse, but for the pixel grid and a slight flattening."""
    return misfits(moments) < _GRID_MISFIT + _OVAL_EXCESS * np.sqrt(moments[:, AREA])


def excesses(moments: np.ndarray) -> np.ndarray:
    """Each row's `excess`."""
    return excess.py_func(moments.T)  # type: ignore[attr-defined]


def moments_of(runs: Runs, owners: np.ndarray, origin: tuple[int, int]) -> np.ndarray:
    """A row for each owner, in the whole image's places: no rounding depends on the window."""
    rows, lefts = np.divmod(runs.starts, runs.shape[1])
    moments, owners = np.zeros((owners.max() + 1, 6)), owners.astype(np.int32, copy=False)
    _add_runs(rows + origin[0], lefts + origin[1], runs.lengths, owners, np.zeros(6), moments)
    return moments


@kernel
def _add_runs(
    rows: np.ndarray,
    lefts: np.ndarray,
    lengths: np.ndarray,
    owners: np.ndarray,
    own: np.ndarray,
    moments: np.ndarray,
) -> None:
    for run in range(len(rows)):
        length = float(lengths[run])
        own[AREA], own[X], own[Y] = length, lefts[run] + length / 2, rows[run]
        own[XX], own[YY] = length**3 / 12, length / 12
        absorb(moments[owners[run]], own)
