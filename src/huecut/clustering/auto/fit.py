"""The stages of `auto`: climb hills, cut them into pieces, join the pieces, dissolve blends."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from huecut.clustering.auto.blends import dissolve_blends
from huecut.clustering.auto.contacts import Contacts
from huecut.clustering.auto.hills import find_hills
from huecut.clustering.auto.joining import FITTED, Evidence, join
from huecut.clustering.auto.pieces import Pieces, cut_pieces
from huecut.clustering.density.grid import Masses, gather, thin
from huecut.clustering.gaussians import Gaussians, Moments, moments

_CELL = 2.0  # Lab units
_FEW_COLORS = 2000  # are used as they are
_MOST_CELLS = 8000
_PIECES = 16
_MOST_PIECES = 64
_EDGE_WORTH = 0.15  # of a pixel on an edge, beside one inside an area
_LEAST_SHARE = 2e-4  # of an image, for a hill of its own
_LEAST_PIXELS = 4
_PIXELS_PER_FLAT_COLOR = 50


class Surroundings(NamedTuple):
    """What `auto` knows of the image besides its colours' counts."""

    steadiness: np.ndarray  # (n,) 0 for a colour seen only on edges, up to 1
    probes: np.ndarray  # (D, 6 p) points: centres, then left, right, up, down and far pixels
    seen: np.ndarray  # (6, p) bool
    pixels: int  # in the image, or in the smallest of several
    is_perceptual: bool  # whether the space is lightness, then two axes of chroma


class Survey(NamedTuple):
    """The pieces, and all that is needed to join them."""

    cells: Masses
    grain: float
    pieces: Pieces
    contacts: Contacts
    is_perceptual: bool


def fit_auto(
    points: np.ndarray, weights: np.ndarray, surroundings: Surroundings, count: int | None = None
) -> Gaussians:
    """The classes of (D, n) colours on Lab's scale; with `count`, at most so many and as near it."""
    found = survey(points, weights, surroundings, min(max(_PIECES, count or 0), _MOST_PIECES))
    return replace(found.pieces.gaussians, clusters=classes_of(found, count))


def survey(
    points: np.ndarray, weights: np.ndarray, surroundings: Surroundings, count: int = _PIECES
) -> Survey:
    worth = _EDGE_WORTH + (1 - _EDGE_WORTH) * surroundings.steadiness
    cells, grain, pixels = Masses(points, weights * worth), 0.0, surroundings.pixels
    least = max(_LEAST_SHARE * pixels, min(_LEAST_PIXELS, _EDGE_WORTH * pixels / 1000))
    if len(weights) > _FEW_COLORS:
        cells = thin(gather(cells, np.zeros(len(points)), _CELL), _MOST_CELLS)
        grain = _CELL**2 / 12
    elif len(weights) * _PIXELS_PER_FLAT_COLOR <= pixels:  # A drawing: even a dot was meant.
        least = min(least, _LEAST_PIXELS * _EDGE_WORTH)
    hills = find_hills(cells, least)
    on_hill = hills >= 0
    cells = Masses(cells.points.compress(on_hill, axis=1), cells.weights[on_hill])
    pieces = cut_pieces(cells, hills[on_hill], count)
    k, seen = pieces.gaussians.n_clusters, surroundings.seen
    probed = np.where(seen, pieces.gaussians.predict(surroundings.probes).reshape(seen.shape), k)
    return Survey(cells, grain, pieces, Contacts(probed, k), surroundings.is_perceptual)


def classes_of(found: Survey, count: int | None, evidence: Evidence = FITTED) -> np.ndarray:
    """Each piece's class, from 0."""
    pieces, k = found.pieces, found.contacts.k

    def measured(groups: np.ndarray) -> tuple[Moments, Contacts]:
        contacts = found.contacts.regrouped(groups)
        return moments(*found.cells, groups[pieces.labels], contacts.k), contacts

    def joined(groups: np.ndarray, fewest: int, most: int) -> np.ndarray:
        sums, contacts = measured(groups)
        hills = pieces.hills[np.unique(groups, return_index=True)[1]]
        limits = fewest, most
        return join(sums, hills, contacts, found.grain, found.is_perceptual, limits, evidence)[
            groups
        ]

    classes = joined(np.arange(k), 1, k)
    classes = dissolve_blends(*measured(classes), classes, pieces)
    if count is None or count == classes.max() + 1:
        return classes
    return joined(classes if count <= classes.max() else np.arange(k), count, count)
