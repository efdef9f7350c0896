"""Regions of a photo: superpixels merged at a working resolution, then refined at the full one."""

import numpy as np

from huecut.connectivity.graphs import distinct_pairs, join, largest_of_each
from huecut.connectivity.runs import Runs, connected_components, encode
from huecut.regions.edges.classifier import fitted
from huecut.regions.edges.measuring import superpixel_graph
from huecut.regions.hierarchy.merging import Tree, meeting_steps
from huecut.regions.hierarchy.stages import merge_superpixels
from huecut.regions.hierarchy.tree import Evidence, Leaves
from huecut.regions.superpixels.pyramid import PyramidLevel, enlarged, halved
from huecut.runtime.jit import frozen

_WORKING_PIXELS, _SAMPLED_PIXELS = 200_000, 500
_LINES = 16  # one row or column in so many tells which side is lighter
_TINT_TOLERANCE = 8  # levels; JPEG leaves nearly so much


def photo_leaves(level: PyramidLevel) -> Leaves:
    levels = [level]
    while levels[-1].rgb.size > 3 * _WORKING_PIXELS:
        levels.append(halved(levels[-1]))
    working, mirror = _facing_one_way(_without_tint(levels[-1]))
    labels, graph = superpixel_graph(working)
    labels = np.ascontiguousarray(labels[mirror])
    (tree, odds), count = merge_superpixels(graph, fitted()), len(graph.regions)
    runs, values = encode(enlarged(labels, levels))
    if len(levels) == 1 and level.valid is None:
        owners, pairs, superpixel_of = values - 1, graph.pairs, np.arange(count, dtype=np.int32)
        sums, lengths = graph.regions, graph.lengths
    else:
        owners, pairs, superpixel_of = _connected(runs, values - 1, tree, count)
        # Leaves whose superpixels did not touch have even odds, along a pixel's side.
        rows = distinct_pairs(np.vstack([graph.pairs, superpixel_of.take(pairs)]))[1][len(odds) :]
        odds = np.append(odds, 1).take(rows, mode="clip")
        lengths = np.append(graph.lengths, labels.size**-0.5).take(rows, mode="clip")
        sums = graph.regions.take(superpixel_of, axis=0)
    steps = meeting_steps(tree, count, superpixel_of.take(pairs))
    order = np.argsort(steps, kind="stable")
    heights = np.append(tree.heights, tree.heights.max(initial=0))[steps[order]]
    evidence = Evidence(sums, odds[order], lengths[order])
    return Leaves(runs, owners, len(superpixel_of), pairs[order], heights, evidence)


def _facing_one_way(level: PyramidLevel) -> tuple[PyramidLevel, tuple[slice, ...]]:
    """The photo with its lighter side at the left and the top, and the index that mirrors it so.
    Ties are then broken alike in a photo and in its mirror image."""
    valid = level.valid
    rgb = level.rgb if valid is None else level.rgb * valid[..., None]
    mirror = []
    for lines in rgb.swapaxes(0, 1), rgb:
        light = sum(lines[::step, :, 1].sum(axis=0, dtype=np.int64) for step in (_LINES, -_LINES))
        places = np.arange(1 - lines.shape[1], lines.shape[1], 2)
        mirror.append(slice(None, None, -1 if places @ light > 0 else 1))
    index, mirrored = tuple(mirror), np.empty(rgb.shape, np.uint8)
    for channel in range(3):  # Several times as fast as whole pixels.
        mirrored[..., channel] = rgb[index][..., channel]
    return PyramidLevel(frozen(mirrored), None if valid is None else frozen(valid[index])), index


def _without_tint(level: PyramidLevel) -> PyramidLevel:
    """A sepia print or a single fluorescent dye as grey: its colour only repeats its lightness,
    and would count each shadow twice."""
    colors = level.rgb.reshape(-1, 3)
    if level.valid is not None:
        colors = colors.compress(level.valid.ravel(), axis=0)
    sample = colors[:: len(colors) // _SAMPLED_PIXELS | 1]
    mean = sample.mean(axis=0, dtype=np.float32)
    spreads = np.einsum("ij,ik->jk", sample - mean, sample - mean) / len(sample)
    channel = spreads.diagonal().argmax()
    variance = max(1.0, spreads[channel, channel])
    for pixels in sample, colors:  # The worst pixel decides: one small coloured thing matters.
        rest = np.subtract(pixels.T, mean[:, None], order="C")
        rest -= spreads[channel, :, None] / variance * rest[channel]
        if np.abs(rest).max() > min(_TINT_TOLERANCE, variance**0.5 / 4):
            return level
    return level._replace(rgb=frozen(level.rgb[..., [channel] * 3]))


def _connected(
    runs: Runs, superpixels: np.ndarray, tree: Tree, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Refining and masking may split a superpixel, or part two that touched. So each keeps its
    largest piece, the rest join the neighbour most akin, and only real contacts can merge.

    Returns each run's leaf, the pairs of leaves that touch, and each leaf's superpixel.
    """
    pieces = connected_components(runs, superpixels)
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
    return leaf_of.take(pieces.of_run), distinct_pairs(leaf_of.take(touching))[0], superpixel_of
