"""What is measured at each pixel of a photo. Lengths are in pixels of a 481 x 321 image."""

from typing import NamedTuple

import numpy as np

from huecut.color.spaces import to_space
from huecut.regions.filters import blur, halve, slopes
from huecut.runtime.jit import fast_kernel

TEXTURE_BINS = 16
# Planes at full resolution: Lab, the same smoothed, then the size of its changes.
LIGHT, RED, YELLOW, SMOOTH_LIGHT, SMOOTH_RED, SMOOTH_YELLOW = range(6)
FINE, LEVEL, SLANT, GRAIN, EDGE, CHROMA_EDGE = range(6, 12)
# Planes at half resolution: wide edges, the usual edge nearby, then Lab's slopes along x and y.
WIDE_EDGE, WIDE_CHROMA_EDGE, USUAL_EDGE, USUAL_CHROMA_EDGE, USUAL_LEVEL, USUAL_SLANT = range(6)
WIDE_SLOPES = 6
_BAND = 1 << 13


class Cues(NamedTuple):
    fine: np.ndarray  # (12, H, W) float32
    coarse: np.ndarray  # (12, H / 2, W / 2) float32
    half_lab: np.ndarray  # (3, H / 2, W / 2)
    textures: np.ndarray  # (2, H, W) uint8 bins: gradient size and direction; local binary pattern
    relief: np.ndarray  # (H, W) uint8, for the watershed


@fast_kernel
def _gradient_cues(
    dx: np.ndarray, dy: np.ndarray, size: np.ndarray, level: np.ndarray, slant: np.ndarray
) -> None:
    """The gradient's size, and that times the cosine and the sine of twice its angle."""
    for i in range(len(dx)):
        size[i] = np.sqrt(dx[i] * dx[i] + dy[i] * dy[i])
    for i in range(len(dx)):
        level[i] = (dx[i] * dx[i] - dy[i] * dy[i]) / (size[i] + np.float32(1e-3))
    for i in range(len(dx)):
        slant[i] = np.float32(2) * dx[i] * dy[i] / (size[i] + np.float32(1e-3))


@fast_kernel
def _gradient_bins(size: np.ndarray, level: np.ndarray, slant: np.ndarray, out: np.ndarray) -> None:
    """Four bins of weak gradients, then three sizes in four directions."""
    for i in range(len(out)):
        value = size[i]
        weak = (value > np.float32(0.06)) + (value > np.float32(0.14)) + (value > np.float32(0.28))
        direction = int(level[i] > 0) if abs(level[i]) > abs(slant[i]) else 2 + (slant[i] > 0)
        strong = 4 * (1 + (value > np.float32(1.3)) + (value > np.float32(3.5))) + direction
        out[i] = strong if value > np.float32(0.5) else weak


def _binary_patterns(light: np.ndarray, reach: int, out: np.ndarray) -> None:
    """Which of the four pixels `reach` away are visibly lighter."""
    raised = light + np.float32(1)
    out[:] = 0
    out[:, :-reach] += light[:, reach:] > raised[:, :-reach]
    out += out
    out[:, reach:] += light[:, :-reach] > raised[:, reach:]
    out += out
    out[:-reach] += light[reach:] > raised[:-reach]
    out += out
    out[reach:] += light[:-reach] > raised[reach:]


def _length(slope: np.ndarray, out: np.ndarray) -> None:
    np.sqrt(np.einsum("apyx,apyx->yx", slope, slope, out=out), out=out)


def measure_pixels(rgb: np.ndarray, scale: float) -> Cues:
    """The cues of (H, W, 3) sRGB, whose sides are `scale` times those of the usual image."""
    height, width = rgb.shape[:2]
    # One block, scratch included: unlike many small ones, the allocator keeps it for next time.
    block = np.empty((16, height, width), np.float32)
    fine, scratch, flat = block[:12], block[12:], block.reshape(16, -1)
    colors = rgb.reshape(-1, 3)
    for start in range(0, len(colors), _BAND):
        flat[:3, start : start + _BAND] = to_space(colors[start : start + _BAND], "lab")

    textures = np.empty((2, height, width), np.uint8)
    slopes(blur(fine[:1], 0.7 * scale, scratch[2:3]), 0.7 * scale, scratch[:2])
    _gradient_cues(flat[12], flat[13], flat[FINE], flat[LEVEL], flat[SLANT])
    _gradient_bins(flat[FINE], flat[LEVEL], flat[SLANT], textures[0].ravel())
    _binary_patterns(fine[LIGHT], max(1, round(2 * scale)), textures[1])

    smooth = blur(fine[:1], scale, fine[SMOOTH_LIGHT:SMOOTH_RED])
    _length(slopes(smooth, scale, scratch[:2]), fine[EDGE])
    np.abs(np.subtract(fine[LIGHT], smooth[0], out=fine[GRAIN]), out=fine[GRAIN])
    smooth = blur(fine[RED : YELLOW + 1], 1.5 * scale, fine[SMOOTH_RED : SMOOTH_YELLOW + 1])
    _length(slopes(smooth, 1.5 * scale, scratch), fine[CHROMA_EDGE])
    relief = np.multiply(fine[CHROMA_EDGE], 2, out=scratch[0])
    relief += fine[EDGE]
    relief = np.multiply(np.sqrt(relief, out=relief), 28, out=relief)
    levels = np.minimum(relief, 255, out=relief).astype(np.uint8)

    half_lab = halve(fine[:3])
    coarse = np.empty((12, *half_lab.shape[1:]), np.float32)
    wide = slopes(blur(half_lab, 1.5 * scale, coarse[:3]), 1.5 * scale, coarse[WIDE_SLOPES:])
    _length(wide[:, :1], coarse[WIDE_EDGE])
    _length(wide[:, 1:], coarse[WIDE_CHROMA_EDGE])
    blur(halve(fine[EDGE:]), 4 * scale, coarse[USUAL_EDGE:USUAL_LEVEL])
    blur(halve(fine[LEVEL : SLANT + 1]), 4 * scale, coarse[USUAL_LEVEL:WIDE_SLOPES])
    return Cues(fine, coarse, half_lab, textures, levels)
