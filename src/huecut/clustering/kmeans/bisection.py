"""Cut clusters in two, again and again, each time where that removes most variance."""

from typing import NamedTuple

import numpy as np

from huecut.runtime.jit import fast_kernel, frozen, kernel

_TWO_MEANS_ROUNDS = 8


class Cuts(NamedTuple):
    """Cut i moves the points of cluster `parents[i]` whose product with `normals[i]` exceeds
    `offsets[i]` to a new cluster, numbered next."""

    parents: np.ndarray  # (cuts,) int64
    normals: np.ndarray  # (cuts, D)
    offsets: np.ndarray  # (cuts,)

    def routes(self, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's first cut, and each cut's successor in the same cluster; -1 for none."""
        first, following = np.full(n_clusters, -1), np.full(len(self.parents), -1)
        for cut in reversed(range(len(self.parents))):
            following[cut], first[self.parents[cut]] = first[self.parents[cut]], cut
        return first, following


def bisect(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    count: int,
    cuts: int,
    within: int | None = None,
) -> Cuts:
    """Cut the `count` clusters of int32 `labels` up to `cuts` times, and update `labels`.

    With `within`, only that cluster and its pieces are cut. Fewer cuts come back only when no
    cluster has two different points left.
    """
    made = Cuts(np.zeros(cuts, np.int64), np.zeros((cuts, len(points))), np.zeros(cuts))
    if not cuts:
        return made
    # Each cluster is one span of columns: its points, their weights and their places in `labels`.
    table, spans = np.empty((len(points) + 2, len(labels))), np.zeros((count + cuts, 2), np.int64)
    spans[1:count, :] = np.bincount(labels, minlength=count).cumsum()[:-1, None]
    _group(frozen(points), frozen(weights), labels, spans, table)
    if within is not None:
        spans[np.arange(len(spans)) != within] = 0
    planes, gains = np.zeros((len(spans), len(points) + 1)), np.full(len(spans), -1.0)
    done = _bisect(table, spans, count, planes, gains, np.empty(len(labels)), labels, *made)
    return Cuts(*(part[:done] for part in made))


def follow_cuts(
    points: np.ndarray, cuts: Cuts, routes: tuple[np.ndarray, np.ndarray], labels: np.ndarray
) -> None:
    """Update int32 `labels` as `bisect` did."""
    _follow_cuts(frozen(points), frozen(cuts.normals), frozen(cuts.offsets), *routes, labels)


@kernel
def _group(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    spans: np.ndarray,
    table: np.ndarray,
) -> None:
    for i in range(len(labels)):
        column = spans[labels[i], 1]
        spans[labels[i], 1] += 1
        for row in range(len(points)):
            table[row, column] = points[row, i]
        table[len(points), column], table[len(points) + 1, column] = weights[i], i


@kernel
def _project(table: np.ndarray, start: int, plane: np.ndarray, products: np.ndarray) -> None:
    """The same sums in the same order as `_follow_cuts`, so that the two agree to the last bit."""
    for i in range(len(products)):
        products[i] = 0
    for row in range(len(plane) - 1):
        values, factor = table[row, start:], plane[row]
        for i in range(len(products)):
            products[i] += factor * values[i]


@fast_kernel
def _sums_by_side(
    values: np.ndarray, weights: np.ndarray, products: np.ndarray, offset: float
) -> tuple[float, float, float, float]:
    """Weight and weighted sum on the near side, then on the far side."""
    near = near_sum = far = far_sum = 0.0
    for i in range(len(products)):
        beyond = weights[i] if products[i] > offset else 0.0
        near += weights[i] - beyond
        near_sum += (weights[i] - beyond) * values[i]
        far += beyond
        far_sum += beyond * values[i]
    return near, near_sum, far, far_sum


@fast_kernel
def _spread(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The mean and the sum of squares, taken from the first value so that equal values give 0."""
    total = first = second = 0.0
    origin = values[0]
    for i in range(len(values)):
        step = values[i] - origin
        total += weights[i]
        first += weights[i] * step
        second += weights[i] * step * step
    return origin + first / total, second - first * first / total


@kernel
def _two_means(
    table: np.ndarray, start: int, end: int, plane: np.ndarray, scratch: np.ndarray
) -> float:
    """Fill in a span's best plane, normal then offset. Returns the variance it removes, or -1."""
    size = len(plane) - 1
    weights, products, trial = table[size, start:end], scratch[start:end], np.zeros(size + 1)
    widest, axis, gain = 0.0, 0, -1.0
    for row in range(size if end - start > 1 else 0):
        mean, spread = _spread(table[row, start:end], weights)
        if spread > widest:
            widest, axis, trial[size] = spread, row, mean
    trial[axis] = 1
    for _ in range(_TWO_MEANS_ROUNDS if widest > 0 else 0):
        _project(table, start, trial, products)
        offset, middle, distance, near, far = trial[size], 0.0, 0.0, 0.0, 0.0
        for row in range(size):
            near, low, far, high = _sums_by_side(table[row, start:end], weights, products, offset)
            if near == 0 or far == 0:
                return gain
            plane[row], trial[row] = trial[row], high / far - low / near
            middle += trial[row] * (high / far + low / near) / 2
            distance += trial[row] ** 2
        plane[size], trial[size] = offset, middle
        before, gain = gain, distance * near * far / (near + far)
        if gain <= 1.001 * before:
            break
    return gain


@kernel
def _bisect(
    table: np.ndarray,
    spans: np.ndarray,
    count: int,
    planes: np.ndarray,
    gains: np.ndarray,
    scratch: np.ndarray,
    labels: np.ndarray,
    parents: np.ndarray,
    normals: np.ndarray,
    offsets: np.ndarray,
) -> int:
    size, parent = len(table) - 2, -1
    moved = np.empty(len(scratch))
    for cut in range(len(parents)):
        new, best = count + cut, 0
        for one in range(new):
            if cut == 0 or one == parent or one == new - 1:
                gains[one] = _two_means(table, spans[one, 0], spans[one, 1], planes[one], scratch)
            best = one if gains[one] > gains[best] else best
        if gains[best] < 0:
            return cut
        parents[cut] = parent = best
        for row in range(size):
            normals[cut, row] = planes[parent, row]
        offsets[cut] = offset = planes[parent, size]
        start, end = spans[parent, 0], spans[parent, 1]
        products, near = scratch[start:end], np.uint64(0)
        _project(table, start, planes[parent], products)
        for row in range(size + 2):
            values, near, far = table[row, start:end], np.uint64(0), np.uint64(0)
            for i in range(len(values)):
                values[near] = moved[far] = values[i]
                far += np.uint64(products[i] > offset)
                near += np.uint64(products[i] <= offset)
            for i in range(far):
                values[near + np.uint64(i)] = moved[i]
        spans[parent, 1] = spans[new, 0] = start + np.int64(near)
        spans[new, 1] = end
        for column in range(spans[new, 0], end):
            labels[np.uint64(table[size + 1, column])] = new
    return len(parents)


@kernel
def _follow_cuts(
    points: np.ndarray,
    normals: np.ndarray,
    offsets: np.ndarray,
    first: np.ndarray,
    following: np.ndarray,
    labels: np.ndarray,
) -> None:
    for i in range(len(labels)):
        cut = first[labels[i]]
        while cut >= 0:
            product = 0.0
            for row in range(len(points)):
                product += normals[cut, row] * points[row, i]
            if product > offsets[cut]:
                labels[i] = len(first) - len(following) + cut
                cut = first[labels[i]]
            else:
                cut = following[cut]
