import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.svm import OneClassSVM

from huecut import HuecutError, minimum_enclosing_ball
from huecut.clustering.grid import Masses
from huecut.clustering.kernel.svc import (
    Landmarks,
    fit_svc,
    label_by_basins,
    label_by_paths,
    train_ball,
)


def fit(X, **options):
    return fit_svc(X.T.copy(), np.ones(len(X)), **options)


def gaussian(first, second):
    return np.exp(-cdist(first, second, "sqeuclidean") / 2)


def trained(X, outliers):
    return train_ball(Masses(X.T.copy(), np.full(len(X), 1 / len(X))), outliers)


@pytest.mark.parametrize("count", [150, 400, 1000, 10_000])
@pytest.mark.parametrize("seed", [11, 12])
def test_rings_and_moons_are_separated_by_default(count, seed):
    for X, truth in (
        make_circles(count, noise=0.05, factor=0.5, random_state=seed),
        make_moons(count, noise=0.05, random_state=seed),
    ):
        assert adjusted_rand_score(truth, fit(X).labels) >= 0.99


def test_one_blob_is_one_cluster():
    assert fit(np.random.default_rng(0).normal(0, 1, (500, 2))).assignment.n_clusters == 1


@pytest.mark.parametrize("outliers", [0.05, 0.5, 0.95])
def test_the_weighted_soft_ball_agrees_with_one_class_svm(outliers):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(0, 2, (300, 2)), rng.integers(1, 20, 300)
    shares = weights / weights.sum()
    ball = train_ball(Masses(X.T.copy(), shares), outliers)
    svm = OneClassSVM(gamma=0.5, nu=outliers, tol=1e-6).fit(X, sample_weight=weights)
    expected = svm.score_samples(X) / svm.dual_coef_.sum()
    np.testing.assert_allclose(ball.heights, expected, atol=0.03 * ball.level)
    assert (ball.multipliers <= shares / outliers).all()
    assert shares[ball.heights < 0.98 * ball.level].sum() <= outliers


def test_without_outliers_it_is_the_minimum_enclosing_ball():
    X = np.random.default_rng(0).normal(0, 2, (300, 2))
    ball, expected = trained(X, 0), minimum_enclosing_ball(X, gamma=0.5).center_norm2
    assert ball.multipliers @ ball.heights == pytest.approx(expected, rel=0.01)


def test_paths_agree_with_testing_every_pair():
    X = make_blobs(120, centers=7, center_box=(-20, 20), cluster_std=0.7, random_state=3)[0]
    ball = trained(X, 0)
    joined = np.ones((len(X), len(X)), bool)
    for along in np.linspace(0, 1, 21):
        samples = (along * X[:, None] + (1 - along) * X).reshape(-1, 2)
        heights = gaussian(samples, X) @ ball.multipliers
        joined &= heights.reshape(joined.shape) >= 0.9 * ball.level
    count, expected = connected_components(joined)
    assert count > 3
    assert adjusted_rand_score(expected, label_by_paths(ball)) == 1


def test_basins_agree_with_climbing_the_function_itself():
    X = make_blobs(600, centers=[[0, 0], [4, 0], [0, 4]], cluster_std=1, random_state=0)[0]
    ball, tops = trained(X, 0.8), X
    for _ in range(150):
        pulls = gaussian(tops, X) * ball.multipliers
        tops = pulls @ X / pulls.sum(axis=1, keepdims=True)
    count, expected = connected_components(cdist(tops, tops) < 1)
    assert count == 3
    assert adjusted_rand_score(expected, label_by_basins(ball)) > 0.9


def test_the_soft_margin_cuts_a_light_bridge_that_a_hard_ball_follows():
    points = np.linspace(0, 10, 41)[None]
    weights = np.where(np.abs(points[0] - 5) > 4, 100.0, 1.0)
    assert fit_svc(points, weights, sigma=0.5, outliers=0).assignment.n_clusters == 1
    assert fit_svc(points, weights, sigma=0.5, outliers=0.2).assignment.n_clusters == 2


@pytest.mark.parametrize("clusters", [[0], [0, -1], [0, 2], [0.0, 1.0]])
def test_stored_landmarks_are_checked(clusters):
    with pytest.raises(HuecutError, match="cluster number"):
        Landmarks(np.eye(2), np.array(clusters), 0.1, 1.0)
