"""Support vector clustering (Ben-Hur, Horn, Siegelmann and Vapnik 2001) of weighted points.

The smallest ball round the points in a Gaussian kernel's feature space gives a function
f(x) = sum of a_i K(x_i, x), which is above a level exactly inside the ball. Clusters are the
connected parts of that region, or the basins of f.
"""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering, require
from huecut.clustering.grid import CHUNK, Masses, occupied_cells
from huecut.clustering.kernel.ball.dual import pulls_on, solve
from huecut.clustering.kernel.density.cloud import Cloud
from huecut.clustering.kernel.density.flat import check_flat, find_spikes, least_width
from huecut.clustering.kernel.density.neighbors import climb, nearest_foreign
from huecut.clustering.kmeans.nearest import NearestCentroid
from huecut.connectivity.graphs import join
from huecut.errors import check_choice, check_integer, check_number
from huecut.runtime.threads import parallel_map

LABELINGS = ("paths", "basins")
IMAGE_DEFAULTS: dict[str, object] = {
    "floor": 0.03,
    "outliers": 0.7,
    "labeling": "basins",
    "min_share": 0.005,
    "max_cells": 600,
    "flat": True,
}

_GAMMA = 0.5  # All lengths here are in sigmas.
_SIGMA_PER_REACH = 0.7
_LADDER = tuple(_SIGMA_PER_REACH * 1.12**rung for rung in range(4, -5, -1))
_CELL = 0.75
_STEP = 1 / 3
_CLIMB = 2.0
_LONGEST_PATH = 4.0
_PATH_SAMPLES = 7
_SAG = 0.9  # A chord between two points on the ball's surface dips slightly outside it.
_EPS = 1e-2


@dataclass(frozen=True, eq=False)
class Landmarks(Assignment):
    """Each point is rounded to a grid of `step` and takes the cluster of the nearest landmark.

    `landmarks` is (m, D), and `clusters` (m,). `sigma` records the kernel's width.
    """

    landmarks: np.ndarray
    clusters: np.ndarray
    step: float
    sigma: float

    def __post_init__(self) -> None:
        NearestCentroid(self.landmarks)
        require(0 < self.step < np.inf, "step must be a number above 0")
        require(
            self.clusters.shape == self.landmarks.shape[:1]
            and self.clusters.dtype.kind == "i"
            and 0 <= self.clusters.min() <= self.clusters.max() < len(self.clusters),
            "clusters must hold a cluster number for each landmark",
        )

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def n_features(self) -> int:
        return self.landmarks.shape[1]

    def predict(self, points: np.ndarray) -> np.ndarray:
        origin = self.landmarks[0].astype(np.float64)
        nearest = NearestCentroid((self.landmarks - origin) / self.step)
        clusters, labels = self.clusters.astype(np.int32), np.empty(points.shape[1], np.int32)

        def label(start: int) -> None:
            part = slice(start, start + CHUNK)
            cells, homes = occupied_cells(points[:, part], origin, float(self.step))
            labels[part] = clusters[nearest.predict(cells.astype(np.float64))].take(homes)

        parallel_map(label, range(0, len(labels), CHUNK))
        return labels


class SoftBall(NamedTuple):
    """A trained ball: f is `heights` at its (D, m) `points`, and `level` on its surface."""

    points: np.ndarray
    multipliers: np.ndarray
    heights: np.ndarray
    level: float

    def heights_at(self, points: np.ndarray) -> np.ndarray:
        return 1 - pulls_on(points, self.points, self.multipliers, _GAMMA) / 2


def fit_svc(
    points: np.ndarray,
    weights: np.ndarray,
    *,
    sigma: float | None = None,
    quantile: float = 0.02,
    floor: float = 0.0,
    outliers: float = 0.2,
    labeling: str = "paths",
    min_share: float = 0.02,
    max_cells: int = 2000,
    flat: bool = False,
) -> Clustering[Landmarks]:
    """Cluster (D, n) points with (n,) weights. Clusters are numbered by falling weight.

    Args:
        sigma: The width of the kernel exp(-d^2 / 2 sigma^2) in the points' units, or None to take
            it from `quantile`.
        quantile: The automatic width is 0.7 of the typical radius round a point that holds this
            share of the weight. Lower gives more clusters. With paths, nine widths round that one
            are tried, and the one whose number of clusters is steadiest is kept.
        floor: The least automatic width, as a share of the data's widest range.
        outliers: The soft margin: at most this share of the weight lies outside the ball, from 0
            (a hard ball, which ignores weights) to 0.99. Outliers join the nearest cluster.
        labeling: "paths" joins points that a path inside the ball connects, which follows separate
            shapes. "basins" joins those that climb to one summit of f, which splits a single cloud.
        min_share: Clusters with less than this share of the weight join their nearest neighbours.
        max_cells: More distinct points than this are gathered into at most so many cells.
        flat: For an image's distinct colours and their counts. If they are those of a flat graphic
            and `sigma` is None, each flat colour is a cluster. Otherwise the automatic width is
            at least 3% of the way from black to white.
    """
    quantile = check_number("quantile", quantile, 0, 1, above=True)
    floor = check_number("floor", floor, 0, 1)
    outliers = check_number("outliers", outliers, 0, 0.99)
    check_choice("labeling", labeling, LABELINGS)
    min_share = check_number("min_share", min_share, 0, 1)
    max_cells = check_integer("max_cells", max_cells, 10, 20_000)
    flat = check_flat(flat)
    if sigma is not None:
        sigma = check_number("sigma", sigma, 0, above=True)
    elif flat and (found := find_spikes(points, weights)):
        spikes, gap = found
        rule = Landmarks(spikes.T.copy(), np.arange(spikes.shape[1]), gap / 16, gap / 4)
        return Clustering(rule, rule.predict(points))

    cloud = Cloud(points, weights)

    def attempt(sigma: float) -> _Attempt:
        cells = cloud.cells(_CELL * sigma, max_cells)
        scaled = (cells.points - cloud.low[:, None]) / max(sigma, cloud.finest)
        shares = cells.weights / cells.weights.sum()
        ball = train_ball(Masses(scaled, shares), outliers)
        groups = label_by_paths(ball) if labeling == "paths" else label_by_basins(ball)
        return _Attempt(sigma, cells.points, scaled, _settle(scaled, shares, groups, min_share))

    if sigma is not None:
        best = attempt(sigma)
    else:
        if flat:
            floor = max(floor, least_width(points) / cloud.extent)
        reach = cloud.reach(quantile, floor / _SIGMA_PER_REACH)
        ladder = _LADDER if labeling == "paths" else [_SIGMA_PER_REACH]
        best = _steadiest(parallel_map(attempt, [reach * rung for rung in ladder]))
    kept = _landmarks(best.scaled, best.clusters)
    step = cloud.side(_STEP * best.sigma) / (64 if cloud.is_exact else 1)
    rule = Landmarks(best.cells[:, kept].T.copy(), best.clusters[kept], step, best.sigma)
    return Clustering(rule, rule.predict(points))


class _Attempt(NamedTuple):
    sigma: float
    cells: np.ndarray
    scaled: np.ndarray
    clusters: np.ndarray


def _steadiest(attempts: list[_Attempt]) -> _Attempt:
    """The middle of the longest run of widths that give one number of clusters, the widest on a
    tie. A wide enough kernel joins everything, so a single cluster wins only if nothing lasts."""
    runs = [list(run) for _, run in groupby(attempts, lambda attempt: attempt.clusters.max())]
    lasting = [run for run in runs if len(run) > 1 and run[0].clusters.any()]
    run = max(lasting or runs, key=len)
    return run[len(run) // 2]


def train_ball(masses: Masses, outliers: float) -> SoftBall:
    """The ball whose multipliers are at most share / `outliers`, for shares that sum to 1.

    With a soft margin, most cells are support vectors: all are the core set from the start.
    """
    points, shares = masses
    bounds = np.minimum(shares / max(outliers, 1e-300), 2.0)
    # Outliers lie where the data is thin, so start by filling the lightest cells.
    order = np.argsort(shares, kind="stable")
    room = np.minimum(bounds, shares / max(outliers, 0.1))[order]
    multipliers = np.empty(len(shares))
    multipliers[order] = np.clip(1 - (np.cumsum(room) - room), 0, room)
    pulls = pulls_on(points, points, multipliers, _GAMMA)
    norm2 = 2.0
    while (lower := 1 - float((multipliers * pulls).sum()) / 2) < 0.8 * norm2:
        norm2 = lower  # The tolerance is relative to |c|^2, which falls to no less than 1 / m.
        solve(points, _GAMMA, bounds, multipliers, pulls, _EPS * norm2)
    heights = 1 - pulls / 2
    return SoftBall(points, multipliers, heights, float(heights[multipliers > 0].max()))


def label_by_paths(ball: SoftBall) -> np.ndarray:
    """Ben-Hur's labelling: a number for each connected part of the ball, and -1 for outliers.

    In place of all pairs, each round tests the segment from every point to the nearest point of
    another part, until a round joins nothing.
    """
    lowest = _SAG * ball.level
    inside = ball.heights >= lowest
    points = ball.points[:, inside]
    parts = np.arange(points.shape[1])
    tested = parts.copy()
    along = np.linspace(0, 1, _PATH_SAMPLES + 2)[1:-1, None]
    while True:
        others = nearest_foreign(points, parts)
        segments = points[:, others] - points
        short = (segments**2).sum(axis=0) <= _LONGEST_PATH**2
        starts = np.flatnonzero(short & (others != tested))
        tested = others
        samples = points[:, None, starts] + along * segments[:, None, starts]
        heights = ball.heights_at(samples.reshape(len(points), -1))
        starts = starts[(heights >= lowest).reshape(_PATH_SAMPLES, -1).all(axis=0)]
        if (parts[starts] == parts[others[starts]]).all():
            break
        links = parts[np.column_stack([starts, others[starts]])].astype(np.int32)
        parts = join(links, len(parts))[0].astype(np.int64)[parts]
    groups = np.full(len(inside), -1)
    groups[inside] = parts
    return groups


def label_by_basins(ball: SoftBall) -> np.ndarray:
    """Lee and Lee's labelling: the summit of f that each point climbs to, from cell to cell."""
    return climb(ball.points, ball.heights, _CLIMB)


def _settle(
    points: np.ndarray, shares: np.ndarray, groups: np.ndarray, min_share: float
) -> np.ndarray:
    """Give outliers and light groups to the nearest other group, and number by falling weight."""
    held = np.bincount(groups + 1, shares).round(12)  # Rounding errors must not break ties.
    held[0] = -1
    settled = held[groups + 1] >= min(min_share, held.max())
    nearest = NearestCentroid(points[:, settled].T).predict(points.compress(~settled, axis=1))
    groups = groups.copy()
    groups[~settled] = groups[settled][nearest]
    order = np.argsort(-np.bincount(groups, shares).round(12), kind="stable")
    return np.argsort(order)[groups]


def _landmarks(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """True for the cells along the borders, and for enough others to label every cell."""
    kept = np.zeros(len(clusters), bool)
    kept[nearest_foreign(points, clusters) if clusters.any() else 0] = True
    while True:  # Each round keeps more cells.
        nearest = NearestCentroid(points[:, kept].T).predict(points)
        missed = (clusters[kept][nearest] != clusters) & ~kept
        if not missed.any():
            return kept
        kept |= missed
