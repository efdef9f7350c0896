"""Passes over stored samples, a strip at a time, so that no temporary is the size of the image."""

from collections.abc import Callable

import numpy as np

from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_STRIP_SAMPLES = 1 << 18  # stays in the cache between the steps of a pass
_STRIPS_PER_THREAD = 8
_TILE = 64
BLACK = -1  # in place of a band's index: nothing gives this colour


def map_strips[Outcome](
    function: Callable[[slice], Outcome], shape: tuple[int, ...]
) -> list[Outcome]:
    """`function` of each slice of rows of an (h, w, bands) array, on all threads."""
    step = max(1, _STRIP_SAMPLES // (shape[1] * shape[2]))
    strips = [slice(top, top + step) for top in range(0, shape[0], step)]
    runs = [strips[span] for span in spans(len(strips), _STRIPS_PER_THREAD)]
    return [one for run in parallel_map(lambda run: list(map(function, run)), runs) for one in run]


def select(samples: np.ndarray, bands: tuple[int, ...]) -> np.ndarray:
    """The chosen bands: a view if they are evenly spaced."""
    if BLACK in bands:
        chosen = samples.take(bands, axis=2)
        chosen[..., np.equal(bands, BLACK)] = 0
        return chosen
    step = bands[1] - bands[0] if len(bands) > 1 else 1
    if step and bands == tuple(range(bands[0], bands[-1] + step, step)):
        return samples[..., bands[0] :: step][..., : len(bands)]
    return samples.take(bands, axis=2)


def contiguous(strip: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """np.ascontiguousarray, but not a pixel at a time where bands are few."""
    if strip.flags.c_contiguous or strip.shape[2] > 4:
        return np.ascontiguousarray(strip, dtype)
    copy = np.empty(strip.shape, dtype)
    for band in range(strip.shape[2]):
        copy[..., band] = strip[..., band]
    return copy


def to_bytes(samples: np.ndarray, value_range: tuple[float, float]) -> np.ndarray:
    """Cut the range into 256 equal steps.

    Unlike rounding to 255ths, this undoes every usual widening of 8-bit data exactly: times 257,
    shifted left, or divided by 255.
    """
    if samples.dtype == np.uint8 and value_range == (0, 255):
        return samples
    low, high = map(float, value_range)
    gain = 256 / (high - low)
    if samples.dtype == np.float16:  # too coarse to fall inside its step, so take the nearest
        low, gain = low - (high - low) / 510, 255 / (high - low)
    fast = {"u1": np.uint16, "b1": np.uint16, "u2": np.uint16, "f2": np.float32, "f4": np.float32}
    dtype = np.dtype(fast.get(samples.dtype.str[1:], np.float64))
    levels = np.empty(samples.shape, np.uint8)

    def convert(rows: slice) -> None:
        values = frozen(contiguous(samples[rows], dtype))
        _scale(values.reshape(-1), low, gain, levels[rows].reshape(-1))

    map_strips(convert, samples.shape)
    return levels


def packed(levels: np.ndarray) -> np.ndarray:
    """Any view of uint8 bands as a contiguous array, with grey as three equal bands."""
    if levels.shape[2] == 1:
        levels = np.broadcast_to(levels, (*levels.shape[:2], 3))
    if levels.flags.c_contiguous:
        return levels
    if levels.shape[2] != 3:
        return contiguous(levels, levels.dtype)
    view, copy = levels.view(), np.empty(levels.shape, np.uint8)
    view.flags.writeable = False
    parts = spans(len(copy), max(_TILE, _STRIPS_PER_THREAD * _STRIP_SAMPLES // copy[0].size))
    parallel_map(lambda rows: _copy_colors(view, rows.start, rows.stop, copy), parts)
    return copy


@kernel
def _scale(values: np.ndarray, low: float, gain: float, levels: np.ndarray) -> None:
    for i in range(len(values)):
        level = (values[i] - low) * gain
        level = level if level > 0.0 else 0.0  # NaN too
        levels[i] = np.int32(level if level < 255.0 else 255.0)


@kernel
def _copy_colors(view: np.ndarray, first: int, last: int, copy: np.ndarray) -> None:
    """Copy by tiles, as a rotated view's neighbours lie far apart."""
    width = view.shape[1]
    run = _TILE if abs(view.strides[1]) > abs(view.strides[0]) else width
    for top in range(first, last, _TILE):
        for left in range(0, width, run):
            for y in range(top, min(top + _TILE, last)):
                source, target = view[y, left : left + run], copy[y, left : left + run]
                for x in range(len(source)):
                    red, green, blue = source[x, 0], source[x, 1], source[x, 2]
                    target[x, 0], target[x, 1], target[x, 2] = red, green, blue
