"""Label images and masks. They are greyscale: OpenCV and scikit-image misread palette indices."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from huecut.errors import HuecutError
from huecut.io.write import FORMATS, png
from huecut.io.write.atomic import atomic_path
from huecut.io.write.georeference import label_tags
from huecut.io.write.text import slug
from huecut.io.write.tiled_tiff import NO_DATA_IS_0
from huecut.labelling import Labelling, label_dtype
from huecut.runtime.threads import parallel_map, thread_count

MOST_PNG_LABELS = 65_535
_MASK_NAME = re.compile(r"\d+(-.*)?\.png")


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
            extratags=[*tags, NO_DATA_IS_0] if tags else None,
        )


def write_masks(labelling: Labelling, folder: Path) -> None:
    """`folder/3-leaf.png` for each label, absent ones too: 255 inside and 0 outside."""

    def write_mask(label: int) -> None:
        mask = (labelling.labels == label).view(np.uint8)
        mask *= 255
        png.write(folder / names[label - 1], mask)

    names = [f"{slug(label, name)}.png" for label, name in enumerate(labelling.names, 1)]
    folder.mkdir(parents=True, exist_ok=True)
    parallel_map(write_mask, range(1, len(names) + 1))
    remove_masks(folder, but=set(names))


def remove_masks(folder: Path, but: Collection[str] = ()) -> None:
    """An earlier result's masks, from a folder whose name says that it is ours."""
    if folder.name.endswith(FORMATS["masks"].suffix):
        for path in folder.iterdir():
            if _MASK_NAME.fullmatch(path.name) and path.name not in but:
                path.unlink()
