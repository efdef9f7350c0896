import numpy as np
import pytest

from huecut.clustering.grid import CHUNK, Masses, gather, thin


@pytest.mark.parametrize("count", [50, 2 * CHUNK + 7])
def test_gather_gives_each_cells_mean_and_weight(count):
    rng = np.random.default_rng(0)
    points, weights = rng.normal(0, 3, (2, count)), rng.random(count) + 0.1
    homes = np.unique(np.round(points / 2).T @ [1000, 1], return_inverse=True)[1]
    totals = np.bincount(homes, weights)
    cells = gather(Masses(points, weights), np.zeros(2), 2.0)
    np.testing.assert_allclose(cells.weights, totals)
    means = [np.bincount(homes, row * weights) / totals for row in points]
    np.testing.assert_allclose(cells.points, means)


@pytest.mark.parametrize("count", [10, 300, 999])
@pytest.mark.parametrize("spread", [0, 1, 5])
def test_thinning_keeps_the_distribution(count, spread):
    weights = np.random.default_rng(1).lognormal(0, spread, 1000)
    points, kept = thin(Masses(np.arange(1000.0)[None], weights), count)
    assert len(kept) == count
    thinned = np.bincount(points[0].astype(int), kept, 1000)
    assert np.abs(np.cumsum(thinned - weights)).max() <= weights.sum() / count
