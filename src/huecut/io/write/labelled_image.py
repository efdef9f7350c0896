"""The image that a result was made from, read again as it was then."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.images import read_image
from huecut.io.read.opening import name_of
from huecut.io.read.options import ReadOptions
from huecut.raster import Raster


def reading_of(result: Any) -> ReadOptions:
    model = getattr(result, "model", None)
    return model.settings.reading if model else getattr(result, "reading", ReadOptions())


def mask_for(result: Any, image: Any) -> Any:
    """What was left out of deep data may lie outside its value range, so it is left out again."""
    is_deep = result.provenance.sample_type != "uint8" and not isinstance(image, Raster)
    return result.labels > 0 if is_deep and _leaves_out(result) else None


def _leaves_out(result: Any) -> bool:
    return int(result.areas.sum()) < result.labels.size * result.provenance.reduction**2


def read_labelled(result: Any, image: Any, **reading: Any) -> Raster:
    return read_image(image, replace(reading_of(result), **reading), mask_for(result, image))


def pixels_to_draw_on(result: Any, image: Any) -> np.ndarray:
    """8-bit RGB is taken as it is, since it may be another picture of the scene."""
    is_picture = isinstance(image, np.ndarray) and image.ndim == 3 and image.dtype == np.uint8
    is_picture &= reading_of(result).channel_order != "bgr"
    return image if is_picture else read_labelled(result, image).pixels


def file_of(image: Any) -> Path | None:
    is_path = isinstance(image, str | PathLike)
    return Path(name).absolute() if (name := image if is_path else name_of(image)) else None


def refuse_to_replace(source: Path | None, path: Path, what: str) -> None:
    if source and path.exists() and source.exists() and path.samefile(source):
        raise HuecutError(f"{path}: {what} would replace its own image")
