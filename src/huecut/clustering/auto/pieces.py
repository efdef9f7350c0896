"""Cut the colours into pieces, each a Gaussian: a few broad ones, and one for each lone peak."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.auto.cloud import Cloud, in_three_dimensions, transformed
from huecut.clustering.auto.fuzzy import fuzzy_labels
from huecut.clustering.auto.peaks import Peaks
from huecut.clustering.gaussians import Gaussians, moments, whiten

CLEAR = 5.0  # standard deviations between two pieces that are apart beyond doubt
_SPECK = 0.01  # of the image. A smaller peak must be clear of its piece; a larger one is an ink.
_SPECK_IN_PIECE = 0.1  # A larger part is an ink too, as when red and orange beads share a piece.
_MOST_BROAD = 12
_ROUNDS = 2
# So much of a piece's covariance is that of all pieces, or a wide one would swallow the others.
_SHARED_SPREAD = 0.6
_ROOM = 2.0  # That part is narrowed to leave so many standard deviations to the nearest piece.
_LEAST_VARIANCE = 0.5  # Lab units squared: a flat colour's piece still has room around it


class Pieces(NamedTuple):
    gaussians: Gaussians
    separations: np.ndarray  # (k, k) in standard deviations
    labels: np.ndarray  # (m,) each cell's piece


def cut_pieces(cloud: Cloud, peaks: Peaks, count: int) -> Pieces:
    """`count` broad pieces, or more where many inks would leave none for the edges between them.

    Line art gets the most: its inks cannot be counted, as thin marks often make no peaks.
    """
    inks = int(np.count_nonzero(peaks.sizes > _SPECK * cloud.pixels.sum()))
    count = _MOST_BROAD if cloud.is_line_art else max(count, min(2 * inks - 2, _MOST_BROAD))
    [points] = in_three_dimensions(transformed(cloud.metric, cloud.points))
    labels = _with_lone_peaks(fuzzy_labels(points, cloud.weights, count), count, cloud, peaks)
    steady = cloud.weights * peaks.steadiness
    sizes, rounds = np.bincount(labels, cloud.weights), 0
    while rounds < _ROUNDS or not sizes.all():  # An empty piece could yet win a stray colour.
        _, means, spreads = moments(cloud.points, steady, labels, len(sizes))
        if not (used := sizes > 0).all():
            sizes, means, spreads = sizes[used], means[used], spreads[used]
        gaussians = weighed(sizes, means, _covariances(sizes, means, spreads, cloud))
        labels = gaussians.predict(cloud.points)
        sizes, rounds = np.bincount(labels, cloud.weights, len(means)), rounds + 1
    return Pieces(gaussians, _separations(means, spreads, cloud), labels)


def weighed(sizes: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> Gaussians:
    """The components of a mixture, each a cluster of its own."""
    offsets = whiten(covariances)[1] - 2 * np.log(sizes)
    return Gaussians(means, covariances, offsets, np.arange(len(sizes)))


def _covariances(
    sizes: np.ndarray, means: np.ndarray, spreads: np.ndarray, cloud: Cloud
) -> np.ndarray:
    """Each piece's own spread, mixed with one that is round under the metric."""
    metric, size = cloud.metric, len(cloud.metric)
    inverse = metric.T / np.square(metric).sum(axis=1)  # Its rows are orthogonal.
    gaps = np.square((means[:, None] - means) @ metric.T).sum(axis=2)
    gaps.sort()
    pooled = sizes @ (spreads * (metric.T @ metric)).sum(axis=(1, 2)) / size
    widths = _SHARED_SPREAD * np.minimum(pooled, gaps[:, min(1, len(gaps) - 1)] / _ROOM**2)
    least = max(_LEAST_VARIANCE, cloud.side**2 / 12) * np.eye(size)
    return (1 - _SHARED_SPREAD) * spreads + widths[:, None, None] * (inverse @ inverse.T) + least


def _with_lone_peaks(labels: np.ndarray, count: int, cloud: Cloud, peaks: Peaks) -> np.ndarray:
    """Number from `count` each peak that is not what its broad piece is mainly made of."""
    if len(peaks.tops) < 2:
        return labels
    homes = labels[peaks.tops]
    members = np.where(homes[peaks.members] == labels, peaks.members, -1)
    sizes = np.bincount(members + 1, cloud.pixels)[1:]
    parts = sizes / np.bincount(labels, cloud.pixels)[homes]
    is_lone = parts <= 0.5

    def numbered() -> np.ndarray:
        return np.where(np.append(is_lone, False)[members], count + members, labels)

    is_speck = is_lone & (sizes < _SPECK * cloud.pixels.sum()) & (parts < _SPECK_IN_PIECE)
    if is_speck.any():
        steady = cloud.weights * peaks.steadiness
        _, means, spreads = moments(cloud.points, steady, numbered(), count + len(homes))
        apart = _separations(means, spreads, cloud)[homes, count + np.arange(len(homes))]
        is_lone &= ~is_speck | (apart > CLEAR)
    return numbered()


def _separations(means: np.ndarray, spreads: np.ndarray, cloud: Cloud) -> np.ndarray:
    """The distance between each two means, over the two pieces' spread along that line."""
    gaps = means[:, None] - means
    squared = np.einsum("abd,abd->ab", gaps, gaps)
    along = np.einsum("abd,abd->ab", gaps @ spreads, gaps) / (squared + 1e-12)
    return np.sqrt(squared / ((along + along.T) / 2 + cloud.side**2 / 12))
