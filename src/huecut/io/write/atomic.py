"""Files that appear whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_PREFIX = ".huecut-partial-"  # what a killed process leaves behind starts with this


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden sibling of `path`, with its suffix, that replaces it if the block succeeds.

    As when writing in place, a link's target is what changes, and it keeps its mode and owner.
    """
    named, earlier = Path(path), None
    with suppress(FileNotFoundError):
        earlier = named.stat()
    if earlier and not (stat.S_ISREG(earlier.st_mode) or stat.S_ISDIR(earlier.st_mode)):
        yield named  # A device or a pipe is written to, never replaced.
        return
    target = named.resolve() if named.is_symlink() else named
    partial = target.with_name(f"{PARTIAL_PREFIX}{os.urandom(8).hex()}{named.suffix}")
    try:
        if earlier:
            partial.touch(0o600)  # A private file's contents are private from the first byte.
        yield partial
        if earlier:
            with suppress(OSError, AttributeError):  # Only root may give a file away.
                os.chown(partial, -1, earlier.st_gid)
                os.chown(partial, earlier.st_uid, -1)
            partial.chmod(stat.S_IMODE(earlier.st_mode))
        partial.replace(target)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and str(error.filename) == str(partial):
            error.filename = str(named)  # Users know the file by this name.
        raise
