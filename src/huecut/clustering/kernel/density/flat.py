"""What is particular to images: flat graphics, which no single kernel width suits, and noise."""

import numpy as np

from huecut.clustering.grid import Masses, thin
from huecut.clustering.kernel.density.neighbors import suppress
from huecut.errors import HuecutError

_MOST_SPIKES = 32
# The lightest spike is this many times heavier than any other point. Greys have so few levels
# that noise alone makes low cliffs.
_CLIFF, _GREY_CLIFF = 4, 20
_BLEND_SHARE = 0.15
_STRAY_SHARE = 0.002
_DETOUR = 1.1  # Blends of two colours curve in most spaces.
_SAME = 0.02  # of the data's widest range: closer colours count as one
_NOISE = 0.03  # Of the way from black to white.


def check_flat(flat: object) -> bool:
    if not isinstance(flat, bool | np.bool_):
        raise HuecutError(f"flat must be True or False, not {flat!r}")
    return bool(flat)


def least_width(points: np.ndarray) -> float:
    """The narrowest automatic kernel for an image's colours. Under it, noise makes clusters.

    Every colour space runs from black to white either within 0..1 or over 100 units.
    """
    return _NOISE * (1 if points.max() <= 1 and points.min() >= 0 else 100)


def find_spikes(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float] | None:
    """If distinct points with counts are a few spikes and blends of them: the (D, k) spikes and
    the least distance between two."""
    if weights.max() * _MOST_SPIKES < (1 - _BLEND_SHARE) * weights.sum():
        return None
    listed = min(len(weights), _MOST_SPIKES + 1)
    heavy = np.argpartition(-weights, listed - 1)[:listed]
    heavy = heavy[np.lexsort((heavy, -weights[heavy]))]
    counts = weights[heavy]
    # Noise thins out gradually to counts of 1; flat colours end at a cliff.
    after_last = 0 if len(weights) <= 4 else min(1, counts[0] / 3000)
    following = np.append(counts[1:], after_last)
    offsets = points[:, heavy] - points[:, heavy[:1]]
    spreads = np.linalg.svd(offsets, compute_uv=False)
    cliff = _GREY_CLIFF if spreads[1:].sum() < _SAME * spreads[0] else _CLIFF
    cliffs = np.flatnonzero(
        (counts >= cliff * np.maximum(following, 3 * after_last))[:_MOST_SPIKES]
    )
    if not len(cliffs) or counts[: cliffs[-1] + 1].sum() < (1 - _BLEND_SHARE) * weights.sum():
        return None
    spikes = points[:, heavy[: cliffs[-1] + 1]]
    extent = float(np.ptp(spikes, axis=1).max())
    if extent == 0:
        return None
    spikes = spikes[:, suppress(spikes / extent, _SAME)]
    gaps = _distances(spikes / extent, spikes / extent)
    sample = thin(Masses(points, weights), 1000)
    legs = _distances(spikes / extent, sample.points / extent)
    blended = np.zeros(len(sample.weights), bool)
    for leg, gap in zip(legs, gaps, strict=True):
        blended |= (leg + legs <= _DETOUR * gap[:, None] + 2 * _SAME).any(axis=0)
    if sample.weights[~blended].sum() > _STRAY_SHARE * weights.sum():
        return None
    return spikes, extent * float(gaps[gaps > 0].min())


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(first[:, :, None] - second[:, None, :], axis=0)
