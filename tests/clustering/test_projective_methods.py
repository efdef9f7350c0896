"""What HC, HCPC, EPCH and REVBH all promise."""

import json
from dataclasses import replace

import numpy as np
import pytest
from skimage import data

import huecut
from huecut.clustering.projective.epch import fit_epch
from huecut.clustering.projective.hcpc import fit_hcpc
from huecut.clustering.projective.hill_climbing import fit_hc
from huecut.clustering.projective.revbh import fit_revbh
from huecut.clustering.storage import from_plain, to_plain
from huecut.color.spaces import to_space

each_fit = pytest.mark.parametrize("fit", [fit_hc, fit_hcpc, fit_epch, fit_revbh])


@pytest.fixture(scope="module")
def pixels():
    return to_space(data.astronaut()[::2, ::2].reshape(-1, 3), "hsvvv")


@each_fit
def test_weights_equal_repeats(fit, pixels):
    points, which, counts = np.unique(pixels, axis=1, return_inverse=True, return_counts=True)
    weighted = fit(np.ascontiguousarray(points), counts.astype(float)).labels
    assert weighted.max() > 1
    np.testing.assert_array_equal(weighted[which], fit(pixels, np.ones(len(which))).labels)


@each_fit
def test_threads_and_saving_change_no_label(fit, pixels):
    weights = np.ones(pixels.shape[1])
    with huecut.limit_threads(1):
        assignment, labels = fit(pixels, weights)
    with huecut.limit_threads(2):
        np.testing.assert_array_equal(fit(pixels, weights).labels, labels)
        loaded = from_plain(json.loads(json.dumps(to_plain(assignment))))
        np.testing.assert_array_equal(loaded.predict(np.tile(pixels, 4)), np.tile(labels, 4))
    assert loaded.predict(pixels[:, :0]).shape == (0,)


@each_fit
@pytest.mark.parametrize("seed", range(25))
def test_odd_data_gets_labels_that_predict_repeats(fit, seed):
    rng = np.random.default_rng(seed)
    shape = (rng.choice([1, 2, 3, 8]), rng.choice([1, 2, 5, 400]))
    points = rng.integers(0, rng.choice([1, 2, 1000]), shape) * rng.integers(0, 3, (shape[0], 1))
    points = points.astype(float)
    assignment, labels = fit(points, 10 ** rng.uniform(-3, rng.choice([-2, 1, 9]), shape[1]))
    assert assignment.n_features == shape[0]
    np.testing.assert_array_equal(assignment.predict(points), labels)
    far = assignment.predict(rng.normal(size=(shape[0], 20)) * 1e200)
    assert 0 <= min(far.min(), labels.min()) <= max(far.max(), labels.max()) < assignment.n_clusters


@pytest.mark.parametrize("method", ["hc", "hcpc", "epch", "revbh"])
@pytest.mark.parametrize(
    "colors",
    [
        [(9, 8, 7)],
        [(255, 0, 0), (0, 0, 255)],
        [(0, 0, 0), (80, 80, 80), (160, 160, 160), (255, 255, 255)],
        [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)],
    ],
)
def test_flat_stripes_are_the_classes(method, colors):
    image = np.array([colors], np.uint8).repeat(20, axis=0).repeat(20, axis=1)
    found = huecut.cluster(image, method=method).colors.tolist()
    assert sorted(map(tuple, found)) == sorted(colors)


@pytest.mark.parametrize(
    ("fit", "options"),
    [
        (fit_hc, {"bins": 0}),
        (fit_hcpc, {"bins": 2.5}),
        (fit_hcpc, {"similarity": 1.1}),
        (fit_hcpc, {"relative_weight": -1}),
        (fit_hcpc, {"absolute_weight": np.nan}),
        (fit_hcpc, {"subspace_dim": 0}),
        (fit_hcpc, {"subspace_dim": 10}),
        (fit_epch, {"c": -1}),
        (fit_epch, {"f": 0}),
        (fit_epch, {"c": 2, "f": 0.1}),
        (fit_epch, {"max_no_cluster": 0}),
        (fit_epch, {"subspace_dim": 19}),
        (fit_revbh, {"significance": 0}),
        (fit_revbh, {"dense_share": 2}),
        (fit_revbh, {"max_bins": 1000}),
    ],
)
def test_a_bad_option_is_named(fit, options):
    points = np.random.default_rng(0).random((20, 30))
    with pytest.raises(huecut.HuecutError, match=rf"\b{next(iter(options))}\b"):
        fit(points, np.ones(30), **options)


@pytest.mark.parametrize("fit", [fit_hcpc, fit_epch])
def test_an_assignment_that_would_read_outside_its_tables_is_refused(fit, pixels):
    assignment = fit(pixels, np.ones(pixels.shape[1])).assignment
    for damage in (
        {"signatures": assignment.signatures + 1000},
        {"signatures": assignment.signatures[1:]},
        {"subspaces": assignment.subspaces - 1},
        {"subspaces": assignment.subspaces[:, :1]},
        {"regions": assignment.regions[1:]},
    ):
        with pytest.raises(huecut.HuecutError):
            replace(assignment, **damage)


@pytest.mark.parametrize("method", ["epch", "revbh"])
@pytest.mark.parametrize("areas", [[1, 1], [2, 1], [4, 4], [20, 20], [3, 2, 1]])
def test_a_few_pixels_are_enough_to_part_flat_colours(method, areas):
    colors = np.array([(200, 30, 30), (20, 60, 220), (240, 240, 90)], np.uint8)[: len(areas)]
    assert huecut.cluster(colors.repeat(areas, axis=0)[None], method=method).areas.tolist() == areas
