"""What `cluster`, `segment` and a model's `apply` return."""

from __future__ import annotations  # or inspect.signature fails on the names imported for typing

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from io import BytesIO
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from huecut.labelling import Labelling

if TYPE_CHECKING:
    from huecut.api.objects import Objects
    from huecut.models.legend import Class

_NOTEBOOK_SIDE = 640
_NOTEBOOK_ROWS = 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Labelling):
    """An image's labels and their table, from `cluster`, `segment` or `Model.apply`.

    Row i of each of the table's arrays belongs to label i + 1. In a notebook, a result shows as a
    picture with its table.

    Attributes
    ----------
    labels : (H, W) unsigned array
        From 1 to n, and 0 where a pixel is left out. A Dask array's classes are a Dask array.
    names : tuple of str
        Each label's name.
    areas : (n,) int64 array
        Each label's number of pixels.
    shares : (n,) float array
        Each label's fraction of the pixels that count.
    colors : (n, 3) uint8 array
        The mean sRGB colours.
    palette : (n, 3) uint8 array
        A typical colour of each label, which occurs in the image.
    provenance : Provenance
        How the image was read: its value range, pixel size, georeference and notes.
    model : Model or None
        Gives other images the same classes. Regions have none.
    drift, far_share : float or None
        From `Model.apply`: how unlike the fitted images this one is. See `Summary.drift`.

    Examples
    --------
    >>> flag = np.full((2, 4, 3), 255, np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> result = huecut.cluster(flag)
    >>> result.labels.shape, result.names, result.areas.tolist()
    ((2, 4), ('class 1', 'class 2'), [6, 2])
    """

    model: Any = None

    def table(self, pixel_size: float | None = None) -> dict[str, np.ndarray]:
        """The table, ready for `pandas.DataFrame` or `polars.DataFrame`.

        Parameters
        ----------
        pixel_size : float, optional
            The side of one pixel, in any unit. Adds `physical_area`, in that unit squared. By
            default it is the size that the file records, if any.

        Returns
        -------
        dict of (n,) arrays
            The columns of the CSV export, with a row for each label. The centroid and box of a
            class that is absent are NaN.

        Examples
        --------
        >>> import huecut
        >>> flag = np.zeros((2, 3, 3), np.uint8)
        >>> flag[:, 0] = 255, 0, 0
        >>> table = huecut.cluster(flag).table()
        >>> table["area"].tolist(), table["color"].tolist()
        ([4, 2], ['#000000', '#ff0000'])
        """
        from huecut.io.write import check_export_options, tables

        check_export_options(pixel_size, 0)
        return tables.table(self, pixel_size)

    def objects(
        self,
        cls: Class | Iterable[Class],
        split: bool = False,
        min_area: float | None = None,
        fill_holes: bool = True,
        image: Any = None,
    ) -> Objects:
        """Count and measure the 8-connected objects of a class.

        Parameters
        ----------
        cls : int, str, or several of them
            A label or a name. Several classes make up objects together, such as a leaf with its
            lesions.
        split : bool
            Part round or oval objects that touch.
        min_area : float, optional
            Objects of fewer pixels are dropped, so 0 keeps all. By default, those that are tiny
            beside the typical object are.
        fill_holes : bool
            Whatever an object encloses is part of it.
        image : path, array or Pillow image, optional
            The image that was labelled. Adds colour columns, and the picture is drawn on it.

        Returns
        -------
        Objects
            With `labels`, `table()`, `picture()` and `save(path)`. Its `len` is the count.

        Examples
        --------
        >>> import huecut
        >>> seeds = np.full((20, 30, 3), 255, np.uint8)
        >>> seeds[2:8, 3:9] = seeds[10:18, 15:25] = 90, 60, 20
        >>> objects = huecut.cluster(seeds).objects(2)
        >>> len(objects), objects.table()["area"].tolist()
        (2, [36, 80])
        """
        from huecut.api.objects import labels_of, objects_of
        from huecut.measure.objects.options import ObjectOptions

        options = ObjectOptions(split, min_area, fill_holes)
        return objects_of(self, labels_of(cls, self), options, image)

    def save(self, path: str | PathLike[str], **options: Any) -> None:
        """Write the file that the path's ending names.

        Parameters
        ----------
        path : str or Path
            It ends in one of these:

            - `.png`, `.tif`: the labels as numbers, which look black in a viewer.
            - `.colors.png`: each label in its mean colour.
            - `.borders.jpg`: the borders, drawn on `image`.
            - `.masks`: a folder with a black and white image for each label.
            - `.csv`, `.json`: the table.
            - `.palette.png`, `.css`, `.gpl`: the palette.
            - `.svg`, `.qupath.geojson`, `.qgis.geojson`: the outlines.
            - `.cutout.png`: the pixels of `image` whose labels are in `keep`, on a clear ground.
        **options
            - `format`: a name that the commands' `--export` takes, in place of the ending.
            - `pixel_size`: as in `table`.
            - `simplify`: how far outlines may move, roughly and in pixels. At 0 they are exact.
            - `image`: the image that was labelled, for borders and cut-outs. For borders it must
              be a uint8 array.
            - `keep`: for a cut-out, a label or a name, or a list of them.

        Examples
        --------
        >>> from PIL import Image
        >>> flag = np.full((2, 4, 3), 255, np.uint8)
        >>> flag[:, 0] = 255, 0, 0
        >>> huecut.cluster(flag).save("flag.png")
        >>> np.asarray(Image.open("flag.png")).tolist()
        [[2, 1, 1, 1], [2, 1, 1, 1]]
        """
        from huecut.io.write import save

        save(self, path, **options)

    def __repr__(self) -> str:
        height, width = self.labels.shape
        return f"<huecut.{type(self).__name__}: {width}x{height}, {len(self.areas)} labels>"

    def _repr_html_(self) -> str:
        from PIL import Image

        step = -(-max(self.labels.shape) // _NOTEBOOK_SIDE)
        paints = np.zeros((len(self.colors) + 1, 4), np.uint8)
        paints[1:, :3], paints[1:, 3] = self.colors, 255
        picture = BytesIO()
        Image.fromarray(paints[np.asarray(self.labels[::step, ::step])]).save(picture, "PNG")
        table = zip(self.colors[:_NOTEBOOK_ROWS], self.names, self.shares, strict=False)
        rows = "".join(
            f'<tr><td>{label}</td><td style="background:#{bytes(color).hex()};width:2em"></td>'
            f"<td>{escape(name)}</td><td>{share:.2%}</td></tr>"
            for label, (color, name, share) in enumerate(table, 1)
        )
        if len(self.areas) > _NOTEBOOK_ROWS:
            rows += f'<tr><td colspan="4">and {len(self.areas) - _NOTEBOOK_ROWS} more</td></tr>'
        return (
            '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">'
            f'<img alt="mean colours" src="data:image/png;base64,'
            f'{b64encode(picture.getvalue()).decode()}">'
            f"<table><tr><th>label</th><th></th><th>name</th><th>share</th></tr>{rows}</table></div>"
        )
