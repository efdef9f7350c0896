"""The table of objects. Lengths and areas are in the file's own, full-resolution pixels."""

import json
import math
from itertools import chain
from pathlib import Path

import numpy as np

from huecut.io.write.tables import (
    Table,
    band_columns,
    cells_of,
    hex_colors,
    rows_of,
    size_fields,
    size_of_pixels,
    unit_column,
)
from huecut.io.write.text import text_file, write_rows
from huecut.measure.objects.catalog import MeasuredObjects

_LENGTHS = ("perimeter", "axis_major_length", "axis_minor_length")
_PLACES = ("centroid_x", "centroid_y", "left", "top", "right", "bottom")
_DIMENSIONS = {"area": 2} | dict.fromkeys(_LENGTHS + _PLACES, 1)
_SQUARE = 0.01  # Where the sides of a pixel differ by more, a length depends on its direction.


def table(objects: MeasuredObjects, pixel_size: float | None) -> Table:
    geometry, factor = objects.catalog.geometry, objects.provenance.reduction
    columns: Table = {"label": np.arange(1, len(objects.catalog) + 1)}
    columns |= {
        name: cells * factor ** _DIMENSIONS.get(name, 0) for name, cells in geometry.items()
    }
    height, width = objects.full_shape
    right, bottom = columns["right"].clip(max=width), columns["bottom"].clip(max=height)
    touches = (columns["left"] == 0) | (columns["top"] == 0) | (right == width) | (bottom == height)
    columns |= {"right": right, "bottom": bottom, "touches_edge": touches}
    for name, counts in zip(objects.classes.names, objects.class_counts.T, strict=True):
        columns[f"share_{name}"] = counts / geometry["area"]
    if objects.colors is not None:
        columns["color"] = hex_colors(objects.colors)
    columns |= band_columns(objects.band_means)
    if size := size_of_pixels(objects.provenance, pixel_size):
        area = size.x * size.y
        side = math.sqrt(area) if math.isclose(size.x, size.y, rel_tol=_SQUARE) else math.nan
        columns["physical_area"] = columns["area"] * area
        columns |= {f"physical_{name}": columns[name] * side for name in _LENGTHS}
    return columns | unit_column(size, len(objects.catalog))


def write_csv(table: Table, path: Path) -> None:
    write_rows(path, chain([list(table)], cells_of(table)))


def write_json(
    objects: MeasuredObjects, table: Table, path: Path, pixel_size: float | None
) -> None:
    size = size_of_pixels(objects.provenance, pixel_size)
    header = {"name": objects.name, **size_fields(size), "notes": objects.notes}
    with text_file(path) as file:
        file.write(json.dumps(header, ensure_ascii=False)[:-1] + ', "objects": [')
        for index, row in enumerate(rows_of(table)):
            file.write(f"{',' if index else ''}\n{json.dumps(row, ensure_ascii=False)}")
        file.write("\n]}\n")
