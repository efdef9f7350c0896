"""Objects as runs of pixels, so that work on them follows their outlines, not the whole image."""

from typing import NamedTuple, Self

import numpy as np

from huecut.connectivity.runs import Runs, paint
from huecut.raster import Window


class Shapes(NamedTuple):
    """Whole objects. Each one's runs lie together, in raster order."""

    runs: np.ndarray  # (m, 3) int32 row, left and right (exclusive), in the whole image
    firsts: np.ndarray  # (n + 1,) int64: object i has runs[firsts[i]:firsts[i + 1]]

    @classmethod
    def gather(cls, runs: Runs, owners: np.ndarray, origin: tuple[int, int] = (0, 0)) -> Self:
        """An object for each distinct owner, from runs of a window with this top left corner."""
        order = np.argsort(owners, kind="stable")
        runs, placed = runs.take(order), np.empty((len(order), 3), np.int32)
        rows, lefts = np.divmod(runs.starts, runs.shape[1])
        placed[:, 0], placed[:, 1] = rows + origin[0], lefts + origin[1]
        placed[:, 2] = placed[:, 1] + runs.lengths
        sizes = np.bincount(owners)
        return cls(placed, np.append(0, sizes[sizes > 0].cumsum()))

    @property
    def size(self) -> int:
        """The number of objects."""
        return len(self.firsts) - 1

    @property
    def areas(self) -> np.ndarray:
        lengths = self.runs[:, 2] - self.runs[:, 1]
        return np.add.reduceat(lengths, self.firsts[:-1], dtype=np.int64)

    @property
    def boxes(self) -> np.ndarray:
        """(n, 4) left, top, right and bottom; the last two are exclusive."""
        (rows, lefts, rights), firsts = self.runs.T, self.firsts[:-1]
        left, right = np.minimum.reduceat(lefts, firsts), np.maximum.reduceat(rights, firsts)
        return np.column_stack([left, rows[firsts], right, rows[self.firsts[1:] - 1] + 1])

    @property
    def window(self) -> Window:
        """The box round them all."""
        rows, lefts, rights = self.runs.T
        top, left = int(rows.min()), int(lefts.min())
        return Window(top, left, int(rows.max()) + 1 - top, int(rights.max()) - left)

    def take(self, objects: np.ndarray) -> Shapes:
        """The objects with these indices, in that order."""
        sizes = np.diff(self.firsts)[objects]
        firsts = np.append(0, sizes.cumsum())
        moves = np.repeat(self.firsts[objects] - firsts[:-1], sizes)
        return Shapes(self.runs.take(moves + np.arange(len(moves)), axis=0), firsts)

    def within(self, window: Window) -> tuple[Runs, np.ndarray]:
        """The runs cut to a window and counted from its corner, object by object; and whose."""
        top, left, height, width = window
        rows = self.runs[:, 0].astype(np.int64) - top
        lefts, rights = (np.clip(self.runs[:, end] - left, 0, width) for end in (1, 2))
        inside = np.flatnonzero((rows >= 0) & (rows < height) & (lefts < rights))
        owners = np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.firsts))
        runs = Runs(rows * width + lefts, rows * width + rights, (height, width))
        return runs.take(inside), owners[inside]

    def painted(self, window: Window, dtype: np.dtype) -> np.ndarray:
        """A window in which object i is i + 1, and the rest 0."""
        return paint(*self.within(window), np.arange(1, self.size + 1, dtype=dtype))
