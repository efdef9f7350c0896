import numpy as np
import pytest
from sklearn.datasets import make_blobs

from huecut.clustering.distinct import distinct_columns, distinct_values, repeated_pairs
from huecut.clustering.kmeans.boxes import cut_boxes
from huecut.clustering.kmeans.lloyd import lloyd
from huecut.clustering.kmeans.nearest import NearestCentroid
from huecut.clustering.projective.hill_climbing import fit_hc
from huecut.clustering.projective.peaks import histogram_peaks
from tests.reference import hcpc as reference


def peaks_of(grid):
    grid = np.array(grid, float)
    return histogram_peaks(np.array(np.nonzero(grid)), grid[grid > 0]).tolist()


def test_a_higher_diagonal_neighbour_rules_out_a_peak():
    assert peaks_of([[1, 0, 0, 0], [0, 2, 0, 1]]) == [[1, 1], [1, 3]]


def test_touching_peaks_are_one_at_their_mean():
    assert peaks_of([[3, 0, 3], [0, 3, 0], [1, 1, 1]]) == [[1 / 3, 1]]


@pytest.mark.parametrize("seed", range(20))
def test_peaks_agree_with_a_dense_histogram(seed):
    rng = np.random.default_rng(seed)
    dimensions = 1 + seed % 4
    rows = np.vstack([rng.integers(0, 6, (40, dimensions)), [[0] * dimensions, [5] * dimensions]])
    occupied, heights = np.unique(rows.T, axis=1, return_counts=True)
    seeds = (histogram_peaks(occupied, heights.astype(float)) + 0.5) * 5 / 6
    np.testing.assert_allclose(seeds, reference.peak_seeds(rows.astype(float), 6))


@pytest.mark.parametrize(("dimensions", "side"), [(2, 120), (4, 12)])
def test_peaks_agree_across_blocks_of_bins(dimensions, side):
    rows = np.random.default_rng(0).integers(0, side, (9000, dimensions))
    occupied, heights = np.unique(rows.T, axis=1, return_counts=True)
    assert len(heights) > 4096
    seeds = (histogram_peaks(occupied, heights.astype(float)) + 0.5) * (side - 1) / side
    np.testing.assert_allclose(seeds, reference.peak_seeds(rows.astype(float), side))


@pytest.mark.parametrize(
    ("dimensions", "count"),
    [(1, 50), (2, 300), (5, 3000), (1, 9000), (2, 20_000), (4, 270_000)],
)
def test_skipping_boxes_changes_nothing_in_lloyds_iteration(dimensions, count):
    rows, _ = make_blobs(count, min(dimensions, 3), centers=6, cluster_std=0.8, random_state=count)
    rows = rows @ np.random.default_rng(0).normal(size=(rows.shape[1], dimensions)) + 100
    expected, centroids = reference.hill_climbing(rows)
    assignment, labels = fit_hc(rows.T.copy(), np.ones(count))
    assert len(centroids) > 1
    np.testing.assert_allclose(assignment.centroids, centroids)
    np.testing.assert_array_equal(labels, expected)


def plain_lloyd(points, weights, centroids):
    labels = None
    while True:
        nearest = sum((row[:, None] - at) ** 2 for row, at in zip(points, centroids.T, strict=True))
        before, labels = labels, np.unique(nearest.argmin(axis=1), return_inverse=True)[1]
        if np.array_equal(before, labels):
            return labels
        sums = np.array([np.bincount(labels, weights * row) for row in points])
        centroids = (sums / np.bincount(labels, weights)).T


@pytest.mark.parametrize("seed", range(40))
def test_single_precision_decides_no_tie_or_near_tie(seed):
    """Whole numbers make every sum exact, so both versions meet the very same ties."""
    rng = np.random.default_rng(seed)
    shape = (rng.choice([1, 2, 3, 5, 8, 70]), rng.choice([3, 385, 1500]))
    points = rng.integers(0, 5, shape) * rng.choice([1, 2**26]) + rng.integers(0, 2, shape)
    points = points * 2.0 ** rng.choice([-200, 0, 200])
    weights = rng.integers(1, 9, shape[1]).astype(float)
    seeds = points.T[rng.integers(0, shape[1], rng.choice([1, 2, 9, 63, 64, 130]))]
    steps = (255 * points / max(points.max(), 1e-300)).astype(np.uint8)
    _, labels = lloyd(points, weights, cut_boxes(points, weights, steps), seeds)
    np.testing.assert_array_equal(labels, plain_lloyd(points, weights, seeds))


def test_thousands_of_seeds_take_the_same_steps():
    rng = np.random.default_rng(0)
    points, weights = rng.integers(0, 4, (7, 3000)) * 1.0, rng.integers(1, 9, 3000) * 1.0
    boxes, seeds = cut_boxes(points, weights, points.astype(np.uint8)), points.T[:1100] + 0.5
    _, labels = lloyd(points, weights, boxes, seeds)
    np.testing.assert_array_equal(labels, plain_lloyd(points, weights, seeds))


@pytest.mark.parametrize("seed", range(30))
def test_every_centroid_is_the_mean_of_its_points(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(1, 7), rng.choice([2, 50, 9000]))
    points = rng.integers(0, rng.choice([3, 40, 10**6]), shape) ** 2.0
    weights = 10 ** rng.uniform(-2, 4, shape[1])
    assignment, labels = fit_hc(points, weights, bins=int(rng.integers(1, 30)))
    means = [np.bincount(labels, weights * row) / np.bincount(labels, weights) for row in points]
    np.testing.assert_allclose(assignment.centroids.T, means, atol=1e-6 * points.max())


@pytest.mark.parametrize("dimensions", [1, 2, 3, 9])
@pytest.mark.parametrize("count", [1, 4, 7, 1001, 1024])
@pytest.mark.parametrize("values", [6, 10**6])
def test_nearest_centroid_is_the_first_of_the_nearest(dimensions, count, values):
    rng = np.random.default_rng(0)
    points = rng.integers(0, values, (dimensions, 1300)) / 2
    centroids = rng.integers(0, values // 2, (count, dimensions)) * 1.0
    expected = ((points.T[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(NearestCentroid(centroids).predict(points), expected)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (190, 9000)])
def test_distinct_columns_are_numpys(shape):
    rng = np.random.default_rng(0)
    table = rng.integers(0, 7, shape)[:, rng.integers(0, shape[1], 2 * shape[1])]
    expected = np.unique(table, axis=1, return_inverse=True)
    for found, wanted in zip(distinct_columns(table), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


def test_repeated_pairs_are_found_where_there_are_many():
    rng = np.random.default_rng(0)
    pairs = rng.integers(0, 200, (2, 150_000)) / 7  # Enough to outgrow the first hash table.
    firsts, which = repeated_pairs(*pairs)
    np.testing.assert_array_equal(pairs[:, firsts[which]], pairs)
    assert len(firsts) == len(np.unique(pairs[0] + 1j * pairs[1]))
    assert repeated_pairs(*rng.random((2, 5000))) is None


def test_distinct_values_add_their_weights():
    values, weights = distinct_values(np.array([2, -0.0, -1, 0, 2]), np.array([1.0, 2, 3, 4, 5]))
    assert (values.tolist(), weights.tolist()) == ([-1, 0, 2], [3, 6, 6])
