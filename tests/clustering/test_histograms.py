import numpy as np
import pytest
from scipy import ndimage, stats

from huecut.clustering.projective.epch import fit_epch, iterated_threshold
from huecut.clustering.projective.histograms import connect_dense_bins, sturges_bins
from huecut.clustering.projective.revbh import (
    entropy_threshold,
    fit_revbh,
    rejects_uniformity,
    relative_entropies,
    variable_edges,
)


def test_equation_3():
    assert [sturges_bins(count) for count in (1, 1024, 1025)] == [1, 11, 12]


def test_equation_4_is_iterated():
    heights = np.array([1000, 20] + [1, 2] * 9, float)  # 20 stands out only once 1000 has gone.
    assert np.flatnonzero(iterated_threshold(heights, 3)).tolist() == [0, 1]


def test_f_sets_c():
    points, weights = np.random.default_rng(0).normal(size=(2, 3000)), np.ones(3000)
    by_f, by_c, other = (
        fit_epch(points, weights, **option).assignment.regions[0]
        for option in ({"f": 0.1}, {"c": 3}, {"c": 2})
    )
    assert (by_f == by_c).all() and (by_f != other).any()


@pytest.mark.parametrize("shape", [(30,), (20, 25), (6, 7, 8)])
def test_regions_are_scipys(shape):
    dense = np.random.default_rng(0).random(shape) < 0.6 / len(shape) ** 1.5
    expected, count = ndimage.label(dense, np.ones((3,) * len(shape)))
    assert count > 1
    np.testing.assert_array_equal(connect_dense_bins(dense), expected)


def test_the_middle_half_gets_freedman_diaconis_bins_and_the_tails_wider_ones():
    values = np.random.default_rng(0).exponential(size=8000)
    edges = variable_edges(values, np.ones(8000), 256)
    first, third = np.quantile(values, [0.25, 0.75], method="inverted_cdf")
    middle = edges[(edges >= first) & (edges <= third)]
    np.testing.assert_allclose(np.diff(middle), 2 * (third - first) / 20)
    assert np.diff(edges)[-1] > 3 * np.diff(middle)[0]
    assert (edges[0], edges[-1]) == (values.min(), values.max())


def test_no_interquartile_range_means_sturges_bins():
    edges = variable_edges(np.array([0, 0.3, 1]), np.array([1000.0, 12, 12]), 64)
    np.testing.assert_allclose(edges, np.linspace(0, 1, 12))


def test_equation_8_is_the_divergence_from_uniform():
    expected = stats.entropy([5, 1, 2, 0], [1, 1, 1, 1], base=2)
    assert relative_entropies(np.array([5.0, 1, 2]), 4).sum() == pytest.approx(expected)


def test_the_g_test_is_scipys():
    rng = np.random.default_rng(0)
    volumes = rng.uniform(1, 2, 100)
    heights = rng.poisson(200 * volumes * rng.uniform(0.94, 1.06, 100)).astype(float)
    p = stats.power_divergence(heights, volumes * heights.sum() / volumes.sum(), lambda_=0).pvalue
    assert rejects_uniformity(heights, volumes, 100, volumes.sum(), p * 1.3)
    assert not rejects_uniformity(heights, volumes, 100, volumes.sum(), p / 1.3)


def test_density_is_height_over_volume():
    heights, volumes = np.array([500.0, 100, 100, 100]), np.array([5, 1, 1, 0.1])
    assert entropy_threshold(heights, volumes, 0.001, 1).tolist() == [False, False, False, True]


@pytest.mark.parametrize("fit", [fit_epch, fit_revbh])
@pytest.mark.parametrize("count", [100, 3000, 100_000])
def test_uniform_noise_is_not_dense(fit, count):
    points = np.random.default_rng(count).random((5, count))
    regions = fit(points, np.ones(count)).assignment.regions
    assert np.mean([(table > 0).mean() for table in regions]) < 0.05


@pytest.mark.parametrize("fit", [fit_epch, fit_revbh])
def test_points_like_no_kept_cluster_are_the_last(fit):
    sizes = [3000, 2000, 1500]
    points = np.repeat([[0.0, 1, 2], [0, 2, 1]], sizes, axis=1)
    points += np.random.default_rng(0).uniform(0, 0.01, points.shape)
    assignment, labels = fit(points, np.ones(sum(sizes)), max_no_cluster=1)
    assert assignment.n_clusters == 2
    np.testing.assert_array_equal(labels, np.repeat([0, 1, 1], sizes))
