"""What a worker does with one image. Everything here is pickled to reach it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from huecut.api import large
from huecut.api.batch.folder import Record
from huecut.api.batch.inputs import Input
from huecut.api.batch.staging import staged_name
from huecut.api.batch.workers import Allowance, NeedsMachine, Outcome
from huecut.api.census import Census, take_census
from huecut.api.cluster import cluster_raster
from huecut.api.model import Model, learn
from huecut.api.settings import Settings
from huecut.errors import HuecutError, check_choice, check_integer, check_number
from huecut.io.exports import FORMATS, check_export_options, export, tables
from huecut.io.exports.labels import MOST_PNG_LABELS
from huecut.io.exports.pictures import write_labels_and_colors
from huecut.io.options import MAX_PIXELS, STREAM_PIXELS, ReadOptions
from huecut.io.read import inferred_scale, read_image, read_reduced
from huecut.io.reduced import reduction_for
from huecut.io.scene import Scene
from huecut.io.source import TooLarge
from huecut.labelling import Labelling, Summary
from huecut.raster import Provenance, Raster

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


@dataclass(frozen=True)
class Regions:
    """The options of `segment`, checked once rather than for every image."""

    n_regions: int | None = None
    detail: float = 0.5
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        check_number("detail", self.detail, 0, 1)
        if self.n_regions is not None:
            check_integer("n_regions", self.n_regions, 1)


class Labelled(NamedTuple):
    record: Record
    suffixes: list[str]  # of the files waiting in the staging folder


def _is_large(item: Input, reading: ReadOptions, allowance: Allowance) -> bool:
    """Whether the file is one to stream, which takes every core or the whole cluster."""
    streamed = large.is_large(item.path, reading)
    if streamed and allowance.pixels is not None:
        raise NeedsMachine
    return streamed


def _within(
    allowance: Allowance, read: Callable[..., Outcome], item: Input, reading: ReadOptions
) -> Outcome:
    """`read` of the image, if its header puts it within the worker's allowance."""
    if allowance.pixels is None or allowance.pixels >= (reading.max_pixels or MAX_PIXELS):
        return read(item.path, reading, item.mask)
    try:
        return read(item.path, replace(reading, max_pixels=allowance.pixels), item.mask)
    except TooLarge:
        raise NeedsMachine from None


@dataclass(frozen=True)
class ScaleFinder:
    reading: ReadOptions

    def __call__(self, item: Input, allowance: Allowance) -> Provenance | None:
        _is_large(item, self.reading, allowance)  # Such a file is not for a worker.
        find = partial(inferred_scale, client=allowance.client)
        return _within(allowance, find, item, self.reading)


@dataclass(frozen=True)
class CensusTaker:
    settings: Settings

    def __call__(self, item: Input, allowance: Allowance) -> Census:
        settings = self.settings
        if _is_large(item, settings.reading, allowance):
            # Cleaning comes after labelling, and has no part in a census.
            uncleaned = replace(settings, min_size=0, smooth=0)
            return large.census_of(item.path, uncleaned, item.mask, allowance.client)
        return take_census(_within(allowance, read_image, item, settings.reading), settings)


@dataclass(frozen=True)
class Labeller:
    """Label an image by its own classes (Settings), by a Model or by Regions; write its files."""

    rule: Settings | Model | Regions
    outputs: Outputs
    staging: Path

    @property
    def _reading(self) -> ReadOptions:
        return (self.rule.settings if isinstance(self.rule, Model) else self.rule).reading

    def __call__(self, item: Input, allowance: Allowance) -> Labelled:
        rule, reading = self.rule, self._reading
        if not _is_large(item, reading, allowance):
            raster = _within(allowance, read_image, item, reading)
        elif isinstance(rule, Regions):
            raster = read_reduced(item.path, reading, item.mask, STREAM_PIXELS)
        else:
            settings = rule.settings if isinstance(rule, Model) else rule
            shape = Scene(item.path, reading).shape
            wanted_whole = settings.is_spatial or not set(self.outputs.exports) <= _STREAMED
            if not wanted_whole or shape[0] * shape[1] > (reading.max_pixels or MAX_PIXELS):
                return self._streamed(rule, item, shape, allowance.client)
            raster = read_image(item.path, reading, item.mask)
        result, written = self._label(raster), []
        if len(result.areas) <= MOST_PNG_LABELS:
            written = ["png", "colors"]
            write_labels_and_colors(result, self._path(item, "png"), self._path(item, "colors"))
        wanted = ["tiff"] if result.provenance.georeference or not written else []
        wanted += ["colors", "borders"] if isinstance(rule, Regions) else ["colors"]
        for name in *wanted, *self.outputs.exports:
            if name not in written:
                self._export(item, result, name, raster.pixels)
                written.append(name)
        return self._labelled(item, result, written)

    def _label(self, raster: Raster) -> Labelling:
        if isinstance(self.rule, Regions):
            from huecut.api.segment import segment

            return segment(raster, n_regions=self.rule.n_regions, detail=self.rule.detail)
        if isinstance(self.rule, Model):
            return self.rule.apply(raster)
        return cluster_raster(raster, self.rule)

    def _streamed(
        self, rule: Settings | Model, item: Input, shape: tuple[int, int], client: Any
    ) -> Labelled:
        """Labels go to a tiled TIFF. The picture and outlines are drawn from a preview of them."""
        step = reduction_for(shape, large.PREVIEW_PIXELS)
        for name in self.outputs.exports:
            outlined = "simplify" in FORMATS[name].options
            exact = not outlined or self.outputs.simplify < step
            if exact and FORMATS[name].needs_labels and name not in _STREAMED:
                raise HuecutError(
                    f"it is too large for an exact {name} export: raise --max-pixels to "
                    f"{shape[0] * shape[1]}" + f", or give --simplify {step} or more" * outlined
                )
        census = None
        if isinstance(rule, Settings):
            census = large.census_of(item.path, rule, item.mask, client)
            rule = learn(census, rule)
        summary, preview = large.apply_to_file(
            rule, item.path, self._path(item, "tiff"), item.mask, client, census=census
        )
        if census:
            summary = replace(summary, far_share=None)
        written = list(dict.fromkeys(["tiff", "colors", *self.outputs.exports]))
        for name in written[1:]:
            self._export(item, preview if FORMATS[name].needs_labels else summary, name)
        labelled = self._labelled(item, summary, written)
        reduced = f", and the picture is at 1/{step} scale" * (step > 1)
        labelled.record["notes"].append(f"streamed: the labels are a tiled TIFF{reduced}")
        return labelled

    def _path(self, item: Input, format: str) -> Path:
        return self.staging / (staged_name(item) + FORMATS[format].suffix)

    def _export(self, item: Input, result: Summary, format: str, image: Any = None) -> None:
        outputs, path = self.outputs, self._path(item, format)
        export(
            result,
            format,
            path,
            pixel_size=outputs.pixel_size,
            simplify=outputs.simplify,
            image=image,
        )

    def _labelled(self, item: Input, result: Summary, written: list[str]) -> Labelled:
        provenance = result.provenance
        notes = list(provenance.notes)
        if provenance.orientation != 1:
            upright = self._reading.orientation == "upright"
            notes.append(
                f"EXIF orientation {provenance.orientation}: the labels are "
                + ("turned upright" if upright else "as stored, not upright")
            )
        if not result.areas.any():
            notes.append("every pixel is left out")
        suffixes = [FORMATS[name].suffix for name in written]
        record = {
            "file": item.name,
            "outputs": [item.name + suffix for suffix in suffixes],
            "orientation": provenance.orientation,
            "value_range": [float(end) for end in provenance.value_range],
            "is_range_inferred": provenance.is_range_inferred,
            "reduction": provenance.reduction,
            "notes": notes,
            "far_share": result.far_share,
            "labels": tables.rows(result, self.outputs.pixel_size),
        }
        return Labelled(record, suffixes)
