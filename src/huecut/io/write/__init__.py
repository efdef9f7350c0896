"""A labelling in the files that other tools open. Every write is atomic."""

from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from huecut.errors import HuecutError, check_choice, check_number

if TYPE_CHECKING:
    import numpy as np

    from huecut.labelling import Summary


class Format(NamedTuple):
    suffix: str  # follows the image's whole name: photo.jpg.labels.png
    writer: str  # module.function in this package, loaded on use so that --help stays quick
    options: tuple[str, ...] = ()  # which of `export`'s options the writer takes
    needs_labels: bool = True  # False: a Summary will do


FORMATS = {
    "png": Format(".labels.png", "labels.write_png"),
    "tiff": Format(".labels.tif", "labels.write_tiff"),
    "masks": Format(".masks", "labels.write_masks"),  # a folder
    "colors": Format(".colors.png", "pictures.write_mean_colors"),
    "borders": Format(".borders.jpg", "pictures.write_borders", ("image",)),
    "csv": Format(".table.csv", "tables.write_csv", ("pixel_size",), needs_labels=False),
    "json": Format(".table.json", "tables.write_json", ("pixel_size",), needs_labels=False),
    "palette": Format(".palette.png", "palettes.write_picture", needs_labels=False),
    "css": Format(".palette.css", "palettes.write_css", needs_labels=False),
    "gpl": Format(".palette.gpl", "palettes.write_gimp", needs_labels=False),
    "qupath": Format(".qupath.geojson", "geojson.write_qupath", ("simplify",)),
    "qgis": Format(".qgis.geojson", "geojson.write_qgis", ("simplify",)),
    "svg": Format(".svg", "svg.write_svg", ("simplify",)),
}
OBJECT_SUFFIXES = {  # photo.jpg.objects.png
    "png": ".objects.png",
    "tiff": ".objects.tif",
    "borders": ".objects.jpg",
    "csv": ".objects.csv",
    "json": ".objects.json",
    "svg": ".objects.svg",
    "qupath": ".objects.qupath.geojson",
    "qgis": ".objects.qgis.geojson",
}
ALL_SUFFIXES = (*(format.suffix for format in FORMATS.values()), *OBJECT_SUFFIXES.values())
_PLAIN_SUFFIXES = {
    ".png": "png",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".csv": "csv",
    ".json": "json",
    ".css": "css",
    ".gpl": "gpl",
    ".geojson": "qupath",
    ".svg": "svg",
}
# A cut-out needs a choice of labels, so it is not among the formats that batches and pages offer.
_ENDINGS = {format.suffix: name for name, format in FORMATS.items() if name != "svg"} | {
    ".labels.tiff": "tiff",
    ".borders.jpeg": "borders",
    ".borders.png": "borders",
    ".cutout.png": "cutout",
}


def check_export_options(pixel_size: float | None, simplify: float) -> None:
    if pixel_size is not None:
        check_number("pixel_size", pixel_size, 0, 1e100, above=True)
    check_number("simplify", simplify, 0, 1e6)


def export(
    labelling: Summary,
    format: str,
    path: str | PathLike[str],
    *,
    pixel_size: float | None = None,
    simplify: float = 0.0,
    image: np.ndarray | None = None,
) -> None:
    """Write `labelling` to `path` in one of `FORMATS`. For "masks", `path` is a folder.

    pixel_size: the side of one pixel in any unit; tables gain areas in that unit squared.
    simplify: how far, roughly and in pixels, outlines may move; specks under its square join
        a neighbour. At 0 outlines are exact.
    image: the (H, W, bands) uint8 pixels that "borders" draws on.
    """
    chosen = FORMATS[check_choice("format", format, FORMATS)]
    check_export_options(pixel_size, simplify)
    if chosen.needs_labels and not hasattr(labelling, "labels"):
        raise HuecutError(f"the {format} export needs a label image, not only its table")
    is_read = chosen.needs_labels or "pixel_size" in chosen.options  # for centroids and boxes
    if is_read and hasattr(labels := getattr(labelling, "labels", None), "dask"):
        labelling = replace(labelling, labels=labels.compute())  # type: ignore[call-arg, union-attr]
    given = {"pixel_size": pixel_size, "simplify": simplify, "image": image}
    _writer(chosen.writer)(labelling, Path(path), **{name: given[name] for name in chosen.options})


def _writer(name: str) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f"{__name__}.{module}"), function)


def save(
    labelling: Summary,
    path: str | PathLike[str],
    *,
    format: str | None = None,
    pixel_size: float | None = None,
    simplify: float = 0.0,
    image: Any = None,
    keep: Any = None,
) -> None:
    """`export` in the format that the file's ending names.

    A plain .png or .tif holds labels. A plain .geojson is for QGIS if the image is georeferenced,
    and otherwise for QuPath. A .cutout.png holds the pixels of `image` whose labels are to `keep`.
    """
    format = format or _format_named_by(Path(path), labelling)
    if format == "cutout":
        _writer("cutout.write_cutout")(labelling, Path(path), image=image, keep=keep)
    elif keep is not None:
        raise HuecutError(f"{path}: keep= is for a cut-out, whose name ends in .cutout.png")
    else:
        if image is not None:
            from huecut.io.write.labelled_image import file_of, pixels_to_draw_on, refuse_to_replace

            refuse_to_replace(file_of(image), Path(path), "the export")
            image = pixels_to_draw_on(labelling, image) if format == "borders" else None
        export(labelling, format, path, pixel_size=pixel_size, simplify=simplify, image=image)


def _format_named_by(path: Path, labelling: Summary) -> str:
    name, suffix = f".{path.name}".lower(), path.suffix.lower()
    for ending, format in _ENDINGS.items():
        if name.endswith(ending):
            return format
    # One of our words promises what the file holds. As a whole name, as in "palette.json" or
    # "masks.tif", it is the user's own word, unless raw labels would pass for a picture.
    stem, _, word = path.stem.lower().rpartition(".")
    meant = [ending for ending in _ENDINGS if ending.split(".")[1] == word]
    is_raw = _PLAIN_SUFFIXES.get(suffix) in ("png", "tiff") and word != "masks"
    if meant and (stem or is_raw):
        raise HuecutError(
            f"{path}: .{word} cannot be written as {suffix}; end the name in {' or '.join(meant)}"
        )
    if suffix == ".geojson" and labelling.provenance.georeference:
        return "qgis"
    if suffix not in _PLAIN_SUFFIXES:
        others = [e for e, format in _ENDINGS.items() if format not in _PLAIN_SUFFIXES.values()]
        raise HuecutError(
            f"{path}: the name must end in one of {', '.join([*_PLAIN_SUFFIXES, *others])}"
        )
    return _PLAIN_SUFFIXES[suffix]
