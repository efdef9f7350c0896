"""`cluster` and `fit`: the colour classes of one image, and of many."""

import logging
from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

from huecut.api.model import ClassResult, Model
from huecut.errors import HuecutError
from huecut.io.read.inputs import find_inputs
from huecut.io.read.opening import count_pages, is_zarr, name_of
from huecut.io.read.options import ReadOptions, without_all_pages
from huecut.io.read.source import naming
from huecut.models.fitting import fit_study
from huecut.models.histogram import pool
from huecut.models.settings import Settings
from huecut.pipeline.labels import label_own_classes, take_histogram
from huecut.pipeline.scales import Study, rereadable
from huecut.pipeline.sources import open_image


def cluster(
    image: Any,
    *,
    method: str = "auto",
    space: str | None = None,
    n_classes: int | None = None,
    mask: Any = None,
    min_size: int = 0,
    smooth: float = 0,
    **options: Any,
) -> ClassResult:
    """Split an image into colour classes, numbered by falling area.

    image: a path, a Pillow image, or an (H, W), (H, W, 3) or (H, W, 4) NumPy or Dask array.
    method: "auto", or a published one: "hcpc", "hc", "epch", "revbh", "svc", "meanshift".
    space: "hsvvv", "hsv", "lab", "luv" or "rgb"; None is the method's own.
    n_classes: exactly this many, unless the image has fewer colours.
    mask: (H, W), true where pixels count, or the path of such an image. The rest get label 0.
    min_size: patches of fewer pixels join the neighbour nearest in colour.
    smooth: each pixel takes the commonest class under a Gaussian of this sigma, in pixels.
    options: how to read the image (`value_range`, `bands`, `channel_order`, `ignore`, `tolerance`,
        `orientation`, `page`, `max_pixels`), and the method's own (`bins=12`).

    >>> import numpy as np
    >>> flag = np.zeros((2, 3, 3), np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> cluster(flag).labels.tolist()
    [[2, 1, 1], [2, 1, 1]]
    """
    general = {"method": method, "space": space, "n_classes": n_classes}
    settings = Settings.from_options(**general, min_size=min_size, smooth=smooth, **options)
    source = open_image(image, settings.reading, mask, may_narrow=True)
    return ClassResult.of(label_own_classes(source, Model, settings))


def fit(
    images: Any,
    *,
    method: str = "auto",
    space: str | None = None,
    n_classes: int | None = None,
    masks: Any = None,
    **options: Any,
) -> Model:
    """Find one set of classes for an image, a folder, or an iterable of any number of them.

    `masks` is one mask for all, an iterable with a mask or None for each, or a folder of masks
    named like the files. With `page="all"`, each page of a file is an image. The other options are
    those of `cluster`. Images are read one at a time, and on one scale that holds them all.
    """
    options, all_pages = without_all_pages(options)
    settings = Settings.from_options(method=method, space=space, n_classes=n_classes, **options)
    study = open_study(images, masks, settings.reading, all_pages)
    histogram = pool(take_histogram(image, settings) for _, image in study)
    return fit_study(Model, histogram, replace(settings, reading=study.reading))


def open_study(images: Any, masks: Any, reading: ReadOptions, all_pages: bool = False) -> Study:
    """The images and masks that `fit` takes."""
    is_stack = getattr(images, "ndim", 0) == 4
    is_one = isinstance(images, str) or not isinstance(images, Iterable)
    if not is_stack and (is_one or hasattr(images, "ndim") or hasattr(images, "read")):
        images, masks = [images], masks if _is_folder(masks) else [masks]
    pairs = _named_alike(images, masks) if _is_folder(masks) else _in_step(images, masks)

    def pages() -> Iterator[tuple[Any, Any, int | None]]:
        for image, mask in pairs:
            if not all_pages:
                yield image, mask, None
                continue
            image = rereadable(image)
            with naming(name_of(image)):
                count = count_pages(image, reading)
            yield from ((image, mask, page) for page in range(1, count + 1))

    return Study(pages(), reading, can_keep=isinstance(images, Sized))


def _is_folder(path: Any) -> bool:
    return isinstance(path, str | PathLike) and Path(path).is_dir() and not is_zarr(path)


def _named_alike(paths: Iterable[Any], masks: Any = None) -> Iterator[tuple[Any, Any]]:
    paths = list(paths)
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise HuecutError("a folder of masks goes by name, so the images must be files")
    for item in find_inputs(paths, masks, logging.getLogger("huecut").warning):
        if item.problem:
            raise HuecutError(item.problem)
        yield item.path, item.mask


def _in_step(images: Iterable[Any], masks: Any) -> Iterator[tuple[Any, Any]]:
    is_one = masks is None or isinstance(masks, str | PathLike) or getattr(masks, "ndim", 0) == 2
    remaining, missing = repeat(masks) if is_one else iter(masks), object()
    for image in images:
        mask = next(remaining, missing)
        if mask is missing:
            raise HuecutError("there are fewer masks than images")
        for each, _ in _named_alike([image]) if _is_folder(image) else [(image, None)]:
            yield each, mask
    if not isinstance(remaining, repeat) and next(remaining, missing) is not missing:
        raise HuecutError("there are more masks than images")
