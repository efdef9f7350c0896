import numpy as np
import pytest
from scipy.stats import multivariate_normal

from huecut.clustering.assignment import Clustering
from huecut.clustering.edits import with_exactly
from huecut.clustering.gaussians import Gaussians, moments


def nearest_of(centres):
    return Gaussians.around(centres, np.tile(np.eye(centres.shape[1]), (len(centres), 1, 1)))


@pytest.mark.parametrize("size", [1, 3, 6])
def test_gaussians_match_scipy(size):
    rng = np.random.default_rng(size)
    points, weights = rng.normal(50, 20, (size, 3000)), rng.uniform(1, 5, 3000)
    groups = (points.sum(axis=0) + rng.normal(0, 9, 3000)).argsort().argsort() // 1000
    _, means, covariances = moments(points, weights, groups, 3)
    expected = np.cov(points[:, groups == 1], aweights=weights[groups == 1], bias=True)
    np.testing.assert_allclose(covariances[1], expected)
    found = Gaussians(means, covariances, np.linalg.slogdet(covariances)[1], np.arange(3))
    logs = [
        multivariate_normal(*pair).logpdf(points.T) for pair in zip(means, covariances, strict=True)
    ]
    assert np.mean(found.predict(points) == np.argmax(logs, axis=0)) > 0.999


@pytest.mark.parametrize("seed", range(20))
def test_any_count_is_reached_and_predicted(seed):
    rng = np.random.default_rng(seed)
    size, count = rng.integers(1, 6), int(rng.integers(1, 40))
    points = np.unique(rng.integers(0, 6, (size, rng.integers(1, 200))) / 7, axis=1).copy("C")
    base = nearest_of(rng.uniform(-1, 2, (rng.integers(1, 12), size)))
    weights = np.rint(rng.pareto(0.3, points.shape[1]).clip(0, 1e10)) + 1
    edited, labels = with_exactly(Clustering(base, base.predict(points)), points, weights, count)
    assert np.unique(labels).tolist() == list(range(min(count, len(weights))))
    assert edited.n_clusters == labels.max() + 1
    assert np.array_equal(edited.predict(points), labels)


def test_merges_take_the_closest_and_cuts_the_widest():
    points, weights = np.array([[0.0, 1, 10, 11, 30, 50]]), np.ones(6)
    each, whole = nearest_of(points.T), nearest_of(np.zeros((1, 1)))
    for base in each, whole:
        labels = with_exactly(Clustering(base, base.predict(points)), points, weights, 4).labels
        assert (np.diff(labels) != 0).tolist() == [False, True, False, True, True]
