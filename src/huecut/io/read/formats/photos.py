"""JPEG, PNG, WebP, BMP, GIF, AVIF and HEIC, and Pillow's own images.

Pillow reads every header. imagecodecs decodes JPEG and PNG, as it is faster and keeps 16 bits.
"""

import re
import threading
from dataclasses import replace
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from huecut.errors import HuecutError, import_extra
from huecut.io.read.source import (
    PNG_BIT_DEPTH,
    ArraySource,
    Header,
    check_size,
    choose_page,
    known_orientation,
    turned,
)

# Image.open would add Pillow's size limit, which is global and below phone photos, and would try
# dozens of other formats; so each format's opener is called directly.
_OPENERS = (
    (rb"\xff\xd8\xff", "PIL.JpegImagePlugin", "jpeg_factory"),
    (rb"\x89PNG", "PIL.PngImagePlugin", "PngImageFile"),
    (rb"RIFF....WEBP", "PIL.WebPImagePlugin", "WebPImageFile"),
    (rb"BM.{13}\0\0\0", "PIL.BmpImagePlugin", "BmpImageFile"),
    (rb"GIF8[79]a", "PIL.GifImagePlugin", "GifImageFile"),
    (rb"....ftyp(....){0,12}avi[fs]", "PIL.AvifImagePlugin", "AvifImageFile"),
    (rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", "pillow_heif", "HeifImageFile"),
)
_OPENING = threading.Lock()
_ORIENTATION = 0x0112
_EXPANDED_MODES = {"La": "LA", "PA": "RGBA", "RGBa": "RGBA"} | dict.fromkeys(
    ("HSV", "LAB", "RGBX", "YCbCr"), "RGB"
)


def open_photo(file: BinaryIO, start: bytes, page: int | None, limit: int) -> ArraySource:
    """Decode a file that begins with `start`, unless its header says that it is past `limit`."""
    with _OPENING:  # Some openers check Pillow's limit themselves; `limit` stands in for it.
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            image = _opener(start)(file)
        finally:
            Image.MAX_IMAGE_PIXELS = usual
    check_size((image.height, image.width), 3, limit)
    frames = _frames(image)
    frame = frames[choose_page(len(frames), page)]
    if frame != image.tell():
        image.seek(frame)
        check_size((image.height, image.width), 3, limit)
    if frame == 0 and image.format in ("JPEG", "MPO"):
        return _decode_jpeg(image, file)
    if len(frames) == 1 and image.format == "PNG" and image.mode != "P":
        return _decode_png(image, file)
    if image.format == "BMP" and image.tile[0].args[0] == "BGR":
        return _view_bmp(image, file)
    return _load(image)


def from_pillow(image: Image.Image, page: int | None, limit: int) -> ArraySource:
    """A Pillow image as it stands: of one with several frames, the current one or `page`."""
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    current = image.tell()
    try:
        if page is not None:
            image.seek(choose_page(count, page))
        check_size((image.height, image.width), 3, limit)
        source = _load(image)
    finally:
        image.seek(current)
    if count > 1 and page is None:
        note = f"only the Pillow image's current frame was read, {current + 1} of {count}"
        source.header = replace(source.header, notes=(note,))
    return source


def _opener(start: bytes) -> Any:
    for signature, module, name in _OPENERS:
        if re.match(signature, start, re.DOTALL):
            is_ours = module.startswith("PIL.")
            return getattr(import_module(module) if is_ours else import_extra(module, "heic"), name)
    raise HuecutError("not an image in JPEG, PNG, TIFF, BMP, WebP, GIF, HEIC or AVIF format")


def _frames(image: Any) -> list[int]:
    frames = list(range(getattr(image, "n_frames", 1)))
    if image.format != "MPO":
        return frames
    # Phones add previews, gain maps and depth maps to a JPEG. A page is a picture like the first.
    kinds = []
    for frame in frames:
        try:
            image.seek(frame)
            kinds.append((image.size, image.mode))
        except ValueError, SyntaxError:  # Editors drop these extras and keep their index.
            break
    image.seek(0)
    return [frame for frame, kind in enumerate(kinds) if kind == kinds[0]]


def _decode_jpeg(image: Any, file: BinaryIO) -> ArraySource:
    import imagecodecs

    file.seek(0)
    data = file.read()
    # libjpeg fills a short file with grey, unasked. An EXIF thumbnail has an end marker too, so
    # look for one after the first scan's start.
    if data.rfind(b"\xff\xd9", _first_scan(data)) < 0:
        raise HuecutError("the JPEG file is truncated")
    if image.mode == "CMYK":  # Stored inverted, which Pillow undoes as browsers do.
        return _load(image)
    return _described(image, imagecodecs.jpeg8_decode(data))


def _first_scan(jpeg: bytes) -> int:
    place = 2
    while 0 <= (place := jpeg.find(b"\xff", place)) < len(jpeg) - 3:
        if jpeg[place + 1] == 0xDA:
            return place
        is_padding = jpeg[place + 1] in (0, 0xFF)
        place += 1 if is_padding else 2 + int.from_bytes(jpeg[place + 2 : place + 4])
    return len(jpeg)


def _decode_png(image: Any, file: BinaryIO) -> ArraySource:
    import imagecodecs

    file.seek(0)
    data = file.read()
    samples, bits = imagecodecs.png_decode(data), data[PNG_BIT_DEPTH]
    if "exif" not in image.info and b"eXIf" in data[-(1 << 16) :]:
        image.load()  # Only then does Pillow see what follows the pixels.
    image.info.pop("transparency", None)  # libpng has made it an alpha band.
    if bits >= 8:
        return _described(image, samples)
    return _described(image, samples // (255 // (2**bits - 1)), bits=bits)


def _view_bmp(image: Any, file: BinaryIO) -> ArraySource:
    (width, height), (_, stride, direction) = image.size, image.tile[0].args
    file.seek(image.tile[0].offset)
    rows = np.frombuffer(file.read(height * stride), np.uint8).reshape(height, stride)
    return _described(image, rows[::direction, : 3 * width].reshape(height, width, 3)[..., ::-1])


def _load(image: Image.Image) -> ArraySource:
    image.load()
    pixels = image.convert(_EXPANDED_MODES[image.mode]) if image.mode in _EXPANDED_MODES else image
    samples = np.asarray(pixels)
    key: Any = image.info.get("transparency")
    if image.mode == "P":
        palette = np.zeros((256, 4), np.uint8)
        palette[:, 3] = 255
        entries = np.reshape(image.getpalette("RGBA") or [], (-1, 4))
        palette[: len(entries)] = entries
        if isinstance(key, bytes):
            palette[: len(key), 3] = list(key[:256])
        elif key is not None:
            palette[key, 3] = 0
        return _described(image, samples, model="palette", palette=palette)
    if image.mode == "CMYK":
        return _described(image, samples, model="cmyk", colors=(0, 1, 2, 3), alpha=None)
    if image.mode == "1":  # Pillow's true is the byte 255.
        samples, key = samples.view(np.uint8) != 0, None if key is None else bool(key)
    has_key = key is not None and image.mode not in ("LA", "RGBA", "PA")
    return _described(image, samples, transparent=tuple(np.ravel(key)) if has_key else None)


def _described(image: Image.Image, samples: np.ndarray, **facts: Any) -> ArraySource:
    if not samples.size:
        raise HuecutError("the image is empty")
    samples = np.atleast_3d(samples)
    orientation = _orientation(image)
    if image.format == "HEIF":  # libheif has turned it already.
        orientation = known_orientation(image.info.get("original_orientation"))
        samples = turned(samples, {6: 8, 8: 6}.get(orientation, orientation))
    height, width, bands = samples.shape
    alpha = bands - 1 if bands in (2, 4) else None
    header = Header(
        shape=(height, width),
        bands=bands,
        dtype=samples.dtype,
        profile=None if image.mode == "LAB" else image.info.get("icc_profile"),
        orientation=orientation,
        is_lossy=image.format in ("JPEG", "MPO", "WEBP", "AVIF", "HEIF"),
        **{"colors": tuple(range(alpha or bands)), "alpha": alpha, **facts},
    )
    return ArraySource(samples, header)


def _orientation(image: Image.Image) -> int:
    try:
        # Not image.getexif(), which decodes a PNG again.
        return known_orientation(Image.Image.getexif(image).get(_ORIENTATION))
    except SyntaxError, ValueError, OSError:  # Viewers show a photo with broken EXIF as stored.
        return 1
