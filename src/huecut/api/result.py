"""What `cluster`, `segment` and a model's `apply` return."""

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
    """An image's labels and their table.

    `labels` is (H, W) unsigned: 0 is left out, and label i + 1 has row i of `areas`, `shares`,
    `colors` (mean sRGB), `palette` (typical colour) and `names`. Regions have no `model`.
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
        from huecut.api.objects import objects_of
        from huecut.measure.objects.options import ObjectOptions

        options = ObjectOptions(split, min_area, fill_holes)
        return objects_of(self, cls, options, image, self.model and self.model.settings.reading)

    def save(self, path: str | PathLike[str], **options: Any) -> None:
        """Write labels (.png, .tif), the table (.csv, .json), outlines (.svg, .geojson) or palette.

        `options` are `format`, `pixel_size`, `simplify` and `image`, as in docs/commands.md.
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
