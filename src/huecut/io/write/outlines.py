"""A label image as polygons along its pixels' edges, valid in the sense of GEOS and QuPath."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from huecut.connectivity.runs import connected_components, encode, paint
from huecut.io.write.simplification import thin
from huecut.io.write.tables import full_shape
from huecut.labelling import Labelling, label_dtype
from huecut.measure.specks import Specks
from huecut.runtime.jit import kernel

_MOST_SPECKLED_LABELS = 2048  # absorbing specks compares every pair of labels


class Outlines(NamedTuple):
    """One polygon for each 4-connected piece, label 0 included, in order of label.

    Rings are closed, and a polygon's shell comes before its holes. With y pointing down, shells
    run anticlockwise on the screen.
    """

    points: np.ndarray  # (m, 2) integer x, y of pixel corners, at the file's full resolution
    rings: np.ndarray  # ring i is points[rings[i]:rings[i + 1]]
    polygons: np.ndarray  # polygon j is rings polygons[j]:polygons[j + 1]
    labels: np.ndarray  # label k is polygons labels[k]:labels[k + 1]

    def of_labels(self, first: int, stop: int) -> Outlines:
        """Those of a range of labels, which are then counted from 0."""
        labels = self.labels[first : stop + 1]
        polygons = self.polygons[labels[0] : labels[-1] + 1]
        rings = self.rings[polygons[0] : polygons[-1] + 1]
        points = self.points[rings[0] : rings[-1]]
        return Outlines(points, rings - rings[0], polygons - polygons[0], labels - labels[0])

    @property
    def sizes(self) -> np.ndarray:
        """How many points each label has."""
        return np.diff(self.rings[self.polygons[self.labels]])

    def joined(self, tokens: np.ndarray) -> Iterator[str]:
        """Each label's text, from an object array with a row of texts for each point."""
        for start, stop in pairwise(self.rings[self.polygons[self.labels]].tolist()):
            yield "".join(tokens[start:stop].ravel().tolist())


def outline(labelling: Labelling, simplify: float) -> Outlines:
    """`simplify` is in the file's own pixels. Simplified neighbours still share their borders."""
    count, factor = len(labelling.areas), labelling.provenance.reduction
    labels = _without_specks(labelling, round(min((simplify / factor) ** 2, labelling.labels.size)))
    return trace(labels, count, factor, full_shape(labelling), simplify)


def trace(
    labels: np.ndarray, count: int, factor: int, full_shape: tuple[int, int], simplify: float
) -> Outlines:
    """The outlines of labels 0..count, each pixel `factor` wide, cut to `full_shape`."""
    height, width = labels.shape
    pieces = np.zeros((height + 2, width + 2), np.int32)
    runs, classes = encode(labels.astype(label_dtype(count + 1)) + 1)  # Label 0 has pieces too.
    of_run = connected_components(runs, classes).of_run
    pieces[1:-1, 1:-1] = paint(runs, of_run, np.arange(1, len(of_run) + 1, dtype=np.int32))
    edges = 2 * (height + width) + 2 * sum(
        np.count_nonzero(values[1:] != values[:-1]) for values in (labels, labels.T)
    )
    # Room for the worst case; pages that the trace never touches cost nothing.
    points = np.empty((edges + edges // 4, 2), np.int32)
    found = np.empty((edges // 4, 3), np.int64)
    done = np.zeros(pieces.size, np.bool_)
    count_found = _trace(pieces.ravel(), width + 2, simplify > 0, done, points, found)
    seeds, starts, sizes = found[:count_found].T

    ring_pieces = pieces.ravel()[seeds]
    ring_labels = labels[seeds // (width + 2) - 1, seeds % (width + 2) - 1]
    order = np.lexsort((ring_pieces, ring_labels))  # stable, and a scan meets a shell first
    rings = np.concatenate([[0], sizes[order].cumsum()])
    shells = np.flatnonzero(np.diff(ring_pieces[order], prepend=0))
    moved = np.repeat(starts[order] - rings[:-1], sizes[order])
    moved += np.arange(len(moved))
    points = points.take(moved, axis=0)
    full_height, full_width = full_shape
    if simplify:
        xs = np.minimum(np.arange(width + 1.0) * factor, full_width)
        ys = np.minimum(np.arange(height + 1.0) * factor, full_height)
        points, rings = thin(points, rings, xs, ys, simplify)
    return Outlines(
        points if factor == 1 else np.minimum(points * factor, (full_width, full_height)),
        rings,
        np.append(shells, count_found),
        np.searchsorted(ring_labels[order][shells], np.arange(count + 2)),
    )


def _without_specks(labelling: Labelling, min_size: int) -> np.ndarray:
    """Pieces below the tolerance are most of a noisy image's points. No label vanishes whole."""
    labels, count = labelling.labels, len(labelling.areas)
    if min_size < 2 or not 1 < count <= _MOST_SPECKLED_LABELS:
        return labels
    cleaned = Specks(labelling.colors.T.astype(float), min_size).absorb(labels)
    while True:
        lost = np.append(False, labelling.areas > 0)
        lost[cleaned] = False
        if not lost.any():
            return cleaned
        cleaned = np.where(lost[labels], labels, cleaned)


@kernel
def _trace(
    pieces: np.ndarray,
    stride: int,
    junctions: bool,
    done: np.ndarray,
    points: np.ndarray,
    found: np.ndarray,
) -> int:
    """Walk every ring with its piece on the left; `found` gets its seed pixel, start and size.

    With `junctions`, a straight side also gets a point wherever the neighbour changes.
    """
    used = rings = 0
    for seed in range(stride, len(pieces) - stride):
        piece = pieces[seed]
        if piece == pieces[seed - 1] or piece == 0 or done[seed]:
            continue
        start, pixel = used, seed
        x, y, dx, dy = seed % stride - 1, seed // stride - 1, 0, 1  # down the seed's left side
        while True:
            if dy == 1:
                done[pixel] = True
            x, y = x + dx, y + dy
            ahead, right = dx + dy * stride, dx * stride - dy
            # Joining pixels that touch at a corner keeps every ring from touching itself.
            if pieces[pixel + ahead + right] == piece:
                pixel, dx, dy, keep = pixel + ahead + right, -dy, dx, True
            elif pieces[pixel + ahead] == piece:
                keep = junctions and pieces[pixel + right] != pieces[pixel + ahead + right]
                pixel += ahead
            else:
                dx, dy, keep = dy, -dx, True
            if keep:
                points[used, 0], points[used, 1] = x, y
                used += 1
            if pixel == seed and dy == 1:
                break
        points[used, 0], points[used, 1] = points[start, 0], points[start, 1]
        used += 1
        found[rings, 0], found[rings, 1], found[rings, 2] = seed, start, used - start
        rings += 1
    return rings


def number_texts(text: Callable[[int], str], values: np.ndarray) -> np.ndarray:
    """`text` of each integer, as an object array. Millions of points share a few thousand texts."""
    low, high = int(values.min()), int(values.max())
    if high - low >= len(values):
        return np.array([text(value) for value in values.tolist()], object)
    return np.array([text(value) for value in range(low, high + 1)], object)[values - low]
