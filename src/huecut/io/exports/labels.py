"""Label images and masks. They are greyscale: OpenCV and scikit-image misread palette indices."""

from pathlib import Path

import numpy as np

from huecut.errors import HuecutError
from huecut.io.atomic import atomic_path
from huecut.io.exports import png
from huecut.io.exports.georeference import label_tags
from huecut.io.exports.text import slug
from huecut.labelling import Labelling, label_dtype
from huecut.runtime.threads import parallel_map, thread_count

MOST_PNG_LABELS = 65_535


def narrowest(labelling: Labelling) -> np.ndarray:
    return labelling.labels.astype(label_dtype(len(labelling.areas)), copy=False)


def write_png(labelling: Labelling, path: Path) -> None:
    if len(labelling.areas) > MOST_PNG_LABELS:
        raise HuecutError(
            f"{path}: PNG holds {MOST_PNG_LABELS:,} labels, not {len(labelling.areas):,}; use TIFF"
        )
    png.write(path, narrowest(labelling))


def write_tiff(labelling: Labelling, path: Path) -> None:
    import tifffile

    tags = label_tags(labelling.provenance)
    no_data = (42113, "s", 0, "0", True)  # GDAL_NODATA: left-out pixels are transparent on a map
    with atomic_path(path) as temporary:
        tifffile.imwrite(
            temporary,
            narrowest(labelling),
            photometric="minisblack",
            compression="zlib",
            compressionargs={"level": 1},
            maxworkers=thread_count(),
            metadata=None,
            software="huecut",
            extratags=[*tags, no_data] if tags else None,
        )


def write_masks(labelling: Labelling, folder: Path) -> None:
    """`folder/3-leaf.png` for each label, absent ones too: 255 inside and 0 outside."""

    def write_mask(label: int) -> None:
        mask = (labelling.labels == label).view(np.uint8)
        mask *= 255
        png.write(folder / f"{slug(label, labelling.names[label - 1])}.png", mask)

    folder.mkdir(parents=True, exist_ok=True)
    parallel_map(write_mask, range(1, len(labelling.areas) + 1))
