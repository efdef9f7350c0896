"""What lies within objects: how much of each class, and which colours."""

import numpy as np

from huecut.connectivity.runs import Runs
from huecut.runtime.jit import frozen, kernel


def class_counts(
    runs: Runs, owners: np.ndarray, count: int, labels: np.ndarray, classes: int
) -> np.ndarray:
    """(count, classes) int64: each owner's pixels of labels 1..classes."""
    counts = np.zeros((count, classes + 1), np.int64)
    _count(runs.starts, runs.stops, owners, frozen(labels).reshape(-1), counts)
    return counts[:, 1:]


@kernel
def _count(
    starts: np.ndarray,
    stops: np.ndarray,
    owners: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
) -> None:
    for run in range(len(starts)):
        label, length = labels[starts[run]], 0
        for position in range(np.uint64(starts[run]), np.uint64(stops[run])):
            if labels[position] != label:
                counts[owners[run], label] += length
                label, length = labels[position], 0
            length += 1
        counts[owners[run], label] += length
