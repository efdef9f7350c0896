"""Logistic regression on products of features, and its results as a fitted.json stores them."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from huecut.regions.edges.classifier import EdgeClassifier

LINEAR_PENALTY = 0.002
DIGITS = 4


class Examples(NamedTuple):
    features: np.ndarray  # (m, features)
    differ: np.ndarray  # (m,) how surely people put the two regions in different segments
    weights: np.ndarray


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def usual_range(features: np.ndarray) -> np.ndarray:
    return np.quantile(features[::7], [0.0005, 0.9995], axis=0).round(2).astype(np.float32)


def held(features: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.clip(features, low, high) - (low + high) / 2


def whitening(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The matrix from 1 and the features to 3 and partly whitened axes. `weights` add up to 1."""
    mean = weights @ features
    centred = features - mean
    covariance = (centred * weights[:, None]).T @ centred
    spread = np.sqrt(np.diag(covariance)) + 0.02
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    basis = np.zeros((len(mean) + 1,) * 2, np.float32)
    basis[1:, 1:] = axes / spread[:, None] / np.sqrt(variances + 0.3)
    basis[0] = 3, *-mean @ basis[1:, 1:]
    return basis


def fit_classifier(
    parts: Sequence[Examples], names: tuple[str, ...], penalty: float | None
) -> EdgeClassifier:
    """Regress on all products of features, with a ridge in partly whitened axes.

    With no `penalty`, the products are left out and the features' ranges are not limited.
    """
    features, differ, weights = joined(parts)
    weights = (weights / weights.sum()).astype(np.float32)
    low, high = usual_range(features)
    if penalty is None:
        low, high = np.full((2, len(names)), [[-30], [30]], np.float32)
    basis = whitening(held(features, low, high), weights)
    points = held(features, low, high) @ basis[1:] + basis[0]
    ridge, is_free = np.full(basis.shape, penalty or 0.0), np.full(basis.shape, bool(penalty))
    ridge[0] = ridge[:, 0] = LINEAR_PENALTY
    ridge[0, 0] = 0
    is_free[0] = is_free[:, 0] = True

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        form = flat.reshape(basis.shape)
        log_odds = np.einsum("ij,ij->i", points @ form.astype(np.float32), points)
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-abs(log_odds)))
        loss = weights.astype(float) @ (softplus - differ * log_odds)
        errors = weights * (np.exp(log_odds - softplus) - differ)
        slope = (points * errors[:, None]).T @ points + 2 * ridge * form
        return loss + (ridge * form**2).sum(), (slope * is_free).ravel()

    found = minimize(objective, np.zeros(basis.size), jac=True, method="L-BFGS-B", tol=3e-6)
    return as_classifier(names, low, high, basis @ found.x.reshape(basis.shape) @ basis.T)


def as_classifier(
    names: tuple[str, ...], low: np.ndarray, high: np.ndarray, form: np.ndarray
) -> EdgeClassifier:
    """From a quadratic `form` in 1 and the `held` features."""
    form = (np.tril(form + form.T, -1) + np.diag(np.diag(form))).astype(float).round(DIGITS)
    linear, quadratic = form[1:, 0].astype(np.float32), form[1:, 1:].astype(np.float32)
    return EdgeClassifier(names, low, high, float(form[0, 0]), linear, quadratic)


def as_json(classifier: EdgeClassifier) -> str:
    """A line for each feature. Its `products` are with each feature above it, then with itself."""

    def rounded(values: np.ndarray) -> list[float]:
        return (np.asarray(values, float).round(DIGITS) + 0.0).tolist()

    names, low, high, intercept, linear, quadratic = classifier
    lines = []
    for k, name in enumerate(names):
        entry = {
            "range": rounded([low[k], high[k]]),
            "weight": rounded(linear[k]),
            "products": rounded(quadratic[k, : k + 1]),
        }
        lines.append(f"{json.dumps(name)}:{json.dumps(entry, separators=(',', ':'))}")
    return f'{{"intercept":{intercept},"features":{{\n' + ",\n".join(lines) + "}}"
