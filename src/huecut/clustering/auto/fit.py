"""The stages of `auto`: climb hills, cut them into pieces, join the pieces, dissolve blends."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import Clustering, ImageContext
from huecut.clustering.auto.blends import dissolve_blends
from huecut.clustering.auto.cooccurrence import Cooccurrence, cooccurrence_of
from huecut.clustering.auto.hills import find_hills
from huecut.clustering.auto.joining import (
    CERTAIN,
    FITTED,
    FITTED_FOR_STUDIES,
    Evidence,
    describe,
    join,
)
from huecut.clustering.auto.pieces import Pieces, cut_pieces, settle
from huecut.clustering.gaussians import Gaussians, Moments, moments
from huecut.clustering.grid import Masses, gather, thin

_CELL_SIDES = (2.0, 4.0)  # Lab units; the coarser only where colours range widely
_ENOUGH_CELLS = 4000
_FEW_COLORS = 2000  # are used as they are
_MOST_CELLS = 8000
_PIECES = 16
_MOST_PIECES = 64  # which a study has, to place its borders finely
# Drift between images makes hills of its own, so a study joins down to this many classes if it can.
_STUDY_CLASSES = 8
_LEAST_SHARE = 4e-4  # of an image, for a hill of its own
_LEAST_PIXELS = 4
_FEW_INKS = 32
_FLAT_SHARE = 0.75
_GAP_PAIRS = 1 << 16  # of colours compared


class Survey(NamedTuple):
    """The pieces, and all that is needed to join them."""

    cells: Masses
    grain: float  # the variance that a cell hides
    pieces: Pieces
    probed: np.ndarray  # (6, p): the piece that each probe met
    surroundings: ImageContext


def fit_auto(points: np.ndarray, weights: np.ndarray, *, image: ImageContext) -> Clustering:
    """The classes of (D, n) colours; more, where it can, to reach `image.n_classes`."""
    scale, scaled = 100 / image.span, points  # The constants are in Lab's units.
    if scale != 1:
        scaled, image = points * scale, image._replace(probes=image.probes * scale)
    found = survey(scaled, weights, image, image.n_classes)
    classes = classes_of(found, image.n_classes, FITTED_FOR_STUDIES if image.is_study else FITTED)
    pieces = found.pieces.gaussians
    rule = Gaussians(pieces.means / scale, pieces.covariances / scale**2, pieces.offsets, classes)
    return Clustering(rule, rule.predict(points))


def survey(
    points: np.ndarray, weights: np.ndarray, surroundings: ImageContext, count: int | None = None
) -> Survey:
    cells, side, pixels = Masses(points, weights), 0.0, surroundings.pixels
    least = max(_LEAST_SHARE * pixels, min(_LEAST_PIXELS, pixels / 1000))
    if surroundings.colors > _FEW_COLORS:
        for side in _CELL_SIDES:
            cells = gather(cells, np.zeros(len(points)), side)
            if len(cells.weights) <= _ENOUGH_CELLS or surroundings.is_study:
                break
    elif len(weights) <= _FEW_INKS or _flat_share(surroundings) > _FLAT_SHARE:
        least = min(least, _LEAST_PIXELS)  # A drawing: even a dot was meant.
    else:  # A photo cut down to a palette: each colour stands for the gap around it.
        side = 1.5 * _wide_gap(points)
    hills = find_hills(cells, surroundings.probes, surroundings.seen, least, side)
    if hills.min() < 0:
        on_hill = hills >= 0
        cells = Masses(cells.points.compress(on_hill, axis=1), cells.weights[on_hill])
        hills = hills[on_hill]
    # Not in a study, where thinning could lose a hill that only one image has.
    if len(hills) > _MOST_CELLS and not surroundings.is_study:
        marked = thin(Masses(np.vstack([cells.points, hills]), cells.weights), _MOST_CELLS)
        cells, hills = (
            Masses(marked.points[:-1], marked.weights),
            marked.points[-1].astype(np.int32),
        )
    wanted = _MOST_PIECES if surroundings.is_study else min(max(_PIECES, count or 0), _MOST_PIECES)
    pieces = cut_pieces(cells, hills, wanted - 1)
    probed = pieces.gaussians.predict(surroundings.probes).reshape(surroundings.seen.shape)
    return Survey(cells, side**2 / 12, pieces, probed, surroundings)


def _flat_share(surroundings: ImageContext) -> float:
    """The share of probes whose four near neighbours have exactly their colour."""
    seen = surroundings.seen[:5]
    probes = surroundings.probes.reshape(-1, 6, seen.shape[1])
    alike = (probes[:, :5] == probes[:, :1]).all(axis=0) | ~seen
    return float((alike.all(axis=0) & seen[0]).sum() / max(1, seen[0].sum()))


def _wide_gap(points: np.ndarray) -> float:
    """The distance from a colour to the nearest other, where colours are sparse."""
    some = points[:, :: -(-(points.shape[1] ** 2) // _GAP_PAIRS), None]
    squared = np.square(some - points[:, None]).sum(axis=0)
    gaps = np.sort(np.where(squared > 0, squared, np.inf).min(axis=1))
    return float(np.sqrt(gaps[len(gaps) * 97 // 100]))


def classes_of(found: Survey, count: int | None, evidence: Evidence) -> np.ndarray:
    """Each piece's class, from 0."""
    pieces, k, is_study = found.pieces, len(found.pieces.hills), found.surroundings.is_study

    def measured(groups: np.ndarray) -> tuple[Moments, Cooccurrence]:
        contacts = cooccurrence_of(found.probed, found.surroundings.seen, groups)
        return moments(*found.cells, groups.take(pieces.labels), len(contacts.solid)), contacts

    apart, contacts = measured(np.arange(k))

    def joined(fewest: int, most: int, ceiling: float) -> np.ndarray:
        is_perceptual = found.surroundings.is_perceptual
        groups = describe(apart, pieces.hills, contacts, found.grain, is_perceptual)
        return join(groups, evidence, fewest, most, ceiling)

    classes = joined(1, _STUDY_CLASSES if is_study else k, CERTAIN)
    classes = dissolve_blends(*measured(classes), classes, pieces)
    if is_study:  # If these are too few, cutting them keeps the borders where they settled.
        return settle(found.cells, pieces, classes)
    return joined(count, count, np.inf) if count and count > classes.max() + 1 else classes
