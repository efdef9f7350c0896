"""From scores to clusters, with the scores smoothed within things but not across their edges.

The guided filter (He, Sun and Tang, ECCV 2010) fits each neighbourhood's scores as a linear
function of its colours. The fit is made at low resolution, and applied at full.
"""

import numpy as np

from huecut.features.pyramid import double, double_row, halve, local_means, per_weight
from huecut.runtime.jit import kernel

REACH = 24  # pixels beyond a window of whole 8-pixel cells
_MOST_GUIDES = 3
_LEAST_EDGE = np.float32(0.1)  # in log light; fainter edges are smoothed over
_SMOOTH_SHARE = np.float32(0.6)  # The rest is a pixel's own score, which keeps faint specks.


def best_clusters(scores: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Each pixel's cluster plus 1, and 0 where it is left out.

    `scores` are those of every cluster but the first. They are overwritten.
    """
    sums = sums[: 1 + _MOST_GUIDES]
    scores *= sums[0]
    labels = np.empty(sums.shape[1:], np.uint8)
    _choose(scores, sums, double(double(_local_fits(halve(scores), halve(sums)))), labels)
    return labels


def _local_fits(scores: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Two levels up: for each score an intercept, then a slope along each guide."""
    size, others, shape = len(sums), len(scores), sums.shape[1:]
    moments = np.empty((size, size + others, shape[0] // 4, shape[1] // 4), np.float32)
    _moments(per_weight(sums, sums[0]), np.concatenate([sums, scores]), moments)
    weights, shape = moments[0, 0], moments.shape[2:]
    # The normal equations of every cell at once, solved by Gauss-Jordan elimination.
    rows = local_means(moments.reshape(-1, *shape), weights).reshape(moments.shape)
    rows[0, 0] = 1  # even where nothing counts
    for guide in range(1, size):
        rows[guide, guide] += _LEAST_EDGE**2
    for pivot in range(size):
        scaled = rows[pivot] / rows[pivot, pivot]
        rows = rows - rows[:, pivot, None] * scaled
        rows[pivot] = scaled
    fits = rows[:, size:].swapaxes(0, 1).reshape(others * size, *shape)
    return local_means(np.ascontiguousarray(fits * weights), weights)


@kernel
def _moments(firsts: np.ndarray, seconds: np.ndarray, out: np.ndarray) -> None:
    """The product of every two planes, summed over each 4 x 4 cells."""
    line = np.empty(firsts.shape[2], np.float32)
    for y in range(out.shape[2]):
        for i in range(len(firsts)):
            for j in range(len(seconds)):
                for x in range(len(line)):
                    line[x] = 0
                for row in range(4 * y, 4 * y + 4):
                    first, second = firsts[i, row], seconds[j, row]
                    for x in range(len(line)):
                        line[x] += first[x] * second[x]
                cells = out[i, j, y]
                for x in range(len(cells)):
                    cells[x] = line[4 * x] + line[4 * x + 1] + line[4 * x + 2] + line[4 * x + 3]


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
