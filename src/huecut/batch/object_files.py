"""Each image's objects, and their files."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from huecut.api.objects import objects_of
from huecut.batch.folder import Record
from huecut.batch.objects import Counting
from huecut.io.write import OBJECT_SUFFIXES
from huecut.io.write import objects as writers
from huecut.io.write.labels import MOST_PNG_LABELS
from huecut.io.write.objects import picture
from huecut.io.write.tables import size_of_pixels
from huecut.labelling import Labelling, Summary
from huecut.measure.objects.catalog import MeasuredObjects
from huecut.pipeline.label_images import LabelImage
from huecut.pipeline.objects import (
    LookAtImage,
    measure_objects,
    with_colors,
)
from huecut.pipeline.output import StreamedToFile, place_sample
from huecut.pipeline.shelf import Shelf
from huecut.raster import Raster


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
        return Path(f"{self.stem}{OBJECT_SUFFIXES[format]}")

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
        suffixes = [OBJECT_SUFFIXES[format] for format in (*written, "borders", *others)]
        notes = list(objects.notes)
        if not objects.wanted and objects.classes.names:
            notes.append("it is all one class, so it has no objects")
        return {"objects": record, "notes": notes}, suffixes
