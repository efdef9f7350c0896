"""A study's SQLite file: making one, and opening one."""

import secrets
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from huecut import __version__
from huecut.errors import HuecutError
from huecut.io.write.atomic import atomic_path
from huecut.web.database import VersionedDatabase, storage_errors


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
        storage_errors(path.name, Database.kind),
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


class Database(VersionedDatabase):
    kind, application_id, version = "study", int.from_bytes(b"HueC"), 1

    def __init__(self, path: Path):
        if not path.is_file():
            raise HuecutError(f"{path}: no such study; make one with `huecut rate create`")
        super().__init__(path)
