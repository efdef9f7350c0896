import tracemalloc

import miniball
import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from sklearn.svm import OneClassSVM

from huecut import HuecutError, limit_threads, minimum_enclosing_ball
from huecut.clustering.kernel.ball import SOLVERS, solvers
from huecut.clustering.kernel.ball.dual import pulls_on

SHAPES = {
    "uniform": lambda rng, n, d: rng.uniform(0, 10, (n, d)),
    "normal": lambda rng, n, d: rng.normal(0, 1, (n, d)),
    "duplicate": lambda rng, n, d: rng.normal(0, 1, (4, d))[rng.integers(0, 4, n)],
    "collinear": lambda rng, n, d: rng.normal(0, 1, (n, 1)) * rng.normal(0, 1, d) + 3,
    "grid": lambda rng, n, d: rng.integers(0, 3, (n, d)).astype(float),
    "sphere": lambda rng, n, d: (x := rng.normal(0, 1, (n, d))) / cdist(x, np.zeros((1, d))),
}


def cases(shape, count):
    rng = np.random.default_rng(list(shape.encode()))
    for _ in range(count):
        yield SHAPES[shape](rng, rng.choice([2, 3, 10, 60]), rng.choice([1, 2, 3, 8]))


def exact_radius(gram):
    """The dual QP, by non-negative least squares with a heavy row that makes the sum 1."""
    lengths = np.diag(gram)
    values, vectors = np.linalg.eigh(gram + 1e-10 * (1 + lengths.max()) * np.eye(len(gram)))
    root = (vectors * np.sqrt(values)).T
    target = np.linalg.solve(root.T, (lengths - lengths.max()) / 2)
    system = np.vstack([root, np.full(len(gram), 1e7)])
    a = nnls(system, np.append(target, 1e7), maxiter=10_000)[0]
    a /= a.sum()
    return np.sqrt(max(a @ lengths - a @ gram @ a, 0))


def gaussian(first, second, gamma):
    return np.exp(-gamma * cdist(first, second, "sqeuclidean"))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("eps", [0.3, 1e-2, 1e-4])
def test_euclidean_ball_encloses_within_eps_of_the_exact_radius(solver, shape, eps):
    for X in cases(shape, 8):
        ball = minimum_enclosing_ball(X, eps, solver)
        centred = X - X.mean(axis=0)
        exact = exact_radius(centred @ centred.T)
        assert np.linalg.norm(X - ball.center, axis=1).max() <= ball.radius * (1 + 1e-12)
        assert ball.lower_bound - 1e-6 <= exact <= ball.radius + 1e-6
        assert ball.radius <= (1 + eps) * exact + 1e-6
        assert ball.multipliers @ X[ball.core_set] == pytest.approx(ball.center)
        assert ball.center_norm2 == pytest.approx(ball.center @ ball.center)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("gamma", [0.01, 0.5, 30])
def test_gaussian_ball_encloses_and_its_centre_is_accurate(solver, shape, gamma):
    eps = 1e-2
    for X in cases(shape, 5):
        ball = minimum_enclosing_ball(X, eps, solver, gamma)
        heights = gaussian(X, X[ball.core_set], gamma) @ ball.multipliers
        exact = exact_radius(gaussian(X, X, gamma))
        assert ball.center_norm2 == pytest.approx(heights[ball.core_set] @ ball.multipliers)
        assert (1 - 2 * heights + ball.center_norm2).max() <= ball.radius**2 + 1e-12
        assert ball.radius <= (1 + eps) * exact + 1e-6
        assert ball.center_norm2 == pytest.approx(1 - exact**2, rel=eps)


@pytest.mark.parametrize("solver", SOLVERS)
def test_agrees_with_miniball_and_one_class_svm_on_pooled_data(solver):
    X = np.random.default_rng(0).uniform(0, 10, (4000, 2))
    rim = X[np.argsort(-np.abs(X - 5).sum(axis=1))[:200]]  # miniball is slow.
    center, radius2 = miniball.get_bounding_ball(rim, rng=np.random.default_rng(0))
    assert ((X - center) ** 2).sum(axis=1).max() <= radius2 + 1e-9
    assert 1 - 1e-9 <= minimum_enclosing_ball(X, solver=solver).radius / radius2**0.5 <= 1.001

    svm = OneClassSVM(gamma=0.1, nu=1 / len(X), tol=1e-6).fit(X)
    a, support = svm.dual_coef_[0], svm.support_vectors_
    ball = minimum_enclosing_ball(X, solver=solver, gamma=0.1)
    assert ball.center_norm2 == pytest.approx(a @ gaussian(support, support, 0.1) @ a, rel=1e-3)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("gamma", [None, 1.0])
@pytest.mark.parametrize("copies", [1, 5])
def test_one_point_has_radius_zero(solver, gamma, copies):
    ball = minimum_enclosing_ball([[0.1, -7]] * copies, solver=solver, gamma=gamma)
    assert (ball.radius, ball.core_set.tolist()) == (0, [0])


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e12), (1e-200, 0), (1e-9, 1), (1e300, -1e303)])
def test_units_and_origin_do_not_matter(solver, scale, offset):
    X = np.random.default_rng(1).integers(0, 100, (300, 3))
    exact = minimum_enclosing_ball(X, 1e-9).radius
    moved = X * scale + offset
    ball = minimum_enclosing_ball(moved, solver=solver)
    assert 1 - 1e-6 <= ball.radius / scale / exact <= 1.001
    furthest = np.linalg.norm((moved - ball.center) / scale, axis=1).max()
    assert furthest <= ball.radius / scale * (1 + 1e-12)


@pytest.mark.parametrize("gamma", [1e-14, 1e-200])
def test_a_very_wide_kernel_gives_the_euclidean_ball(gamma):
    X = np.random.default_rng(2).normal(0, 1, (200, 3))
    expected = minimum_enclosing_ball(X, 1e-8).radius * (2 * gamma) ** 0.5
    assert minimum_enclosing_ball(X, 1e-8, gamma=gamma).radius / expected == pytest.approx(1)


def test_a_very_narrow_kernel_weighs_all_points_equally_without_their_matrix():
    X = np.random.default_rng(3).normal(0, 1, (6000, 2))
    minimum_enclosing_ball(X[:9], gamma=1.0)
    tracemalloc.start()
    ball = minimum_enclosing_ball(X, gamma=1e300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ball.center_norm2 == pytest.approx(1 / len(X), rel=1e-3)
    assert peak < len(X) ** 2 * 8 / 4


@pytest.mark.parametrize("wobble", [0, 1e-9, 1e-7, 1e-5])
def test_the_tightest_eps_is_reached_on_points_nearly_on_a_circle(wobble):
    rng = np.random.default_rng(4)
    X = SHAPES["sphere"](rng, 500, 2) * (1 + wobble * rng.random((500, 1)))
    ball = minimum_enclosing_ball(X, 1e-10)
    assert 1 - 1e-12 <= ball.lower_bound <= ball.radius <= ball.lower_bound * (1 + 1.01e-10)


@pytest.mark.parametrize("gamma", [None, 0.05, 0.5])
@pytest.mark.parametrize("eps", [0.1, 1e-3])
def test_smeb_keeps_no_more_than_cvm(gamma, eps):
    data = [X for shape in SHAPES for X in cases(shape, 5)]
    data.append(np.random.default_rng(5).uniform(0, 10, (5000, 2)))
    smeb, cvm = (
        np.array([len(minimum_enclosing_ball(X, eps, solver, gamma).core_set) for X in data])
        for solver in ("smeb", "cvm")
    )
    assert (smeb <= cvm).all()
    assert smeb.sum() < cvm.sum()


def test_smeb_as_printed_is_cvm():
    X = np.random.default_rng(6).uniform(0, 10, (3000, 2))
    printed = minimum_enclosing_ball(X, 0.01, gamma=0.2, drop_after="paper")
    assert np.array_equal(printed.core_set, minimum_enclosing_ball(X, 0.01, "cvm", 0.2).core_set)
    assert (printed.multipliers == 0).any()
    assert (minimum_enclosing_ball(X, 0.01, gamma=0.2).multipliers > 0).all()


def test_the_thread_count_changes_nothing():
    X = np.random.default_rng(7).uniform(0, 10, (40_000, 2))
    with limit_threads(1):
        one = minimum_enclosing_ball(X, gamma=0.1)
    with limit_threads(3):
        many = minimum_enclosing_ball(X, gamma=0.1)
    assert np.array_equal(one.multipliers, many.multipliers)


def test_the_kernel_matches_expm1():
    x = np.concatenate([[0], np.geomspace(1e-20, 1e3, 5000)])
    found = pulls_on(np.sqrt(x)[None], np.zeros((1, 1)), np.ones(1), 1.0)
    np.testing.assert_allclose(found, -2 * np.expm1(-x), rtol=1e-14)


def test_hopeless_work_is_refused(monkeypatch):
    X = np.random.default_rng(8).uniform(0, 10, (1000, 2))
    with pytest.raises(HuecutError, match="scvm would take too long"):
        minimum_enclosing_ball(X, 1e-9, "scvm", 0.5)
    monkeypatch.setattr(solvers, "MAX_SUPPORT", 100)
    with pytest.raises(HuecutError, match="lower gamma"):
        minimum_enclosing_ball(X, gamma=1e6)


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        ([[0, 1], [np.nan, 2]], {}, "NaN or infinity, first in row 1"),
        ([[np.inf]], {}, "infinity"),
        (np.empty((0, 2)), {}, "empty"),
        ([1, 2, 3], {}, r"shape \(n, D\)"),
        (np.ones((2, 2, 2)), {}, r"shape \(n, D\)"),
        ([[1, 2], [3]], {}, "real numbers"),
        ([["1", "2"]], {}, "real numbers"),
        ([[1j]], {}, "real numbers"),
        (np.ma.masked_equal([[1, 2]], 2), {}, "masked"),
        ([[1]], {"eps": 0}, "eps"),
        ([[1]], {"solver": "qp"}, "solver"),
        ([[1]], {"gamma": 0}, "gamma"),
        ([[1]], {"drop_after": -1}, "drop_after"),
        ([[1]], {"drop_after": "never"}, "drop_after"),
        ([[1]], {"drop_after": 3, "solver": "cvm"}, "option of smeb"),
    ],
)
def test_bad_input_is_named(X, options, cause):
    with pytest.raises(HuecutError, match=cause):
        minimum_enclosing_ball(X, **options)
