"""Zones of one colour plus white noise, found at full resolution from runs along the rows.

Squared distances are in levels of 0..255, summed over the three channels.
"""

from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import join
from huecut.connectivity.runs import Runs, bands, contacts
from huecut.connectivity.union_find import find_root
from huecut.regions.superpixels.pyramid import PyramidLevel
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map

# Columns of a zone's sums, after red, green and blue. Steps lie between neighbours in a run.
AREA, SQUARES, STEPS, STEP_SQUARES = range(3, 7)
_LEAST_NOISE = 0.02
# Rounding turns the faintest noise into steps of one level, wherever a colour lies between two.
# So a level in each channel is never a difference, however quiet the rest of the image is.
_ONE_LEVEL = 3.01
_SPARE_RUNS = 150_000
_SAMPLED_ROWS, _SAMPLED_COLUMNS, _FEWEST_STEPS = 24, 2048, 32
# In units of the noise's variance. A pixel this far from its run's mean ends the run, and so does
# a moving average that has drifted this far.
_JUMP, _DRIFT = 5.5, 1.15
_CHANCE = 50.0  # noise alone can make a step this large, in the noisiest zones
# Zones join in passes, the surest first, so that a thin line gathers before it faces the ground.
_EVIDENCE = (2.0, 6.0, 15.0, 30.0, 30.0, 30.0)
# Runs gather with their like, which exaggerates differences; so area counts only up to this.
_SURE_AREA = 60.0


class Zones(NamedTuple):
    runs: Runs
    of_run: np.ndarray  # (runs,) int32
    sums: np.ndarray  # (zones, 7)
    touching: np.ndarray  # (m, 2) different zones, with repeats
    lengths: np.ndarray  # (m,) of those contacts
    noise: float  # the variance of a pixel


@kernel
def _scan(
    rows: np.ndarray,
    valid: np.ndarray,
    noise: float,
    chance: float,
    starts: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Cut the rows into runs of one colour. Returns how many, or -1 if they do not fit.

    The step that ends a run counts among its steps if it is less than `chance`.
    """
    count, width = 0, rows.shape[1] // 3
    for y in range(len(rows)):
        line, x = rows[y], 0
        while x < width:
            if len(valid) and not valid[y, x]:
                x += 1
                continue
            if count == len(starts):
                return -1
            starts[count] = y * width + x
            r0, g0, b0 = float(line[3 * x]), float(line[3 * x + 1]), float(line[3 * x + 2])
            red, green, blue = slow_r, slow_g, slow_b = r0, g0, b0
            area, squares, steps = 1.0, r0 * r0 + g0 * g0 + b0 * b0, 0.0
            cut = False
            x += 1
            while x < width and (len(valid) == 0 or valid[y, x]):
                r = float(line[np.uint64(3 * x)])
                g = float(line[np.uint64(3 * x + 1)])
                b = float(line[np.uint64(3 * x + 2)])
                slow_r, slow_g = 0.75 * slow_r + 0.25 * r, 0.75 * slow_g + 0.25 * g
                slow_b = 0.75 * slow_b + 0.25 * b
                jump = (area * r - red) ** 2 + (area * g - green) ** 2 + (area * b - blue) ** 2
                drift = (area * slow_r - red) ** 2 + (area * slow_g - green) ** 2
                drift += (area * slow_b - blue) ** 2
                unit = noise * area * (area + 1)
                step = (r - r0) ** 2 + (g - g0) ** 2 + (b - b0) ** 2
                least = _ONE_LEVEL * area * area
                if (jump > max(_JUMP * unit, least)) | (drift > max(_DRIFT * unit, least)):
                    cut = step < chance
                    steps += step * cut
                    break
                red, green, blue, area = red + r, green + g, blue + b, area + 1
                squares += r * r + g * g + b * b
                steps += step
                r0, g0, b0 = r, g, b
                x += 1
            totals = red, green, blue, area, squares, area - 1 + cut, steps
            for column, total in enumerate(totals):
                sums[count, column] = total
            count += 1
    return count


def _scanned(
    level: PyramidLevel, rows: slice, noise: float, chance: float, room: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The starts and sums of these rows' runs, unless there are over `room` runs to a pixel."""
    lines = level.rows[rows]
    starts = np.empty(int(room * lines.size / 3) + len(lines) + 64, np.int64)
    sums = np.empty((len(starts), 7))
    count = _scan(lines, level.flags[rows], noise, chance, starts, sums)
    if count < 0:
        return None
    return starts[:count] + rows.start * level.rgb.shape[1], sums[:count].copy()


def _room(level: PyramidLevel) -> float:
    """The most runs to a pixel in a graphic; fewer in a large one, to bound time and memory."""
    return min(1 / 2, 1 / 12 + 3 * _SPARE_RUNS / level.rgb.size)


def _is_textured(sums: np.ndarray) -> bool:
    """Whether short runs are too many to be the edges of long ones."""
    short = int(np.count_nonzero(sums[:, AREA] <= 2))
    return short > 10 * (len(sums) - short) + 256


def scatter(sums: np.ndarray) -> np.ndarray:
    """Each zone's sum of squared distances from its mean colour."""
    return sums[:, SQUARES] - np.square(sums[:, :3]).sum(axis=1) / sums[:, AREA]


def _noise_if_flat(level: PyramidLevel) -> float | None:
    """The noise's variance, unless a few rows show that the image is not made of flat zones."""
    height, width = level.rgb.shape[:2]
    left = max(0, width - _SAMPLED_COLUMNS) // 2
    step = -(-height // _SAMPLED_ROWS)
    part = np.s_[(height - 1) % step // 2 :: step, left : left + _SAMPLED_COLUMNS]
    valid = None if level.valid is None else frozen(level.valid[part])
    sample = PyramidLevel(frozen(level.rgb[part]), valid)
    steps = np.diff(sample.rgb.astype(np.float32), axis=1)
    squares = np.einsum("yxc,yxc->yx", steps, steps)
    squares = squares.ravel() if valid is None else squares[valid[:, 1:] & valid[:, :-1]]
    noise = _LEAST_NOISE
    if 2 * np.count_nonzero(squares) > len(squares) >= _FEWEST_STEPS:
        rank = len(squares) * 2 // 3  # Larger steps may be edges.
        usual = np.partition(squares, rank)[rank]
        noise += float(squares[squares <= 12 * usual].mean()) / 2
    elif squares.any():  # Faint noise leaves most steps at 0.
        noise += float(np.mean(squares * (squares <= 3))) / 2
    found = _scanned(sample, slice(0, len(sample.rgb)), noise, 0.0, _room(level))
    if found is None:
        return None
    sums = found[1]
    explained = 1.15 * sums[:, STEP_SQUARES].sum() / 2 + _LEAST_NOISE * sums[:, AREA].sum()
    is_white = scatter(sums).sum() <= explained + 30 * noise
    return noise if is_white and not _is_textured(sums) else None


@kernel
def _join_alike(
    pairs: np.ndarray, sums: np.ndarray, parents: np.ndarray, noise: float, evidence: float
) -> int:
    """Join zones whose means differ by chance alone. Keeps the other pairs; returns how many."""
    kept = 0
    for i in range(len(pairs)):
        a, b = find_root(parents, pairs[i, 0]), find_root(parents, pairs[i, 1])
        if a == b:
            continue
        if sums[a, AREA] < sums[b, AREA]:
            a, b = b, a
        large, small = sums[a, AREA], sums[b, AREA]
        distance, spread = 0.0, sums[a, SQUARES] / large
        for channel in range(3):
            distance += (sums[a, channel] / large - sums[b, channel] / small) ** 2
            spread -= (sums[a, channel] / large) ** 2
        # Some zones are noisier than others; `find_zones` says why it takes two measures.
        variance = max(noise, min(spread, sums[a, STEP_SQUARES] / (2 * sums[a, STEPS] + 8)))
        weight = min(large * small / (large + small), _SURE_AREA)
        if distance <= max(evidence * variance / weight, _ONE_LEVEL):
            parents[b] = a
            for column in range(sums.shape[1]):
                sums[a, column] += sums[b, column]
        else:
            pairs[kept, 0], pairs[kept, 1] = a, b
            kept += 1
    return kept


def find_zones(level: PyramidLevel) -> Zones | None:
    """The image's zones, or None where it plainly has none."""
    noise = _noise_if_flat(level)
    zones = None if noise is None else _zones(level, noise)
    if zones is None:
        return None
    # Clipping at black or white may have left the ground less noisy than the shapes.
    large = zones.sums[zones.sums[:, STEPS] >= 100]
    # Faint edges inflate the first measure of noise, and shading the second.
    measures = large[:, STEP_SQUARES] / (2 * large[:, STEPS]), scatter(large) / large[:, AREA]
    loudest = np.minimum(*measures).max(initial=0)
    if loudest <= 1.4 * zones.noise:
        return zones
    return _zones(level, min(loudest, max(4 * zones.noise, _ONE_LEVEL)))


def _zones(level: PyramidLevel, noise: float) -> Zones | None:
    height, width = level.rgb.shape[:2]
    parts = parallel_map(
        lambda rows: _scanned(level, rows, noise, _CHANCE * noise, _room(level)),
        bands(height, width),
    )
    if any(part is None for part in parts):
        return None
    starts, sums = map(np.concatenate, zip(*filter(None, parts), strict=True))
    runs = Runs(starts, starts + sums[:, AREA].astype(np.int64), (height, width))
    pairs, lengths = contacts(runs)
    parents, waiting = np.arange(len(starts), dtype=np.int32), pairs.copy()
    for evidence in _EVIDENCE:
        waiting = waiting[: _join_alike(waiting, sums, parents, noise, evidence)]
    children = np.arange(len(starts), dtype=np.int32)
    of_run, count, _ = join(np.column_stack([children, parents]), len(starts))
    roots = np.flatnonzero(parents == children)
    zone_sums = np.empty((count, sums.shape[1]))
    zone_sums[of_run[roots]] = sums[roots]
    ends = of_run.take(pairs)
    differ = ends[:, 0] != ends[:, 1]
    return Zones(runs, of_run, zone_sums, ends.compress(differ, axis=0), lengths[differ], noise)
