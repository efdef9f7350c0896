"""Whether an image is like those that a model was fitted on.

Another light or stain shifts every class's colours alike, in the logarithm of light. So an image's
shift is estimated, and compared with the shifts of the fitted images.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from huecut.clustering.gaussians import Gaussians, moments
from huecut.features.light import BALANCE, EXPOSURE, SHADOW, log_light
from huecut.models.sample import AnyLightSample, ColorSample

_COLORS = 512  # of an image are enough to place its classes
_STEPS = 8
_PRESENT = 0.05  # A cluster with a smaller share of an image counts for less in its shift.
_LIMIT = 1.4  # standard deviations, as a root mean square over the bands
_FAR_LIMIT = 0.2  # of the pixels
# In stops. Spreads are pairs: of the exposure, and of the balance between bands.
_LEAST_WIDTH = 0.05  # of a cluster
_LEAST_SPREADS = 0.08, 0.03
_UNKNOWN_SPREADS = 0.2, 0.08  # without at least two fitted images to compare
_ANY_LIGHT_SPREADS = (EXPOSURE + SHADOW) / 2, BALANCE
_DOUBT = 4  # A variance from n images is raised by this / n.


def typical_colors(colors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A few hundred of the (n, bands) `colors`, drawn evenly by weight."""
    ends = np.cumsum(weights)
    return colors[ends.searchsorted((np.arange(_COLORS) + 0.5) / _COLORS * ends[-1])]


def _stops(colors: np.ndarray) -> np.ndarray:
    return np.divide(log_light(colors.shape[1])[colors.T], np.log(2), dtype=float, order="C")


def _grey_share(sample: ColorSample) -> float:
    is_grey = (sample.colors == sample.colors[:, :1]).all(axis=1)
    return float(sample.weights[is_grey].sum() / sample.weights.sum())


class ShiftEstimator:
    def __init__(self, sample: ColorSample) -> None:
        present, clusters = np.unique(sample.clusters, return_inverse=True)
        points, weights = _stops(sample.colors), np.maximum(sample.weights, 1e-6)
        totals, means, spread = moments(points, weights, clusters, len(present))
        spread += _LEAST_WIDTH**2 * np.eye(len(points))
        offsets = np.linalg.slogdet(spread).logabsdet
        self._clusters = Gaussians(means, spread, offsets, np.arange(len(means)))
        self._precisions = np.linalg.inv(spread) * (totals / totals.sum())[:, None, None]

    def __call__(self, colors: np.ndarray) -> np.ndarray:
        """(bands,): the stops by which `typical_colors` lie from the clusters' usual places.

        Shifted colours spill into other clusters and hide part of the shift, so it is taken off
        and estimated again. Clusters count by their fitted shares, and not by this image's.
        """
        points, usual = _stops(colors), self._clusters.means
        shift, weights = np.zeros(len(points)), np.full(len(colors), 1 / len(colors))
        for _ in range(_STEPS):
            labels = self._clusters.predict(points - shift[:, None])
            shares, means, _ = moments(points, weights, labels, len(usual))
            says = (shares / (shares + _PRESENT))[:, None, None] * self._precisions
            shift = np.linalg.solve(says.sum(axis=0), np.einsum("kij,kj->i", says, means - usual))
        return shift


def fitted_shifts(sample: ColorSample, images: Sequence[np.ndarray]) -> np.ndarray | None:
    """(images, bands), from each one's `typical_colors`. One image tells nothing of a spread."""
    if len(images) < 2:
        return None
    return np.round(list(map(ShiftEstimator(sample), images)), 4) + 0.0  # Never -0.0.


@dataclass(frozen=True, eq=False)
class DriftCheck:
    sample: ColorSample  # the fitted colours
    shifts: np.ndarray | None  # the `fitted_shifts`, if they are known

    @cached_property
    def _estimator(self) -> ShiftEstimator:
        return ShiftEstimator(self.sample.reduced())

    @cached_property
    def _precision(self) -> np.ndarray:
        """The inverse of the covariance of the shifts that are to be expected."""
        bands = self.sample.colors.shape[1]
        exposure = np.full((bands, bands), 1 / bands)

        def covariance(spreads: tuple[float, float]) -> np.ndarray:
            return bands * spreads[0] ** 2 * exposure + spreads[1] ** 2 * (np.eye(bands) - exposure)

        if isinstance(self.sample, AnyLightSample):
            return np.linalg.inv(covariance(_ANY_LIGHT_SPREADS))
        if self.shifts is None:
            return np.linalg.inv(covariance(_UNKNOWN_SPREADS))
        count = len(self.shifts)
        seen = self.shifts.T @ self.shifts / (count - 1) * (1 + _DOUBT / count)
        return np.linalg.inv(seen + covariance(_LEAST_SPREADS))

    def __call__(self, seen: ColorSample) -> float:
        """How unusual an image's shift is: 1 is the limit."""
        shift = self._estimator(typical_colors(seen.colors, seen.weights))
        return float(np.sqrt(shift @ self._precision @ shift / len(shift))) / _LIMIT


@dataclass(frozen=True, eq=False)
class ImageLikeness:
    """One image's figures, which are worked out only if they are asked for."""

    check: DriftCheck
    seen: ColorSample  # the image's colours

    @cached_property
    def far_share(self) -> float:
        far = self.seen.weights[self.check.sample.is_far(self.seen.colors)]
        return int(far.sum()) / max(1, int(self.seen.weights.sum()))

    @cached_property
    def drift(self) -> float:
        if not self.seen.weights.any():
            return 0.0
        # Grey is near any pale colour, yet classes that differ in hue mean nothing without it.
        is_grey = _grey_share(self.seen) == 1 and _grey_share(self.check.sample) < _PRESENT
        return round(max(self.check(self.seen), self.far_share / _FAR_LIMIT, float(is_grey)), 2)
