"""Three seeds that touch enclose a bit of ground. That is no hole, though a lesion in a leaf is."""

import numpy as np

from huecut.connectivity.graphs import distinct_pairs
from huecut.connectivity.runs import (
    Runs,
    coalesce,
    contacts,
    encode,
    in_raster_order,
    paint,
    pieces,
)
from huecut.measure.objects.shapes import Shapes
from huecut.measure.objects.splitting.clumps import Clumps
from huecut.measure.objects.splitting.ovals import AREA, are_ovals, excesses, moments_of
from huecut.raster import Window

_HOLE = 1  # the kind of a run in a hole; one of the class is 2
_TOO_SMALL_TO_TELL, _ROUND_EXCESS = 12, 0.06
_OVAL_SHARE = 0.3  # of the area round a gap; a leaf's lesions leave small oval islands by chance


def clumps_of(shapes: Shapes, is_of_class: np.ndarray | None) -> Clumps:
    """`is_of_class` covers `shapes.window`, and is false in holes; None if none were filled."""
    top, left, height, width = shapes.window
    origin = top - 1, left - 1
    runs = shapes.within(Window(*origin, height + 2, width + 2))[0]
    runs = runs.take(np.argsort(runs.starts))
    if is_of_class is not None:
        kinds = paint(runs, np.zeros(len(runs.starts), np.int32), np.full(1, _HOLE, np.uint8))
        kinds[1:-1, 1:-1] <<= is_of_class
        runs = _without_gaps(*encode(kinds), origin)
    return Clumps.of(runs, origin)


def _without_gaps(runs: Runs, kinds: np.ndarray, origin: tuple[int, int]) -> Runs:
    is_open = kinds == _HOLE
    if is_open.any():
        is_open[is_open] = _may_be_gap(runs.take(is_open), origin)
    if not is_open.any():
        return coalesce(runs)
    clump = pieces(runs, corners=True)[0]
    is_doubtful = np.isin(clump, clump[is_open])
    settled = _close_holes(runs.take(is_doubtful), is_open[is_doubtful], origin)
    return coalesce(in_raster_order([runs.take(~is_doubtful), settled])[0])


def _close_holes(runs: Runs, is_open: np.ndarray, origin: tuple[int, int]) -> Runs:
    """Split with the holes open. A gap then lies between three pieces, two of them ovals."""
    clumps, holes = Clumps.of(coalesce(runs.take(~is_open)), origin), runs.take(is_open)
    piece_of_run, (hole_of_run, hole_count) = clumps.pieces(), pieces(holes)
    piece_count = int(piece_of_run.max()) + 1
    runs, order = in_raster_order([clumps.basins.runs, holes])
    owners = np.append(piece_of_run, piece_count + hole_of_run)[order]
    ends = distinct_pairs(owners[contacts(runs)[0]])[0]
    piece, hole = (
        ends[(ends[:, 0] < piece_count) & (ends[:, 1] >= piece_count)] - (0, piece_count)
    ).T
    # A piece is judged with the holes filled that it alone surrounds.
    hosts = np.zeros(hole_count, np.int32)
    hosts[hole] = np.where(np.bincount(hole)[hole] == 1, piece, -1)
    filled = np.append(np.arange(piece_count), hosts)[owners]
    moments = moments_of(runs.take(filled >= 0), filled[filled >= 0], origin)[piece]
    is_oval, areas = are_ovals(moments), moments[:, AREA]
    is_gap = (np.bincount(hole) >= 3) & (np.bincount(hole, is_oval) >= 2)
    is_gap &= np.bincount(hole, areas * is_oval) > _OVAL_SHARE * np.bincount(hole, areas)
    return runs.take(~np.append(np.zeros(piece_count, np.bool_), is_gap)[owners])


def _may_be_gap(holes: Runs, origin: tuple[int, int]) -> np.ndarray:
    """For each run. The sides of a gap curve inwards, so one that is round is a hole."""
    of_run = pieces(holes)[0]
    moments = moments_of(holes, of_run, origin)
    return ((moments[:, AREA] < _TOO_SMALL_TO_TELL) | (excesses(moments) > _ROUND_EXCESS))[of_run]
