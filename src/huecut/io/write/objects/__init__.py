"""Objects in the files that other tools open. Every write is atomic."""

from os import PathLike
from pathlib import Path

import numpy as np

from huecut.errors import HuecutError, check_choice
from huecut.io.write import OBJECT_SUFFIXES
from huecut.io.write import labels as label_files
from huecut.io.write.objects import tables, vectors
from huecut.labelling import Labelling
from huecut.measure.objects.catalog import MeasuredObjects

LABEL_FORMATS = ("png", "tiff")
OUTLINES = ("svg", "qupath", "qgis")
_ENDINGS = {suffix.removeprefix(".objects"): name for name, suffix in OBJECT_SUFFIXES.items()}
_ENDINGS |= {".tiff": "tiff", ".jpeg": "borders", ".geojson": "qupath"}


def format_of(path: str | PathLike[str], format: str | None, objects: MeasuredObjects) -> str:
    """The format that was asked for, or else the one that the file's ending names."""
    if format is not None:
        return check_choice("format", format, OBJECT_SUFFIXES)
    name = f".{Path(path).name}".lower()
    for ending, format in _ENDINGS.items():
        if name.endswith(ending):
            return "qgis" if ending == ".geojson" and objects.provenance.georeference else format
    raise HuecutError(f"{path}: the name must end in one of {', '.join(_ENDINGS)}")


def write_labels(objects: MeasuredObjects, labels: np.ndarray, format: str, path: Path) -> None:
    areas = objects.catalog.geometry["area"]
    black = np.zeros((len(areas), 3), np.uint8)
    labelling = Labelling(
        labels=labels,
        areas=areas,
        colors=black,
        palette=black,
        names=(),
        provenance=objects.provenance,
    )
    (label_files.write_png if format == "png" else label_files.write_tiff)(labelling, path)


def export(
    objects: MeasuredObjects, format: str, path: Path, pixel_size: float | None, simplify: float
) -> None:
    """A table or outlines. Neither needs the label image."""
    table = tables.table(objects, pixel_size)
    match format:
        case "csv":
            tables.write_csv(table, path)
        case "json":
            tables.write_json(objects, table, path, pixel_size)
        case "svg":
            vectors.write_svg(objects, table, path, simplify)
        case "qupath":
            vectors.write_qupath(objects, table, path, simplify)
        case "qgis":
            vectors.write_qgis(objects, table, path, simplify)
