"""The main flows of both sites in Firefox."""

import time

import numpy as np
import pytest
from PIL import Image

from tests.web.explorer.driving import ON_DARK, ON_GROUND, ON_LESION, ON_LIGHT, place_in
from tests.web.explorer.scenes import LESION, leaf
from tests.web.firefox import ENTER, firefox
from tests.web.rating.studies import make_study, reported
from tests.web.serving import PATIENCE, running


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("firefox")


@pytest.fixture(scope="module")
def tab(downloads):
    with firefox(downloads) as opened:
        yield opened


def test_rating(tab, tmp_path):
    study = make_study(tmp_path, 2)
    with running("rate", "serve", study) as server:
        tab.goto(server.link, 390, 720)
        tab.click("#name")
        tab.type(f"rater 1{ENTER}")
        tab.wait_for_text("1 of 2")
        tab.type(f"1qp{ENTER}")
        tab.wait_for_text("2 of 2")
        for question in "left_acceptable", "right_acceptable", "better":
            tab.click(f"[name={question}]")
        tab.wait_for_text("Saved.")
        tab.goto(server.link)
        tab.wait_for_text("Thank you, rater 1")
    assert [row["right_acceptable"] for row in reported(study, "votes.csv")] == ["0", "1"]


def test_exploring(tab, tmp_path, downloads):
    def on(*places):
        tab.drag(*(place_in(tab.box("#stage"), fractions) for fractions in places))

    Image.fromarray(leaf()).save(tmp_path / "leaf.png")
    with running("view", tmp_path) as server:
        tab.goto(server.link)
        tab.wait_for_text("16.0%")
        on(ON_DARK)
        on(ON_LIGHT)
        tab.click("#merge")
        tab.wait_for_text("46.0%")
        tab.wait_for_text("Saved")
        tab.goto(server.link)
        tab.wait_for_text("46.0%")
        tab.type("g")
        tab.wait_for_text("Your classes, from leaf.png")
        tab.click("#cards img[src]")

        tab.click("[name=mode][value=teach]")
        tab.wait_for_text("paint a few strokes")
        on(ON_GROUND, (0.4, 0.8))
        tab.type("2")
        on(ON_DARK, ON_LIGHT, ON_LESION)
        tab.click("#taught-objects")
        tab.wait_for_text("1 object of class 2")

        tab.click("[name=mode][value=select]")
        tab.wait_for_text("Click the thing")
        on(ON_LESION)
        tab.wait_for_text("4.0% of the image")
        tab.click("#download-cutout")
        deadline, cutout = time.monotonic() + PATIENCE, downloads / "leaf.png.cutout.png"
        while not (cutout.exists() and cutout.read_bytes().endswith(b"IEND\xaeB`\x82")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert np.array_equal(
        np.asarray(Image.open(cutout))[..., 3] > 0, (leaf() == LESION).all(axis=2)
    )
