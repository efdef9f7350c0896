"""A label image and its table, as the writers and scorers see them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from huecut.raster import Provenance


def label_dtype(count: int) -> np.dtype:
    """The narrowest unsigned type that holds labels 0..count."""
    return np.min_scalar_type(count)


class BandMeans(NamedTuple):
    """(n,) arrays, which are NaN for a label that is absent."""

    bands: dict[int, np.ndarray]  # in the file's own units, by its number for the band
    optical_density: np.ndarray


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Summary:
    """One row for each label; row i is label i + 1."""

    areas: np.ndarray  # (n,) int64 pixel counts
    colors: np.ndarray  # (n, 3) uint8 mean sRGB
    palette: np.ndarray  # (n, 3) uint8 typical colour, one that occurs
    names: tuple[str, ...]
    far_share: float | None = None  # a model's results: counted pixels far from every class
    provenance: Provenance = field(default_factory=Provenance)
    band_means: Callable[[], BandMeans | None] | None = None  # worked out only for a table

    @property
    def shares(self) -> np.ndarray:
        """(n,) each label's fraction of the counted pixels."""
        return self.areas / max(1, int(self.areas.sum()))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelling(Summary):
    labels: np.ndarray  # (H, W) unsigned; 0 is left out, the rest are 1..n
