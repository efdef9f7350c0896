"""Pyramids whose every value is the same to the last bit, wherever the image is cut.

Stacks are (planes, height, width) float32. A stack of *sums* has the weight of the pixels that
count as its first plane, and the others multiplied by it. So a pixel that is left out, or beyond
the image, has no say. `filters.py` is quicker to use, but repeats edges and reorders its sums.
"""

from functools import cache

import numpy as np

from huecut.runtime.jit import kernel

_QUARTER, _THREE_QUARTERS = np.float32(0.25), np.float32(0.75)


@kernel
def _blur(stack: np.ndarray, line: np.ndarray, out: np.ndarray) -> None:
    count, height, width = stack.shape
    middle, right, half = line[1:], line[2:], np.float32(0.5)
    for plane in range(count):
        for y in range(height):
            row, blurred = stack[plane, y], out[plane, y]
            above, below = stack[plane, max(y - 1, 0)], stack[plane, min(y + 1, height - 1)]
            up, down = half * np.float32(y > 0), half * np.float32(y < height - 1)
            for x in range(width):
                middle[x] = row[x] + (up * above[x] + down * below[x])
            for x in range(width):
                blurred[x] = _QUARTER * (middle[x] + half * (line[x] + right[x]))


def blur(sums: np.ndarray) -> np.ndarray:
    """With the weights 1, 2, 1 along each axis."""
    out = np.empty_like(sums)
    _blur(sums, np.zeros(sums.shape[2] + 2, np.float32), out)
    return out


@kernel
def _halve(sums: np.ndarray, out: np.ndarray) -> None:
    count, height, width = out.shape
    for plane in range(count):
        for y in range(height):
            upper, lower, row = sums[plane, 2 * y], sums[plane, 2 * y + 1], out[plane, y]
            for x in range(width):
                top, bottom = upper[2 * x] + upper[2 * x + 1], lower[2 * x] + lower[2 * x + 1]
                row[x] = _QUARTER * (top + bottom)


def halve(sums: np.ndarray) -> np.ndarray:
    """The means of 2 x 2 blocks. Both sides must be even."""
    count, height, width = sums.shape
    out = np.empty((count, height // 2, width // 2), np.float32)
    _halve(sums, out)
    return out


def per_weight(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The means that sums with these weights stand for; 0 where nothing counts."""
    return sums * (1 / np.maximum(weights, np.float32(1e-20)))


def blurred_means(sums: np.ndarray) -> np.ndarray:
    """A stack with one plane fewer."""
    blurred = blur(sums)
    return per_weight(blurred[1:], blurred[0])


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
