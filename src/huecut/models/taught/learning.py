"""From examples to a rule."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from huecut.features.multiscale import FEATURES, Feature
from huecut.models.taught.augmentation import augmented
from huecut.models.taught.examples import Examples
from huecut.models.taught.rule import COMPONENTS, FULL_SIZE, Rule, products, ratios_of

EXAMPLES = 12_000
_FEWEST_PER_CLUSTER = 1000
_PENALTY, _PRODUCT_PENALTY = 1.2e-3, 4e-3  # on the squared weights of standardised features
_LEAST_SPREAD = 0.01  # A feature that hardly varies must not be magnified.
# A class weighs its area to this power. At 1 most pixels would be right, and small classes lost.
_AREA_POWER = 0.55
_CROP_WEIGHT = 0.8
_STROKE_SHARE = 2 / 3  # of the weight, where strokes correct a model's labels
_MUCH_MISSED, _LITTLE_MISSED = 0.1, 0.02
_MOST_STEPS = 60
_MOST_PULL = 16
_SCALES = [FEATURES.index(Feature(*each)) for each in (("pixel", 0), ("mean", 1), ("mean", 3))]
_blas_lock = threading.Lock()


def learn(examples: Examples, mixing: np.ndarray, variation: float) -> Rule:
    """The examples' values are their clusters, and every cluster has some.

    `variation` is how far the light is changed: 1 for varying light, and 0 for steady.
    """
    rng = np.random.default_rng(0)
    rows, shares = _draw(examples, int(examples.values.max()) + 1, rng)
    drawn = examples[rows]
    with one_blas_thread():
        features, cropped = augmented(drawn, mixing, variation, rng)
        groups = 2 * drawn.values + cropped
        # A crop is as likely to be of a rare class as of a common one.
        totals = np.where(cropped, _CROP_WEIGHT / len(shares), shares[drawn.values])
        weights = totals / np.bincount(groups)[groups]
        weights = (weights / weights.sum()).astype(np.float32)
        return _fit(features, drawn.values, weights, mixing, _pull(drawn))


def learn_for_any_light(examples: Examples, mixing: np.ndarray) -> tuple[Rule, float]:
    """The rule and its variation, which is 1 unless only brightness tells two classes apart.

    A rule that disregarded the light would then be wrong even in the taught images. Such classes
    show in that it misses much of one, of which a rule for steady light misses next to nothing.
    """
    rule = learn(examples, mixing, 1)
    missed = _worst_miss(rule, examples)
    if missed < _MUCH_MISSED:
        return rule, 1
    steady = learn(examples, mixing, 0)
    if _worst_miss(steady, examples) > missed / 100:
        return rule, 1
    for variation in 1 / 2, 1 / 4, 1 / 8:
        if _worst_miss(rule := learn(examples, mixing, variation), examples) < _LITTLE_MISSED:
            return rule, variation
    return steady, 0


def _worst_miss(rule: Rule, examples: Examples) -> float:
    """The largest share of a cluster that is labelled wrongly, away from its borders."""
    with one_blas_thread():
        is_wrong = rule.clusters_of(examples.features) != examples.values
    pixels = examples.pixels * examples.is_inside
    wrong, whole = (np.bincount(examples.values, part) for part in (pixels * is_wrong, pixels))
    return float((wrong / np.maximum(whole, 1)).max())


@cache
def _blas() -> Any:
    import scipy.optimize  # noqa: F401  It loads a BLAS of its own.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Sums must not be split by the number of cores. The limit is the whole process's."""
    with _blas_lock, _blas().limit(limits=1, user_api="blas"):
        yield


def _draw(
    examples: Examples, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As many rows for each cluster, some of them many times, and each cluster's weight."""
    shares = np.zeros(len(examples))
    for kind, share in (
        (examples.is_stroke, _STROKE_SHARE),
        (~examples.is_stroke, 1 - _STROKE_SHARE),
    ):
        areas = np.bincount(examples.values[kind], examples.pixels[kind], count)
        own = examples.pixels[kind] * areas[examples.values[kind]] ** (_AREA_POWER - 1)
        shares[kind] = share * own / own.sum()
    each = max(EXAMPLES // count, _FEWEST_PER_CLUSTER)
    rows, weights = [], []
    for cluster in range(count):
        members = np.flatnonzero(examples.values == cluster)
        ends = np.cumsum(shares[members])
        rows.append(members[ends.searchsorted((np.arange(each) + rng.random()) * ends[-1] / each)])
        weights.append(ends[-1])
    return np.concatenate(rows), weights / np.sum(weights)


def _pull(examples: Examples) -> float:
    """Most where every two clusters differ in colour, beyond their grain and even when blurred.

    Neighbours would outvote specks and threads, and round off borders that colour does not show.
    """
    colors, clusters = examples.features[:, _SCALES], examples.values
    parts = [colors[clusters == each] for each in np.unique(clusters)]
    means = np.array([part.mean(axis=0) for part in parts])
    grain = np.array([(part[:, 0] - part[:, 1]).var(axis=0).sum() for part in parts])
    first, second = np.triu_indices(len(parts), 1)
    sharp, _, blurred = ((means[first] - means[second]) ** 2).sum(axis=-1).T
    clarity = blurred / (sharp + 2 * (grain[first] + grain[second]) + _LEAST_SPREAD**2)
    return _MOST_PULL * min(float(clarity.min()), 1)


def _fit(
    features: np.ndarray, clusters: np.ndarray, weights: np.ndarray, mixing: np.ndarray, pull: float
) -> Rule:
    mean = features.mean(axis=0, dtype=float).astype(np.float32)
    centred = features - mean
    skipped = FULL_SIZE * len(mixing)
    covariance = (centred.T @ centred)[skipped:, skipped:].astype(float) / len(centred)
    spread = np.sqrt(covariance.diagonal() + _LEAST_SPREAD**2)
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    axes = (axes / np.sqrt(variances + _LEAST_SPREAD) / spread[:, None])[:, -COMPONENTS:]
    axes = np.pad(axes, ((skipped, 0), (0, 0)))
    pairs = products(centred @ axes.astype(np.float32))
    columns = centred, pairs, ratios_of(features)
    counts = [part.shape[1] for part in columns]
    penalties = np.repeat([_PENALTY, _PRODUCT_PENALTY, _PENALTY], counts)
    slopes, intercepts = _logistic(np.hstack(columns), clusters, weights, penalties)
    of_features, of_pairs, of_ratios = np.split(slopes, np.cumsum(counts[:-1]), axis=1)
    linear = np.vstack([of_features, axes.T])
    offsets = np.append(intercepts, np.zeros(COMPONENTS)) - linear @ mean
    parts = linear, offsets, of_pairs, of_ratios, np.array(pull)
    return Rule(mixing, *(part.astype(np.float32, "C") for part in parts))


def _logistic(
    features: np.ndarray, clusters: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's slopes and intercept less the first's, by multinomial logistic regression.

    The features are much alike, so it is solved along whitened axes, where it takes few steps.
    """
    from scipy.optimize import minimize

    mean = weights @ features
    centred = features - mean
    covariance = ((centred.T * weights) @ centred).astype(float)
    ridge = penalties * (covariance.diagonal() + _LEAST_SPREAD**2)
    # About a tenth of the covariance is the loss's curvature near its minimum.
    axes = np.linalg.inv(np.linalg.cholesky(covariance / 10 + np.diag(ridge)))
    design = np.vstack([axes.astype(np.float32) @ centred.T, np.full(len(weights), 3, np.float32)])
    ridge = np.pad((axes * ridge) @ axes.T, (0, 1))
    wanted = (clusters == np.arange(clusters.max() + 1)[:, None]) * weights

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        slopes = flat.reshape(len(wanted), -1)
        scores = slopes.astype(np.float32) @ design
        scores -= scores.max(axis=0)
        odds = np.exp(scores.clip(-30))
        total, shrinkage = odds.sum(axis=0), slopes @ ridge
        value = weights @ np.log(total) - np.vdot(wanted, scores) + np.vdot(slopes, shrinkage) / 2
        return value, ((odds * (weights / total) - wanted) @ design.T + shrinkage).ravel()

    start, options = np.zeros(len(wanted) * len(design)), {"maxiter": _MOST_STEPS, "ftol": 1e-5}
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    found = found.reshape(len(wanted), -1)
    found = found[1:] - found[0]
    slopes = found[:, :-1] @ axes
    return slopes, 3 * found[:, -1] - slopes @ mean
