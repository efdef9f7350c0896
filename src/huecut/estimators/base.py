"""What the estimators share: checks of their data, weights, and the numbering of clusters."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from huecut.clustering.assignment import Clustering, require
from huecut.clustering.grid import Masses
from huecut.errors import HuecutError
from huecut.estimators.search import best_rule, draw_sample


class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """Turns rows of samples into weighted (D, n) points, and clusters into labels."""

    _method: Callable[..., Clustering]
    _trials: Callable[..., Iterator[Clustering]]
    _searched: tuple[str, ...]  # While all of these options are None, the estimator chooses them.
    _has_outliers = False  # Whether the method's last cluster holds its outliers.

    def _has_settings(self) -> bool:
        return any(getattr(self, name) is not None for name in self._searched)

    def _cluster(self, points: np.ndarray, weights: np.ndarray) -> Clustering:
        if self._has_settings():
            options = self._options()
            given = {k: v for k, v in options.items() if v is not None or k not in self._searched}
            return type(self)._method(points, weights, **given)
        return self._search(Masses(points, weights), self._options(*self._searched))

    def _search(self, table: Masses, options: dict[str, Any]) -> Clustering:
        sample = draw_sample(table)
        rule = best_rule(type(self)._trials(sample, **options), sample)
        return Clustering(rule, rule.predict(table.points))

    @abstractmethod
    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        """Set the fitted attributes that are the method's own."""

    def _assign(self, points: np.ndarray) -> np.ndarray:
        return self._assignment.predict(points)

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of a table, and set `labels_` and the other fitted attributes.

        Parameters
        ----------
        X : array_like of shape (n, D)
            Finite numbers, with a row for each sample.
        y : None
            Ignored. It is here because scikit-learn's pipelines pass it.
        sample_weight : array_like of shape (n,), optional
            A row of weight 3 counts as three rows. A row of weight 0 does not shape the clusters,
            but gets a label.

        Returns
        -------
        self
            The fitted estimator. Its clusters are numbered from 0, the heaviest first.

        Raises
        ------
        HuecutError
            If `X` is empty, wrongly shaped or not finite, or an option is out of range.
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
        """Give each row the label of the fitted cluster that it belongs to.

        Parameters
        ----------
        X : array_like of shape (n, D)
            Rows with the columns of the fitted table.

        Returns
        -------
        ndarray of shape (n,)
            The labels. For the fitted rows, they equal `labels_`.
        """
        check_is_fitted(self, "labels_")
        return self._label_of[self._assign(self._points(X, reset=False))]

    def _options(self, *without: str) -> dict[str, Any]:
        """Those that go to the method."""
        return {k: v for k, v in self.get_params().items() if k not in ("normalize", *without)}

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
