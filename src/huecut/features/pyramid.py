"""Pyramids whose every value is the same to the last bit, wherever the image is cut.

Stacks are (planes, height, width) float32. A stack of *sums* has the weight of the pixels that
count as its first plane, and the others multiplied by it. So a pixel that is left out, or beyond
the image, has no say. `filters.py` is quicker to use, but repeats edges and reorders its sums.
"""

from functools import cache

import numpy as np

from huecut.runtime.jit import kernel

_QUARTER, _HALF, _THREE_QUARTERS = np.float32(0.25), np.float32(0.5), np.float32(0.75)
_NEXT_TO_0 = np.float32(1e-20)


@kernel
def _blur_row(plane: np.ndarray, y: int, line: np.ndarray) -> None:
    """Down the columns, into all of `line` but its ends."""
    height, width = plane.shape
    above, row, below = plane[max(y - 1, 0)], plane[y], plane[min(y + 1, height - 1)]
    up, down, middle = _HALF * np.float32(y > 0), _HALF * np.float32(y < height - 1), line[1:]
    for x in range(width):
        middle[x] = row[x] + (up * above[x] + down * below[x])


@kernel
def _local_means(sums: np.ndarray, weights: np.ndarray, lines: np.ndarray, out: np.ndarray) -> None:
    count, height, width = sums.shape
    line, middle, right, scales = lines[0], lines[0, 1:], lines[0, 2:], lines[1]
    for y in range(height):
        _blur_row(weights, y, line)
        for x in range(width):
            scales[x] = np.float32(1) / max(middle[x] + _HALF * (line[x] + right[x]), _NEXT_TO_0)
        for plane in range(count):
            _blur_row(sums[plane], y, line)
            row = out[plane, y]
            for x in range(width):
                row[x] = scales[x] * (middle[x] + _HALF * (line[x] + right[x]))


def local_means(sums: np.ndarray, weights: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Of each 3 x 3 cells, which weigh 1, 2, 1 along each axis; 0 where nothing counts."""
    out = np.empty_like(sums) if out is None else out
    _local_means(sums, weights, np.zeros((2, sums.shape[2] + 2), np.float32), out)
    return out


def per_weight(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return sums / np.maximum(weights, _NEXT_TO_0)


def _halved_like(stack: np.ndarray) -> np.ndarray:
    count, height, width = stack.shape
    return np.empty((count, height // 2, width // 2), np.float32)


@kernel
def _halve(stack: np.ndarray, highest: bool, out: np.ndarray) -> None:
    count, height, width = out.shape
    for plane in range(count):
        for y in range(height):
            upper, lower, row = stack[plane, 2 * y], stack[plane, 2 * y + 1], out[plane, y]
            for x in range(width):
                a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
                row[x] = max(max(a, b), max(c, d)) if highest else _QUARTER * ((a + b) + (c + d))


def halve(stack: np.ndarray, *, highest: bool = False) -> np.ndarray:
    """The mean, or the highest, of each 2 x 2 cells. Both sides must be even."""
    _halve(stack, highest, out := _halved_like(stack))
    return out


@kernel
def _deviations(sums: np.ndarray, means: np.ndarray, line: np.ndarray, out: np.ndarray) -> None:
    count, height, width = out.shape
    for plane in range(count):
        for y in range(height):
            for x in range(2 * width):
                line[x] = 0
            for row in range(2 * y, 2 * y + 2):
                weights, values, usual = sums[0, row], sums[plane + 1, row], means[plane, row]
                for x in range(2 * width):
                    line[x] += abs(values[x] - usual[x] * weights[x])
            halved = out[plane, y]
            for x in range(width):
                halved[x] = _QUARTER * (line[2 * x] + line[2 * x + 1])


def halved_deviations(sums: np.ndarray, means: np.ndarray) -> np.ndarray:
    """How far each cell lies from `means`, times its weight, at the next level."""
    _deviations(sums, means, np.empty(sums.shape[2], np.float32), out := _halved_like(means))
    return out


@kernel
def double_row(coarse: np.ndarray, y: int, line: np.ndarray, out: np.ndarray) -> None:
    """Row `y` of the plane `coarse` at twice its size, by linear interpolation."""
    height, width = coarse.shape
    near, far = coarse[y // 2], coarse[min(max(y // 2 + 2 * (y % 2) - 1, 0), height - 1)]
    middle, right = line[1:], line[2:]
    for x in range(width):
        middle[x] = _THREE_QUARTERS * near[x] + _QUARTER * far[x]
    line[0], middle[width] = middle[0], middle[width - 1]
    for x in range(width):
        out[2 * x] = _THREE_QUARTERS * middle[x] + _QUARTER * line[x]
        out[2 * x + 1] = _THREE_QUARTERS * middle[x] + _QUARTER * right[x]


@kernel
def _double(stack: np.ndarray, line: np.ndarray, out: np.ndarray) -> None:
    for plane in range(len(out)):
        for y in range(out.shape[1]):
            double_row(stack[plane], y, line, out[plane, y])


def double(stack: np.ndarray) -> np.ndarray:
    count, height, width = stack.shape
    out = np.empty((count, 2 * height, 2 * width), np.float32)
    _double(stack, np.empty(width + 2, np.float32), out)
    return out


@cache
def _taps(doublings: int) -> np.ndarray:
    """(2**doublings, 3): for each pixel of a cell, the weights of the cell and its neighbours."""
    weights = np.eye(3)
    for _ in range(doublings):
        centres = np.arange(2 * len(weights)) / 2 - 0.25
        weights = np.stack([np.interp(centres, np.arange(len(weights)), w) for w in weights.T], 1)
    return weights[2**doublings : 2 * 2**doublings].astype(np.float32)


def interpolate(stack: np.ndarray, doublings: int, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
    """(n, planes): the stack's values at a few pixels, as if it had been doubled so many times."""
    out = np.zeros((len(ys), len(stack)), np.float32)
    _interpolate(stack, _taps(doublings), ys, xs, out)
    return out


@kernel
def _interpolate(
    stack: np.ndarray, taps: np.ndarray, ys: np.ndarray, xs: np.ndarray, out: np.ndarray
) -> None:
    count, height, width = stack.shape
    for point in range(len(ys)):
        row, y = divmod(ys[point], len(taps))
        column, x = divmod(xs[point], len(taps))
        for i in range(3):
            for j in range(3):
                weight = taps[y, i] * taps[x, j]
                if weight:
                    cell_y = min(max(row + i - 1, 0), height - 1)
                    cell_x = min(max(column + j - 1, 0), width - 1)
                    for plane in range(count):
                        out[point, plane] += weight * stack[plane, cell_y, cell_x]
