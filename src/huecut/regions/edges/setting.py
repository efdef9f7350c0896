"""How two large regions stand in the whole image, which changes with every merge round them.

A thing lies towards the middle, looks unlike the frame, and has a strong outline all round.
"""

import numpy as np

from huecut.features.codebook import CODES
from huecut.features.pixels import TEXTURE_BINS
from huecut.regions.edges.region_graph import AREA, FRAME, HISTOGRAMS, RegionGraph, X, Y
from huecut.runtime.jit import fast_kernel

_ELSEWHERE = "coarse strength", "coarse far gap"  # along the rest of a region's outline
_TRAITS = (
    *("distance from the middle", "difference from the frame", "share of the frame"),
    *("variety of colours", "variety of gradients"),
    *(f"{name} elsewhere" for name in _ELSEWHERE),
)
_NAMES = (
    *(f"{side}'s {trait}" for side in ("smaller", "larger") for trait in _TRAITS),
    *("distance", "colours that are theirs alone"),
)
_GRADIENTS, _COLORS, _TRAIT_COUNT = int(HISTOGRAMS[0]), int(HISTOGRAMS[4]), len(_TRAITS)


@fast_kernel
def _describe(
    regions: np.ndarray, overall: np.ndarray, traits: np.ndarray, rarities: np.ndarray
) -> None:
    """`overall` starts at nearly 0, and gathers the colours of the image and of its frame."""
    frame = np.float32(1e-9)
    for r in range(len(regions)):
        frame += regions[r, FRAME]
        along = regions[r, FRAME] / regions[r, AREA]
        for k in range(CODES):
            overall[0, k] += regions[r, _COLORS + k]
            overall[1, k] += regions[r, _COLORS + k] * along
    for r in range(len(regions)):
        share = np.float32(1) / regions[r, AREA]
        alike = colors = gradients = np.float32(0)
        for k in range(CODES):
            part = regions[r, _COLORS + k] * share
            colors += np.sqrt(part)
            alike += np.sqrt(part * overall[1, k] / frame)
            rarities[r, k] = part / np.sqrt(overall[0, k])
        for k in range(TEXTURE_BINS):
            gradients += np.sqrt(regions[r, _GRADIENTS + k] * share)
        x, y = regions[r, X] * share, regions[r, Y] * share
        traits[r, 0], traits[r, 1] = 0.05 + (x - 0.5) ** 2 + (y - 0.5) ** 2, 1.001 - alike
        traits[r, 2] = 0.1 + regions[r, FRAME] * np.sqrt(share)
        traits[r, 3], traits[r, 4], traits[r, 5], traits[r, 6] = colors**2, gradients**2, x, y


@fast_kernel
def _assemble(
    regions: np.ndarray,
    pairs: np.ndarray,
    traits: np.ndarray,
    rarities: np.ndarray,
    along: np.ndarray,
    outlines: np.ndarray,
    out: np.ndarray,
) -> None:
    """`along` holds each border's length and sums, and `outlines` gathers each region's."""
    for e in range(len(pairs)):
        for k in range(3):
            outlines[pairs[e, 0], k] += along[e, k]
            outlines[pairs[e, 1], k] += along[e, k]
    for e in range(len(pairs)):
        a, b, length = pairs[e, 0], pairs[e, 1], along[e, 0]
        for side in range(2):
            r, first = pairs[e, side ^ (regions[a, AREA] > regions[b, AREA])], side * _TRAIT_COUNT
            for k in range(5):
                out[e, first + k] = length * traits[r, k]
            rest = length / (outlines[r, 0] - length + 0.01)
            for k in range(1, 3):
                out[e, first + 4 + k] = (outlines[r, k] - along[e, k] + 0.002) * rest
        apart = (traits[a, 5] - traits[b, 5]) ** 2 + (traits[a, 6] - traits[b, 6]) ** 2
        shared = np.float32(0)
        for k in range(CODES):
            shared += rarities[a, k] * rarities[b, k]
        out[e, -2] = length * np.sqrt(apart / (regions[a, AREA] + regions[b, AREA]))
        out[e, -1] = length * shared


def with_setting(graph: RegionGraph) -> RegionGraph:
    """The graph with more features, which hold only until it is next contracted."""
    regions, pairs, steps, borders, names = graph
    traits, rarities = (np.empty((len(regions), k), np.float32) for k in (7, CODES))
    _describe(regions, np.full((2, CODES), 1e-9, np.float32), traits, rarities)
    along = borders.take([0, *(1 + names.index(name) for name in _ELSEWHERE)], axis=1)
    out = np.empty((len(pairs), len(_NAMES)), np.float32)
    _assemble(regions, pairs, traits, rarities, along, np.zeros((len(regions), 3)), out)
    return RegionGraph(regions, pairs, steps, np.concatenate([borders, out], 1), names + _NAMES)
