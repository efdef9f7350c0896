"""The user's work on one set of images: a folder in their state folder, never among the photos.

It holds session.db, the uploads, and the models that edits were made on.
"""

import json
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_state_path

from huecut.api.model import Model, load_model
from huecut.errors import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.write.atomic import atomic_path
from huecut.web.database import ConflictError, VersionedDatabase, storage_errors

FILE = "session.db"
_ABANDONED_SECONDS = 3600  # until then, an unlisted upload may be another server's, under way


class Revision(NamedTuple):
    author: str  # a random name for one loading of the page
    serial: int


class Link(NamedTuple):
    host: str
    port: int
    secret: str


class Session(VersionedDatabase):
    kind, application_id, version = "session", int.from_bytes(b"HueE"), 1

    def __init__(self, folder: Path):
        super().__init__(folder / FILE)
        self.folder = folder
        self.upload_folder = folder / "uploads"

    def history(self) -> dict[str, Any]:
        with self.transaction() as db:
            applied, *revision = db.execute(
                "SELECT applied, author, serial FROM session"
            ).fetchone()
            rows = db.execute("SELECT step FROM steps ORDER BY position")
            steps = [json.loads(step) for (step,) in rows]
        return {"steps": steps, "applied": applied, "revision": revision}

    def save_history(
        self, seen: Revision, revision: Revision, kept: int, steps: Sequence[Any], applied: int
    ) -> None:
        """Replace all but the first `kept` steps, unless another page has written since `seen`.

        A page may repeat or overtake its own writes, as it must when a reply is lost.
        """
        with self.transaction(write=True) as db:
            stored = Revision(*db.execute("SELECT author, serial FROM session").fetchone())
            if stored.author != revision.author and stored != seen:
                raise ConflictError("another tab has changed this session")
            if stored.author == revision.author and stored.serial >= revision.serial:
                return
            db.execute("DELETE FROM steps WHERE position >= ?", (kept,))
            db.executemany(
                "INSERT INTO steps VALUES (?, ?)", enumerate(map(json.dumps, steps), kept)
            )
            (length,) = db.execute("SELECT count(*) FROM steps").fetchone()
            if not applied <= length == kept + len(steps):
                raise HuecutError("those steps do not follow on from the saved ones")
            db.execute(
                "UPDATE session SET applied = ?, author = ?, serial = ?", (applied, *revision)
            )

    def uploads(self) -> dict[str, str]:
        """Each upload's name, by its id."""
        with self.transaction() as db:
            return dict(db.execute("SELECT id, name FROM uploads ORDER BY rowid"))

    def add_upload(self, id: str, name: str) -> None:
        with self.transaction(write=True) as db:
            db.execute("INSERT INTO uploads VALUES (?, ?)", (id, name))

    def remove_upload(self, id: str) -> None:
        with self.transaction(write=True) as db:
            if not db.execute("DELETE FROM uploads WHERE id = ?", (id,)).rowcount:
                raise HuecutError("only an uploaded image can be removed")
        (self.upload_folder / id).unlink(missing_ok=True)

    def remove_abandoned_uploads(self) -> None:
        listed = self.uploads()
        for file in self.upload_folder.glob("*"):
            if file.name not in listed and file.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                file.unlink()

    def kept_model(self, id: str, fit: Callable[[], Model]) -> Model:
        """The model that `fit` gave when first asked.

        Edits name classes by number. Were the model fitted again, after an upgrade or on a changed
        photo, they would fall on other classes.
        """
        path = self.folder / "models" / f"{id}.json"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            fit().save(path)
        return load_model(path)

    @property
    def link(self) -> Link | None:
        """Where a server on this session is running, or was when it was killed."""
        with self.transaction() as db:
            (text,) = db.execute("SELECT link FROM session").fetchone()
        return text and Link(*json.loads(text))

    @link.setter
    def link(self, link: Link | None) -> None:
        with self.transaction(write=True) as db:
            db.execute("UPDATE session SET link = ?", (link and json.dumps(link),))


def state_folder() -> Path:
    return Path(os.environ.get("HUECUT_STATE_DIR") or user_state_path("huecut", appauthor=False))


def open_session(root: Path, paths: Sequence[Path], reading: ReadOptions) -> Session:
    """The session under `root` of these paths, read in this way.

    A new one goes on from the latest whose images it includes: `*.jpg` may have gained a photo.
    """
    given = sorted({str(path.resolve()) for path in paths})
    key = json.dumps(given), json.dumps(reading_changes(reading), sort_keys=True)
    folder = root / "sessions" / sha256("".join(key).encode()).hexdigest()[:16]
    if not (folder / FILE).exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _create(folder, key, _forerunner(folder.parent, set(given), key[1]))
    session = Session(folder)
    session.remove_abandoned_uploads()
    return session


def reading_changes(reading: ReadOptions) -> dict[str, Any]:
    """The options that differ from their defaults."""
    defaults = vars(ReadOptions())
    return {name: value for name, value in vars(reading).items() if value != defaults[name]}


def _create(folder: Path, key: tuple[str, str], forerunner: Path | None) -> None:
    with (
        storage_errors(str(folder / FILE), Session.kind),
        atomic_path(folder / FILE) as temporary,
        closing(sqlite3.connect(temporary)) as db,
    ):
        if forerunner:
            databases = shutil.ignore_patterns(f"{FILE}*")
            shutil.copytree(forerunner, folder, ignore=databases, dirs_exist_ok=True)
            with closing(Session(forerunner)) as earlier, earlier.transaction() as source:
                source.backup(db)
            db.execute("UPDATE session SET paths = ?, link = NULL", key[:1])
        else:
            db.executescript(Path(__file__).with_name("schema.sql").read_text())
            db.execute("INSERT INTO session (id, paths, reading) VALUES (1, ?, ?)", key)
        db.commit()


def _forerunner(sessions: Path, given: set[str], reading: str) -> Path | None:
    def is_included(path: Path) -> bool:
        return not given.isdisjoint(map(str, [path, *path.parents]))

    query = "SELECT paths FROM session WHERE applied > 0 AND reading = ?"
    for file in sorted(sessions.glob(f"*/{FILE}"), key=os.path.getmtime, reverse=True):
        with suppress(HuecutError), closing(Session(file.parent)) as other:
            with other.transaction() as db:
                (paths,) = db.execute(query, (reading,)).fetchone() or ["[]"]
            remaining = [path for path in map(Path, json.loads(paths)) if os.path.lexists(path)]
            if remaining and all(map(is_included, remaining)):
                return file.parent
    return None
