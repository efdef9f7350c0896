"""Classes of rasters too large for memory, with the labels written to a file."""

from os import PathLike
from pathlib import Path
from typing import Any

from huecut.api.model import Model
from huecut.labelling import Labelling, Summary
from huecut.models.settings import Settings
from huecut.pipeline.labels import apply_model, label_own_classes
from huecut.pipeline.output import StreamedToFile

type FilePath = str | PathLike[str]


def apply_to_file(
    model: Model, path: FilePath, labels_path: FilePath, mask: Any = None, client: Any = None
) -> tuple[Summary, Labelling]:
    """Label a TIFF or Zarr raster into a tiled TIFF, which keeps its georeference.

    Returns the table, and a preview of every `preview.provenance.reduction`-th label.
    `client` is a `distributed.Client`, whose workers must see the file.
    """
    image = StreamedToFile(path, model.settings.reading, mask, client, Path(labels_path))
    return image.with_preview(*apply_model(image, model)[:2])


def cluster_to_file(
    path: FilePath, labels_path: FilePath, mask: Any = None, client: Any = None, **options: Any
) -> tuple[Summary, Labelling]:
    """`apply_to_file` with the raster's own classes. `options` are those of `cluster`."""
    settings = Settings.from_options(**options)
    image = StreamedToFile(path, settings.reading, mask, client, Path(labels_path), may_narrow=True)
    return image.with_preview(*label_own_classes(image, Model, settings)[:2])
