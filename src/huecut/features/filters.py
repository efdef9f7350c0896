"""Small float32 image filters. Planes are stacked first: (planes, height, width)."""

from functools import lru_cache

import numpy as np

from huecut.runtime.jit import fast_kernel


@fast_kernel
def _blur(planes: np.ndarray, taps: np.ndarray, line: np.ndarray, out: np.ndarray) -> None:
    count, height, width = planes.shape
    reach = len(taps) - 1
    middle = line[reach:]
    for plane in range(count):
        for y in range(height):
            row, blurred = planes[plane, y], out[plane, y]
            for x in range(width):
                middle[x] = taps[0] * row[x]
            for step in range(1, reach + 1):
                tap = taps[step]
                above = planes[plane, max(y - step, 0)]
                below = planes[plane, min(y + step, height - 1)]
                for x in range(width):
                    middle[x] += tap * (above[x] + below[x])
            for step in range(reach):
                line[step], middle[width + step] = middle[0], middle[width - 1]
            for x in range(width):
                blurred[x] = taps[0] * middle[x]
            for step in range(1, reach + 1):
                tap, left, right = taps[step], line[reach - step :], line[reach + step :]
                for x in range(width):
                    blurred[x] += tap * (left[x] + right[x])


@lru_cache(64)
def _taps(sigma: float) -> np.ndarray:
    taps = np.exp(-0.5 * (np.arange(int(2.2 * sigma + 0.5) + 1) / sigma) ** 2)
    return (taps / (2 * taps.sum() - 1)).astype(np.float32)


def blur(planes: np.ndarray, sigma: float, out: np.ndarray) -> np.ndarray:
    """Gaussian blur into `out`, with the edge pixels repeated."""
    taps = _taps(sigma)
    _blur(planes, taps, np.empty(planes.shape[2] + 2 * len(taps), np.float32), out)
    return out


@fast_kernel
def _slopes(planes: np.ndarray, gain: np.float32, out: np.ndarray) -> None:
    count, height, width = planes.shape
    for plane in range(count):
        for y in range(height):
            row, dx, dy = planes[plane, y], out[0, plane, y], out[1, plane, y]
            above, below = planes[plane, max(y - 1, 0)], planes[plane, min(y + 1, height - 1)]
            for x in range(width):
                dy[x] = gain * (below[x] - above[x])
            for x in range(width - 2):
                dx[x + 1] = gain * (row[x + 2] - row[x])
            dx[0] = gain * (row[min(1, width - 1)] - row[0])
            dx[width - 1] = gain * (row[width - 1] - row[max(width - 2, 0)])


def slopes(planes: np.ndarray, length: float, out: np.ndarray) -> np.ndarray:
    """(2, planes, H, W): each plane's rise over `length` pixels, along x and y, in `out`."""
    out = out.reshape(2, *planes.shape)
    _slopes(planes, np.float32(length / 2), out)
    return out


@fast_kernel
def _halve(planes: np.ndarray, out: np.ndarray) -> None:
    count, height, width = planes.shape
    for plane in range(count):
        for y in range(out.shape[1]):
            upper, lower = planes[plane, 2 * y], planes[plane, min(2 * y + 1, height - 1)]
            row = out[plane, y]
            row[len(row) - 1] = (upper[width - 1] + lower[width - 1]) / 2
            for x in range(width // 2):
                total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                row[x] = np.float32(0.25) * total


def halve(planes: np.ndarray) -> np.ndarray:
    """Means of 2 x 2 blocks; an odd last row or column stands for two."""
    count, height, width = planes.shape
    out = np.empty((count, (height + 1) // 2, (width + 1) // 2), np.float32)
    _halve(planes, out)
    return out
