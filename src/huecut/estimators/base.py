"""What the estimators share: checks of their data, weights, and the numbering of clusters."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from huecut.clustering.assignment import Clustering, require
from huecut.errors import HuecutError


class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """Turns rows of samples into weighted (D, n) points, and clusters into labels."""

    _has_outliers = False  # Whether the method's last cluster holds its outliers.

    @abstractmethod
    def _cluster(self, points: np.ndarray, weights: np.ndarray) -> Clustering: ...

    @abstractmethod
    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        """Set the fitted attributes that are the method's own."""

    def _assign(self, points: np.ndarray) -> np.ndarray:
        return self._assignment.predict(points)

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X (n, D), and set `labels_` and `n_clusters_`.

        A row of `sample_weight` 3 counts as three rows. Clusters are numbered from 0 by falling
        weight. `y` is ignored.
        """
        everyone = self._points(X, reset=True)
        weights = _weights(sample_weight, everyone.shape[1])
        counted = weights > 0
        points = everyone if counted.all() else everyone.compress(counted, axis=1)
        weights = weights[counted]
        self._assignment, clusters = self._cluster(points, weights)

        count = self._assignment.n_clusters
        self.n_clusters_ = count - self._has_outliers
        sizes = np.bincount(clusters, weights, count)[: self.n_clusters_]
        self._order = np.argsort(-sizes, kind="stable")
        self._label_of = np.full(count, -1)
        self._label_of[self._order] = np.arange(self.n_clusters_)
        labels = self._label_of[clusters]
        self._describe(points, weights, labels)
        self.labels_ = labels if counted.all() else self._label_of[self._assign(everyone)]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The (n,) labels of the rows of X (n, D); for the fitted rows, `labels_`."""
        check_is_fitted(self, "labels_")
        return self._label_of[self._assign(self._points(X, reset=False))]

    def _options(self, *without: str) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name not in without}

    def _points(self, X: ArrayLike, *, reset: bool) -> np.ndarray:
        with _one_line_errors():
            return np.ascontiguousarray(validate_data(self, X, dtype=np.float64, reset=reset).T)


def _weights(sample_weight: ArrayLike | None, count: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(count)
    with _one_line_errors():
        weights = check_array(
            sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight"
        )
    require(
        weights.shape == (count,),
        f"sample_weight must have one number for each of {count} rows, not shape {weights.shape}",
    )
    require(0 <= weights.min() <= weights.max() <= 1e100, "sample_weight must be from 0 to 1e100")
    require(weights.any(), "every sample_weight is zero, so there is nothing to cluster")
    return weights


@contextmanager
def _one_line_errors() -> Iterator[None]:
    """scikit-learn's messages go on to print the data and to recommend other estimators."""
    try:
        yield
    except ValueError as error:
        first, *rest = str(error).splitlines()
        advice = [line for line in rest if line.startswith(("Reshape", "Feature names", "- "))]
        raise HuecutError(" ".join([first, *advice])) from None
