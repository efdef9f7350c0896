"""Merge a graph's regions in rounds: price every pair, then join the cheapest that do not clash."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from huecut.regions.edges.region_graph import RegionGraph
from huecut.runtime.jit import kernel

Cost = Callable[[RegionGraph], np.ndarray]
_GROWTH = 0.25  # a region that has grown by more in a round waits to be priced again
# A pair that is dearer than the cheapest by this much in log odds waits too, unless it is itself
# sure. Otherwise the pieces of a backdrop would swallow its things while they wait for one another.
_SPREAD, _SURE = 1.0, -1.0


class Tree(NamedTuple):
    """Merges in order. Each region is named after one of the first regions in it."""

    merges: np.ndarray  # (k, 2) int32: the first is absorbed by the second, which keeps its name
    heights: np.ndarray  # (k,) rising: the dearest merge that each one rests on


@kernel
def _join_cheapest(
    pairs: np.ndarray,
    cheapest: np.ndarray,
    costs: np.ndarray,
    regions: np.ndarray,
    names: np.ndarray,
    tops: np.ndarray,
    groups: np.ndarray,
    grown: np.ndarray,
    merges: np.ndarray,
    heights: np.ndarray,
) -> int:
    """Fills `groups`, packs `names` and `tops` to match, and returns the number of merges."""
    done = 0
    for e in cheapest:
        small, large = pairs[e, 0], pairs[e, 1]
        if regions[small, 0] > regions[large, 0]:
            small, large = large, small
        if grown[small] == 0 and 0 <= grown[large] <= _GROWTH * regions[large, 0]:
            groups[small], grown[small] = large, -1
            grown[large] += regions[small, 0]
            tops[large] = heights[done] = max(tops[large], tops[small], costs[e])
            merges[done, 0], merges[done, 1] = names[small], names[large]
            done += 1
    count = 0
    for r in range(len(groups)):
        if grown[r] >= 0:
            groups[r], names[count], tops[count] = count, names[r], tops[r]
            count += 1
    for r in range(len(groups)):
        if grown[r] < 0:
            groups[r] = groups[groups[r]]
    return done


class Merger:
    """The merging of a graph's regions, which can pause so that its `graph` gains features."""

    def __init__(self, graph: RegionGraph) -> None:
        count = len(graph.regions)
        self.graph = graph
        self.groups = np.arange(count, dtype=np.int32)  # where each first region is in `graph`
        self._names, self._tops = np.arange(count, dtype=np.int32), np.full(count, -np.inf)
        self._merges, self._heights = np.empty((count, 2), np.int32), np.empty(count)
        self._done = 0

    def merge(self, cost: Cost, until: int = 0) -> None:
        """Merge until no more than `until` pairs touch."""
        while len(self.graph.pairs) > until:
            graph, done = self.graph, self._done
            costs, count = cost(graph), len(graph.regions)
            # Pairs tried, for each region. Early merges are easy; late ones are taken more slowly.
            share = 1 if count > 300 else 0.6 if count > 80 else 0.3
            cheapest = np.argsort(costs)[: max(1, int(share * count))]
            cheapest = cheapest[costs[cheapest] <= max(costs[cheapest[0]] + _SPREAD, _SURE)]
            groups, grown = np.empty(count, np.int32), np.zeros(count)
            found = self._merges[done:], self._heights[done:]
            state = self._names, self._tops, groups, grown, *found
            joined = _join_cheapest(graph.pairs, cheapest, costs, graph.regions, *state)
            self.graph, self._done = graph.contracted(groups, count - joined), done + joined
            self.groups = groups.take(self.groups)

    def tree(self) -> Tree:
        order = np.argsort(self._heights[: self._done], kind="stable")
        return Tree(self._merges[order], self._heights[order])


@kernel
def _meeting_steps(
    pairs: np.ndarray, parents: np.ndarray, absorbed_at: np.ndarray, never: int, out: np.ndarray
) -> None:
    for i in range(len(pairs)):
        a, b, step = pairs[i, 0], pairs[i, 1], -1
        while a != b and step != never:
            if absorbed_at[a] > absorbed_at[b]:
                a, b = b, a
            a, step = parents[a], absorbed_at[a]
        out[i] = step


def meeting_steps(tree: Tree, count: int, pairs: np.ndarray) -> np.ndarray:
    """The merge that unites each pair of the `count` first regions; len(merges) for never."""
    steps, absorbed = len(tree.merges), tree.merges[:, 0]
    parents, absorbed_at = np.arange(count, dtype=np.int32), np.full(count, steps, np.int32)
    parents[absorbed], absorbed_at[absorbed] = tree.merges[:, 1], np.arange(steps)
    out = np.empty(len(pairs), np.int32)
    _meeting_steps(pairs, parents, absorbed_at, steps, out)
    return out
