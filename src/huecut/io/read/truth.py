"""Ground truth on disk, as BSDS500's .mat files or as mask images, and which image each is for."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.images import IMAGE_SUFFIXES, read_label_image
from huecut.io.read.inputs import IMAGE_MARK, MASK_MARKS
from huecut.io.write import ALL_SUFFIXES, FORMATS

TRUTH_SUFFIXES = IMAGE_SUFFIXES | {".mat"}
_LABEL_ENDINGS = (FORMATS["png"].suffix, FORMATS["tiff"].suffix)
_OTHER_OUTPUTS = tuple(set(ALL_SUFFIXES) - set(_LABEL_ENDINGS))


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


def _stem(relative: Path) -> str:
    name = relative.name.casefold()
    for ending in _LABEL_ENDINGS:
        name = name.removesuffix(ending)
    while Path(name).suffix in TRUTH_SUFFIXES:
        name = Path(name).stem
    return name


def _key(relative: Path) -> tuple[str, ...]:
    """What a.jpg, a_image.jpg, a.mat, a_mask.png and a.jpg.labels.png have in common."""
    return *relative.parts[:-1], IMAGE_MARK.sub("", _unmarked(relative))


def _unmarked(relative: Path) -> str:
    name = _stem(relative)
    return next((name.removesuffix(mark) for mark in MASK_MARKS if name.endswith(mark)), name)


def _likeness_to_truth(file: Path) -> int:
    if _unmarked(file) != _stem(file) or file.name.endswith((".mat", *_LABEL_ENDINGS)):
        return 3
    if IMAGE_MARK.search(_stem(file)):
        return 0
    return 2 if file.suffix.lower() == ".png" else 1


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

    def match(self, relative: Path, image: Path | None = None) -> Path:
        """The one file here for the image `relative`, other than that `image` itself.

        Folders decide between namesakes, and then the whole name.
        """
        key = _key(relative)
        found = self._by_name.get(key[-1], [])
        found = [file for file in found if not (image and image.samefile(self.root / file))]
        found = [file for file in found if _key(file) == key] or found
        found = [file for file in found if _unmarked(file) == _unmarked(relative)] or found
        if len(found) > 1:
            names = ", ".join(map(str, found))
            raise HuecutError(f"{self.path}: the file for {relative} could be any of {names}")
        if not found:
            names = ", ".join(key[-1] + mark for mark in ("", *MASK_MARKS[::2]))
            raise HuecutError(
                f"{self.path}: the file for {relative} is missing; "
                f"looked for {names}, with any image's ending"
            )
        return self.root / found[0]

    def images_and_truth(self) -> tuple[set[Path], set[Path]]:
        """Of a folder that holds both, as absolute paths: a_mask.png or a.png is a.bmp's truth."""
        namesakes = defaultdict(list)
        for file in self.files:
            namesakes[_key(file)].append(file)
        images, truths = set[Path](), set[Path]()
        for files in namesakes.values():
            ranks = list(map(_likeness_to_truth, files))
            for file, rank in zip(files, ranks, strict=True):
                is_truth = rank == 3 or min(ranks) < rank == max(ranks)
                (truths if is_truth else images).add((self.root / file).resolve())
        return images, truths
