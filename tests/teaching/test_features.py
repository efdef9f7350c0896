"""The features, scores and guided filter, each against a plain version."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import block_reduce
from skimage.transform import rescale
from sklearn.linear_model import LogisticRegression

from huecut import teach
from huecut.features.multiscale import FEATURES, Pyramid
from huecut.models.taught import guided, learning
from huecut.models.taught.rule import ratios_of
from huecut.raster import Raster, Window
from tests.teaching.scenes import scene

IMAGE, TRUTH = scene(0, 3, shape=(192, 224))
WHOLE = Window(0, 0, *TRUTH.shape)
MIXING = np.float32([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0, -1, 1]])


def cells(plane, level, function=np.mean):
    return block_reduce(plane, 2**level, function)


def local_mean(sums, weights):
    taps = np.outer([1, 2, 1], [1, 2, 1])
    top, bottom = (ndimage.convolve(each, taps, mode="constant") for each in (sums, weights))
    return top / np.maximum(bottom, 1e-20)


def enlarged(plane, level):
    for _ in range(level):
        plane = rescale(plane, 2, order=1, mode="edge")
    return plane


def plain_feature(plane, valid, kind, level, finer):
    sums, weights = cells(plane * valid, finer), cells(valid, finer)
    fine, steps = local_mean(sums, weights), level - finer
    if kind == "pixel":
        return plane
    if kind == "mean":
        return local_mean(cells(sums, steps), cells(valid, level))
    if kind == "detail":
        return np.sqrt(local_mean(cells(abs(sums - fine * weights), steps), cells(valid, level)))
    sign, present = 1 if kind == "highest" else -1, 1.0 * (cells(valid, level) > 0)
    top = ndimage.maximum_filter(cells(np.where(weights, sign * fine, -99), steps, np.max), 5)
    return sign * local_mean(top * present, present)


def test_features():
    rng = np.random.default_rng(0)
    valid = rng.random(TRUTH.shape) < 0.8
    valid[60:130, 70:150] = False
    levels = IMAGE / 255
    light = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    planes = np.moveaxis(np.log(light + 0.01) @ MIXING.T, 2, 0)
    ys, xs = np.ascontiguousarray(rng.choice(np.argwhere(valid), 2000).T)
    found = Pyramid(Raster(IMAGE, valid), WHOLE, MIXING).at(ys, xs)
    for row, feature in enumerate(FEATURES):
        for column, plane in enumerate(planes):
            plain = enlarged(plain_feature(plane, 1.0 * valid, *feature), feature.level)
            assert found[:, row, column] == pytest.approx(plain[ys, xs], abs=2e-3), feature


def test_an_images_scores_are_those_that_were_learnt():
    rule, pyramid = teach(IMAGE, truth=TRUTH).predictor.rule, Pyramid(Raster(IMAGE), WHOLE, MIXING)
    scores = rule.scores(pyramid.fine(WHOLE)[0], rule.coarse_terms(pyramid.coarse(WHOLE)))
    dense = np.concatenate([0 * scores[:1], scores]).argmax(axis=0).ravel()
    sparse = rule.clusters_of(pyramid.at(*np.indices(TRUTH.shape).reshape(2, -1)))
    assert np.mean(dense == sparse) > 0.998  # Products are taken at half size in an image.


def test_ratios_are_directions_from_the_surroundings():
    features = np.random.default_rng(0).normal(size=(50, len(FEATURES), 3)).astype(np.float32)
    of = dict(zip(FEATURES, features.swapaxes(0, 1), strict=True))
    found = ratios_of(features.reshape(50, -1)).reshape(50, 2, 2, 3)
    for index, own in enumerate([of["mean", 1, 0], of["mean", 3, 0]]):
        step, depth = own - of["mean", 5, 0], abs(of["highest", 4, 2] - own)[:, :1]
        length = np.hypot(np.linalg.norm(step, axis=1, keepdims=True), 0.14)
        assert found[:, 0, index] == pytest.approx(step / length, abs=1e-5)
        step[:, 0] = 0.3
        assert found[:, 1, index] == pytest.approx(step / (depth + 0.3), abs=1e-5)


def test_the_guided_filter_clears_noise_and_keeps_edges():
    sums = Pyramid(Raster(IMAGE), WHOLE, MIXING).fine(WHOLE)[1]
    noise = np.random.default_rng(0).normal(0, 0.4, (2, *TRUTH.shape))
    scores = np.float32([1.0 * (other == TRUTH) - (TRUTH == 0) for other in (1, 2)] + noise)
    unfiltered = np.concatenate([0 * scores[:1], scores]).argmax(axis=0)
    assert np.mean(unfiltered != TRUTH) > 0.02
    assert np.mean(guided.best_clusters(scores, sums, np.float32(6)) != TRUTH + 1) < 0.0005


def test_logistic_regression_is_scikit_learns():
    rng = np.random.default_rng(0)
    clusters, weights = rng.integers(0, 3, 600), rng.random(600)
    points = np.float32(rng.normal(size=(600, 5)) + rng.normal(size=(3, 5))[clusters])
    weights /= weights.sum()
    spread = np.sqrt(np.cov(points.T, aweights=weights, bias=True).diagonal())
    peer = LogisticRegression(alpha=0.05, tol=1e-9).fit(points / spread, clusters, weights)
    slopes, intercepts = learning._logistic(points, clusters, np.float32(weights), np.full(5, 0.05))
    assert slopes * spread == pytest.approx(peer.coef_[1:] - peer.coef_[0], abs=0.02)
    assert intercepts == pytest.approx(peer.intercept_[1:] - peer.intercept_[0], abs=0.02)
