"""`min_size`: each smaller 4-connected patch joins the neighbour that is nearest in colour.

Touching pairs are taken by rising distance, then in raster order, and join if either is still too
small; the larger keeps its class. Such joins can chain across any distance, so no margin is wide
enough for a tile. A tile therefore settles what it can, and leaves the rest to `settle_seams`.
"""

from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import join
from huecut.connectivity.runs import Runs, connected_components, contacts, encode, paint
from huecut.connectivity.union_find import find_root
from huecut.raster import Window
from huecut.runtime.jit import kernel


class Seam(NamedTuple):
    """The runs of a tile whose fate other tiles may decide, and the runs that touch those."""

    window: Window
    starts: np.ndarray  # in the flattened image
    lengths: np.ndarray
    classes: np.ndarray
    groups: np.ndarray  # what each has joined so far, numbered within the tile
    group_sizes: np.ndarray
    group_classes: np.ndarray


class Specks:
    """`positions` is (D, n): where each class lies. A speck that touches only label 0 stays."""

    def __init__(self, positions: np.ndarray, min_size: int) -> None:
        gaps = np.linalg.norm(positions[:, :, None] - positions[:, None], axis=0)
        self._steps = np.pad(gaps * (65535 / gaps.max(initial=1e-9)), (1, 0)).astype(np.uint16)
        self._min_size = min_size
        self._settled: dict[Window, tuple[np.ndarray, np.ndarray]] = {}

    def absorb(self, labels: np.ndarray, window: Window | None = None) -> np.ndarray:
        """Clean a whole image, or after `settle_seams` the tile at `window`."""
        runs, classes = encode(labels)
        patches = connected_components(runs, classes)
        roots = self._join(patches.touching, patches.labels, patches.areas)
        classes = patches.labels.astype(labels.dtype)[roots][patches.of_run]
        if window in self._settled:
            starts, settled = self._settled[window]
            classes[np.searchsorted(runs.starts, starts)] = settled
        return paint(runs, np.arange(len(classes), dtype=np.int32), classes)

    def seam(self, labels: np.ndarray, window: Window, image_width: int) -> Seam:
        runs, classes = encode(labels)
        of_run, patch_classes, sizes, touching = connected_components(runs, classes)
        y, x = np.divmod(runs.starts, window.width)
        kept = (y == 0) | (y == window.height - 1) | (x == 0) | (runs.stops % window.width == 0)
        is_open = np.zeros(len(sizes), np.bool_)
        is_open[of_run[kept]] = True
        is_open &= sizes < self._min_size
        roots = self._join(touching, patch_classes, sizes, is_open)[of_run]
        pairs = contacts(runs)[0]
        kept[pairs[is_open[roots[pairs]].any(axis=1)]] = True
        used, groups = np.unique(roots[kept], return_inverse=True)
        starts = (y[kept] + window.top) * image_width + x[kept] + window.left
        lengths = runs.lengths[kept]
        return Seam(
            window, starts, lengths, classes[kept], groups, sizes[used], patch_classes[used]
        )

    def settle_seams(self, seams: list[Seam], image_shape: tuple[int, int]) -> None:
        """Finish the joins that every tile's `seam` left open, as in the whole image."""
        firsts = np.cumsum([0, *(len(seam.group_sizes) for seam in seams)])
        seams = [s._replace(groups=s.groups + i) for s, i in zip(seams, firsts, strict=False)]
        columns = zip(*(seam[1:] for seam in seams), strict=True)
        starts, lengths, classes, groups, sizes, group_classes = map(np.concatenate, columns)
        order = np.argsort(starts)
        starts, stops, classes = starts[order], (starts + lengths)[order], classes[order]
        groups = groups[order].astype(np.int32)
        pairs = contacts(Runs(starts, stops, image_shape))[0]
        alike = classes[pairs[:, 0]] == classes[pairs[:, 1]]
        beside = np.equal(*(starts // image_shape[1])[pairs.T])
        patches, count, _ = join(groups[pairs[alike]], len(sizes))
        patch_classes = np.empty(count, np.int32)
        patch_classes[patches] = group_classes
        # A run that a seam cut in two meets its left neighbour after all those above it.
        uncut = join(pairs[alike & beside], len(starts))[0]
        pairs = pairs[np.lexsort((beside, uncut[pairs[:, 1]]))]
        of_run, sizes = patches[groups], np.bincount(patches, sizes)
        roots = self._join(pairs, classes, sizes, patches=of_run)
        for seam in seams:
            y, x = np.divmod(seam.starts, image_shape[1])
            own = (y - seam.window.top) * seam.window.width + x - seam.window.left
            self._settled[seam.window] = own, patch_classes[roots[patches[seam.groups]]]

    def _join(
        self,
        pairs: np.ndarray,
        classes: np.ndarray,
        sizes: np.ndarray,
        is_open: np.ndarray | None = None,
        patches: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each patch's root. `pairs` and `classes` are of patches, or of runs in `patches`."""
        ends = pairs if patches is None else patches[pairs]
        is_small = (sizes < self._min_size).take(ends)
        wanted = np.flatnonzero(is_small[:, 0] | is_small[:, 1])
        steps = self._steps[tuple(classes.take(pairs.take(wanted, axis=0)).T)]
        ends = ends.take(wanted[np.argsort(steps, kind="stable")], axis=0)
        roots = np.arange(len(sizes), dtype=np.int32)
        is_open = np.zeros(len(sizes), np.bool_) if is_open is None else is_open
        _absorb(ends, self._min_size, roots, sizes, is_open)
        return roots


@kernel
def _absorb(
    pairs: np.ndarray, min_size: int, parents: np.ndarray, sizes: np.ndarray, is_open: np.ndarray
) -> None:
    """A speck that meets an open one becomes open too, and waits."""
    for pair in range(len(pairs)):
        one, other = find_root(parents, pairs[pair, 0]), find_root(parents, pairs[pair, 1])
        if is_open[one] or is_open[other]:
            is_open[one], is_open[other] = sizes[one] < min_size, sizes[other] < min_size
        elif one != other and min(sizes[one], sizes[other]) < min_size:
            if sizes[one] < sizes[other]:
                one, other = other, one
            parents[other] = one
            sizes[one] += sizes[other]
    for patch in range(len(parents)):
        parents[patch] = find_root(parents, patch)
