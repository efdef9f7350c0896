"""One set of classes for many files, and the tables that compare them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from huecut.api.batch.folder import Record
from huecut.api.batch.inputs import Input
from huecut.api.batch.tasks import CensusTaker, ScaleFinder
from huecut.api.batch.watcher import Watcher
from huecut.api.batch.workers import Failure, Workers
from huecut.api.census import Census, pool
from huecut.api.known_colors import KnownColors
from huecut.api.model import Model
from huecut.api.settings import Settings
from huecut.errors import HuecutError
from huecut.io.exports import tables
from huecut.io.exports.text import write_rows
from huecut.io.opening import may_be_deep
from huecut.io.ranges import range_text
from huecut.raster import Provenance


def on_one_scale(
    settings: Settings, inputs: list[Input], workers: Workers, watcher: Watcher
) -> Settings:
    """With a range that holds every image, if there is none yet and their data has to decide."""
    reading = settings.reading
    if reading.value_range:
        return settings
    deep = [item for item in inputs if _may_be_deep(item)]
    scales: dict[tuple[float, float], tuple[str, Provenance]] = {}
    watcher.start("Finding the value range", len(deep))
    for item, outcome in workers.map(ScaleFinder(reading), deep):
        watcher.report({"file": item.name})  # The next pass meets the same bad files.
        if isinstance(outcome, Provenance):
            scales.setdefault(outcome.value_range, (item.name, outcome))
    if not scales:
        return settings
    name, widest = scales[max(scales)]
    if len(scales) > 1 or widest.is_range_inferred:
        watcher.note(
            f"The study is read on one scale, {range_text(widest.value_range)}, inferred from the "
            f"values of {name}; --value-range sets another."
        )
    return replace(settings, reading=reading.pinned_to(widest))


def _may_be_deep(item: Input) -> bool:
    try:
        return may_be_deep(item.path)
    except HuecutError:
        return False


def pooled_census(
    inputs: list[Input], settings: Settings, workers: Workers, watcher: Watcher
) -> Census | None:
    """Of the images that can be read, all on one scale. None if there is none."""

    def counted(item: Input, outcome: Census | Failure) -> Iterator[Census]:
        if isinstance(outcome, Failure):
            watcher.report({"file": item.name, "error": outcome.message})
        else:
            watcher.report({"file": item.name, "notes": list(outcome.provenance.notes)})
            yield outcome

    def others(first: Census, rest: list[Input]) -> Iterator[Census]:
        pinned = replace(settings, reading=settings.reading.pinned_to(first.provenance))
        for item, outcome in workers.map(CensusTaker(pinned), rest):
            if isinstance(outcome, Census) and outcome.bands != first.bands:
                cause = f"it has {outcome.bands} bands, and the images before it {first.bands}"
                outcome = Failure(f"{item.path}: {cause}")
            yield from counted(item, outcome)

    watcher.start("Counting colours", len(inputs))
    for index, item in enumerate(inputs):
        [(_, outcome)] = workers.map(CensusTaker(settings), [item])
        for first in counted(item, outcome):
            return pool(chain([first], others(first, inputs[index + 1 :])))
    return None


def acquainted(model: Model, census: Census) -> Model:
    """A model of given colours that knows a study's: its scale, shares and usual spread.

    Every colour keeps its class, and every class its label and typical colour.
    """
    if census.bands != model.bands:
        raise HuecutError(f"colours have 3 bands, and these images {census.bands}: choose three")
    colors, weights = census.counts.colors, census.counts.weights
    clusters = model.label_colors(colors).astype(np.int32) - 1
    areas = np.bincount(clusters, weights, len(model.names)).astype(np.int64)
    known = KnownColors(
        *map(np.concatenate, zip(model.known, (colors, weights, clusters), strict=True))
    )
    settings = replace(model.settings, reading=model.settings.reading.pinned_to(census.provenance))
    summary = replace(model.summary, areas=areas)
    return replace(model, settings=settings, summary=summary, known=known.reduced())


def totals(model: Model, records: Iterable[Record]) -> list[Record]:
    """The model's table, with the areas of all the labelled images together."""
    areas = np.zeros(len(model.names), np.int64)
    for record in records:
        areas += [row["area"] for row in record["labels"]] if "labels" in record else 0
    return tables.rows(replace(model.summary, areas=areas))


def write_summary(
    path: Path, records: Iterable[Record], pixel_size: float | None, drift: bool
) -> None:
    """A row for each label of each image."""
    columns, extra = tables.columns(pixel_size), ["far_share"] if drift else []
    rows = (
        [record["file"], *(row[key] for key in columns), *(record[key] for key in extra)]
        for record in records
        for row in record.get("labels", ())
    )
    write_rows(path, chain([["file", *columns, *extra]], rows))


def write_percent(path: Path, records: Iterable[Record], names: tuple[str, ...]) -> None:
    """A row for each image and a column for each class; empty where no pixel was counted."""

    def cells(record: Record) -> list[object]:
        counted = any(row["area"] for row in record["labels"])
        shares = [*(row["share"] for row in record["labels"]), record["far_share"]]
        return [record["file"], *(round(100 * share, 4) if counted else None for share in shares)]

    rows = (cells(record) for record in records if "labels" in record)
    write_rows(path, chain([["file", *names, "far from every class"]], rows))
