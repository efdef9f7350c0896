"""The colours that a model was fitted on, by class: what its edits and drift check work from."""

import math
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import product

import numpy as np

from huecut.clustering.gaussians import Gaussians, moments
from huecut.color.spaces import in_pieces, to_space
from huecut.features.light import BALANCE, EXPOSURE, SHADOW, relit

_SAMPLE_SIZE = 2048
_FEWEST_PER_CLUSTER = 16
_LEAST_SPREAD = 3.0  # Lab units: even a flat class tolerates a just-visible shift
_EXPOSURES = 5
# By the number of bands. Some cast must brighten too, to fill the gaps between the exposures.
_CASTS = {2: [[1, 1], [1, -1]], 3: [[1, 0, 1], [1, 0, -1]]}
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

    def _usual(self) -> ColorSample:
        """The colours to expect, in groups that one Gaussian each can describe."""
        return self.reduced()

    @cached_property
    def _extent(self) -> Gaussians:
        """One Gaussian around each cluster."""
        few = self._usual()
        present, clusters = np.unique(few.clusters, return_inverse=True)
        weights = np.maximum(few.weights, 1e-6)
        _, means, spread = moments(perceived(few.colors), weights, clusters, len(present))
        return Gaussians.around(means, spread + _LEAST_SPREAD**2 * np.eye(means.shape[1]))

    def is_far(self, colors: np.ndarray) -> np.ndarray:
        """Whether each colour lies outside every cluster's ellipsoid."""
        extent, limit = self._extent, (math.sqrt(self.colors.shape[1]) + _FAR_MARGIN) ** 2
        return in_pieces(lambda part: extent.cheapest(perceived(part))[1] > limit, colors)


class AnyLightSample(ColorSample):
    """Of a model that is taught to disregard the light: its colours are usual in any."""

    def _usual(self) -> ColorSample:
        few, bands = self.reduced(), self.colors.shape[1]
        casts = np.array(_CASTS.get(bands, 2 * np.eye(bands)[:8] - 1))
        exposures = np.linspace(-EXPOSURE - SHADOW, EXPOSURE, _EXPOSURES)
        lights = list(product(enumerate(exposures), BALANCE * np.vstack([casts, -casts])))
        return ColorSample(
            np.concatenate([relit(few.colors, stops + cast) for (_, stops), cast in lights]),
            np.tile(few.weights, len(lights)),
            np.concatenate([few.clusters * _EXPOSURES + step for (step, _), _ in lights]),
        )


def perceived(colors: np.ndarray) -> np.ndarray:
    """Points whose distances mean the same whichever space a model clusters in."""
    return to_space(colors, "lab" if colors.shape[1] == 3 else "bands")
