"""A selection with a soft edge, from which the background's colour has been removed.

Near the edge, a pixel is taken for a blend of the foreground and background round it, and its
opacity is the foreground's share. Where the two look alike, or the pixel is like neither, the
selection's own outline decides. A crisp edge therefore stays crisp, and a blurred one soft.
"""

from itertools import product

import numpy as np

from huecut.features.filters import blur
from huecut.raster import Window
from huecut.runtime.threads import parallel_map

_TILE = 192
_PIXELS_PER_SIGMA, _LEAST_SIGMA, _MOST_SIGMA = 400, 2.0, 8.0  # Larger photos have wider edges.
_SNAP = 0.04  # opacities this near to 0 or 1 are noise


def cut_out(rgb: np.ndarray, mask: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
    """(H, W, 4) uint8 RGBA of the (H, W, 3) uint8 pixels in the (H, W) bool `mask`.

    Opaque pixels keep their values. Clear ones, among them all that are not `valid`, are zero.
    """
    sigma = min(max(mask.size**0.5 / _PIXELS_PER_SIGMA, _LEAST_SIGMA), _MOST_SIGMA)
    height, width = shape = mask.shape
    tall, wide = (_TILE * _TILE // min(_TILE, side) for side in (width, height))
    rgba = np.zeros((height, width, 4), np.uint8)

    def fill(corner: tuple[int, int]) -> None:
        top, left = corner
        window = Window(top, left, min(tall, height - top), min(wide, width - left))
        padded = window.padded(int(5.5 * sigma) + 2, shape)  # the reach of two blurs
        counts = True if valid is None else valid[padded.slices]
        inside, outside = mask[padded.slices] & counts, ~mask[padded.slices] & counts
        core, out = window.within(padded).slices, rgba[window.slices]
        if not inside.any():
            return
        if outside.any():
            out[:] = _matte(rgb[padded.slices], inside, outside, sigma)[core]
        else:
            out[..., :3], out[..., 3] = rgb[window.slices], 255
            out *= inside[core][..., None]

    parallel_map(fill, product(range(0, height, tall), range(0, width, wide)))
    return rgba


def _blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
    planes = np.ascontiguousarray(planes, np.float32)
    return blur(planes, sigma, np.empty_like(planes))


def _share(sides: np.ndarray, sigma: float) -> np.ndarray:
    """How much of each pixel's surroundings is inside, of the (2, H, W) inside and outside."""
    inside, outside = _blurred(sides, sigma)
    return inside / np.maximum(inside + outside, 1e-12)


def _matte(rgb: np.ndarray, inside: np.ndarray, outside: np.ndarray, sigma: float) -> np.ndarray:
    sides = np.stack([inside, outside])
    share = _share(sides, sigma)
    nearness = 4 * share * (1 - share)  # 1 on the edge, and 0 away from it
    band = (nearness > 0.03) & (inside | outside)

    # Each side's mean colour and variance nearby. Deep pixels count most; a thin part has none.
    moments = np.ones((5, *inside.shape), np.float32)
    moments[:3] = np.moveaxis(rgb, 2, 0)
    moments[3] = np.square(moments[:3]).sum(axis=0)
    means, variance = [], 0
    for side, depth in (inside, share), (outside, 1 - share):
        sums = _blurred(moments * (side * (depth**12 + 1e-9)), 1.5 * sigma)[:, band]
        sums /= sums[4]
        means.append(sums[:3])
        variance += np.abs(sums[3] - np.square(sums[:3]).sum(axis=0))

    (front, back), colors = means, moments[:3, band]
    step, offset = front - back, colors - back
    contrast, along = np.square(step).sum(axis=0), (step * offset).sum(axis=0)
    blend = np.clip(along / (contrast + 1e-3), 0, 1)
    misfit = np.square(offset - blend * step).sum(axis=0)
    doubt = (1 + 2 * variance + misfit / 2) / nearness[band]
    outline = _share(sides, sigma / 3)[band]
    opacity = (contrast * blend + doubt * outline) / (contrast + doubt)
    opacity = np.clip((opacity - _SNAP) / (1 - 2 * _SNAP), 0, 1)

    rgba = np.zeros((*inside.shape, 4), np.uint8)
    rgba[..., :3], rgba[..., 3] = rgb, inside * np.uint8(255)
    # What the blend leaves unexplained is the foreground's own detail, as far as it is opaque.
    own = front + opacity**2 * (offset - opacity * step)
    rgba[band] = np.clip(np.rint(np.vstack([own, 255 * opacity]).T), 0, 255)
    return rgba * (rgba[..., 3:] > 0)
