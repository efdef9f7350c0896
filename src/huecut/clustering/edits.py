"""Merging and splitting any method's clusters, to reach an exact number or at a user's wish."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering, require
from huecut.clustering.gaussians import moments
from huecut.clustering.kmeans.bisection import Cuts, bisect, follow_cuts


@dataclass(frozen=True, eq=False)
class Edited(Assignment):
    """`base`'s clusters gathered into `groups`, then cut by the fields of `Cuts`."""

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
    def _cuts(self) -> tuple[Cuts, tuple[np.ndarray, np.ndarray]]:
        cuts = Cuts(self.parents, self.normals, self.offsets)
        return cuts, cuts.routes(self.n_clusters)

    def predict(self, points: np.ndarray) -> np.ndarray:
        labels = self.groups.astype(np.int32).take(self.base.predict(points))
        if len(self.parents):
            follow_cuts(points, *self._cuts, labels)
        return labels


def with_exactly(
    clustering: Clustering, points: np.ndarray, weights: np.ndarray, count: int
) -> Clustering[Edited]:
    """The clustering with `count` occupied clusters, or one for each point if they are fewer."""
    base, labels = clustering
    sizes, means, _ = moments(points, weights, labels, base.n_clusters)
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
    labels = groups.astype(np.int32).take(clustering.labels)
    planes = bisect(points, weights, labels, int(groups.max()) + 1, cuts, within)
    return Clustering(Edited(clustering.assignment, groups, *planes), labels)


def _ward_groups(sizes: np.ndarray, means: np.ndarray, count: int) -> np.ndarray:
    """Join the pair that adds least variance until `count` are left. Empty clusters join first."""
    sizes, means, owners = sizes.copy(), means.copy(), np.arange(len(sizes))
    alive = np.ones(len(sizes), np.bool_)

    def costs_of(one: int) -> np.ndarray:
        shared = sizes * sizes[one] / np.maximum(sizes + sizes[one], 1e-300)
        row = np.where(alive, shared * ((means - means[one]) ** 2).sum(axis=1), np.inf)
        row[one] = np.inf
        return row

    costs = np.array([costs_of(one) for one in range(len(sizes))])
    for _ in range(len(sizes) - min(count, int(np.count_nonzero(sizes)))):
        kept, gone = divmod(int(costs.argmin()), len(sizes))
        sizes[kept] += sizes[gone]
        means[kept] += (means[gone] - means[kept]) * sizes[gone] / max(sizes[kept], 1e-300)
        owners[owners == gone], alive[gone] = kept, False
        costs[gone] = costs[:, gone] = np.inf
        costs[kept] = costs[:, kept] = costs_of(kept)
    return np.unique(owners, return_inverse=True)[1]
