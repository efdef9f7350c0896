"""Making a study from images and the methods to compare on them."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import huecut
from huecut.clustering.methods import METHODS
from huecut.errors import HuecutError, check_choice
from huecut.io.read.images import read_label_image
from huecut.io.read.inputs import Input
from huecut.io.read.options import ReadOptions
from huecut.io.read.source import naming
from huecut.io.read.truth import Listing
from huecut.io.write.text import printable
from huecut.models.settings import Settings
from huecut.pipeline.reduction import read_reduced
from huecut.raster import Raster
from huecut.web.rating.database import DrawnImage, write_study
from huecut.web.rating.drawing import Canvas
from huecut.web.rating.measures import COMPARABLE

Contender = Callable[[Input, Raster], np.ndarray]  # an image's labels
REGIONS = "segment"


def own_method(method: str, options: Mapping[str, Any]) -> Contender:
    """`huecut.segment` or a method of `huecut.cluster`, with that call's keywords."""
    if check_choice("method", method, [*METHODS, REGIONS]) == REGIONS:
        for name in options:
            check_choice(f"an option of {REGIONS}", name, ("n_regions", "detail"))
        return lambda _, raster: huecut.segment(raster, **options).labels
    if Settings.from_options(**{**options, "method": method}).reading != ReadOptions():
        raise HuecutError("every method sees the same pixels: give reading options as flags")
    return lambda _, raster: huecut.cluster(raster, **{**options, "method": method}).labels


def label_folder(folder: Path, inputs: Iterable[Input]) -> Contender:
    """Label images made by any tool, named like the images. All are found before any is read."""
    files = _label_files(folder, inputs)

    def read(item: Input, raster: Raster) -> np.ndarray:
        labels = read_label_image(files[item.name])
        if labels.shape != raster.shape:
            turned = labels.shape[::-1] == raster.shape and raster.provenance.orientation != 1
            raise HuecutError(
                f"{files[item.name]} is {labels.shape[1]} x {labels.shape[0]} pixels, and the "
                f"image is {raster.shape[1]} x {raster.shape[0]}"
                + (": it has an EXIF rotation, so try --orientation stored" if turned else "")
            )
        return labels

    return read


def _label_files(folder: Path, inputs: Iterable[Input]) -> dict[str, Path]:
    listing = Listing(folder)
    owners: dict[Path, str] = {}
    for item in inputs:
        found = listing.match(Path(item.name))
        if owners.setdefault(found, item.name) != item.name:
            raise HuecutError(f"{found} fits both {owners[found]} and {item.name}")
    return {name: path for path, name in owners.items()}


def create_study(
    path: Path,
    inputs: Iterable[Input],
    contenders: Mapping[str, Contender],
    *,
    title: str,
    reading: ReadOptions,
) -> None:
    """Run every contender on every image, and keep the pictures in a new study at `path`."""
    if len(contenders) < 2:
        raise HuecutError("a study compares at least two methods: give --method or --labels again")
    if COMPARABLE in contenders:
        raise HuecutError(f"{COMPARABLE!r} names a tie in the report; use --labels NAME=DIR")

    def drawn(item: Input) -> DrawnImage:
        if item.problem:
            raise HuecutError(item.problem)
        with naming(item.path):
            raster = read_reduced(item.path, reading)
            canvas = Canvas(raster)
            results = [canvas.result(labels(item, raster)) for labels in contenders.values()]
        return DrawnImage(printable(item.name), canvas.photo(), results)

    write_study(path, printable(title), list(map(printable, contenders)), map(drawn, inputs))
