"""A batch's inputs: whether they have changed, and whether an output would replace one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from huecut.errors import HuecutError
from huecut.io.read.inputs import Input

_SIDECARS = (".msk", ".aux.xml")  # GDAL's, which say what counts


def fingerprint(path: str) -> list[int] | None:
    """Size and time of last change, by which a resumed run knows its inputs; None if missing."""
    try:
        source = Path(path)
        files = (
            [file for file in source.rglob("*") if file.is_file()] if source.is_dir() else [source]
        )
        files += filter(Path.is_file, (Path(path + ending) for ending in _SIDECARS))
        states = [file.stat() for file in files]
    except OSError:
        return None
    return [sum(s.st_size for s in states), max((s.st_mtime_ns for s in states), default=0)]


def refuse_to_replace(
    inputs: Iterable[Input], others: Iterable[Path], targets: Iterable[Path]
) -> None:
    """Raise if a target is, under any name, an image, a mask, one of `others` or their folder."""
    existing = {identity(target): target for target in targets}
    existing.pop(None, None)
    if not existing:
        return
    for key, source in identities(inputs, others).items():
        if target := existing.get(key):
            raise HuecutError(f"writing {target} would overwrite the input {source}")


def identities(inputs: Iterable[Input], others: Iterable[Path]) -> dict[Any, Path]:
    """The images, their masks and `others`, by their own `identity` and by their folder's."""
    sources = {Path(path) for item in inputs for path in (item.path, item.mask) if path}
    ordered = sorted({*sources, *others})
    return {identity(path): source for source in ordered for path in (source, source.parent)}


def identity(path: Path) -> tuple[int, ...] | None:
    try:
        state = path.stat()
    except OSError:
        return None
    return state.st_dev, state.st_ino
