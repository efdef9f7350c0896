"""Ground truth on disk, as BSDS500's .mat files or as mask images, and which image each is for."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.images import IMAGE_SUFFIXES, read_label_image
from huecut.io.write import FORMATS

TRUTH_SUFFIXES = IMAGE_SUFFIXES | {".mat"}
_LABEL_ENDINGS = (FORMATS["png"].suffix, FORMATS["tiff"].suffix)
_OTHER_OUTPUTS = tuple({format.suffix for format in FORMATS.values()} - set(_LABEL_ENDINGS))


def read_truth(path: Path) -> list[np.ndarray]:
    """Each annotation in a file, as (H, W) whole numbers."""
    if path.suffix.lower() != ".mat":
        return [read_label_image(path)]
    from scipy.io import loadmat

    try:
        entries = loadmat(path, variable_names=["groundTruth"])["groundTruth"].ravel()
        annotations = [np.ascontiguousarray(entry["Segmentation"][0, 0]) for entry in entries]
    except Exception as error:  # SciPy raises many kinds on a damaged file.
        raise HuecutError(f"{path}: not a readable BSDS500 groundTruth file") from error
    if not annotations:
        raise HuecutError(f"{path}: its groundTruth holds no annotation")
    return annotations


def truth_beside(images: Path) -> Path:
    """The ground truth of a data set laid out as images/ beside groundTruth/ or masks/."""
    whole = images.resolve()
    for root in whole, *whole.parents:
        if root.name == "images":
            below = (whole if whole.is_dir() else whole.parent).relative_to(root)
            for name in "groundTruth", "masks":
                if (found := root.with_name(name) / below).is_dir():
                    return found
    raise HuecutError(f"{images} is not in an images/ beside a groundTruth/ or masks/: give truth")


def _key(relative: Path) -> tuple[str, ...]:
    """What a.jpg, a.mat, a_mask.png and a.jpg.labels.png have in common."""
    name = relative.name.casefold()
    for ending in _LABEL_ENDINGS:
        name = name.removesuffix(ending)
    while Path(name).suffix in TRUTH_SUFFIXES:
        name = Path(name).stem
    return *relative.parts[:-1], name.removesuffix("_mask").removesuffix("-mask")


class Listing:
    """A file, or the files under a folder, to be looked up by their names less endings."""

    def __init__(
        self, path: Path, suffixes: frozenset[str] = IMAGE_SUFFIXES, *, labels: bool = True
    ) -> None:
        """Of huecut's own outputs only label images are listed, and those only with `labels`."""
        if not path.exists():
            raise HuecutError(f"{path}: there is no such file or folder")
        skipped = _OTHER_OUTPUTS if labels else _OTHER_OUTPUTS + _LABEL_ENDINGS
        self.path, self.root = path, path if path.is_dir() else path.parent
        self.files = [Path(path.name)]
        if path.is_dir():
            below = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
            self.files = [
                file
                for file in below
                if file.suffix.lower() in suffixes
                and not file.name.endswith(skipped)
                and not any(part.startswith(".") for part in file.parts)
            ]
            # A georeferenced image's labels are written twice.
            names = set(map(str, self.files))
            png, tiff = _LABEL_ENDINGS
            twins = {name.removesuffix(png) + tiff for name in names if name.endswith(png)}
            self.files = [file for file in self.files if str(file) not in twins]
        if not self.files:
            raise HuecutError(f"{path}: no images found")
        self._by_name = defaultdict(list)
        for file in self.files:
            self._by_name[_key(file)[-1]].append(file)

    def match(self, relative: Path) -> Path:
        """The one file here for the image `relative`; folders decide between namesakes."""
        key = _key(relative)
        found = self._by_name.get(key[-1], [])
        if len(found) > 1:
            found = [file for file in found if _key(file) == key] or found
        if len(found) != 1:
            problem = f"could be any of {', '.join(map(str, found))}" if found else "is missing"
            raise HuecutError(f"{self.path}: the file for {relative} {problem}")
        return self.root / found[0]
