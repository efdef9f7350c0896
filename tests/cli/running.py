"""Running the command in this process, and pictures whose classes are known."""

import csv
import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from huecut.cli import main

SOIL, LEAF, SKY = (120, 80, 40), (40, 160, 50), (90, 150, 250)


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def huecut(*arguments):
    out, err = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            main([str(argument) for argument in arguments])
    except SystemExit as exit:
        return Ran(exit.code, out.getvalue(), err.getvalue())


def succeed(*arguments):
    ran = huecut(*arguments)
    assert ran.status == 0, ran.err
    return ran


def refusal(*arguments):
    """The one line that a failing command prints."""
    ran = huecut(*arguments)
    assert ran.status == 1
    [line] = ran.err.splitlines()
    return line


def field(leaf=30, sky=10):
    """40 x 100 pixels in upright stripes: `leaf` percent leaf, `sky` percent sky, the rest soil."""
    row = np.repeat(np.uint8([LEAF, SKY, SOIL]), [leaf, sky, 100 - leaf - sky], axis=0)
    return np.tile(row, (40, 1, 1))


def put(path, pixels=None, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(field() if pixels is None else pixels).save(path, **options)
    return path


def put_many(folder, count):
    return [put(f"{folder}/{index:03}.png", field(15 + index % 25)) for index in range(count)]


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def files_in(summary):
    return list(dict.fromkeys(row["file"] for row in table(summary)))


def contents(folder):
    """Every file below the folder, hidden ones too."""
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
