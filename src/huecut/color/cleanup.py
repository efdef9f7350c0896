"""The two options that let neighbours change a pixel's class: `smooth` and `min_size`."""

import math

import numpy as np

from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_TILE = 256


def smooth_labels(labels: np.ndarray, n: int, sigma: float) -> np.ndarray:
    """Give each pixel the class that weighs most under a Gaussian. Label 0 stays and has no say."""
    reach = math.ceil(2.5 * sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2).astype(np.float32)
    source, smoothed = frozen(labels), labels.copy()
    parallel_map(
        lambda rows: _vote(source, n, taps, rows.start, rows.stop, smoothed), spans(len(labels), 64)
    )
    return smoothed


def absorb_specks(labels: np.ndarray, positions: np.ndarray, min_size: int) -> np.ndarray:
    """Join each 4-connected patch under `min_size` pixels to the neighbour nearest in colour.

    `positions` is (D, n): where each class lies. A speck that touches only label 0 stays.
    """
    flat, width = labels.reshape(-1), labels.shape[1]
    opens = np.ones(len(flat) + 1, np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=opens[1:-1])
    opens[::width] = True
    starts = np.flatnonzero(opens)
    classes, sizes = flat[starts[:-1]].astype(np.int32), np.diff(starts)
    parents = np.arange(len(sizes), dtype=np.int64)
    touching = np.empty((3 * len(sizes), 2), np.int64)
    touching = touching[: _connect(starts, classes, width, min_size, parents, sizes, touching)]
    gaps = np.linalg.norm(positions[:, :, None] - positions[:, None], axis=0)
    steps = np.pad(gaps * (65535 / max(gaps.max(), 1e-9)), (1, 0)).astype(np.uint16)
    order = np.argsort(steps[classes[touching[:, 0]], classes[touching[:, 1]]], kind="stable")
    _absorb(touching, order, min_size, parents, sizes, classes)
    return np.repeat(classes.astype(labels.dtype), np.diff(starts)).reshape(labels.shape)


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


@kernel
def _root(parents: np.ndarray, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run


@kernel
def _join(parents: np.ndarray, sizes: np.ndarray, one: int, other: int) -> None:
    """Join two roots. The larger stays the root, and so keeps its class."""
    if one != other:
        if sizes[one] < sizes[other]:
            one, other = other, one
        parents[other] = one
        sizes[one] += sizes[other]


@kernel
def _connect(
    starts: np.ndarray,
    classes: np.ndarray,
    width: int,
    min_size: int,
    parents: np.ndarray,
    sizes: np.ndarray,
    touching: np.ndarray,
) -> int:
    """Join runs into patches, and list the touching runs of which one lies in a speck."""
    count = above = 0
    for run in range(len(classes)):
        while starts[above + 1] + width <= starts[run]:
            above += 1
        other = above
        while starts[other] + width < starts[run + 1]:
            if classes[other] == classes[run]:
                _join(parents, sizes, _root(parents, other), _root(parents, run))
            else:
                touching[count, 0], touching[count, 1] = other, run
                count += 1
            other += 1
        if starts[run] % width:
            touching[count, 0], touching[count, 1] = run - 1, run
            count += 1
    kept = 0
    for pair in range(count):
        one, other = touching[pair, 0], touching[pair, 1]
        smaller = min(sizes[_root(parents, one)], sizes[_root(parents, other)])
        if smaller < min_size and classes[one] and classes[other]:
            touching[kept, 0], touching[kept, 1] = one, other
            kept += 1
    return kept


@kernel
def _absorb(
    touching: np.ndarray,
    order: np.ndarray,
    min_size: int,
    parents: np.ndarray,
    sizes: np.ndarray,
    classes: np.ndarray,
) -> None:
    for pair in order:
        one = _root(parents, touching[pair, 0])
        other = _root(parents, touching[pair, 1])
        if min(sizes[one], sizes[other]) < min_size:
            _join(parents, sizes, one, other)
    for run in range(len(classes)):
        classes[run] = classes[_root(parents, run)]
