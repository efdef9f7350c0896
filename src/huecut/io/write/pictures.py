"""Pictures to look at: each label in its mean colour, and the photo with its borders drawn."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from huecut.errors import HuecutError
from huecut.io.write import png
from huecut.io.write.atomic import atomic_path
from huecut.io.write.labels import narrowest, write_png
from huecut.labelling import Labelling
from huecut.raster import shown_as_rgb

_BORDER_COLOR = (255, 235, 0)
_PIXELS_PER_LINE_WIDTH = 700  # lines stay visible when a large photo is fitted to a screen
_LONGEST_JPEG_SIDE = 65_500


def _rgba_table(labelling: Labelling) -> np.ndarray:
    table = np.full((len(labelling.colors) + 1, 4), 255, np.uint8)
    table[0, 3] = 0
    table[1:, :3] = labelling.colors
    return table


def mean_color_picture(labelling: Labelling) -> np.ndarray:
    """(H, W, 4) uint8 RGBA: each label in its mean colour, left-out pixels transparent white."""
    packed = _rgba_table(labelling).view(np.uint32)[:, 0]
    return packed[labelling.labels][..., None].view(np.uint8)


def border_picture(labelling: Labelling, rgb: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8: the (H, W, bands) uint8 photo with borders drawn, left-out pixels white."""
    labels = labelling.labels
    if not isinstance(rgb, np.ndarray):
        raise HuecutError(f"image must be an array of pixels, not a {type(rgb).__name__}")
    if rgb.ndim != 3 or rgb.shape[:2] != labels.shape or rgb.dtype != np.uint8:
        raise HuecutError(
            f"image must be uint8 of shape ({labels.shape[0]}, {labels.shape[1]}, bands), "
            f"not {rgb.dtype} of shape {rgb.shape}"
        )
    picture = shown_as_rgb(rgb).copy()
    if not labels.all():
        np.maximum(picture, (labels == 0)[..., None] * np.uint8(255), out=picture)
    width = max(1, round(labels.size**0.5 / _PIXELS_PER_LINE_WIDTH))
    border = np.zeros(labels.shape, bool)
    for values, marks in (labels, border), (labels.T, border.T):
        change = values[1:] != values[:-1]
        for shift in range(-(width // 2), width - width // 2):
            source = change[max(0, -shift) :]
            target = marks[max(0, shift) :][: len(source)]
            target |= source[: len(target)]
    picture.reshape(-1, 3)[np.flatnonzero(border)] = _BORDER_COLOR
    return picture


def write_mean_colors(labelling: Labelling, path: Path) -> None:
    if len(labelling.colors) < 256:
        png.write(path, narrowest(labelling), _rgba_table(labelling))
    else:
        png.write(path, mean_color_picture(labelling))


def write_labels_and_colors(labelling: Labelling, labels_path: Path, colors_path: Path) -> None:
    """Both files for the price of one: an indexed picture has its label image's very data."""
    if len(labelling.colors) < 256:
        labels = narrowest(labelling)
        data = png.compress(labels)
        png.write(labels_path, labels, data=data)
        png.write(colors_path, labels, _rgba_table(labelling), data)
    else:
        write_png(labelling, labels_path)
        write_mean_colors(labelling, colors_path)


def write_borders(labelling: Labelling, path: Path, *, image: np.ndarray | None) -> None:
    if image is None:
        raise HuecutError("the borders export needs image=, the pixels to draw on")
    picture = Image.fromarray(border_picture(labelling, image))
    if path.suffix.lower() == ".png":
        write_photo(picture, path, "PNG", compress_level=1)
        return
    if (shrink := _LONGEST_JPEG_SIDE / max(picture.size)) < 1:
        width, height = (max(1, round(side * shrink)) for side in picture.size)
        picture = picture.resize((width, height))
    write_photo(picture, path, "JPEG", quality=90, subsampling=0)


def write_photo(picture: Image.Image, path: Path, format: str, **options: int) -> None:
    # Through a buffer, so that a full disk is reported as one rather than as an encoder error.
    encoded = BytesIO()
    picture.save(encoded, format, **options)
    with atomic_path(path) as temporary:
        temporary.write_bytes(encoded.getbuffer())
