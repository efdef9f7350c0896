"""The two passes over an sRGB image: count its colours, and look each pixel up in a table.

A colour's key interleaves its channels' bits, so near colours sort together and dropping three bits
halves the grid. Tables have two levels: a key's top 15 bits find a block of 512 entries, which
exists only if one of its colours occurs. That keeps a photo's table within the processor's cache.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_BLOCKS = 1 << 15
_BLOCK_BITS = 9
_BLOCK = 1 << _BLOCK_BITS
_RUN = 2048  # Keys are made this many at a time, in a loop that vectorises.
# Up to these sizes, sorting and then ranking are quicker than clearing and reading a table.
_SORTED_PIXELS, _RANKED_PIXELS = 15_000, 600_000
_PIXELS_PER_THREAD = 400_000
_MOST_COUNTERS = 2  # A counter may reach 64 MB; more of them would cost more than they save.
_ALL_COUNT = frozen(np.empty(0, np.bool_))
_U = np.uint64  # Mixed with signed numbers, it would become a float.


@dataclass(frozen=True, eq=False)
class ColorCounts:
    """Distinct colours in key order, and how many pixels have each."""

    keys: np.ndarray  # (m,) uint32
    weights: np.ndarray  # (m,) int64

    def __len__(self) -> int:
        return len(self.keys)

    def __add__(self, other: ColorCounts) -> ColorCounts:
        keys = np.empty(min(len(self) + len(other), 1 << 24), np.uint32)
        weights = np.empty(len(keys), np.int64)
        size = _merge(self.keys, self.weights, other.keys, other.weights, keys, weights)
        return ColorCounts(keys[:size], weights[:size])

    @cached_property
    def colors(self) -> np.ndarray:
        """(m, 3) uint8."""
        colors = np.empty((len(self), 3), np.uint8)
        _decode(self.keys, colors.reshape(-1))
        return colors

    def coarsened(self, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean colours and weights of the finest cubes of sRGB that are at most `most`."""
        changes, bits = self.keys[1:] ^ self.keys[:-1], 0
        while (count := 1 + np.count_nonzero(changes >= 1 << bits)) > most:
            bits += 3
        sums = np.zeros((count, 4), np.int64)
        _add_cubes(self.keys, self.colors, self.weights, bits, sums)
        return np.rint(sums[:, :3] / sums[:, 3:]).astype(np.uint8), sums[:, 3]


def count_colors(pixels: np.ndarray, valid: np.ndarray | None = None) -> ColorCounts:
    """Count the (..., 3) uint8 pixels where `valid` is true."""
    samples, flags = _flatten(pixels, valid)

    if _SORTED_PIXELS < (size := len(samples) // 3) <= _RANKED_PIXELS:
        return _count_by_ranking(_keys_of(samples, flags))
    if size <= _SORTED_PIXELS or _is_scattered(samples):
        return ColorCounts(*np.unique(_keys_of(samples, flags), return_counts=True))

    def count(span: slice) -> ColorCounts:
        starts = np.zeros(_BLOCKS, np.uint32)
        size = span.stop - span.start
        tallies = np.empty((min(_BLOCKS, size) + 1) * _BLOCK, np.uint32 if size < 1 << 32 else int)
        distinct = _count(samples[3 * span.start : 3 * span.stop], flags[span], starts, tallies)
        keys, weights = np.empty(distinct + 1, np.uint32), np.empty(distinct + 1, np.int64)
        _collect(starts, tallies, keys, weights)
        return ColorCounts(keys[:distinct], weights[:distinct])

    parts = spans(len(samples) // 3, _PIXELS_PER_THREAD, _MOST_COUNTERS)
    return reduce(add, parallel_map(count, parts))


def look_up(
    pixels: np.ndarray, valid: np.ndarray | None, counts: ColorCounts, values: np.ndarray
) -> np.ndarray:
    """Each pixel's entry in `values`, which runs beside their own `counts`; 0 if not valid."""
    samples, flags = _flatten(pixels, valid)
    starts = np.zeros(_BLOCKS, np.uint32)
    table = np.empty((min(_BLOCKS, len(counts)) + 1) * _BLOCK, values.dtype)
    _fill(counts.keys, values, starts, table)
    found = np.empty(len(samples) // 3, values.dtype)

    def label(span: slice) -> None:
        _look_up(samples[3 * span.start : 3 * span.stop], flags[span], starts, table, found[span])

    parallel_map(label, spans(len(found), _PIXELS_PER_THREAD))
    return found.reshape(pixels.shape[:-1])


def _is_scattered(samples: np.ndarray) -> bool:
    """Whether the colours would fill a table that is larger than the image, as noise does."""
    if (pixels := len(samples) // 3) > _BLOCKS * _BLOCK:
        return False
    keys = np.empty(_RUN, np.uint32)
    _encode(frozen(samples.reshape(-1, 3)[:: pixels // _RUN][:_RUN]).reshape(-1), keys)
    keys >>= _BLOCK_BITS
    keys.sort()
    return bool(np.count_nonzero(keys[1:] != keys[:-1]) > 0.8 * _RUN)


def _keys_of(samples: np.ndarray, flags: np.ndarray) -> np.ndarray:
    keys = np.empty(len(samples) // 3, np.uint32)
    _encode(samples, keys)
    return keys[flags] if len(flags) else keys


def _count_by_ranking(keys: np.ndarray) -> ColorCounts:
    bits, before = np.zeros(8 * _BLOCKS, np.uint64), np.empty(8 * _BLOCKS, np.uint32)
    distinct = _mark(keys, bits, np.zeros(_BLOCKS, np.bool_), before)
    counts = ColorCounts(np.empty(distinct, np.uint32), np.zeros(distinct, np.int64))
    _tally(keys, bits, before, counts.keys, counts.weights)
    return counts


def _flatten(pixels: np.ndarray, valid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    return frozen(pixels).reshape(-1), _ALL_COUNT if valid is None else frozen(valid).reshape(-1)


@kernel
def _spread(level: np.uint8) -> np.uint32:
    bits = np.uint32((level | level << 8) & 0x00F00F)
    bits = np.uint32((bits | bits << 4) & 0x0C30C3)
    return np.uint32((bits | bits << 2) & 0x249249)


@kernel
def _encode(samples: np.ndarray, keys: np.ndarray) -> int:
    size = len(samples) // 3
    for i in range(size):
        red, green, blue = samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]
        keys[i] = _spread(green) << 2 | _spread(red) << 1 | _spread(blue)
    return size


@kernel
def _gather(key: int) -> int:
    bits = key & 0x249249
    bits = (bits | bits >> 2) & 0x0C30C3
    bits = (bits | bits >> 4) & 0x00F00F
    return (bits | bits >> 8) & 0xFF


@kernel
def _decode(keys: np.ndarray, samples: np.ndarray) -> None:
    for i in range(len(keys)):
        samples[3 * i] = _gather(keys[i] >> 1)
        samples[3 * i + 1] = _gather(keys[i] >> 2)
        samples[3 * i + 2] = _gather(keys[i] >> 0)


@kernel
def _count(samples: np.ndarray, valid: np.ndarray, starts: np.ndarray, tallies: np.ndarray) -> int:
    keys = np.empty(_RUN, np.uint32)
    end = _BLOCK  # Start 0 means "no block yet".
    for first in range(0, len(samples) // 3, _RUN):
        size = _encode(samples[3 * first : 3 * (first + _RUN)], keys)
        if len(valid):
            flags = valid[first : first + size]
            size = 0
            for i in range(len(flags)):
                keys[np.uint32(size)] = keys[i]
                size += flags[i]
        for i in range(size):
            block = np.uint32(keys[i] >> _BLOCK_BITS)
            start = starts[block]
            if start == 0:
                start = starts[block] = np.uint32(end)
                tallies[end : end + _BLOCK] = 0
                end += _BLOCK
            tallies[np.uint32(start | keys[i] & (_BLOCK - 1))] += 1
    distinct = 0
    for i in range(_BLOCK, end):
        distinct += tallies[np.uint32(i)] != 0
    return distinct


@kernel
def _collect(
    starts: np.ndarray, tallies: np.ndarray, keys: np.ndarray, weights: np.ndarray
) -> None:
    """Write every entry and advance past the occupied ones; the arrays have one spare place."""
    size = np.uint32(0)
    for block in range(_BLOCKS):
        if starts[block]:
            for group in range(0, _BLOCK, 16):
                occupied = 0
                for offset in range(16):
                    occupied |= tallies[np.uint32(starts[block] + group + offset)]
                if occupied:
                    for offset in range(group, group + 16):
                        tally = tallies[np.uint32(starts[block] + offset)]
                        keys[size] = block << _BLOCK_BITS | offset
                        weights[size] = tally
                        size = np.uint32(size + (tally != 0))


@kernel
def _ones(word: np.uint64) -> np.uint64:
    """How many bits are set. The compiler knows this idiom, and makes it one instruction."""
    word -= word >> _U(1) & _U(0x5555555555555555)
    word = (word & _U(0x3333333333333333)) + (word >> _U(2) & _U(0x3333333333333333))
    return (word + (word >> _U(4)) & _U(0x0F0F0F0F0F0F0F0F)) * _U(0x0101010101010101) >> _U(56)


@kernel
def _mark(keys: np.ndarray, bits: np.ndarray, is_used: np.ndarray, before: np.ndarray) -> int:
    """Set each key's bit, then count the bits before each word of a used block, and in all."""
    for i in range(len(keys)):
        key = _U(keys[i])
        bits[key >> _U(6)] |= _U(1) << (key & _U(63))
        is_used[key >> _U(_BLOCK_BITS)] = True
    distinct = 0
    for block in range(_BLOCKS):
        if is_used[block]:
            for word in range(8 * block, 8 * block + 8):
                before[word] = distinct
                distinct += np.int32(_ones(bits[word]))  # type: ignore[assignment]
    return distinct


@kernel
def _tally(
    keys: np.ndarray, bits: np.ndarray, before: np.ndarray, found: np.ndarray, weights: np.ndarray
) -> None:
    """A key's place among the distinct ones is the number of bits set before its own."""
    for i in range(len(keys)):
        word, bit = _U(keys[i]) >> _U(6), _U(1) << (_U(keys[i]) & _U(63))
        place = before[word] + _ones(bits[word] & bit - _U(1))
        found[place] = keys[i]
        weights[place] += 1


@kernel
def _merge(
    left: np.ndarray,
    left_weights: np.ndarray,
    right: np.ndarray,
    right_weights: np.ndarray,
    keys: np.ndarray,
    weights: np.ndarray,
) -> int:
    i = j = size = 0
    while i < len(left) and j < len(right):
        from_left, from_right = left[i] <= right[j], right[j] <= left[i]
        keys[size] = min(left[i], right[j])
        weights[size] = left_weights[i] * from_left + right_weights[j] * from_right
        i, j, size = i + from_left, j + from_right, size + 1
    for rest in range(i, len(left)):
        keys[size], weights[size] = left[rest], left_weights[rest]
        size += 1
    for rest in range(j, len(right)):
        keys[size], weights[size] = right[rest], right_weights[rest]
        size += 1
    return size


@kernel
def _add_cubes(
    keys: np.ndarray, colors: np.ndarray, weights: np.ndarray, bits: int, sums: np.ndarray
) -> None:
    cube, previous = np.uint64(0), keys[0]
    for i in range(len(keys)):
        cube += np.uint64((keys[i] ^ previous) >> bits != 0)
        previous, weight = keys[i], weights[i]
        for channel in range(3):
            sums[cube, channel] += weight * colors[i, channel]
        sums[cube, 3] += weight


@kernel
def _fill(keys: np.ndarray, values: np.ndarray, starts: np.ndarray, table: np.ndarray) -> None:
    end = _BLOCK  # Colours that were not counted, and so are not valid, read the first block.
    for i in range(len(keys)):
        block = np.uint32(keys[i] >> _BLOCK_BITS)
        if starts[block] == 0:
            starts[block] = end
            end += _BLOCK
        table[np.uint32(starts[block] | keys[i] & (_BLOCK - 1))] = values[i]


@kernel
def _look_up(
    samples: np.ndarray, valid: np.ndarray, starts: np.ndarray, table: np.ndarray, found: np.ndarray
) -> None:
    keys = np.empty(_RUN, np.uint32)
    for first in range(0, len(found), _RUN):
        run = found[first : first + _RUN]
        for i in range(_encode(samples[3 * first : 3 * (first + _RUN)], keys)):
            start = starts[np.uint32(keys[i] >> _BLOCK_BITS)]
            run[i] = table[np.uint32(start | keys[i] & (_BLOCK - 1))]
        flags = valid[first : first + _RUN]
        for i in range(len(flags)):
            run[i] *= flags[i]
