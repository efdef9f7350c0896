"""The table of a labelling. Lengths and areas are in the file's own, full-resolution pixels."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from huecut.io.write.text import hex_color, text_file, write_rows
from huecut.labelling import Labelling, Summary
from huecut.runtime.jit import frozen, kernel

Row = dict[str, Any]

_PLACE_COLUMNS = ("centroid_x", "centroid_y", "left", "top", "right", "bottom")


def columns(pixel_size: float | None) -> list[str]:
    physical = [] if pixel_size is None else ["physical_area"]
    return ["label", "name", "area", "share", "color", "palette", *physical]


def full_shape(labelling: Labelling) -> tuple[int, int]:
    """The height and width that the labels cover, in the file's own pixels."""
    (height, width), provenance = labelling.labels.shape, labelling.provenance
    return provenance.full_shape or (height * provenance.reduction, width * provenance.reduction)


def rows(summary: Summary, pixel_size: float | None = None) -> list[Row]:
    """A JSON-ready row for each label, with the keys that `columns` lists."""
    areas = (summary.areas * summary.provenance.reduction**2).tolist()
    if isinstance(summary, Labelling) and summary.provenance.full_shape:
        areas = _measured(summary)[:, 0].tolist()
    counted = max(1, sum(areas))
    table = [
        range(1, len(areas) + 1),
        summary.names,
        areas,
        [area / counted for area in areas],
        [hex_color(color) for color in summary.colors.tolist()],
        [hex_color(color) for color in summary.palette.tolist()],
    ]
    if pixel_size is not None:
        table.append([float(f"{area * pixel_size**2:.12g}") for area in areas])
    keys = columns(pixel_size)
    return [dict(zip(keys, cells, strict=True)) for cells in zip(*table, strict=True)]


def _measured(labelling: Labelling) -> np.ndarray:
    """(n, 7): each label's area, twice the sums of its pixels' centres, and its box."""
    (height, width), factor = full_shape(labelling), labelling.provenance.reduction
    sums = np.zeros((len(labelling.areas) + 1, 7), np.int64)
    sums[:, 3:5] = max(height, width)
    _add_runs(frozen(labelling.labels), factor, height, width, sums)
    return sums[1:]


@kernel
def _add_runs(labels: np.ndarray, factor: int, height: int, width: int, sums: np.ndarray) -> None:
    lines, length = labels.shape
    for y in range(lines):
        top, bottom, start = y * factor, min((y + 1) * factor, height), 0
        for stop in range(1, length + 1):
            if stop < length and labels[y, stop] == labels[y, start]:
                continue
            label, left, right = labels[y, start], start * factor, min(stop * factor, width)
            area = (right - left) * (bottom - top)
            sums[label, 0] += area
            sums[label, 1] += (left + right) * area
            sums[label, 2] += (top + bottom) * area
            sums[label, 3] = min(sums[label, 3], left)
            sums[label, 4] = min(sums[label, 4], top)
            sums[label, 5] = max(sums[label, 5], right)
            sums[label, 6] = bottom
            start = stop


def _places(summary: Summary) -> list[list[Any]]:
    """Centroid and box of each label; None where it is absent or there is no label image."""
    nowhere = [None] * len(_PLACE_COLUMNS)
    if not isinstance(summary, Labelling):
        return [nowhere] * len(summary.areas)
    return [
        [round(x / (2 * area), 3), round(y / (2 * area), 3), *box] if area else nowhere
        for area, x, y, *box in _measured(summary).tolist()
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
