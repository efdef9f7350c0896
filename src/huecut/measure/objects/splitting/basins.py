"""A watershed of the distance map: each pixel climbs, by the steepest way, to a peak.

Every step looks only at a clump's own pixels, so its basins are the same in any window.
"""

import math
from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import distinct_pairs
from huecut.connectivity.runs import Runs, contacts, encode
from huecut.connectivity.union_find import find_root
from huecut.runtime.jit import kernel

_RIM_PIXELS = 4 * math.sqrt(2)  # of a disc, for each pixel of its radius
_NEAR_RIM = 1.2  # pixels: a peak may lie that far from its disc's centre


class Basins(NamedTuple):
    runs: Runs
    of_run: np.ndarray  # int32 basins, from 0
    radii: np.ndarray  # of the largest disc centred in each basin
    peaks: np.ndarray  # the radius of the disc at each one's peak
    arcs: np.ndarray  # the share of that disc's rim that runs along the outline
    pairs: np.ndarray  # (m, 2) basins that touch, widest neck first
    necks: np.ndarray  # (m,) the radius of the largest disc that can pass between them


def find_basins(runs: Runs) -> Basins:
    """`runs` are as few as can be, and keep a pixel clear of their window's edge."""
    (height, width), (starts, stops) = runs.shape, runs[:2]
    distances, parents = np.zeros(height * width, np.float32), np.zeros(height * width, np.int32)
    _distances(starts, stops, width, np.empty((width + 1, 3)), distances)
    labels = np.zeros(height * width, np.int32)
    _climb(starts, stops, width, distances, labels.view(np.float32), parents)
    radii = np.zeros(_number(starts, stops, parents, labels))
    runs, of_run = encode(labels.reshape(height, width))
    of_run -= 1
    touching = contacts(runs, corners=True)[0]
    touching = touching[of_run[touching[:, 0]] != of_run[touching[:, 1]]]
    necks = np.zeros(len(touching))
    _necks(runs.starts, runs.stops, width, distances, touching, necks)
    centres, arcs = np.zeros(len(radii), np.int64), np.zeros(len(radii))
    centres[of_run] = parents[runs.starts]
    _discs(runs.starts, runs.stops, width, distances, of_run, centres, radii, arcs)
    order = np.argsort(-necks, kind="stable")
    pairs, rows = distinct_pairs(of_run[touching[order]])
    widest = np.zeros(len(pairs))
    np.maximum.at(widest, rows, necks[order])
    return Basins(runs, of_run, radii, distances[centres].astype(float), arcs, pairs, widest)


@kernel
def _distances(
    starts: np.ndarray, stops: np.ndarray, width: int, parabolas: np.ndarray, out: np.ndarray
) -> None:
    """Exact Euclidean distances to the outside, after Felzenszwalb and Huttenlocher, 2012."""
    for run in range(len(starts)):
        own, above = out[starts[run] : stops[run]], out[starts[run] - width :]
        for x in range(len(own)):
            own[x] = above[x] + 1
    for run in range(len(starts) - 1, -1, -1):
        own, below = out[starts[run] : stops[run]], out[starts[run] + width :]
        for x in range(len(own)):
            own[x] = min(own[x], below[x] + 1)
    for run in range(len(starts)):
        # The lower envelope: each parabola's place, its value at 0, and from where it is lowest.
        origin, length, last = starts[run] - 1, stops[run] - starts[run], 0
        parabolas[0, 0], parabolas[0, 1], parabolas[0, 2] = 0, 0, -math.inf
        for x in range(1, length + 2):
            value, last = np.float64(out[origin + x]) ** 2 + x * x, last + 1
            while True:
                begin = (value - parabolas[last - 1, 1]) / (2 * (x - parabolas[last - 1, 0]))
                if begin > parabolas[last - 1, 2]:
                    break
                last -= 1
            parabolas[last, 0], parabolas[last, 1], parabolas[last, 2] = x, value, begin
        for x in range(length, 0, -1):
            while parabolas[last, 2] > x:
                last -= 1
            out[origin + x] = math.sqrt(parabolas[last, 1] + x * (x - 2 * parabolas[last, 0]))


@kernel
def _climb(
    starts: np.ndarray,
    stops: np.ndarray,
    width: int,
    distances: np.ndarray,
    heights: np.ndarray,
    parents: np.ndarray,
) -> None:
    """Blur a little, against the pixel grid's ripples, and point each pixel to its next step."""
    for run in range(len(starts)):
        own = heights[starts[run] : stops[run]]
        for dy in range(-1, 2):
            line, weight = distances[starts[run] + dy * width - 1 :], np.float32(2 - abs(dy))
            for x in range(len(own)):
                own[x] += weight * (line[x] + line[x + 1] + line[x + 1] + line[x + 2])
    for run in range(len(starts)):
        for at in range(starts[run], stops[run]):
            steepest, best, own_height = np.float32(-1), at, heights[at]
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    # On level ground the first in raster order wins, so no path is a circle.
                    other, closeness = at + dy * width + dx, np.float32(0.5**0.5 if dx * dy else 1)
                    slope = (heights[np.uint64(other)] - own_height) * closeness
                    steepest, best = max(slope, steepest), other if slope > steepest else best
            parents[at] = best


@kernel
def _number(starts: np.ndarray, stops: np.ndarray, parents: np.ndarray, labels: np.ndarray) -> int:
    count = 0
    for run in range(len(starts)):
        for at in range(starts[run], stops[run]):
            if parents[at] == at:
                count += 1
                labels[at] = count
    for run in range(len(starts)):
        for at in range(starts[run], stops[run]):
            parents[at] = find_root(parents, parents[at])
            labels[at] = labels[parents[at]]
    return count


@kernel
def _discs(
    starts: np.ndarray,
    stops: np.ndarray,
    width: int,
    distances: np.ndarray,
    of_run: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    arcs: np.ndarray,
) -> None:
    for run in range(len(starts)):
        basin = of_run[run]
        dy, radius = starts[run] // width - centres[basin] // width, distances[centres[basin]]
        for at in range(starts[run], stops[run]):
            radii[basin] = max(radii[basin], distances[at])
            dx = at - centres[basin] - dy * width
            if distances[at] == 1 and dx * dx + dy * dy < (radius + _NEAR_RIM) ** 2:
                arcs[basin] += 1 / (_RIM_PIXELS * radius)


@kernel
def _necks(
    starts: np.ndarray,
    stops: np.ndarray,
    width: int,
    distances: np.ndarray,
    touching: np.ndarray,
    necks: np.ndarray,
) -> None:
    for pair in range(len(touching)):
        first, second = touching[pair, 0], touching[pair, 1]
        up = 0 if stops[first] == starts[second] else width
        low, high = starts[first], stops[first] - 1
        for at in range(max(starts[second], low + up - 1), min(stops[second], high + up + 2)):
            across = distances[min(max(at - up, low), high)]
            necks[pair] = max(necks[pair], (distances[at] + across) / 2)
