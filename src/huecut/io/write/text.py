"""Users' names as harmless text in each kind of file, and the writing of text files."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from huecut.io.write.atomic import atomic_path

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def hex_color(rgb: Iterable[int]) -> str:
    return "#{:02x}{:02x}{:02x}".format(*rgb)


def printable(text: str) -> str:
    """One line with no control characters, fit for a terminal, XML or a line-based format."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def slug(label: int, name: str) -> str:
    """`3-dry-leaf`: unique by its label, and safe as a file name or CSS identifier."""
    words = re.findall(r"\w+", name)
    if words[-1:] == [str(label)] and words[:-1] in ([], ["class"], ["region"]):
        words = []
    return "-".join([str(label), *words])[:48].rstrip("-")


@contextmanager
def text_file(path: Path) -> Iterator[TextIO]:
    with (
        atomic_path(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def no_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """A CSV file in which no spreadsheet finds a formula."""
    with text_file(path) as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
            map(no_formula, row) for row in rows
        )
