"""From scores to clusters, with the scores smoothed within things but not across their edges.

The guided filter (He, Sun and Tang, ECCV 2010) fits each neighbourhood's scores as a linear
function of its colours. The fit is made at low resolution, and applied at full.
"""

import numpy as np

from huecut.features.pyramid import blurred_means, double, double_row, halve, per_weight
from huecut.runtime.jit import kernel

REACH = 24  # pixels beyond a window of whole 8-pixel cells
_MOST_GUIDES = 3
_LEAST_EDGE = np.float32(0.1)  # in log light; fainter edges are smoothed over
_SMOOTH_SHARE = np.float32(0.6)  # The rest is a pixel's own score, which keeps faint specks.


def best_clusters(scores: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Each pixel's cluster plus 1, and 0 where it is left out.

    `scores` are those of every cluster but the first, times the weights of the `sums` of log light.
    """
    sums = sums[: 1 + _MOST_GUIDES]
    labels = np.empty(sums.shape[1:], np.uint8)
    _choose(scores, sums, double(double(_local_fits(halve(scores), halve(sums)))), labels)
    return labels


def _local_fits(scores: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Two levels up: for each score an intercept, then a slope along each guide."""
    size, others, shape = len(sums), len(scores), sums.shape[1:]
    regressors = per_weight(sums, sums[0])
    moments = regressors[:, None] * np.concatenate([sums, scores])
    moments[0, 0] = sums[0]
    moments = halve(halve(moments.reshape(-1, *shape)))
    weights, shape = moments[:1], moments.shape[1:]
    # The normal equations of every cell at once, solved by Gauss-Jordan elimination.
    rows = np.concatenate([np.ones_like(weights), blurred_means(moments)]).reshape(size, -1, *shape)
    for guide in range(1, size):
        rows[guide, guide] += _LEAST_EDGE**2
    for pivot in range(size):
        scaled = rows[pivot] / rows[pivot, pivot]
        rows = rows - rows[:, pivot, None] * scaled
        rows[pivot] = scaled
    fits = rows[:, size:].swapaxes(0, 1).reshape(others * size, *shape)
    return blurred_means(np.concatenate([weights, fits * weights]))


@kernel
def _choose(scores: np.ndarray, sums: np.ndarray, fits: np.ndarray, labels: np.ndarray) -> None:
    size, height, width = sums.shape
    rows = np.empty((4, width + 2), np.float32)
    line, fit, smooth, best = rows[0], rows[1], rows[2], rows[3]
    for y in range(height):
        chosen, counts = labels[y], sums[0, y]
        for x in range(width):
            chosen[x], best[x] = 1, 0
        for other in range(len(scores)):
            double_row(fits[other * size], y, line, smooth)
            for guide in range(1, size):
                double_row(fits[other * size + guide], y, line, fit)
                values = sums[guide, y]
                for x in range(width):
                    smooth[x] += fit[x] * values[x]
            own, label = scores[other, y], np.uint8(other + 2)
            for x in range(width):
                score = own[x] + _SMOOTH_SHARE * (smooth[x] - own[x])
                chosen[x] = label if score > best[x] else chosen[x]
                best[x] = max(best[x], score)
        for x in range(width):
            chosen[x] = chosen[x] if counts[x] > 0 else 0
