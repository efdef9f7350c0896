"""What a taught model sees of a pixel: colour and texture round it, out to about 100 pixels.

Level n of the pyramid has a cell for 2**n pixels a side, and each feature is kept at its own level.
The fine levels are made a block at a time. The coarse ones need a wide margin, so they are made for
a whole region at once, from a small copy of it.

Saved models hold weights for these features, so a change to them needs a new kind of rule.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from huecut.features.light import log_sums
from huecut.features.pyramid import halve, halved_deviations, interpolate, local_means
from huecut.features.windows import aligned, cut, grown, intersection
from huecut.raster import Raster, Window
from huecut.runtime.threads import parallel_map


class Feature(NamedTuple):
    """One number for each plane of log light.

    The kinds are the "pixel" itself; the local "mean"; "detail", the root of how far the cells of
    a finer level stray from their means; and the "highest" and "lowest" fine mean nearby.
    """

    kind: str
    level: int
    of_level: int = 0  # the finer level


FEATURES = (
    *(Feature("pixel", 0), Feature("mean", 0)),
    *(Feature("mean", 1), Feature("detail", 1, 0)),
    *(Feature("mean", 2), Feature("detail", 2, 0), Feature("detail", 2, 1)),
    *(Feature("mean", 3), Feature("detail", 3, 2)),
    *(Feature("mean", 4), Feature("detail", 4, 2), Feature("detail", 4, 3)),
    *(Feature("highest", 4, 2), Feature("lowest", 4, 2)),
    Feature("mean", 5),
)
FINE, COARSE = range(3), range(3, 6)
FINE_CELL, COARSE_CELL = 16, 1 << COARSE[-1]  # the grids that their windows lie on
FINE_REACH, COARSE_REACH = 16, 96  # pixels that they read beyond a window on their grid
BLOCK, REGION = (512, 512), (2048, 2048)
_EXTREMES_REACH = 2  # cells
_STRIP_ROWS = 32


class Levels(NamedTuple):
    """A stack of features for each of some levels, all covering `window` of the image."""

    window: Window
    levels: range
    stacks: list[np.ndarray]

    def at(self, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
        """(n, features) at these pixels of the image."""
        ys, xs = ys - self.window.top, xs - self.window.left
        pairs = zip(self.stacks, self.levels, strict=True)
        return np.hstack([interpolate(stack, level, ys, xs) for stack, level in pairs])


@dataclass(frozen=True)
class Pyramid:
    """Of a raster that lies at `place` in its image. Windows and pixels are the image's."""

    raster: Raster
    place: Window
    mixing: np.ndarray

    def _sums(self, window: Window) -> np.ndarray:
        return log_sums(self.raster, self.mixing, window.within(self.place))

    def _around(self, window: Window, reach: int, cell: int) -> Window:
        return aligned(intersection(grown(window, reach), self.place), cell)

    def fine(self, block: Window) -> tuple[Levels, np.ndarray]:
        """Levels that are right within the block, and the sums of log light that they are of."""
        window = self._around(block, FINE_REACH, FINE_CELL)
        sums = self._sums(window)
        return Levels(window, FINE, _stacks(sums, 0, FINE)), sums

    def coarse(self, region: Window) -> Levels:
        window = self._around(region, COARSE_REACH, COARSE_CELL)
        strips = cut(window, (_STRIP_ROWS, window.width), COARSE_CELL)
        sums = np.concatenate(parallel_map(lambda part: halve(halve(self._sums(part))), strips), 1)
        return Levels(window, COARSE, _stacks(sums, 2, COARSE))

    def at(self, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
        """(n, len(FEATURES), planes) at a few pixels. Only their surroundings are read."""

        def measure(levels_of: Callable[[Window], Levels], size: tuple[int, int]) -> np.ndarray:
            parts = ys // size[0] * self.place.width + xs // size[1]
            order = np.argsort(parts, kind="stable")
            groups = np.split(order, np.flatnonzero(np.diff(parts[order])) + 1)

            def of_group(group: np.ndarray) -> np.ndarray:
                rows, columns = ys[group], xs[group]
                box = rows.min(), columns.min(), np.ptp(rows) + 1, np.ptp(columns) + 1
                return levels_of(Window(*map(int, box))).at(rows, columns)

            return np.concatenate(parallel_map(of_group, groups))[np.argsort(order)]

        fine = measure(lambda box: self.fine(box)[0], (256, 256))
        return np.hstack([fine, measure(self.coarse, REGION)]).reshape(len(ys), len(FEATURES), -1)


def _stacks(sums: np.ndarray, start: int, levels: range) -> list[np.ndarray]:
    """The features of `levels`, from the sums at level `start`."""
    stacks, extremes, details = [], {}, dict[int, np.ndarray]()
    for level in range(start, levels.stop):
        weights, planes = sums[0], sums[1:]
        wanted = [feature for feature in FEATURES if feature.level == level]
        stack = np.empty((len(wanted), *planes.shape), np.float32)
        mean = local_means(planes, weights, stack[wanted.index(Feature("mean", level))])
        if level not in levels:
            extremes = _extremes(mean, weights > 0)
        else:
            for (kind, _, finer), out in zip(wanted, stack, strict=True):
                if kind == "detail":
                    np.sqrt(local_means(details[finer], weights, out), out=out)
                elif kind != "mean":
                    out[:] = planes if kind == "pixel" else extremes[kind]
            stacks.append(stack.reshape(-1, *weights.shape))
        if level < levels[-1]:
            details = {finer: halve(detail) for finer, detail in details.items()}
            details[level], sums = halved_deviations(sums, mean), halve(sums)
    return stacks


def _extremes(mean: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    """Two levels up. They tell how bright the light is, however little of a class is near."""
    top = np.concatenate([mean, -mean])
    np.copyto(top, -np.inf, where=~counts)
    top = halve(halve(top, highest=True), highest=True)
    present = np.isfinite(top[0])
    for view in (top, top.swapaxes(1, 2)) * _EXTREMES_REACH:
        np.maximum(view[:, 1:], view[:, :-1], out=view[:, 1:])
        np.maximum(view[:, :-1], view[:, 1:], out=view[:, :-1])
    top = local_means(np.where(present, top, 0), present.astype(np.float32))
    return {"highest": top[: len(mean)], "lowest": -top[len(mean) :]}
