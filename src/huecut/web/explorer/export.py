"""What the user takes from the page: files, and the command that repeats a result on a folder."""

import os
import shlex
import shutil
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from huecut.api.model import Model
from huecut.io.read.options import ReadOptions
from huecut.io.write import FORMATS, export
from huecut.labelling import Labelling
from huecut.raster import Raster
from huecut.web.explorer.recipe import Recipe

OUT = "huecut-results"


def suffix_of(format: str) -> str:
    return FORMATS[format].suffix + (".zip" if format == "masks" else "")


def exported(result: Labelling, raster: Raster, format: str, scratch: Path) -> bytes:
    with TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder, "image" + FORMATS[format].suffix)
        export(result, format, path, image=raster.pixels)
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", path))
        return path.read_bytes()


def model_name(model: Model) -> str:
    """Named by content: a browser saves a second model.json as "model (1).json", and the command
    would quietly run the first."""
    return f"model-{sha256(model.to_json().encode()).hexdigest()[:6]}.json"


def command(recipe: Recipe, reading: ReadOptions, folder: str, model: Model | None) -> str:
    """With `model`, the command that applies it; otherwise the one that follows `recipe`."""
    folder = os.path.expanduser(folder or ".")  # noqa: PTH111  Path's raises on an unknown user.
    paths = [f"./{folder}" if folder.startswith("-") else folder, "-o", OUT]
    if model is not None:
        return shlex.join(["huecut", "apply", model_name(model), *paths])
    if recipe.mode == "regions":
        words = ["segment", *paths, *_flag("n-regions", recipe.count)]
    else:
        words = ["cluster", *paths, *_flag("method", recipe.method), *_flag("space", recipe.space)]
        words += _flag("n-classes", recipe.count)
    defaults = vars(ReadOptions())
    for name, value in vars(reading).items():
        if value != defaults[name]:
            for each in value if name == "ignore" else [value]:
                words += _flag(name.replace("_", "-"), each)
    return shlex.join(["huecut", *words])


def _flag(name: str, value: object) -> list[str]:
    if value is None:
        return []
    return [f"--{name}", ",".join(map(str, value)) if isinstance(value, tuple) else str(value)]
