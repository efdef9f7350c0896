"""The ball's dual problem on a modest set of points: the step that every method here shares.

Points are (D, n), `gamma` 0 means Euclidean, and pulls are as kernels.py defines them.
"""

import numpy as np

from huecut.clustering.kernel.ball.kernels import add_pulls, exchange_pairs
from huecut.errors import HuecutError
from huecut.runtime.jit import frozen
from huecut.runtime.threads import parallel_map

_CHUNK = 16384  # Fixed, so that no sum depends on the thread count.
_CACHED_DISTANCES = 8_000_000
_LARGEST_FACE = 400
_ROUNDS = 2000


def pulls_on(
    points: np.ndarray, support: np.ndarray, multipliers: np.ndarray, gamma: float
) -> np.ndarray:
    """(n,) mean squared feature distance from each point to `support`, by its multipliers."""
    used = multipliers != 0
    support, multipliers = support[:, used], multipliers[used]
    pulls = np.zeros(points.shape[1])
    if gamma == 0:  # The centre is a point that can be written down, so one distance is enough.
        center = (support * multipliers).sum(axis=1, keepdims=True)
        pulls += (multipliers * (support - center) ** 2).sum()
        support, multipliers = center, np.ones(1)
    points, support = frozen(points), frozen(support)

    def scan(start: int) -> None:
        add_pulls(points, start, support, multipliers, gamma, pulls[start : start + _CHUNK])

    parallel_map(scan, range(0, len(pulls), _CHUNK))
    return pulls


def squared_radius(multipliers: np.ndarray, pulls: np.ndarray) -> float:
    """The dual's value. No enclosing ball is smaller."""
    return float((multipliers * pulls).sum()) / 2


def allowed_gap(radius2: float, eps: float, gamma: float) -> float:
    """How far a point's squared distance may exceed the squared radius."""
    gap = eps * (2 + eps) * radius2
    if gamma > 0:  # Under a narrow kernel every point is near 1 from the centre; |c|^2 is 1 - R^2.
        gap = min(gap, eps * (1 - radius2))
    return max(gap, 1e-13 * radius2)


def solve(
    points: np.ndarray,
    gamma: float,
    bounds: np.ndarray,
    multipliers: np.ndarray,
    pulls: np.ndarray,
    tolerance: float,
) -> None:
    """Improve `multipliers` (each from 0 to its bound) and their `pulls` in place, until no point
    that could gain lies more than `tolerance` further out than one that could lose."""
    points, count = frozen(points), len(pulls)
    columns = np.empty((min(count, _CACHED_DISTANCES // count + 1) + 1, count))
    held = np.full(len(columns), -1)
    steps = min(100 + 30 * count, 200_000_000 // count)
    for _ in range(_ROUNDS):
        if exchange_pairs(
            points, gamma, bounds, multipliers, pulls, tolerance, steps, columns, held
        ):
            return
        _solve_face(points, gamma, bounds, multipliers, pulls)
    raise HuecutError("the ball did not converge: raise eps or widen the kernel")


def _solve_face(
    points: np.ndarray, gamma: float, bounds: np.ndarray, multipliers: np.ndarray, pulls: np.ndarray
) -> None:
    """Newton steps on the multipliers strictly within their bounds.

    Pair exchanges zigzag when points are nearly on one sphere; this crosses such a valley at once.
    """
    free = np.flatnonzero((multipliers > 0) & (multipliers < bounds))
    if not 2 < len(free) <= _LARGEST_FACE:
        return
    face, one = points[:, free], np.ones(1)
    between = np.array([pulls_on(face, face[:, [k]], one, gamma) for k in range(len(free))])
    values, slopes, tops = multipliers[free], pulls[free], bounds[free]
    moving = np.arange(len(free))
    while len(moving) > 1:
        size = len(moving)
        system = np.ones((size + 1, size + 1))
        system[:size, :size] = 1e-12 * between.max() * np.eye(size) - between[moving][:, moving]
        system[size, size] = 0
        direction = np.linalg.solve(system, np.append(slopes[moving] - slopes.mean(), 0))[:size]
        direction -= direction.mean()
        limits = np.where(direction > 0, tops[moving], 0)
        room = np.abs(limits - values[moving]) / np.maximum(np.abs(direction), 1e-300)
        first = int(room.argmin())
        step = min(1.0, room[first]) * direction
        values[moving] = np.clip(values[moving] + step, 0, tops[moving])
        slopes += step @ between[moving]
        if room[first] >= 1:
            break
        values[moving[first]] = limits[first]
        moving = np.delete(moving, first)
    multipliers[free] = values
    pulls[:] = pulls_on(points, points, multipliers, gamma)
