"""From a file's own colours to sRGB: ICC profiles, CMYK and YCbCr."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from huecut.io.read.samples import contiguous, packed
from huecut.io.read.source import Header, decoding
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_SPACES = {1: (b"GRAY", "gray"), 3: (b"RGB ", "rgb"), 4: (b"CMYK", "cmyk")}
_LINEAR_WHITE = 1 << 14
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
    grid = _grid(bands)
    try:
        with decoding():
            shown = _transform(grid, profile)
    except ValueError:
        return damaged
    # The many profiles of sRGB differ by a level, and must give the labels of an untagged file.
    is_srgb = bands != 4 and _is_near(shown, grid)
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
    shares = _channel_shares(profile) if levels.shape[2] == 3 else None

    def convert(rows: slice) -> None:
        if shares is None:
            _transform(levels[rows], profile, shown[rows])
        else:
            _mix(frozen(levels[rows]).reshape(-1), shares, _encoded(), shown[rows].reshape(-1))

    parallel_map(convert, spans(len(levels), _PIXELS_PER_THREAD // levels.shape[1]))
    return shown


@lru_cache(maxsize=16)
def _channel_shares(profile: bytes) -> np.ndarray | None:
    """(3, 256, 3): what each level of each channel adds to linear sRGB, if they simply add up.

    They do in phones' Display P3 and in Adobe RGB, and adding is several times faster than lcms.
    """
    import imagecodecs

    def xyz_of_ramps(of: bytes) -> np.ndarray:
        ramps = np.eye(3, dtype=np.float32)[:, None] * np.linspace(0, 1, 256, dtype="f4")[:, None]
        xyz = imagecodecs.cms_profile("xyz")
        return imagecodecs.cms_transform(ramps, of, xyz, colorspace="rgb", outcolorspace="xyz")

    primaries = xyz_of_ramps(imagecodecs.cms_profile("srgb"))[:, -1]
    linear = xyz_of_ramps(profile) @ np.linalg.inv(primaries)
    shares = np.rint(linear.clip(-9, 9) * _LINEAR_WHITE).astype(np.int32)
    grid = _grid(3)
    mixed = np.empty_like(grid)
    _mix(frozen(grid).reshape(-1), shares, _encoded(), mixed.reshape(-1))
    return shares if _is_near(mixed, _transform(grid, profile)) else None


@cache
def _encoded() -> np.ndarray:
    """The sRGB level of each linear one."""
    linear = np.linspace(0, 1, _LINEAR_WHITE + 1)
    curved = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return np.rint(255 * curved).astype(np.uint8)


def _grid(bands: int) -> np.ndarray:
    steps = np.arange(0, 256, 1 if bands == 1 else 17, dtype=np.uint8)
    return np.stack(np.meshgrid(*[steps] * bands), axis=-1).reshape(1, -1, bands)


def _is_near(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.abs(first.astype(np.int16) - second).max() <= 1)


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


@kernel
def _mix(samples: np.ndarray, shares: np.ndarray, encoded: np.ndarray, shown: np.ndarray) -> None:
    reds, greens, blues = shares[0].ravel(), shares[1].ravel(), shares[2].ravel()
    for i in range(len(samples) // 3):
        red, green, blue = samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]
        for band in range(3):
            linear = reds[3 * red + band] + greens[3 * green + band] + blues[3 * blue + band]
            shown[3 * i + band] = encoded[np.uint32(min(max(linear, 0), _LINEAR_WHITE))]
