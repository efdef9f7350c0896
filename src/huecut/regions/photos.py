"""Regions of a photo: superpixels merged at a working resolution, then refined at the full one."""

import numpy as np

from huecut.regions.context import with_context
from huecut.regions.cues import measure_pixels
from huecut.regions.features import LARGER_AREA, SMALLER_AREA, pair_features
from huecut.regions.graphs import distinct_pairs, join, largest_of_each
from huecut.regions.hierarchy import Leaves
from huecut.regions.merging import Tree, meeting_steps, merge_regions
from huecut.regions.odds import Fitted, fitted
from huecut.regions.pyramid import Level, enlarged, filled, halved
from huecut.regions.region_graph import RegionGraph, measure_regions
from huecut.regions.runs import connected_pieces, encode
from huecut.regions.superpixels import superpixels

_USUAL_PIXELS, _WORKING_PIXELS = 481 * 321, 200_000
_LEAST_SCALE = 0.4
_CELL = 10


def photo_leaves(level: Level) -> Leaves:
    levels = [level]
    while levels[-1].rgb.size > 3 * _WORKING_PIXELS:
        levels.append(halved(levels[-1]))
    labels, graph = superpixel_graph(levels[-1])
    tree = merge_superpixels(graph, fitted())
    return _leaves(enlarged(labels.astype(np.uint16), levels), tree, len(graph.regions))


def superpixel_graph(level: Level) -> tuple[np.ndarray, RegionGraph]:
    """(H, W) superpixels from 1, and their graph, in which each is its label less one."""
    scale = max(_LEAST_SCALE, (level.rgb.size / 3 / _USUAL_PIXELS) ** 0.5)
    cues = measure_pixels(filled(level), scale)
    labels, count = superpixels(cues.relief, level.valid, round(_CELL * scale))
    return labels, measure_regions(labels, count, cues, scale)


def merge_cost(features: np.ndarray, constants: Fitted) -> np.ndarray:
    size = -np.logaddexp(-features[SMALLER_AREA], -features[LARGER_AREA])  # ln(AB / (A + B))
    return constants.merge(features) + constants.size_weight * size - constants.cut


def merge_superpixels(graph: RegionGraph, constants: Fitted) -> Tree:
    """The hierarchy, with the default cut at height 0."""
    if len(graph.pairs):
        graph = with_context(graph, constants.boundary(pair_features(graph)))
    return merge_regions(graph, lambda now: merge_cost(pair_features(now), constants))


def _leaves(labels: np.ndarray, tree: Tree, count: int) -> Leaves:
    """Refining and masking may split a superpixel, or part two that touched. So each keeps its
    largest piece, the rest join the neighbour most akin, and only real contacts can merge."""
    runs, values = encode(labels)
    pieces = connected_pieces(runs, values - 1)
    touching = distinct_pairs(pieces.touching)[0]
    largest = largest_of_each(pieces.labels, pieces.areas)
    largest = largest[largest >= 0]
    anchored = np.zeros(len(pieces.labels), np.bool_)
    anchored[largest] = True
    loose = touching[~(anchored[touching[:, 0]] & anchored[touching[:, 1]])]
    order = np.argsort(meeting_steps(tree, count, pieces.labels[loose]), kind="stable")
    leaf_of, leaves, _ = join(loose[order], len(anchored), anchored)

    superpixel_of = np.zeros(leaves, np.int32)  # A leaf with no anchor is an island.
    superpixel_of[leaf_of[largest]] = pieces.labels[largest]
    pairs = distinct_pairs(leaf_of.take(touching))[0]
    steps = meeting_steps(tree, count, superpixel_of.take(pairs))
    order = np.argsort(steps, kind="stable")
    heights = np.append(tree.heights, tree.heights.max(initial=0))[steps[order]]
    return Leaves(runs, leaf_of.take(pieces.of_run), leaves, pairs[order], heights)
