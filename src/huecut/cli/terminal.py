"""What the user sees: results on stdout; progress, notes and errors on stderr.

Names reach Rich only as `Text`, so none is ever read as markup.
"""

import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID
from rich.table import Table
from rich.text import Text

from huecut.batch.folder import Record
from huecut.batch.watcher import Watcher
from huecut.io.read.ranges import range_text
from huecut.io.write.text import printable
from huecut.pipeline.images import progress

_MOST_TABLES = 4  # past this many images, each gets one line
_MOST_ROWS, _MOST_IN_A_LINE = 24, 6
_REDRAW_SECONDS = 0.1
_FAR = 0.05  # a larger share far from every class is worth a word
_DRIFTED = (
    "the colours are unlike those of the fitted images (drift is 1 or more), so the shares may be "
    "wrong. If the light or the stain has changed, huecut teach --model makes a model that allows "
    "for that"
)
# What differs between the notes of one kind. Past the first, results.jsonl alone has them in full.
_FIGURES = re.compile(r"(^[\d,]+ pixels?)|: its values run from .*|(?<=spent on ).*(?=, where)")
_SPECKS = re.compile(r"^[\d,]+ specks? under [\d,]+ pixels.* (was|were)")


def _in_general(figures: re.Match[str]) -> str:
    return "pixels" if figures[1] else "" if figures[0].startswith(":") else "a narrower range"


def _title(record: Record) -> str:
    return record["file"] + (f", page {record['page']}" if "page" in record else "")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def _print(text: str) -> None:
    """A reader that leaves early, such as `head`, does not stop the batch."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_json(key: str, entries: Iterable[Any], **fields: Any) -> None:
    """One JSON object, whose list under `key` is never held in memory."""
    print(json.dumps(fields | {key: []})[:-2], end="")
    for index, entry in enumerate(entries):
        print(f"{',' if index else ''}\n{json.dumps(entry)}", end="")
    print("\n]}")


def _swatch(row: Record) -> Text:
    return Text("  ", f"on {row['color']}")


def _area_title(row: Record) -> str:
    return f"area, {row['unit']}²" if "unit" in row else "physical area"


def _objects(record: Record) -> str:
    of = f" of {record['name']}" if record["name"] else ""
    return printable(counted(record["count"], "object") + of)


def _table(rows: list[Record], most: int | None) -> Table:
    table = Table(box=None, pad_edge=False)
    physical = [_area_title(row) for row in rows[:1] if "physical_area" in row]
    for title in "label", "", "colour", "name", "share", "pixels", *physical:
        side: Any = "left" if title in ("colour", "name") else "right"
        table.add_column(
            Text(printable(title)), justify=side, overflow="fold", no_wrap=title != "name"
        )
    for row in rows[:most]:
        table.add_row(
            str(row["label"]),
            _swatch(row),
            row["color"],
            Text(printable(row["name"])),
            f"{row['share']:.2%}",
            f"{row['area']:,}",
            *(f"{row['physical_area']:,.6g}" for _ in physical),
        )
    if most and len(rows) > most:
        table.add_row("", "", "", f"and {len(rows) - most:,} more")
    return table


def print_table(title: str, rows: list[Record], most: int | None = None) -> None:
    console = Console(highlight=False)
    with console.capture() as drawn:
        console.print(Text(printable(title), "bold"), soft_wrap=True)
        console.print(_table(rows, most))
    _print(drawn.get())


class Display(Watcher):
    """A progress bar where stderr is a terminal, and each image's result as it comes."""

    def __init__(self, quiet: bool) -> None:
        self.failures = 0
        self._quiet, self._total, self._redrawn = quiet, 0, 0.0
        self._stdout = Console(highlight=False)
        self._lines: list[Text] = []
        self._notes: Counter[str] = Counter()
        self._scales: Counter[tuple[float, float]] = Counter()
        self._is_any_inferred = False
        self._blocks: TaskID | None = None  # the bar of a streamed file
        # No thread of its own, which a forked worker could catch holding a lock.
        self._bar = Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Display:
        self._listening = progress.set(self._blocks_done)
        return self

    def __exit__(self, *_: object) -> None:
        progress.reset(self._listening)
        self._show_lines()
        self._hide_bar()
        for note, count in self._notes.items():
            if count > 1:
                say(f"and {counted(count - 1, 'more image')}: {note}")
        if self._is_any_inferred and len(self._scales) > 1:
            scales = ", ".join(
                f"{range_text(scale)} for {counted(count, 'image')}"
                for scale, count in sorted(self._scales.items())
            )
            say(
                f"The images were read on different scales ({scales}), so their colours may not "
                "compare. --value-range sets one for all."
            )

    def start(self, activity: str, total: int, done: int = 0) -> None:
        if done:
            self.note(f"Resuming: {done:,} of {counted(total, 'image')} done already.")
        for task in self._bar.task_ids:
            self._bar.remove_task(task)
        self._total, self._blocks = total, None
        self._task = self._bar.add_task(activity, total=total, completed=done, visible=total > 1)
        self._redraw()

    def _blocks_done(self, done: int, total: int) -> None:
        if self._blocks is None:
            self._blocks = self._bar.add_task("Blocks")
        if done == 1:  # Each pass has a speed of its own.
            self._bar.reset(self._blocks, total=total)
        self._bar.update(self._blocks, completed=done)
        if done == 1 or time.monotonic() - self._redrawn > _REDRAW_SECONDS:
            self._redraw()

    def report(self, record: Record) -> None:
        if self._blocks is not None:
            self._bar.remove_task(self._blocks)
            self._blocks = None
        if "value_range" in record:
            self._scales[tuple(record["value_range"])] += 1
            self._is_any_inferred |= record["is_range_inferred"]
        if "error" in record:
            self.failures += 1
            page = f" (page {record['page']})" if "page" in record else ""
            self.note(f"huecut: {record['error']}{page}")
        notes = list(record.get("notes", ()))
        if (record.get("drift") or 0) >= 1:
            notes.append(_DRIFTED)
        if (record.get("far_share") or 0) > _FAR:
            notes.append(f"over {_FAR:.0%} of the pixels are far from every class; see far_share")
        for note in notes:
            kind = _SPECKS.sub("specks were", _FIGURES.sub(_in_general, note))
            kind = note if self._total <= _MOST_TABLES else kind
            self._notes[kind] += 1
            if self._notes[kind] == 1:
                self.note(f"{_title(record)}: {note}")
        if "labels" in record and not self._quiet:
            if self._total <= _MOST_TABLES:
                self._hide_bar()
                print_table(_title(record), record["labels"], _MOST_ROWS)
                _print("".join(f"{remark}\n" for remark in _remarks(record)))
            else:
                self._lines.append(_line(record, self._stdout.is_terminal))
        self._bar.advance(self._task)
        if time.monotonic() - self._redrawn > _REDRAW_SECONDS:
            self._redraw()

    def note(self, message: str) -> None:
        self._show_lines()
        self._hide_bar()
        say(message)

    def _show_lines(self) -> None:
        if self._lines and self._stdout.is_terminal:
            self._hide_bar()
            self._stdout.print(Text("\n").join(self._lines), soft_wrap=True)
        elif self._lines:
            _print("".join(f"{line.plain}\n" for line in self._lines))
        self._lines.clear()

    def _hide_bar(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def _redraw(self) -> None:
        self._show_lines()
        if (self._total > 1 or self._blocks is not None) and self._bar.console.is_interactive:
            self._bar.start()
            self._bar.refresh()
        self._redrawn = time.monotonic()


def _line(record: Record, swatches: bool) -> Text:
    line, rows = Text(printable(_title(record))), record["labels"]
    for row in rows[:_MOST_IN_A_LINE]:
        line.append("  ").append(_swatch(row) if swatches else row["color"])
        line.append(f" {row['share']:5.1%}")
    line.append(f"  and {len(rows) - _MOST_IN_A_LINE:,} more" * (len(rows) > _MOST_IN_A_LINE))
    return line.append("".join(f"  {remark}" for remark in _remarks(record)))


def _remarks(record: Record) -> list[str]:
    drift = [] if record.get("drift") is None else [f"drift {record['drift']:.2f}"]
    return drift + ([_objects(record["objects"])] if "objects" in record else [])
