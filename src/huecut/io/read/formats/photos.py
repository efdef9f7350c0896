"""JPEG, PNG, WebP, BMP, GIF, AVIF and HEIC, and Pillow's own images.

Pillow reads every header. Other decoders take JPEG, PNG and AVIF: they are faster, say when a JPEG
is damaged, and keep 16 bits.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from huecut.errors import HuecutError, import_extra
from huecut.io.read.formats.color_codes import profile_of, refuse_hdr
from huecut.io.read.source import (
    PNG_BIT_DEPTH,
    ArraySource,
    Header,
    check_size,
    choose_page,
    known_orientation,
    turned,
)
from huecut.runtime.threads import thread_count

# Image.open would try dozens of other formats, so each format's opener is called directly.
_OPENERS = (
    (rb"\xff\xd8\xff", "PIL.JpegImagePlugin", "jpeg_factory"),
    (rb"\x89PNG", "PIL.PngImagePlugin", "PngImageFile"),
    (rb"RIFF....WEBP", "PIL.WebPImagePlugin", "WebPImageFile"),
    (rb"BM.{13}\0\0\0", "PIL.BmpImagePlugin", "BmpImageFile"),
    (rb"GIF8[79]a", "PIL.GifImagePlugin", "GifImageFile"),
    (rb"....ftyp(....){0,12}avi[fs]", "PIL.AvifImagePlugin", "AvifImageFile"),
    (rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)", "pillow_heif", "HeifImageFile"),
)
_GAIN_MAP = re.compile(rb"urn:iso:std:iso:ts:21496|hdrgm:|HDRGainMap")
_SRGB_GAMMA, _SRGB_CHROMATICITY = 1 / 2.2, (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_ORIENTATION = 0x0112
_EXPANDED_MODES = {"La": "LA", "PA": "RGBA", "RGBa": "RGBA"} | dict.fromkeys(
    ("HSV", "LAB", "RGBX", "YCbCr"), "RGB"
)

_limit: ContextVar[int | None] = ContextVar("huecut_max_pixels", default=None)
_pillows_check = Image._decompression_bomb_check


def _check_size_for_pillow(size: tuple[int, int], **options: Any) -> None:
    if limit := _limit.get():
        check_size((size[1], size[0]), 3, limit)
    else:
        _pillows_check(size, **options)


# Pillow's plugins check a limit that is global, and below phone photos. Only within our own calls
# does ours stand in for it: `Image.MAX_IMAGE_PIXELS` holds for all other code, in every thread.
Image._decompression_bomb_check = _check_size_for_pillow


@contextmanager
def _limited_to(limit: int) -> Iterator[None]:
    token = _limit.set(limit)
    try:
        yield
    finally:
        _limit.reset(token)


def open_photo(file: BinaryIO, start: bytes, page: int | None, limit: int) -> ArraySource:
    """Decode a file that begins with `start`, unless its header says that it is past `limit`."""
    with _limited_to(limit):
        image = opener_of(start)(file)
        check_size((image.height, image.width), 3, limit)
        frames = _frames(image)
        frame = frames[choose_page(len(frames), page)]
        if frame != image.tell():
            image.seek(frame)
            check_size((image.height, image.width), 3, limit)
        if image.format in ("JPEG", "MPO"):
            return _decode_jpeg(image, file)
        if image.format == "PNG":
            return _decode_png(image, file, len(frames))
        if image.format == "AVIF":
            return _decode_avif(image, file, frame)
        if image.format == "BMP" and image.tile[0].args[0] == "BGR":
            return _view_bmp(image, file)
        return _load(image)


def from_pillow(image: Any, page: int | None, limit: int) -> ArraySource:
    """A Pillow image as it stands: of one with several frames, the current one or `page`."""
    is_unread = getattr(image, "tile", None) and image.fp and not image.decoderconfig
    if is_unread and image.format in ("JPEG", "PNG") and getattr(image, "n_frames", 1) == 1:
        image.fp.seek(0)  # Pillow would fill in a damaged JPEG, and cut a PNG to 8 bits.
        data = image.fp.read()
        if any(re.match(signature, data) for signature, _, _ in _OPENERS[:2]):
            return open_photo(io.BytesIO(data), data[:64], page, limit)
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


def opener_of(start: bytes) -> Any:
    for signature, module, name in _OPENERS:
        if re.match(signature, start, re.DOTALL):
            is_ours = module.startswith("PIL.")
            return getattr(import_module(module) if is_ours else import_extra(module, "heic"), name)
    raise HuecutError("not an image in JPEG, PNG, TIFF, BMP, WebP, GIF, HEIC or AVIF format")


def _frames(image: Any) -> list[int]:
    frames = list(range(getattr(image, "n_frames", 1)))
    if image.format != "MPO":
        return frames
    # Phones add previews, gain maps and depth maps to a JPEG. A page is a picture like the first,
    # unless the index names it as something else, or it says itself that it is a gain map.
    pages, first = [0], (image.size, image.mode)
    for frame, entry in list(enumerate(image.mpinfo[0xB002]))[1:]:
        try:
            image.seek(frame)
        except ValueError, SyntaxError:  # Editors drop these extras and keep their index.
            break
        is_extra = entry["Attribute"]["MPType"].startswith(("Large Thumbnail", "Unknown"))
        is_extra |= any(_GAIN_MAP.search(content) for _, content in image.applist)
        if not is_extra and (image.size, image.mode) == first:
            pages.append(frame)
    image.seek(0)
    return pages


def _contents(file: BinaryIO, start: int = 0) -> bytes:
    file.seek(start)
    return file.read()


def _decode_jpeg(image: Any, file: BinaryIO) -> ArraySource:
    from huecut.io.read.formats.jpeg import decode_jpeg

    samples = decode_jpeg(_contents(file, getattr(image, "offset", 0)), image.layers)
    if image.mode != "CMYK":
        return _described(image, samples)
    # Photoshop stores inks inverted, and so browsers take them all to be.
    note = "its CMYK inks were taken to be stored inverted, as is usual, though it does not say"
    notes = () if "adobe" in image.info else (note,)
    return _described(image, ~samples, model="cmyk", colors=(0, 1, 2, 3), alpha=None, notes=notes)


def _decode_png(image: Any, file: BinaryIO, frames: int) -> ArraySource:
    import imagecodecs

    data, info = _contents(file), image.info
    facts: dict[str, Any] = {}
    codes = imagecodecs.png_info(data) if b"cICP" in data[: image.tile[0].offset] else {}
    if codes.get("primaries") is not None:  # It wins over an ICC profile.
        info["icc_profile"] = _profile(image, codes["primaries"], codes["transfer"])
    elif not ({"icc_profile", "srgb"} & info.keys()):
        stated = info.get("gamma", _SRGB_GAMMA), *info.get("chromaticity", _SRGB_CHROMATICITY)
        if not np.allclose(stated, (_SRGB_GAMMA, *_SRGB_CHROMATICITY), atol=0.01):
            facts["notes"] = ("its gAMA and cHRM were not applied: its values are taken as sRGB",)
    if frames > 1 or image.mode == "P":
        return _load(image, **facts)
    samples, bits = imagecodecs.png_decode(data), data[PNG_BIT_DEPTH]
    if "exif" not in info and b"eXIf" in data[-(1 << 16) :]:
        image.load()  # Only then does Pillow see what follows the pixels.
    info.pop("transparency", None)  # libpng has made it an alpha band.
    if bits >= 8:
        return _described(image, samples, **facts)
    return _described(image, samples // (255 // (2**bits - 1)), bits=bits, **facts)


def _decode_avif(image: Any, file: BinaryIO, frame: int) -> ArraySource:
    import imagecodecs

    data = _contents(file)
    codes = imagecodecs.avif_info(data)
    refuse_hdr(codes["transfer"])
    samples = np.atleast_3d(imagecodecs.avif_decode(data, frame, numthreads=thread_count()))
    if not image.info.get("icc_profile"):
        image.info["icc_profile"] = _profile(image, codes["primaries"], codes["transfer"])
    if (bits := codes["bitspersample"]) > 8:  # A photo's further bits only soften its gradients.
        samples = np.rint(np.linspace(0, 255, 2**bits)).astype(np.uint8).take(samples, mode="clip")
    if samples.shape[2] < 3 <= len(image.getbands()):  # Its profile is for colour.
        samples = samples[..., [0, 0, 0, 1][: samples.shape[2] + 2]]
    return _described(image, samples)


def _profile(image: Any, primaries: int, transfer: int) -> bytes | None:
    return profile_of(int(primaries), int(transfer), image.mode[0] in "1LI")


def _view_bmp(image: Any, file: BinaryIO) -> ArraySource:
    (width, height), (_, stride, direction) = image.size, image.tile[0].args
    file.seek(image.tile[0].offset)
    rows = np.frombuffer(file.read(height * stride), np.uint8).reshape(height, stride)
    return _described(image, rows[::direction, : 3 * width].reshape(height, width, 3)[..., ::-1])


def _load(image: Image.Image, **facts: Any) -> ArraySource:
    if codes := image.info.get("nclx_profile"):
        transfer = codes["transfer_characteristics"]
        refuse_hdr(transfer)
        if not image.info.get("icc_profile"):
            facts["profile"] = _profile(image, codes["color_primaries"], transfer)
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
        return _described(image, samples, model="palette", palette=palette, **facts)
    if image.mode == "CMYK":
        return _described(image, samples, model="cmyk", colors=(0, 1, 2, 3), alpha=None)
    if image.mode == "1":  # Pillow's true is the byte 255.
        samples, key = samples.view(np.uint8) != 0, None if key is None else bool(key)
    has_key = key is not None and image.mode not in ("LA", "RGBA", "PA")
    return _described(
        image, samples, transparent=tuple(np.ravel(key)) if has_key else None, **facts
    )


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
    profile = None if image.mode == "LAB" else image.info.get("icc_profile")
    header = Header(
        shape=(height, width),
        bands=bands,
        dtype=samples.dtype,
        orientation=orientation,
        is_lossy=image.format in ("JPEG", "MPO", "WEBP", "AVIF", "HEIF"),
        **{"colors": tuple(range(alpha or bands)), "alpha": alpha, "profile": profile, **facts},
    )
    return ArraySource(samples, header)


def _orientation(image: Image.Image) -> int:
    try:
        # Not image.getexif(), which decodes a PNG again.
        return known_orientation(Image.Image.getexif(image).get(_ORIENTATION))
    except SyntaxError, ValueError, OSError:  # Viewers show a photo with broken EXIF as stored.
        return 1
