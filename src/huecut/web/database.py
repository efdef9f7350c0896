"""A versioned SQLite file that threads share, and whose commits survive a crash."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from huecut.errors import HuecutError


class StorageError(HuecutError):
    """The file could not be read or written: the disk is full, say. Nothing was changed."""


class ConflictError(HuecutError):
    """A write would replace something that its page has not seen."""


@contextmanager
def storage_errors(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StorageError(f"{name}: cannot be used as a {kind} ({error})") from error


class VersionedDatabase:
    """An open file of one `kind`. A newer or foreign one is refused, and left as it is."""

    kind: ClassVar[str]
    application_id: ClassVar[int]
    version: ClassVar[int]

    def __init__(self, path: Path):
        self.path = path
        self._lock = threading.Lock()
        with storage_errors(str(path), self.kind):
            self._db = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            try:
                self._check_version()
            except BaseException:
                self.close()
                raise
            # A rollback journal, not WAL: then the one file holds every commit, even after a
            # crash, and is all that users need to copy. EXTRA also syncs the journal's removal.
            self._db.executescript(
                "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON"
            )

    def _check_version(self) -> None:
        (application,) = self._db.execute("PRAGMA application_id").fetchone()
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if application != self.application_id:
            raise HuecutError(f"{self.path}: not a huecut {self.kind}")
        if version > self.version:
            raise HuecutError(
                f"{self.path}: a newer huecut made this {self.kind} (schema version {version}; "
                f"this one reads up to {self.version}), so upgrade huecut"
            )

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """When the block ends without an error, its changes are on disk."""
        with self._lock, storage_errors(self.path.name, self.kind), self._db:
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._db

    def close(self) -> None:
        with self._lock:
            self._db.close()
