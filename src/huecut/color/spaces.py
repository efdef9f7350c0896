"""The colour spaces that methods cluster in."""

import numpy as np

from huecut.runtime.jit import frozen, kernel

# How many of a space's units span black to white.
SPANS = {"hsvvv": 1.0, "hsv": 1.0, "lab": 100.0, "luv": 100.0, "rgb": 1.0, "bands": 100.0}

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
    samples = frozen(colors).reshape(-1)
    if space in ("hsv", "hsvvv"):
        _hsv(samples, points)
    else:
        _relative_xyz(samples, points)
        (_xyz_to_lab if space == "lab" else _xyz_to_luv)(*points)
    return points


@kernel
def _hsv(samples: np.ndarray, points: np.ndarray) -> None:
    """Eq. 1, and with five rows Eq. 2: V goes to the first of the channels that hold it."""
    for i in range(points.shape[1]):
        red = np.float64(samples[3 * i])
        green = np.float64(samples[3 * i + 1])
        blue = np.float64(samples[3 * i + 2])
        value = max(red, green, blue)
        chroma = value - min(red, green, blue)
        is_red = red == value
        is_green = (green == value) & ~is_red
        sixths = red - green + 4 * chroma
        sixths = blue - red + 2 * chroma if is_green else sixths
        sixths = green - blue + (6 * chroma if green < blue else 0.0) if is_red else sixths
        points[0, i] = sixths / max(6 * chroma, 1.0)
        points[1, i] = chroma / max(value, 1.0)
        value /= 255
        if len(points) == 3:
            points[2, i] = value
        else:
            points[2, i] = value if is_red else 0.0
            points[3, i] = value if is_green else 0.0
            points[4, i] = 0.0 if is_red | is_green else value


@kernel
def _relative_xyz(samples: np.ndarray, points: np.ndarray) -> None:
    for i in range(points.shape[1]):
        red = _LINEAR[samples[3 * i]]
        green = _LINEAR[samples[3 * i + 1]]
        blue = _LINEAR[samples[3 * i + 2]]
        for row in range(3):
            points[row, i] = (
                _TO_XYZ[row, 0] * red + _TO_XYZ[row, 1] * green + _TO_XYZ[row, 2] * blue
            )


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
