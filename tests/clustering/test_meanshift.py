import numpy as np
import pytest
from skimage import data
from sklearn.cluster import MeanShift, estimate_bandwidth
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from huecut import HuecutError
from huecut.clustering.kernel import meanshift
from huecut.clustering.kernel.meanshift import Modes, fit_meanshift
from huecut.color.spaces import to_space


def fit(X, **options):
    return fit_meanshift(X.T.copy(), np.ones(len(X)), **options)


def photo(step):
    return to_space(data.chelsea()[::step, ::step].reshape(-1, 3), "lab").T


@pytest.mark.parametrize(
    ("X", "bandwidth", "bin_seeding"),
    [
        (make_blobs(300, 2, centers=5, random_state=1)[0], 1.5, True),
        (make_blobs(100, 6, centers=4, random_state=2)[0], 4.0, False),
        (photo(5), 8.0, True),
    ],
)
def test_agrees_with_scikit_learn(X, bandwidth, bin_seeding):
    peer = MeanShift(bandwidth=bandwidth, bin_seeding=bin_seeding).fit(X)
    modes, labels = fit(X, bandwidth=bandwidth)
    np.testing.assert_allclose(modes.centers, peer.cluster_centers_, atol=1e-6)
    assert np.array_equal(labels, peer.labels_)


def test_cells_stand_in_for_more_points_than_are_used_exactly(monkeypatch):
    exact = fit(photo(1), bandwidth=10.0).labels
    monkeypatch.setattr(meanshift, "_EXACT_VALUES", 60_000)
    assert adjusted_rand_score(exact, fit(photo(1), bandwidth=10.0).labels) > 0.95


def test_the_automatic_bandwidth_is_close_to_scikit_learns():
    X = photo(6)
    expected = estimate_bandwidth(X, quantile=0.3)
    assert fit(X, quantile=0.3).assignment.bandwidth == pytest.approx(expected, rel=0.12)


def test_min_share_drops_light_modes():
    X = np.repeat([[0.0], [10.0], [30.0]], [60, 38, 2], axis=0)
    assert fit(X, bandwidth=1).assignment.centers.ravel().tolist() == [0, 10, 30]
    assert fit(X, bandwidth=1, min_share=0.05).assignment.centers.ravel().tolist() == [0, 10]
    assert fit(X, bandwidth=1, min_share=1).assignment.centers.ravel().tolist() == [0]


def test_a_tiny_bandwidth_on_many_points_is_refused():
    with pytest.raises(HuecutError, match="too small"):
        fit(np.random.default_rng(0).random((30_000, 2)), bandwidth=1e-6)


def test_stored_modes_are_checked():
    with pytest.raises(HuecutError, match="table"):
        Modes(np.empty((0, 3)), 1.0)
