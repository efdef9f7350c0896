"""`cluster` and `fit`: the colour classes of one image, and of many."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from os import PathLike
from typing import Any

import numpy as np

from huecut.api.census import Census, pool, take_census
from huecut.api.model import Model, by_falling_area, learn, model_of
from huecut.api.model_file import class_names
from huecut.api.result import Result
from huecut.api.settings import Settings
from huecut.color.typical import mean_colors
from huecut.errors import HuecutError
from huecut.io.read import inferred_scale, read_image
from huecut.labelling import label_dtype
from huecut.raster import Raster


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
) -> Result:
    """Split an image into colour classes, numbered by falling area.

    image: a path, a Pillow image, or an (H, W), (H, W, 3) or (H, W, 4) NumPy or Dask array.
    method: "auto", or a published one: "hcpc", "hc", "epch", "revbh", "svc", "meanshift".
    space: "hsvvv", "hsv", "lab", "luv" or "rgb"; None is the method's own.
    n_classes: exactly this many, unless the image has fewer colours.
    mask: (H, W), true where pixels count, or the path of such an image. The rest get label 0.
    min_size: patches of fewer pixels join the neighbour nearest in colour.
    smooth: each pixel takes the commonest class under a Gaussian of this sigma, in pixels.
    options: how to read the image (`value_range`, `bands`, `ignore`, `tolerance`, `orientation`,
        `page`, `max_pixels`), and the method's own (`bins=12`).

    >>> flag = np.zeros((2, 3, 3), np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> cluster(flag).labels.tolist()
    [[2, 1, 1], [2, 1, 1]]
    """
    general = {"method": method, "space": space, "n_classes": n_classes}
    settings = Settings.from_options(**general, min_size=min_size, smooth=smooth, **options)
    if hasattr(image, "dask"):
        from huecut.api.lazy import apply_to_array

        census = _census_of(image, settings, mask)
        result = apply_to_array(learn(census, settings), image, mask, census=census)
        return replace(result, far_share=None)
    return cluster_raster(read_image(image, settings.reading, mask), settings)


def cluster_raster(raster: Raster, settings: Settings) -> Result:
    census = take_census(raster, settings)
    if not len(census.counts):
        nothing = np.empty((0, 3), np.uint8)
        return Result(
            labels=np.zeros(raster.shape, np.uint8),
            areas=np.empty(0, np.int64),
            colors=nothing,
            palette=nothing,
            names=(),
            provenance=raster.provenance,
        )
    model = model_of(census, settings)
    table = model.cluster_labels.astype(label_dtype(len(model.names)))
    labels, tally = model.label_counted(raster, census.counts, table.take(model.known.clusters))
    if (np.diff(tally.totals[1:, 3]) > 0).any():
        model, tally = by_falling_area(before := model, tally)
        renumbered = np.zeros(len(tally.totals), labels.dtype)
        renumbered[before.cluster_labels] = model.cluster_labels
        labels = renumbered[labels]
    n = int(np.count_nonzero(tally.totals[1:, 3]))  # Cleaning may have absorbed whole classes.
    totals = tally.totals[1 : n + 1]
    return Result(
        labels=labels,
        areas=totals[:, 3].copy(),
        colors=mean_colors(totals, model.summary.colors[:n]),
        palette=model.summary.palette[:n].copy(),
        names=class_names({}, n),
        provenance=raster.provenance,
        model=model,
    )


def fit(
    images: Any,
    *,
    method: str = "auto",
    space: str | None = None,
    n_classes: int | None = None,
    masks: Any = None,
    **options: Any,
) -> Model:
    """Find one set of classes for an image, or for an iterable of any number of them.

    `masks` is one mask for one image, or an iterable with a mask or None for each. The other
    options are those of `cluster`. Images are read one at a time, and all on one scale: where data
    has to decide it, that of a list's brightest image, or of an iterator's first.
    """
    settings = Settings.from_options(method=method, space=space, n_classes=n_classes, **options)
    is_stack = getattr(images, "ndim", 0) == 4
    if not is_stack and (
        isinstance(images, str) or not isinstance(images, Iterable) or hasattr(images, "ndim")
    ):
        images, masks = [images], [masks]
    elif isinstance(masks, str | PathLike) or getattr(masks, "ndim", 0) == 2:
        masks = repeat(masks)
    masks = repeat(None) if masks is None else masks
    can_look_twice = isinstance(images, Sequence) and isinstance(masks, Sequence | repeat)
    if can_look_twice and len(images) > 1 and not settings.reading.value_range:
        settings = _on_the_widest_scale(zip(images, masks, strict=False), settings)
    return learn(pool(_censuses(images, masks, settings)), settings)


def _on_the_widest_scale(pairs: Iterable[tuple[Any, Any]], settings: Settings) -> Settings:
    scales = [
        scale
        for image, mask in pairs
        if isinstance(image, str | PathLike | np.ndarray)
        and (scale := inferred_scale(image, settings.reading, mask, None))
    ]
    if not scales:
        return settings
    widest = max(scales, key=lambda scale: scale.value_range)
    return replace(settings, reading=settings.reading.pinned_to(widest))


def _censuses(images: Iterable[Any], masks: Any, settings: Settings) -> Iterator[Census]:
    remaining, missing = iter(masks), object()
    for image in images:
        mask = next(remaining, missing)
        if mask is missing:
            raise HuecutError("there are fewer masks than images")
        census = _census_of(image, settings, mask)
        settings = replace(settings, reading=settings.reading.pinned_to(census.provenance))
        yield census
    if not isinstance(remaining, repeat) and next(remaining, missing) is not missing:
        raise HuecutError("there are more masks than images")


def _census_of(image: Any, settings: Settings, mask: Any) -> Census:
    if hasattr(image, "dask"):
        from huecut.api.lazy import census_of_array

        return census_of_array(image, settings, mask)
    if isinstance(image, str | PathLike):
        from huecut.api import large

        if large.is_large(image, settings.reading):
            return large.census_of(image, settings, mask)
    return take_census(read_image(image, settings.reading, mask), settings)
