"""With no settings given, the estimators find the clusters of ordinary tables."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from huecut import estimators
from huecut.clustering.grid import Masses
from huecut.estimators import EPCH, HCPC, REVBH, HillClimbing, MeanShift
from huecut.estimators.search import draw_sample
from tests.planted import planted_subspaces

each_estimator = pytest.mark.parametrize(
    "estimator", [getattr(estimators, name) for name in estimators.__all__]
)


@pytest.mark.parametrize("estimator", [HCPC, HillClimbing, MeanShift])
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_real_tables_get_a_few_true_clusters(estimator, name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    fitted = estimator().fit(scale(X))
    assert 2 <= fitted.n_clusters_ <= 6
    assert adjusted_rand_score(y, fitted.labels_) >= 0.5


@each_estimator
@pytest.mark.parametrize(("rows", "columns", "count"), [(200, 5, 2), (5000, 10, 7), (300, 40, 4)])
def test_blobs_are_counted_in_any_number_of_columns(estimator, rows, columns, count):
    X, y = datasets.make_blobs(rows, columns, centers=count, random_state=7)
    fitted = estimator().fit(X)
    assert fitted.n_clusters_ == count
    assert adjusted_rand_score(y, fitted.labels_) > 0.95


@pytest.mark.parametrize("estimator", [EPCH, REVBH])
def test_a_real_cluster_is_not_left_as_outliers(estimator):
    X, _ = datasets.make_blobs(300, centers=[[0, 0], [20, 0], [9, 20]], random_state=0)
    fitted = estimator().fit(X)
    assert fitted.n_clusters_ == 3
    assert (fitted.labels_ < 0).mean() < 0.1
    moons, _ = datasets.make_moons(1000, noise=0.05, random_state=0)
    assert (estimator().fit_predict(moons) < 0).mean() < 0.1


@pytest.mark.parametrize("estimator", [EPCH, REVBH])
def test_planted_subspaces_need_no_settings(estimator):
    X, y, _ = planted_subspaces(2)
    assert adjusted_rand_score(y, estimator().fit_predict(X)) > 0.9


@each_estimator
@pytest.mark.parametrize("shape", [(150, 4), (1000, 2), (100_000, 10)])
def test_uniform_noise_is_not_split(estimator, shape):
    assert estimator().fit(np.random.default_rng(1).random(shape)).n_clusters_ <= 1


@pytest.mark.parametrize("estimator", [HCPC, HillClimbing])
def test_the_order_of_rows_does_not_matter(estimator):
    X, _ = datasets.make_blobs(6000, 4, centers=5, cluster_std=2.5, random_state=0)
    order = np.random.default_rng(0).permutation(len(X))
    labels = estimator().fit_predict(X)
    np.testing.assert_array_equal(estimator().fit_predict(X[order]), labels[order])


def test_a_sample_is_small_and_follows_the_weights():
    rng = np.random.default_rng(0)
    points = rng.random((3, 50_000))
    weights = np.where(points[0] > 0.5, 9.0, 1.0)
    sample = draw_sample(Masses(points, weights), 1000)
    assert 900 <= len(sample.weights) <= 1000
    share = np.average(sample.points[0] > 0.5, weights=sample.weights)
    assert share == pytest.approx(0.9, abs=0.03)


@each_estimator
def test_a_few_far_values_do_not_hide_the_clusters(estimator):
    X, y = datasets.make_blobs(400, 4, centers=3, cluster_std=0.6, random_state=3)
    X[0], X[1, 2], X[2, 0] = 1e4, -9999, -9999
    fitted = estimator().fit(X)
    assert adjusted_rand_score(y[3:], fitted.labels_[3:]) > 0.95
    assert np.array_equal(fitted.predict(X), fitted.labels_)


@each_estimator
def test_three_rows_that_repeat_are_three_clusters(estimator):
    y = np.arange(300) % 3
    assert adjusted_rand_score(y, estimator().fit_predict(np.eye(3)[y])) == 1
