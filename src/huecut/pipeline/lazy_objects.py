"""The label image of a Dask array's objects, painted only where it is computed."""

from itertools import accumulate

import dask
import dask.array
import numpy as np

from huecut.connectivity.runs import paint
from huecut.measure.objects.catalog import Catalog
from huecut.measure.objects.shapes import Shapes
from huecut.raster import Window


def lazy_labels(catalog: Catalog, chunks: tuple[tuple[int, ...], ...]) -> dask.array.Array:
    # A node for each group, so that a cluster's workers are sent only those that they paint.
    nodes = [
        dask.delayed((group.load(), group.labels.astype(catalog.dtype)), traverse=False)
        for group in catalog.groups
    ]

    def block(window: Window) -> dask.array.Array:
        groups = (nodes[index] for index in catalog.groups_in(window))
        task = dask.delayed(_paint)(tuple(window), catalog.dtype, *groups)
        return dask.array.from_delayed(task, window[2:], catalog.dtype)

    rows, columns = (list(zip(accumulate((0, *axis)), axis, strict=False)) for axis in chunks)
    return dask.array.block([[block(Window(y, x, h, w)) for x, w in columns] for y, h in rows])


def _paint(place: tuple, dtype: np.dtype, *groups: tuple[Shapes, np.ndarray]) -> np.ndarray:
    image = np.zeros(place[2:], dtype)
    for shapes, labels in groups:
        paint(*shapes.within(Window(*place)), labels, image)
    return image
