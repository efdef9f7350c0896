"""Zarr arrays, and OME-Zarr images at their finest level."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from huecut.errors import HuecutError, import_extra
from huecut.io.read.options import ReadOptions
from huecut.io.read.source import (
    Samples,
    Source,
    array_header,
    choose_page,
    decoding,
    looks_channels_first,
)
from huecut.raster import Window

_BAND_AXES = {"c", "s", "band", "bands", "channel", "channels", "rgb"}


class ZarrSource(Source):
    def __init__(self, array: Any, axes: list[str] | None, options: ReadOptions) -> None:
        has_bands = axes is not None or options.bands is not None or array.shape[-1:] != (4,)
        axes = axes or _unnamed_axes(array.shape)
        self._array = array
        self._axes = [axes.index(name) for name in "yxc" if name in axes]
        others = [axis for axis in range(array.ndim) if axis not in self._axes]
        sizes = [array.shape[axis] for axis in others]
        page = np.unravel_index(choose_page(int(np.prod(sizes)), options.page), sizes)
        self._page = dict(zip(others, map(int, page), strict=True))
        shape = tuple(array.shape[axis] for axis in self._axes)
        self.header = array_header(shape, np.dtype(array.dtype), has_bands)
        no_data = array.attrs.get("nodata", array.attrs.get("_FillValue"))
        if isinstance(no_data, int | float):
            self.header = replace(self.header, no_data=no_data)
        self.chunk = array.chunks[self._axes[0]], array.chunks[self._axes[1]]

    def read(self, window: Window) -> Samples:
        wanted = dict(zip(self._axes, [*window.slices, slice(None)], strict=False)) | self._page
        with decoding():
            samples = self._array[tuple(wanted[axis] for axis in range(self._array.ndim))]
        return np.atleast_3d(samples.transpose(np.argsort(np.argsort(self._axes)))), None


def open_zarr(path: Path, options: ReadOptions) -> ZarrSource:
    zarr = import_extra("zarr", "large")
    node, names = zarr.open(path, mode="r"), None
    if isinstance(node, zarr.Group):
        pyramids = node.attrs.get("ome", node.attrs).get("multiscales")
        if not pyramids:
            raise HuecutError("this Zarr group is no OME-Zarr image: give the path of one array")
        node = node[pyramids[0]["datasets"][0]["path"]]
        names = pyramids[0].get("axes", "tczyx"[-node.ndim :])
        names = [axis["name"] if isinstance(axis, dict) else axis for axis in names]
    names = names or getattr(node.metadata, "dimension_names", None)
    names = [str(name).lower() for name in names or node.attrs.get("_ARRAY_DIMENSIONS", ())]
    axes = ["c" if name in _BAND_AXES else name for name in names]
    return ZarrSource(node, axes if {"y", "x"} <= set(axes) else None, options)


def _unnamed_axes(shape: tuple[int, ...]) -> list[str]:
    if len(shape) not in (2, 3):
        raise HuecutError(f"an array of shape {shape} needs its axes named, y and x among them")
    if looks_channels_first(shape):
        return list("cyx")
    return list("yxc"[: len(shape)])
