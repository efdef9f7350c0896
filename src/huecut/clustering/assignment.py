"""What every method returns.

Points are a C-contiguous float64 array of shape (D, n), one row for each dimension, so that a
subspace is a choice of rows and loops over points vectorise. Weights are (n,) positive float64.
A method is a function `fit_<name>(points, weights, *, <options>) -> Clustering`. It checks its own
options, trusts its points, and gives the same answer at every thread count.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from huecut.errors import HuecutError


class Assignment(ABC):
    """A fitted rule from any point to a cluster.

    Subclasses are frozen dataclasses whose fields are arrays (float64 or int64), numbers, strings,
    assignments, or tuples of those. Saved models hold those fields by name, so they are a file
    format, and `__post_init__` must `require` whatever keeps `predict` within its arrays.
    """

    @property
    @abstractmethod
    def n_clusters(self) -> int: ...

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @abstractmethod
    def predict(self, points: np.ndarray) -> np.ndarray:
        """(n,) int32 in 0..n_clusters - 1. A point's label depends on that point alone."""


class Clustering[Fitted: Assignment](NamedTuple):
    """A fitted assignment, and `assignment.predict(points)` for the points it was fitted on."""

    assignment: Fitted
    labels: np.ndarray


class ImageContext(NamedTuple):
    """What a method may know of an image besides its colours' counts."""

    probes: np.ndarray  # (D, 9, p) points: centres; left, right, up and down near by; those far
    colors: int  # distinct ones
    pixels: int  # in the image, or in the smallest of several
    is_study: bool  # whether the colours are pooled from several images
    is_perceptual: bool  # whether the space is lightness, then two axes of chroma
    as_stored: Callable[[np.ndarray], np.ndarray]  # undoes the space, so that blends are straight
    span: float  # of the space, from black to white
    n_classes: int | None  # if the user asked for a number


def require(condition: object, problem: str) -> None:
    if not condition:
        raise HuecutError(problem)
