"""Which class each cluster is, and what the classes are called."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from huecut.clustering.bins import look_up
from huecut.errors import HuecutError
from huecut.labelling import Summary, label_dtype
from huecut.measure.colors import mean_colors, totals_and_typical
from huecut.models.sample import ColorSample
from huecut.raster import shown_as_rgb

type Class = int | str  # a label or a name
_LONGEST_NAME = 200


@dataclass(frozen=True, eq=False)
class Legend:
    cluster_labels: np.ndarray  # each cluster's label; 0 where it is excluded
    summary: Summary  # the classes' table in the fitted images

    @classmethod
    def by_area(cls, groups: np.ndarray, sample: ColorSample, names: Mapping[int, str]) -> Self:
        """The classes are the clusters' `groups` (0 is excluded), numbered by falling area."""
        rows = sample.clusters.astype(np.int32)
        look_up(groups.astype(np.int32), rows, rows)
        size, colors = int(groups.max()) + 1, shown_as_rgb(sample.colors)
        totals, palette = totals_and_typical(colors, sample.weights, rows, size)
        areas, colors = totals[:, 3], mean_colors(totals, palette)
        occupied = areas > 0 if areas.any() else np.bincount(rows, minlength=size) > 0
        order = np.argsort(-areas[1:], kind="stable") + 1
        order = order[occupied[order]]
        labels = np.zeros(size, np.int64)
        labels[order] = np.arange(len(order)) + 1
        # A cluster that got no fitted colour may yet get a later image's, and must not drop it.
        labels[1:][~occupied[1:]] = 1
        given = {int(labels[group]): name for group, name in names.items() if group in order}
        named = class_names(given, len(order))
        table = Summary(
            areas=areas[order], colors=colors[order], palette=palette[order], names=named
        )
        return cls(labels[groups], table)

    @classmethod
    def as_given(cls, cluster_labels: np.ndarray, sample: ColorSample) -> Self:
        """Unnamed classes with just these labels, each of which has colours in the sample."""
        ranked = cls.by_area(cluster_labels, sample, {})
        new_labels = np.zeros(len(ranked) + 1, np.int64)
        new_labels[ranked.cluster_labels] = cluster_labels
        return ranked.renumbered(new_labels)

    def __len__(self) -> int:
        return len(self.summary.names)

    @property
    def table(self) -> np.ndarray:
        """`cluster_labels` in the type of a label image."""
        return self.cluster_labels.astype(label_dtype(len(self)))

    @property
    def given_names(self) -> dict[int, str]:
        named = enumerate(self.summary.names, 1)
        return {label: name for label, name in named if name != _default_name(label)}

    def label_of(self, which: Class) -> int:
        names = self.summary.names
        if isinstance(which, str) and which in names:
            return names.index(which) + 1
        if isinstance(which, Integral) and 1 <= int(which) <= len(names):
            return int(which)
        classes = ", ".join(f"{label} ({name})" for label, name in enumerate(names, 1))
        raise HuecutError(f"there is no class {which!r}; the classes are {classes}")

    def labels_of(self, classes: Any) -> list[int]:
        """The distinct labels of one class or of several, in rising order."""
        several = isinstance(classes, Iterable) and not isinstance(classes, str)
        return sorted({self.label_of(which) for which in (classes if several else [classes])})

    def renamed(self, names: Mapping[Any, str]) -> Self:
        given = self.given_names | {self.label_of(which): name for which, name in names.items()}
        return replace(self, summary=replace(self.summary, names=class_names(given, len(self))))

    def renumbered(self, new_labels: np.ndarray) -> Self:
        """Unnamed classes with other labels: label i becomes `new_labels[i]`."""
        order = np.argsort(new_labels[1:])
        rows = {name: getattr(self.summary, name)[order] for name in ("areas", "colors", "palette")}
        return type(self)(new_labels[self.cluster_labels], replace(self.summary, **rows))


def _default_name(label: int) -> str:
    return f"class {label}"


def class_names(given: Mapping[int, str], n: int) -> tuple[str, ...]:
    """A name for each of labels 1..n, checked."""
    for name in given.values():
        if not isinstance(name, str) or not name.strip() or len(name) > _LONGEST_NAME:
            raise HuecutError(f"a name must be 1 to {_LONGEST_NAME} characters, not {name!r}")
        if any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in name):
            raise HuecutError(f"a name must be one line of text, not {name!r}")
    names = tuple(given.get(label, _default_name(label)) for label in range(1, n + 1))
    if len(set(names)) < n:
        twice = next(name for name in names if names.count(name) > 1)
        raise HuecutError(f"two classes would be named {twice!r}: merge them, or use another name")
    return names
