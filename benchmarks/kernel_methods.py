"""The kernel methods beside scikit-learn: pairs of calls to time, checked to do the same job."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score
from sklearn.svm import OneClassSVM

import huecut
from huecut.color.spaces import to_space

Pair = tuple[Callable[[], object], Callable[[], object]]


def uniform_points(count: int, seed: int = 0) -> np.ndarray:
    """The SMEB paper's data: (count, 2) points in (0, 10)^2."""
    return np.random.default_rng(seed).uniform(0, 10, (count, 2))


def center_norm2(support: np.ndarray, multipliers: np.ndarray, gamma: float) -> float:
    """|c|^2 for multipliers on any scale. Every such value is at least the optimum."""
    shares = multipliers / multipliers.sum()
    return float(shares @ np.exp(-gamma * cdist(support, support, "sqeuclidean")) @ shares)


def smeb_and_one_class_svm(count: int = 100_000, gamma: float = 0.5) -> Pair:
    """(ours, peer). The peer has its default tolerance, and ours the loosest eps, from 0.01
    down, whose |c|^2 is at least as accurate."""
    X = uniform_points(count)

    def peer() -> OneClassSVM:
        return OneClassSVM(gamma=gamma, nu=1 / count).fit(X)  # This nu is the hard margin.

    svm = peer()
    target = center_norm2(svm.support_vectors_, svm.dual_coef_[0], gamma)
    for eps in (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6):
        ball = huecut.minimum_enclosing_ball(X, eps, gamma=gamma)
        if center_norm2(X[ball.core_set], ball.multipliers, gamma) <= target:
            return lambda eps=eps: huecut.minimum_enclosing_ball(X, eps, gamma=gamma), peer
    raise AssertionError("SMEB does not reach OneClassSVM's |c|^2")


def mean_shift_and_scikit_learn(rgb: np.ndarray, bandwidth: float = 12.0) -> Pair:
    """(ours, peer) on an (H, W, 3) uint8 photo in Lab, at one bandwidth. Ours starts from the
    photo, and the peer from its converted pixels. Checking runs the peer once, for some seconds."""
    pixels = np.ascontiguousarray(to_space(rgb.reshape(-1, 3), "lab").T)

    def ours() -> np.ndarray:
        return huecut.cluster(rgb, method="meanshift", bandwidth=bandwidth).labels.ravel()

    def peer() -> np.ndarray:
        return MeanShift(bandwidth=bandwidth, bin_seeding=True).fit(pixels).labels_

    if (agreement := adjusted_rand_score(ours(), peer())) < 0.99:
        raise AssertionError(f"mean shift disagrees: adjusted Rand index {agreement:.3f}")
    return ours, peer
