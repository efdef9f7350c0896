"""Selecting by clicks: each leaf takes the side of the nearest click, on the graph of leaves.

A distance can only fall when a click is added. So a click inside never removes a pixel, and a
click outside never adds one.
"""

from typing import Any, NamedTuple

import numpy as np

from huecut.errors import HuecutError
from huecut.regions.hierarchy.tree import Hierarchy
from huecut.runtime.jit import kernel

_RIM = 1.0  # the image's rim is a click outside at this distance
_REACH = 7.5  # nothing is selected from further away


class Clicks(NamedTuple):
    points: np.ndarray  # (n, 2) x and y
    leaves: np.ndarray  # (n,) the leaf under each; -1 where the pixel is left out


def select(hierarchy: Hierarchy, inside: Any, outside: Any) -> np.ndarray:
    """(H, W) bool, true at each (x, y) of `inside` and false at each of `outside`."""
    wanted, unwanted = _clicks(hierarchy, "inside", inside), _clicks(hierarchy, "outside", outside)
    for x, y in wanted.points[wanted.leaves < 0]:
        raise HuecutError(f"the click inside at ({x}, {y}) is on a pixel that is left out")
    for x, y in {*map(tuple, wanted.points)} & {*map(tuple, unwanted.points)}:
        raise HuecutError(f"({x}, {y}) is clicked both inside and outside")

    pairs, costs = hierarchy.pairs, _crossing_costs(hierarchy)
    to_inside, to_outside = np.full((2, hierarchy.most), _REACH)
    to_outside[_on_rim(hierarchy)] = _RIM
    to_inside[wanted.leaves] = to_outside[unwanted.leaves[unwanted.leaves >= 0]] = 0
    for distances in to_inside, to_outside:
        _spread(pairs, costs, distances)
    chosen = to_inside < to_outside
    mask = hierarchy.paint(np.append(False, chosen).view(np.uint8)).view(np.bool_)
    for leaf in np.intersect1d(wanted.leaves, unwanted.leaves):
        y, x = _pixels_of(hierarchy, leaf)
        mask[y, x] = _nearest(wanted, leaf, x, y) < _nearest(unwanted, leaf, x, y)
    return mask


def _clicks(hierarchy: Hierarchy, name: str, given: Any) -> Clicks:
    runs = hierarchy.runs
    height, width = runs.shape[::-1] if hierarchy.is_transposed else runs.shape
    try:
        places = np.asarray(() if given is None else given, float)
        if places.size and (places.ndim > 2 or places.shape[-1:] != (2,)):
            raise ValueError
    except TypeError, ValueError:
        raise HuecutError(f"{name} must be a list of (x, y) points, not {given!r:.80}") from None
    places = places.reshape(-1, 2)
    for x, y in places[~((places >= 0) & (places < (width, height))).all(axis=1)]:
        raise HuecutError(
            f"the click {name} at x={x:g}, y={y:g} is not in the image, "
            f"which is {width} wide and {height} high"
        )
    points = places.astype(np.int64)
    positions = points @ ((height, 1) if hierarchy.is_transposed else (1, width))
    found = np.searchsorted(runs.starts, positions, "right") - 1
    counted = found == np.searchsorted(runs.stops, positions, "right")
    leaves = np.full(len(points), -1)
    leaves[counted] = hierarchy.owners[found[counted]]
    return Clicks(points, leaves)


def _crossing_costs(hierarchy: Hierarchy) -> np.ndarray:
    colors = hierarchy.totals[:, :3] / hierarchy.totals[:, 3:]
    steps = np.linalg.norm(colors[hierarchy.pairs[:, 0]] - colors[hierarchy.pairs[:, 1]], axis=1)
    standing = 1 / (1 + np.exp(-hierarchy.pair_heights))
    return (0.02 + 30 * standing**2 + 0.01 * steps) * (standing > 0)


def _on_rim(hierarchy: Hierarchy) -> np.ndarray:
    starts, stops, (height, width) = hierarchy.runs
    at_sides = (starts % width == 0) | (stops % width == 0)
    return hierarchy.owners[at_sides | (starts < width) | (stops > (height - 1) * width)]


@kernel
def _spread(pairs: np.ndarray, costs: np.ndarray, distances: np.ndarray) -> None:
    """Lower each distance to that of the shortest path, by Bellman and Ford's sweeps."""
    changed = True
    while changed:
        changed = False
        for e in range(len(pairs)):
            for side in range(2):
                through = distances[pairs[e, side]] + costs[e]
                if through < distances[pairs[e, 1 - side]]:
                    distances[pairs[e, 1 - side]], changed = through, True


def _pixels_of(hierarchy: Hierarchy, leaf: int) -> tuple[np.ndarray, np.ndarray]:
    starts, stops, (_, width) = hierarchy.runs
    own = hierarchy.owners == leaf
    positions = np.concatenate([*map(np.arange, starts[own], stops[own], strict=True)])
    y, x = np.divmod(positions, width)
    return (x, y) if hierarchy.is_transposed else (y, x)


def _nearest(clicks: Clicks, leaf: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each pixel's squared distance from the nearest click in its leaf."""
    least = np.full(len(x), np.inf)
    for u, v in clicks.points[clicks.leaves == leaf]:
        np.minimum(least, (x - u) ** 2 + (y - v) ** 2, out=least)
    return least
