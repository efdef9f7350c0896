"""`--objects`: which objects a batch counts, and the tables that gather them."""

import csv
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from huecut.batch.folder import Record
from huecut.errors import HuecutError
from huecut.io.write import OBJECT_SUFFIXES
from huecut.io.write.text import no_formula, text_file, write_rows
from huecut.labelling import Summary
from huecut.measure.objects.options import ObjectOptions


@dataclass(frozen=True)
class Counting:
    """Which objects a batch counts."""

    classes: tuple[int | str, ...]
    options: ObjectOptions
    are_own: bool = False  # whether each image has classes of its own

    @classmethod
    def of(cls, classes: Any, options: ObjectOptions, are_own: bool) -> Counting | None:
        if classes is None:
            if options != ObjectOptions():
                raise HuecutError(
                    "split, min_area and fill_holes apply only with objects (--objects)"
                )
            return None
        is_one = isinstance(classes, str) or not isinstance(classes, Iterable)
        return cls(tuple(map(_plain, [classes] if is_one else classes)), options, are_own)

    def plan(self) -> dict[str, Any]:
        options = {name: _plain(value) for name, value in asdict(self.options).items()}
        return {"objects": self.classes, **options}

    def labels(self, classes: Summary) -> list[int]:
        """A text that is no class's name may be a label, or a list with commas, as flags are."""
        from huecut.api.objects import labels_of

        given: list[Any] = []
        for which in self.classes:
            if not isinstance(which, str) or which in classes.names:
                given.append(which)
                continue
            for part in map(str.strip, which.split(",")):
                given.append(int(part) if part.isdecimal() and part not in classes.names else part)
        if self.are_own and len(classes.names) < 2:  # A blank control lacks the others' classes.
            return [1] if classes.names and {1, *classes.names}.intersection(given) else []
        return labels_of(given, classes)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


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
                if name.endswith(OBJECT_SUFFIXES["csv"]):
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
