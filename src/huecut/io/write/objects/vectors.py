"""Objects as polygons, for QuPath, QGIS and SVG. They are traced a group at a time."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from huecut.errors import HuecutError
from huecut.io.write import geojson, svg
from huecut.io.write.outlines import Outlines, trace
from huecut.io.write.tables import Row, Table, rows_of
from huecut.io.write.text import hex_color
from huecut.labelling import label_dtype
from huecut.measure.objects.catalog import MOST_PIXELS_AT_ONCE, MeasuredObjects
from huecut.measure.objects.shapes import Shapes


def _traced(
    objects: MeasuredObjects, table: Table, simplify: float
) -> Iterator[tuple[Outlines, Iterator[Row]]]:
    """Each group's outlines and its rows."""
    catalog = objects.catalog
    for group in catalog.groups:
        pixels = group.window.height * group.window.width
        step = math.ceil(math.sqrt(pixels / MOST_PIXELS_AT_ONCE)) if catalog.is_tiled else 1
        if step > max(1, simplify):
            raise HuecutError(
                f"object {group.labels[0]} is too large for an exact outline: "
                f"give simplify (--simplify) of {step} or more"
            )
        shapes, factor = group.load(), step * objects.provenance.reduction
        if step > 1:
            shapes = Shapes((shapes.runs + np.array([0, 0, step - 1], "i4")) // step, shapes.firsts)
        height, width = objects.full_shape
        window = shapes.window.padded(1, (-(-height // factor), -(-width // factor)))
        top, left = window.top * factor, window.left * factor
        labels = shapes.painted(window, label_dtype(shapes.size))
        outlines = trace(labels, shapes.size, factor, (height - top, width - left), simplify)
        outlines = outlines.of_labels(1, shapes.size + 1)
        rows = rows_of({name: column[group.labels - 1] for name, column in table.items()})
        yield outlines._replace(points=outlines.points + np.array([left, top])), rows


def _class_color(objects: MeasuredObjects) -> list[int]:
    return objects.classes.palette[objects.wanted[0] - 1].tolist() if objects.wanted else [0, 0, 0]


def write_svg(objects: MeasuredObjects, table: Table, path: Path, simplify: float) -> None:
    usual, name = hex_color(_class_color(objects)), objects.name
    needed: Table = {column: table[column] for column in ("label", "color") if column in table}
    with svg.svg_file(path, *objects.full_shape) as file:
        for outlines, rows in _traced(objects, needed, simplify):
            for data, row in zip(svg.path_data(outlines), rows, strict=True):
                label, color = row["label"], row.get("color", usual)
                file.write(svg.path_element(f"object-{label}", color, data, f"{name} {label}"))


def write_qupath(objects: MeasuredObjects, table: Table, path: Path, simplify: float) -> None:
    classification = {"name": objects.name, "color": _class_color(objects)}

    def properties(row: Row) -> Row:
        return {
            "objectType": "detection",
            "name": str(row["label"]),
            "classification": classification,
            "measurements": {name: value for name, value in row.items() if value is not None},
        }

    numbers = {name: cells * 1 for name, cells in table.items() if cells.dtype.kind in "biuf"}
    features = (
        (properties(row), text)
        for outlines, rows in _traced(objects, numbers, simplify)
        for row, text in zip(rows, geojson.coordinates(outlines, geojson.IN_PIXELS), strict=True)
    )
    geojson.write_features(path, {}, features)


def write_qgis(objects: MeasuredObjects, table: Table, path: Path, simplify: float) -> None:
    (transform, header), name = geojson.on_the_map(objects.provenance), objects.name

    def features() -> Iterator[tuple[Row, str]]:
        for outlines, rows in _traced(objects, table, simplify):
            if (points := outlines.sizes.max()) > geojson.MOST_POINTS:
                raise HuecutError(
                    f"an object's outline has {points:,} points, more than GDAL opens: "
                    "give a larger simplify (--simplify)"
                )
            texts = geojson.coordinates(geojson.wound_for(transform, outlines), transform)
            yield from ((row | {"name": name}, text) for row, text in zip(rows, texts, strict=True))

    geojson.write_features(path, header, features())
