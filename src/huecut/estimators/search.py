"""How an estimator picks its own settings: it tries several on a sample, and keeps the best."""

from collections.abc import Iterable

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering
from huecut.clustering.grid import Masses, thin

SAMPLE_ROWS = 2000
MOST_CLUSTERS = 64
_SLICES = 1 << 16
_LEAST_GAIN = 0.03  # Uniform noise, cut into rectangles, gains about nothing either way.
_MOST_REPEATS = 100  # Repeated rows are no new evidence, so only this many count as such.
_LEAST_VARIANCE = 0.001  # Of a column's own, so that a constant cluster is not infinitely good.
_PRIOR_ROWS = 0.3  # Every cluster counts as having so many rows spread like the whole table.


def draw_sample(table: Masses, count: int = SAMPLE_ROWS) -> Masses:
    """The distinct points, or an even draw of `count` of them, with weights that count rows.

    It depends neither on the points' order nor on whether they are repeated or weighted.
    """
    keys, term = np.zeros((2, len(table.weights)))
    for axis, row in enumerate(table.points):  # Along a slant on which whole numbers differ.
        keys += np.multiply(row, np.sin(axis + 1) / (2 * len(table.points)), out=term)
    # At a whole multiple, the second draw would take the same place in every slice.
    rows, weights = _draw_slices(keys, table.weights, round(2.618 * count))
    _, firsts, which = np.unique(keys[rows], return_index=True, return_inverse=True)
    (rows,), weights = thin(Masses(rows[None, firsts], np.bincount(which, weights)), count)
    if len(rows) < len(firsts) or weights.mean() < 1:
        weights = weights / np.median(weights)
    return Masses(table.points.take(rows, axis=1), weights)


def _draw_slices(keys: np.ndarray, weights: np.ndarray, count: int) -> tuple:
    """The rows in `count` thin slices of the keys' range, reweighted. It saves sorting them all."""
    slices = keys - keys.min()
    slices /= slices.max() / _SLICES or 1.0
    homes = slices.astype(np.intp)
    totals = np.bincount(homes, weights)
    used = np.flatnonzero(totals)
    (drawn,), held = thin(Masses(used[None], totals[used]), count)
    factors = np.zeros(len(totals))
    factors[drawn] = held / totals[drawn]
    rows = np.flatnonzero((factors > 0)[homes])
    return rows, weights[rows] * factors[homes[rows]]


def best_rule[Rule: Assignment](trials: Iterable[Clustering[Rule]], sample: Masses) -> Rule:
    """The rule that separates the sample best. If none finds real clusters, the first."""
    scaled, scores = _for_scoring(sample), dict[bytes, float]()

    def score(trial: Clustering) -> float:
        if (key := trial.labels.tobytes()) not in scores:
            scores[key] = separation(scaled, trial.labels)
        return scores[key]

    return max(trials, key=score).assignment


def separation(sample: Masses, labels: np.ndarray) -> float:
    """How well `labels` part the points, or 0 if they do no better than a single cluster.

    It is Calinski and Harabasz's variance ratio, times the root of the gain in log-likelihood
    from a Gaussian for each cluster and column. The ratio alone would split even noise, and
    would miss clusters that are narrow in only a few columns. The gain alone slices long clusters.
    Outliers have the label -1.
    """
    points, weights = sample
    names, labels = np.unique(labels, return_inverse=True)
    sizes = np.bincount(labels, weights)
    if not 1 < len(sizes) <= MOST_CLUSTERS or not len(points):
        return 0.0
    count, shares = sizes.sum(), sizes / sizes.sum()
    means, variances = cluster_moments(sample, labels, len(sizes))
    between = shares @ (means - shares @ means) ** 2
    overall = between + shares @ variances
    widths = (sizes[:, None] * variances / overall + _PRIOR_ROWS) / (sizes[:, None] + _PRIOR_ROWS)
    widths[names < 0] = 1  # Or a real cluster would score as well by being left out as outliers.
    gain = shares @ (np.log(shares) - np.log(widths + _LEAST_VARIANCE).sum(axis=1) / 2)
    gain -= 2 * len(points) * (len(sizes) - 1) / count  # Akaike's charge for the parameters
    ratio = between.sum() / max(np.count_nonzero(names >= 0) - 1, 1) / (shares @ widths @ overall)
    return float(np.sqrt(max(gain - _LEAST_GAIN, 0.0)) * ratio)


def cluster_moments(masses: Masses, labels: np.ndarray, count: int) -> np.ndarray:
    """The (count, D) means and variances of clusters numbered from 0. An empty one has zeros."""
    shares = masses.weights / np.bincount(labels, masses.weights)[labels]
    means, variances = moments = np.empty((2, count, len(masses.points)))
    for axis, row in enumerate(masses.points):
        means[:, axis] = mean = np.bincount(labels, shares * row, count)
        variances[:, axis] = np.bincount(labels, shares * (row - mean[labels]) ** 2, count)
    return moments


def _for_scoring(sample: Masses) -> Masses:
    """The columns that vary, on a safe scale. Far outliers, which would be all of the variance,
    are drawn in."""
    points = sample.points / 2 - sample.points[:, :1] / 2
    points /= np.abs(points).max() or 1.0
    low, high = np.quantile(points, [0.05, 0.95], axis=1, keepdims=True, method="nearest")
    margin = np.where(high > low, 2 * (high - low), np.inf)
    points = points.clip(low - margin, high + margin)
    scale = min(1, (len(sample.weights) + _MOST_REPEATS) / sample.weights.sum())
    return Masses(points[np.ptp(points, axis=1) > 1e-100], sample.weights * scale)
