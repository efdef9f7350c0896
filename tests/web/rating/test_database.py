import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from huecut.errors import HuecutError
from huecut.web.rating.database import Database
from huecut.web.rating.study import Answer, Study
from tests.web.rating.studies import make_study, reported
from tests.web.serving import huecut


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_a_version_1_study_opens_takes_votes_and_reports(tmp_path):
    path, key = tmp_path / "old.db", "a" * 32
    run_sql(path, Path(__file__).with_name("version_1.sql").read_text())
    with closing(Database(path)) as database:
        study = Study(database)
        assert study.secret == "00112233445566778899aabbccddeeff"
        assert study.progress(key) == ("rater 1", {0: Answer("right", False, True)})
        assert (study.photo(key, 0), study.result(key, 0, "left")) == (b"\xb0", (b"\xb3", b"\xb4"))
        study.vote(key, 1, Answer("left", True, True))
        study.join("b" * 32, "rater 2")
    (row,) = reported(path)
    assert (row["first"], row["first_wins"], row["second_wins"]) == ("hcpc", "2", "0")
    assert (row["only_first_acceptable"], row["both_acceptable"]) == ("1", "1")


def test_a_version_1_study_keeps_two_raters_whose_names_differ_only_in_case(tmp_path):
    path = tmp_path / "old.db"
    run_sql(path, Path(__file__).with_name("version_1.sql").read_text())
    for rater, name, better in (2, "Éva", "left"), (3, "éva", "comparable"):
        run_sql(
            path,
            f"""INSERT INTO raters VALUES ({rater}, '{str(rater) * 32}', '{name}');
            INSERT INTO trials VALUES ({rater}, 0, 1, 1, 2), ({rater}, 1, 2, 2, 1);
            INSERT INTO votes VALUES ({rater}, 0, '{better}', 1, 1, '2027-01-02 13:00:00')""",
        )
    with closing(Database(path)) as database:
        study = Study(database)
        study.join("3" * 32, "éva")
        study.vote("3" * 32, 1, Answer("left", True, True))
        with pytest.raises(HuecutError, match="already joined"):
            study.join("4" * 32, "ÉVA")
    assert [(row["rater"], row["winner"]) for row in reported(path, "votes.csv")][1:] == [
        ("Éva", "hcpc"),
        ("éva", "comparable"),
        ("éva", "revbh"),
    ]


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "a newer huecut"),
        (lambda path: run_sql(path, "PRAGMA application_id = 0"), "not a huecut study"),
        (lambda path: path.write_bytes(b""), "not a huecut study"),
        (lambda path: path.write_text("rater,vote\n" * 50), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "malformed"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, capsys, spoil, cause):
    study = make_study(tmp_path)
    spoil(study)
    before = study.read_bytes()
    capsys.readouterr()
    assert huecut("rate", "report", study, "-o", tmp_path / "report") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert "study.db" in line
    assert study.read_bytes() == before


def test_a_mistyped_name_makes_no_file(tmp_path):
    assert huecut("rate", "serve", tmp_path / "stdy.db") == 1
    assert not list(tmp_path.iterdir())


def test_commits_are_synced_into_the_one_file(tmp_path):
    with closing(Database(make_study(tmp_path))) as database, database.transaction() as db:
        assert db.execute("PRAGMA synchronous").fetchone() == (3,)
        assert db.execute("PRAGMA journal_mode").fetchone() == ("delete",)
