"""Cut the hills into more pieces than there can be classes, each a small Gaussian."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.density.grid import Masses
from huecut.clustering.edits import bisect
from huecut.clustering.gaussians import Gaussians, moments

# Cuts go by weights to this power, so that a large even area does not take them all.
_TEMPER = 0.7
_LEAST_VARIANCE = 2.0  # Lab units squared: a flat colour's piece still has room around it
_ROUNDS = 2


class Pieces(NamedTuple):
    gaussians: Gaussians
    labels: np.ndarray  # each cell's piece
    hills: np.ndarray  # each piece's hill


def cut_pieces(cells: Masses, hills: np.ndarray, count: int) -> Pieces:
    """Bisect the hills along their widest projections into `count` pieces, then let them settle."""
    points, weights = cells
    labels, found = hills.copy(), int(hills.max()) + 1
    cuts = bisect(points, weights**_TEMPER, labels, found, max(count - found, found // 2))
    count = found + len(cuts.parents)
    for _ in range(_ROUNDS + 1):
        sizes, means, covariances = moments(points, weights, labels, count)
        kept = sizes > 0
        count = int(np.count_nonzero(kept))
        covariances = covariances[kept] + _LEAST_VARIANCE * np.eye(len(points))
        offsets = np.linalg.slogdet(covariances)[1] - 2 * np.log(sizes[kept] / sizes.sum())
        gaussians = Gaussians(means[kept], covariances, offsets, np.arange(count))
        labels = gaussians.predict(points)
    shared = np.bincount(labels * found + hills, weights, count * found)
    return Pieces(gaussians, labels, shared.reshape(count, found).argmax(axis=1))
