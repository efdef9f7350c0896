"""Cut the hills into more pieces than there can be classes, each a small Gaussian."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.gaussians import Gaussians, moments, whiten
from huecut.clustering.grid import Masses
from huecut.clustering.kmeans.bisection import bisect

# Cuts go by weights to this power, so that a large even area does not take them all.
_TEMPER = 0.6
_LEAST_VARIANCE = 1.0  # Lab units squared: a flat colour's piece still has room around it
_ROUNDS = 3
_CLASS_PRIOR = 0.5


class Pieces(NamedTuple):
    gaussians: Gaussians
    labels: np.ndarray  # each cell's piece
    hills: np.ndarray  # each piece's hill


def cut_pieces(cells: Masses, hills: np.ndarray, cuts: int) -> Pieces:
    """Bisect the hills along their widest projections `cuts` times, then let the pieces settle."""
    points, weights = cells
    labels, found = hills.copy(), int(hills.max()) + 1
    bisect(points, weights**_TEMPER, labels, found, cuts)
    for _ in range(_ROUNDS):
        gaussians = _gaussians_of(cells, labels, 1.0)
        labels = gaussians.predict(points)
    # A piece that won no cell has nothing to be joined by, yet could still win a stray colour.
    used = np.bincount(labels, minlength=len(gaussians.means)) > 0
    count = int(used.sum())
    if count < len(used):
        parts = gaussians.means[used], gaussians.covariances[used], gaussians.offsets[used]
        gaussians, labels = Gaussians(*parts, np.arange(count)), (used.cumsum() - 1)[labels]
    shared = np.bincount(labels * found + hills, weights, count * found)
    return Pieces(gaussians, labels, shared.reshape(count, found).argmax(axis=1))


def settle(cells: Masses, pieces: Pieces, classes: np.ndarray) -> np.ndarray:
    """Move each piece to the class whose own Gaussian explains it best.

    Joining leaves a piece on a border with whichever side came first, which biases areas.
    """
    means = np.ascontiguousarray(pieces.gaussians.means.T)
    for _ in range(_ROUNDS):
        classes = _gaussians_of(cells, classes[pieces.labels], _CLASS_PRIOR).predict(means)
    return np.unique(classes, return_inverse=True)[1]


def _gaussians_of(cells: Masses, labels: np.ndarray, prior: float) -> Gaussians:
    """A Gaussian for each label that is in use; `prior` is the power to which its weight counts."""
    sizes, means, covariances = moments(*cells, labels, int(labels.max()) + 1)
    kept = sizes > 0
    covariances = covariances[kept] + _LEAST_VARIANCE * np.eye(len(cells.points))
    offsets = whiten(covariances)[1] - 2 * prior * np.log(sizes[kept] / sizes.sum())
    return Gaussians(means[kept], covariances, offsets, np.arange(len(offsets)))
