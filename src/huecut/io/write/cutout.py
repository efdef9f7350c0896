"""Cut-outs: an image's own pixels, clear outside a mask or outside chosen labels."""

from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from huecut.errors import HuecutError
from huecut.io.read.images import read_image
from huecut.io.read.options import ReadOptions
from huecut.io.write.labelled_image import file_of, read_labelled, refuse_to_replace
from huecut.io.write.pictures import write_photo
from huecut.labelling import Summary
from huecut.raster import shown_as_rgb
from huecut.regions.matting import cut_out

_NAMES_SHOWN = 12


def cutout_pixels(image: Any, selection: Any, keep: Any = None, **reading: Any) -> np.ndarray:
    """(H, W, 4) uint8 RGBA. `selection` is a mask, or a result with the labels to `keep`."""
    if isinstance(selection, Summary):
        mask, raster = _mask_of(selection, keep), read_labelled(selection, image, **reading)
        counted = np.asarray(selection.labels) > 0  # type: ignore[attr-defined]
    else:
        mask, counted = _checked_mask(selection, keep), None
        raster = read_image(image, ReadOptions(**reading))
    if raster.shape != mask.shape:
        (height, width), (tall, wide) = raster.shape, mask.shape
        raise HuecutError(f"the image is {width}x{height}, but the selection is {wide}x{tall}")
    valid = raster.valid
    if counted is not None and not counted.all():
        valid = counted if valid is None else counted & valid
    return cut_out(raster.provenance.true_colors(shown_as_rgb(raster.pixels)), mask, valid)


def write_cutout(labelling: Summary, path: Path, *, image: Any, keep: Any) -> None:
    if image is None:
        raise HuecutError("a cut-out needs image=, the image that was labelled")
    check_target(path, image)
    write_rgba(cutout_pixels(image, labelling, keep), path)


def write_rgba(rgba: np.ndarray, path: Path) -> None:
    write_photo(Image.fromarray(rgba), path, "PNG", compress_level=1)


def check_target(path: Path, image: Any) -> None:
    if path.suffix.lower() != ".png":
        raise HuecutError(f"{path}: a cut-out is a transparent PNG, so end the name in .png")
    refuse_to_replace(file_of(image), path, "the cut-out")


def _checked_mask(selection: Any, keep: Any) -> np.ndarray:
    if keep is not None:
        raise HuecutError("keep= chooses among a result's labels, and this selection is a mask")
    mask = np.asarray(selection)
    if mask.ndim != 2 or mask.dtype.kind not in "biuf":
        raise HuecutError("the selection must be an (H, W) mask, or a result with keep=")
    if mask.dtype != np.bool_ and not ((mask == 0) | (mask == mask.max(initial=0))).all():
        raise HuecutError("a mask holds 0 and one other value; for labels, give `labels == 3`")
    return mask != 0


def _mask_of(result: Summary, keep: Any) -> np.ndarray:
    if not hasattr(result, "labels"):
        raise HuecutError("a cut-out needs a label image, not only its table")
    several = isinstance(keep, Iterable) and not isinstance(keep, str)
    chosen = list(keep) if several else [keep]
    if keep is None or not chosen:
        raise HuecutError("a cut-out of a result needs keep=, the labels or names to keep")
    kept = np.zeros(len(result.names) + 1, np.bool_)
    kept[[_label_of(result.names, which) for which in chosen]] = True
    return kept[np.asarray(result.labels)]


def _label_of(names: tuple[str, ...], which: Any) -> int:
    if isinstance(which, str) and which in names:
        return names.index(which) + 1
    if isinstance(which, Integral) and not isinstance(which, bool) and 0 < int(which) <= len(names):
        return int(which)
    shown = ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)
    known = f"the labels are 1 to {len(names)}: {shown}" if names else "every pixel is left out"
    raise HuecutError(f"there is no {which!r} to keep; {known}")
