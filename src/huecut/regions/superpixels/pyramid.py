"""Down to the working resolution by halving, and back up with borders refined at each step."""

from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import add_rows
from huecut.connectivity.runs import bands
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map

_ALL_VALID = frozen(np.empty((0, 0), np.bool_))
_NOISE_FLOOR = 30.0  # squared levels: colours nearer than this do not move a border


class PyramidLevel(NamedTuple):
    rgb: np.ndarray  # (H, W, 3) uint8, frozen
    valid: np.ndarray | None  # (H, W) bool, frozen

    @property
    def flags(self) -> np.ndarray:
        """`valid` for a kernel: empty where every pixel counts."""
        return _ALL_VALID if self.valid is None else self.valid

    @property
    def rows(self) -> np.ndarray:
        return self.rgb.reshape(len(self.rgb), -1)


@kernel
def _halve(
    rows: np.ndarray, valid: np.ndarray, top: int, out: np.ndarray, out_valid: np.ndarray
) -> None:
    width = rows.shape[1] // 3
    for y in range(len(out)):
        first = 2 * (top + y)
        second = min(first + 1, len(rows) - 1)
        upper, lower, half = rows[first], rows[second], out[y]
        whole = 0 if len(valid) else width // 2
        for x in range(whole):
            for channel in range(3):
                i = 6 * x + channel
                half[3 * x + channel] = (upper[i] + upper[i + 3] + lower[i] + lower[i + 3] + 2) >> 2
        for x in range(whole, len(half) // 3):
            left, right = 2 * x, min(2 * x + 1, width - 1)
            a = b = c = d = 1
            if len(valid):
                a, b = int(valid[first, left]), int(valid[first, right])
                c, d = int(valid[second, left]), int(valid[second, right])
                out_valid[y, x] = a + b + c + d > 0
            share = np.float32(1) / np.float32(max(1, a + b + c + d))
            for channel in range(3):
                j, k = np.uint64(3 * left + channel), np.uint64(3 * right + channel)
                total = a * upper[j] + b * upper[k] + c * lower[j] + d * lower[k]
                half[3 * x + channel] = np.int32(np.float32(total) * share + np.float32(0.5))


def halved(level: PyramidLevel) -> PyramidLevel:
    """Each pixel is the mean of those that count in its 2 x 2 block, and counts if any does."""
    height, width = ((side + 1) // 2 for side in level.rgb.shape[:2])
    out, valid = np.empty((height, 3 * width), np.uint8), np.ones((height, width), np.bool_)
    parallel_map(
        lambda rows: _halve(level.rows, level.flags, rows.start, out[rows], valid[rows]),
        bands(height, 4 * width),
    )
    return PyramidLevel(
        frozen(out.reshape(height, width, 3)), None if valid.all() else frozen(valid)
    )


def filled(level: PyramidLevel) -> np.ndarray:
    """The colours, with pixels that are left out replaced by the mean of nearby ones that count."""
    if level.valid is None:
        return level.rgb
    height, width = level.valid.shape
    coarse = filled(halved(level)).repeat(2, 0).repeat(2, 1)[:height, :width]
    return np.where(level.valid[..., None], level.rgb, coarse)


@kernel
def _likeliest(
    looks: np.ndarray, red: int, green: int, blue: int, own: int, side: int, above: int, corner: int
) -> int:
    """Of the four nearest coarse pixels' labels, the best by nearness and by colour."""
    best, best_gain = own, 0.0
    for label in (side, above, corner):
        if (label == own) | (label == 0):
            continue
        # Three other labels outweigh the pixel's own, which rounds the corners of blocks.
        gain = 0.24 * ((side == label) + (above == label) - (side == own) - (above == own))
        gain += 0.16 * ((corner == label) - (corner == own)) - 0.36
        nearer, contrast = 0.0, looks[own, 3] + looks[label, 3]
        for channel, value in enumerate((red, green, blue)):
            step = looks[label, channel] - looks[own, channel]
            nearer += step * (2 * value - looks[label, channel] - looks[own, channel])
            contrast += step * step
        gain += min(1.0, max(-1.0, nearer / contrast))
        if gain > best_gain:
            best, best_gain = label, gain
    return best


@kernel
def _double(
    coarse: np.ndarray, looks: np.ndarray, rows: np.ndarray, top: int, out: np.ndarray
) -> None:
    height, width = coarse.shape
    for y in range(top, top + len(out)):
        own = coarse[y >> 1]
        other = coarse[min(max((y >> 1) + 2 * (y & 1) - 1, 0), height - 1)]
        line, labels = rows[y], out[y - top]
        labels[len(labels) - 1] = own[width - 1]
        for x in range(len(labels) // 2):
            labels[2 * x] = labels[2 * x + 1] = own[x]
        for gap in range(width + 1):
            left, right = np.uint64(max(gap - 1, 0)), np.uint64(min(gap, width - 1))
            label = own[left]
            if (own[right] == label) & (other[left] == label) & (other[right] == label):
                continue
            for x in range(max(2 * gap - 1, 0), min(2 * gap + 1, len(labels))):
                near, far = (left, right) if x & 1 else (right, left)
                red, green, blue = int(line[3 * x]), int(line[3 * x + 1]), int(line[3 * x + 2])
                labels[x] = _likeliest(
                    looks, red, green, blue, own[near], own[far], other[near], other[far]
                )


def _doubled(coarse: np.ndarray, looks: np.ndarray, level: PyramidLevel) -> np.ndarray:
    out = np.empty(level.rgb.shape[:2], np.uint16)

    def double(rows: slice) -> None:
        _double(coarse, looks, level.rows, rows.start, out[rows])
        if level.valid is not None:
            out[rows] *= level.valid[rows]

    parallel_map(double, bands(len(out), 4 * level.rgb.shape[1]))
    return out


def enlarged(labels: np.ndarray, levels: list[PyramidLevel]) -> np.ndarray:
    """uint16 labels of the last level, carried up to the first with borders that follow its edges.

    A label may come apart on the way.
    """
    if len(levels) == 1:
        return labels
    moments = np.ones((labels.size, 5), np.float32)
    moments[:, :3] = levels[-1].rgb.reshape(-1, 3)
    moments[:, 3] = np.einsum("ij,ij->i", moments[:, :3], moments[:, :3])
    sums = add_rows(moments, labels.ravel().astype(np.int32), int(labels.max()) + 1)
    # Each label's mean colour and its variance, which makes textured labels slow to move a border.
    looks = (sums[:, :4] / np.maximum(sums[:, 4:], 1)).astype(np.float64)
    looks[:, 3] = np.maximum(looks[:, 3] - np.square(looks[:, :3]).sum(axis=1), 0) + _NOISE_FLOOR
    for level in levels[-2::-1]:
        labels = _doubled(labels, looks, level)
    return labels
