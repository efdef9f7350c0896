import sqlite3
from contextlib import closing
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.web.rating.studies import cut, make_study, save, segments_in, stripes
from tests.web.serving import huecut


def query(study, sql):
    with closing(sqlite3.connect(study)) as db:
        return db.execute(sql).fetchall()


@pytest.fixture
def create(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "photos/a.png", stripes(0))
    return lambda *options: huecut("rate", "create", "study.db", "photos", *options)


def test_own_methods_take_options_and_a_new_study_has_no_votes(create):
    assert create("--method", "hcpc:n-classes=2", "--method", "segment:n_regions=3") == 0
    drawn = query("study.db", "SELECT colors FROM results ORDER BY method")
    assert [segments_in(png) for (png,) in drawn] == [2, 3]
    assert query("study.db", "SELECT * FROM votes") == []


def test_one_segmentation_is_the_same_bytes_whoever_made_it(create, tmp_path):
    save(tmp_path / "wide/a.tif", np.array([900, 7, 0, 40000], np.uint16)[cut(4)])
    save(tmp_path / "painted/a.png", stripes(5)[:, ::-1].copy())
    assert huecut("cluster", "photos", "-o", "ours", "--n-classes", 4) == 0
    folders = ["--labels", "wide", "--labels", "theirs=painted", "--labels", "ours"]
    assert create("--method", "auto:n_classes=4", *folders) == 0
    drawn = query("study.db", "SELECT colors, borders FROM results")
    assert len(drawn) == 4
    assert len(set(drawn)) == 1
    assert np.array_equal(Image.open(BytesIO(drawn[0][0])), stripes(0))


def test_transparent_pixels_are_hidden_alike_in_every_picture(create, tmp_path):
    alpha = np.full((32, 48), 255, np.uint8)
    alpha[:8] = 0
    save(tmp_path / "photos/a.png", np.dstack([stripes(0), alpha]))
    save(tmp_path / "theirs/a.png", cut(4))
    assert create("--method", "auto:n_classes=4", "--labels", "theirs") == 0
    pictures = query("study.db", "SELECT colors FROM results UNION SELECT photo FROM images")
    assert len(pictures) == 1
    assert np.ptp(np.asarray(Image.open(BytesIO(pictures[0][0])))[:8]) == 0


def test_labels_in_a_folder_among_the_photos_are_not_taken_for_photos(create, tmp_path):
    save(tmp_path / "photos/theirs/a.png", cut(2))
    assert create("--method", "auto", "--labels", "photos/theirs") == 0
    assert query("study.db", "SELECT name FROM images") == [("a.png",)]


@pytest.mark.parametrize(
    "options, cause",
    [
        ([], "at least two"),
        (["--method", "auto"], "two methods are named 'auto'"),
        (["--method", "slic"], "must be one of"),
        (["--method", "hc:colour=3"], "no option 'colour'"),
        (["--method", "segment:bins=3"], "n_regions"),
        (["--labels", "nowhere"], "no such file or folder"),
        (["--labels", "misnamed"], "a.png is missing"),
        (["--labels", "small"], "is 24 x 32 pixels"),
    ],
)
def test_a_study_that_cannot_be_made_leaves_no_file(create, tmp_path, capsys, options, cause):
    save(tmp_path / "misnamed/b.png", cut(2))
    save(tmp_path / "small/a.png", cut(2)[:, ::2])
    assert create("--method", "auto", *options) == 1
    assert cause in capsys.readouterr().err
    assert not [path for path in tmp_path.iterdir() if path.is_file()]


def test_a_study_is_never_overwritten(tmp_path, capsys):
    study = make_study(tmp_path)
    before = study.read_bytes()
    methods = ["--method", "hc", "--method", "auto"]
    assert huecut("rate", "create", study, tmp_path / "photos", *methods) == 1
    assert "may hold votes" in capsys.readouterr().err
    assert study.read_bytes() == before
