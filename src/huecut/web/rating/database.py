"""A study's SQLite file: making one, opening one, and committing to it durably."""

import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from huecut import __version__
from huecut.errors import HuecutError
from huecut.io.write.atomic import atomic_path

APPLICATION_ID = int.from_bytes(b"HueC")
SCHEMA_VERSION = 1


class StorageError(HuecutError):
    """The file could not be read or written: the disk is full, say. Nothing was changed."""


class DrawnImage(NamedTuple):
    """PNG files: the photo, and (colours, borders) for each method in turn."""

    name: str
    photo: bytes
    results: Sequence[tuple[bytes, bytes]]


def write_study(
    path: Path, title: str, methods: Sequence[str], images: Iterable[DrawnImage]
) -> None:
    """Make a study without votes. The file appears whole or not at all."""
    if path.exists():
        raise HuecutError(f"{path} exists and may hold votes; give the new study another name")
    with (
        _storage_errors(path),
        atomic_path(path) as temporary,
        closing(sqlite3.connect(temporary)) as db,
    ):
        temporary.chmod(0o600)  # It tells the link, the raters' keys and the methods.
        db.executescript(Path(__file__).with_name("schema.sql").read_text())
        db.execute(
            "INSERT INTO study VALUES (1, ?, ?, ?)", (title, secrets.token_hex(16), __version__)
        )
        db.executemany("INSERT INTO methods VALUES (?, ?)", enumerate(methods, 1))
        for number, image in enumerate(images, 1):
            db.execute("INSERT INTO images VALUES (?, ?, ?)", (number, image.name, image.photo))
            db.executemany(
                "INSERT INTO results VALUES (?, ?, ?, ?)",
                [(number, method, *drawn) for method, drawn in enumerate(image.results, 1)],
            )
        db.commit()


@contextmanager
def _storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise StorageError(f"{path.name}: cannot be used as a study ({error})") from error


class Database:
    """An open study, shared by threads."""

    def __init__(self, path: Path):
        if not path.is_file():
            raise HuecutError(f"{path}: no such study; make one with `huecut rate create`")
        self.path = path
        self._lock = threading.Lock()
        with _storage_errors(path):
            self._db = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            try:
                self._check_version()
            except BaseException:
                self.close()
                raise
            # A rollback journal, not WAL: then the one file holds every vote, even after a
            # crash, and is all that users need to copy. EXTRA also syncs the journal's removal.
            self._db.executescript(
                "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON"
            )

    def _check_version(self) -> None:
        (application,) = self._db.execute("PRAGMA application_id").fetchone()
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if application != APPLICATION_ID:
            raise HuecutError(f"{self.path}: not a huecut study")
        if version > SCHEMA_VERSION:
            raise HuecutError(
                f"{self.path}: a newer huecut made this study (schema version {version}; "
                f"this one reads up to {SCHEMA_VERSION}), so upgrade huecut"
            )

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """When the block ends without an error, its changes are on disk."""
        with self._lock, _storage_errors(self.path), self._db:
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._db

    def close(self) -> None:
        with self._lock:
            self._db.close()
