"""What raters and the report ask of a study."""

import random
import sqlite3
import unicodedata
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from huecut.errors import HuecutError
from huecut.io.write.text import printable
from huecut.web.database import ConflictError
from huecut.web.rating.database import Database

Side = Literal["left", "right"]
Better = Literal["left", "right", "comparable"]

_LONGEST_NAME = 80


class NotFoundError(HuecutError):
    """The study has no such rater or trial."""


class Answer(NamedTuple):
    """What a rater says of one trial. It knows sides, never methods."""

    better: Better
    left_acceptable: bool
    right_acceptable: bool


class Vote(NamedTuple):
    """An answer with the blind lifted."""

    rater: str
    image_id: int
    image: str
    left_method: str
    right_method: str
    better: Better
    left_acceptable: bool
    right_acceptable: bool
    voted_at: str


class Rater(NamedTuple):
    name: str
    key: str
    n_votes: int


def shuffled_trials(images: Sequence[int], methods: Sequence[int]) -> list[tuple[int, int, int]]:
    """(image, left, right) for every image and pair of methods, in an order nobody can predict.

    Each method of a pair is on the left half the time, so a liking for one side favours neither.
    """
    chance = random.SystemRandom()
    trials = []
    for pair in combinations(methods, 2):
        left, right = chance.sample(pair, 2)
        for image in chance.sample(images, len(images)):
            trials.append((image, left, right))
            left, right = right, left
    chance.shuffle(trials)
    return trials


def _name_key(name: str) -> str:
    """The same for names that differ only in case, spacing or how their letters are encoded."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).casefold())
    return " ".join("".join(c for c in folded if unicodedata.category(c) != "Cf").split())


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not _name_key(name):
        raise HuecutError("Please give your name or initials.")
    if len(name) > _LONGEST_NAME or printable(name) != name:
        raise HuecutError(f"Please give a name of at most {_LONGEST_NAME} ordinary characters.")
    return name


def _answers(db: sqlite3.Connection, rater: int) -> dict[int, Answer]:
    rows = db.execute(
        "SELECT position, better, left_acceptable, right_acceptable FROM votes WHERE rater = ?",
        (rater,),
    )
    return {at: Answer(better, bool(left), bool(right)) for at, better, left, right in rows}


def _rater(db: sqlite3.Connection, key: str) -> tuple[int, str]:
    if row := db.execute("SELECT id, name FROM raters WHERE key = ?", (key,)).fetchone():
        return row
    raise NotFoundError("this study has no rater with that link")


def _trial(db: sqlite3.Connection, key: str, position: int) -> tuple[int, int, int, int]:
    if row := db.execute(
        "SELECT rater, image, left_method, right_method FROM trials "
        "WHERE rater = ? AND position = ?",
        (_rater(db, key)[0], position),
    ).fetchone():
        return row
    raise NotFoundError("this study has no such comparison")


class Study:
    def __init__(self, database: Database):
        self._transaction = database.transaction
        with self._transaction() as db:
            self.title, self.secret = db.execute("SELECT title, secret FROM study").fetchone()
            self.methods = dict(db.execute("SELECT id, name FROM methods ORDER BY id"))
            self.images = [image for (image,) in db.execute("SELECT id FROM images")]
        self.n_trials = len(self.images) * len(self.methods) * (len(self.methods) - 1) // 2

    def join(self, key: str, name: str) -> None:
        """Add a rater and deal their trials. Repeating the call changes nothing."""
        name = _checked_name(name)
        with self._transaction(write=True) as db:
            if db.execute("SELECT 1 FROM raters WHERE key = ?", (key,)).fetchone():
                return
            # Checked here, not by the schema: a study may already hold two such names.
            taken = {_name_key(other) for (other,) in db.execute("SELECT name FROM raters")}
            if _name_key(name) in taken:
                raise HuecutError(
                    "Someone has already joined with that name. If it was you, open your own "
                    "link (the organiser has it); if not, choose another name."
                )
            rater = db.execute("INSERT INTO raters VALUES (NULL, ?, ?)", (key, name)).lastrowid
            trials = shuffled_trials(self.images, list(self.methods))
            db.executemany(
                "INSERT INTO trials VALUES (?, ?, ?, ?, ?)",
                [(rater, position, *trial) for position, trial in enumerate(trials)],
            )

    def progress(self, key: str) -> tuple[str, dict[int, Answer]]:
        """A rater's name, and their answers by position."""
        with self._transaction() as db:
            rater, name = _rater(db, key)
            return name, _answers(db, rater)

    def vote(
        self,
        key: str,
        position: int,
        answer: Answer,
        replaces: Collection[Answer] | None = None,
    ) -> None:
        """Store an answer durably, in place of the rater's earlier one for that trial.

        With `replaces`, any other earlier answer stands, and `ConflictError` is raised.
        """
        with self._transaction(write=True) as db:
            rater = _trial(db, key, position)[0]
            earlier = _answers(db, rater).get(position)
            if earlier == answer:
                return
            if earlier and replaces is not None and earlier not in replaces:
                raise ConflictError("this comparison was answered elsewhere")
            db.execute(
                "INSERT OR REPLACE INTO votes "
                "(rater, position, better, left_acceptable, right_acceptable) "
                "VALUES (?, ?, ?, ?, ?)",
                (rater, position, *answer),
            )

    def photo(self, key: str, position: int) -> bytes:
        with self._transaction() as db:
            image = _trial(db, key, position)[1]
            return db.execute("SELECT photo FROM images WHERE id = ?", (image,)).fetchone()[0]

    def result(self, key: str, position: int, side: Side) -> tuple[bytes, bytes]:
        """The (colours, borders) pictures on one side of a trial."""
        with self._transaction() as db:
            _, image, left, right = _trial(db, key, position)
            return db.execute(
                "SELECT colors, borders FROM results WHERE image = ? AND method = ?",
                (image, left if side == "left" else right),
            ).fetchone()

    def raters(self) -> list[Rater]:
        with self._transaction() as db:
            rows = db.execute(
                "SELECT name, key, (SELECT count(*) FROM votes WHERE rater = raters.id) "
                "FROM raters ORDER BY id"
            )
            return [Rater(*row) for row in rows]

    def votes(self) -> list[Vote]:
        with self._transaction() as db:
            rows = db.execute(
                """
                SELECT raters.name, images.id, images.name, lefts.name, rights.name,
                       better, left_acceptable, right_acceptable, voted_at
                FROM votes JOIN trials USING (rater, position)
                JOIN raters ON raters.id = rater
                JOIN images ON images.id = image
                JOIN methods AS lefts ON lefts.id = left_method
                JOIN methods AS rights ON rights.id = right_method
                ORDER BY rater, position
                """
            )
            return [Vote(*row) for row in rows]
