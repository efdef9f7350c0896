"""Selecting by clicks, with Grady's random walker (TPAMI 2006) on the graph of leaves.

A leaf is selected if a walk from it will more likely than not end at a click inside. A further
click inside can only raise that chance, so it never removes a pixel; nor does one outside add any.
"""

from typing import Any, NamedTuple

import numpy as np

from huecut.connectivity.graphs import join
from huecut.errors import HuecutError
from huecut.regions.hierarchy.tree import Hierarchy

# A walk may also end outside without a click. The weakest border conducts 1; the way out through
# the image's rim conducts this for each leaf there, and that from anywhere, this in all.
_RIM, _LEAK = 0.004, 0.02


class Clicks(NamedTuple):
    points: np.ndarray  # (n, 2) x and y
    nodes: np.ndarray  # (n,) the node under each; -1 where the pixel is left out


def select(hierarchy: Hierarchy, inside: Any, outside: Any) -> np.ndarray:
    """(H, W) bool, true at each (x, y) of `inside` and false at each of `outside`."""
    # Each leaf of a photo is a node, and so is each whole shape of a graphic.
    node_of = join(hierarchy.pairs[hierarchy.pair_odds == 0], hierarchy.most)[0]
    wanted = _clicks(hierarchy, node_of, "inside", inside)
    unwanted = _clicks(hierarchy, node_of, "outside", outside)
    for x, y in wanted.points[wanted.nodes < 0]:
        raise HuecutError(f"the click inside at ({x}, {y}) is on a pixel that is left out")
    for x, y in {*map(tuple, wanted.points)} & {*map(tuple, unwanted.points)}:
        raise HuecutError(f"({x}, {y}) is clicked both inside and outside")

    chances = _chances(hierarchy, node_of, wanted.nodes, unwanted.nodes[unwanted.nodes >= 0])
    mask = hierarchy.paint(np.append(False, chances[node_of] > 0.5).view(np.uint8)).view(np.bool_)
    for node in np.intersect1d(wanted.nodes, unwanted.nodes):
        y, x = np.nonzero(hierarchy.paint(np.append(False, node_of == node).view(np.uint8)))
        mask[y, x] = _nearest(wanted, node, x, y) < _nearest(unwanted, node, x, y)
    return mask


def _clicks(hierarchy: Hierarchy, node_of: np.ndarray, name: str, given: Any) -> Clicks:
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
    nodes = np.full(len(points), -1)
    nodes[counted] = node_of[hierarchy.owners[found[counted]]]
    return Clicks(points, nodes)


def _chances(
    hierarchy: Hierarchy, node_of: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> np.ndarray:
    """Each node's chance that a walk from it ends inside; a half where it has both clicks."""
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    count = node_of.max(initial=-1) + 1
    chances, is_free = np.zeros(count), np.ones(count, np.bool_)
    chances[inside] = 1
    chances[outside] /= 2
    is_free[inside] = is_free[outside] = False
    is_open = (hierarchy.pair_odds > 0) & (hierarchy.pair_odds < np.inf)
    if not len(inside) or not is_open.any():
        return chances

    pairs, passed = node_of[hierarchy.pairs[is_open]], _conductances(hierarchy)[is_open].repeat(2)
    own, other, nodes = pairs.ravel(), pairs[:, ::-1].ravel(), np.arange(count)
    lost = _LEAK * hierarchy.totals[:, 3] / hierarchy.totals[:, 3].sum()
    lost[_on_rim(hierarchy)] += _RIM
    totals = np.bincount(own, passed, count) + np.bincount(node_of, lost)
    # A free node's chance is the weighted mean of its neighbours'. A clicked one's is known.
    known = np.bincount(own, passed * chances[other], count)
    entries = np.append(-passed * (is_free[own] & is_free[other]), totals)
    system = csc_array((entries, (np.append(own, nodes), np.append(other, nodes))))
    factors = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1)
    return np.where(is_free, factors.solve(known), chances)


def _conductances(hierarchy: Hierarchy) -> np.ndarray:
    """Low where the hierarchy keeps two leaves apart, or their own border is strong."""
    standing = 1 / (1 + np.exp(-hierarchy.pair_heights))
    return (1 + 1000 * standing**2 + 250 * np.minimum(hierarchy.pair_odds, 2.25)) ** -1.5


def _on_rim(hierarchy: Hierarchy) -> np.ndarray:
    starts, stops, (height, width) = hierarchy.runs
    at_sides = (starts % width == 0) | (stops % width == 0)
    return hierarchy.owners[at_sides | (starts < width) | (stops > (height - 1) * width)]


def _nearest(clicks: Clicks, node: int, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each pixel's squared distance from the nearest click in its node."""
    least = np.full(len(x), np.inf)
    for u, v in clicks.points[clicks.nodes == node]:
        np.minimum(least, (x - u) ** 2 + (y - v) ** 2, out=least)
    return least
