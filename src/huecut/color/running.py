"""Colour counts kept across the blocks of a large raster, which label each block on the way.

One table has an entry for every colour: its count in the top 24 bits, its label plus one below.
So a pixel costs one visit to memory, and a colour is classified once, not once a block.

A colour's place is (blue - green, red - green, green). Shading and grain mostly move the three
channels together, so neighbouring pixels then share a cache line.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from huecut.color.counts import ColorCounts, count_colors, look_up
from huecut.runtime.jit import frozen, kernel

MOST_LABELS = 254
_COLORS = 1 << 24  # also the place of left-out pixels
_ONE = 1 << 8  # a count of one
_FULL = (1 << 32) - _ONE  # a count that wraps with one more
_UNKNOWN = 255  # the label that an entry without one gives
_RUN = 512
_PIECE = 1 << 16
_ALL_COUNT = frozen(np.empty(0, np.bool_))


class RunningCounts:
    """For one thread. It takes 64 MB, so it pays only over tens of millions of pixels."""

    def __init__(self) -> None:
        self._table = np.zeros(_COLORS + 1, np.uint32)
        self._table[_COLORS] = 1
        self._wraps: Counter[int] = Counter()  # by place

    def count(self, pixels: np.ndarray, valid: np.ndarray | None) -> None:
        """Count the (..., 3) uint8 pixels where `valid` is true."""
        for _ in self._visit(pixels, valid, np.empty(0, np.uint8)):
            pass

    def label(
        self,
        pixels: np.ndarray,
        valid: np.ndarray | None,
        labels_of: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Count them, and label them by `labels_of((m, 3) colours)`; 0 where not valid."""
        labels = np.empty(pixels.size // 3, np.uint8)
        for waiting, places, new in self._visit(pixels, valid, labels):
            if len(new):
                self._table[new] |= labels_of(_colors(new)) + np.uint32(1)
            labels[waiting] = self._table.take(places) - 1
        return labels.reshape(pixels.shape[:-1])

    def total(self) -> ColorCounts:
        """Made a piece at a time, as noise has every one of the 16 million colours."""
        self._wraps.pop(_COLORS, None)
        met = [_colors(np.array(list(self._wraps), np.uint32))]
        for first in range(0, _COLORS, _PIECE):
            met.append(_colors(first + np.flatnonzero(self._table[first : first + _PIECE] > 0)))
        counts = count_colors(np.concatenate(met))  # for their order
        for first in range(0, len(counts), _PIECE):
            keys, weights = counts.keys[first:][:_PIECE], counts.weights[first:][:_PIECE]
            places = _places(ColorCounts(keys, weights).colors)
            weights[:] = self._table.take(places) >> 8
            for place, wraps in self._wraps.items():
                weights[places == place] += wraps << 24
        return counts

    def _visit(
        self, pixels: np.ndarray, valid: np.ndarray | None, labels: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Now and then: the pixels that wait for a label, their places, and those that are new."""
        flags = _ALL_COUNT if valid is None else frozen(valid).reshape(-1)
        samples, done = frozen(pixels).reshape(-1), 0
        events = np.empty((3, _PIECE + _RUN), np.int64)
        while 3 * done < len(samples):
            done, found = _visit(samples, flags, self._table, done, labels, events)
            waiting, places, entries = events[:, :found]
            self._wraps.update(places[entries >= _FULL].tolist())
            yield waiting, places, places[entries == 0]


class LabelTable:
    """The labels of colours that have been counted already. Threads may share one."""

    def __init__(self, counts: ColorCounts, labels: np.ndarray) -> None:
        self._counts, self._labels = counts, labels

    @cached_property
    def _table(self) -> np.ndarray:  # made where it is used, not sent there
        table = np.zeros(_COLORS, self._labels.dtype)
        table[_places(self._counts.colors)] = self._labels
        return table

    def label(
        self, pixels: np.ndarray, valid: np.ndarray | None, is_streamed: bool = True
    ) -> np.ndarray:
        if not is_streamed:  # A table of every colour pays only over many tiles.
            return look_up(pixels, valid, self._counts, self._labels)
        labels = np.empty(pixels.shape[:-1], self._labels.dtype)
        _look_up(frozen(pixels).reshape(-1), self._table, labels.reshape(-1))
        return labels if valid is None else np.multiply(labels, valid, out=labels)


def _places(colors: np.ndarray) -> np.ndarray:
    places = np.empty(len(colors), np.uint32)
    _locate(frozen(colors).reshape(-1), places)
    return places


def _colors(places: np.ndarray) -> np.ndarray:
    blue, red, green = ((places >> shift).astype(np.uint8) for shift in (16, 8, 0))
    return np.column_stack([red + green, green, blue + green])


@kernel
def _locate(samples: np.ndarray, places: np.ndarray) -> int:
    size = len(samples) // 3
    for i in range(size):
        red, green, blue = samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]
        places[i] = np.uint8(blue - green) << 16 | np.uint8(red - green) << 8 | green
    return size


@kernel
def _visit(
    samples: np.ndarray,
    valid: np.ndarray,
    table: np.ndarray,
    first: int,
    labels: np.ndarray,
    events: np.ndarray,
) -> tuple[int, int]:
    """Go on from pixel `first` until `events` is full. Return the pixels done, and the events.

    An event is a pixel, its place and its former entry, if that was full or lacked a label.
    """
    places, entries = np.empty(_RUN, np.uint32), np.empty(_RUN, np.uint32)
    found = 0
    while first < len(samples) // 3 and found < _PIECE:
        size = _locate(samples[3 * first : 3 * (first + _RUN)], places)
        flags = valid[first : first + size]
        for i in range(len(flags)):
            places[i] = places[i] if flags[i] else _COLORS
        if not len(labels):
            for i in range(size):
                entry = table[places[i]]
                table[places[i]] = entry + _ONE
                if entry >= _FULL:
                    events[1, found], events[2, found] = places[i], entry
                    found += 1
            first += size
            continue
        for i in range(size):  # Without a branch, many visits are under way at once.
            place = places[i]
            entry = entries[i] = table[place]
            table[place] = entry + _ONE
        run = labels[first : first + size]
        highest, fullest = np.uint8(0), np.uint32(0)
        for i in range(len(run)):
            run[i] = entries[i] - 1
        for i in range(len(run)):
            highest = max(highest, run[i])
        for i in range(size):
            fullest = max(fullest, entries[i])
        for i in range(size if highest == _UNKNOWN or fullest >= _FULL else 0):
            if entries[i] >= _FULL or run[i] == _UNKNOWN:
                events[0, found], events[1, found] = first + i, places[i]
                events[2, found] = entries[i]
                found += 1
        first += size
    return first, found


@kernel
def _look_up(samples: np.ndarray, table: np.ndarray, labels: np.ndarray) -> None:
    places = np.empty(_RUN, np.uint32)
    for first in range(0, len(labels), _RUN):
        run = labels[first : first + _RUN]
        for i in range(_locate(samples[3 * first : 3 * (first + _RUN)], places)):
            run[i] = table[places[i]]
