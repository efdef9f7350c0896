"""`cutout`: part of an image on a clear ground."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from huecut.errors import check_choice
from huecut.io.read.options import READ_OPTIONS
from huecut.io.write.cutout import check_target, cutout_pixels, write_rgba


def cutout(
    image: Any,
    selection: Any,
    out: str | PathLike[str] | None = None,
    *,
    keep: Any = None,
    **options: Any,
) -> np.ndarray:
    """Cut a selection, or chosen classes or regions, out of an image.

    Opaque pixels are the image's own. The edge is as soft as it is in the image, and the
    background's colour is removed from it. Clear pixels keep nothing of the image.

    Parameters
    ----------
    image : path, Pillow image or array
        The image that the selection was made on.
    selection : (H, W) bool array, or a result
        A mask, such as `regions.select` gives; or a result of `cluster`, `segment` or `apply`.
    out : path, optional
        A .png file to write.
    keep : label or name, or a list of them
        With a result: the classes or regions to keep.
    **options
        How to read the image, as for `segment`. A result brings its own.

    Returns
    -------
    (H, W, 4) uint8 array
        Red, green, blue and opacity; the colours are not premultiplied.

    Examples
    --------
    >>> import huecut
    >>> flag = np.full((1, 5, 3), 255, np.uint8)
    >>> flag[:, 3:] = 255, 0, 0
    >>> cutout(flag, huecut.cluster(flag), keep=2)[0, 2:4].tolist()
    [[0, 0, 0, 0], [255, 0, 0, 255]]
    """
    for name in options:
        check_choice("an option of cutout", name, READ_OPTIONS)
    if out is not None:
        check_target(Path(out), image)
    rgba = cutout_pixels(image, selection, keep, **options)
    if out is not None:
        write_rgba(rgba, Path(out))
    return rgba
