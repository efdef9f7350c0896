"""What mean shift and support vector clustering both promise."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from huecut import HuecutError, limit_threads
from huecut.clustering.methods import METHODS
from huecut.clustering.storage import from_plain, to_plain
from huecut.color.spaces import to_space


@pytest.fixture(params=["svc", "meanshift"])
def method(request):
    return METHODS[request.param]


def blobs(count, dimensions=2):
    centers = 12 * np.eye(3, dimensions) - 12 * np.eye(3, dimensions, -2)
    X, truth = make_blobs(count, centers=centers, random_state=0)
    return X.T.copy(), np.ones(count), truth


def colors_of(image, space="lab"):
    pixels = np.asarray(image).astype(np.uint8).reshape(-1, 3)
    codes = pixels @ np.array([65536, 256, 1])
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    return to_space(pixels[firsts], space), counts.astype(float)


def fit_image(method, image, space="lab"):
    return method.fit(*colors_of(image, space), **method.defaults)


def logo(oversampling):
    image = Image.new("RGB", (400 * oversampling, 300 * oversampling), "white")
    for k, color in enumerate(["red", "navy", "#e6e6e6", "#d00000", "green"]):
        box = np.array([10 + 78 * k, 40, 80 + 66 * k, 200 - 35 * k]) * oversampling
        ImageDraw.Draw(image).ellipse(box.tolist(), fill=color)
    return image.reduce(oversampling)


@pytest.mark.parametrize(("count", "dimensions"), [(150, 1), (150, 2), (9000, 3), (4000, 12)])
def test_blobs_are_found(method, count, dimensions):
    points, weights, truth = blobs(count, dimensions)
    assignment, labels = method.fit(points, weights)
    assert adjusted_rand_score(truth, labels) > 0.97
    assert labels.dtype == np.int32
    assert assignment.n_features == dimensions


@pytest.mark.parametrize("count", [150, 5000])
@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1e-3, 1e7)])
def test_units_and_origin_do_not_matter(method, count, scale, offset):
    points, weights, truth = blobs(count)
    assert adjusted_rand_score(truth, method.fit(points * scale + offset, weights).labels) > 0.97


@pytest.mark.parametrize("count", [150, 5000])
def test_a_far_outlier_does_not_set_the_scale(method, count):
    points, weights, truth = blobs(count)
    points[:, 0] = -1e6
    assert adjusted_rand_score(truth[1:], method.fit(points, weights).labels[1:]) > 0.97


@pytest.mark.parametrize(("count", "dimensions"), [(15, 30), (200, 2), (1500, 2), (3000, 3)])
def test_weights_equal_shuffled_repeats(method, count, dimensions):
    rng = np.random.default_rng(count)
    points, counts = rng.random((dimensions, count)), rng.integers(1, 5, count)
    repeated = rng.permutation(points.repeat(counts, axis=1), axis=1).copy()
    by_repeats = method.fit(repeated, np.ones(counts.sum())).assignment
    assert np.array_equal(by_repeats.predict(points), method.fit(points, counts * 1.0).labels)


def test_any_small_data_gets_labels_in_range(method):
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = rng.choice([1, 2, 3, 7]), rng.choice([1, 2, 3, 10, 80])
        points = rng.integers(0, rng.choice([1, 2, 5, 1000]), shape).astype(float)
        weights = 10.0 ** rng.uniform(-6, 6, shape[1])
        width = {"sigma" if method.name == "svc" else "bandwidth": 10.0 ** rng.integers(-20, 20)}
        for options in ({}, method.defaults, width):
            assignment, labels = method.fit(points, weights, **options)
            assert 0 <= labels.min() <= labels.max() < assignment.n_clusters <= shape[1]


def test_a_label_depends_on_the_point_alone_and_survives_storage(method):
    assignment, labels = fit_image(method, data.astronaut())
    text = json.dumps(to_plain(assignment))
    assert len(text) < 40_000
    restored = from_plain(json.loads(text))
    assert np.array_equal(restored.predict(colors_of(data.astronaut())[0]), labels)

    unseen = np.random.default_rng(0).normal(0, 80, (3, 150_000))
    unseen[:, :3] = np.diag([1e300, -1e300, 1e15])
    together = restored.predict(unseen)
    assert 0 <= together.min() <= together.max() < assignment.n_clusters
    for row in [0, 1, 2, *range(3, 150_000, 3001)]:
        assert restored.predict(unseen[:, [row]]) == together[row]
    assert restored.predict(np.empty((3, 0))).shape == (0,)


def test_the_thread_count_changes_nothing(method):
    noise = np.random.default_rng(0).integers(0, 256, (300_000, 3))
    outcomes = []
    for threads in (1, 3):
        with limit_threads(threads):
            outcomes.append(to_plain(fit_image(method, noise).assignment))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("space", ["lab", "luv", "rgb", "hsvvv"])
def test_a_photo_gets_a_handful_of_classes(method, space):
    classes = fit_image(method, data.coffee()[::2, ::2], space).assignment.n_clusters
    assert 3 <= classes <= (12 if space == method.space else 20)


@pytest.mark.parametrize(
    ("image", "classes"),
    [
        (np.full((9, 9, 3), 77), 1),
        ([[0, 0, 0], [255, 255, 255]], 2),
        ([[77, 77, 77]] * 200_000 + [[78, 77, 77]], 2),
        (logo(1), 6),
        (logo(4), 6),
        (np.random.default_rng(0).integers(0, 256, (24, 3)).repeat(400, axis=0), 24),
        (np.random.default_rng(0).normal(128, 3, (90_000, 1)).repeat(3, axis=1), 1),
        (np.random.default_rng(0).normal([60, 180], 3, (40_000, 2)).repeat(3, axis=1), 2),
    ],
    ids=["one", "two", "speck", "logo", "blended logo", "chart", "noisy grey", "noisy greys"],
)
def test_plain_images_give_the_obvious_classes(method, image, classes):
    assert fit_image(method, image).assignment.n_clusters == classes


@pytest.mark.parametrize("space", ["lab", "rgb"])
@pytest.mark.parametrize("noise", [1, 2, 4])
@pytest.mark.parametrize("colors", [[(128, 128, 128)], [(5, 5, 5)], [(200, 40, 40), (200, 90, 40)]])
def test_noise_makes_no_classes(method, colors, noise, space):
    image = np.random.default_rng(0).normal(colors, noise, (20_000, len(colors), 3))
    assert fit_image(method, image.round().clip(0, 255), space).assignment.n_clusters == len(colors)


def test_a_photo_on_flat_backdrops_is_not_taken_for_a_logo(method):
    backdrops = np.repeat([[255, 255, 255], [0, 0, 0]], 100_000, axis=0)
    image = np.concatenate([backdrops, data.coffee()[::3, ::3].reshape(-1, 3)])
    assert fit_image(method, image).assignment.n_clusters >= 3


@pytest.mark.parametrize("bad", [-1, np.nan, "1"])
def test_every_option_is_checked(method, bad):
    for option in method.defaults:
        with pytest.raises(HuecutError, match=option):
            method.fit(*blobs(10)[:2], **{option: bad})
