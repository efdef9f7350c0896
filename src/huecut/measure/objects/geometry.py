"""Each object's size and shape, from its runs, as scikit-image's `regionprops` defines them."""

import math

import numpy as np

from huecut.measure.objects.shapes import Shapes
from huecut.runtime.jit import kernel
from huecut.runtime.threads import parallel_map, spans

_OBJECTS_A_THREAD = 256
_INSIDE, _BORDER = 1, 3

# What a border pixel adds to the perimeter, by how many border pixels lie at its sides (rows) and
# at its corners (columns). Benkrid, Crookes and Benkrid, 2000.
_STEPS = np.zeros((5, 5))
_STEPS[2:4, :3], _STEPS[0, 2], _STEPS[1, 3] = 1, math.sqrt(2), math.sqrt(2)
_STEPS[1, 1:3] = (1 + math.sqrt(2)) / 2


def measure_shapes(shapes: Shapes) -> dict[str, np.ndarray]:
    """Columns in pixels. Places count from the image's corner: the first pixel's centre is 0.5."""
    boxes, sums = shapes.boxes.astype(np.int64), np.zeros((shapes.size, 7))
    width, height = (boxes[:, 2:] - boxes[:, :2]).max(axis=0, initial=0)

    def measure(part: slice) -> None:
        lines, chain = np.zeros((8, width + 2), np.uint8), np.empty((3 * height, 2), np.int64)
        firsts = shapes.firsts[part.start : part.stop + 1]
        _measure(shapes.runs, firsts, boxes[part], _STEPS, lines, chain, sums[part])

    parallel_map(measure, spans(shapes.size, _OBJECTS_A_THREAD))
    (x, y, xx, yy, xy, perimeter, hull), area = sums.T, shapes.areas
    xx, yy, xy = (
        (area * both - one * other) / area / area
        for both, one, other in [(xx, x, x), (yy, y, y), (xy, x, y)]
    )
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    diagonal = np.where(xy > 0, np.pi / 4, -np.pi / 4)
    return {
        "area": area,
        "centroid_x": boxes[:, 0] + 0.5 + x / area,
        "centroid_y": boxes[:, 1] + 0.5 + y / area,
        **dict(zip(("left", "top", "right", "bottom"), boxes.T.copy(), strict=True)),
        "perimeter": perimeter.copy(),
        "axis_major_length": 4 * np.sqrt(mean + spread),
        "axis_minor_length": 4 * np.sqrt(np.maximum(mean - spread, 0)),
        "orientation": np.where(xx == yy, diagonal, np.arctan2(2 * xy, yy - xx) / 2),
        "circularity": 4 * np.pi * area / np.where(perimeter > 0, perimeter, np.nan) ** 2,
        "solidity": area / hull,
    }


@kernel
def _measure(
    runs: np.ndarray,
    firsts: np.ndarray,
    boxes: np.ndarray,
    steps: np.ndarray,
    lines: np.ndarray,
    chain: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Sums of x, y, xx, yy and xy from the box's corner; the perimeter; the convex hull's area."""
    for index in range(len(sums)):
        own, left, top = runs[firsts[index] : firsts[index + 1]], boxes[index, 0], boxes[index, 1]
        for run in range(len(own)):
            length, y = float(own[run, 2] - own[run, 1]), float(own[run, 0] - top)
            x = own[run, 1] - left + (length - 1) / 2
            sums[index, 0] += length * x
            sums[index, 1] += length * y
            sums[index, 2] += length * x * x + length * (length * length - 1) / 12
            sums[index, 3] += length * y * y
            sums[index, 4] += length * x * y
        sums[index, 5] = _perimeter(own, left - 1, steps, lines)
        sums[index, 6] = boxes[index, 3] - top
        for side in range(-1, 2, 2):
            sums[index, 6] += _hull_side(own, side, chain)


@kernel
def _perimeter(runs: np.ndarray, origin: int, steps: np.ndarray, lines: np.ndarray) -> float:
    """`lines` is a ring of rows, left blank. A row is drawn, outlined, walked and wiped in turn."""
    drawn = outlined = walked = wiped = np.int64(0)
    total, count = 0.0, len(runs)
    for y in range(runs[0, 0], runs[count - 1, 0] + 5):
        row, above, higher, highest = y & 7, (y - 1) & 7, (y - 2) & 7, (y - 3) & 7
        while drawn < count and runs[drawn, 0] == y:
            for x in range(np.uint64(runs[drawn, 1] - origin), np.uint64(runs[drawn, 2] - origin)):
                lines[row, x] = _INSIDE
            drawn += 1
        while outlined < count and runs[outlined, 0] == y - 1:
            left, right = runs[outlined, 1] - origin, runs[outlined, 2] - origin
            for x in range(np.uint64(left), np.uint64(right)):
                lines[above, x] = _BORDER - 2 * (lines[row, x] & lines[higher, x] & _INSIDE)
            lines[above, left] = lines[above, right - 1] = _BORDER
            outlined += 1
        while walked < count and runs[walked, 0] == y - 2:
            for at in range(runs[walked, 1] - origin, runs[walked, 2] - origin):
                if lines[higher, np.uint64(at)] == _BORDER:
                    sides = (lines[above, at] >> 1) + (lines[highest, at] >> 1)
                    corners = 0
                    for beside in range(at - 1, at + 2, 2):
                        sides += lines[higher, beside] >> 1
                        corners += (lines[above, beside] >> 1) + (lines[highest, beside] >> 1)
                    total += steps[sides, corners]
            walked += 1
        while wiped < count and runs[wiped, 0] == y - 4:
            for x in range(np.uint64(runs[wiped, 1] - origin), np.uint64(runs[wiped, 2] - origin)):
                lines[(y - 4) & 7, x] = 0
            wiped += 1
    return total


@kernel
def _hull_side(runs: np.ndarray, side: int, chain: np.ndarray) -> int:
    """The sum over rows of the hull's last column (`side` 1), or of minus its first (-1).

    The hull is that of the middles of the pixels' edges, so `chain` counts in half pixels.
    """
    size = 0
    for run in range(len(runs)):
        if 0 <= run + side < len(runs) and runs[run + side, 0] == runs[run, 0]:
            continue
        column = runs[run, 2] - 1 if side > 0 else -runs[run, 1]
        for step in range(-1, 2):
            y, x = 2 * runs[run, 0] + step, 2 * column + 1 - abs(step)
            while size > 1:
                y0, x0 = chain[size - 2, 0], chain[size - 2, 1]
                if (chain[size - 1, 1] - x0) * (y - y0) > (x - x0) * (chain[size - 1, 0] - y0):
                    break
                size -= 1
            chain[size, 0], chain[size, 1] = y, x
            size += 1
    total = 0
    for corner in range(1, size):
        y0, x0 = chain[corner - 1, 0], chain[corner - 1, 1]
        rise, shift = chain[corner, 0] - y0, chain[corner, 1] - x0
        for y in range(y0 + y0 % 2, y0 + rise, 2):
            total += (x0 * rise + shift * (y - y0)) // (2 * rise)
    return total
