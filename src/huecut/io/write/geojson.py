"""GeoJSON with one feature for each label that occurs: in pixels for QuPath, on a map for QGIS."""

import json
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from huecut.errors import HuecutError, import_extra
from huecut.io.write.outlines import Outlines, number_texts, outline
from huecut.io.write.tables import Row, rows
from huecut.io.write.text import text_file
from huecut.labelling import Labelling

# a, b, c, d, e, f: x = a column + b row + c, and y = d column + e row + f
Transform = tuple[float, ...]


def write_qupath(labelling: Labelling, path: Path, *, simplify: float) -> None:
    def properties(row: Row) -> Row:
        color = labelling.palette[row["label"] - 1].tolist()
        return {
            "objectType": "annotation",
            "classification": {"name": row["name"], "color": color},
            "measurements": {key: row[key] for key in ("label", "area", "share")},
        }

    _write(labelling, path, simplify, (1, 0, 0, 0, 1, 0), {}, properties)


def write_qgis(labelling: Labelling, path: Path, *, simplify: float) -> None:
    """In the raster's own reference system, named as GDAL does: reprojecting would move borders."""
    if labelling.provenance.georeference is None:
        raise HuecutError("the image has no georeference for the qgis export; qupath is in pixels")
    transform, system = _placement(list(labelling.provenance.georeference.tags))
    header = {"crs": {"type": "name", "properties": {"name": system}}} if system else {}
    _write(labelling, path, simplify, transform, header, dict)


def _placement(tags: list[tuple]) -> tuple[Transform, str | None]:
    """What GDAL makes of the tags, asked through a one-pixel GeoTIFF."""
    import tifffile

    rasterio = import_extra("rasterio", "vector")
    probe = BytesIO()
    tifffile.imwrite(probe, np.zeros((1, 1), np.uint8), extratags=tags)
    with rasterio.MemoryFile(probe.getvalue()) as memory, memory.open() as dataset:
        if dataset.transform.is_identity:
            raise HuecutError(
                "the qgis export needs a map grid, not control points; warp the image"
            )
        transform, crs = tuple(dataset.transform)[:6], dataset.crs
    if not crs:
        return transform, None
    code = crs.to_epsg(confidence_threshold=100)
    if code == 4326:
        return transform, "urn:ogc:def:crs:OGC:1.3:CRS84"  # the same, longitude first
    return transform, f"urn:ogc:def:crs:EPSG::{code}" if code else crs.to_wkt()


def _write(
    labelling: Labelling,
    path: Path,
    simplify: float,
    transform: Transform,
    header: dict[str, Any],
    properties: Callable[[Row], Row],
) -> None:
    outlines = outline(labelling, simplify)
    with text_file(path) as file:
        file.write(json.dumps({"type": "FeatureCollection", **header})[:-1] + ', "features": [')
        for index, row in enumerate(row for row in rows(labelling) if row["area"]):
            described = json.dumps(properties(row), ensure_ascii=False)
            file.write(f'{"," if index else ""}\n{{"type": "Feature", "properties": {described}, ')
            file.write('"geometry": {"type": "MultiPolygon", "coordinates": ')
            file.write(_coordinates(outlines.of_label(row["label"]), transform))
            file.write("}}")
        file.write("\n]}\n")


def _coordinates(outlines: Outlines, transform: Transform) -> str:
    a, b, c, d, e, f = transform
    columns, lines = outlines.points.T
    tokens = np.empty((len(columns), 3), object)
    tokens[:, 0] = ",["
    tokens[outlines.rings[:-1], 0] = "],[["
    tokens[outlines.rings[outlines.polygons[:-1]], 0] = "]],[[["
    tokens[0, 0] = "[[[["
    if b or d:
        tokens[:, 1] = [f"{x}," for x in (a * columns + b * lines + c).tolist()]
        tokens[:, 2] = [f"{y}]" for y in (d * columns + e * lines + f).tolist()]
    else:
        tokens[:, 1] = number_texts(lambda column: f"{a * column + c},", columns)
        tokens[:, 2] = number_texts(lambda line: f"{e * line + f}]", lines)
    return "".join(tokens.ravel().tolist()) + "]]]"
