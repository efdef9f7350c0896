"""From the graph of superpixels to a tree, in two stages.

Borders are judged in context, and small regions then merge by the mean of those verdicts. That is
quick, and unlike a classifier that judges each new pair afresh, it does not turn a slight change of
the image into a different tree. Only the last few hundred regions are judged afresh.
"""

import numpy as np

from huecut.regions.edges.classifier import EdgeClassifier, Fitted
from huecut.regions.edges.context import (
    AMONG_REGIONS,
    AMONG_SUPERPIXELS,
    with_context,
    with_strength,
)
from huecut.regions.edges.features import classified
from huecut.regions.edges.region_graph import RegionGraph
from huecut.regions.edges.setting import with_setting
from huecut.regions.hierarchy.merging import Merger, Tree

EARLY_FEATURES = ("fine strength", "harmonic mean of the areas")
LATE_PAIRS = 800  # about 300 regions


def merge_superpixels(graph: RegionGraph, fitted: Fitted) -> tuple[Tree, np.ndarray]:
    """The hierarchy, with the default cut at height 0, and each border's odds on its own."""
    merger, odds = Merger(graph), np.empty(0)
    if len(graph.pairs):
        graph = judged(in_fine_context(graph, fitted.local), fitted.fine)
        merger, odds = merged_early(graph, fitted.early), graph.mean("fine strength") ** 2
    if len(merger.graph.pairs):
        merger.graph = in_coarse_context(merger.graph, fitted.coarse)
        merger.merge(lambda now: classified(with_setting(now), fitted.late))
    tree = merger.tree()
    return tree._replace(heights=tree.heights - fitted.cut), odds


def in_fine_context(graph: RegionGraph, local: EdgeClassifier) -> RegionGraph:
    log_odds = classified(graph, local)
    return with_strength(with_context(graph, log_odds, AMONG_SUPERPIXELS), log_odds, "local")


def judged(graph: RegionGraph, fine: EdgeClassifier) -> RegionGraph:
    return with_strength(graph, classified(graph, fine), "fine")


def bare(graph: RegionGraph) -> RegionGraph:
    """A `judged` graph with only what `early_features` needs, which is quicker to contract."""
    columns = [0, 1 + graph.border_names.index(EARLY_FEATURES[0])]
    areas, borders = graph.regions[:, :1].copy(), graph.borders.take(columns, axis=1)
    return RegionGraph(areas, graph.pairs, graph.steps[:, :0].copy(), borders, EARLY_FEATURES[:1])


def early_features(graph: RegionGraph) -> np.ndarray:
    """(pairs, 2) float32 of a `bare` graph."""
    one, other = graph.regions[:, 0].take(graph.pairs.T)
    return np.log(
        np.array([graph.borders[:, 1] / graph.lengths, 2 * one * other / (one + other)])
    ).T


def merged_early(graph: RegionGraph, early: EdgeClassifier) -> Merger:
    merger = Merger(bare(graph))
    merger.merge(lambda now: early(early_features(now)), until=LATE_PAIRS)
    merger.graph = graph.contracted(merger.groups, len(merger.graph.regions))
    return merger


def in_coarse_context(graph: RegionGraph, coarse: EdgeClassifier) -> RegionGraph:
    log_odds = classified(graph, coarse)
    return with_strength(with_context(graph, log_odds, AMONG_REGIONS), log_odds, "coarse")
