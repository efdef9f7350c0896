"""`smooth`: neighbours vote on each pixel's class."""

import math

import numpy as np

from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_TILE = 256


def reach_of(sigma: float) -> int:
    return math.ceil(2.5 * sigma)


def smooth_labels(labels: np.ndarray, n: int, sigma: float) -> np.ndarray:
    """Give each pixel the class that weighs most under a Gaussian. Label 0 stays and has no say."""
    reach = reach_of(sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2).astype(np.float32)
    source, smoothed = frozen(labels), labels.copy()
    parallel_map(
        lambda rows: _vote(source, n, taps, rows.start, rows.stop, smoothed), spans(len(labels), 64)
    )
    return smoothed


@kernel
def _vote(
    labels: np.ndarray, n: int, taps: np.ndarray, top: int, bottom: int, smoothed: np.ndarray
) -> None:
    height, width = labels.shape
    reach = len(taps) // 2
    columns = np.empty(_TILE + 2 * reach, np.float32)
    votes, best = np.empty(_TILE, np.float32), np.empty(_TILE, np.float32)
    last_row = np.empty(n + 1, np.int64)
    for left in range(0, width, _TILE):
        first, end = max(0, left - reach), min(width, left + _TILE + reach)
        last_row[:] = -len(taps) - height
        for y in range(top - 2 * reach, bottom):
            if 0 <= y + reach < height:
                for label in labels[y + reach, first:end]:
                    last_row[label] = y + reach
            if y < top:
                continue
            own, chosen = labels[y, left : left + _TILE], smoothed[y, left : left + _TILE]
            best[:] = 0
            for label in range(1, n + 1):
                if last_row[label] < y - reach:
                    continue
                columns[:] = 0
                inside, wanted = columns[first - left + reach :], labels.dtype.type(label)
                for row in range(max(0, y - reach), min(height, y + reach + 1)):
                    line, tap = labels[row, first:end], taps[row - y + reach]
                    for x in range(len(line)):
                        inside[x] += tap if line[x] == wanted else np.float32(0)
                votes[:] = 0
                for shift in range(len(taps)):
                    shifted, tap = columns[shift:], taps[shift]
                    for x in range(len(own)):
                        votes[x] += tap * shifted[x]
                for x in range(len(own)):
                    wins = (votes[x] > best[x]) | ((votes[x] == best[x]) & (own[x] == wanted))
                    chosen[x] ^= (chosen[x] ^ wanted) * (wins & (own[x] != 0))
                    best[x] = max(best[x], votes[x])
