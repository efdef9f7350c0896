"""Label images as horizontal runs, so that work at full resolution follows borders, not pixels."""

from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import join
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_PIXELS_A_THREAD = 1 << 19
_BAND_PIXELS = 1 << 20


class Runs(NamedTuple):
    """Stretches of one row each, in raster order. Pixels that are left out lie in none."""

    starts: np.ndarray  # int64 positions in the flattened image
    stops: np.ndarray
    shape: tuple[int, int]

    @property
    def lengths(self) -> np.ndarray:
        return self.stops - self.starts

    def take(self, which: np.ndarray) -> Runs:
        """The runs that an array of indices or of flags picks."""
        return Runs(self.starts[which], self.stops[which], self.shape)

    def shares_of_work(self) -> list[slice]:
        threads = max(1, self.shape[0] * self.shape[1] // _PIXELS_A_THREAD)
        return spans(len(self.starts), 1, threads)


def bands(height: int, width: int) -> list[slice]:
    """Groups of rows of about a megapixel, the same at every thread count."""
    rows = max(1, _BAND_PIXELS // width)
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def encode(labels: np.ndarray, breaks: np.ndarray | None = None) -> tuple[Runs, np.ndarray]:
    """The runs of the labels above 0, also broken before the columns `breaks`, and their labels."""
    height, width = labels.shape

    def encode_band(rows: slice) -> tuple[np.ndarray, ...]:
        flat = labels[rows].ravel()
        begins = np.empty(len(flat) + 1, np.bool_)
        np.not_equal(flat[1:], flat[:-1], out=begins[1:-1])
        begins[::width] = True
        if breaks is not None:
            begins[:-1].reshape(-1, width)[:, breaks] = True
        ends = np.flatnonzero(begins)
        values = flat[ends[:-1]]
        kept = np.flatnonzero(values)
        ends += rows.start * width
        return ends[kept], ends[kept + 1], values[kept].astype(np.int32)

    parts = parallel_map(encode_band, bands(height, width))
    starts, stops, values = map(np.concatenate, zip(*parts, strict=True))
    return Runs(starts, stops, (height, width)), values


def coalesce(runs: Runs, owners: np.ndarray | None = None) -> Runs:
    """The same pixels in the fewest runs; with `owners`, the fewest that each have one owner."""
    starts, stops, shape = runs
    is_break = np.ones(len(starts) + 1, np.bool_)
    meeting = np.flatnonzero(starts[1:] == stops[:-1]) + 1
    is_break[meeting] = starts[meeting] % shape[1] == 0
    if owners is not None:
        is_break[1:-1] |= owners[1:] != owners[:-1]
    return Runs(starts.compress(is_break[:-1]), stops.compress(is_break[1:]), shape)


def in_raster_order(parts: list[Runs]) -> tuple[Runs, np.ndarray]:
    """Several lists of one image's runs as one, and where each run was in their concatenation."""
    starts, stops, shapes = zip(*parts, strict=True)
    runs = Runs(np.concatenate(starts), np.concatenate(stops), shapes[0])
    order = np.argsort(runs.starts, kind="stable")
    return runs.take(order), order


@kernel
def _contacts(
    starts: np.ndarray,
    stops: np.ndarray,
    width: int,
    reach: int,
    pairs: np.ndarray,
    lengths: np.ndarray,
) -> int:
    count = first = row_end = 0
    for run in range(len(starts)):
        start, stop = starts[run], stops[run]
        begins_row = start >= row_end
        if begins_row:
            row_end = (start // width + 1) * width
        while stops[first] + width <= max(start - reach, row_end - width):
            first += 1
        above = first
        while starts[above] + width < min(stop + reach, row_end):
            pairs[count, 0], pairs[count, 1] = above, run
            lengths[count] = min(stops[above] + width, stop) - max(starts[above] + width, start)
            count += 1
            above += 1
        if not begins_row and stops[run - 1] == start:
            pairs[count, 0], pairs[count, 1], lengths[count] = run - 1, run, 1
            count += 1
    return count


def contacts(runs: Runs, corners: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """(m, 2) pairs of runs that touch along a side, and (m,) how many pixels long that side is.

    With `corners`, runs that meet only at a corner are pairs too, of length 0.

    Each run comes second in its pairs: with those above it, then with the one on its left. Stored
    models' `min_size` depends on that order.
    """
    pairs = np.empty(((3 + 2 * corners) * len(runs.starts), 2), np.int32)
    lengths = np.empty(len(pairs), np.int32)
    count = _contacts(runs.starts, runs.stops, runs.shape[1], int(corners), pairs, lengths)
    return pairs[:count], lengths[:count]


def pieces(runs: Runs, corners: bool = False) -> tuple[np.ndarray, int]:
    """Each run's connected piece, from 0 in raster order, and how many there are."""
    return join(contacts(runs, corners)[0], len(runs.starts))[:2]


class Components(NamedTuple):
    """The connected pieces of labelled runs."""

    of_run: np.ndarray  # (runs,) int32
    labels: np.ndarray  # (pieces,)
    areas: np.ndarray  # (pieces,)
    touching: np.ndarray  # (m, 2) pieces, with repeats


def connected_components(runs: Runs, labels: np.ndarray) -> Components:
    pairs = contacts(runs)[0]
    ends = labels.take(pairs)
    same = ends[:, 0] == ends[:, 1]
    of_run, count, _ = join(pairs.compress(same, axis=0), len(labels))
    piece_labels = np.empty(count, labels.dtype)
    piece_labels[of_run] = labels
    touching = of_run.take(pairs.compress(~same, axis=0))
    return Components(of_run, piece_labels, np.bincount(of_run, runs.lengths), touching)


@kernel
def _paint(
    starts: np.ndarray, stops: np.ndarray, owners: np.ndarray, table: np.ndarray, flat: np.ndarray
) -> None:
    run = 0
    while run < len(starts):
        start, label = starts[run], table[owners[run]]
        run += 1
        while run < len(starts) and starts[run] == stops[run - 1] and table[owners[run]] == label:
            run += 1
        for position in range(np.uint64(start), np.uint64(stops[run - 1])):
            flat[position] = label


def paint(
    runs: Runs, owners: np.ndarray, table: np.ndarray, onto: np.ndarray | None = None
) -> np.ndarray:
    """The image, of `table`'s type, in which run i holds `table[owners[i]]`.

    The rest is 0, or as it was in `onto`.
    """
    image = np.zeros(runs.shape, table.dtype) if onto is None else onto
    parallel_map(
        lambda part: _paint(
            runs.starts[part], runs.stops[part], owners[part], table, image.ravel()
        ),
        runs.shares_of_work(),
    )
    return image


@kernel
def _add_colors(
    starts: np.ndarray,
    stops: np.ndarray,
    owners: np.ndarray,
    samples: np.ndarray,
    totals: np.ndarray,
) -> None:
    for run in range(len(starts)):
        stretch = samples[3 * starts[run] : 3 * stops[run]]
        red = green = blue = 0
        for x in range(len(stretch) // 3):
            red += stretch[3 * x]
            green += stretch[3 * x + 1]
            blue += stretch[3 * x + 2]
        owner = owners[run]
        totals[owner, 0] += red
        totals[owner, 1] += green
        totals[owner, 2] += blue
        totals[owner, 3] += len(stretch) // 3


def run_totals(runs: Runs, owners: np.ndarray, count: int, rgb: np.ndarray) -> np.ndarray:
    """(count, 4) int64: each owner's sums of red, green, blue and area."""
    samples = frozen(rgb).reshape(-1)

    def add_up(part: slice) -> np.ndarray:
        totals = np.zeros((count, 4), np.int64)
        _add_colors(runs.starts[part], runs.stops[part], owners[part], samples, totals)
        return totals

    first, *others = parallel_map(add_up, runs.shares_of_work())
    return sum(others, first)
