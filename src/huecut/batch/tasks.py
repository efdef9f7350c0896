"""What a worker does with one image. Everything here is pickled to reach it."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from huecut.batch.folder import Record, checksum, record_of
from huecut.batch.jobs import Job
from huecut.batch.objects import Counting
from huecut.batch.staging import staged_name
from huecut.batch.workers import Allowance, NeedsMachine
from huecut.errors import HuecutError, check_choice
from huecut.io.read.images import read_image
from huecut.io.read.inputs import Input
from huecut.io.read.options import MAX_PIXELS, ReadOptions
from huecut.io.read.reader import Reader
from huecut.io.read.source import TooLarge
from huecut.io.write import FORMATS, check_export_options, export, tables
from huecut.io.write.labels import MOST_PNG_LABELS
from huecut.io.write.pictures import write_labels_and_colors
from huecut.labelling import Summary
from huecut.models.histogram import Histogram
from huecut.models.settings import Settings
from huecut.pipeline import output
from huecut.pipeline.labels import take_histogram
from huecut.pipeline.reduction import read_reduced, reduction_for
from huecut.pipeline.scales import Depth, survey
from huecut.pipeline.sources import is_large, open_image

if TYPE_CHECKING:
    from huecut.batch.object_files import ObjectFiles

_STREAMED = {"tiff", "colors", "palette", "css", "gpl"}  # exports that lose nothing by streaming


@dataclass(frozen=True)
class Outputs:
    """What is written for each image beside its labels and its picture."""

    exports: tuple[str, ...] = ()
    pixel_size: float | None = None
    simplify: float = 0.0

    def __post_init__(self) -> None:
        for name in self.exports:
            check_choice("export", name, FORMATS)
        check_export_options(self.pixel_size, self.simplify)
        if self.simplify and not any("simplify" in FORMATS[name].options for name in self.exports):
            raise HuecutError("simplify applies only to the svg, qupath and qgis exports")
        object.__setattr__(self, "exports", tuple(sorted(set(self.exports))))


class Labelled(NamedTuple):
    record: Record
    suffixes: list[str]  # of the files waiting in the staging folder


def _within_allowance[Outcome](
    read: Callable[..., Outcome], item: Input, reading: ReadOptions, allowance: Allowance
) -> Outcome:
    """`read` of the image, if its header puts it within the worker's allowance."""
    reading = reading.at_page(item.page)
    if allowance.pixels is not None and is_large(item.path, reading):
        raise NeedsMachine  # Streaming takes every core, or the whole cluster.
    if allowance.pixels is None or allowance.pixels >= (reading.max_pixels or MAX_PIXELS):
        return read(item.path, reading, item.mask)
    try:
        return read(item.path, replace(reading, max_pixels=allowance.pixels), item.mask)
    except TooLarge:
        raise NeedsMachine from None


def find_depth(reading: ReadOptions, item: Input, allowance: Allowance) -> Depth:
    return _within_allowance(partial(survey, client=allowance.client), item, reading, allowance)


def count_colors(settings: Settings, item: Input, allowance: Allowance) -> Histogram:
    read = partial(open_image, client=allowance.client, stream=allowance.pixels is None)
    return take_histogram(_within_allowance(read, item, settings.reading, allowance), settings)


@dataclass(frozen=True)
class Labeller:
    """Label an image, and write its files."""

    job: Job
    outputs: Outputs
    staging: Path
    counting: Counting | None = None

    def __call__(self, item: Input, allowance: Allowance) -> Labelled:
        job, reading, is_alone = (
            self.job,
            self.job.reading.at_page(item.page),
            allowance.pixels is None,
        )
        is_too_large = is_alone and is_large(item.path, reading)
        if is_too_large and job.can_stream:
            shape = Reader(item.path, reading).shape
            fits = shape[0] * shape[1] <= (reading.max_pixels or MAX_PIXELS)
            if set(self.outputs.exports) <= _STREAMED or not fits:
                return self._streamed(item, shape, allowance.client)
        read: Any = partial(read_image, may_narrow=job.model is None, keep_values=True)
        read = read_reduced if is_too_large and not job.can_stream else read
        raster = _within_allowance(read, item, reading, allowance)
        result, written = job.label(raster), []
        if len(result.areas) <= MOST_PNG_LABELS:
            written = ["png", "colors"]
            write_labels_and_colors(result, self._path(item, "png"), self._path(item, "colors"))
        wanted = ["tiff"] if result.provenance.georeference or not written else []
        for name in *wanted, *job.pictures, *self.outputs.exports:
            if name not in written:
                self._export(item, result, name, raster.pixels)
                written.append(name)
        files = self._object_files(item)
        return self._labelled(item, result, written, files and files.of_result(result, raster))

    def _streamed(self, item: Input, shape: tuple[int, int], client: Any) -> Labelled:
        """Labels go to a tiled TIFF. The picture and outlines are drawn from a preview of them."""
        step = reduction_for(shape, output.PREVIEW_PIXELS)
        files, skipped = self._object_files(item), []
        for name in self.outputs.exports:
            outlined = "simplify" in FORMATS[name].options
            exact = not outlined or self.outputs.simplify < step
            if exact and outlined and files:  # Objects are traced exactly at any size.
                skipped.append(name)
            elif exact and FORMATS[name].needs_labels and name not in _STREAMED:
                raise HuecutError(
                    f"it is too large for an exact {name} export: raise --max-pixels to "
                    f"{shape[0] * shape[1]}" + f", or give --simplify {step} or more" * outlined
                )
        summary, preview = self.job.stream(item, self._path(item, "tiff"), client)
        exports = [name for name in self.outputs.exports if name not in skipped]
        written = list(dict.fromkeys(["tiff", "colors", *exports]))
        for name in written[1:]:
            self._export(item, preview if FORMATS[name].needs_labels else summary, name)
        reading = self.job.reading.at_page(item.page).pinned_to(summary.provenance)
        again = partial(output.StreamedToFile, item.path, reading, item.mask, None)
        objects = files and files.of_stream(summary, self._path(item, "tiff"), again)
        labelled = self._labelled(item, summary, written, objects)
        if skipped:
            labelled.record["notes"].append(
                f"only objects are outlined: classes would need --simplify {step} or more"
            )
        reduced = f", and the picture is at 1/{step} scale" * (step > 1)
        labelled.record["notes"].append(f"streamed: the labels are a tiled TIFF{reduced}")
        return labelled

    def _object_files(self, item: Input) -> ObjectFiles | None:
        if self.counting is None:
            return None
        from huecut.batch.object_files import ObjectFiles  # Other runs start sooner without it.

        return ObjectFiles(self.counting, self.staging / staged_name(item), *astuple(self.outputs))

    def _path(self, item: Input, format: str) -> Path:
        return self.staging / (staged_name(item) + FORMATS[format].suffix)

    def _export(self, item: Input, result: Summary, format: str, image: Any = None) -> None:
        options = {"pixel_size": self.outputs.pixel_size, "simplify": self.outputs.simplify}
        export(result, format, self._path(item, format), image=image, **options)  # type: ignore[arg-type]

    def _labelled(self, item: Input, result: Summary, written: list[str], objects: Any) -> Labelled:
        provenance = result.provenance
        notes = list(provenance.notes)
        if provenance.orientation != 1:
            upright = self.job.reading.orientation == "upright"
            notes.append(
                f"EXIF orientation {provenance.orientation}: the labels are "
                + ("turned upright" if upright else "as stored, not upright")
            )
        if not result.areas.any():
            notes.append("every pixel is left out")
        counted, suffixes = objects or (Record(), [])
        notes += counted.pop("notes", ())
        suffixes = [*(FORMATS[name].suffix for name in written), *suffixes]
        staged = self.staging / staged_name(item)
        record = record_of(item) | {
            "outputs": [item.name + suffix for suffix in suffixes],
            "checksums": [checksum(Path(f"{staged}{suffix}")) for suffix in suffixes],
            "orientation": provenance.orientation,
            "value_range": [float(end) for end in provenance.value_range],
            "working_range": provenance.working_range and list(map(list, provenance.working_range)),
            "is_range_inferred": provenance.is_range_inferred,
            "reduction": provenance.reduction,
            "notes": notes,
            "far_share": result.far_share,
            "drift": result.drift,
            "labels": tables.rows(result, self.outputs.pixel_size),
        }
        return Labelled(record | counted, suffixes)
