"""`cluster` and `fit`: the colour classes of one image, and of many."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import attrgetter
from os import PathLike
from typing import Any

import numpy as np

from huecut.api.model import ClassResult, Model
from huecut.errors import HuecutError
from huecut.models.fitting import fit_study
from huecut.models.histogram import Histogram, pool
from huecut.models.settings import Settings
from huecut.pipeline.labels import label_own_classes, take_histogram
from huecut.pipeline.sources import inferred_scale, open_image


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
    options: how to read the image (`value_range`, `bands`, `ignore`, `tolerance`, `orientation`,
        `page`, `max_pixels`), and the method's own (`bins=12`).

    >>> flag = np.zeros((2, 3, 3), np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> cluster(flag).labels.tolist()
    [[2, 1, 1], [2, 1, 1]]
    """
    general = {"method": method, "space": space, "n_classes": n_classes}
    settings = Settings.from_options(**general, min_size=min_size, smooth=smooth, **options)
    source = open_image(image, settings.reading, mask)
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
    return fit_study(Model, pool(_histograms(images, masks, settings)), settings)


def _on_the_widest_scale(pairs: Iterable[tuple[Any, Any]], settings: Settings) -> Settings:
    scales = [
        scale
        for image, mask in pairs
        if isinstance(image, str | PathLike | np.ndarray)
        and (scale := inferred_scale(image, settings.reading, mask))
    ]
    return settings.pinned_to(max(scales, key=attrgetter("value_range"))) if scales else settings


def _histograms(images: Iterable[Any], masks: Any, settings: Settings) -> Iterator[Histogram]:
    remaining, missing = iter(masks), object()
    for image in images:
        mask = next(remaining, missing)
        if mask is missing:
            raise HuecutError("there are fewer masks than images")
        histogram = take_histogram(open_image(image, settings.reading, mask, stream=True), settings)
        settings = settings.pinned_to(histogram.provenance)
        yield histogram
    if not isinstance(remaining, repeat) and next(remaining, missing) is not missing:
        raise HuecutError("there are more masks than images")
