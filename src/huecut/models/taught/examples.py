"""Marked pixels with their features: a few thousand stand for all that were marked."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from huecut.features.multiscale import Pyramid
from huecut.io.read.marks import Marks
from huecut.raster import Raster, Window

_INSIDE = 4  # pixels from another class, from which a mark is not on a border


@dataclass(frozen=True, eq=False)
class Examples:
    """Each array has a row for each example."""

    values: np.ndarray  # the marked value, and later the cluster
    pixels: np.ndarray  # how many marked pixels it stands for
    images: np.ndarray
    places: np.ndarray  # (n, 2) row and column
    colors: np.ndarray  # (n, bands) uint8
    is_stroke: np.ndarray
    is_inside: np.ndarray  # whether no other mark is near
    features: np.ndarray  # (n, features, planes)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def pick_examples(marks: Marks, groups: list[np.ndarray], raster: Raster, count: int) -> Examples:
    """About `count` of the marked pixels, as many for each value. They have no features yet.

    `groups` has the flat indices of each value's pixels.
    """
    rng, each = np.random.default_rng(0), max(1, count // len(groups))
    picked = [group[_evenly(len(group), min(each, len(group)), rng)] for group in groups]
    sizes = [len(part) for part in picked]
    ys, xs = np.divmod(np.concatenate(picked), raster.shape[1])
    values, is_inside = marks.values[ys, xs], np.ones(len(ys), np.bool_)
    for down, right in (-_INSIDE, 0), (_INSIDE, 0), (0, -_INSIDE), (0, _INSIDE):
        near = (ys + down).clip(0, raster.shape[0] - 1), (xs + right).clip(0, raster.shape[1] - 1)
        differs = marks.values[near] != values
        for flags in marks.marked, raster.valid:
            differs &= True if flags is None else flags[near]
        is_inside &= ~differs
    return Examples(
        values=values.astype(np.int64),
        pixels=np.repeat(np.divide([len(group) for group in groups], sizes), sizes),
        images=np.zeros(len(ys), int),
        places=np.column_stack([ys, xs]),
        colors=raster.pixels[ys, xs],
        is_stroke=np.full(len(ys), marks.marked is not None),
        is_inside=is_inside,
        features=np.empty((len(ys), 0, 0), np.float32),
    )


def _evenly(length: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """One index at random from each of `count` equal parts of `range(length)`."""
    ends = np.arange(count + 1) * length // count
    return rng.integers(ends[:-1], ends[1:])


def features_of(examples: Examples, raster: Raster, mixing: np.ndarray) -> np.ndarray:
    ys, xs = np.ascontiguousarray(examples.places.T)
    return Pyramid(raster, Window(0, 0, *raster.shape), mixing).at(ys, xs)
