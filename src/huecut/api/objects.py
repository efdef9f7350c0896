"""What a result's `objects` returns."""

from base64 import b64encode
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.write import check_export_options
from huecut.io.write import objects as writers
from huecut.io.write.labelled_image import (
    file_of,
    mask_for,
    read_labelled,
    reading_of,
    refuse_to_replace,
)
from huecut.io.write.objects import picture, tables
from huecut.labelling import Labelling, Summary
from huecut.measure.objects.catalog import MeasuredObjects
from huecut.measure.objects.options import ObjectOptions
from huecut.models.legend import Legend
from huecut.pipeline.images import TiledImage
from huecut.pipeline.label_images import LabelImage
from huecut.pipeline.objects import LookAtImage, measure_objects, with_colors
from huecut.pipeline.scales import rereadable
from huecut.pipeline.shelf import Shelf
from huecut.pipeline.sources import open_image
from huecut.raster import Raster, Window

_NOTEBOOK_WIDTH = 800


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Objects(MeasuredObjects):
    """The objects of a class, numbered from 1 as a scan of the rows meets them. `len` counts them.

    Attributes
    ----------
    labels : (H, W) unsigned array
        Each object's number, and 0 elsewhere. It is a Dask array if the classes' labels are.
    name : str
        Their class's name.
    n_specks, min_area : int
        How many were dropped as too small, and the area that they fell short of.
    notes : tuple of str
        The same in words, if any were.

    Examples
    --------
    >>> seeds = np.full((20, 30, 3), 255, np.uint8)
    >>> seeds[2:8, 3:9] = seeds[10:18, 15:25] = 90, 60, 20
    >>> objects = huecut.cluster(seeds).objects(2)
    >>> len(objects), objects.labels[[0, 4, 12], [0, 4, 20]].tolist()
    (2, [0, 1, 2])
    """

    classes: Labelling
    pixels: np.ndarray | None = None  # of the image, if it was given in memory
    image_file: Path | None = None

    def __len__(self) -> int:
        return len(self.catalog)

    @property
    def n_specks(self) -> int:
        return self.catalog.n_specks

    @property
    def min_area(self) -> int:
        return self.catalog.min_area * self.provenance.reduction**2

    @cached_property
    def labels(self) -> Any:
        catalog = self.catalog
        if not catalog.is_tiled:
            return catalog.paint(Window(0, 0, *catalog.shape))
        from huecut.pipeline.lazy_objects import lazy_labels

        return lazy_labels(catalog, self.classes.labels.chunks)  # type: ignore[attr-defined]

    def table(self, pixel_size: float | None = None) -> dict[str, np.ndarray]:
        """A row for each object, ready for `pandas.DataFrame` or `polars.DataFrame`.

        Parameters
        ----------
        pixel_size : float, optional
            The side of one pixel, in any unit. Adds areas and lengths in that unit. By default
            it is the size that the file records, if any.

        Returns
        -------
        dict of (n,) arrays
            `label`, `area`, centroid, box, perimeter, axes, `circularity`, `solidity`, each class's
            share and more, as docs/objects.md defines them.

        Examples
        --------
        >>> seeds = np.full((20, 30, 3), 255, np.uint8)
        >>> seeds[2:8, 3:9] = seeds[10:18, 15:25] = 90, 60, 20
        >>> table = huecut.cluster(seeds).objects(2).table(pixel_size=0.5)
        >>> table["area"].tolist(), table["physical_area"].tolist()
        ([36, 80], [9.0, 20.0])
        """
        check_export_options(pixel_size, 0)
        return tables.table(self, pixel_size)

    def picture(self) -> np.ndarray:
        """The outlines and numbers, drawn on the image if it was given, or else on its classes.

        Returns
        -------
        (height, width, 3) uint8 array
            A small image with small objects is enlarged, so that their numbers can be read.

        Examples
        --------
        >>> from PIL import Image
        >>> seeds = np.full((20, 30, 3), 255, np.uint8)
        >>> seeds[2:8, 3:9] = seeds[10:18, 15:25] = 90, 60, 20
        >>> objects = huecut.cluster(seeds).objects(2, image=seeds)
        >>> Image.fromarray(objects.picture()).mode
        'RGB'
        """
        return picture.draw(self.catalog, np.asarray(self.labels), self._backdrop())

    def _backdrop(self) -> np.ndarray:
        if self.pixels is not None:
            return self.pixels
        colors = np.vstack([np.full(3, 255, np.uint8), self.classes.colors])
        return colors.take(np.asarray(self.classes.labels), axis=0)

    def save(
        self,
        path: str | PathLike[str],
        *,
        format: str | None = None,
        pixel_size: float | None = None,
        simplify: float = 0,
    ) -> None:
        """Write the file that the path's ending names.

        Parameters
        ----------
        path : str or Path
            Labels (.png, .tif), the table (.csv, .json), the picture (.jpg) or outlines (.svg,
            .geojson). GeoJSON is for QGIS if the image is georeferenced, and else for QuPath.
        format : {"png", "tiff", "csv", "json", "borders", "svg", "qupath", "qgis"}, optional
            In place of the ending. "borders" is the picture.
        pixel_size : float, optional
            As in `table`.
        simplify : float
            How far outlines may move, roughly and in pixels. At 0 they are exact.

        Examples
        --------
        >>> from pathlib import Path
        >>> seeds = np.full((20, 30, 3), 255, np.uint8)
        >>> seeds[2:8, 3:9] = seeds[10:18, 15:25] = 90, 60, 20
        >>> huecut.cluster(seeds).objects(2).save("seeds.csv")
        >>> len(Path("seeds.csv").read_text().splitlines())  # a heading and two objects
        3
        """
        check_export_options(pixel_size, simplify)
        format, path = writers.format_of(path, format, self), Path(path)
        refuse_to_replace(self.image_file, path, "the export")
        if format in writers.LABEL_FORMATS:
            writers.write_labels(self, np.asarray(self.labels), format, path)
        elif format == "borders":
            picture.write(self.picture(), path)
        else:
            writers.export(self, format, path, pixel_size, simplify)

    def __repr__(self) -> str:
        return f"<huecut.Objects: {'; '.join([f'{len(self):,} of {self.name}', *self.notes])}>"

    def _repr_html_(self) -> str | None:
        if self.catalog.is_tiled:
            return None
        encoded = picture.encode(self.picture(), "JPEG", 2 * _NOTEBOOK_WIDTH)
        return (
            f'<img alt="numbered outlines" style="max-width:min(100%,{_NOTEBOOK_WIDTH}px)" '
            f'src="data:image/jpeg;base64,{b64encode(encoded).decode()}">'
            f"<p>{escape(repr(self)[1:-1])}</p>"
        )


def objects_of(
    classes: Labelling, wanted: list[int], options: ObjectOptions, image: Any
) -> Objects:
    image = rereadable(image)
    source = None if image is None else _labelled_image(image, classes)
    if options.min_area:
        options = replace(options, min_area=options.min_area / classes.provenance.reduction**2)
    found = measure_objects(LabelImage(classes.labels), classes, wanted, options, Shelf())
    objects = Objects(**vars(found), image_file=file_of(image))
    if source is None:
        return objects
    seen = source.total(LookAtImage(found.catalog, 1 if source.is_one_tile else None))
    pixels = seen[0].pixels
    if pixels is not None and classes.provenance.working_range and not isinstance(image, Raster):
        pixels = read_labelled(classes, image).pixels  # Its true colours would look flat.
    return with_colors(replace(objects, pixels=pixels), seen, source.provenance)


def labels_of(cls: Any, classes: Summary) -> list[int]:
    """The labels of one class or several, given by label or by name."""
    if not (wanted := Legend(np.arange(len(classes.names) + 1), classes).labels_of(cls)):
        raise HuecutError("give at least one class whose objects to find")
    return wanted


def _labelled_image(image: Any, classes: Labelling) -> TiledImage:
    labels = classes.labels
    reading = replace(reading_of(classes), working_range=None)  # Objects have their true colours.
    source = open_image(image, reading, mask_for(classes, image))
    if source.shape != labels.shape:
        raise HuecutError(
            f"image must be the one that was labelled, of shape {labels.shape}, not {source.shape}"
        )
    return source
