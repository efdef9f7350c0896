"""An image's objects, numbered, as the writers see them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from huecut.connectivity.runs import Runs, paint
from huecut.labelling import BandMeans, Summary, label_dtype
from huecut.measure.objects.shapes import Shapes
from huecut.raster import Provenance, Window

MOST_PIXELS_AT_ONCE = 64_000_000  # to split or to trace, of an image that is not in memory


class Group(NamedTuple):
    """Objects that lie near one another. A streamed image's wait on disk."""

    load: Callable[[], Shapes]
    window: Window  # the box round them
    labels: np.ndarray  # each one's number


@dataclass(frozen=True, eq=False)
class Catalog:
    """Objects are numbered from 1 in the order in which a scan of the rows meets them."""

    shape: tuple[int, int]
    is_tiled: bool
    groups: list[Group]
    geometry: dict[str, np.ndarray]  # `measure_shapes`; row i is object i + 1
    min_area: int
    n_specks: int  # dropped for being smaller than that
    drops_frayed: bool  # whether ragged ones a little larger are among them

    def __len__(self) -> int:
        return len(self.geometry["area"])

    @property
    def dtype(self) -> np.dtype:
        return label_dtype(len(self))

    @cached_property
    def _windows(self) -> np.ndarray:
        return np.array([group.window for group in self.groups], int).reshape(-1, 4)

    def groups_in(self, window: Window) -> np.ndarray:
        """The indices of the groups whose boxes overlap a window."""
        corners, sides = self._windows[:, :2] - window[:2], self._windows[:, 2:]
        return np.flatnonzero(((corners < window[2:]) & (corners + sides > 0)).all(axis=1))

    def runs_in(self, window: Window) -> Iterator[tuple[Runs, np.ndarray, np.ndarray]]:
        """For each group in the window: its `Shapes.within`, and its objects' labels."""
        for index in self.groups_in(window):
            group = self.groups[index]
            yield *group.load().within(window), group.labels

    def paint_compactly(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """A window in which the objects that it shows are numbered from 1, and their labels."""
        parts = list(self.runs_in(window))
        is_shown = np.zeros(len(self) + 1, np.bool_)
        for _, owners, labels in parts:
            is_shown[labels[owners]] = True
        shown = np.flatnonzero(is_shown)
        image = np.zeros(window[2:], self.dtype)
        for runs, owners, labels in parts:
            paint(runs, owners, (np.searchsorted(shown, labels) + 1).astype(self.dtype), image)
        return image, shown

    def paint(self, window: Window) -> np.ndarray:
        """A window of the label image."""
        image = np.zeros(window[2:], self.dtype)
        for runs, owners, labels in self.runs_in(window):
            paint(runs, owners, labels.astype(self.dtype), image)
        return image


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MeasuredObjects:
    catalog: Catalog
    classes: Summary  # all of the image's
    wanted: list[int]  # the labels of those that the objects are made of
    class_counts: np.ndarray  # (objects, classes) pixels
    colors: np.ndarray | None = None  # (objects, 3) uint8 means, if the image was seen
    band_means: BandMeans | None = None

    @property
    def provenance(self) -> Provenance:
        return self.classes.provenance

    @property
    def name(self) -> str:
        """Of their class, or of their classes with a plus between."""
        return " + ".join(self.classes.names[label - 1] for label in self.wanted)

    @property
    def full_shape(self) -> tuple[int, int]:
        """The height and width in the file's own pixels."""
        (height, width), factor = self.catalog.shape, self.provenance.reduction
        return self.provenance.full_shape or (height * factor, width * factor)

    @property
    def notes(self) -> tuple[str, ...]:
        """For the user: what was dropped."""
        count, limit = self.catalog.n_specks, self.catalog.min_area * self.provenance.reduction**2
        ragged = ", or ragged and little larger," * self.catalog.drops_frayed
        specks, were = ("speck", "was") if count == 1 else ("specks", "were")
        note = f"{count:,} {specks} under {limit:,} pixels{ragged} {were} not counted"
        return (f"{note}; min_area (--min-area) sets that limit",) * (count > 0)
