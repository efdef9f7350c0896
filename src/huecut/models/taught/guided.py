"""From scores to clusters, each pixel leaning to the cluster of like colours nearby.

The guided filter (He, Sun and Tang, ECCV 2010) fits each neighbourhood's votes as a linear
function of its colours. The fit is made at low resolution, and applied at full. Votes are
probabilities: scores have no bound, and one sure patch would outvote all round it.
"""

import numpy as np

from huecut.features.pyramid import double, double_row, halve, local_means, per_weight
from huecut.runtime.jit import kernel

REACH = 48  # pixels beyond a window of whole 16-pixel cells
_MOST_GUIDES = 3
_LEAST_EDGE = np.float32(0.03)  # in log light; fainter edges are smoothed over


def best_clusters(scores: np.ndarray, sums: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """Each pixel's cluster plus 1, and 0 where it is left out.

    `scores` are those of every cluster but the first, and are overwritten. A unanimous vote adds
    `pull` to a score.
    """
    sums = sums[: 1 + _MOST_GUIDES]
    scores *= sums[0]
    halved = halve(sums)
    votes = _votes(per_weight(halve(scores), halved[0])) * (pull * halved[0])
    fits = _local_fits(halve(votes), halve(halved))
    labels = np.empty(sums.shape[1:], np.uint8)
    _choose(scores, sums, double(double(double(fits))), labels)
    return labels


def _votes(scores: np.ndarray) -> np.ndarray:
    """Each cluster's probability less the first's."""
    odds = np.concatenate([np.zeros_like(scores[:1]), scores])
    # Nearly exp, whose last bit would differ between machines.
    odds = np.maximum(1 + (odds - odds.max(axis=0)) / 8, 0)
    for _ in range(3):
        odds *= odds
    return (odds[1:] - odds[0]) / sum(odds)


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
                score = own[x] + smooth[x]
                chosen[x] = label if score > best[x] else chosen[x]
                best[x] = max(best[x], score)
        for x in range(width):
            chosen[x] = chosen[x] if counts[x] > 0 else 0
