"""The commands that repeat what the page shows on many images. The page adds a new `-o`."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from huecut.api.model import Model
from huecut.io.read.options import ReadOptions
from huecut.io.write.text import printable
from huecut.web.explorer.export import model_name
from huecut.web.explorer.requests import LabelRequest, ObjectSearch
from huecut.web.explorer.session import reading_changes


def path_words(typed: str, opened: Sequence[Path]) -> list[str]:
    """The folder that the user typed, or else the very paths that were opened."""
    if not typed and opened:
        return [printable(str(path.absolute())) for path in opened]
    folder = os.path.expanduser(typed or ".")  # noqa: PTH111  Path's raises on an unknown user.
    return [f"./{folder}" if folder.startswith("-") else folder]


def labelling_command(
    request: LabelRequest, reading: ReadOptions, paths: list[str], model: Model | None
) -> str:
    """With `model`, the command that applies it; otherwise the one that follows `request`."""
    if model is not None:
        return shlex.join(
            ["huecut", "apply", model_name(model), *paths, *_object_flags(request.objects)]
        )
    if request.mode == "regions":
        words = ["segment", *paths, *_flag("n-regions", request.n_regions)]
    else:
        colors = request.colors
        words = ["cluster", *paths, *_flag("method", colors.method), *_flag("space", colors.space)]
        words += _flag("n-classes", colors.count)
    return shlex.join(["huecut", *words, *_reading_flags(reading)])


def _object_flags(search: ObjectSearch | None) -> list[str]:
    if search is None:
        return []
    words = [word for name in search.classes for word in _flag("objects", name)]
    words += ["--split"] * search.split + ["--no-fill-holes"] * (not search.fill_holes)
    return words + _flag("min-area", search.min_area)


def _reading_flags(reading: ReadOptions) -> list[str]:
    words = []
    for name, value in reading_changes(reading).items():
        for each in value if name == "ignore" else [value]:
            words += _flag(name.replace("_", "-"), each)
    return words


def _flag(name: str, value: object) -> list[str]:
    if value is None:
        return []
    return [f"--{name}", ",".join(map(str, value)) if isinstance(value, tuple) else str(value)]
