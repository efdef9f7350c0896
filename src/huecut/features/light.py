"""Pixels as the logarithm of light, in which another exposure or white balance is a shift."""

from functools import cache

import numpy as np

from huecut.raster import Raster, Window
from huecut.runtime.jit import frozen, kernel

FLARE = 0.01  # added to the light, so that noise in the darkest pixels is not magnified
EXPOSURE, BALANCE = 1.0, 0.36  # stops either way by which varying light may differ
SHADOW = 1.0  # stops more that a shadow may take
MOST_PLANES = 8
_OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, -1, 1]], np.float32)
_ALL_COUNT = frozen(np.empty((0, 0), np.bool_))


@cache
def linear_light(bands: int) -> np.ndarray:
    """(256,): each level's light, in 0..1. Three bands are sRGB, and any other number linear."""
    levels = np.arange(256) / 255
    srgb = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    return srgb if bands == 3 else levels


@cache
def log_light(bands: int) -> np.ndarray:
    return np.log(linear_light(bands) + FLARE).astype(np.float32)


def relit(colors: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """(n, bands) uint8 colours, with each band's light times 2 ** `stops`."""
    light = linear_light(colors.shape[1])
    tables = np.searchsorted((light[1:] + light[:-1]) / 2, light[:, None] * 2**stops)
    return tables.astype(np.uint8)[colors, np.arange(colors.shape[1])]


def choose_mixing(colors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(planes, bands): brightness, then contrasts between bands that no exposure changes.

    Of many bands, the contrasts are those in which the (n, bands) `colors` and their classes
    differ most.
    """
    bands = colors.shape[1]
    if bands == 3:
        return _OPPONENTS
    logs = log_light(bands)[colors].astype(float)
    logs -= logs.mean(axis=1, keepdims=True)
    centres = np.array([logs[classes == each].mean(axis=0) for each in np.unique(classes)])
    spreads = [np.cov(points.T, bias=True) for points in (logs, centres)]
    spread = sum(part / (part.trace() + 1e-12) for part in spreads)
    # Brightness is given the least spread of all, so that no contrast holds any of it.
    axes = np.linalg.eigh(spread - 1 / bands)[1].T[:0:-1]
    return np.vstack([np.full(bands, 1 / bands), axes[: MOST_PLANES - 1]]).astype(np.float32)


def log_sums(raster: Raster, mixing: np.ndarray, window: Window) -> np.ndarray:
    """A stack of sums (see `pyramid`) of the mixed planes. `window` may reach past the raster."""
    out = np.empty((1 + len(mixing), window.height, window.width), np.float32)
    valid = _ALL_COUNT if raster.valid is None else frozen(raster.valid)
    rows = frozen(raster.pixels).reshape(raster.shape[0], -1)
    _log_sums(rows, valid, log_light(raster.bands), mixing, window.top, window.left, out)
    return out


@kernel
def _log_sums(
    rows: np.ndarray,
    valid: np.ndarray,
    table: np.ndarray,
    mixing: np.ndarray,
    top: int,
    left: int,
    out: np.ndarray,
) -> None:
    planes, bands = mixing.shape
    first = max(left, 0)
    width = min(left + out.shape[2], rows.shape[1] // bands) - first
    line = np.empty(out.shape[2], np.float32)
    for y in range(out.shape[1]):
        for plane in range(planes + 1):
            row = out[plane, y]
            for x in range(len(row)):
                row[x] = 0
        if not 0 <= top + y < len(rows):
            continue
        weights = out[0, y, first - left :]
        for x in range(width):
            weights[x] = 1
        if len(valid):
            flags = valid[top + y, first:]
            for x in range(width):
                weights[x] = flags[x]
        for band in range(bands):
            levels = rows[top + y, first * bands + band :]
            for x in range(width):
                line[x] = table[levels[np.uint64(x * bands)]]
            for plane in range(planes):
                share, row = mixing[plane, band], out[plane + 1, y, first - left :]
                for x in range(width):
                    row[x] += share * line[x] * weights[x]
