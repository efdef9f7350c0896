"""A taught model's scores: logistic regression, with some ratios and products of the features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from huecut.clustering.assignment import require
from huecut.features.light import MOST_PLANES
from huecut.features.multiscale import FEATURES, Levels
from huecut.features.pyramid import double_row
from huecut.features.windows import coarsened
from huecut.models.taught.ratios import PER_PLANE, differences, ratios
from huecut.runtime.jit import kernel

COMPONENTS = 8
FULL_SIZE = sum(feature.level == 0 for feature in FEATURES)  # features
_FURTHEST = np.float32(4)  # standard deviations: products must not run away on unseen colours
_LARGEST_WEIGHT = 1e9
_NO_TERMS = np.empty((0, 0, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Rule:
    """Cluster 0 scores 0, and each of the others a linear term, weighted products and ratios.

    The components give the features of level 0 no weight, so that products are taken at half size,
    as ratios are.
    """

    mixing: np.ndarray  # (planes, bands) from each band's log light to the planes
    weights: np.ndarray  # (clusters - 1 + COMPONENTS, features): linear terms, then components
    offsets: np.ndarray  # one for each row of `weights`
    product_weights: np.ndarray  # (clusters - 1, pairs of components)
    ratio_weights: np.ndarray  # (clusters - 1, ratios)
    pull: np.ndarray  # () how far a pixel leans to the cluster of its neighbours

    def __post_init__(self) -> None:
        (planes, _), (others, pairs) = self.mixing.shape, self.product_weights.shape
        rows = others + COMPONENTS
        fits = self.weights.shape == (rows, planes * len(FEATURES)) and 0 < others < 255
        fits &= self.offsets.shape == (rows,) and pairs == COMPONENTS * (COMPONENTS + 1) // 2
        fits &= self.ratio_weights.shape == (others, PER_PLANE * planes) and not self.pull.ndim
        require(fits and 0 < planes <= MOST_PLANES, "its weights do not fit its features")

    @property
    def n_clusters(self) -> int:
        return len(self.product_weights) + 1

    def as_plain(self) -> dict[str, Any]:
        """For JSON, with no more digits than single precision has."""
        arrays = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {name: array.astype(str).astype(float).tolist() for name, array in arrays.items()}

    @classmethod
    def from_plain(cls, stored: dict[str, Any]) -> Self:
        arrays = [np.array(stored[name], float) for name in cls.__dataclass_fields__]
        are_sane = all((abs(array) < _LARGEST_WEIGHT).all() for array in arrays)
        require(are_sane, "a weight is not a number, or is far too large")
        return cls(*(array.astype(np.float32) for array in arrays))

    def clusters_of(self, features: np.ndarray) -> np.ndarray:
        """The best cluster for each row of (n, features, planes)."""
        features = features.reshape(len(features), -1)
        terms = features @ self.weights.T + self.offsets
        scores = terms[:, :-COMPONENTS] + products(terms[:, -COMPONENTS:]) @ self.product_weights.T
        scores += ratios_of(features) @ self.ratio_weights.T
        return np.pad(scores, ((0, 0), (1, 0))).argmax(axis=1)

    @cached_property
    def _by_level(self) -> list[np.ndarray]:
        levels = np.repeat([feature.level for feature in FEATURES], len(self.mixing))
        weights = np.vstack([self.weights, differences(len(self.mixing))])
        return [weights[:, levels == level].copy() for level in np.unique(levels)]

    def _terms(self, levels: Levels, coarser: np.ndarray, finest: int) -> np.ndarray:
        """The weighted sums are linear, so each level adds its own to those of the level above."""
        for level, stack in reversed(list(zip(levels.levels, levels.stacks, strict=True))):
            if level >= finest:
                coarser = _with_terms(stack, self._by_level[level], coarser)
        return coarser

    def coarse_terms(self, coarse: Levels) -> Levels:
        """All that `scores` needs of the coarse levels."""
        terms = self._terms(coarse, _NO_TERMS, 0)
        terms[: len(self.offsets)] += self.offsets[:, None, None]
        return Levels(coarse.window, coarse.levels[:1], [terms])

    def scores(self, fine: Levels, coarse_terms: Levels) -> np.ndarray:
        """(clusters - 1, h, w) over the fine levels' window."""
        others, cell = self.n_clusters - 1, 1 << coarse_terms.levels[0]
        rows, columns = coarsened(fine.window.within(coarse_terms.window), cell).slices
        terms = self._terms(fine, coarse_terms.stacks[0][:, rows, columns].copy(), 1)
        scores, components, steps = np.split(terms, [others, others + COMPONENTS])
        _add_products(components, self.product_weights, scores)
        scores += _with_terms(ratios(steps), self.ratio_weights, _NO_TERMS)
        return _with_terms(fine.stacks[0], self._by_level[0][:others], scores)


def ratios_of(features: np.ndarray) -> np.ndarray:
    """(n, ratios) from (n, features)."""
    return ratios(differences(features.shape[1] // len(FEATURES)) @ features.T).T


def products(components: np.ndarray) -> np.ndarray:
    """(n, pairs) from (n, COMPONENTS)."""
    first, second = np.triu_indices(COMPONENTS)
    bounded = components.clip(-_FURTHEST, _FURTHEST)
    return bounded[:, first] * bounded[:, second]


def _with_terms(stack: np.ndarray, weights: np.ndarray, coarser: np.ndarray) -> np.ndarray:
    terms = np.empty((len(weights), *stack.shape[1:]), np.float32)
    _add_terms(stack, weights, coarser, np.empty(stack.shape[2] + 2, np.float32), terms)
    return terms


@kernel
def _add_terms(
    stack: np.ndarray, weights: np.ndarray, coarser: np.ndarray, line: np.ndarray, out: np.ndarray
) -> None:
    count, height, width = out.shape
    for y in range(height):
        for term in range(count):
            row = out[term, y]
            if len(coarser):
                double_row(coarser[term], y, line, row)
            else:
                for x in range(width):
                    row[x] = 0
            for feature in range(len(stack)):
                weight, values = weights[term, feature], stack[feature, y]
                if weight:
                    for x in range(width):
                        row[x] += weight * values[x]


@kernel
def _add_products(components: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> None:
    others, height, width = scores.shape
    for y in range(height):
        for index in range(COMPONENTS):
            part = components[index, y]
            for x in range(width):
                part[x] = min(max(part[x], -_FURTHEST), _FURTHEST)
        for other in range(others):
            row, pair = scores[other, y], 0
            for i in range(COMPONENTS):
                for j in range(i, COMPONENTS):
                    weight, first, second = weights[other, pair], components[i, y], components[j, y]
                    for x in range(width):
                        row[x] += weight * first[x] * second[x]
                    pair += 1
