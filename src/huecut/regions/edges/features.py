"""The numbers that describe a pair of touching regions. All are logarithms."""

from collections.abc import Callable

import numpy as np

from huecut.features.pixels import CHROMA_EDGE, EDGE, GRAIN, LEVEL, LIGHT, RED, SLANT, YELLOW
from huecut.regions.edges.classifier import EdgeClassifier
from huecut.regions.edges.region_graph import (
    AREA,
    FRAME,
    HISTOGRAM_NAMES,
    HISTOGRAMS,
    PLANES,
    RegionGraph,
)
from huecut.runtime.jit import fast_kernel, kernel
from huecut.runtime.threads import parallel_map

# What is said of each region of the pair. The last is its perimeter until the pair is known.
_TRAITS = (
    *("area", "outline", "edges", "grain", "chroma edges", "stripes", "lightness", "darkness"),
    "share of the border",
)
# What is compared between the two, by its squared distance; and its columns in a descriptor.
_COMPARED = ("lightness", "chroma", "saturation", "direction", "grain", *HISTOGRAM_NAMES)
_BOUNDS = np.append([0, 1, 3, 5, 7], HISTOGRAMS - HISTOGRAMS[0] + 8).astype(np.uint32)
_STEPS = ("straightness", "lightness step", "chroma step", "texture step", "length")
_NAMES = (
    *(f"{side}'s {trait}" for side in ("smaller", "larger") for trait in _TRAITS),
    *(f"difference in {name}" for name in _COMPARED),
    *_STEPS,
)
_TRAIT_COUNT, _COMPARED_COUNT = len(_TRAITS), len(_COMPARED)
_FIRST_BIN, _FIRST_STEP, _FIRST_MEAN = int(HISTOGRAMS[0]), len(_NAMES) - len(_STEPS), len(_NAMES)
_PAIRS_A_THREAD = 1000
_FLOOR = np.float32(0.02)  # added before the logarithm: less than this is as good as nothing
_ROOT_OF_A_HALF, _LOG_OF_TWO = np.float32(0.5**0.5).view(np.int32), np.float32(np.log(2))


def feature_names(graph: RegionGraph) -> tuple[str, ...]:
    return *_NAMES, *graph.border_names


@fast_kernel
def _distances(values: np.ndarray, pairs: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    for e in range(len(pairs)):
        i, j = np.uint32(pairs[e, 0]), np.uint32(pairs[e, 1])
        for block in range(len(bounds) - 1):
            total = np.float32(0)
            for k in range(bounds[block], bounds[block + 1]):
                step = values[i, k] - values[j, k]
                total += step * step
            out[e, block] = total


def squared_distances(values: np.ndarray, pairs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """(pairs, blocks) between rows of `values`, whose columns the uint32 `bounds` part."""
    out = np.empty((len(pairs), len(bounds) - 1), np.float32)
    _distances(values, pairs, bounds, out)
    return out


@kernel
def _describe(
    regions: np.ndarray, perimeters: np.ndarray, traits: np.ndarray, descriptors: np.ndarray
) -> None:
    for r in range(len(regions)):
        sums, own, compared = regions[r], traits[r], descriptors[r]
        share = np.float32(1) / sums[AREA]
        light, edges = sums[PLANES + LIGHT] * share, sums[PLANES + EDGE] * share + 0.05
        grain = sums[PLANES + GRAIN] * share + 0.03
        level, slant = sums[PLANES + LEVEL] * share / edges, sums[PLANES + SLANT] * share / edges
        own[0], own[1] = 1000 * sums[AREA], (perimeters[r] + sums[FRAME]) * np.sqrt(share)
        own[2], own[3], own[4] = edges, grain, sums[PLANES + CHROMA_EDGE] * share + 0.03
        own[5], own[6] = np.sqrt(level * level + slant * slant) + 0.1, light + 30
        own[7], own[8] = 130 - light, perimeters[r] / 10
        red, yellow = sums[PLANES + RED] * share / 5, sums[PLANES + YELLOW] * share / 5
        shade = 60 / (light + 16)  # Chroma relative to lightness is the same in shade.
        compared[0], compared[1], compared[2] = light / 10, red, yellow
        compared[3], compared[4] = red * shade, yellow * shade
        compared[5], compared[6], compared[7] = 2 * level, 2 * slant, 2 * np.log(grain)
        counts, roots = sums[_FIRST_BIN:], compared[8:]
        for k in range(len(roots)):  # for Hellinger's distance
            roots[k] = np.sqrt(counts[k] * share)


@kernel
def _assemble(
    pairs: np.ndarray,
    traits: np.ndarray,
    distances: np.ndarray,
    steps: np.ndarray,
    borders: np.ndarray,
    out: np.ndarray,
) -> None:
    for e in range(len(pairs)):
        length, swapped = borders[e, 0], traits[pairs[e, 0], 0] > traits[pairs[e, 1], 0]
        for side in range(2):
            r, first = np.uint32(pairs[e, side ^ swapped]), side * _TRAIT_COUNT
            for k in range(_TRAIT_COUNT - 1):
                out[e, first + k] = traits[r, k]
            out[e, first + _TRAIT_COUNT - 1] = length / traits[r, _TRAIT_COUNT - 1]
        for k in range(_COMPARED_COUNT):
            out[e, 2 * _TRAIT_COUNT + k] = distances[e, k]
        # Steps that keep their sign along the border mark an object; those of texture cancel.
        mean, step = np.float32(1) / length, steps[e]
        out[e, _FIRST_STEP] = np.sqrt(step[0] * step[0] + step[1] * step[1]) * mean + 0.1
        out[e, _FIRST_STEP + 1] = abs(step[2]) * mean + 0.5
        out[e, _FIRST_STEP + 2] = np.sqrt(step[3] * step[3] + step[4] * step[4]) * mean + 0.2
        out[e, _FIRST_STEP + 3] = abs(step[5]) * mean + 0.05
        out[e, _FIRST_STEP + 4] = 100 * length
        for k in range(borders.shape[1] - 1):
            out[e, _FIRST_MEAN + k] = borders[e, k + 1] * mean


@kernel
def _take_logarithms(values: np.ndarray) -> None:
    """Of each plus the floor, to five places. This vectorises, at several times NumPy's speed."""
    one = np.float32(1)
    for i in range(len(values)):
        bits = np.float32(values[i] + _FLOOR).view(np.int32)
        exponent = np.int32(bits - _ROOT_OF_A_HALF) >> 23
        mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
        ratio = (mantissa - one) / (mantissa + one)
        square = ratio * ratio
        series = np.float32(2) + square * (np.float32(2 / 3) + square * np.float32(0.41))
        values[i] = ratio * series + np.float32(np.int32(exponent)) * _LOG_OF_TWO


def _describer(graph: RegionGraph) -> Callable[[slice], np.ndarray]:
    """What gives the features of some of the graph's pairs."""
    regions, pairs, steps, borders, names = graph
    perimeters = np.bincount(pairs.ravel(), graph.lengths.repeat(2), len(regions))
    traits = np.empty((len(regions), _TRAIT_COUNT), np.float32)
    descriptors = np.empty((len(regions), _BOUNDS[-1]), np.float32)
    _describe(regions, perimeters, traits, descriptors)

    def features(rows: slice) -> np.ndarray:
        distances = squared_distances(descriptors, pairs[rows], _BOUNDS)
        out = np.empty((len(distances), _FIRST_MEAN + len(names)), np.float32)
        _assemble(pairs[rows], traits, distances, steps[rows], borders[rows], out)
        _take_logarithms(out.ravel())
        return out

    return features


def pair_features(graph: RegionGraph) -> np.ndarray:
    """(pairs, features) float32, in the order of `feature_names`."""
    return _describer(graph)(slice(None))


def classified(graph: RegionGraph, classifier: EdgeClassifier) -> np.ndarray:
    """`classifier` of the `pair_features`, on two threads if they are many."""
    features, half = _describer(graph), len(graph.pairs) // 2
    if half < _PAIRS_A_THREAD:
        return classifier(features(slice(None)))
    halves = slice(half), slice(half, None)
    return np.concatenate(parallel_map(lambda rows: classifier(features(rows)), halves))
