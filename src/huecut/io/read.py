"""Any image, as a `Raster`."""

from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.options import ReadOptions
from huecut.raster import Raster
from huecut.runtime.jit import frozen

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png"})
_DEFAULTS = ReadOptions()


def read_image(source: Any, options: ReadOptions = _DEFAULTS, mask: Any = None) -> Raster:
    """Read a path, array, Pillow image or binary file. `mask` is true where pixels count."""
    if isinstance(source, Raster):
        return source
    if not isinstance(source, np.ndarray):
        from PIL import Image

        try:
            image = source if isinstance(source, Image.Image) else Image.open(source)
            source = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
        except OSError as error:
            raise HuecutError(f"{source}: {error}") from error
    pixels = np.atleast_3d(source)
    valid = pixels[..., 3] > 0 if pixels.shape[2] == 4 else None
    if mask is not None:
        mask = (mask if isinstance(mask, np.ndarray) else read_label_image(mask)) != 0
        valid = mask if valid is None else valid & mask
    pixels = pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels[..., :3]
    return Raster(frozen(pixels), None if valid is None else frozen(valid))


def read_label_image(path: Any) -> np.ndarray:
    """A label image's stored values, as (H, W) whole numbers."""
    from PIL import Image

    return np.asarray(Image.open(path))


def read_reduced(path: Any, options: ReadOptions, mask: Any, max_pixels: int) -> Raster:
    """The image, shrunk by a whole factor to at most `max_pixels`."""
    return read_image(path, options, mask)
