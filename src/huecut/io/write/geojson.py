"""GeoJSON with a feature for each label that occurs: in pixels for QuPath, on a map for QGIS."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from huecut.errors import HuecutError, import_extra
from huecut.io.write.outlines import Outlines, number_texts, outline
from huecut.io.write.tables import Row, full_shape, rows
from huecut.io.write.text import text_file
from huecut.labelling import Labelling
from huecut.raster import Provenance

# a, b, c, d, e, f: x = a column + b row + c, and y = d column + e row + f
Transform = tuple[float, ...]
IN_PIXELS = 1, 0, 0, 0, 1, 0

MOST_POINTS = 200_000  # in a feature: at its defaults, GDAL refuses one of about twice as many
_UNKNOWN_SYSTEM = 'LOCAL_CS["Unknown",UNIT["unknown",1]]'  # GDAL takes no name for WGS 84.


def write_qupath(labelling: Labelling, path: Path, *, simplify: float) -> None:
    def properties(row: Row) -> Row:
        color = labelling.palette[row["label"] - 1].tolist()
        return {
            "objectType": "annotation",
            "classification": {"name": row["name"], "color": color},
            "measurements": {key: row[key] for key in ("label", "area", "share")},
        }

    _, *texts = coordinates(outline(labelling, simplify), IN_PIXELS)
    described = zip(rows(labelling), texts, strict=True)
    write_features(path, {}, ((properties(row), text) for row, text in described if row["area"]))


def write_qgis(labelling: Labelling, path: Path, *, simplify: float) -> None:
    """In the raster's own reference system, named as GDAL does: reprojecting would move borders."""
    transform, header = on_the_map(labelling.provenance)
    counted = sum(row["area"] for row in rows(labelling))

    def features() -> Iterator[tuple[Row, str]]:
        for part, outlines in _parts(labelling, simplify):
            _, *texts = coordinates(wound_for(transform, outlines), transform)
            for row, text in zip(rows(part), texts, strict=True):
                if row["area"] and text:
                    yield row | {"share": row["area"] / counted}, text

    write_features(path, header, features())


def on_the_map(provenance: Provenance) -> tuple[Transform, Row]:
    """From pixels to the map, and the file's header that names its reference system."""
    if provenance.georeference is None:
        raise HuecutError("the image has no georeference for the qgis export; qupath is in pixels")
    transform, system = _placement(list(provenance.georeference.tags))
    return transform, {"crs": {"type": "name", "properties": {"name": system}}}


def _parts(
    labelling: Labelling, simplify: float, corner: tuple[int, int] = (0, 0)
) -> Iterator[tuple[Labelling, Outlines]]:
    """The image with its outlines; in strips, if a label's would be too large for one feature."""
    outlines, factor = outline(labelling, simplify), labelling.provenance.reduction
    points = outlines.sizes[1:].max(initial=0)
    if points <= MOST_POINTS:
        yield labelling, outlines._replace(points=outlines.points + corner[::-1])
        return
    del outlines
    axis = int(labelling.labels.shape[1] > labelling.labels.shape[0])
    length = labelling.labels.shape[axis]
    count = min(length, 1 + 3 * int(points) // (2 * MOST_POINTS))
    for start, stop in pairwise(length * strip // count for strip in range(count + 1)):
        labels = np.take(labelling.labels, range(start, stop), axis)
        shape, moved = list(full_shape(labelling)), list(corner)
        shape[axis] = min(shape[axis], stop * factor) - start * factor
        moved[axis] += start * factor
        strip = replace(
            labelling,
            labels=labels,
            band_means=None,  # They are the whole label's.
            areas=np.bincount(labels.ravel(), minlength=len(labelling.areas) + 1)[1:],
            provenance=replace(labelling.provenance, full_shape=(shape[0], shape[1])),
        )
        yield from _parts(strip, simplify, (moved[0], moved[1]))


def wound_for(transform: Transform, outlines: Outlines) -> Outlines:
    """RFC 7946 has shells anticlockwise on the map, as they are in a north-up raster."""
    a, b, _, d, e, _ = transform
    if a * e - b * d <= 0:
        return outlines
    ends = np.repeat(outlines.rings[:-1] + outlines.rings[1:] - 1, np.diff(outlines.rings))
    return outlines._replace(points=outlines.points[ends - np.arange(len(ends))])


def _placement(tags: list[tuple]) -> tuple[Transform, str]:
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
        return transform, _UNKNOWN_SYSTEM
    code = crs.to_epsg(confidence_threshold=100)
    if code == 4326:
        return transform, "urn:ogc:def:crs:OGC:1.3:CRS84"  # the same, longitude first
    return transform, f"urn:ogc:def:crs:EPSG::{code}" if code else crs.to_wkt()


def write_features(path: Path, header: dict[str, Any], features: Iterable[tuple[Row, str]]) -> None:
    with text_file(path) as file:
        file.write(json.dumps({"type": "FeatureCollection", **header})[:-1] + ', "features": [')
        for index, (properties, text) in enumerate(features):
            described = json.dumps(properties, ensure_ascii=False)
            file.write(f'{"," if index else ""}\n{{"type": "Feature", "properties": {described}, ')
            file.write('"geometry": {"type": "MultiPolygon", "coordinates": ')
            file.write(text)
            file.write("}}")
        file.write("\n]}\n")


def coordinates(outlines: Outlines, transform: Transform) -> Iterator[str]:
    """Each label's, as a MultiPolygon's; empty for one that is absent."""
    a, b, c, d, e, f = transform
    columns, lines = outlines.points.T
    tokens = np.empty((len(columns), 3), object)
    tokens[:, 0] = ",["
    tokens[outlines.rings[:-1], 0] = "],[["
    tokens[outlines.rings[outlines.polygons[:-1]], 0] = "]],[[["
    firsts = outlines.rings[outlines.polygons[outlines.labels]]
    tokens[firsts[firsts < len(tokens)], 0] = "[[[["
    if b or d:
        tokens[:, 1] = [f"{x}," for x in (a * columns + b * lines + c).tolist()]
        tokens[:, 2] = [f"{y}]" for y in (d * columns + e * lines + f).tolist()]
    else:
        tokens[:, 1] = number_texts(lambda column: f"{a * column + c},", columns)
        tokens[:, 2] = number_texts(lambda line: f"{e * line + f}]", lines)
    return (text and text + "]]]" for text in outlines.joined(tokens))
