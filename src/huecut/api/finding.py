"""From a census to clusters of its colours, by whichever method the settings name."""

from dataclasses import replace

import numpy as np

from huecut.api.census import Census
from huecut.api.settings import Settings
from huecut.clustering.assignment import Clustering
from huecut.clustering.auto import Neighbors, fit_auto
from huecut.clustering.edits import with_exactly
from huecut.clustering.methods import METHODS
from huecut.color.counts import ColorCounts
from huecut.color.spaces import SPANS, to_space

_MOST_CELLS = 3000


def find_clusters(census: Census, settings: Settings) -> Clustering:
    space = settings.space_for(census.bands)
    points = to_space(census.counts.colors, space)
    weights = census.counts.weights.astype(np.float64)
    if census.probes is None:
        method = METHODS[settings.method]
        clustering = method.fit(points, weights, **method.defaults | settings.parameters)
    else:
        scale = 100 / SPANS[space]  # auto's constants are in Lab's units
        cells, cell_weights = _cells(census, points, weights)
        probed = to_space(census.probes.colors.reshape(-1, census.bands), space)
        neighbors = Neighbors(probed * scale, census.probes.seen)
        found = fit_auto(
            cells * scale, cell_weights, neighbors, census.smallest_image, settings.n_classes
        )
        found = replace(found, means=found.means / scale, covariances=found.covariances / scale**2)
        clustering = Clustering(found, found.predict(points))
    if settings.n_classes is None:
        return clustering
    return with_exactly(clustering, points, weights, settings.n_classes)


def _cells(
    census: Census, points: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A few thousand weighted points that stand for all."""
    if not isinstance(census.counts, ColorCounts):
        starts = np.arange(0, len(weights), -(-len(weights) // _MOST_CELLS))
        return points[:, starts].copy(), np.add.reduceat(weights, starts)
    starts = census.counts.cell_starts(_MOST_CELLS)
    totals = np.add.reduceat(weights, starts)
    return np.add.reduceat(points * weights, starts, axis=1) / totals, totals
