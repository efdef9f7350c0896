"""Visvalingam's simplification of rings that tile an image, keeping them valid and without gaps.

A corner goes only if its triangle is small and holds no other point, so no border ever crosses
another. Points lie on the pixel grid, where one table tells all rings which are left. GEOS's
coverage simplifier does the same for any coordinates, and takes many times as long.
"""

import numpy as np

from huecut.runtime.jit import kernel

_BETWEEN_TWO = 2  # Only a point of exactly two rings may go; more rings meet at a junction.


def thin(
    points: np.ndarray, rings: np.ndarray, xs: np.ndarray, ys: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The points and ring starts that are left of closed rings with their pieces on the left.

    Point (i, j) lies at `xs[i], ys[j]`, in the units of `tolerance`.
    """
    points, starts, sizes = points.copy(), rings[:-1], np.diff(rings) - 1
    uses = np.zeros((len(ys), len(xs)), np.uint8)
    np.add.at(uses.ravel(), np.delete(points @ [1, len(xs)], rings[1:] - 1), np.uint8(1))
    for edge in uses[0], uses[-1], uses[:, 0], uses[:, -1]:
        edge[edge > 0] = _BETWEEN_TWO + 1
    area = 0.5 * xs[1] * ys[1]  # Smaller triangles go first.
    while (
        _cut_corners(points, starts, sizes, uses, xs, ys, min(area, tolerance**2), float(tolerance))
        or area < tolerance**2
    ):
        area *= 2
    closed = np.append(0, np.cumsum(sizes + 1))
    kept = np.repeat(starts - closed[:-1], sizes + 1) + np.arange(closed[-1])
    kept[closed[1:] - 1] = starts
    return points.take(kept, axis=0), closed


@kernel
def _cut_corners(
    points: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    uses: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    area: float,
    distance: float,
) -> int:
    """Drop from each ring the points that have gone, then cut some more. Return how many."""
    cuts = 0
    for ring in range(len(starts)):
        start, size = starts[ring], 0
        for i in range(start, start + sizes[ring]):
            if uses[points[i, 1], points[i, 0]]:
                points[start + size, 0], points[start + size, 1] = points[i, 0], points[i, 1]
                size += 1
        sizes[ring] = left = size
        for i in range(size):
            before, after = start + (i - 1 if i else size - 1), start + (i + 1) % size
            a, v = (
                (points[before, 0], points[before, 1]),
                (points[start + i, 0], points[start + i, 1]),
            )
            b = points[after, 0], points[after, 1]
            # No two neighbours go in one round, which keeps the cuts even.
            if (
                left == 3
                or uses[v[1], v[0]] != _BETWEEN_TWO
                or not (uses[a[1], a[0]] and uses[b[1], b[0]])
            ):
                continue
            # Only the piece that loses the triangle may cut it: it knows if that is all it has.
            turn = _turn(a, v, b, xs, ys)
            dx, dy = xs[b[0]] - xs[a[0]], ys[b[1]] - ys[a[1]]
            along = (xs[v[0]] - xs[a[0]]) * dx + (ys[v[1]] - ys[a[1]]) * dy
            length = dx * dx + dy * dy
            beyond = max(0.0, -along, along - length)
            if not 0 <= turn <= 2 * area or turn**2 + beyond**2 > distance**2 * length:
                continue
            if turn == 0 or _is_empty(a, v, b, uses, xs, ys):
                uses[v[1], v[0]] = 0
                left -= 1
                cuts += 1
    return cuts


@kernel
def _turn(a: tuple, b: tuple, c: tuple, xs: np.ndarray, ys: np.ndarray) -> float:
    """Twice the triangle's area; positive if it turns left on the screen."""
    x, y = xs[a[0]], ys[a[1]]
    return (ys[b[1]] - y) * (xs[c[0]] - x) - (xs[b[0]] - x) * (ys[c[1]] - y)


@kernel
def _is_empty(
    a: tuple, v: tuple, b: tuple, uses: np.ndarray, xs: np.ndarray, ys: np.ndarray
) -> bool:
    """Whether the triangle, with its sides, holds no point but its three corners."""
    held = 0
    for y in range(min(a[1], v[1], b[1]), max(a[1], v[1], b[1]) + 1):
        for x in range(min(a[0], v[0], b[0]), max(a[0], v[0], b[0]) + 1):
            if uses[y, x]:
                p = np.int32(x), np.int32(y)
                held += (
                    min(_turn(a, v, p, xs, ys), _turn(v, b, p, xs, ys), _turn(b, a, p, xs, ys)) >= 0
                )
    return held == 3
