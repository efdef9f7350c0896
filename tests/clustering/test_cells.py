import numpy as np
import pytest

from huecut.clustering.auto.cells import in_cells
from huecut.clustering.grid import Masses


@pytest.mark.parametrize("size", [1, 3, 5])
@pytest.mark.parametrize(("count", "spread"), [(1, 1), (1023, 1000), (20_000, 8)])
def test_cells_match_numpys_unique(size, count, spread):
    rng = np.random.default_rng(0)
    positions, points = rng.normal(0, spread, (3, count)), rng.random((size, count))
    weights = rng.random(count) + 0.1
    cells, places = in_cells(Masses(points, weights), positions, 2.0)
    expected, homes = np.unique(np.rint(positions / 2), axis=1, return_inverse=True)
    order, totals = np.lexsort(places[::-1]), np.bincount(homes, weights)
    assert np.array_equal(places[:, order], expected)
    assert np.allclose(cells.weights[order], totals)
    assert np.allclose(
        cells.points[:, order] * totals, [np.bincount(homes, weights * row) for row in points]
    )
