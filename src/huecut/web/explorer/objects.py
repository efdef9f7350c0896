"""A result's objects, as the page draws and lists them."""

import numpy as np

from huecut.api.objects import Objects
from huecut.web.explorer.tiles import LabelTile
from huecut.web.images import Grid

_MOST_LISTED = 500
_MOST_NUMBERED = 50_000
_LISTED = {
    "length": "axis_major_length",
    "width": "axis_minor_length",
    "circularity": "circularity",
}


def objects_tile(objects: Objects, grid: Grid) -> LabelTile:
    table, factor = objects.table(), objects.provenance.reduction
    centres = zip(table["centroid_x"] / factor, table["centroid_y"] / factor, strict=True)
    # A single pixel has no circularity, and JSON has no NaN.
    columns = {key: np.nan_to_num(table[name][:_MOST_LISTED]) for key, name in _LISTED.items()}
    figures = {
        "noun": "object",
        "areas": table["area"].tolist(),
        "colors": [list(bytes.fromhex(color[1:])) for color in table["color"].tolist()],
        "centres": list(centres) if len(objects) <= _MOST_NUMBERED else [],
        "columns": {key: cells.tolist() for key, cells in columns.items()},
        "min_area": objects.min_area,
        "n_specks": objects.n_specks,
    }
    return LabelTile.of(grid.sample(objects.labels), figures)
