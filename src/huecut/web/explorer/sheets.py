"""Sheets: a window of an image as leaves, and for each level a table from leaf to label.

With those the page moves through every level of its slider by itself. A sheet's bytes are the
length of a JSON header (uint32), the header, the leaves, and each level's table (uint32), each
padded to a multiple of four bytes. static/explorer/sheet.js reads them.
"""

import json
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from huecut.labelling import Summary, label_dtype
from huecut.raster import Raster
from huecut.web.images import Grid


class Level(NamedTuple):
    asked: int | None  # the recipe's count
    summary: Summary  # of the whole image at full resolution
    table: np.ndarray  # each leaf's label


class Sheet(NamedTuple):
    leaves: np.ndarray
    levels: Sequence[Level]
    stops: Sequence[int]  # the counts that the slider offers
    most: int  # the largest count that may be typed


def common_leaves(labellings: Iterable[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The coarsest leaves of which every labelling is a merger, and each labelling's table.

    Classes for k + 1 need not be a split of those for k, so the finest labelling will not do.
    """
    remaining = iter(labellings)
    leaves = next(remaining)
    tables = [np.arange(int(leaves.max()) + 1)]
    for labels in remaining:
        base = int(labels.max()) + 1
        pairs = leaves.astype(np.intp) * base + labels
        occurs = np.zeros(len(tables[0]) * base, bool)
        occurs[pairs] = True
        leaves = (np.cumsum(occurs) - 1)[pairs]
        parents, new = np.divmod(np.flatnonzero(occurs), base)
        tables = [*(table[parents] for table in tables), new]
    return leaves, tables


def encode(sheet: Sheet, grid: Grid, raster: Raster) -> bytes:
    n_leaves = len(sheet.levels[0].table)
    leaves = sheet.leaves.astype(label_dtype(n_leaves).newbyteorder("<"), copy=False)
    header = {
        "height": raster.shape[0],
        "width": raster.shape[1],
        "reduced": raster.provenance.reduction > 1,
        "notes": [f"Note: {note}." for note in raster.provenance.notes],
        "window": grid._asdict(),
        "stops": list(sheet.stops),
        "most": sheet.most,
        "n_leaves": n_leaves,
        "leaf_bytes": leaves.itemsize,
        "levels": [_described(level) for level in sheet.levels],
    }
    text = _padded(json.dumps(header, separators=(",", ":")).encode())
    tables = [level.table.astype("<u4").tobytes() for level in sheet.levels]
    return b"".join([struct.pack("<I", len(text)), text, _padded(leaves.tobytes()), *tables])


def _described(level: Level) -> dict[str, Any]:
    summary = level.summary
    return {
        "count": level.asked,
        "names": summary.names,
        "areas": summary.areas.tolist(),
        "colors": summary.colors.tolist(),
        "far_share": summary.far_share,
    }


def _padded(data: bytes) -> bytes:
    return data + b" " * (-len(data) % 4)
