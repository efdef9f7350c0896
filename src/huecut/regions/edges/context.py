"""Evidence of closed shapes, found by letting values diffuse through weak borders.

A faint stretch of a closed contour then stands out, and a strong edge that parts nothing fades.
It does the work of normalised cuts' eigenvectors at a small part of their cost.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from huecut.features.products import add_sparse_product
from huecut.regions.edges.features import squared_distances
from huecut.regions.edges.region_graph import HISTOGRAM_NAMES, HISTOGRAMS, RegionGraph, X, Y
from huecut.runtime.jit import kernel
from huecut.runtime.threads import parallel_map

_LOOKS = (HISTOGRAMS[:4] - HISTOGRAMS[0]).astype(np.uint32)  # the first three histograms


class Diffusion(NamedTuple):
    name: str
    # A border lets through its length times expit(sharpness * (threshold - its log odds)).
    sharpness: float
    threshold: float
    hold: float  # how strongly a region keeps to its first values, for its area
    steps: int
    momentum: float  # makes a step go several times as far
    waves: int = 0  # what diffuses: this many cosine waves across the image, or else histograms


AMONG_SUPERPIXELS = (
    Diffusion("far", 3, -3.5, 0.3, 24, 0.7, waves=32),
    Diffusion("near", 1.5, -2.5, 5, 10, 0.5, waves=32),
    Diffusion("near", 1.5, -2.5, 10, 6, 0.2),
)
AMONG_REGIONS = (
    Diffusion("coarse far", 2, -2.3, 0.5, 24, 0.7, waves=32),
    Diffusion("coarse near", 1.5, -2, 5, 8, 0.4),
)


def with_context(
    graph: RegionGraph, log_odds: np.ndarray, diffusions: tuple[Diffusion, ...]
) -> RegionGraph:
    """The graph with more features, made from each border's log odds of parting two things."""
    features: dict[str, np.ndarray] = {}
    for gaps in parallel_map(partial(_gaps, graph, np.clip(log_odds, -8, 4)), diffusions):
        features |= gaps
    return graph.with_features(features)


def with_strength(graph: RegionGraph, log_odds: np.ndarray, name: str) -> RegionGraph:
    """The graph with the log odds themselves, in two forms: a merged border's mean of the first
    tells of its strongest stretch, and of the second, its weakest."""
    root = np.exp(np.clip(log_odds, -8, 4) / 2)
    return graph.with_features({f"{name} strength": root, f"{name} weakness": 0.1 / root})


def _gaps(graph: RegionGraph, log_odds: np.ndarray, how: Diffusion) -> dict[str, np.ndarray]:
    """The differences that remain across each border."""
    if how.waves:
        values = _diffused(graph, log_odds, how, _waves(graph, how.waves))
        bounds = np.array([0, how.waves], np.uint32)
        gaps = np.sqrt(squared_distances(values, graph.pairs, bounds)[:, 0])
        usual = (gaps * graph.lengths).sum() / graph.lengths.sum() + 1e-9
        return {f"{how.name} gap": gaps / 3, f"relative {how.name} gap": 0.3 * gaps / usual}
    looks = graph.regions[:, HISTOGRAMS[0] : HISTOGRAMS[3]] / graph.regions[:, :1]
    values = np.sqrt(np.abs(_diffused(graph, log_odds, how, looks)))
    gaps = np.sqrt(squared_distances(values, graph.pairs, _LOOKS)).T
    return {f"{how.name} gap in {name}": gaps[k] for k, name in enumerate(HISTOGRAM_NAMES[:3])}


def _diffused(
    graph: RegionGraph, log_odds: np.ndarray, how: Diffusion, first: np.ndarray
) -> np.ndarray:
    """Each step sets a region to the weighted mean of its neighbours and its own `first` values."""
    rows, columns = graph.pairs.ravel(), graph.pairs[:, ::-1].ravel()
    passed = (graph.lengths / (1 + np.exp(how.sharpness * (log_odds - how.threshold)))).repeat(2)
    held = how.hold * graph.regions[:, 0]
    shares = ((1 + how.momentum) / (held + np.bincount(rows, passed, len(held)))).astype(np.float32)
    passed *= shares.take(rows)
    own, states = first * (held * shares)[:, None], np.array([first, first])
    _step(rows, columns, passed, own, np.float32(how.momentum), how.steps, states)
    return states[how.steps % 2]


@kernel
def _step(
    rows: np.ndarray,
    columns: np.ndarray,
    passed: np.ndarray,
    own: np.ndarray,
    momentum: np.float32,
    steps: int,
    states: np.ndarray,
) -> None:
    """The two `states` take turns: the earlier is overwritten by the next."""
    for step in range(steps):
        values, earlier = states[step & 1], states[1 - (step & 1)]
        for r in range(len(own)):
            for k in range(own.shape[1]):
                earlier[r, k] = own[r, k] - momentum * earlier[r, k]
        add_sparse_product(rows, columns, passed, values, earlier)


def _waves(graph: RegionGraph, count: int) -> np.ndarray:
    """(regions, count) the longest cosine waves across the image, at each region's centre."""
    orders = np.arange(8, dtype=np.float32)
    along_x, along_y = (
        np.cos(np.pi * graph.regions[:, axis, None] / graph.regions[:, :1] * orders)
        for axis in (X, Y)
    )
    longest = np.argsort(np.add.outer(orders**2, orders**2), axis=None, kind="stable")
    i, j = np.divmod(longest[1 : count + 1], len(orders))
    return along_x.take(i, axis=1) * along_y.take(j, axis=1)
