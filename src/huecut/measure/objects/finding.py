"""The 8-connected objects of some classes, with their holes filled, a tile at a time.

A gap is a 4-connected piece of whatever is not of those classes. It is a hole unless it reaches
the image's edge or a left-out pixel. Gaps and objects may both run across any number of tiles, so
a tile settles what lies wholly within it, and hands on what reaches a seam.
"""

from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import join
from huecut.connectivity.runs import Runs, coalesce, contacts, encode, in_raster_order, pieces
from huecut.measure.objects.shapes import Shapes
from huecut.raster import Window

_LEFT_OUT, _OTHER, _WANTED = 1, 2, 3


class Place(NamedTuple):
    """Where a tile lies."""

    window: Window
    image_shape: tuple[int, int]

    def reached_by(self, runs: Runs) -> tuple[np.ndarray, np.ndarray]:
        """Which of the tile's runs reach the image's edge, and which reach another tile."""
        (top, left, height, width), (image_height, image_width) = self
        rows, lefts = np.divmod(runs.starts, width)
        sides = rows == 0, rows == height - 1, lefts == 0, lefts + runs.lengths == width
        are_edges = top == 0, top + height == image_height, left == 0, left + width == image_width
        edge, seam = np.zeros((2, len(rows)), np.bool_)
        for reaches, is_edge in zip(sides, are_edges, strict=True):
            (edge if is_edge else seam)[reaches] = True
        return edge, seam

    def in_image(self, runs: Runs) -> Runs:
        rows, lefts = np.divmod(runs.starts, self.window.width)
        starts = (rows + self.window.top) * self.image_shape[1] + lefts + self.window.left
        return Runs(starts, starts + runs.lengths, self.image_shape)


class OpenGaps(NamedTuple):
    """A tile's gaps that reach a seam."""

    place: Place
    runs: Runs  # those at the seam, in the whole image
    gaps: np.ndarray  # each run's, numbered within the tile
    is_outside: np.ndarray  # for each run: whether the tile alone shows that its gap is no hole


class Gaps:
    """The gaps of one tile of class labels."""

    def __init__(self, labels: np.ndarray, wanted: list[int], place: Place) -> None:
        kinds = is_among(labels, wanted).view(np.uint8)
        kinds += np.uint8(_OTHER)
        if not labels.min():
            kinds -= labels == 0
        self._place, (self._runs, kinds) = place, encode(kinds)
        self._rows = np.flatnonzero(kinds != _WANTED)  # of `_runs`
        self._own = self._runs.take(self._rows)
        self._of_run, count = pieces(self._own)
        at_edge, self._at_seam = place.reached_by(self._own)
        self._is_outside = np.zeros(count, np.bool_)
        self._is_outside[self._of_run[at_edge | (kinds[self._rows] == _LEFT_OUT)]] = True

    def open(self) -> OpenGaps:
        gaps, runs = self._of_run[self._at_seam], self._own.take(self._at_seam)
        return OpenGaps(self._place, self._place.in_image(runs), gaps, self._is_outside[gaps])

    def filled(self, outside: np.ndarray | None) -> Runs:
        """The classes' runs and their holes. `outside` is this tile's from `settle_gaps`."""
        if outside is not None:
            self._is_outside[outside] = True
        is_kept = np.ones(len(self._runs.starts), np.bool_)
        is_kept[self._rows] = ~self._is_outside[self._of_run]
        return coalesce(self._runs.take(np.flatnonzero(is_kept)))


def is_among(labels: np.ndarray, wanted: list[int]) -> np.ndarray:
    """`np.isin`, which for a few small whole numbers is many times slower."""
    found = labels == wanted[0] if wanted else np.zeros(labels.shape, np.bool_)
    for label in wanted[1:]:
        found |= labels == label
    return found


def settle_gaps(tiles: list[OpenGaps]) -> dict[Window, np.ndarray]:
    """For each tile, those of its open gaps that are no holes."""
    runs, order = in_raster_order([tile.runs for tile in tiles])
    # A gap's runs in one tile are tied to the first of them.
    firsts, ties = np.cumsum([0, *(len(tile.gaps) for tile in tiles)]), []
    for first, tile in zip(firsts, tiles, strict=False):
        _, leaders, gaps = np.unique(tile.gaps, return_index=True, return_inverse=True)
        ties.append(first + np.column_stack([leaders[gaps], np.arange(len(gaps))]))
    pairs = np.concatenate([order[contacts(runs)[0]], *ties], dtype=np.int32)
    of_run, count, _ = join(pairs, len(order))
    is_outside = np.zeros(count, np.bool_)
    is_outside[of_run[np.concatenate([tile.is_outside for tile in tiles])]] = True
    parts = zip(tiles, np.split(is_outside[of_run], firsts[1:-1]), strict=True)
    return {tile.place.window: np.unique(tile.gaps[flags]) for tile, flags in parts}


def objects_of_tile(runs: Runs, place: Place) -> tuple[Shapes, Runs]:
    """The objects that lie wholly in the tile, and the runs of the rest, in the whole image."""
    of_run, count = pieces(runs, corners=True)
    is_open = np.zeros(count, np.bool_)
    is_open[of_run[place.reached_by(runs)[1]]] = True
    is_open = is_open[of_run]
    closed = Shapes.gather(runs.take(~is_open), of_run[~is_open], place.window[:2])
    return closed, place.in_image(runs.take(is_open))


def join_across_seams(parts: list[Runs]) -> Shapes:
    """The objects that every tile's open runs make up."""
    runs = coalesce(in_raster_order(parts)[0])
    return Shapes.gather(runs, pieces(runs, corners=True)[0])
