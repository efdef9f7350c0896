"""One set of classes for many files, and the tables that compare them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from huecut.api.model import Model
from huecut.batch.folder import Record
from huecut.batch.inputs import Input
from huecut.batch.tasks import count_colors, find_scale
from huecut.batch.watcher import Watcher
from huecut.batch.workers import Failure, Workers
from huecut.errors import HuecutError
from huecut.io.read.opening import may_be_deep
from huecut.io.read.ranges import range_text
from huecut.io.write import tables
from huecut.io.write.text import write_rows
from huecut.models.histogram import Histogram, pool
from huecut.models.settings import Settings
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
    for item, outcome in workers.map(partial(find_scale, reading), deep):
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
    return settings.pinned_to(widest)


def _may_be_deep(item: Input) -> bool:
    try:
        return may_be_deep(item.path)
    except HuecutError:
        return False


def pooled_histogram(
    inputs: list[Input], settings: Settings, workers: Workers, watcher: Watcher
) -> Histogram | None:
    """Of the images that can be read, all on one scale. None if there is none."""

    def counted(item: Input, outcome: Histogram | Failure) -> Iterator[Histogram]:
        if isinstance(outcome, Failure):
            watcher.report({"file": item.name, "error": outcome.message})
        else:
            watcher.report({"file": item.name, "notes": list(outcome.provenance.notes)})
            yield outcome

    def others(first: Histogram, rest: list[Input]) -> Iterator[Histogram]:
        pinned = settings.pinned_to(first.provenance)
        for item, outcome in workers.map(partial(count_colors, pinned), rest):
            if isinstance(outcome, Histogram) and outcome.bands != first.bands:
                cause = f"it has {outcome.bands} bands, and the images before it {first.bands}"
                outcome = Failure(f"{item.path}: {cause}")
            yield from counted(item, outcome)

    watcher.start("Counting colours", len(inputs))
    for index, item in enumerate(inputs):
        [(_, outcome)] = workers.map(partial(count_colors, settings), [item])
        for first in counted(item, outcome):
            return pool(chain([first], others(first, inputs[index + 1 :])))
    return None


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
