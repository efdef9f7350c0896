"""The colours that a model was fitted on, by class: what its edits and drift check work from."""

import math
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from huecut.clustering.gaussians import Gaussians, moments
from huecut.color.spaces import in_pieces, to_space

_SAMPLE_SIZE = 2048
_FEWEST_PER_CLUSTER = 16
_LEAST_SPREAD = 3.0  # Lab units: even a flat class tolerates a just-visible shift
_FAR_MARGIN = 2.5  # standard deviations past a typical member's distance


@dataclass(frozen=True, eq=False)
class ColorSample:
    colors: np.ndarray  # (m, bands) uint8
    weights: np.ndarray  # (m,) int64
    clusters: np.ndarray  # (m,) int32

    def __add__(self, other: ColorSample) -> ColorSample:
        return ColorSample(*map(np.concatenate, zip(astuple(self), astuple(other), strict=True)))

    def reduced(self) -> ColorSample:
        """A few thousand at most, with each cluster's weight intact. Repeating changes nothing.

        Near colours sort together, so each run of them is stood for by its commonest.
        """
        sizes = np.bincount(self.clusters)
        most = max(_FEWEST_PER_CLUSTER, _SAMPLE_SIZE // int(np.count_nonzero(sizes)))
        order = np.argsort(self.clusters.astype(np.uint16), kind="stable")
        ends = np.cumsum(sizes)
        starts = np.concatenate(
            [
                np.arange(end - size, end, -(-size // most))
                for size, end in zip(sizes, ends, strict=True)
                if size
            ]
        )
        weights = self.weights[order]
        heaviest = np.repeat(np.maximum.reduceat(weights, starts), np.diff(starts, append=ends[-1]))
        candidates = np.flatnonzero(weights == heaviest)
        following = np.searchsorted(candidates, np.append(starts, ends[-1]))
        kept = order[candidates[(following[:-1] + following[1:]) // 2]]
        return ColorSample(self.colors[kept], np.add.reduceat(weights, starts), self.clusters[kept])

    @cached_property
    def _extent(self) -> Gaussians:
        """One Gaussian around each cluster."""
        few = self.reduced()
        present, clusters = np.unique(few.clusters, return_inverse=True)
        weights = np.maximum(few.weights, 1e-6)
        _, means, spread = moments(perceived(few.colors), weights, clusters, len(present))
        return Gaussians.around(means, spread + _LEAST_SPREAD**2 * np.eye(means.shape[1]))

    def is_far(self, colors: np.ndarray) -> np.ndarray:
        """Whether each colour lies outside every cluster's ellipsoid."""
        extent, limit = self._extent, (math.sqrt(self.colors.shape[1]) + _FAR_MARGIN) ** 2
        return in_pieces(lambda part: extent.cheapest(perceived(part))[1] > limit, colors)


def perceived(colors: np.ndarray) -> np.ndarray:
    """Points whose distances mean the same whichever space a model clusters in."""
    return to_space(colors, "lab" if colors.shape[1] == 3 else "bands")
