"""One set of classes for many files, and the tables that compare them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from huecut.api.model import Model
from huecut.batch.folder import Record, record_of
from huecut.batch.tasks import count_colors, find_depth
from huecut.batch.watcher import Watcher
from huecut.batch.workers import Failure, Workers
from huecut.errors import HuecutError
from huecut.io.read.inputs import Input
from huecut.io.read.opening import may_be_deep
from huecut.io.read.ranges import range_text
from huecut.io.write import tables
from huecut.io.write.text import write_rows
from huecut.models.histogram import Histogram, pool
from huecut.models.settings import Settings
from huecut.pipeline.scales import Depth, common_scale


def on_one_scale(
    settings: Settings,
    inputs: list[Input],
    workers: Workers,
    watcher: Watcher,
    may_narrow: bool = True,
) -> Settings:
    """Pinned to a scale that holds every image, unless they are already or all have 8 bits."""
    reading = settings.reading
    if reading.sample_type:
        return settings
    depths, deep = [], []
    for item in inputs:
        with suppress(HuecutError):  # The next pass meets the same bad files.
            if may_be_deep(item.path):
                deep.append(item)
            else:
                depths.append(Depth())
    watcher.start("Finding the value range", len(deep))
    for item, outcome in workers.map(partial(find_depth, reading), deep):
        watcher.report(record_of(item))
        if isinstance(outcome, Depth):
            depths.append(outcome)
    scale = common_scale(reading, depths, may_narrow)
    if scale is None:
        return settings
    if scale.is_range_inferred:
        watcher.note(
            f"The study is read on one scale, {range_text(scale.value_range)}, inferred from the "
            "values of its images; --value-range sets another."
        )
    return settings.pinned_to(scale)


def pooled_histogram(
    inputs: list[Input], settings: Settings, workers: Workers, watcher: Watcher
) -> Histogram | None:
    """Of the images that can be read, all on one scale. None if there is none."""

    def counted(item: Input, outcome: Histogram | Failure) -> Iterator[Histogram]:
        if isinstance(outcome, Failure):
            watcher.report(record_of(item) | {"error": outcome.message})
        else:
            watcher.report(record_of(item) | {"notes": list(outcome.provenance.notes)})
            yield outcome

    def others(first: Histogram, rest: list[Input]) -> Iterator[Histogram]:
        for item, outcome in workers.map(partial(count_colors, settings), rest):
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
    path: Path,
    records: Callable[[], Iterable[Record]],
    pixel_size: float | None,
    drift: bool,
    keys: list[str],
) -> None:
    """A row for each label of each image. `keys` are the columns that name the image.

    Images may differ in their bands, and in whether they record a pixel size.
    """
    first = [*keys, *tables.FIRST_COLUMNS, *["physical_area"] * (pixel_size is not None)]
    own = (name for record in records() for row in record.get("labels", [])[:1] for name in row)
    columns = list(dict.fromkeys(chain(first, ["far_share"] * drift, own, ["drift"] * drift)))
    rows = (
        list(map((record | row).get, columns))
        for record in records()
        for row in record.get("labels", ())
    )
    write_rows(path, chain([columns], rows))


def write_percent(
    path: Path, records: Iterable[Record], names: tuple[str, ...], keys: list[str]
) -> None:
    """A row for each image and a column for each class; empty where no pixel was counted."""

    def cells(record: Record) -> list[object]:
        counted = any(row["area"] for row in record["labels"])
        shares = [*(row["share"] for row in record["labels"]), record["far_share"]]
        percents = (round(100 * share, 4) if counted else None for share in shares)
        return [*(record[key] for key in keys), *percents, record["drift"] if counted else None]

    rows = (cells(record) for record in records if "labels" in record)
    last = ["far from every class", "drift"]
    classes = [f"{name} (class)" if name in keys + last else name for name in names]
    write_rows(path, chain([[*keys, *classes, *last]], rows))
