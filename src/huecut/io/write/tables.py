"""The table of a labelling. Lengths and areas are in the file's own, full-resolution pixels."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from huecut.io.write.text import text_file, write_rows
from huecut.labelling import BandMeans, Labelling, Summary
from huecut.raster import PixelSize, Provenance
from huecut.runtime.jit import frozen, kernel

Row = dict[str, Any]
Table = dict[str, np.ndarray]  # by column

FIRST_COLUMNS = ("label", "name", "area", "share", "color", "palette")
_ROWS_AT_ONCE = 4096
_PLACE_COLUMNS = ("centroid_x", "centroid_y", "left", "top", "right", "bottom")


def hex_colors(colors: np.ndarray) -> np.ndarray:
    """(n,) texts of (n, 3) uint8 colours."""
    return "#" + np.frombuffer(colors.tobytes().hex().encode(), "S6").astype(str)


def full_shape(labelling: Labelling) -> tuple[int, int]:
    """The height and width that the labels cover, in the file's own pixels."""
    (height, width), provenance = labelling.labels.shape, labelling.provenance
    return provenance.full_shape or (height * provenance.reduction, width * provenance.reduction)


def _columns(summary: Summary, pixel_size: float | None) -> tuple[Table, Table]:
    """The columns that come before a table's centroids and boxes, and those that come after."""
    areas = summary.areas * summary.provenance.reduction**2
    if isinstance(summary, Labelling) and summary.provenance.full_shape:
        areas = _measured(summary)[:, 0].copy()
    labels, names = np.arange(1, len(areas) + 1), np.array(summary.names, str)
    colors = map(hex_colors, (summary.colors, summary.palette))
    cells = labels, names, areas, areas / max(1, areas.sum()), *colors
    first = dict(zip(FIRST_COLUMNS, cells, strict=True))
    last = band_columns(summary.band_means and summary.band_means())
    if size := size_of_pixels(summary.provenance, pixel_size):
        physical = [float(f"{area * (size.x * size.y):.12g}") for area in areas.tolist()]
        (last if pixel_size is None else first)["physical_area"] = np.array(physical)
    return first, last | unit_column(size, len(areas))


def size_of_pixels(provenance: Provenance, given: float | None) -> PixelSize | None:
    """The one that is given, whose unit only the user knows, or else the file's."""
    return provenance.pixel_size if given is None else PixelSize(float(given), float(given), "")


def unit_column(size: PixelSize | None, count: int) -> Table:
    return {"unit": np.full(count, size.unit)} if size and size.unit else {}


def size_fields(size: PixelSize | None) -> Row:
    """For the head of a JSON table: a pixel's side, or its width and height, and their unit."""
    sides = size and (size.x if size.x == size.y else [size.x, size.y])
    return {"pixel_size": sides} | ({"unit": size.unit} if size and size.unit else {})


def band_columns(means: BandMeans | None) -> Table:
    if means is None:
        return {}
    bands = {f"mean_band_{band}": mean for band, mean in means.bands.items()}
    return bands | {"optical_density": means.optical_density}


def rows(summary: Summary, pixel_size: float | None = None) -> list[Row]:
    """A JSON-ready row for each label: `table` without centroids and boxes."""
    first, last = _columns(summary, pixel_size)
    return list(rows_of(first | last))


def table(summary: Summary, pixel_size: float | None = None) -> Table:
    """Centroids and boxes are NaN where a label is absent, or there is no label image."""
    places = np.full((len(_PLACE_COLUMNS), len(summary.areas)), np.nan)
    if isinstance(summary, Labelling):
        sums = _measured(summary)
        present = sums[:, 0] > 0
        sums = sums[present].T
        places[:, present] = np.vstack([sums[1:3] / (2 * sums[0]), sums[3:]])
    first, last = _columns(summary, pixel_size)
    return first | dict(zip(_PLACE_COLUMNS, places, strict=True)) | last


def cells_of(table: Table) -> Iterator[tuple[Any, ...]]:
    """Each row as plain Python values, with None for NaN."""
    for start in range(0, len(next(iter(table.values()))), _ROWS_AT_ONCE):
        parts = [column[start : start + _ROWS_AT_ONCE] for column in table.values()]
        lists = [np.where(part == part, part, None).tolist() for part in parts]  # type: ignore[call-overload]
        yield from zip(*lists, strict=True)


def rows_of(table: Table) -> Iterator[Row]:
    return (dict(zip(table, cells, strict=True)) for cells in cells_of(table))


def _measured(labelling: Labelling) -> np.ndarray:
    """(n, 7): each label's area, twice the sums of its pixels' centres, and its box."""
    (height, width), factor = full_shape(labelling), labelling.provenance.reduction
    sums = np.zeros((len(labelling.areas) + 1, 7), np.int64)
    sums[:, 3:5] = max(height, width)
    labels = labelling.labels
    step = getattr(labels, "chunksize", labels.shape)[0]  # A Dask array is never computed whole.
    for top in range(0, len(labels), step):
        _add_runs(frozen(np.asarray(labels[top : top + step])), top, factor, height, width, sums)
    return sums[1:]


@kernel
def _add_runs(
    labels: np.ndarray, first_row: int, factor: int, height: int, width: int, sums: np.ndarray
) -> None:
    lines, length = labels.shape
    for y in range(lines):
        top, start = (first_row + y) * factor, 0
        bottom = min(top + factor, height)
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


def _rounded_rows(table: Table) -> list[Row]:
    full = list(rows_of(table))
    for row in full:
        if row["left"] is not None:
            row |= {name: round(row[name], 3) for name in _PLACE_COLUMNS[:2]}
            row |= {name: int(row[name]) for name in _PLACE_COLUMNS[2:]}
    return full


def write_csv(summary: Summary, path: Path, *, pixel_size: float | None) -> None:
    columns = table(summary, pixel_size)
    write_rows(path, [list(columns), *(list(row.values()) for row in _rounded_rows(columns))])


def write_json(summary: Summary, path: Path, *, pixel_size: float | None) -> None:
    document = size_fields(size_of_pixels(summary.provenance, pixel_size)) | {
        "far_share": summary.far_share,
        "drift": summary.drift,
        "labels": _rounded_rows(table(summary, pixel_size)),
    }
    with text_file(path) as file:
        file.write(json.dumps(document, indent=1, ensure_ascii=False) + "\n")
