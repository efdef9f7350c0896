"""From a photo's pixels to the graph of its superpixels. `region_graph` names the columns."""

from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import add_rows, distinct_pairs
from huecut.features.codebook import Codebook, code_histograms, fit_codebook, spread_to_companions
from huecut.features.filters import halve
from huecut.features.pixels import (
    CHROMA_EDGE,
    EDGE,
    GRAIN,
    LEVEL,
    RED,
    TEXTURE_BINS,
    WIDE_EDGES,
    YELLOW,
    WideFeatures,
    fine_features,
    texture_bins,
    wide_features,
)
from huecut.regions.edges.region_graph import AREA, FRAME, HISTOGRAMS, PLANES, RegionGraph, X, Y
from huecut.regions.superpixels.pyramid import PyramidLevel, filled
from huecut.regions.superpixels.watershed import group_basins, watershed
from huecut.runtime.jit import kernel
from huecut.runtime.threads import both

_USUAL_PIXELS, _LEAST_SCALE = 481 * 321, 0.4
_SUPERPIXEL_COST = 200.0  # see `group_basins`; this leaves about 1,400
_BORDER_NAMES = (
    *("edge along the border", "edge", "grain", "chroma edge", "gaps", "edge above those nearby"),
    *WIDE_EDGES,
)
_FIRST_BIN = int(HISTOGRAMS[0])
_PLANES, _WIDE_EDGES = 8, len(WIDE_EDGES)


class _Sides(NamedTuple):
    """Where different labels meet. Side 2p is right of pixel p, and side 2p + 1 below it."""

    sides: np.ndarray
    pairs: np.ndarray  # the distinct pairs of labels, from 0
    rows: np.ndarray  # each side's row of `pairs`


def superpixel_graph(level: PyramidLevel) -> tuple[np.ndarray, RegionGraph]:
    """(H, W) uint16 superpixels from 1, and their graph, in which each is its label less one."""
    scale = max(_LEAST_SCALE, (level.rgb.size / 3 / _USUAL_PIXELS) ** 0.5)
    fine = fine_features(filled(level), scale)

    def coded() -> tuple[np.ndarray, Codebook]:
        lab = halve(fine.planes[:3])
        return lab, fit_codebook(lab.reshape(3, -1))

    # The two jobs of each pair take about equally long.
    (basins, count), (lab, codebook) = both(
        lambda: watershed(fine.relief, level.valid, scale), coded
    )
    sums, sides = both(
        lambda: _basin_sums(basins, count, fine.planes, texture_bins(fine, scale)),
        lambda: _sides(basins),
    )
    wide, grouped = both(
        lambda: wide_features(fine, lab, scale), lambda: _grouped(basins, sums, sides, scale)
    )
    labels, sums, sides = grouped
    regions, border_sums = both(
        lambda: _with_colors(sums, labels, codebook),
        lambda: _border_sums(labels, sides, fine.planes, wide, scale),
    )
    graph = RegionGraph(regions, sides.pairs, *border_sums, _BORDER_NAMES)

    # The picture's own contrast, colourfulness and size set the scale for every other feature.
    areas, chroma = regions[:, :1], regions[:, PLANES + RED : PLANES + YELLOW + 1]
    spread = (areas * np.square(chroma / areas - chroma.sum(axis=0) / areas.sum())).sum()
    overall = {
        "image's contrast": regions[:, PLANES + EDGE].sum() / areas.sum(),
        "image's colourfulness": (spread / areas.sum()) ** 0.5 / 10,
        "image's size": scale,
    }
    return labels, graph.with_features(overall)


@kernel
def _sum_pixels(
    labels: np.ndarray, planes: np.ndarray, textures: np.ndarray, sums: np.ndarray
) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            row = np.uint32(labels[y, x])
            sums[row, AREA] += np.float32(1)
            sums[row, X] += np.float32(x)
            sums[row, Y] += np.float32(y)
            for k in range(_PLANES):
                sums[row, PLANES + k] += planes[k, y, x]
            for k in range(2):
                column = np.uint32(_FIRST_BIN + k * TEXTURE_BINS + textures[k, y, x])
                sums[row, column] += np.float32(1)


def _basin_sums(
    basins: np.ndarray, count: int, planes: np.ndarray, textures: np.ndarray
) -> np.ndarray:
    sums = np.zeros((count + 1, HISTOGRAMS[2]), np.float32)
    _sum_pixels(basins, planes, textures, sums)
    frame = np.concatenate([basins[0], basins[-1], basins[:, 0], basins[:, -1]])
    sums[:, FRAME] = np.bincount(frame, minlength=count + 1) * basins.size**0.5
    for column, side in zip((Y, X), basins.shape, strict=True):  # from 0 to 1 across the image
        sums[:, column] = (sums[:, column] + sums[:, AREA] / 2) / side
    return sums[1:]


def _grouped(
    basins: np.ndarray, sums: np.ndarray, sides: _Sides, scale: float
) -> tuple[np.ndarray, np.ndarray, _Sides]:
    """The labels, sums and sides of the superpixels, from those of the basins."""
    colors = sums.take([AREA, PLANES, PLANES + RED, PLANES + YELLOW], axis=1)
    colors[:, 2:] *= 2
    groups, count = group_basins(sides.pairs, colors, _SUPERPIXEL_COST * scale**2)
    labels = np.append(0, groups + 1).astype(np.uint16).take(basins)
    pairs, rows = distinct_pairs(groups.take(sides.pairs))
    return labels, add_rows(sums, groups, count), _Sides(sides.sides, pairs, rows.take(sides.rows))


def _with_colors(sums: np.ndarray, labels: np.ndarray, codebook: Codebook) -> np.ndarray:
    sums *= np.float32(1 / labels.size)
    owners = np.subtract(labels[::2, ::2], 1, dtype=np.int32).ravel()
    shares, areas = code_histograms(codebook, owners, len(sums)), sums[:, :1]
    return np.hstack([sums, spread_to_companions(shares, areas.T) * areas, shares * areas])


def _sides(labels: np.ndarray) -> _Sides:
    flat, width = labels.ravel(), labels.shape[1]
    differs = np.zeros((2, len(flat)), np.bool_)
    np.not_equal(flat[:-1], flat[1:], out=differs[0, :-1])
    np.not_equal(flat[:-width], flat[width:], out=differs[1, :-width])
    differs[0, width - 1 :: width] = False
    right, below = map(np.flatnonzero, differs)
    sides, ends = np.append(2 * right, 2 * below + 1), np.empty((len(right) + len(below), 2), "i4")
    ends[:, 0], ends[:, 1] = flat.take(sides >> 1), flat.take(np.append(right + 1, below + width))
    if not ends.all():
        inside = (ends[:, 0] > 0) & (ends[:, 1] > 0)
        sides, ends = sides[inside], ends[inside]
    pairs, rows = distinct_pairs(ends)
    return _Sides(sides, pairs - 1, rows)


@kernel
def _sum_sides(
    labels: np.ndarray,
    sides: np.ndarray,
    rows: np.ndarray,
    planes: np.ndarray,
    wide: WideFeatures,
    reach: int,
    steps: np.ndarray,
    borders: np.ndarray,
) -> None:
    height, width = labels.shape
    values, edges = wide
    for i in range(len(sides)):
        pixel, down, row = np.uint32(sides[i] >> 1), sides[i] & 1, np.uint32(rows[i])
        y = np.uint32(pixel // np.uint32(width))
        x, right = np.uint32(pixel - y * width), 1 - down
        v, u = np.uint32(y + down), np.uint32(x + right)
        sign = np.float32(1 if labels[y, x] < labels[v, u] else -1)
        top, bottom = max(v - reach * down, 0) >> 1, min(v + reach * down, height - 1) >> 1
        first, last = max(u - reach * right, 0) >> 1, min(u + reach * right, width - 1) >> 1
        steps[row, np.uint32(down)] += sign
        for k in range(4):
            after = values[k, np.uint32(bottom), np.uint32(last)]
            steps[row, 2 + k] += sign * (after - values[k, np.uint32(top), np.uint32(first)])
        borders[row, 0] += np.float32(1)
        borders[row, 1] += planes[EDGE, y, x] + np.float32(down - right) * planes[LEVEL, y, x]
        edge = max(planes[EDGE, y, x], planes[EDGE, v, u])
        chroma_edge = max(planes[CHROMA_EDGE, y, x], planes[CHROMA_EDGE, v, u])
        borders[row, 2] += edge
        borders[row, 3] += max(planes[GRAIN, y, x], planes[GRAIN, v, u])
        borders[row, 4] += chroma_edge
        borders[row, 5] += np.float32(1) / (edge + chroma_edge + chroma_edge + np.float32(0.3))
        borders[row, 6] += edge / (edges[_WIDE_EDGES - 1, v >> 1, u >> 1] + np.float32(0.5))
        for k in range(_WIDE_EDGES):
            borders[row, 7 + k] += edges[k, v >> 1, u >> 1]


def _border_sums(
    labels: np.ndarray, sides: _Sides, planes: np.ndarray, wide: WideFeatures, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    steps = np.zeros((len(sides.pairs), 6), np.float32)
    borders = np.zeros((len(sides.pairs), 1 + len(_BORDER_NAMES)), np.float32)
    kept = np.flatnonzero(sides.rows >= 0)
    places, rows = sides.sides.take(kept), sides.rows.take(kept)
    _sum_sides(labels, places, rows, planes, wide, round(4 * scale), steps, borders)
    unit = np.float32(labels.size**-0.5)
    return steps * unit, borders * unit
