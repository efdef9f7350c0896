"""`--objects`: each image's objects and their files, and the tables that gather them."""

import csv
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from huecut.api.objects import labels_of, objects_of
from huecut.batch.folder import Record
from huecut.errors import HuecutError
from huecut.io.write import objects as writers
from huecut.io.write.labels import MOST_PNG_LABELS
from huecut.io.write.objects import SUFFIXES, picture
from huecut.io.write.tables import size_of_pixels
from huecut.io.write.text import no_formula, text_file, write_rows
from huecut.labelling import Labelling, Summary
from huecut.measure.objects.catalog import MeasuredObjects
from huecut.pipeline.label_images import LabelImage
from huecut.pipeline.objects import (
    LookAtImage,
    ObjectOptions,
    measure_objects,
    with_colors,
)
from huecut.pipeline.output import StreamedToFile, place_sample
from huecut.pipeline.shelf import Shelf
from huecut.raster import Raster


@dataclass(frozen=True)
class Counting:
    """Which objects a batch counts."""

    classes: tuple[int | str, ...]
    options: ObjectOptions

    @classmethod
    def of(cls, classes: Any, options: ObjectOptions) -> Counting | None:
        if classes is None:
            if options != ObjectOptions():
                raise HuecutError(
                    "split, min_area and fill_holes apply only with objects (--objects)"
                )
            return None
        is_one = isinstance(classes, str) or not isinstance(classes, Iterable)
        return cls(tuple(map(_plain, [classes] if is_one else classes)), options)

    def plan(self) -> dict[str, Any]:
        options = {name: _plain(value) for name, value in asdict(self.options).items()}
        return {"objects": self.classes, **options}

    def labels(self, classes: Summary) -> list[int]:
        """A text that is no class's name may be a label, or a list with commas, as flags are."""
        given: list[Any] = []
        for which in self.classes:
            if not isinstance(which, str) or which in classes.names:
                given.append(which)
                continue
            for part in map(str.strip, which.split(",")):
                given.append(int(part) if part.isdecimal() and part not in classes.names else part)
        return labels_of(given, classes)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class ObjectFiles:
    """Writes one image's. Each call returns its part of the image's record, and the suffixes."""

    counting: Counting
    stem: Path  # the files' path, less their suffixes
    exports: tuple[str, ...]
    pixel_size: float | None
    simplify: float

    def of_result(self, result: Labelling, raster: Raster) -> tuple[Record, list[str]]:
        objects = objects_of(result, self.counting.labels(result), self.counting.options, raster)
        formats = ["png"] * (len(objects) <= MOST_PNG_LABELS)
        if result.provenance.georeference or not formats or "tiff" in self.exports:
            formats.append("tiff")
        for format in formats:
            writers.write_labels(objects, objects.labels, format, self._path(format))
        return self._finish(objects, objects.picture(), formats)

    def of_stream(
        self, classes: Summary, labels: Path, open_image: Callable[[Path], StreamedToFile]
    ) -> tuple[Record, list[str]]:
        """`labels` holds the classes' labels, and `open_image` takes the file for the objects'."""
        wanted, options = self.counting.labels(classes), self.counting.options
        with tempfile.TemporaryFile(dir=self.stem.parent) as file:
            found = measure_objects(LabelImage(labels), classes, wanted, options, Shelf(file))
            image, catalog = open_image(self._path("tiff")), found.catalog
            preview, seen = image.labels(LookAtImage(catalog, image.step), catalog.dtype, True)
            pixels = np.zeros((*preview.shape, seen[0].pixels.shape[2]), np.uint8)
            for tile in seen:
                place_sample(pixels, tile.pixels, tile.window, image.step)
            drawn = picture.draw(catalog, preview, pixels, image.step)
            return self._finish(with_colors(found, seen, image.provenance), drawn, ["tiff"])

    def _path(self, format: str) -> Path:
        return Path(f"{self.stem}{SUFFIXES[format]}")

    def _finish(
        self, objects: MeasuredObjects, drawn: np.ndarray, written: list[str]
    ) -> tuple[Record, list[str]]:
        picture.write(drawn, self._path("borders"))
        others = ["csv", *(name for name in self.exports if name in ("json", *writers.OUTLINES))]
        for format in others:
            writers.export(objects, format, self._path(format), self.pixel_size, self.simplify)
        catalog = objects.catalog
        area = int(catalog.geometry["area"].sum())
        record = {"name": objects.name, "count": len(catalog), "area": area}
        record |= {"n_specks": catalog.n_specks, "min_area": catalog.min_area}
        if size := size_of_pixels(objects.provenance, self.pixel_size):
            record["physical_area"] = area * (size.x * size.y)
            record |= {"unit": size.unit} if size.unit else {}
        suffixes = [SUFFIXES[format] for format in (*written, "borders", *others)]
        return {"objects": record, "notes": list(objects.notes)}, suffixes


def write_counts(path: Path, records: Callable[[], Iterable[Record]], keys: list[str]) -> None:
    """A row for each image. `keys` are the columns that name it."""
    counts = [{key: r[key] for key in keys} | r["objects"] for r in records() if "objects" in r]
    columns = list(dict.fromkeys(chain(keys, *counts)))
    write_rows(path, [columns, *([row.get(column) for column in columns] for row in counts)])


def write_objects(path: Path, records: Callable[[], Iterable[Record]], keys: list[str]) -> None:
    """Every image's own table, which lies beside `path`, with the columns that any of them has."""

    def tables() -> Iterable[tuple[Record, Any]]:
        for record in records():
            for name in record.get("outputs", ()):
                if name.endswith(SUFFIXES["csv"]):
                    with (path.parent / name).open(encoding="utf-8", newline="") as file:
                        yield record, csv.reader(file)

    columns = list(dict.fromkeys(column for _, rows in tables() for column in next(rows)))
    with text_file(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*keys, *columns])
        for record, rows in tables():
            start, own = [no_formula(record[key]) for key in keys], next(rows)
            if own != columns:
                rows = (map(dict(zip(own, row, strict=True)).get, columns) for row in rows)
            writer.writerows([*start, *row] for row in rows)
