"""From clicks to a mask. A further click inside never removes a pixel, nor one outside adds any."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from huecut.connectivity.graphs import join
from huecut.errors import HuecutError
from huecut.regions.hierarchy.tree import Evidence, Hierarchy
from huecut.regions.selection.cues import Cues
from huecut.regions.selection.odds import Click, fitted, terms


class Clicks(NamedTuple):
    points: np.ndarray  # (n, 2) x and y, distinct and sorted
    leaves: np.ndarray  # (n,) the leaf under each


def select(hierarchy: Hierarchy, inside: Any, outside: Any) -> np.ndarray:
    """(H, W) bool, true at each (x, y) of `inside` and false at each of `outside`."""
    wanted, unwanted = _clicks(hierarchy, "inside", inside), _clicks(hierarchy, "outside", outside)
    for x, y in {*map(tuple, wanted.points)} & {*map(tuple, unwanted.points)}:
        raise HuecutError(f"({x}, {y}) is clicked both inside and outside")

    # Each leaf of a photo is chosen whole, and so is each shape of a graphic.
    part_of = join(hierarchy.pairs[hierarchy.pair_heights == -np.inf], hierarchy.most)[0]
    if hierarchy.evidence is None or not len(wanted.leaves):
        chosen = np.isin(part_of, part_of[wanted.leaves])
    else:
        odds = fitted().weights @ terms(_judged(hierarchy, hierarchy.evidence, wanted, unwanted))
        chosen = chosen_leaves(hierarchy, odds, wanted.leaves, unwanted.leaves)
    mask = _painted(hierarchy, chosen)
    for part in np.intersect1d(part_of[wanted.leaves], part_of[unwanted.leaves]):
        y, x = np.nonzero(_painted(hierarchy, part_of == part))
        ours, theirs = (each.points[part_of[each.leaves] == part] for each in (wanted, unwanted))
        mask[y, x] = _nearest(ours, x, y) < _nearest(theirs, x, y)
    return mask


def chosen_leaves(
    hierarchy: Hierarchy, log_odds: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> np.ndarray:
    """(leaves,) bool: the likely leaves that are connected with one of those clicked `inside`."""
    likely = log_odds > 0
    likely[outside], likely[inside] = False, True
    one, other = likely.take(hierarchy.pairs.T)
    groups = join(hierarchy.pairs[one & other], hierarchy.most)[0]
    return np.isin(groups, groups[inside])


def _clicks(hierarchy: Hierarchy, name: str, given: Any) -> Clicks:
    height, width = hierarchy.shape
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
    points = np.column_stack(np.divmod(np.unique(places.astype(np.int64) @ (height, 1)), height))
    leaves = hierarchy.leaves_at(*points.T)
    for x, y in points[leaves < 0] if name == "inside" else ():
        raise HuecutError(f"the click inside at ({x}, {y}) is on a pixel that is left out")
    return Clicks(points[leaves >= 0], leaves[leaves >= 0])


def _judged(hierarchy: Hierarchy, evidence: Evidence, *sides: Clicks) -> Iterator[Click]:
    cues = Cues(hierarchy, evidence)
    for side, clicks in enumerate(sides):
        for point, leaf in zip(clicks.points, clicks.leaves.tolist(), strict=True):
            visits = cues.visits(leaf)
            yield fitted().click(side, leaf, visits, cues.of(point, leaf, visits))


def _painted(hierarchy: Hierarchy, chosen: np.ndarray) -> np.ndarray:
    return hierarchy.paint(np.append(False, chosen).view(np.uint8)).view(np.bool_)


def _nearest(points: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each pixel's squared distance from the nearest of the `points`."""
    least = np.full(len(x), np.inf)
    for u, v in points:
        np.minimum(least, (x - u) ** 2 + (y - v) ** 2, out=least)
    return least
