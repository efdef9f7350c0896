"""The files that the user downloads."""

import shutil
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import huecut
from huecut.api.model import Model
from huecut.api.objects import Objects
from huecut.io.write import FORMATS, OBJECT_SUFFIXES, export
from huecut.labelling import Labelling
from huecut.raster import Raster
from huecut.web.images import encoded

SELECTION_SUFFIXES = {"cutout": ".cutout.png", "mask": ".mask.png"}
SUFFIXES = {name: format.suffix + ".zip" * (name == "masks") for name, format in FORMATS.items()}


def written(suffix: str, write: Callable[[Path], object]) -> bytes:
    """The file that `write` makes; or if it makes a folder, that as a zip file."""
    with TemporaryDirectory(prefix="huecut-") as folder:
        write(path := Path(folder, "image" + suffix.removesuffix(".zip")))
        if path.is_dir():
            path = Path(shutil.make_archive(str(path), "zip", path))
        return path.read_bytes()


def labelling_file(result: Labelling, raster: Raster, format: str) -> bytes:
    return written(SUFFIXES[format], lambda path: export(result, format, path, image=raster.pixels))


def objects_file(objects: Objects, format: str) -> bytes:
    return written(OBJECT_SUFFIXES[format], lambda path: objects.save(path, format=format))


def selection_file(mask: np.ndarray, raster: Raster, format: str) -> bytes:
    if format == "cutout":
        return written(".png", lambda path: huecut.cutout(raster, mask, path))
    return encoded(Image.fromarray(mask), "PNG")


def model_name(model: Model) -> str:
    """Named by content: a browser saves a second model.json as "model (1).json", and the command
    would quietly run the first."""
    return f"model-{sha256(model.to_json().encode()).hexdigest()[:6]}.json"
