"""Merging and splitting any method's clusters, to reach an exact number or at a user's wish."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering, require
from huecut.clustering.gaussians import moments
from huecut.runtime.jit import frozen, kernel

_TWO_MEANS_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Edited(Assignment):
    """`base`'s clusters gathered into `groups`, then cut by one plane after another.

    Cut i moves the points of cluster `parents[i]` whose product with `normals[i]` exceeds
    `offsets[i]` to a new cluster, numbered next.
    """

    base: Assignment
    groups: np.ndarray  # (base.n_clusters,) int64
    parents: np.ndarray  # (cuts,) int64
    normals: np.ndarray  # (cuts, D)
    offsets: np.ndarray  # (cuts,)

    def __post_init__(self) -> None:
        cuts = len(self.parents)
        require(self.groups.shape == (self.base.n_clusters,), "groups do not fit their clusters")
        require(self.groups.min() >= 0, "a group is negative")
        require(self.normals.shape == (cuts, self.n_features), "cuts do not fit the space")
        require(self.offsets.shape == self.parents.shape == (cuts,), "cuts differ in number")
        made = np.arange(self.n_clusters - cuts, self.n_clusters)
        require(((self.parents >= 0) & (self.parents < made)).all(), "a cut has no cluster to cut")

    @property
    def n_clusters(self) -> int:
        return int(self.groups.max()) + 1 + len(self.parents)

    @property
    def n_features(self) -> int:
        return self.base.n_features

    @cached_property
    def _routes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cluster's first cut, and each cut's successor in the same cluster; -1 for none."""
        first, following = np.full(self.n_clusters, -1), np.full(len(self.parents), -1)
        for cut in reversed(range(len(self.parents))):
            following[cut], first[self.parents[cut]] = first[self.parents[cut]], cut
        return first, following

    def predict(self, points: np.ndarray) -> np.ndarray:
        labels = self.groups.astype(np.int32)[self.base.predict(points)]
        if len(self.parents):
            _follow_cuts(frozen(points), self.normals, self.offsets, *self._routes, labels)
        return labels


def with_exactly(
    clustering: Clustering, points: np.ndarray, weights: np.ndarray, count: int
) -> Clustering:
    """The clustering with `count` occupied clusters, or one for each point if they are fewer."""
    base, labels = clustering
    sizes, means, _ = moments(points, weights, labels, base.n_clusters)
    if np.count_nonzero(sizes) == base.n_clusters == count:
        return clustering
    groups = _ward_groups(sizes, means, count)
    return split(clustering, groups, points, weights, count - int(groups.max()) - 1)


def split(
    clustering: Clustering,
    groups: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    cuts: int,
    within: int | None = None,
) -> Clustering[Edited]:
    """Gather clusters into `groups`, then cut them up to `cuts` times.

    With `within`, only that group and its pieces are cut.
    """
    labels = groups.astype(np.int32)[clustering.labels]
    planes = bisect(points, weights, labels, int(groups.max()) + 1, cuts, within)
    return Clustering(Edited(clustering.assignment, groups, *planes), labels)


class Cuts(NamedTuple):
    parents: np.ndarray
    normals: np.ndarray
    offsets: np.ndarray


def bisect(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    count: int,
    cuts: int,
    within: int | None = None,
) -> Cuts:
    """Cut the `count` clusters of `labels`, in place, each time where most variance goes."""
    points, weights = frozen(points), frozen(weights)
    candidates: list[tuple[float, int, np.ndarray, float, np.ndarray, np.ndarray]] = []

    def consider(cluster: int, members: np.ndarray) -> None:
        normal, beyond = np.zeros(len(points)), np.zeros(len(members), np.bool_)
        gain, offset = _two_means(points, weights, members, normal, beyond)
        if gain >= 0:
            heapq.heappush(candidates, (-gain, cluster, normal, offset, members, beyond))

    for cluster in (range(count) if within is None else [within]) if cuts else []:
        consider(cluster, np.flatnonzero(labels == cluster))
    parents: list[int] = []
    normals, offsets = [], []
    while candidates and len(parents) < cuts:
        _, cluster, normal, offset, members, beyond = heapq.heappop(candidates)
        new = count + len(parents)
        labels[members[beyond]] = new
        parents.append(cluster)
        normals.append(normal)
        offsets.append(offset)
        if len(parents) < cuts:
            consider(cluster, members[~beyond])
            consider(new, members[beyond])
    planes = np.array(normals).reshape(-1, len(points)), np.array(offsets)
    return Cuts(np.array(parents, np.int64), *planes)


def _ward_groups(sizes: np.ndarray, means: np.ndarray, count: int) -> np.ndarray:
    """Join the pair that adds least variance until `count` are left. Empty clusters join first."""
    sizes, means, owners = sizes.copy(), means.copy(), np.arange(len(sizes))
    alive = np.ones(len(sizes), np.bool_)

    def costs_of(one: int) -> np.ndarray:
        shared = sizes * sizes[one] / np.maximum(sizes + sizes[one], 1e-300)
        row = np.where(alive, shared * ((means - means[one]) ** 2).sum(axis=1), np.inf)
        row[one] = np.inf
        return row

    costs = np.array([costs_of(one) for one in owners])
    for _ in range(len(sizes) - min(count, np.count_nonzero(sizes))):
        kept, gone = divmod(int(costs.argmin()), len(sizes))
        sizes[kept] += sizes[gone]
        means[kept] += (means[gone] - means[kept]) * sizes[gone] / max(sizes[kept], 1e-300)
        owners[owners == gone], alive[gone] = kept, False
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(kept)
    return np.unique(owners, return_inverse=True)[1]


@kernel
def _is_beyond(points: np.ndarray, point: int, normal: np.ndarray, offset: float) -> bool:
    product = 0.0
    for row in range(len(normal)):
        product += normal[row] * points[row, point]
    return product > offset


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
            if _is_beyond(points, i, normals[cut], offsets[cut]):
                labels[i] = len(first) - len(following) + cut
                cut = first[labels[i]]
            else:
                cut = following[cut]


@kernel
def _two_means(
    points: np.ndarray,
    weights: np.ndarray,
    members: np.ndarray,
    normal: np.ndarray,
    beyond: np.ndarray,
) -> tuple[float, float]:
    """Fill in a cut of the members. Returns the variance it removes (-1 if none) and its offset."""
    size = len(points)
    total = offset = 0.0
    widest, axis = -1.0, 0
    for i in members:
        total += weights[i]
    for row in range(size):
        mean = spread = 0.0
        low, high = np.inf, -np.inf
        for i in members:
            mean += weights[i] * points[row, i] / total
            low, high = min(low, points[row, i]), max(high, points[row, i])
        for i in members:
            spread += weights[i] * (points[row, i] - mean) ** 2
        if high > low and spread > widest:
            widest, axis, offset = spread, row, mean if low <= mean < high else low
    if widest < 0:
        return -1.0, 0.0
    trial, sums = np.zeros(size), np.zeros((2, size + 1))
    trial[axis], trial_offset, gain = 1.0, offset, -1.0
    for _ in range(_TWO_MEANS_ROUNDS):
        sums[:] = 0
        for i in members:
            side = np.uint32(_is_beyond(points, i, trial, trial_offset))
            sums[side, size] += weights[i]
            for row in range(size):
                sums[side, row] += weights[i] * points[row, i]
        if sums[0, size] == 0 or sums[1, size] == 0:
            break
        offset, trial_offset, distance = trial_offset, 0.0, 0.0
        for row in range(size):
            near, far = sums[0, row] / sums[0, size], sums[1, row] / sums[1, size]
            normal[row], trial[row] = trial[row], far - near
            trial_offset += (far - near) * (far + near) / 2
            distance += (far - near) ** 2
        before, gain = gain, distance * sums[0, size] * sums[1, size] / total
        if gain <= 1.001 * before:
            break
    for place in range(len(members)):
        beyond[place] = _is_beyond(points, members[place], normal, offset)
    return gain, offset
