"""A label image and its table, as the writers and scorers see them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from huecut.raster import Provenance


def label_dtype(count: int) -> np.dtype:
    """The narrowest unsigned type that holds labels 0..count."""
    return np.min_scalar_type(count)


class BandMeans(NamedTuple):
    """(n,) arrays, which are NaN for a label that is absent."""

    bands: dict[int, np.ndarray]  # in the file's own units, by its number for the band
    optical_density: np.ndarray


class Likeness(Protocol):
    @property
    def far_share(self) -> float: ...

    @property
    def drift(self) -> float: ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Summary:
    """The table of an image's labels, without the labels themselves. Row i is label i + 1.

    `huecut.Model.summary` and `huecut.apply_to_file` give one, and every `huecut.Result` is one.

    Attributes
    ----------
    names : tuple of str
        Each label's name.
    areas : (n,) int64 array
        Each label's number of pixels.
    colors : (n, 3) uint8 array
        The mean sRGB colours.
    palette : (n, 3) uint8 array
        A typical colour of each label, which occurs in the image.
    provenance : Provenance
        How the image was read.

    Examples
    --------
    >>> flag = np.full((2, 4, 3), 255, np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> summary = huecut.fit(flag).summary
    >>> summary.areas.tolist(), summary.shares.tolist()
    ([6, 2], [0.75, 0.25])
    """

    areas: np.ndarray
    colors: np.ndarray
    palette: np.ndarray
    names: tuple[str, ...]
    likeness: Likeness | None = None  # to the fitted images, in a model's results
    provenance: Provenance = field(default_factory=Provenance)
    band_means: Callable[[], BandMeans | None] | None = None  # worked out only for a table

    @property
    def shares(self) -> np.ndarray:
        """(n,) each label's fraction of the counted pixels."""
        return self.areas / max(1, int(self.areas.sum()))

    @property
    def drift(self) -> float | None:
        """In a model's results, 1 or more means that the image is unlike the fitted ones.

        Its light or stain differs by more than theirs did, or much of it has colours that they
        lack. `huecut.teach(images, model=model)` makes a model that disregards the light.
        """
        return self.likeness.drift if self.likeness else None

    @property
    def far_share(self) -> float | None:
        """In a model's results, the fraction of the pixels whose colour is far from every class.

        Pixels of excluded classes count here, and masked ones do not.
        """
        return self.likeness.far_share if self.likeness else None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelling(Summary):
    """A `Summary` with its label image.

    Attributes
    ----------
    labels : (H, W) unsigned array
        From 1 to n, and 0 where a pixel is left out.
    """

    labels: np.ndarray
