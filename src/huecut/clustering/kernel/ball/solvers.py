"""CVM, SMEB and SCVM. Each encloses a pool of points; `enclose` feeds them pools."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from huecut.clustering.kernel.ball.dual import allowed_gap, pulls_on, solve, squared_radius
from huecut.clustering.kernel.ball.kernels import approach_furthest
from huecut.errors import HuecutError
from huecut.runtime.jit import frozen

MAX_SUPPORT = 20_000
_POOL = 512
_MANY, _STRIDE, _ROUGH = 30_000, 11, 0.003
_ROUNDS = 10_000
_SCVM_WORK = 3e10  # Moves times pool size.


@dataclass
class Pool:
    """The points that a solver is working on, and its ball so far."""

    points: np.ndarray
    gamma: float
    eps: float
    multipliers: np.ndarray
    pulls: np.ndarray
    core: np.ndarray
    """True for the points in the core set."""
    visited: np.ndarray
    """True for the points that are in the core set or have been."""
    iterations: int = 0

    @property
    def radius2(self) -> float:
        return squared_radius(self.multipliers, self.pulls)

    @property
    def gap(self) -> float:
        """How far the furthest point's squared distance exceeds the squared radius."""
        return float(self.pulls.max()) - 2 * self.radius2

    @property
    def allowed(self) -> float:
        return allowed_gap(self.radius2, self.eps, self.gamma)

    @property
    def is_enclosed(self) -> bool:
        radius2 = self.radius2
        return bool(self.pulls.max() - 2 * radius2 <= allowed_gap(radius2, self.eps, self.gamma))


def enclose(points: np.ndarray, gamma: float, eps: float, step: Callable[[Pool], None]) -> Pool:
    """Repeat a solver's `step` until a scan of all (D, n) points finds none outside the ball.

    A scan costs far more than a step, so between scans the steps see only a pool: the points met so
    far, the furthest, and an even sample of the others outside (Clarkson 1995).
    """
    count = points.shape[1]
    whole = Pool(points, gamma, eps, np.zeros(count), np.empty(0), *np.zeros((2, count), bool))
    if gamma > 0 and count > _MANY:  # A rough ball round a sample saves several scans.
        sample = frozen(points[:, ::_STRIDE])
        _adopt(whole, slice(None, None, _STRIDE), enclose(sample, gamma, max(eps, _ROUGH), step))
    else:
        first = np.ones(1, bool)
        _adopt(
            whole, slice(1), Pool(points[:, :1], gamma, eps, np.ones(1), np.zeros(1), first, first)
        )
    for _ in range(_ROUNDS):
        if whole.is_enclosed:
            return whole
        rows = _choose_pool(whole)
        state = (whole.multipliers, whole.pulls, whole.core, whole.visited)
        part = (array[rows] for array in state)
        pool = Pool(frozen(points[:, rows]), gamma, eps, *part)
        pool.iterations = whole.iterations
        for _ in range(_ROUNDS):
            step(pool)
            if np.count_nonzero(pool.multipliers) > MAX_SUPPORT:
                raise HuecutError(
                    f"the ball rests on over {MAX_SUPPORT:,} points: lower gamma or raise eps"
                )
            if pool.is_enclosed:
                break
        _adopt(whole, rows, pool)
    raise HuecutError("the ball did not converge: raise eps or lower gamma")


def _adopt(whole: Pool, rows: np.ndarray | slice, part: Pool) -> None:
    """Take over the ball found on some rows, and scan every point against it."""
    whole.multipliers[rows] = multipliers = part.multipliers / part.multipliers.sum()
    whole.core[rows], whole.visited[rows] = part.core, part.visited
    whole.iterations = part.iterations
    whole.pulls = pulls_on(whole.points, part.points, multipliers, whole.gamma)


def _choose_pool(whole: Pool) -> np.ndarray:
    size = _POOL + 4 * int(np.count_nonzero(whole.multipliers))
    if len(whole.pulls) <= 2 * size:
        return np.arange(len(whole.pulls))
    chosen = whole.visited.copy()
    outside = np.flatnonzero(whole.pulls > 2 * whole.radius2)
    chosen[outside[:: len(outside) // size + 1]] = True
    candidates = outside if len(outside) >= size else np.arange(len(chosen))
    chosen[candidates[np.argpartition(whole.pulls[candidates], -size // 2)[-size // 2 :]]] = True
    return np.flatnonzero(chosen)


def cvm_step(pool: Pool) -> None:
    """Add the furthest point to the core set, and solve on the core set from a warm start."""
    _solve_core(pool, _add_furthest(pool))


def smeb_step(pool: Pool, drop_after: float) -> None:
    """CVM's step, and from iteration `drop_after` on, drop the core points inside the ball.

    A dropped point returns once the ball leaves it out. So SMEB passes through the balls that CVM
    does, with a part of its core set.
    """
    tolerance = _add_furthest(pool)
    while True:  # The core set grows each time round.
        _solve_core(pool, tolerance)
        nearest = pool.pulls[pool.multipliers > 0].min()
        escaped = pool.visited & ~pool.core & (pool.pulls > nearest + tolerance)
        if not escaped.any():
            break
        pool.core |= escaped
    if pool.iterations >= drop_after:
        pool.core = pool.multipliers > 0


def scvm_step(pool: Pool) -> None:
    """Try one fixed radius, halfway between the bounds: move the centre to touch each violator
    until the points fit, or the multipliers prove that they cannot."""
    radius2, gap, size = pool.radius2, pool.gap, len(pool.pulls)
    low, high = math.sqrt(radius2), math.sqrt(radius2 + gap)
    trial, reach = (low + high) / 2, (low + 3 * high) / 4
    _, moves = approach_furthest(
        pool.points, pool.gamma, pool.multipliers, pool.pulls, radius2, trial, reach, 2**28 // size
    )
    pool.iterations += moves
    pool.core = pool.visited = pool.multipliers > 0
    # Halving the gap doubles the moves, so the cost of the rest is known early.
    if moves > 10_000 and moves * size * gap > _SCVM_WORK * pool.allowed / 8:
        raise HuecutError(f"scvm would take too long to reach eps={pool.eps:g}: use smeb or cvm")


def _add_furthest(pool: Pool) -> float:
    """Grow the core set, and return the tolerance that is worth solving it to.

    One point at a time would take quadratic time under a narrow kernel, so a large core set grows
    by an eighth: each new point is the furthest once the centre has moved towards the last.
    """
    radius2, gap, allowed = pool.radius2, pool.gap, pool.allowed
    batch = max(1, int(np.count_nonzero(pool.multipliers)) // 8)
    reach = math.sqrt(radius2 + allowed / 2)
    radius2, moves = approach_furthest(
        pool.points, pool.gamma, pool.multipliers, pool.pulls, radius2, 0.0, reach, batch
    )
    pool.iterations += moves
    pool.core |= pool.multipliers > 0
    pool.visited |= pool.core
    if batch < 8:
        return allowed_gap(radius2, min(pool.eps, 1e-3) / 64, pool.gamma) / 2
    return max(allowed, gap) / 4


def _solve_core(pool: Pool, tolerance: float) -> None:
    core, multipliers = pool.points[:, pool.core], pool.multipliers[pool.core]
    bounds = np.full(len(multipliers), 2.0)  # Never reached: the margin is hard.
    solve(core, pool.gamma, bounds, multipliers, pool.pulls[pool.core], tolerance)
    pool.multipliers[pool.core] = multipliers = multipliers / multipliers.sum()
    pool.pulls = pulls_on(pool.points, core, multipliers, pool.gamma)
