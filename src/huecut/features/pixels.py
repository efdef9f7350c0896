"""What is measured at each pixel of a photo. Lengths are in pixels of a 481 x 321 image."""

from typing import NamedTuple

import numpy as np

from huecut.color.spaces import to_space
from huecut.features.filters import blur, halve, slopes
from huecut.runtime.threads import both, parallel_map

TEXTURE_BINS = 16
# The planes of `FineFeatures`: Lab; the lightness gradient's size times the cosine and sine of
# twice its angle; that size; the detail that blurring removes; and the chroma gradient's size.
LIGHT, RED, YELLOW, LEVEL, SLANT, EDGE, GRAIN, CHROMA_EDGE = range(8)
WIDE_EDGES = (
    "wide edge",
    "wide chroma edge",
    "widest edge",
    "widest chroma edge",
    "texture edge",
    "edges nearby",
)
_BAND = 1 << 14


class FineFeatures(NamedTuple):
    planes: np.ndarray  # (8, H, W)
    relief: np.ndarray  # (H, W) high on edges of lightness or chroma


class WideFeatures(NamedTuple):
    """At half the resolution."""

    values: np.ndarray  # (4, h, w) Lab and the logarithm of the grain, blurred
    edges: np.ndarray  # (6, h, w) as `WIDE_EDGES` names them


def _length(slope: np.ndarray, out: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("apyx,apyx->yx", slope, slope, out=out), out=out)


def fine_features(rgb: np.ndarray, scale: float) -> FineFeatures:
    """Of (H, W, 3) sRGB whose sides are `scale` times those of the usual image."""
    # One block, scratch included: unlike many small ones, the allocator keeps it for next time.
    block = np.empty((18, *rgb.shape[:2]), np.float32)
    planes, smooth, colors = block[:8], block[8:11], rgb.reshape(-1, 3)

    def convert(start: int) -> None:
        band = np.s_[start : start + _BAND]
        planes[:3].reshape(3, -1)[:, band] = to_space(colors[band], "lab")

    def of_lightness(scratch: np.ndarray = block[11:14]) -> None:
        slopes(blur(planes[:1], 0.8 * scale, smooth[:1]), scale, scratch[:2])
        (dx, dy, spare), level, slant, edge = scratch, planes[LEVEL], planes[SLANT], planes[EDGE]
        np.multiply(dx, dy, out=slant)
        np.square(scratch[:2], out=scratch[:2])
        np.sqrt(np.add(dx, dy, out=edge), out=edge)
        np.subtract(dx, dy, out=level)
        slant += slant
        planes[LEVEL : SLANT + 1] /= np.add(edge, np.float32(1e-3), out=spare)
        np.abs(np.subtract(planes[LIGHT], smooth[0], out=spare), out=planes[GRAIN])

    def of_chroma(scratch: np.ndarray = block[14:]) -> None:
        blur(planes[1:3], 1.5 * scale, smooth[1:])
        _length(slopes(smooth[1:], 1.5 * scale, scratch), planes[CHROMA_EDGE])

    parallel_map(convert, range(0, len(colors), _BAND))
    both(of_lightness, of_chroma)
    relief = np.multiply(planes[CHROMA_EDGE], 2, out=block[11])
    return FineFeatures(planes, np.add(relief, planes[EDGE], out=relief))


def wide_features(fine: FineFeatures, lab: np.ndarray, scale: float) -> WideFeatures:
    """`lab` is the halved colour."""
    textures = halve(fine.planes[EDGE:-1])
    block = np.empty((19, *lab.shape[1:]), np.float32)
    values, edges, widest, scratch = block[:4], block[4:10], block[10:13], block[13:]
    blur(lab, 1.5 * scale, values[:3])
    blur(values[:3], 3.2 * scale, widest)
    for planes, length, out in (values[:3], 1.5, edges[:2]), (widest, 3.5, edges[2:4]):
        rises = slopes(planes, length * scale, scratch)
        _length(rises[:, :1], out[0])
        _length(rises[:, 1:], out[1])
    blur(np.log(textures[1:] + np.float32(0.15)), 2 * scale, values[3:])
    _length(slopes(values[3:], 2 * scale, scratch[:2]), edges[4])
    blur(textures[:1], 4 * scale, edges[5:])
    return WideFeatures(values, edges)


def texture_bins(fine: FineFeatures, scale: float) -> np.ndarray:
    """(2, H, W) uint8 under TEXTURE_BINS: of the gradient, and of local binary patterns."""
    light, level, slant, edge = (fine.planes[k].ravel() for k in (LIGHT, LEVEL, SLANT, EDGE))
    gradients, patterns = bins = np.zeros((2, len(light)), np.uint8)

    # Four bins of weak gradients, then three sizes in four directions.
    gradients += (level > slant).view(np.uint8)
    gradients += gradients + (level > -slant).view(np.uint8)
    gradients *= (edge > 0.65).view(np.uint8)
    for least, step in (0.08, 1), (0.18, 1), (0.37, 1), (0.65, 1), (1.7, 4), (4.5, 4):
        gradients += (edge > least).view(np.uint8) * np.uint8(step)

    # Which of four pixels nearby are visibly lighter. Rows wrap round.
    raised, reach = light + np.float32(1), max(1, round(2 * scale))
    for step in reach, reach * fine.planes.shape[2]:
        for here, there in (np.s_[:-step], np.s_[step:]), (np.s_[step:], np.s_[:-step]):
            patterns += patterns
            patterns[here] += (light[there] > raised[here]).view(np.uint8)
    return bins.reshape(2, *fine.planes.shape[1:])
