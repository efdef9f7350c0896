"""The table of a labelling. Lengths and areas are in the file's own, full-resolution pixels."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from huecut.io.exports.text import hex_color, text_file, write_rows
from huecut.labelling import Labelling, Summary
from huecut.runtime.jit import frozen, kernel

Row = dict[str, Any]

_PLACE_COLUMNS = ("centroid_x", "centroid_y", "left", "top", "right", "bottom")


def columns(pixel_size: float | None) -> list[str]:
    physical = [] if pixel_size is None else ["physical_area"]
    return ["label", "name", "area", "share", "color", "palette", *physical]


def rows(summary: Summary, pixel_size: float | None = None) -> list[Row]:
    """A JSON-ready row for each label, with the keys that `columns` lists."""
    areas = (summary.areas * summary.provenance.reduction**2).tolist()
    table = [
        range(1, len(areas) + 1),
        summary.names,
        areas,
        summary.shares.tolist(),
        [hex_color(color) for color in summary.colors.tolist()],
        [hex_color(color) for color in summary.palette.tolist()],
    ]
    if pixel_size is not None:
        table.append([float(f"{area * pixel_size**2:.12g}") for area in areas])
    keys = columns(pixel_size)
    return [dict(zip(keys, cells, strict=True)) for cells in zip(*table, strict=True)]


@kernel
def _add_places(labels: np.ndarray, places: np.ndarray) -> None:
    """For each label: twice the sums of its pixels' centres, then its box."""
    height, width = labels.shape
    for y in range(height):
        start = 0
        for stop in range(1, width + 1):
            if stop < width and labels[y, stop] == labels[y, start]:
                continue
            label = labels[y, start]
            places[label, 0] += (start + stop) * (stop - start)
            places[label, 1] += (2 * y + 1) * (stop - start)
            places[label, 2] = min(places[label, 2], start)
            places[label, 3] = min(places[label, 3], y)
            places[label, 4] = max(places[label, 4], stop)
            places[label, 5] = y + 1
            start = stop


def _places(summary: Summary) -> list[list[Any]]:
    """Centroid and box of each label; None where it is absent or there is no label image."""
    nowhere = [None] * len(_PLACE_COLUMNS)
    if not isinstance(summary, Labelling):
        return [nowhere] * len(summary.areas)
    places = np.zeros((len(summary.areas) + 1, 6), np.int64)
    places[:, 2:4] = max(summary.labels.shape)
    _add_places(frozen(summary.labels), places)
    scaled = (places[1:] * summary.provenance.reduction).tolist()
    return [
        [round(x / (2 * area), 3), round(y / (2 * area), 3), *box] if area else nowhere
        for (x, y, *box), area in zip(scaled, summary.areas.tolist(), strict=True)
    ]


def _full_rows(summary: Summary, pixel_size: float | None) -> list[Row]:
    return [
        row | dict(zip(_PLACE_COLUMNS, place, strict=True))
        for row, place in zip(rows(summary, pixel_size), _places(summary), strict=True)
    ]


def write_csv(summary: Summary, path: Path, *, pixel_size: float | None) -> None:
    body = [list(row.values()) for row in _full_rows(summary, pixel_size)]
    write_rows(path, [[*columns(pixel_size), *_PLACE_COLUMNS], *body])


def write_json(summary: Summary, path: Path, *, pixel_size: float | None) -> None:
    document = {
        "pixel_size": None if pixel_size is None else float(pixel_size),
        "far_share": summary.far_share,
        "labels": _full_rows(summary, pixel_size),
    }
    with text_file(path) as file:
        file.write(json.dumps(document, indent=1, ensure_ascii=False) + "\n")
