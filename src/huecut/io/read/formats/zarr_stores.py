"""Zarr arrays, xarray's among them, and OME-Zarr images at their finest level."""

import base64
import math
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from huecut.errors import HuecutError, import_extra
from huecut.io.read.formats.microscopy import PREVIEW, Facts, pixel_size, tints_of
from huecut.io.read.options import ReadOptions
from huecut.io.read.source import (
    Samples,
    Source,
    array_header,
    choose_page,
    decoding,
    looks_channels_first,
    takes_planes_as_bands,
)
from huecut.raster import Window

_AXES = {
    **dict.fromkeys(("s", "band", "bands", "channel", "channels", "rgb"), "c"),
    **dict.fromkeys(("lat", "latitude"), "y"),
    **dict.fromkeys(("lon", "longitude"), "x"),
}


class _Image(NamedTuple):
    array: Any
    axes: list[str] | None  # "y", "x", "c" and any others; None if they have no names
    facts: Facts = Facts()
    no_data: float | None = None


class ZarrSource(Source):
    def __init__(self, image: _Image, page: int, options: ReadOptions) -> None:
        self._array = array = image.array
        has_bands = image.axes is not None or options.bands is not None or array.shape[-1:] != (4,)
        self._axes, others = _split_axes(image, options)
        places = np.unravel_index(page, [array.shape[axis] for axis in others])
        self._page = dict(zip(others, map(int, places), strict=True))
        shape = tuple(array.shape[axis] for axis in self._axes)
        header, facts = array_header(shape, np.dtype(array.dtype), has_bands), image.facts
        self.header = replace(
            header,
            no_data=image.no_data,
            tints=facts.tints if len(facts.tints) == header.bands else None,
            pixel_size=facts.pixel_size,
        )
        self.chunk = array.chunks[self._axes[0]], array.chunks[self._axes[1]]

    def read(self, window: Window) -> Samples:
        wanted = dict(zip(self._axes, [*window.slices, slice(None)], strict=False)) | self._page
        with decoding():
            samples = self._array[tuple(wanted[axis] for axis in range(self._array.ndim))]
        return np.atleast_3d(samples.transpose(np.argsort(np.argsort(self._axes)))), None


def open_zarr(path: Path, options: ReadOptions) -> ZarrSource:
    zarr = import_extra("zarr", "large")
    node = zarr.open(path, mode="r")
    images = _images_in(node, path) if isinstance(node, zarr.Group) else [_plain(node)]
    counts = [
        math.prod(image.array.shape[axis] for axis in _split_axes(image, options)[1])
        for image in images
    ]
    page, index = choose_page(sum(counts), options.page), 0
    while page >= counts[index]:
        page, index = page - counts[index], index + 1
    return ZarrSource(images[index], page, options)


def _split_axes(image: _Image, options: ReadOptions) -> tuple[list[int], list[int]]:
    """The axes of rows, columns and any bands; and the others, which count pages."""
    shape = image.array.shape
    axes = image.axes or _unnamed_axes(shape)
    shown = [axes.index(name) for name in "yxc" if name in axes]
    stacked = [axis for axis in range(len(shape)) if axis not in shown and shape[axis] > 1]
    if stacked and math.prod(shape[axis] for axis in shown[2:]) == 1:
        shown = [*shown[:2], stacked[-1]] if takes_planes_as_bands(options) else shown
    return shown, [axis for axis in range(len(shape)) if axis not in shown]


def _images_in(group: Any, path: Path) -> list[_Image]:
    stated = group.attrs.get("ome", group.attrs)
    if stated.get("multiscales"):
        return [_ome_image(group, stated)]
    if "bioformats2raw.layout" in stated:  # Its images are the groups 0, 1 and so on.
        names, described = [], path / "OME" / "METADATA.ome.xml"
        if described.is_file():
            names = [
                each.get("Name", "") for each in ElementTree.parse(described).iterfind("{*}Image")
            ]
        images, index = [], 0
        while str(index) in group:
            member = group[str(index)]
            own = member.attrs.get("ome", member.attrs)
            name = names[index] if index < len(names) else own["multiscales"][0].get("name")
            images += [] if index and PREVIEW.fullmatch(name or "") else [_ome_image(member, own)]
            index += 1
        if images:
            return images
    pictures = [image for _, array in group.arrays() if (image := _plain(array)).axes]
    if len(pictures) != 1:  # xarray keeps one variable beside its coordinates.
        raise HuecutError("this Zarr group is no OME-Zarr image: give the path of one array")
    return pictures


def _ome_image(group: Any, stated: Any) -> _Image:
    pyramid = stated["multiscales"][0]
    finest = pyramid["datasets"][0]
    array, steps = group[finest["path"]], finest.get("coordinateTransformations", [])
    axes = pyramid.get("axes", "tczyx"[-array.ndim :])
    if systems := pyramid.get("coordinateSystems"):  # From 0.6, a level names the one it maps to.
        target = steps[0].get("output") if steps else None
        target = target.get("name") if isinstance(target, dict) else target
        axes = next((each for each in systems if each["name"] == target), systems[0])["axes"]
    else:
        steps = [*steps, *pyramid.get("coordinateTransformations", [])]
    axes = [axis if isinstance(axis, dict) else {"name": axis} for axis in axes]
    names = ["c" if axis.get("type") == "channel" else _name(axis["name"]) for axis in axes]
    if not {"y", "x"} <= set(names):
        names[-2:] = "yx"
    steps = [part for step in steps for part in step.get("transformations", [step])]
    scales = [step["scale"] for step in steps if "scale" in step]
    x, y = names.index("x"), names.index("y")
    sides = [math.prod(scale[axis] for scale in scales) if scales else None for axis in (x, y)]
    channels = stated.get("omero", {}).get("channels", [])
    colors = (bytes.fromhex(each.get("color", "FFFFFF").lstrip("#"))[:3] for each in channels)
    size = pixel_size(sides[0], sides[1], axes[x].get("unit"), axes[y].get("unit"))
    return _Image(array, names, Facts(tints_of(colors), None, size))


def _plain(array: Any) -> _Image:
    attrs = array.attrs
    names = getattr(array.metadata, "dimension_names", None) or attrs.get("_ARRAY_DIMENSIONS", ())
    axes = [_name(name) for name in names]
    # xarray keeps its fill value as the array's own in Zarr 2, and a float's as base64 in Zarr 3.
    fill = array.fill_value if "_ARRAY_DIMENSIONS" in attrs and "t" not in axes else None
    fill = attrs.get("nodata", attrs.get("_FillValue", fill))
    if isinstance(fill, str):
        is_packed = len(fill) == 12 and fill.endswith("=")
        fill = struct.unpack("<d", base64.b64decode(fill))[0] if is_packed else float(fill)
    no_data = None if fill is None or array.dtype.kind not in "uif" else float(fill)
    if no_data is not None and array.dtype.kind == "f":
        no_data = float(array.dtype.type(no_data))
    return _Image(array, axes if {"y", "x"} <= set(axes) else None, no_data=no_data)


def _name(axis: Any) -> str:
    return _AXES.get(name := str(axis).lower(), name)


def _unnamed_axes(shape: tuple[int, ...]) -> list[str]:
    if len(shape) not in (2, 3):
        raise HuecutError(f"an array of shape {shape} needs its axes named, y and x among them")
    if looks_channels_first(shape):
        return list("cyx")
    return list("yxc"[: len(shape)])
