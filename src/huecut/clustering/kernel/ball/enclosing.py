"""The public call: check the input, bring it to a safe scale, solve, and describe the ball."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from huecut.clustering.kernel.ball.solvers import cvm_step, enclose, scvm_step, smeb_step
from huecut.errors import HuecutError, check_choice, check_integer, check_number

SOLVERS = ("smeb", "cvm", "scvm")


@dataclass(frozen=True, eq=False)
class Ball:
    """A ball round every point. Under a Gaussian kernel, lengths are those of its feature space."""

    radius: float
    """The distance from the centre to the furthest point."""
    lower_bound: float
    """No enclosing ball has a smaller radius than this."""
    core_set: np.ndarray
    """(m,) rising row numbers of the points that the solver kept."""
    multipliers: np.ndarray
    """(m,) summing to 1. The centre is the core points' mean with these weights."""
    center: np.ndarray | None
    """(D,), or None under a Gaussian kernel, where the centre is no point of the input space."""
    center_norm2: float
    """|c|^2, the centre's squared length."""
    iterations: int
    """How many times the centre moved towards a furthest point."""


def minimum_enclosing_ball(
    X: ArrayLike,
    eps: float = 1e-3,
    solver: str = "smeb",
    gamma: float | None = None,
    *,
    drop_after: int | str = 0,
) -> Ball:
    """A ball that encloses every row of `X`, with a radius within 1 + `eps` of the smallest.

    Parameters
    ----------
    X : (n, D) array
        Finite numbers.
    eps : float
        From 1e-10 to 1. Under a Gaussian kernel, |c|^2 is also within `eps` of its optimum.
    solver : str
        "smeb" (Wang and Liu), "cvm" (Tsang, Kwok and Cheung 2005), which keeps every point it
        meets, or "scvm" (Tsang, Kocsor and Kwok 2007), whose time grows as 1 / `eps`.
    gamma : float, optional
        None for a Euclidean ball, or the kernel exp(-gamma d^2).
    drop_after : int or "paper"
        The iteration from which SMEB drops interior core points. "paper" is the printed
        48 / eps^2 - 2, which comes so late that SMEB equals CVM.

    Returns
    -------
    Ball

    Examples
    --------
    >>> ball = minimum_enclosing_ball([[0, 0], [1, 1], [6, 8]])
    >>> ball.radius, ball.center.tolist(), ball.core_set.tolist()
    (5.0, [3.0, 4.0], [0, 2])
    """
    eps = check_number("eps", eps, 1e-10, 1)
    check_choice("solver", solver, SOLVERS)
    if gamma is not None:
        gamma = check_number("gamma", gamma, 0, above=True)
    if isinstance(drop_after, str):
        check_choice("drop_after", drop_after, ["paper"])
        threshold = 48 / eps**2 - 2
    else:
        threshold = check_integer("drop_after", drop_after, 0)
    if threshold and solver != "smeb":
        raise HuecutError(f"drop_after is an option of smeb, not of {solver}")
    steps, smeb = {"cvm": cvm_step, "scvm": scvm_step}, partial(smeb_step, drop_after=threshold)
    rows = _checked_rows(X)

    # Halves cannot overflow, and scaling by a power of two is exact.
    points = np.divide(rows.T, 2, order="C")
    origin = points[:, :1].copy()
    power = math.frexp(float(np.ptp(points, axis=1).max()))[1]
    points -= origin
    np.ldexp(points, -power, out=points)
    with np.errstate(over="ignore"):
        width = 0.0 if gamma is None else float(np.ldexp(gamma, 2 * power + 2))
        # Below 1e-30 the kernel is a multiple of d^2 to every digit, so the radius just scales.
        scaled = 0.0 if gamma is None else min(max(width, 1e-30), 1e300)
        found = enclose(points, scaled, eps, steps.get(solver, smeb))
        core = np.flatnonzero(found.core)
        multipliers, radius2 = found.multipliers[core], found.radius2
        if gamma is None:
            middle = (points[:, core] * multipliers).sum(axis=1)
            center = 2 * (origin[:, 0] + np.ldexp(middle, power))
            # Measured from the centre as rounded, so that the ball encloses as the caller finds it.
            points -= np.ldexp(center[:, None] / 2 - origin, -power)
            furthest2 = float(np.einsum("ij,ij->j", points, points).max())
            norm2 = float((center**2).sum())
            radii = np.ldexp(np.sqrt([furthest2, radius2]), power + 1)
        else:
            unit = float(np.ldexp(math.sqrt(gamma) * 1e15, power + 1)) if width < 1e-30 else 1.0
            center, norm2 = None, 1 - radius2 * unit**2
            radii = np.sqrt([radius2 + max(found.gap, 0), radius2]) * unit
    radius, lower_bound = float(radii[0]), float(radii.min())
    return Ball(radius, lower_bound, core, multipliers, center, norm2, found.iterations)


def _checked_rows(X: ArrayLike) -> np.ndarray:
    if np.ma.is_masked(X):
        raise HuecutError("X has masked values: pass only the rows that count")
    try:
        rows = np.asarray(X)
        if rows.dtype.kind not in "biufO":
            raise TypeError
        rows = rows.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise HuecutError("X must be a dense (n, D) array of real numbers") from error
    if rows.size == 0:
        raise HuecutError(f"X is empty: its shape is {rows.shape}")
    if rows.ndim != 2:
        raise HuecutError(f"X must have shape (n, D), one row for each point, not {rows.shape}")
    if not np.isfinite(rows).all():
        row = int(np.isfinite(rows).all(axis=1).argmin())
        raise HuecutError(f"X has NaN or infinity, first in row {row}")
    return rows
