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

    The classes are this image's own. To give many images the same ones, use `fit`.

    Parameters
    ----------
    image : path, binary file, Pillow image, or NumPy or Dask array
        An array is (H, W) grey, (H, W, 3) RGB or (H, W, 4) RGBA. Any other number of channels
        needs `bands`.
    method : str
        "auto", or a published method: "hcpc", "hc", "epch", "revbh", "svc" or "meanshift".
    space : str, optional
        The colour space: "lab", "luv", "rgb", "hsv" or "hsvvv". By default, the method's own.
    n_classes : int, optional
        Exactly this many, unless the image has fewer colours. By default the method chooses.
    mask : (H, W) array or path, optional
        True where pixels count. The rest get label 0.
    min_size : int
        Patches of fewer pixels join the neighbour that is nearest in colour.
    smooth : float
        Each pixel takes the commonest class under a Gaussian of this sigma, in pixels.
    **options
        The method's own options, such as `bins=12`, and those that say how to read the image:

        - `value_range`: the stored values of black and white, such as `(0, 4095)`.
        - `bands`: which bands to read, counted from 1, or "all".
        - `channel_order`: "rgb"; "bgr" for OpenCV's arrays; or "stored", to disregard the colours
          that a file gives its bands.
        - `ignore`, `tolerance`: colours to leave out, and how far from them each channel may lie.
        - `orientation`: "upright" applies a photo's EXIF rotation, and "stored" does not.
        - `page`: which page or frame of a file that has several, counted from 1.
        - `max_pixels`: the largest image to read whole.

    Returns
    -------
    ClassResult
        (H, W) `labels`, their table, and the `model` that gives other images the same classes.

    Examples
    --------
    >>> flag = np.full((2, 4, 3), 255, np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> result = huecut.cluster(flag)
    >>> result.labels.tolist()
    [[2, 1, 1, 1], [2, 1, 1, 1]]
    >>> result.palette.tolist()
    [[255, 255, 255], [255, 0, 0]]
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
    """Find one set of colour classes for many images, so that a label means the same in each.

    Images are read one at a time, and on one scale that holds them all.

    Parameters
    ----------
    images : image, folder, (N, H, W, bands) array, or iterable of images and folders
        Each image is as `cluster` takes it. Folders are searched to any depth.
    method, space, n_classes
        As in `cluster`.
    masks : mask, iterable or folder, optional
        One (H, W) mask for all the images, a mask or None for each, or a folder of masks that are
        named like the images' files. Pixels count where their mask is true.
    **options
        The other options of `cluster`. With `page="all"`, each page of a file is an image.

    Returns
    -------
    Model
        Its classes are numbered by falling area in all the images together. It keeps the options.

    Examples
    --------
    >>> early, late = np.full((2, 4, 4, 3), (120, 80, 50), np.uint8)
    >>> early[:1] = late[:2] = 40, 160, 60
    >>> model = huecut.fit([early, late]).rename({1: "soil", 2: "leaf"})
    >>> [model.apply(image).shares.tolist() for image in (early, late)]
    [[0.75, 0.25], [0.5, 0.5]]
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
