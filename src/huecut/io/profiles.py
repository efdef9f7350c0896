"""From a file's own colours to sRGB: ICC profiles, CMYK and YCbCr."""

from functools import lru_cache
from typing import Any

import numpy as np

from huecut.io.samples import contiguous, packed
from huecut.io.source import Header, decoding
from huecut.runtime.threads import parallel_map, spans

_SPACES = {1: (b"GRAY", "gray"), 3: (b"RGB ", "rgb"), 4: (b"CMYK", "cmyk")}
_PIXELS_PER_THREAD = 1 << 19  # Each builds its own transform.


@lru_cache(maxsize=16)
def usable_profile(profile: bytes, bands: int) -> tuple[bytes | None, tuple[str, ...]]:
    """The profile, unless it does not fit or changes nothing; and what to tell the user."""
    damaged = None, ("its ICC profile is damaged and was ignored",)
    if profile[36:40] != b"acsp":
        return damaged
    if bands not in _SPACES or profile[16:20] != _SPACES[bands][0]:
        kind = profile[16:20].decode("ascii", "replace").strip()
        return None, (f"its ICC profile, for {kind!r} data, does not fit it and was ignored",)
    steps = np.arange(0, 256, 1 if bands == 1 else 17, dtype=np.uint8)
    grid = np.stack(np.meshgrid(*[steps] * bands), axis=-1).reshape(1, -1, bands)
    try:
        with decoding():
            shown = _transform(grid, profile)
    except ValueError:
        return damaged
    # The many profiles of sRGB differ by a level, and must give the labels of an untagged file.
    is_srgb = bands != 4 and np.abs(shown.astype(np.int16) - grid).max() <= 1
    return None if is_srgb else profile, ()


def to_srgb(levels: np.ndarray, header: Header) -> np.ndarray:
    """(h, w, bands) uint8 in the header's model and usable profile, as sRGB or as plain bands."""
    if header.model == "inverted":
        levels = ~levels
    if header.model == "ycbcr" or (header.model == "cmyk" and not header.profile):
        from PIL import Image

        mode = "CMYK" if header.model == "cmyk" else "YCbCr"
        image = Image.frombytes(mode, levels.shape[1::-1], contiguous(levels, levels.dtype).data)
        levels = np.asarray(image.convert("RGB"))
    profile = header.profile
    if not profile:
        return levels
    if levels.shape[2] == 1:
        ramp = np.arange(256, dtype=np.uint8).reshape(1, -1, 1)
        return _transform(ramp, profile)[0, :, 1][levels]
    levels, shown = packed(levels), np.empty((*levels.shape[:2], 3), np.uint8)
    parts = spans(len(levels), _PIXELS_PER_THREAD // levels.shape[1])
    parallel_map(lambda rows: _transform(levels[rows], profile, shown[rows]), parts)
    return shown


def _transform(levels: np.ndarray, profile: bytes, out: Any = None) -> np.ndarray:
    import imagecodecs

    bands = levels.shape[2]
    return imagecodecs.cms_transform(
        levels[..., 0] if bands == 1 else levels,
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace=_SPACES[bands][1],
        outcolorspace="rgb",
        out=out,
    )
