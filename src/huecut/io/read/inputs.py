"""From the paths that a user gives to a list of images, each with a name of its own and a mask."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from huecut.errors import HuecutError
from huecut.io.read.images import IMAGE_SUFFIXES
from huecut.io.read.opening import count_pages, is_zarr
from huecut.io.read.options import ReadOptions
from huecut.io.write import ALL_SUFFIXES, FORMATS

MANIFEST = "manifest.json"
# How data sets end the names of an image and of its mask: 001_image.png and 001_mask.png.
IMAGE_MARK = re.compile(r"(?<=.)[_-](image|img|rgb)$")
MASK_MARKS = tuple(
    joint + word
    for word in ("mask", "label", "labels", "gt", "seg", "annotation")
    for joint in "_-"
)

_UNREADABLE = frozenset(  # images too, so passing them over is worth a word
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"}
    | {".czi", ".dcm", ".lif", ".mrxs", ".nd2", ".scn", ".vsi"}
    | {".exr", ".jp2", ".jxl", ".pgm", ".ppm", ".psd", ".tga"}
)
_PAGE = re.compile(r"\.page\d+$")
_CLUTTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


class Input(NamedTuple):
    name: str  # relative, with forward slashes; its outputs are this plus a suffix
    path: str  # as given, or below a folder as given
    mask: str | None = None
    problem: str | None = None  # why it cannot be processed, where that is known beforehand
    page: int | None = None  # where every page of a file is an input; `name` then tells them apart

    @property
    def file(self) -> str:
        """The name of its file, which the pages of a stack share."""
        return _PAGE.sub("", self.name) if self.page else self.name


class _Found(NamedTuple):
    root: tuple[str, ...]  # the absolute folder that was given, or that holds the file given
    below: tuple[str, ...]
    path: str
    problem: str | None = None


def find_inputs(
    paths: Iterable[str | os.PathLike[str]],
    masks: str | os.PathLike[str] | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> list[Input]:
    """The files given and the images under the folders given, in a fixed order.

    `masks` is a folder laid out like the images', with any image ending, or one mask for all.
    `say` is told of images in formats that cannot be read, and of links that lead nowhere.
    """
    given = [Path(path) for path in paths]
    mask_folder = Path(masks).resolve() if masks is not None else None
    if mask_folder and not mask_folder.exists():
        raise HuecutError(f"{masks}: there is no such mask folder or file")
    found: dict[Path, _Found] = {}
    folders, passed_over = set(), Counter[str]()
    for path in given:
        if mask_folder and path.resolve().is_relative_to(mask_folder):
            if mask_folder.is_file():
                continue
            raise HuecutError(f"{path} is among the masks; give them a folder of their own")
        absolute = Path(os.path.abspath(path))  # noqa: PTH100  A link keeps the name the user sees.
        if path.is_dir() and not is_zarr(path):
            real = path.resolve()
            folders.add(real)
            for below, problem in _scan(path, mask_folder, say):
                if not problem and _suffix(below[-1]) in _UNREADABLE:
                    passed_over[_suffix(below[-1])] += 1
                    continue
                entry = _Found(absolute.parts[1:], below, str(path.joinpath(*below)), problem)
                found.setdefault(real.joinpath(*below), entry)
        else:
            entry = _Found(absolute.parts[1:-1], (absolute.name,), str(path))
            found.setdefault(absolute.parent.resolve() / absolute.name, entry)
    if passed_over:
        kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in sorted(passed_over.items()))
        say(f"Skipped images that huecut cannot read ({kinds}); convert them to TIFF.")
    if not found:
        raise HuecutError(f"{', '.join(map(str, given))}: no images found")
    entries = list(found.values())
    names = _names(entries, several_folders=len(folders) > 1)
    inputs = [
        Input(name, entry.path, None, entry.problem)
        for name, entry in zip(names, entries, strict=True)
    ]
    return inputs if masks is None else _with_masks(inputs, entries, Path(masks))


def with_pages(inputs: Iterable[Input], reading: ReadOptions) -> list[Input]:
    """An input for each page of each file. Those of a stack are named like `a.tif.page07`."""
    paged = []
    for item in inputs:
        try:
            count = count_pages(item.path, reading)
        except HuecutError:  # Reading it will say why.
            count = 1
        for page in range(1, count + 1):
            ending = f".page{page:0{len(str(count))}}" if count > 1 else ""
            paged.append(item._replace(name=item.name + ending, page=page))
    return paged


def _scan(
    folder: Path,
    skipped: Path | None,
    say: Callable[[str], None],
    above: tuple[Path, ...] = (),
    in_results: bool = False,
) -> Iterator[tuple[tuple[str, ...], str | None]]:
    """Each image's path below `folder`, or that of a folder that cannot be listed and why."""
    real = folder.resolve()
    if real in above:
        say(f"Skipped {folder}: it is a link to a folder that holds it.")
    if real == skipped or real in above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        if not above:
            raise HuecutError(f"{folder}: {error.strerror}") from error
        yield (), f"{folder}: {error.strerror}"
        return
    in_results = in_results or holds_results(folder)
    results = {entry.name for entry in entries if in_results}
    for entry in entries:
        name = entry.name
        if name.startswith(".") or name in _CLUTTER or _is_output(name, results):
            continue
        is_picture = _is_image(name) or _suffix(name) in _UNREADABLE
        try:
            is_folder = entry.is_dir()
        except OSError as error:  # With an image's name, it fails as an image.
            is_folder = False
            if not is_picture:
                say(f"Skipped {folder / name}: {error.strerror}.")
        is_picture |= is_folder
        if is_folder and not is_zarr(entry.path):
            for below, problem in _scan(folder / name, skipped, say, (*above, real), in_results):
                yield (name, *below), problem
        elif is_picture and not (skipped and skipped == real / name):
            yield (name,), None


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name else ""


def _is_image(name: str) -> bool:
    return _suffix(name) in IMAGE_SUFFIXES


def holds_results(folder: Path) -> bool:
    with suppress(OSError), (folder / MANIFEST).open("rb") as file:
        return b'"huecut":' in file.read(32)
    return False


def _is_output(name: str, results: set[str]) -> bool:
    """Whether we wrote it. `results` are its folder's names, if a manifest lies there or above.

    photo.jpg.labels.png is ours wherever it lies; scan.labels.png only beside scan.colors.png.
    """
    suffix = next((suffix for suffix in ALL_SUFFIXES if name.endswith(suffix)), None)
    if suffix is None:
        return False
    stem = name.removesuffix(suffix)
    png, tiff, colors = (stem + FORMATS[key].suffix in results for key in ("png", "tiff", "colors"))
    return _is_image(_PAGE.sub("", stem)) or (colors and (png or tiff))


def _folded(name: str) -> str:
    """The same for names that a Mac or Windows disk takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _names(entries: list[_Found], several_folders: bool) -> list[str]:
    """Paths below their roots, led by as few of the roots' own folders as tell them apart."""

    def named(depth: int) -> list[str]:
        return ["/".join(e.root[max(0, len(e.root) - depth) :] + e.below) for e in entries]

    def distinct(names: list[str]) -> int:
        return len(set(map(_folded, names)))

    deepest = max(len(entry.root) for entry in entries)
    most, depth = distinct(named(deepest)), int(several_folders)
    while distinct(names := named(depth)) < most:
        depth += 1
    taken, seen = set(map(_folded, names)), set()
    for index, name in enumerate(names):
        if _folded(name) in seen:
            cut, copy = len(name) - len(Path(name).suffix), 2
            while _folded(numbered := f"{name[:cut]}~{copy}{name[cut:]}") in taken:
                copy += 1
            names[index] = numbered
            taken.add(_folded(numbered))
        seen.add(_folded(name))
    return names


def _with_masks(inputs: list[Input], entries: list[_Found], masks: Path) -> list[Input]:
    if masks.is_file():
        return [item._replace(mask=str(masks)) for item in inputs]
    by_stem = defaultdict(list)
    for below, _ in _scan(masks, None, lambda message: None):
        if _suffix(below[-1]) not in _UNREADABLE:  # such as the drawing that a mask was saved from
            by_stem[_stem(below)].append("/".join(below))

    def candidates(entry: _Found) -> list[str]:
        """The masks whose path is the longest that ends this image's."""
        whole = entry.root + entry.below
        for start in range(len(whole)):
            tail, stem = "/".join(whole[start:]), _stem(whole[start:])
            bare = IMAGE_MARK.sub("", stem)
            marked = (f"{name}{mark}" for name in (stem, bare) for mark in MASK_MARKS)
            for key in _folded(tail), stem, *marked, bare:
                if key in by_stem:
                    return [tail] if tail in by_stem[key] else by_stem[key]
        return []

    matches = [candidates(entry) for entry in entries]
    claims = Counter(mask for match in matches for mask in match)
    paired = []
    for item, match in zip(inputs, matches, strict=True):
        problem = None
        if not match:
            problem = f"there is no mask of the same name in {masks}"
        elif len(match) > 1:
            problem = f"its mask could be any of {', '.join(match)} in {masks}"
        elif claims[match[0]] > 1 and match[0].count("/") < item.name.count("/"):
            problem = f"{masks / match[0]} fits several images; mirror their folders in {masks}"
        paired.append(
            item._replace(problem=item.problem or f"{item.path}: {problem}")
            if problem
            else item._replace(mask=str(masks / match[0]))
        )
    return paired


def _stem(parts: tuple[str, ...]) -> str:
    return _folded("/".join(parts)).removesuffix(_suffix(parts[-1]))
