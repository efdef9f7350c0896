"""Label tiles: part of an image on a grid, with its labels for one or more stops of the slider.

A tile holds one image of parts, and for each partition a table from part to label. With those the
page moves its slider without the server. The bytes are the length of a JSON header (uint32), the
header, the parts, and each table (uint32), each padded to a multiple of four bytes.
static/explorer/tile.js reads them.
"""

import json
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from huecut.labelling import Summary, label_dtype
from huecut.raster import Raster
from huecut.web.images import Grid


class Partition(NamedTuple):
    stop: int | None  # the number of labels that was asked for
    table: np.ndarray  # each part's label
    figures: dict[str, Any]  # of the whole image at full resolution; `areas` at least


class LabelTile(NamedTuple):
    parts: np.ndarray
    partitions: Sequence[Partition]
    stops: Sequence[int] = ()  # the counts that the slider offers
    most: int = 0  # the largest count that may be typed
    is_preview: bool = False  # of a small copy of the image, so not yet the result

    @classmethod
    def of(cls, labels: np.ndarray, figures: dict[str, Any]) -> Self:
        """One labelling, already on the grid."""
        return cls(labels, [Partition(None, np.arange(len(figures["areas"]) + 1), figures)])

    @classmethod
    def blank(cls, grid: Grid) -> Self:
        return cls.of(np.zeros((grid.rows, grid.columns), np.uint8), {"areas": []})


def figures_of(summary: Summary) -> dict[str, Any]:
    return {
        "names": summary.names,
        "areas": summary.areas.tolist(),
        "colors": summary.colors.tolist(),
        "drift": summary.drift,
    }


def common_refinement(labellings: Iterable[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The coarsest parts of which every labelling is a merger, and each labelling's table.

    Classes for k + 1 need not be a split of those for k, so the finest labelling will not do.
    """
    remaining = iter(labellings)
    parts = next(remaining)
    tables = [np.arange(int(parts.max()) + 1)]
    for labels in remaining:
        base = int(labels.max()) + 1
        pairs = parts.astype(np.intp) * base + labels
        occurs = np.zeros(len(tables[0]) * base, bool)
        occurs[pairs] = True
        parts = (np.cumsum(occurs) - 1)[pairs]
        parents, new = np.divmod(np.flatnonzero(occurs), base)
        tables = [*(table[parents] for table in tables), new]
    return parts, tables


def encode(tile: LabelTile, grid: Grid, raster: Raster) -> bytes:
    n_parts = len(tile.partitions[0].table)
    parts = tile.parts.astype(label_dtype(n_parts).newbyteorder("<"), copy=False)
    header = {
        "height": raster.shape[0],
        "width": raster.shape[1],
        "is_reduced": raster.provenance.reduction > 1,
        "is_narrow": raster.provenance.working_range is not None,
        "is_georeferenced": raster.provenance.georeference is not None,
        "notes": [f"Note: {note}." for note in raster.provenance.notes],
        "grid": grid._asdict(),
        "stops": list(tile.stops),
        "most": tile.most,
        "is_preview": tile.is_preview,
        "n_parts": n_parts,
        "part_bytes": parts.itemsize,
        "partitions": [{"stop": each.stop, **each.figures} for each in tile.partitions],
    }
    text = _padded(json.dumps(header, separators=(",", ":")).encode())
    tables = [each.table.astype("<u4").tobytes() for each in tile.partitions]
    return b"".join([struct.pack("<I", len(text)), text, _padded(parts.tobytes()), *tables])


def _padded(data: bytes) -> bytes:
    return data + b" " * (-len(data) % 4)
