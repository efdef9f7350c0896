"""Classes that many images share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from huecut.api.result import Result
from huecut.errors import HuecutError
from huecut.io.read.options import parse_color
from huecut.io.write.atomic import atomic_path
from huecut.labelling import Summary
from huecut.models import edits, file
from huecut.models.classifier import Classifier
from huecut.models.fitting import nearest_color_model
from huecut.models.legend import Class
from huecut.models.settings import MOST_CLASSES, Settings
from huecut.pipeline.labels import Labelled, apply_model
from huecut.pipeline.scales import in_true_colors
from huecut.pipeline.sources import open_image
from huecut.raster import Provenance


class Model(Classifier):
    """A rule from pixels to classes. `huecut.fit` makes one, and edits return a new one.

    Classes are numbered by falling area in the fitted images, afresh after each edit, and are
    given by label or by name. `summary` is their table in those images.
    """

    @classmethod
    def from_colors(cls, colors: Mapping[str, Any], **options: Any) -> Self:
        """A class for each named colour, in that order; a pixel takes the nearest one's.

        A colour is a CSS name, "#rrggbb" or (r, g, b). `options` are those of `cluster`.
        """
        settings = Settings.from_options(**options)
        if settings.n_classes is not None or settings.parameters or settings.method != "auto":
            raise HuecutError("your own colours are the classes, so no method or n_classes applies")
        given = np.array([parse_color(color) for color in colors.values()], np.uint8)
        if not 0 < len(given) == len(np.unique(given, axis=0)) <= MOST_CLASSES:
            raise HuecutError(f"give from 1 to {MOST_CLASSES} colours, no two of them the same")
        return nearest_color_model(cls, given, settings).rename(dict(enumerate(colors, 1)))

    @property
    def summary(self) -> Summary:
        """The classes' table in the fitted images. The legend's own is in working levels."""
        reading = self.settings.reading
        scale = Provenance(reading.value_range or (0, 255), reading.working_range)
        return in_true_colors(replace(self.legend.summary, provenance=scale))

    def __repr__(self) -> str:
        return f"<huecut.Model: {', '.join(self.names)}>"

    def apply(self, image: Any, mask: Any = None, **options: Any) -> ClassResult:
        """Label an image, read as the fitted ones were. The result has a row for every class.

        `options` are those of `with_options`, for this image alone.
        """
        model = self.with_options(**options)
        return ClassResult.of(apply_model(open_image(image, model.settings.reading, mask), model))

    def with_options(self, **options: Any) -> Self:
        """The same classes with another `smooth` or `min_size`, or other reading options."""
        return replace(self, settings=self.settings.changed(**options)) if options else self

    def label_of(self, which: Class) -> int:
        """The label of a class given by label or by name."""
        return self.legend.label_of(which)

    def rename(self, names: Mapping[Any, str]) -> Self:
        """Name classes: `model.rename({1: "soil", 2: "leaf"})`."""
        return replace(self, legend=self.legend.renamed(names))

    def merge(self, classes: Iterable[Class], name: str | None = None) -> Self:
        """Make one class of several. Without `name`, it takes that of the largest named one."""
        return edits.merge(self, classes, name)

    def exclude(self, classes: Class | Iterable[Class]) -> Self:
        """Give these classes' pixels label 0, so that shares are of the rest."""
        return edits.exclude(self, classes)

    def split(self, cls: Class, into: int = 2) -> Self:
        """Cut a class `into` several by colour. The pieces of "leaf" are "leaf 1", "leaf 2"..."""
        return edits.split(self, cls, into)

    def to_json(self) -> str:
        return file.encode(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `huecut.load_model` and `huecut apply`."""
        with atomic_path(path) as partial:
            partial.write_text(self.to_json(), encoding="utf-8")


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` or `huecut fit` wrote."""
    return Model(**vars(file.decode(Path(path))))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassResult(Result):
    """A `Result` whose labels are classes. `model` gives other images the same ones."""

    model: Model | None = None  # None where every pixel is left out

    @classmethod
    def of(cls, found: Labelled[Model]) -> Self:
        model = found.model if found.model.names else None
        return cls(**vars(in_true_colors(found.summary)), labels=found.labels, model=model)
