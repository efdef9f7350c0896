import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import check_estimator

from huecut import HuecutError, estimators
from huecut.clustering.methods import METHODS
from tests.planted import SETTINGS, planted_subspaces

each_estimator = pytest.mark.parametrize(
    "estimator", [getattr(estimators, name) for name in estimators.__all__]
)


def blobs():
    centres = [[0, 0, 0], [9, 9, 0], [0, 9, 9]]
    return make_blobs([900, 700, 500], centers=centres, cluster_std=0.6, random_state=0)


@each_estimator
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator(), on_skip=None)


@each_estimator
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e200, 0), (-3, 1e9)])
def test_blobs_in_any_units_are_numbered_by_size(estimator, scale, offset):
    X, y = blobs()
    X = X * scale + offset
    fitted = estimator().fit(X)
    assert (fitted.labels_ == y).mean() > 0.95  # The histogram methods leave out the fringes.
    np.testing.assert_array_equal(fitted.predict(X), fitted.labels_)
    if hasattr(fitted, "cluster_centers_"):
        centres = (fitted.cluster_centers_[:3] - offset) / scale
        np.testing.assert_allclose(centres, [[0, 0, 0], [9, 9, 0], [0, 9, 9]], atol=0.4)


@each_estimator
def test_weights_may_be_shares_and_zero_leaves_a_row_out(estimator):
    X, y = blobs()
    expected = estimator().fit(X).labels_
    weights = np.append(np.full(len(X), 1 / len(X)), 0)
    labels = estimator().fit(np.vstack([X, [1e6, 0, 0]]), sample_weight=weights).labels_
    assert len(labels) == len(y) + 1
    assert adjusted_rand_score(expected, labels[:-1]) > 0.99


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("seed", [0, 1])
def test_planted_subspaces_and_their_dimensions_are_recovered(name, seed):
    X, y, columns = planted_subspaces(seed)
    fitted = getattr(estimators, name)(**SETTINGS[name]).fit(X)
    assert adjusted_rand_score(y, fitted.labels_) >= 0.9
    for cluster, axes in enumerate(columns):
        label = np.bincount(fitted.labels_[y == cluster] + 1).argmax() - 1
        np.testing.assert_array_equal(fitted.dimensions_[label], axes)


@pytest.mark.parametrize("estimator", [estimators.EPCH, estimators.REVBH])
def test_outliers_are_minus_one(estimator):
    assert estimator().fit(blobs()[0][:, :2]).predict([[9, 0], [0, 0]]).tolist() == [-1, 0]


def test_without_normalize_a_narrow_column_counts_for_less():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=2000), rng.integers(0, 2, 2000) * 1e-3])
    for normalize, expected in ((True, 1), (False, 0)):
        labels = estimators.HillClimbing(bins=5, normalize=normalize).fit_predict(X)
        assert adjusted_rand_score(X[:, 1] > 0, labels) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "shapes",
    [
        make_moons(1000, noise=0.05, random_state=0),
        make_circles(1000, noise=0.04, factor=0.4, random_state=0),
    ],
)
def test_support_vector_clustering_follows_shapes_by_default(shapes):
    X, y = shapes
    assert adjusted_rand_score(y, estimators.SupportVectorClustering().fit_predict(X)) >= 0.99


@pytest.mark.parametrize(
    ("name", "method", "given"),
    [
        ("HillClimbing", "hc", {"bins": 10}),
        ("HCPC", "hcpc", {"bins": 10}),
        ("HCPC", "hcpc", {"similarity": 0.6}),
        ("EPCH", "epch", {"similarity": 0.6}),
        ("REVBH", "revbh", {"dense_share": 0.95}),
        ("MeanShift", "meanshift", {"quantile": 0.2}),
        ("SupportVectorClustering", "svc", {"labeling": "paths"}),
    ],
)
def test_a_given_setting_runs_the_method_itself(name, method, given):
    X = minmax_scale(load_wine().data)
    X = np.rint(X * 1024) / 1024  # Exact in binary, so that scaling again changes nothing.
    own = METHODS[method].fit(X.T.copy(), np.ones(len(X)), **given).labels
    estimator = getattr(estimators, name)
    assert adjusted_rand_score(own, estimator(**given).fit_predict(X)) == 1
    assert adjusted_rand_score(own, estimator().fit_predict(X)) < 0.9


@each_estimator
@pytest.mark.parametrize(
    ("X", "weights", "cause"),
    [
        ([[0, np.nan]], None, "NaN"),
        ([[0, np.inf]], None, "infinity"),
        (np.empty((0, 2)), None, "0 sample"),
        (np.arange(99), None, "2D array"),
        (np.zeros((2, 2, 2)), None, "dim 3"),
        ([["red", "green"]], None, "string"),
        ([[0], [1]], [1], "each of 2 rows"),
        ([[0], [1]], [1, -1], "sample_weight must be from 0"),
        ([[0], [1]], [1, np.nan], "sample_weight contains NaN"),
        ([[0], [1]], [0, 0], "zero"),
    ],
)
def test_bad_data_gets_one_line_with_the_cause(estimator, X, weights, cause):
    with pytest.raises(HuecutError, match=cause) as caught:
        estimator().fit(X, sample_weight=weights)
    assert "\n" not in str(caught.value)


@each_estimator
def test_every_option_is_checked(estimator):
    for name in estimator().get_params():
        with pytest.raises(HuecutError, match=f"^{name} must"):
            estimator(**{name: -1}).fit([[0, 1], [1, 0]])
