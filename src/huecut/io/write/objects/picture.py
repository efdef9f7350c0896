"""The picture by which to check a count: each object outlined and numbered."""

import math
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from huecut.io.write.atomic import atomic_path
from huecut.measure.objects.catalog import Catalog
from huecut.raster import shown_as_rgb

_OUTLINE_COLOR = (255, 235, 0)
_PIXELS_PER_LINE_WIDTH = 1200
_ROOMY_SIDE = 28  # an object this wide holds its number, and still shows
_MOST_ENLARGED_PIXELS, _MOST_ENLARGEMENT = 5_000_000, 8
_SMALLEST_TYPE = 11
_LEAST_NUMBERED = 16  # pixels of the picture; a number would only hide anything smaller
_LONGEST_JPEG_SIDE = 65_500


def draw(catalog: Catalog, labels: np.ndarray, pixels: np.ndarray, step: int = 1) -> np.ndarray:
    """(H, W, 3) uint8, from every `step`-th label and the (H, W, bands) uint8 pixels under them."""
    geometry = catalog.geometry
    side = math.sqrt(np.median(geometry["area"])) / step if len(catalog) else _ROOMY_SIDE
    room = math.isqrt(_MOST_ENLARGED_PIXELS // labels.size)
    zoom = max(1, min(math.ceil(_ROOMY_SIDE / side), room, _MOST_ENLARGEMENT))
    labels, picture = (a.repeat(zoom, 0).repeat(zoom, 1) for a in (labels, shown_as_rgb(pixels)))
    line = max(1, round(min(labels.size**0.5 / _PIXELS_PER_LINE_WIDTH, side * zoom / _ROOMY_SIDE)))
    picture.reshape(-1, 3)[np.flatnonzero(_rims(labels, line))] = _OUTLINE_COLOR
    image = Image.fromarray(picture)
    size = round(max(_SMALLEST_TYPE, min(side * zoom / 3, labels.size**0.5 / 30)))
    centres = np.column_stack([geometry["centroid_x"], geometry["centroid_y"]]) * (zoom / step)
    _number(image, centres, geometry["area"] * (zoom / step) ** 2, size)
    return np.array(image)


def _rims(labels: np.ndarray, width: int) -> np.ndarray:
    """The objects' pixels that lie within `width` of another label, or of the image's edge."""
    rims = np.zeros(labels.shape, np.bool_)
    for values, marks in (labels, rims), (labels.T, rims.T):
        change = values[width:] != values[:-width]
        marks[width:] |= change
        marks[:-width] |= change
        marks[:width] = marks[-width:] = True
    return rims & (labels > 0)


def _number(image: Image.Image, centres: np.ndarray, areas: np.ndarray, size: int) -> None:
    """Where numbers would cover one another, the largest object's is drawn."""
    digits = _digits(size)
    (digit_width, height), advance = digits[0].size, digits[0].width - 2 * _stroke(size)
    order = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas >= _LEAST_NUMBERED)]
    # One to a cell first, so that a million objects cost no more than those that can be shown.
    cells = (centres[order] // height).astype(np.int64) @ np.array([1, image.width])
    order = order[np.sort(np.unique(cells, return_index=True)[1])]
    is_taken = np.zeros((image.height, image.width), np.bool_)
    for index, (x, y) in zip(order.tolist(), centres[order].tolist(), strict=True):
        text = str(index + 1)
        width = advance * (len(text) - 1) + digit_width
        left = max(0, min(round(x - width / 2), image.width - width))
        top = max(0, min(round(y - height / 2), image.height - height))
        if not (place := is_taken[top : top + height, left : left + width]).any():
            place[:] = True
            for position, digit in enumerate(map(int, text)):
                image.paste(digits[digit], (left + position * advance, top), digits[digit])


def _stroke(size: int) -> int:
    return max(1, size // 12)


@cache
def _digits(size: int) -> list[Image.Image]:
    """White on a black rim, which shows on any ground. Pasting is far quicker than typesetting."""
    font, stroke, digits = ImageFont.load_default(size), _stroke(size), []
    left, top, right, bottom = map(int, font.getbbox("0", stroke_width=stroke))
    for digit in range(10):
        digits.append(Image.new("RGBA", (right - left, bottom - top)))
        ImageDraw.Draw(digits[-1]).text(
            (-left, -top), str(digit), "white", font, stroke_width=stroke, stroke_fill="black"
        )
    return digits


def encode(picture: np.ndarray, format: str, longest_side: int = _LONGEST_JPEG_SIDE) -> bytes:
    image, encoded = Image.fromarray(picture), BytesIO()
    image.thumbnail((longest_side, longest_side))
    image.save(encoded, format, quality=90, subsampling=0)
    return encoded.getvalue()


def write(picture: np.ndarray, path: Path) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(encode(picture, "PNG" if path.suffix.lower() == ".png" else "JPEG"))
