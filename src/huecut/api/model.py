"""Colour classes that many images share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from huecut.api import model_file
from huecut.api.census import Census, count_block
from huecut.api.finding import find_clusters
from huecut.api.known_colors import KnownColors, is_far, perceived
from huecut.api.painting import Tally, in_pieces, paint, pixel_totals
from huecut.api.result import Result
from huecut.api.settings import MOST_CLASSES, Settings
from huecut.clustering.assignment import Assignment, Clustering
from huecut.clustering.edits import split
from huecut.clustering.gaussians import Gaussians
from huecut.color.cleanup import absorb_specks, smooth_labels
from huecut.color.spaces import to_space
from huecut.color.typical import mean_and_typical, mean_colors
from huecut.errors import HuecutError, check_integer
from huecut.io.atomic import atomic_path
from huecut.io.options import parse_color
from huecut.io.read import read_image
from huecut.labelling import Summary, label_dtype
from huecut.raster import Provenance, Raster, Window, shown_as_rgb

Class = int | str  # a label or a name


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A rule from any colour to a class. `huecut.fit` makes one, and edits return a new one.

    Classes are numbered by falling area in the fitted images, afresh after each edit, and are
    given by label or by name. `summary` is their table in those images.
    """

    settings: Settings
    assignment: Assignment  # from a point in the settings' space to a cluster
    cluster_labels: np.ndarray  # each cluster's label; 0 where it is excluded
    summary: Summary
    known: KnownColors

    @classmethod
    def from_colors(cls, colors: Mapping[str, Any], **options: Any) -> Model:
        """A class for each named colour, in that order; a pixel takes the nearest one's.

        A colour is a CSS name, "#rrggbb" or (r, g, b). `options` are those of `cluster`.
        """
        settings = Settings.from_options(**options)
        if settings.n_classes is not None or settings.parameters or settings.method != "auto":
            raise HuecutError("your own colours are the classes, so no method or n_classes applies")
        given = np.array([parse_color(color) for color in colors.values()], np.uint8)
        if not 0 < len(given) == len(np.unique(given, axis=0)) <= MOST_CLASSES:
            raise HuecutError(f"give from 1 to {MOST_CLASSES} colours, no two of them the same")
        centres = to_space(given, settings.space_for(3)).T
        round_ones = np.tile(np.eye(centres.shape[1]), (len(given), 1, 1))
        clusters = np.arange(len(given), dtype=np.int32)
        known = KnownColors(given, np.zeros(len(given), np.int64), clusters)
        model = _numbered(settings, Gaussians.around(centres, round_ones), clusters + 1, known, {})
        return model.rename(dict(enumerate(colors, 1)))

    @property
    def names(self) -> tuple[str, ...]:
        return self.summary.names

    @property
    def bands(self) -> int:
        return self.known.colors.shape[1]

    def __repr__(self) -> str:
        return f"<huecut.Model: {', '.join(self.names)}>"

    def apply(self, image: Any, mask: Any = None) -> Result:
        """Label an image, read as the fitted ones were. The result has a row for every class."""
        if hasattr(image, "dask"):
            from huecut.api.lazy import apply_to_array

            return apply_to_array(self, image, mask)
        raster = read_image(image, self.settings.reading, mask)
        labels, tally = self.label_block(raster)
        return Result(**vars(self.summarize(tally, raster.provenance)), labels=labels, model=self)

    def label_colors(self, colors: np.ndarray) -> np.ndarray:
        """The label of each row of (m, bands) uint8 `colors`."""
        space = self.settings.space_for(self.bands)
        labels = self.cluster_labels.astype(label_dtype(len(self.names)))
        return in_pieces(
            lambda part: labels.take(self.assignment.predict(to_space(part, space))), colors
        )

    def label_block(
        self,
        raster: Raster,
        window: Window | None = None,
        image_shape: tuple[int, int] | None = None,
    ) -> tuple[np.ndarray, Tally]:
        """Label a whole image, or the block at `window` in an image of `image_shape`."""
        if raster.bands != self.bands:
            raise HuecutError(f"the model takes {self.bands} bands, and this has {raster.bands}")
        counts = count_block(raster, window, image_shape)
        return self.label_counted(raster, counts, self.label_colors(counts.colors))

    def label_counted(
        self, raster: Raster, counts: Any, labels_of_counts: np.ndarray
    ) -> tuple[np.ndarray, Tally]:
        n, settings = len(self.names), self.settings
        labels, tally = paint(raster, counts, labels_of_counts, n, self.label_colors)
        if not settings.is_spatial:
            return labels, tally
        if settings.smooth:
            labels = smooth_labels(labels, n, settings.smooth)
        if settings.min_size > 1:
            labels = absorb_specks(labels, perceived(self.summary.colors), settings.min_size)
        return labels, replace(tally, totals=pixel_totals(raster, labels, n))

    def summarize(self, tally: Tally, provenance: Provenance) -> Summary:
        """The table of what `label_block` found. An absent class keeps the model's colours."""
        colors, weights = tally.counts.colors, tally.counts.weights
        labels = self.label_colors(colors) if tally.labels is None else tally.labels
        seen, _, typical = mean_and_typical(
            shown_as_rgb(colors), weights, labels, len(self.names) + 1
        )
        extent = self._extent
        far = in_pieces(lambda part: is_far(extent, part), colors) & (labels > 0)
        return Summary(
            areas=tally.totals[1:, 3].copy(),
            colors=mean_colors(tally.totals[1:], self.summary.colors),
            palette=np.where(seen[1:, None], typical[1:], self.summary.palette),
            names=self.names,
            far_share=int(weights[far].sum()) / max(1, int(seen[1:].sum())),
            provenance=provenance,
        )

    @cached_property
    def _extent(self) -> Gaussians:
        return self.known.reduced().extent()

    def label_of(self, which: Class) -> int:
        """The label of a class given by label or by name."""
        if isinstance(which, str) and which in self.names:
            return self.names.index(which) + 1
        if isinstance(which, Integral) and 1 <= int(which) <= len(self.names):
            return int(which)
        classes = ", ".join(f"{label} ({name})" for label, name in enumerate(self.names, 1))
        raise HuecutError(f"there is no class {which!r}; the classes are {classes}")

    def rename(self, names: Mapping[Any, str]) -> Model:
        """Name classes: `model.rename({1: "soil", 2: "leaf"})`."""
        given = self._given_names | {self.label_of(which): name for which, name in names.items()}
        named = model_file.class_names(given, len(self.names))
        return replace(self, summary=replace(self.summary, names=named))

    def merge(self, classes: Iterable[Class], name: str | None = None) -> Model:
        """Make one class of several. Without `name`, it takes that of the largest named one."""
        labels, names = self._labels_of(classes), self._given_names
        if len(labels) < 2:
            raise HuecutError("merging needs at least two different classes")
        inherited = [names.pop(label) for label in labels if label in names]
        if name is not None or inherited:
            names[labels[0]] = inherited[0] if name is None else name
        merged = np.where(np.isin(self.cluster_labels, labels), labels[0], self.cluster_labels)
        return _numbered(self.settings, self.assignment, merged, self.known, names)

    def exclude(self, classes: Class | Iterable[Class]) -> Model:
        """Give these classes' pixels label 0, so that shares are of the rest."""
        labels = self._labels_of(classes)
        if len(labels) == len(self.names):
            raise HuecutError("excluding every class would leave nothing to measure")
        kept = np.where(np.isin(self.cluster_labels, labels), 0, self.cluster_labels)
        return _numbered(self.settings, self.assignment, kept, self.known, self._given_names)

    def split(self, cls: Class, into: int = 2) -> Model:
        """Cut a class `into` several by colour. The pieces of "leaf" are "leaf 1", "leaf 2"..."""
        label, n, known = self.label_of(cls), len(self.names), self.known
        cuts = check_integer("into", into, 2, MOST_CLASSES - n + 1) - 1
        points = to_space(known.colors, self.settings.space_for(self.bands))
        clustering = Clustering(self.assignment, known.clusters)
        # Each cluster stays a group of its own but for this class's, to keep the drift check fine.
        inside = self.cluster_labels == label
        owners = np.where(inside, inside.argmax(), np.arange(len(inside)))
        owners, groups = np.unique(owners, return_inverse=True)
        weights = np.maximum(known.weights, 1e-6)
        edited, clusters = split(
            clustering, groups, points, weights, cuts, int(groups[inside.argmax()])
        )
        if len(edited.parents) < cuts:
            raise HuecutError(f"{self.names[label - 1]} has too few colours to split into {into}")
        labels = np.concatenate([self.cluster_labels[owners], np.arange(cuts) + n + 1])
        names = self._given_names
        if label in names:
            pieces, whole = np.array([label, *labels[-cuts:]]), names[label]
            areas = np.bincount(labels[clusters], weights)[pieces]
            for place, piece in enumerate(pieces[np.argsort(-areas, kind="stable")], 1):
                names[int(piece)] = f"{whole} {place}"
        return _numbered(self.settings, edited, labels, known._replace(clusters=clusters), names)

    def _labels_of(self, classes: Class | Iterable[Class]) -> list[int]:
        several = isinstance(classes, Iterable) and not isinstance(classes, str)
        listed: Any = classes if several else [classes]
        return sorted({self.label_of(which) for which in listed})

    @property
    def _given_names(self) -> dict[int, str]:
        named = enumerate(self.names, 1)
        return {label: name for label, name in named if name != model_file.default_name(label)}

    def to_json(self) -> str:
        known = self.known.reduced()
        return model_file.encode(
            self.settings, self.assignment, self.cluster_labels, self.summary, known
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `huecut.load_model` and `huecut apply`."""
        with atomic_path(path) as partial:
            partial.write_text(self.to_json(), encoding="utf-8")


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` or `huecut fit` wrote."""
    return Model(*model_file.decode(Path(path)))


def learn(census: Census, settings: Settings) -> Model:
    """The model of a census, small enough to send to other processes."""
    model = model_of(census, settings)
    return replace(model, known=model.known.reduced())


def model_of(census: Census, settings: Settings) -> Model:
    """The model of a census, whose known colours are the census's own, in order."""
    if not len(census.counts):
        raise HuecutError("every pixel is left out (masked, transparent, no-data or ignored)")
    assignment, clusters = find_clusters(census, settings)
    known = KnownColors(census.counts.colors, census.counts.weights, clusters)
    settings = replace(settings, reading=settings.reading.pinned_to(census.provenance))
    return _numbered(settings, assignment, np.arange(assignment.n_clusters) + 1, known, {})


def by_falling_area(model: Model, tally: Tally) -> tuple[Model, Tally]:
    """Both renumbered, where cleaning, or the pixels outside a sample of bands, upset the order."""
    order = np.argsort(-tally.totals[1:, 3], kind="stable")
    rows = {name: getattr(model.summary, name)[order] for name in ("areas", "colors", "palette")}
    labels = np.append(0, np.argsort(order) + 1)[model.cluster_labels]
    model = replace(model, cluster_labels=labels, summary=replace(model.summary, **rows))
    return model, Tally(tally.counts, tally.totals[np.append(0, order + 1)])


def _numbered(
    settings: Settings,
    assignment: Assignment,
    groups: np.ndarray,
    known: KnownColors,
    names: dict[int, str],
) -> Model:
    """The model whose classes are the clusters' `groups` (0 is excluded), by falling area."""
    rows = groups.astype(np.int32).take(known.clusters)
    size = int(groups.max()) + 1
    areas, colors, palette = mean_and_typical(shown_as_rgb(known.colors), known.weights, rows, size)
    occupied = areas > 0 if areas.any() else np.bincount(rows, minlength=size) > 0
    order = np.argsort(-areas[1:], kind="stable") + 1
    order = order[occupied[order]]
    labels = np.zeros(size, np.int64)
    labels[order] = np.arange(len(order)) + 1
    # A cluster that got no fitted colour may yet get a later image's, and must not drop it.
    labels[1:][~occupied[1:]] = 1
    names = {int(labels[group]): name for group, name in names.items() if group in order}
    summary = Summary(
        areas=areas[order],
        colors=colors[order],
        palette=palette[order],
        names=model_file.class_names(names, len(order)),
    )
    return Model(settings, assignment, labels[groups], summary, known)
