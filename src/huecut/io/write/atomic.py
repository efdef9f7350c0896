"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_PREFIX = ".huecut-partial-"  # what a killed process leaves behind starts with this


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden sibling of `path`, with its suffix, that replaces it if the block succeeds."""
    target = Path(path)
    partial = target.with_name(f"{PARTIAL_PREFIX}{os.urandom(8).hex()}{target.suffix}")
    try:
        yield partial
        partial.replace(target)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and str(error.filename) == str(partial):
            error.filename = str(target)  # Users know the file by this name.
        raise
