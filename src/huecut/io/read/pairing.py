"""From what a user gives `teach` to a list of images, each with its marks and its mask."""

import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from huecut.errors import HuecutError
from huecut.io.read.inputs import Input, find_inputs
from huecut.io.read.opening import is_zarr
from huecut.io.read.truth import TRUTH_SUFFIXES, Listing


class Paired(NamedTuple):
    image: Any
    marks: Any
    mask: Any


def pair_up(images: Any, marks: Any, are_strokes: bool, masks: Any) -> list[Paired]:
    """Each image with its marks, or None, and its mask."""
    is_one = getattr(images, "ndim", 4) != 4 or hasattr(images, "read")
    is_one |= isinstance(images, str) or not isinstance(images, Iterable)
    images = [images] if is_one else list(images)
    if not images:
        raise HuecutError("there are no images to teach from")
    what = "strokes" if are_strokes else "truth"
    if any(map(_is_folder, [*images, marks, masks])):
        if not all(isinstance(image, str | PathLike) for image in images):
            raise HuecutError("files in folders go by name, so the images must all be files")
        paths, say = list(map(Path, images)), logging.getLogger("huecut").warning
        found = find_inputs(paths, masks if _is_folder(masks) else None, say)
        if _is_folder(marks):
            found, marks = _named_alike(found, paths, Path(marks), are_strokes)
        for item in found:
            if item.problem:
                raise HuecutError(item.problem)
        images = [item.path for item in found]
        masks = [item.mask for item in found] if _is_folder(masks) else masks
    count = len(images)
    marks = [None] * count if marks is None else _listed(marks, count, what)
    masks = [masks] * count if _is_single(masks, count) else _listed(masks, count, "masks")
    return [Paired(*each) for each in zip(images, marks, masks, strict=True)]


def _is_folder(path: Any) -> bool:
    return isinstance(path, str | PathLike) and Path(path).is_dir() and not is_zarr(path)


def _is_single(marks: Any, count: int) -> bool:
    if hasattr(marks, "ndim"):  # Three axes are a stack, or one image's paint.
        return marks.ndim < 3 or (marks.ndim == 3 and len(marks) != count)
    return isinstance(marks, str) or hasattr(marks, "read") or not isinstance(marks, Iterable)


def _listed(marks: Any, count: int, what: str) -> list[Any]:
    if isinstance(marks, str | PathLike) and not Path(marks).exists():
        raise HuecutError(f"{marks}: there is no such file or folder")
    listed = [marks] if _is_single(marks, count) else list(marks)
    if len(listed) != count:
        raise HuecutError(
            f"there are {count} images, and {what} for {len(listed)}: "
            "give one or None for each image"
        )
    return listed


def _named_alike(
    inputs: list[Input], given: list[Path], folder: Path, are_strokes: bool
) -> tuple[list[Input], list[Path | None]]:
    """The inputs that are not themselves marks, and each one's file in the folder."""
    listing = Listing(folder, TRUTH_SUFFIXES)
    images, files = listing.images_and_truth()
    if not any(folder.samefile(path if path.is_dir() else path.parent) for path in given):
        files |= images
    inputs = [item for item in inputs if Path(item.path).resolve() not in files]
    matches: dict[Path, str] = {}
    marks: list[Path | None] = []
    for item in inputs:
        if item.problem or not Path(item.path).exists():
            raise HuecutError(item.problem or f"{item.path}: there is no such file or folder")
        try:
            marks.append(match := listing.match(Path(item.name), Path(item.path)))
        except HuecutError:
            if not are_strokes:
                raise
            marks.append(None)  # If several files fit, they are reported as unpaired.
            continue
        if (other := matches.setdefault(match.resolve(), item.path)) != item.path:
            raise HuecutError(f"{match} fits both {other} and {item.path}; mirror their folders")
    # A few images of a labelled set may be named; any other file left over is a slip.
    unpaired = sorted(files - matches.keys())
    if unpaired and (are_strokes or all(map(_is_folder, given))):
        more = f" (and {len(unpaired) - 1:,} more)" * (len(unpaired) > 1)
        raise HuecutError(
            f"{folder}: {unpaired[0].name}{more} pairs with none of the images; "
            "each image may have one file, of its own name"
        )
    return inputs, marks
