"""The default method: colour classes with nothing to tune."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.edits import with_exactly
from huecut.clustering.gaussians import Gaussians, moments


class Neighbors(NamedTuple):
    points: np.ndarray  # (D, 6 p)
    seen: np.ndarray  # (6, p) bool


def fit_auto(
    points: np.ndarray, weights: np.ndarray, neighbors: Neighbors, pixels: int, count: int | None
) -> Gaussians:
    floor = np.eye(len(points))
    whole = Gaussians.around(points.T[:1], floor[None])
    start = Clustering(whole, np.zeros(len(weights), np.int32))
    pieces, labels = with_exactly(start, points, weights, count or 6)
    _, means, covariances = moments(points, weights, labels, pieces.n_clusters)
    return Gaussians.around(means, covariances + floor)
