"""PixelFeatures from the whole image, found by letting values diffuse through weak borders.

A faint stretch of a closed contour then stands out, and a strong edge that parts nothing fades.
It does the work of normalised cuts' eigenvectors at a small part of their cost.
"""

from functools import cache
from typing import Any

import numpy as np

from huecut.regions.edges.region_graph import HISTOGRAMS, RegionGraph
from huecut.runtime.jit import fast_kernel
from huecut.runtime.threads import both

_WALKS = 32


@fast_kernel
def _diffuse(
    values: np.ndarray,
    earlier: np.ndarray,
    pairs: np.ndarray,
    shares: np.ndarray,
    kept: np.ndarray,
    momentum: np.float32,
    steps: int,
) -> None:
    """An even number of steps, in place. `earlier` holds the values of the step before."""
    for _ in range(steps):
        for r in range(len(values)):
            for k in range(values.shape[1]):
                earlier[r, k] = kept[r] * values[r, k] - momentum * earlier[r, k]
        for e in range(len(pairs)):
            for side in range(2):
                to, source = np.uint32(pairs[e, side]), np.uint32(pairs[e, 1 - side])
                share = shares[e, side]
                for k in range(values.shape[1]):
                    earlier[to, k] += share * values[source, k]
        values, earlier = earlier, values


@fast_kernel
def _distances(values: np.ndarray, pairs: np.ndarray, out: np.ndarray) -> None:
    for e in range(len(pairs)):
        total = np.float32(0)
        for k in range(values.shape[1]):
            total += (values[pairs[e, 0], k] - values[pairs[e, 1], k]) ** 2
        out[e] = np.sqrt(total)


def _gaps(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    out = np.empty(len(pairs), np.float32)
    _distances(np.ascontiguousarray(values), pairs, out)
    return out


def _diffused(
    graph: RegionGraph,
    values: np.ndarray,
    openness: np.ndarray,
    inertia: float,
    stages: tuple[int, ...],
    momentum: float = 0,
) -> list[np.ndarray]:
    """`values` after each of `stages` more steps. Momentum makes a step go several times as far."""
    weights, own = graph.lengths * openness, inertia * np.sqrt(graph.regions[:, 0])
    totals = own + np.bincount(graph.pairs.ravel(), weights.repeat(2), len(own))
    shares = ((1 + momentum) * weights[:, None] / totals.take(graph.pairs)).astype(np.float32)
    kept = ((1 + momentum) * own / totals).astype(np.float32)
    earlier, found = values.copy(), []
    for steps in stages:
        values = values.copy()
        _diffuse(values, earlier, graph.pairs, shares, kept, np.float32(momentum), steps)
        found.append(values)
    return found


@cache
def _noise() -> np.ndarray:
    return np.random.RandomState(0).standard_normal((4096, _WALKS)).astype(np.float32)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(x, -20, 20)))


def with_context(graph: RegionGraph, odds: np.ndarray) -> RegionGraph:
    """The graph with more border cues, made from each border's log `odds` of parting two things."""
    odds = np.clip(odds, -8, 4)
    cues = [_sigmoid(odds), np.exp(odds / 2), np.exp(-odds / 2) / 10]
    noise = _noise().take(np.arange(len(graph.regions)), axis=0, mode="wrap")
    sharp, soft = _sigmoid(-3 * (odds + 3.5)), _sigmoid(-1.5 * (odds + 2.5))

    def walks(openness: np.ndarray, inertia: float, *pace: Any) -> list[np.ndarray]:
        ends = _diffused(graph, noise, openness, inertia, *pace)
        gaps = [_gaps(walk, graph.pairs) for walk in ends]
        return [0.3 * gap / (gap.mean() + 1e-9) for gap in gaps]

    def looks() -> list[np.ndarray]:
        """The differences that remain once colour and texture have spread within things."""
        sums = np.hstack([graph.regions[:, HISTOGRAMS[1] :], graph.regions[:, 4:8]])
        spread = _diffused(graph, sums / graph.regions[:, :1], soft, 0.1, (8,))[0]
        parts = *np.hsplit(np.sqrt(spread[:, :-4]), 3), spread[:, -4:-3], spread[:, -3:-1]
        return [_gaps(part, graph.pairs) for part in parts]

    far, near = both(
        lambda: walks(sharp, 0.01, (10, 16), 0.65), lambda: walks(soft, 0.1, (14,), 0.55) + looks()
    )
    return graph.with_cues(cues + far + near)
