"""Regions of a flat graphic: its zones, with exact borders, however thin or small they are."""

import numpy as np

from huecut.connectivity.graphs import distinct_pairs, join, largest_of_each
from huecut.connectivity.runs import connected_components, encode, paint
from huecut.regions.hierarchy.tree import Leaves
from huecut.regions.superpixels.flat_zones import (
    AREA,
    STEP_SQUARES,
    STEPS,
    Zones,
    find_zones,
    scatter,
)
from huecut.regions.superpixels.pyramid import PyramidLevel
from huecut.runtime.jit import kernel

_UNDECIDED = 0xFFFF  # the label of pixels that wait for a neighbour's
_SPECK = 2  # shapes of so few pixels are noise, unless they are `_dots`
_SMOOTHNESS = 1.5  # the log odds against differing from one neighbour
_GRID = 32  # zones are cut into cells, so that `n_regions` can exceed their number


def graphic_leaves(level: PyramidLevel) -> Leaves | None:
    """None unless the whole image is flat colours, with or without noise and anti-aliasing."""
    zones = find_zones(level)
    if zones is None:
        return None
    areas = zones.sums[:, AREA]
    colors = zones.sums[:, :3] / areas[:, None]
    perimeters = np.bincount(zones.touching.ravel(), zones.lengths.repeat(2), len(areas))
    thin = areas < 0.6 * perimeters
    if not _is_graphic(zones, colors, thin, perimeters):
        return None

    fringe = _fringe(zones, thin, level)
    shapes, corners = _join_strokes(zones, colors, thin, areas < 1.1 * perimeters)
    shape_areas = np.bincount(shapes, areas * ~fringe)
    kept = shape_areas > _SPECK
    kept[shapes[_dots(zones, colors, ~kept[shapes], fringe)]] = True
    if kept.sum() >= _UNDECIDED:
        return None
    table = np.where(kept[shapes] & ~fringe, np.cumsum(kept)[shapes], _UNDECIDED).astype(np.uint16)
    totals = np.column_stack([np.bincount(table, sums) for sums in zones.sums.T[: AREA + 1]])
    means = totals[:, :3] / np.maximum(totals[:, 3:], 1)
    labels = paint(zones.runs, zones.of_run, table)
    _settle_borders(labels, level, means, zones.noise)
    _bridge(labels.ravel(), corners)
    return _leaves(labels, means)


def _is_graphic(zones: Zones, colors: np.ndarray, thin: np.ndarray, perimeters: np.ndarray) -> bool:
    # Texture and ringing show as thin zones that do not line the solid ones.
    if zones.sums[thin, AREA].sum() > 1.5 * perimeters[~thin].sum():
        return False
    # Shading shows as zones that vary more than their pixels' steps explain...
    solid = zones.sums[~thin]
    steps = solid[:, STEP_SQUARES] / (2 * np.maximum(solid[:, STEPS], 1))
    allowed = np.maximum(steps, zones.noise) * (1.2 * solid[:, AREA] + 12 * solid[:, AREA] ** 0.5)
    if (scatter(solid) > allowed).any():
        return False
    # ... or as bands of nearly the same colour.
    between_solids = ~thin[zones.touching].any(axis=1)
    a, b = zones.touching[between_solids].T
    contrasts = np.square(colors[a] - colors[b])
    faint = (contrasts.max(axis=1, initial=0) < 2.5**2) | (contrasts.sum(axis=1) < 2 * zones.noise)
    lengths = zones.lengths[between_solids]
    return bool(lengths[faint].sum() <= 0.02 * perimeters[~thin].sum())


def _dots(zones: Zones, colors: np.ndarray, specks: np.ndarray, fringe: np.ndarray) -> np.ndarray:
    """Which specks lie clear of any anti-aliasing, and differ from all their neighbours by far
    more than noise. None do if they are so many as to be salt and pepper."""
    a, b = zones.touching.T
    doubtful = np.square(colors[a] - colors[b]).sum(axis=1) < 50 * zones.noise
    doubtful |= fringe[a] | fringe[b]
    dots = specks & (np.bincount(zones.touching[doubtful].ravel(), minlength=len(colors)) == 0)
    return dots & (dots.sum() <= max(8, zones.sums[:, AREA].sum() ** 0.5 / 8))


def _fringe(zones: Zones, thin: np.ndarray, level: PyramidLevel) -> np.ndarray:
    """Which zones are anti-aliasing: thin, and a blend of the pixels on either side."""
    chosen = np.flatnonzero(thin[zones.of_run])
    height, width = zones.runs.shape
    y, x = np.divmod((zones.runs.starts[chosen] + zones.runs.stops[chosen]) // 2, width)
    middle = level.rgb[y, x].astype(np.float32)

    def step_to(dy: int, dx: int) -> np.ndarray:
        place = np.clip(y + dy, 0, height - 1), np.clip(x + dx, 0, width - 1)
        step = level.rgb[place] - middle
        return step if level.valid is None else step * level.valid[place][:, None]

    blended = np.zeros(len(chosen), np.bool_)
    for dy, dx in (0, 1), (1, 0), (1, 1), (1, -1):
        before, after = step_to(-dy, -dx), step_to(dy, dx)
        one, other, across = (np.linalg.norm(v, axis=1) for v in (before, after, after - before))
        distinct = np.minimum(one, other) > 3 * zones.noise**0.5
        blended |= distinct & (one + other < 1.02 * across + 1 + zones.noise**0.5)
    votes = np.bincount(zones.of_run[chosen], 2.0 * blended - 1, len(thin))
    return thin & (votes > 0)


def _join_strokes(
    zones: Zones, colors: np.ndarray, thin: np.ndarray, narrow: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Gather narrow zones of like colour that touch into one line; thin ones, even at a corner.

    Returns each zone's shape, and for each corner its (2,) pixels and the (2,) between them.
    """
    chosen = np.flatnonzero(thin[zones.of_run])
    starts, stops, width = zones.runs.starts[chosen], zones.runs.stops[chosen], zones.runs.shape[1]
    pairs, corners = [zones.touching[narrow[zones.touching].all(axis=1)]], []
    for ends, lower_ends, side in (stops - 1, starts, 1), (starts, stops - 1, -1):
        targets = ends + width + side
        lower = np.minimum(np.searchsorted(lower_ends, targets), len(chosen) - 1)
        meet = (lower_ends[lower] == targets) & (targets // width == ends // width + 1)
        pairs.append(zones.of_run[np.column_stack([chosen[meet], chosen[lower[meet]]])])
        corners.append(ends[meet, None] + np.array([0, width + side, side, width]))

    # Like colours are shades of one ink on the ground, which is the largest zone nearby.
    own, other = np.vstack([zones.touching, zones.touching[:, ::-1]]).T
    ground, areas = np.arange(len(colors)), zones.sums[:, AREA]
    for _ in range(3 if len(own) else 0):
        nearby = np.append(ground, ground[other])
        ground = nearby[largest_of_each(np.append(np.arange(len(colors)), own), areas[nearby])]
    candidates = np.vstack(pairs)
    grounds = ground[candidates]
    larger = grounds[np.arange(len(grounds)), areas[grounds].argmax(axis=1)]
    inks = colors[candidates] - colors[larger, None]
    strengths = np.linalg.norm(inks, axis=2)
    alike = (inks[:, 0] * inks[:, 1]).sum(axis=1) > 0.97 * strengths.prod(axis=1)
    alike &= strengths.min(axis=1) > 0.5 * strengths.max(axis=1)
    return join(candidates[alike], len(colors))[0], np.vstack(corners)


@kernel
def _settle(
    labels: np.ndarray,
    samples: np.ndarray,
    means: np.ndarray,
    penalty: float,
    width: int,
    queued: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Iterated conditional modes. Each change lowers one energy, so the ring `queue` runs dry."""
    first, waiting = 0, len(queue)
    while waiting:
        pixel = queue[first]
        first, waiting, queued[pixel] = (first + 1) % len(queue), waiting - 1, False
        x = pixel % width
        around = (
            pixel,
            pixel - (x > 0),
            pixel + (x < width - 1),
            pixel - width * (pixel >= width),
            pixel + width * (pixel + width < len(labels)),
        )
        best, least = labels[pixel], np.inf
        for source in around:
            label = labels[source]
            if (label == 0) | (label == _UNDECIDED):
                continue
            cost = 0.0
            for channel in range(3):
                cost += (samples[3 * pixel + channel] - means[label, channel]) ** 2
            for other in around:
                cost += penalty * ((other != pixel) & (labels[other] != label))
            if cost < least - 1e-6:
                best, least = label, cost
        if best != labels[pixel]:
            labels[pixel] = best
            for other in around:
                if labels[other] and not queued[other] and waiting < len(queue):
                    queue[(first + waiting) % len(queue)], queued[other] = other, True
                    waiting += 1


def _settle_borders(
    labels: np.ndarray, level: PyramidLevel, means: np.ndarray, noise: float
) -> None:
    """Give each border pixel the label nearby that its colour and neighbours make likeliest."""
    border = labels == _UNDECIDED
    for one, other in (np.s_[:, 1:], np.s_[:, :-1]), (np.s_[1:], np.s_[:-1]):
        differ = labels[one] != labels[other]
        border[one] |= differ
        border[other] |= differ
    if level.valid is not None:
        border &= level.valid
    penalty, queue = _SMOOTHNESS * 2 * noise / 3, np.flatnonzero(border)
    samples, width = level.rgb.reshape(-1), labels.shape[1]
    _settle(labels.ravel(), samples, means, penalty, width, border.ravel(), queue)


def _bridge(flat: np.ndarray, corners: np.ndarray) -> None:
    """A line that steps diagonally gains a pixel at each step: regions are 4-connected."""
    upper, lower, beside, below = flat[corners].T
    open_ = (upper == lower) & (beside != upper) & (below != upper) & (beside != 0)
    flat[corners[open_, 2]] = upper[open_]


def _leaves(labels: np.ndarray, means: np.ndarray) -> Leaves:
    cell = -(-max(labels.shape) // _GRID)
    runs, values = encode(labels, np.arange(0, labels.shape[1], cell))
    pieces = connected_components(runs, values)
    anchored = pieces.areas > 4 * _SPECK
    largest = largest_of_each(pieces.labels, pieces.areas)
    anchored[largest[largest >= 0]] = True
    region_of, regions, _ = join(pieces.touching, len(anchored), anchored)
    areas = np.bincount(region_of, pieces.areas)
    colors = means[pieces.labels[largest_of_each(region_of, pieces.areas)]]

    y, x = np.divmod(runs.starts, labels.shape[1])
    cells = y // cell * _GRID + x // cell
    leaves = connected_components(runs, cells * regions + region_of[pieces.of_run])
    pairs = distinct_pairs(leaves.touching)[0]
    place, region = np.divmod(leaves.labels[pairs], regions)
    contrast = np.linalg.norm(colors[region[:, 0]] - colors[region[:, 1]], axis=1)
    salience = contrast * np.sqrt(areas[region].min(axis=1) / areas.sum())
    heights = np.where(region[:, 0] == region[:, 1], -np.inf, 0.01 + np.log1p(salience) / 2)
    # Within a zone, cells join as in a quadtree.
    row, column = np.divmod(place, _GRID)
    span = 2 * (row[:, 0] ^ row[:, 1]) + 3 * (column[:, 0] ^ column[:, 1])
    order = np.lexsort((span, heights))
    return Leaves(runs, leaves.of_run, len(leaves.labels), pairs[order], heights[order])
