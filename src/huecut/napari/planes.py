"""From napari's layers to the flat images that huecut reads, and from its labels back to layers."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from napari.layers import Image, Labels

from huecut import HuecutError

MOST_PIXELS = 64_000_000  # in a plane that is read whole from a pyramid or a lazy array


class Planes:
    """The planes of an image layer that a job works on. They span the layer's last two axes.

    It is made on the window's thread and reads no pixel until it is iterated over.

    Parameters
    ----------
    layer : Image
    point : sequence of float, optional
        A position in the viewer, to take only the plane that is shown there.
    """

    def __init__(self, layer: Image, point: Sequence[float] | None = None) -> None:
        self.name = layer.name
        self.is_stopped: Callable[[], bool] = lambda: False  # asked before each plane
        levels = list(layer.data) if layer.multiscale else [layer.data]
        shapes = [np.array(level.shape[: layer.ndim]) for level in levels]
        areas = [math.prod(shape[-2:].tolist()) for shape in shapes]
        level = 0
        self._step = 1
        if not isinstance(levels[0], np.ndarray):
            level = next((i for i, area in enumerate(areas) if area <= MOST_PIXELS), -1)
            self._step = math.ceil(math.sqrt(areas[level] / MOST_PIXELS))
        self._data, shape = levels[level], shapes[level]

        # Index i of the labels lies at the layer's full-resolution index `start + factors * i`.
        factors = shapes[0] / shape
        start = (factors - 1) / 2
        self._first = np.zeros(layer.ndim - 2, int)
        if point is not None:
            shown = ((layer.world_to_data(point) - start) / factors)[:-2]
            self._first = np.rint(shown).astype(int).clip(0, shape[:-2] - 1)
            start[:-2] += self._first * factors[:-2]
            shape[:-2] = 1
        factors[-2:] *= self._step
        shape[-2:] = -(-shape[-2:] // self._step)
        self.shape, self.reduction = tuple(shape.tolist()), float(factors[-1])

        self.to_world = _matrix(lambda i: layer.data_to_world(start + factors * i), layer.ndim)
        self.placement = {
            "scale": layer.scale * factors,
            "translate": layer.affine.inverse(self.to_world[:-1, -1]),
            "rotate": layer.rotate,
            "shear": layer.shear,
            "affine": layer.affine.affine_matrix,
            "units": layer.units,
            "axis_labels": layer.axis_labels,
        }

    @property
    def indices(self) -> list[tuple[int, ...]]:
        """Each plane's place along the image's leading axes."""
        return [tuple((self._first + index).tolist()) for index in np.ndindex(self.shape[:-2])]

    @property
    def pixel_size(self) -> float | None:
        """A pixel's side in the layer's units, if it is square and not just 1."""
        height, width = np.linalg.norm(self.to_world[:-1, -3:-1], axis=0).tolist()
        side = math.sqrt(height * width)
        is_square = math.isclose(height, width, rel_tol=0.01)
        return side if is_square and not math.isclose(side, 1) else None

    def __len__(self) -> int:
        return math.prod(self.shape[:-2])

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.plane, self.indices)

    def plane(self, index: tuple[int, ...]) -> np.ndarray:
        if self.is_stopped():
            raise HuecutError("stopped")
        spaced = slice(None, None, self._step)
        return np.asarray(self._data[(*index, spaced, spaced)])


class Strokes:
    """A Labels layer as it lies over some planes, whatever its own size, scale and position."""

    def __init__(self, layer: Labels, planes: Planes, point: Sequence[float]) -> None:
        if layer.ndim > len(planes.shape):
            raise HuecutError(f"{layer.name} has more axes than {planes.name}: press New strokes")
        self._data = layer.data[0] if layer.multiscale else layer.data
        self._planes = planes
        self._from_planes = _matrix(
            lambda i: layer.world_to_data((planes.to_world @ [*i, 1])[:-1]), len(planes.shape)
        )
        # Strokes with fewer axes show on many planes, but were meant for the one on show.
        count = len(planes.shape)
        shown = np.linalg.solve(planes.to_world, [*point[-count:], 1])[: count - layer.ndim]
        self._shown = tuple(np.rint(shown).astype(int).tolist())

    def marked(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each plane that has strokes on it, and those strokes at its size."""
        from scipy.ndimage import affine_transform

        for index in self._planes.indices:
            corner = self._from_planes @ [*index, 0, 0, 1]
            page = np.rint(corner[:-3]).astype(int)
            is_inside = (page >= 0).all() and (page < self._data.shape[:-2]).all()
            if not is_inside or index[: len(self._shown)] != self._shown:
                continue
            paint = np.asarray(self._data[tuple(page.tolist())])
            if not paint.any():
                continue
            matrix, shape = self._from_planes[-3:-1, -3:-1], self._planes.shape[-2:]
            paint = affine_transform(
                paint, matrix, corner[-3:-1], shape, order=0, mode="grid-constant"
            )
            if paint.any():
                yield self._planes.plane(index), paint


def _matrix(transform: Callable[[np.ndarray], Any], ndim: int) -> np.ndarray:
    """The homogeneous matrix of an affine function of `ndim` coordinates."""
    origin = np.array(transform(np.zeros(ndim)))
    columns = [np.array(transform(axis)) - origin for axis in np.eye(ndim)]
    return np.vstack([np.column_stack([*columns, origin]), np.eye(ndim + 1)[-1]])
