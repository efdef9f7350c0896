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
    """A rule from pixels to named classes, which gives every image the same classes.

    `fit`, `teach`, `load_model` and `Model.from_colors` make one. A model never changes: each edit
    returns a new one. A class is given by its label or by its name. `merge`, `exclude` and `split`
    number the classes afresh, by falling area in the fitted images, so names are the safer way.

    Attributes
    ----------
    names : tuple of str
        The classes' names; `names[i]` is that of label i + 1.
    bands : int
        How many bands the model takes: 3 for colour and for grey images.

    Examples
    --------
    >>> flag = np.full((2, 6, 3), 255, np.uint8)
    >>> flag[:, :2], flag[:, 5] = (255, 0, 0), (0, 0, 255)
    >>> model = huecut.fit(flag).rename({1: "white", 2: "red", 3: "blue"})
    >>> model.merge(["red", "blue"], "ink").apply(flag).shares.tolist()
    [0.5, 0.5]
    """

    @classmethod
    def from_colors(cls, colors: Mapping[str, Any], **options: Any) -> Self:
        """Make a model from colours that you know. A pixel takes the class of the nearest one.

        Parameters
        ----------
        colors : mapping from str to colour
            Each class's name and colour: a CSS name, "#rrggbb" or (r, g, b) in 0..255.
        **options
            `space`, `smooth`, `min_size` and the reading options of `cluster`.

        Returns
        -------
        Model
            Its labels are 1..n in the order of `colors`.

        Examples
        --------
        >>> model = huecut.Model.from_colors({"soil": "#785032", "leaf": "green"})
        >>> model.apply(np.uint8([[[30, 140, 40], [110, 70, 40]]])).labels.tolist()
        [[2, 1]]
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
        """The classes' areas, shares and true colours in the images that it was fitted on."""
        reading = self.settings.reading
        scale = Provenance(reading.value_range or (0, 255), reading.working_range)
        return in_true_colors(replace(self.legend.summary, provenance=scale))

    def __repr__(self) -> str:
        return f"<huecut.Model: {', '.join(self.names)}>"

    def apply(self, image: Any, mask: Any = None, **options: Any) -> ClassResult:
        """Label an image with this model's classes. It is read as the fitted images were.

        Parameters
        ----------
        image : path, binary file, Pillow image, or NumPy or Dask array
            As `cluster` takes it.
        mask : (H, W) array or path, optional
            True where pixels count. The rest get label 0.
        **options
            Those of `with_options`, for this image alone.

        Returns
        -------
        ClassResult
            It has a row for every class, even one that is absent. Its `drift` is 1 or more if the
            image is unlike the fitted ones.

        Examples
        --------
        >>> flag = np.full((2, 6, 3), 255, np.uint8)
        >>> flag[:, :2], flag[:, 5] = (255, 0, 0), (0, 0, 255)
        >>> model = huecut.fit(flag).rename({1: "white", 2: "red", 3: "blue"})
        >>> model.apply(flag[:, :4]).areas.tolist()
        [4, 4, 0]
        """
        model = self.with_options(**options)
        return ClassResult.of(apply_model(open_image(image, model.settings.reading, mask), model))

    def with_options(self, **options: Any) -> Self:
        """The same classes with other clean-up or reading options.

        Parameters
        ----------
        **options
            `smooth`, `min_size`, or any reading option of `cluster`.

        Returns
        -------
        Model
            It keeps these options, in its file too.

        Examples
        --------
        >>> model = huecut.Model.from_colors({"red": "red", "blue": "blue"})
        >>> from_opencv = np.uint8([[[255, 0, 0]]])
        >>> model.with_options(channel_order="bgr").apply(from_opencv).labels.tolist()
        [[2]]
        """
        return replace(self, settings=self.settings.changed(**options)) if options else self

    def label_of(self, which: Class) -> int:
        """The number that a class has in `labels`.

        Parameters
        ----------
        which : str or int
            A name, or a label to check.

        Returns
        -------
        int
            From 1. The class's row in a result's table is one less.

        Examples
        --------
        >>> huecut.Model.from_colors({"soil": "brown", "leaf": "green"}).label_of("leaf")
        2
        """
        return self.legend.label_of(which)

    def rename(self, names: Mapping[Any, str]) -> Self:
        """Name classes. Their labels stay as they are.

        Parameters
        ----------
        names : mapping from label or name to str
            The new name of each class to rename. No two classes may end with the same name.

        Returns
        -------
        Model

        Examples
        --------
        >>> flag = np.full((2, 4, 3), 255, np.uint8)
        >>> flag[:, 0] = 255, 0, 0
        >>> huecut.fit(flag).rename({2: "ink"}).names
        ('class 1', 'ink')
        """
        return replace(self, legend=self.legend.renamed(names))

    def merge(self, classes: Iterable[Class], name: str | None = None) -> Self:
        """Make one class of several, such as a leaf's sunlit and shaded parts.

        Parameters
        ----------
        classes : iterable of labels or names
            At least two.
        name : str, optional
            By default, the name of the largest of them that has been given one.

        Returns
        -------
        Model
            Its classes are numbered afresh.

        Examples
        --------
        >>> flag = np.full((2, 6, 3), 255, np.uint8)
        >>> flag[:, :2], flag[:, 5] = (255, 0, 0), (0, 0, 255)
        >>> model = huecut.fit(flag).rename({1: "white", 2: "red", 3: "blue"})
        >>> model.merge(["white", "blue"], "rest").names
        ('rest', 'red')
        """
        return edits.merge(self, classes, name)

    def exclude(self, classes: Class | Iterable[Class]) -> Self:
        """Leave classes out. Their pixels get label 0, so that shares are of the rest.

        Parameters
        ----------
        classes : label or name, or an iterable of them
            At least one class must remain.

        Returns
        -------
        Model
            Its classes are numbered afresh.

        Examples
        --------
        >>> flag = np.full((2, 6, 3), 255, np.uint8)
        >>> flag[:, :2], flag[:, 5] = (255, 0, 0), (0, 0, 255)
        >>> model = huecut.fit(flag).rename({1: "white", 2: "red", 3: "blue"})
        >>> model.exclude("white").apply(flag).labels[0].tolist()
        [1, 1, 0, 0, 0, 2]
        """
        return edits.exclude(self, classes)

    def split(self, cls: Class, into: int = 2) -> Self:
        """Cut a class into several by colour. A taught class cannot be split: teach its parts.

        Parameters
        ----------
        cls : int or str
            A label or a name.
        into : int
            How many pieces. Those of "leaf" are named "leaf 1", "leaf 2" and so on, largest first.

        Returns
        -------
        Model
            Its classes are numbered afresh.

        Examples
        --------
        >>> flag = np.full((2, 4, 3), 255, np.uint8)
        >>> flag[:, 0] = 255, 0, 0
        >>> huecut.fit(flag, n_classes=1).rename({1: "flag"}).split("flag").names
        ('flag 1', 'flag 2')
        """
        return edits.split(self, cls, into)

    def to_json(self) -> str:
        """The text that `save` writes.

        Returns
        -------
        str

        Examples
        --------
        >>> import json
        >>> model = huecut.Model.from_colors({"soil": "brown", "leaf": "green"})
        >>> [row["name"] for row in json.loads(model.to_json())["classes"]]
        ['soil', 'leaf']
        """
        return file.encode(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and the command `huecut apply`.

        Parameters
        ----------
        path : str or Path
            A file that is there already is replaced.

        Examples
        --------
        >>> huecut.Model.from_colors({"soil": "brown", "leaf": "green"}).save("model.json")
        >>> huecut.load_model("model.json")
        <huecut.Model: soil, leaf>
        """
        with atomic_path(path) as partial:
            partial.write_text(self.to_json(), encoding="utf-8")


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save`, a command or the explorer wrote. This runs no code from it.

    Parameters
    ----------
    path : str or Path
        The model's JSON file, from this release or any earlier one.

    Returns
    -------
    Model

    Raises
    ------
    HuecutError
        If the file is missing, damaged or from a newer release.

    Examples
    --------
    >>> huecut.Model.from_colors({"soil": "brown", "leaf": "green"}).save("model.json")
    >>> huecut.load_model("model.json")
    <huecut.Model: soil, leaf>
    """
    return Model(**vars(file.decode(Path(path))))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassResult(Result):
    """A `huecut.Result` whose labels are classes, from `huecut.cluster` or `huecut.Model.apply`.

    Attributes
    ----------
    model : Model or None
        Gives other images the same classes. It is None if every pixel was left out.

    Examples
    --------
    >>> flag = np.full((2, 4, 3), 255, np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> huecut.cluster(flag).model.apply(flag[:, :2]).shares.tolist()
    [0.5, 0.5]
    """

    model: Model | None = None

    @classmethod
    def of(cls, found: Labelled[Model]) -> Self:
        model = found.model if found.model.names else None
        return cls(**vars(in_true_colors(found.summary)), labels=found.labels, model=model)
