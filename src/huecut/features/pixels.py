"""What is measured at each pixel of a photo. Lengths are in pixels of a 481 x 321 image."""

from typing import NamedTuple

import numpy as np

from huecut.color.spaces import to_space
from huecut.features.filters import blur, halve, slopes
from huecut.runtime.jit import fast_kernel
from huecut.runtime.threads import both, parallel_map

TEXTURE_BINS = 16
_BAND = 1 << 14


class PixelFeatures(NamedTuple):
    """Stacks of float32 planes, unless they say otherwise."""

    lab: np.ndarray
    smooth: np.ndarray  # Lab, slightly blurred
    edges: np.ndarray  # the size of its gradient: in lightness, in chroma
    grain: np.ndarray  # (H, W) the lightness that blurring took away
    ripples: np.ndarray  # the finest gradient's size, and that times cos and sin of twice its angle
    textures: np.ndarray  # uint8 bins: of the ripples; of local binary patterns
    # At half the resolution:
    wide_slopes: np.ndarray  # (2, 3) along x and y, of Lab blurred further
    wide_edges: np.ndarray  # their sizes: in lightness, in chroma
    usual: np.ndarray  # `edges` and the last two `ripples`, averaged over the surroundings


@fast_kernel
def _ripples(
    dx: np.ndarray, dy: np.ndarray, size: np.ndarray, level: np.ndarray, slant: np.ndarray
) -> None:
    for i in range(len(dx)):
        size[i] = np.sqrt(dx[i] * dx[i] + dy[i] * dy[i])
    for i in range(len(dx)):
        level[i] = (dx[i] * dx[i] - dy[i] * dy[i]) / (size[i] + np.float32(1e-3))
    for i in range(len(dx)):
        slant[i] = np.float32(2) * dx[i] * dy[i] / (size[i] + np.float32(1e-3))


@fast_kernel
def _ripple_bins(size: np.ndarray, level: np.ndarray, slant: np.ndarray, out: np.ndarray) -> None:
    """Four bins of weak gradients, then three sizes in four directions."""
    for i in range(len(out)):
        value, a, b = size[i], level[i], slant[i]
        weak = (value > np.float32(0.06)) + (value > np.float32(0.14)) + (value > np.float32(0.28))
        direction = (a > -b) + 2 * (a > b)
        strong = 4 * (1 + (value > np.float32(1.3)) + (value > np.float32(3.5))) + direction
        out[i] = strong if value > np.float32(0.5) else weak


def _binary_patterns(light: np.ndarray, reach: int, out: np.ndarray) -> None:
    """Which of the four pixels `reach` away are visibly lighter. Rows wrap round."""
    flat, bits = light.ravel(), out.ravel()
    raised = flat + np.float32(1)
    bits[:] = 0
    for step in reach, reach * light.shape[1]:
        for here, there in (np.s_[:-step], np.s_[step:]), (np.s_[step:], np.s_[:-step]):
            bits += bits
            bits[here] += (flat[there] > raised[here]).view(np.uint8)


def _length(slope: np.ndarray, out: np.ndarray) -> None:
    np.sqrt(np.einsum("apyx,apyx->yx", slope, slope, out=out), out=out)


def find_edges(rgb: np.ndarray, scale: float) -> tuple[PixelFeatures, np.ndarray]:
    """The cues of (H, W, 3) sRGB whose sides are `scale` times those of the usual image, and a
    uint8 relief for the watershed. `add_surroundings` fills in the rest of the cues meanwhile."""
    height, width = rgb.shape[:2]
    # One block, scratch included: unlike many small ones, the allocator keeps it for next time.
    block = np.empty((18, height, width), np.float32)
    lab, smooth, edges, ripples, grain = block[:3], block[3:6], block[6:8], block[8:11], block[11]
    textures, colors = np.empty((2, height, width), np.uint8), rgb.reshape(-1, 3)

    def convert(start: int) -> None:
        band = np.s_[start : start + _BAND]
        lab.reshape(3, -1)[:, band] = to_space(colors[band], "lab")

    def of_lightness(scratch: np.ndarray = block[12:14]) -> None:
        slopes(blur(lab[:1], 0.7 * scale, smooth[:1]), 0.7 * scale, scratch)
        _ripples(*scratch.reshape(2, -1), *ripples.reshape(3, -1))
        _length(slopes(blur(lab[:1], scale, smooth[:1]), scale, scratch), edges[0])
        np.abs(np.subtract(lab[0], smooth[0], out=grain), out=grain)

    def of_chroma(scratch: np.ndarray = block[14:]) -> None:
        _length(slopes(blur(lab[1:], 1.5 * scale, smooth[1:]), 1.5 * scale, scratch), edges[1])

    parallel_map(convert, range(0, len(colors), _BAND))
    both(of_lightness, of_chroma)
    relief = np.multiply(edges[1], 2, out=block[12])
    relief += edges[0]
    relief = np.multiply(np.sqrt(relief, out=relief), 28, out=relief)
    coarse = np.empty((12, (height + 1) // 2, (width + 1) // 2), np.float32)
    wide_slopes = coarse[:6].reshape(2, 3, *coarse.shape[1:])
    cues = PixelFeatures(
        lab, smooth, edges, grain, ripples, textures, wide_slopes, coarse[6:8], coarse[8:]
    )
    return cues, np.minimum(relief, 255, out=relief).astype(np.uint8)


def add_surroundings(cues: PixelFeatures, scale: float) -> np.ndarray:
    """Fill in the textures and the cues at half resolution. Returns Lab at that resolution."""
    size, level, slant = cues.ripples.reshape(3, -1)
    _ripple_bins(size, level, slant, cues.textures[0].ravel())
    _binary_patterns(cues.lab[0], max(1, round(2 * scale)), cues.textures[1])
    half_lab = halve(cues.lab)
    slopes(blur(half_lab, 1.5 * scale, cues.usual[:3]), 1.5 * scale, cues.wide_slopes)
    _length(cues.wide_slopes[:, :1], cues.wide_edges[0])
    _length(cues.wide_slopes[:, 1:], cues.wide_edges[1])
    blur(halve(cues.edges), 4 * scale, cues.usual[:2])
    blur(halve(cues.ripples[1:]), 4 * scale, cues.usual[2:])
    return half_lab
