"""Work is kept: the session's file, and the page through reloads, tabs and crashes."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from huecut.errors import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.web.database import ConflictError
from huecut.web.explorer.image_set import image_id
from huecut.web.explorer.session import Revision, open_session
from tests.web.explorer.driving import (
    ON_DARK,
    ON_LIGHT,
    expect_names,
    expect_saved,
    expect_shares,
    name_class,
    opened,
    place,
    press,
)
from tests.web.explorer.scenes import ids_of, leaf, partitions
from tests.web.serving import connect, huecut, running

NOTHING = Revision("", 0)
STEPS = [{"mode": "regions"}, {"n_regions": 3}, {"n_regions": 4}]


def session_of(root, *paths, **reading):
    return closing(open_session(root, paths, ReadOptions(**reading)))


def test_a_page_may_repeat_its_writes_but_not_overwrite_anothers(tmp_path):
    with session_of(tmp_path) as session:
        session.save_history(NOTHING, Revision("a", 1), 0, STEPS[:1], 1)
        session.save_history(NOTHING, Revision("a", 3), 0, STEPS, 2)
        session.save_history(NOTHING, Revision("a", 2), 0, STEPS[:2], 2)  # overtaken
        with pytest.raises(ConflictError):
            session.save_history(Revision("a", 1), Revision("b", 1), 1, [], 1)
        with pytest.raises(HuecutError, match="do not follow on"):
            session.save_history(Revision("a", 3), Revision("b", 1), 5, STEPS, 1)
        assert session.history() == {"steps": STEPS, "applied": 2, "revision": ["a", 3]}


def test_more_images_go_on_from_the_same_work_and_other_images_do_not(tmp_path):
    root, folder = tmp_path / "state", tmp_path / "photos"
    folder.mkdir()
    a, b, c, d = files = [folder / name for name in "abcd"]
    for file in files:
        file.touch()
    with session_of(root, a, b) as session:
        session.save_history(NOTHING, Revision("a", 1), 0, STEPS, 3)

    def steps(*paths, **reading):
        with session_of(root, *paths, **reading) as session:
            return session.history()["steps"]

    assert steps(b, folder / "../photos/a") == steps(a, b, c) == steps(folder) == STEPS
    assert steps(c) == steps(a) == steps() == steps(a, b, ignore="white") == []
    b.unlink()
    assert steps(a, d) == STEPS


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda old: old[:60] + (99).to_bytes(4) + old[64:], "a newer huecut"),
        (lambda old: b"words" * 100, "not a database"),
    ],
)
def test_a_newer_or_damaged_session_is_named_and_left_alone(
    tmp_path, monkeypatch, capsys, spoil, cause
):
    monkeypatch.setenv("HUECUT_STATE_DIR", str(tmp_path))
    with session_of(tmp_path) as session:
        path = session.path
    path.write_bytes(spoilt := spoil(path.read_bytes()))
    assert huecut("view", "--no-browser") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert (cause in line, str(path) in line, path.read_bytes()) == (True, True, spoilt)


def test_without_a_state_folder_the_explorer_runs_and_says_so(tmp_path, capfd):
    (tmp_path / "file").touch()
    with running("view", state=tmp_path / "file") as server, connect(server.link) as site:
        assert site.get("offer").json()["is_kept"] is False
    assert "will NOT be kept" in capfd.readouterr().err


def test_edits_keep_their_classes_when_the_photo_they_were_made_on_changes(tmp_path):
    photo, edits = tmp_path / "leaf.png", [{"action": "rename", "labels": [1], "name": "ground"}]
    for picture, ground in (leaf(), 10_000), (leaf()[:, 90:], 1_000):
        Image.fromarray(picture).save(photo)
        with running("view", photo, state=tmp_path / "s") as server, connect(server.link) as site:
            (image,) = ids_of(site)
            colors = {"fitted_on": image, "fit_id": "0123abcd", "edits": edits}
            figures = partitions(site, {"image": image, "colors": colors})[None][1]
        assert (figures["names"][0], figures["areas"][0]) == ("ground", ground)


def merge_the_greens(page):
    for fractions in ON_DARK, ON_LIGHT:
        page.mouse.click(*place(page, fractions))
    press(page, "Merge")
    expect_shares(page, 50, 46, 4)


def test_edits_and_their_undo_outlast_a_look_at_regions_the_slider_and_a_reload(page):
    merge_the_greens(page)
    page.get_by_label("Regions").check()
    expect_shares(page, 50, 30, 16, 4)
    page.reload()
    page.get_by_label("Colour classes").check()
    expect_shares(page, 50, 46, 4)
    page.locator("#slider").fill("0")
    expect_saved(page)
    page.reload()
    expect_shares(page, 100)
    press(page, "Undo")
    expect_shares(page, 50, 46, 4)


def test_a_second_tab_has_the_same_work_and_follows(page, new_page):
    merge_the_greens(page)
    expect_saved(page)
    second = opened(new_page(beside=page), page.url)
    expect_shares(second, 50, 46, 4)
    name_class(second, 2, "leaf")
    expect_names(page, "class 1", "leaf", "class 3")
    press(page, "Undo")
    expect_names(second, "class 1", "class 2", "class 3")


def test_a_page_that_is_behind_adds_to_the_work_and_overwrites_none(page, new_page):
    behind = opened(new_page(), page.url)
    name_class(page, 1, "ground")
    expect_saved(page)
    press(behind, "Next image")
    expect_names(behind, "ground", "class 2", "class 3", "class 4")
    expect_shares(behind, 50, 30, 12, 8)
    name_class(behind, 2, "dark")
    expect_saved(behind)
    name_class(page, 3, "light")
    expect(page.get_by_role("alert")).to_contain_text("Another tab")
    expect_names(page, "ground", "dark", "class 3", "class 4")


def test_uploads_and_edits_outlast_a_kill_and_a_restart(new_page, tmp_path):
    photos, state = tmp_path / "photos", tmp_path / "state"
    photos.mkdir()
    Image.fromarray(leaf(40)).save(photos / "a.png")
    Image.fromarray(leaf()).save(tmp_path / "up.png")
    with running("view", photos, state=state) as killed:
        page = opened(new_page(), killed.link)
        page.locator("#file").set_input_files(tmp_path / "up.png")
        expect_shares(page, 50, 30, 16, 4)
        merge_the_greens(page)
        expect_saved(page)
        killed.process.kill()
    name_class(page, 2, "leaf")
    expect(page.locator("#saved")).to_have_text("Not saved")
    with running("view", photos, state=state) as server:
        assert server.link == killed.link
        expect_saved(page)
    with running("view", photos, state=state) as server:
        assert server.link != killed.link
        opened(page, server.link)
        expect_names(page, "class 1", "leaf", "class 3")
        expect_shares(page, 50, 46, 4)
        press(page, "Overview")
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Remove up.png")
        expect(page.locator("#tally")).to_have_text("1 image")
        press(page, "Overview")
        expect_shares(page, 50, 42, 8)
    assert not list(state.glob("**/*.png"))
    assert [path.name for path in photos.iterdir()] == ["a.png"]


def test_a_version_1_session_comes_back_whole(new_page, tmp_path):
    # The names of its folder and of its images are part of the format.
    folder = tmp_path / "sessions/b584bc881e7d8c69"
    assert image_id("/photos/a.png") == "b926e8632713d4e2"
    shutil.copytree(Path(__file__).with_name("session_1"), folder)
    with closing(sqlite3.connect(folder / "session.db")) as db:
        db.executescript((folder / "session.sql").read_text())
    (folder / "uploads").mkdir()
    Image.fromarray(leaf()).save(folder / "uploads/0123456789abcdef.png")
    with running("view", state=tmp_path) as server:
        page = opened(new_page(), server.link)
        expect_shares(page, 50, 46, 4, within=1, of="#brushes")
        expect(page.get_by_label("Light is steady")).to_be_checked()
        press(page, "Redo")
        expect(page.locator("#object-count")).to_have_text("1 object of lésion")
        page.get_by_label("Select", exact=True).check()
        expect(page.get_by_role("button", name="Clear")).to_be_enabled()
        page.get_by_label("Regions").check()
        expect_names(page, "region 1", "region 2")
        page.get_by_label("Colour classes").check()
        expect_names(page, "class 1", "class 2", "lésion")
