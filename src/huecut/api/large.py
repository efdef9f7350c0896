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
    """Label a raster of any size with a model, block by block, and write the labels to a file.

    Parameters
    ----------
    model : Model
        From `fit`, `teach` or `load_model`.
    path : str or Path
        A tiled or striped TIFF, or a Zarr store.
    labels_path : str or Path
        The .tif file to write. It is tiled and compressed, and keeps the raster's georeference.
    mask : (H, W) array or path, optional
        True where pixels count. The rest get label 0.
    client : distributed.Client, optional
        A Dask cluster to work on. Its workers must see the raster at the same path.

    Returns
    -------
    summary : Summary
        The classes' table in the whole raster.
    preview : Labelling
        The labels of every `preview.provenance.reduction`-th row and column, to look at.

    Examples
    --------
    >>> import tifffile
    >>> field = np.full((512, 512, 3), (120, 80, 50), np.uint8)
    >>> field[:128] = 40, 160, 60
    >>> tifffile.imwrite("field.tif", field, tile=(256, 256))
    >>> model = huecut.Model.from_colors({"soil": "#785032", "leaf": "green"})
    >>> summary, preview = huecut.apply_to_file(model, "field.tif", "labels.tif")
    >>> summary.shares.tolist(), tifffile.imread("labels.tif").shape
    ([0.75, 0.25], (512, 512))
    """
    image = StreamedToFile(path, model.settings.reading, mask, client, Path(labels_path))
    return image.with_preview(*apply_model(image, model)[:2])


def cluster_to_file(
    path: FilePath, labels_path: FilePath, mask: Any = None, client: Any = None, **options: Any
) -> tuple[Summary, Labelling]:
    """Find the colour classes of a raster of any size, and write its labels to a file.

    Parameters
    ----------
    path, labels_path, mask, client
        As in `apply_to_file`.
    **options
        Those of `cluster`.

    Returns
    -------
    summary : Summary
        The classes' table in the whole raster.
    preview : Labelling
        The labels of every `preview.provenance.reduction`-th row and column, to look at.

    Examples
    --------
    >>> import tifffile
    >>> field = np.full((512, 512, 3), (120, 80, 50), np.uint8)
    >>> field[:128] = 40, 160, 60
    >>> tifffile.imwrite("field.tif", field, tile=(256, 256))
    >>> summary, preview = huecut.cluster_to_file("field.tif", "labels.tif")
    >>> summary.palette.tolist()
    [[120, 80, 50], [40, 160, 60]]
    """
    settings = Settings.from_options(**options)
    image = StreamedToFile(path, settings.reading, mask, client, Path(labels_path), may_narrow=True)
    return image.with_preview(*label_own_classes(image, Model, settings)[:2])
