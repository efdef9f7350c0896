"""The colour spaces that methods cluster in."""

from collections.abc import Callable

import numpy as np

from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

# How many of a space's units span black to white.
SPANS = {"hsvvv": 1.0, "hsv": 1.0, "lab": 100.0, "luv": 100.0, "rgb": 1.0, "bands": 100.0}

_COLORS_PER_THREAD = 100_000
_PIECE = 1 << 15
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
# sRGB to XYZ under D65, each row divided by white's value, so that greys have no chroma.
_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_WHITE = _TO_XYZ.sum(axis=1)
_TO_XYZ /= _WHITE[:, None]


def to_space(colors: np.ndarray, space: str) -> np.ndarray:
    """(n, 3) uint8 sRGB as (D, n) float64 points. `bands` takes any number of columns.

    hsvvv is the HCPC paper's HSVrVgVb. It, hsv and rgb lie in 0..1; L and bands lie in 0..100.
    """
    if space in ("rgb", "bands"):
        return np.divide(colors.T, 255 / SPANS[space], order="C")
    points = np.empty((5 if space == "hsvvv" else 3, len(colors)))

    def convert(span: slice) -> None:
        samples, rows = frozen(colors[span]).reshape(-1), tuple(points[:, span])
        if space in ("hsv", "hsvvv"):
            _hsv(samples, *rows[:3])
            if space == "hsvvv":
                _split_value(samples, *rows[2:])
        else:
            _relative_xyz(samples, *rows)
            (_xyz_to_lab if space == "lab" else _xyz_to_luv)(*rows)

    parallel_map(convert, spans(len(colors), _COLORS_PER_THREAD))
    return points


def as_stored(points: np.ndarray, space: str) -> np.ndarray:
    """(3, n) Lab points roughly as sRGB, where anti-aliasing and JPEG mix colours linearly.

    Points of other spaces are returned as they are.
    """
    if space != "lab":
        return points
    roots = (points[0] + 16) / 116 + points[[1, 0, 2]] * [[1 / 500], [0], [-1 / 200]]
    return np.einsum("ij,jn->in", np.linalg.inv(_TO_XYZ), roots**3).clip(0) ** (1 / 2.2)


def in_pieces(function: Callable[[np.ndarray], np.ndarray], colors: np.ndarray) -> np.ndarray:
    """`function` of (m, bands) colours, a cache-sized piece at a time on every thread."""
    pieces = np.array_split(colors, max(1, len(colors) // _PIECE))
    return np.concatenate(parallel_map(function, pieces))


@kernel
def _hsv(
    samples: np.ndarray, hues: np.ndarray, saturations: np.ndarray, values: np.ndarray
) -> None:
    for i in range(len(hues)):
        red = np.float64(samples[3 * i])
        green = np.float64(samples[3 * i + 1])
        blue = np.float64(samples[3 * i + 2])
        value = max(red, green, blue)  # Eq. 1
        chroma = value - min(red, green, blue)
        sixths = blue - red + 2 * chroma if green == value else red - green + 4 * chroma
        sixths = green - blue + (6 * chroma if green < blue else 0.0) if red == value else sixths
        hues[i] = sixths / max(6 * chroma, 1.0)
        saturations[i] = chroma / max(value, 1.0)
        values[i] = value / 255


@kernel
def _split_value(samples: np.ndarray, v_r: np.ndarray, v_g: np.ndarray, v_b: np.ndarray) -> None:
    """Eq. 2: V, which `v_r` holds, goes to the first of the channels that reach it."""
    for i in range(len(v_r)):
        red, green, blue, value = samples[3 * i], samples[3 * i + 1], samples[3 * i + 2], v_r[i]
        v_r[i] = value * ((red >= green) & (red >= blue))
        v_g[i] = value * ((green > red) & (green >= blue))
        v_b[i] = value * ((blue > red) & (blue > green))


@kernel
def _relative_xyz(samples: np.ndarray, xs: np.ndarray, ys: np.ndarray, zs: np.ndarray) -> None:
    for i in range(len(xs)):
        red = _LINEAR[samples[3 * i]]
        green = _LINEAR[samples[3 * i + 1]]
        blue = _LINEAR[samples[3 * i + 2]]
        xs[i] = _TO_XYZ[0, 0] * red + _TO_XYZ[0, 1] * green + _TO_XYZ[0, 2] * blue
        ys[i] = _TO_XYZ[1, 0] * red + _TO_XYZ[1, 1] * green + _TO_XYZ[1, 2] * blue
        zs[i] = _TO_XYZ[2, 0] * red + _TO_XYZ[2, 1] * green + _TO_XYZ[2, 2] * blue


@kernel
def _compress(ratio: float) -> float:
    """CIE's cube root with its linear toe. Unlike cbrt, a guess and one Halley step vectorise."""
    half = np.sqrt(np.float32(ratio))
    root = -0.04751 + 0.72712 * np.sqrt(half) + 0.32436 * half
    cube = root * root * root
    root *= (cube + 2 * ratio) / (2 * cube + ratio)
    return root if ratio > 216 / 24389 else (841 / 108) * ratio + 4 / 29


@kernel
def _xyz_to_lab(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> None:
    for i in range(len(first)):
        x, y, z = _compress(first[i]), _compress(second[i]), _compress(third[i])
        first[i], second[i], third[i] = 116 * y - 16, 500 * (x - y), 200 * (y - z)


@kernel
def _xyz_to_luv(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> None:
    white = _WHITE[0] + 15 * _WHITE[1] + 3 * _WHITE[2]
    for i in range(len(first)):
        x, y, z = first[i] * _WHITE[0], second[i] * _WHITE[1], third[i] * _WHITE[2]
        lightness = 116 * _compress(second[i]) - 16
        total = max(x + 15 * y + 3 * z, 1e-12)
        first[i] = lightness
        second[i] = 52 * lightness * (x / total - _WHITE[0] / white)
        third[i] = 117 * lightness * (y / total - _WHITE[1] / white)
