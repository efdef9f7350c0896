"""The numbers that describe a pair of touching regions. `region_graph` names the columns."""

from collections.abc import Callable

import numpy as np

from huecut.regions.edges.region_graph import HISTOGRAMS, RegionGraph
from huecut.runtime.jit import fast_kernel
from huecut.runtime.threads import parallel_map

# A region's traits. The first `_POSITIVE` are features as logarithms.
_AREA, _OUTLINE, _LIGHT_SPREAD, _COLOR_SPREAD, _FINE, _GRAIN, _TINT, _WIDE, _STRIPES = range(9)
_LEVEL, _SLANT, _LIGHT, _RED, _YELLOW, _X, _Y = range(9, 16)
_POSITIVE = 9
# A border's columns; the steps are three each.
_FINE_STEP, _WIDE_STEP, _LENGTH, _LEVEL_LENGTH, _FIRST_CUE = 2, 5, 8, 9, 10
# Rows of features: those that are not logarithms, the smaller region's traits, the larger's, and
# comparisons of the two. Then one for each histogram, and one for each of the border's cues.
_SMALLER, _LARGER, _COMPARISONS, _DISTANCES = 5, 14, 23, 39
_BOUNDS = (HISTOGRAMS - HISTOGRAMS[0]).astype(np.uint64)
_WORTH_TWO_THREADS = 1500  # pairs
_ONE, _TINY = np.float32(1), np.float32(0.02)


@fast_kernel
def _describe(
    regions: np.ndarray,
    pairs: np.ndarray,
    borders: np.ndarray,
    first: int,
    perimeters: np.ndarray,
    traits: np.ndarray,
    roots: np.ndarray,
) -> None:
    """Fill in each region's perimeter, its traits, and the roots of its histograms' shares."""
    for e in range(len(pairs)):
        perimeters[pairs[e, 0]] += borders[e, _LENGTH]
        perimeters[pairs[e, 1]] += borders[e, _LENGTH]
    for r in range(len(regions)):
        sums, own = regions[r], traits[r]
        area, frame, share = sums[0], sums[1], _ONE / sums[0]
        light, red, yellow = sums[4] * share, sums[5] * share, sums[6] * share
        light2, chroma2, fine, level, slant = sums[7], sums[8], sums[9], sums[10], sums[11]
        grain, tint, wide = sums[12], sums[13], sums[14]
        own[_AREA] = area
        own[_OUTLINE] = (perimeters[r] + frame) * np.sqrt(share)
        own[_LIGHT_SPREAD] = abs(light2 * share - light * light) + 1
        own[_COLOR_SPREAD] = abs(chroma2 * share - red * red - yellow * yellow) + 0.5
        own[_FINE], own[_GRAIN] = fine * share + 0.05, grain * share + 0.05
        own[_TINT], own[_WIDE] = tint * share + 0.05, wide * share + 0.1
        own[_LEVEL], own[_SLANT] = level * share / own[_FINE], slant * share / own[_FINE]
        own[_STRIPES] = np.sqrt(own[_LEVEL] ** 2 + own[_SLANT] ** 2) + 0.1
        own[_LIGHT], own[_RED], own[_YELLOW] = light, red, yellow
        own[_X], own[_Y] = sums[2] * share, sums[3] * share
        counts, root = sums[first:], roots[r]
        for k in range(len(root)):
            root[k] = np.sqrt(counts[k] * share)


@fast_kernel
def _norm(x: float, y: float) -> float:
    return np.sqrt(x * x + y * y)


@fast_kernel
def _compare(
    pairs: np.ndarray,
    borders: np.ndarray,
    perimeters: np.ndarray,
    traits: np.ndarray,
    roots: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    for e in range(len(pairs)):
        i, j = np.uint32(pairs[e, 0]), np.uint32(pairs[e, 1])
        if traits[i, _AREA] > traits[j, _AREA]:
            i, j = j, i
        small, large, border = traits[i], traits[j], borders[e]
        mean = _ONE / border[_LENGTH]
        out[0, e], out[1, e], out[2, e] = small[_LEVEL], large[_LEVEL], border[_LEVEL_LENGTH] * mean
        out[3, e], out[4, e] = small[_LIGHT], large[_LIGHT]
        for k in range(_POSITIVE):
            out[_SMALLER + k, e], out[_LARGER + k, e] = small[k], large[k]

        row = _COMPARISONS
        a1, b1, a2, b2 = small[_RED], small[_YELLOW], large[_RED], large[_YELLOW]
        shade1, shade2 = 60 / (small[_LIGHT] + 16), 60 / (large[_LIGHT] + 16)
        apart = (small[_X] - large[_X]) ** 2 + (small[_Y] - large[_Y]) ** 2
        out[row, e] = border[_LENGTH] / perimeters[i]
        out[row + 1, e] = border[_LENGTH] / perimeters[j]
        out[row + 2, e] = border[_LENGTH]
        out[row + 3, e] = apart / (small[_AREA] + large[_AREA]) + _TINY
        out[row + 4, e] = _norm(border[0], border[1]) * mean + 0.1  # how straight the border is
        out[row + 5, e] = abs(small[_LIGHT] - large[_LIGHT]) + 1
        out[row + 6, e] = _norm(a1 - a2, b1 - b2) + 0.5
        # Differences of colour that shade cannot explain: relative to lightness, and of hue.
        out[row + 7, e] = _norm(a1 * shade1 - a2 * shade2, b1 * shade1 - b2 * shade2) + 0.5
        out[row + 8, e] = abs(a1 * b2 - b1 * a2) / (_norm(a1, b1) + _norm(a2, b2) + _ONE) + 0.2
        out[row + 9, e] = _norm(small[_LEVEL] - large[_LEVEL], small[_SLANT] - large[_SLANT]) + 0.05
        for k, trait in enumerate((_GRAIN, _WIDE)):
            change = abs(small[trait] - large[trait]) / (small[trait] + large[trait])
            out[row + 10 + k, e] = change + _TINY
        # Steps that keep their sign along the border mark an object; those of texture cancel.
        for k, step in enumerate((_FINE_STEP, _WIDE_STEP)):
            out[row + 12 + 2 * k, e] = abs(border[step]) * mean + 0.05
            out[row + 13 + 2 * k, e] = _norm(border[step + 1], border[step + 2]) * mean + _TINY

        row = _DISTANCES
        for k in range(len(bounds) - 1):
            shared = np.float32(0)
            for column in range(bounds[k], bounds[k + 1]):
                shared += roots[i, column] * roots[j, column]
            out[row + k, e] = abs(_ONE - shared) + np.float32(0.005)  # squared Hellinger distance
        row += len(bounds) - 1
        for k in range(len(border) - _FIRST_CUE):
            out[row + k, e] = border[_FIRST_CUE + k] * mean + _TINY


def pair_features(graph: RegionGraph, use: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`use` of the pairs' (features, pairs) float32, in halves if many, joined again."""
    regions, pairs, borders = graph
    perimeters = np.zeros(len(regions), np.float32)
    traits = np.empty((len(regions), _Y + 1), np.float32)
    roots = np.empty((len(regions), _BOUNDS[-1]), np.float32)
    _describe(*graph, HISTOGRAMS[0], perimeters, traits, roots)
    count = _DISTANCES + len(_BOUNDS) - 1 + borders.shape[1] - _FIRST_CUE

    def use_piece(piece: slice) -> np.ndarray:
        out = np.empty((count, len(pairs[piece])), np.float32)
        _compare(pairs[piece], borders[piece], perimeters, traits, roots, _BOUNDS, out)
        np.log(out[_SMALLER:], out=out[_SMALLER:])
        return use(out)

    if len(pairs) < _WORTH_TWO_THREADS:
        return use_piece(np.s_[:])
    halves = np.s_[: len(pairs) // 2], np.s_[len(pairs) // 2 :]
    return np.concatenate(parallel_map(use_piece, halves), axis=-1)
