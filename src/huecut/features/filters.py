"""Small float32 image filters. Planes are stacked first: (planes, height, width)."""

from functools import lru_cache

import numpy as np

from huecut.runtime.jit import kernel


@kernel
def _blur(plane: np.ndarray, taps: np.ndarray, line: np.ndarray, out: np.ndarray) -> None:
    """Each row is blurred down the columns into the padded `line`, and from there along itself."""
    height, width = plane.shape
    reach = len(taps) - 1
    for y in range(height):
        for is_along in range(2):
            target = out[y] if is_along else line[reach:]
            for x in range(width):
                target[x] = 0
            for step in range(reach + 1):
                before = line[reach - step :] if is_along else plane[max(y - step, 0)]
                after = line[reach + step :] if is_along else plane[min(y + step, height - 1)]
                tap = taps[step]
                for x in range(width):
                    target[x] += tap * (before[x] + after[x])
            for step in range(reach):
                line[step], line[reach + width + step] = line[reach], line[reach + width - 1]


@lru_cache(64)
def _taps(sigma: float) -> np.ndarray:
    """From the middle outward. The middle tap is halved, as it is applied twice."""
    taps = np.exp(-0.5 * (np.arange(int(2.2 * sigma + 0.5) + 1) / sigma) ** 2)
    taps[0] /= 2
    return (taps / (2 * taps.sum())).astype(np.float32)


def blur(planes: np.ndarray, sigma: float, out: np.ndarray) -> np.ndarray:
    """Gaussian blur into `out`, with the edge pixels repeated."""
    taps = _taps(sigma)
    line = np.empty(planes.shape[2] + 2 * len(taps), np.float32)
    for plane, blurred in zip(planes, out, strict=True):
        _blur(plane, taps, line, blurred)
    return out


def slopes(planes: np.ndarray, length: float, out: np.ndarray) -> np.ndarray:
    """(2, planes, H, W): each plane's rise over `length` pixels, along x and y, in `out`."""
    height, width = planes.shape[1:]
    dx, dy = out = out.reshape(2, *planes.shape)
    flat = planes.reshape(-1)  # One long subtraction is quickest; the edges are then mended.
    for rise, step in (dx, 1), (dy, width):
        np.subtract(flat[2 * step :], flat[: -2 * step], out=rise.reshape(-1)[step:-step])
    for rise, values, side in (dx.mT, planes.mT, width), (dy, planes, height):
        rise[:, 0] = values[:, min(1, side - 1)] - values[:, 0]
        rise[:, -1] = values[:, -1] - values[:, max(side - 2, 0)]
    out *= np.float32(length / 2)
    return out


def halve(planes: np.ndarray) -> np.ndarray:
    """Means of 2 x 2 blocks; an odd last row or column stands for two."""
    count, height, width = planes.shape
    rows = np.empty((count, (height + 1) // 2, width + width % 2), np.float32)
    np.add(planes[:, :-1:2], planes[:, 1::2], out=rows[:, : height // 2, :width])
    rows[:, height // 2 :, :width] = 2 * planes[:, -1:]
    rows[..., -1] = rows[..., width - 1]
    out = rows[..., ::2] + rows[..., 1::2]
    out *= np.float32(0.25)
    return out
