"""Colour counts kept across the blocks of a large raster, which label each block on the way.

One table has an entry for every colour: its count in the top 24 bits, its label plus one below.
So a pixel costs one visit to memory, and a colour is classified once, not once a block.
"""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np

from huecut.color.counts import ColorCounts, count_colors
from huecut.runtime.jit import frozen, kernel

MOST_LABELS = 254
_COLORS = 1 << 24  # also the entry of left-out pixels
_ONE = 1 << 8  # a count of one
_UNKNOWN = 255  # the label that an empty entry gives
_WRAPPED = 1 << 25  # added to a key
_RUN = 2048
_SHORT_RUN = 128
_ALL_COUNT = frozen(np.empty(0, np.bool_))


class RunningCounts:
    """For one thread. It takes 64 MB, so it pays only over tens of millions of pixels."""

    def __init__(self) -> None:
        self._table = np.zeros(_COLORS + 1, np.uint32)
        self._table[_COLORS] = 1
        self._met: list[np.ndarray] = []  # the keys of the colours that have occurred
        self._wrapped: list[np.ndarray] = []  # a colour's key, each time that its count wrapped

    def count(self, pixels: np.ndarray, valid: np.ndarray | None) -> None:
        """Count the (..., 3) uint8 pixels where `valid` is true."""
        self._visit(pixels, valid, np.empty(0, np.uint8))

    def label(
        self,
        pixels: np.ndarray,
        valid: np.ndarray | None,
        labels_of: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Count them, and label them by `labels_of((m, 3) colours)`; 0 where not valid."""
        labels = np.empty(pixels.size // 3, np.uint8)
        new = self._visit(pixels, valid, labels)
        if len(new):
            self._table[new] |= labels_of(_colors(new)) + np.uint32(1)
            _fill_unknown(frozen(pixels).reshape(-1), self._table, labels)
        return labels.reshape(pixels.shape[:-1])

    def total(self) -> ColorCounts:
        ordered = count_colors(_colors(np.concatenate(self._met)))
        keys = _keys(ordered.colors)
        weights = (self._table[keys] >> 8).astype(np.int64)
        for key, wraps in Counter(np.concatenate(self._wrapped).tolist()).items():
            weights[keys == key] += wraps << 24
        return ColorCounts(ordered.keys, weights)

    def _visit(self, pixels: np.ndarray, valid: np.ndarray | None, out: np.ndarray) -> np.ndarray:
        """Return the keys of colours not met before."""
        flags = _ALL_COUNT if valid is None else frozen(valid).reshape(-1)
        events = np.empty(pixels.size // 3, np.uint32)  # mostly untouched
        events = events[: _visit(frozen(pixels).reshape(-1), flags, self._table, out, events)]
        self._wrapped.append(events[events >= _WRAPPED] - _WRAPPED)
        self._met.append(events[events < _COLORS])
        return self._met[-1]


class LabelTable:
    """The labels of colours that have been counted already. Threads may share one."""

    def __init__(self, colors: np.ndarray, labels: np.ndarray) -> None:
        self._keys, self._labels = _keys(colors), labels

    @cached_property
    def _table(self) -> np.ndarray:  # made where it is used, not sent there
        table = np.zeros(_COLORS, self._labels.dtype)
        table[self._keys] = self._labels
        return table

    def label(self, pixels: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        labels = np.empty(pixels.shape[:-1], self._labels.dtype)
        _look_up(frozen(pixels).reshape(-1), self._table, labels.reshape(-1))
        return labels if valid is None else np.multiply(labels, valid, out=labels)


def _keys(colors: np.ndarray) -> np.ndarray:
    keys = np.empty(len(colors), np.uint32)
    _pack(frozen(colors).reshape(-1), keys)
    return keys


def _colors(keys: np.ndarray) -> np.ndarray:
    return np.column_stack([(keys >> shift).astype(np.uint8) for shift in (0, 8, 16)])


@kernel
def _pack(samples: np.ndarray, keys: np.ndarray) -> int:
    size = len(samples) // 3
    for i in range(size):
        red, green, blue = samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]
        keys[i] = np.uint32(blue) << 16 | np.uint32(green) << 8 | np.uint32(red)
    return size


@kernel
def _visit(
    samples: np.ndarray,
    valid: np.ndarray,
    table: np.ndarray,
    labels: np.ndarray,
    events: np.ndarray,
) -> int:
    keys = np.empty(_RUN, np.uint32)
    found = 0
    for first in range(0, len(samples) // 3, _RUN):
        size = _pack(samples[3 * first : 3 * (first + _RUN)], keys)
        flags = valid[first : first + size]
        for i in range(len(flags)):
            keys[i] = keys[i] if flags[i] else _COLORS
        run = labels[first : first + size]
        for i in range(size):
            key = keys[i]
            entry = np.uint32(table[key] + _ONE)
            table[key] = entry
            if len(run):
                run[i] = entry - 1
            if entry <= _ONE:
                events[found] = key if entry == _ONE else key + _WRAPPED
                found += 1
    return found


@kernel
def _fill_unknown(samples: np.ndarray, table: np.ndarray, labels: np.ndarray) -> None:
    keys = np.empty(_SHORT_RUN, np.uint32)
    for first in range(0, len(labels), _SHORT_RUN):
        run, highest = labels[first : first + _SHORT_RUN], np.uint8(0)
        for i in range(len(run)):
            highest = max(highest, run[i])
        if highest == _UNKNOWN:
            for i in range(_pack(samples[3 * first : 3 * (first + _SHORT_RUN)], keys)):
                if run[i] == _UNKNOWN:
                    run[i] = table[keys[i]] - 1


@kernel
def _look_up(samples: np.ndarray, table: np.ndarray, labels: np.ndarray) -> None:
    keys = np.empty(_RUN, np.uint32)
    for first in range(0, len(labels), _RUN):
        run = labels[first : first + _RUN]
        for i in range(_pack(samples[3 * first : 3 * (first + _RUN)], keys)):
            run[i] = table[keys[i]]
