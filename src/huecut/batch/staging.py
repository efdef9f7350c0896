"""The hidden folder, inside the output folder, where an image's files wait until all are whole."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from huecut.errors import HuecutError
from huecut.io.read.inputs import Input
from huecut.io.write.atomic import PARTIAL_PREFIX

STAGING = ".huecut-staging"


def staged_name(item: Input) -> str:
    """Short, flat and unique: what an image's files start with while they wait."""
    return sha256(os.fsencode(item.name)).hexdigest()[:32]


@contextmanager
def staging_in(out: Path) -> Iterator[Path]:
    """Hold `out` against other runs, and clear what a killed one left.

    Afterwards nothing temporary remains, nor `out` itself if it is new and was not written to.
    """
    if out.exists() and not out.is_dir():
        raise HuecutError(f"{out} is a file; the results need a folder")
    shared = out.absolute() / STAGING
    with ExitStack() as stack:
        for folder in reversed([shared, *shared.parents]):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                stack.callback(_remove_if_empty, folder)
        if sys.platform != "win32":
            _lock(shared / "lock", out, stack)
        stack.callback(shutil.rmtree, shared, ignore_errors=True)
        for leftover in out.glob(f"{PARTIAL_PREFIX}*"):
            leftover.unlink()
        for stale in shared.glob("run-*"):
            shutil.rmtree(stale, ignore_errors=True)
        # A folder for this run alone: a killed run's cluster workers may still be writing.
        own = shared / f"run-{os.urandom(4).hex()}"
        own.mkdir()
        yield own


def _lock(path: Path, out: Path, stack: ExitStack) -> None:
    """A POSIX lock, which ends with this process and which forked workers do not inherit."""
    import fcntl

    descriptor = os.open(path, os.O_CREAT | os.O_WRONLY, 0o666)
    stack.callback(os.close, descriptor)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        raise HuecutError(f"another run is writing to {out}") from None
    except OSError:  # Some network disks have no locks.
        pass


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
