"""Rating from the welcome page to the report, in Chromium."""

import signal
from secrets import token_hex

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.web.rating.studies import ballot, make_study, reported, save, segments_in
from tests.web.serving import huecut, running, touch

MARKUP = "=<img src=x onerror=alert(1)>"


def start(page, link, name):
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Start").click()


def finer_side(page, position):
    """Which result has more segments, by the pictures on the page alone."""
    page.get_by_text(position).wait_for()
    a, b = (
        segments_in(httpx.get(picture.evaluate("image => image.src"), trust_env=False).content)
        for picture in (page.get_by_alt_text(f"Result {side}") for side in "AB")
    )
    return "A" if a > b else "B"


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def test_two_raters_by_keyboard_and_mouse_with_a_break(tmp_path, new_page):
    study = make_study(tmp_path, 3, ("quarters", "whole"), "--title", MARKUP)
    keys = {"A": ["1", "q", "p", "Enter"], "B": ["3", "w", "o", "Enter"]}
    with running("rate", "serve", study) as server:
        page = new_page()
        start(page, server.link, MARKUP)
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        first = finer_side(page, "1 of 3")
        press(page, ["2", "q"])
        expect(page.get_by_role("button", name="Next")).to_be_disabled()
        press(page, ["o", "Enter"])
        page.get_by_text("2 of 3").wait_for()
        expect(page.locator(".answer :checked")).to_have_count(0)

        press(page, ["Backspace"])
        expect(page.get_by_label("Comparable")).to_be_checked()
        press(page, keys[first])
        page.get_by_text("2 of 3").wait_for()
        page.reload()
        press(page, keys[finer_side(page, "2 of 3")])
        page.get_by_text("3 of 3").wait_for()
        page.get_by_role("button", name="Pause").click()

        phone = new_page(390, 800)
        phone.goto(page.locator("#own-link").inner_text())
        side = finer_side(phone, "3 of 3")
        assert phone.url == server.link
        assert phone.evaluate("document.documentElement.scrollWidth") == 390
        press(phone, keys[side])
        expect(phone.get_by_role("heading", level=2)).to_have_text(f"Thank you, {MARKUP}")

        phone.get_by_role("button", name="Let someone else rate").click()
        phone.get_by_label("Your name").fill("rater 2")
        press(phone, ["Enter"])
        for position in 1, 2, 3:
            finer = finer_side(phone, f"{position} of 3")
            phone.get_by_label(f"{finer} is better").click()
            for side in "AB":
                question = phone.get_by_role("radiogroup", name=f"Is result {side} acceptable?")
                question.get_by_role("radio").nth(int(side != finer)).click()
            phone.get_by_role("button", name="Next").dblclick()
        phone.get_by_text("Thank you").wait_for()

    (row,) = reported(study)
    assert (row["first"], row["votes"], row["first_wins"]) == ("quarters", "6", "3")
    assert (row["only_first_acceptable"], row["measure_2_alpha"]) == ("3", "1.0")
    assert float(row["measure_1_p"]) == 0.25
    assert reported(study, "votes.csv")[0]["rater"] == f"'{MARKUP}"
    page.goto((tmp_path / "report/report.html").as_uri())
    expect(page.get_by_role("row", name="quarters wins")).to_contain_text("3100%")
    expect(page.get_by_text("25.0% of studies would still split")).to_have_count(2)
    expect(page.get_by_text(MARKUP)).to_have_count(2)
    expect(page.locator("img")).to_have_count(0)


def test_an_answer_outlasts_a_dead_server_and_a_closed_tab(tmp_path, new_page):
    study, page = make_study(tmp_path), new_page()
    with running("rate", "serve", study) as server:
        start(page, server.link, "rater 1")
        page.get_by_text("1 of 3").wait_for()
        server.process.kill()
    press(page, ["1", "q", "o", "Enter"])
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("dialog")).to_contain_text("not saved yet")
    later = new_page(beside=page)
    page.close()
    with running("rate", "serve", study, port=httpx.URL(server.link).port):
        later.goto(server.link)
        later.get_by_text("2 of 3").wait_for()
    assert len(reported(study, "votes.csv")) == 1


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running("rate", "serve", make_study(tmp_path_factory.mktemp("study"))) as started:
        yield started


@pytest.fixture
def page(new_page, server):
    opened = new_page()
    start(opened, server.link, token_hex(4))
    opened.get_by_text("1 of 3").wait_for()
    return opened


def own_link(page):
    return page.locator("#own-link").text_content()


def stored(page):
    expect(page.locator("#status")).not_to_have_text("Saving…")
    return httpx.get(own_link(page).replace("#", "raters/"), trust_env=False).json()["answers"]


def answer(page, keys, then):
    press(page, [*keys, "Enter"])
    page.get_by_text(then).wait_for()


def test_answers_are_saved_without_next(page):
    answer(page, "1qp", "2 of 3")
    press(page, "3w")
    page.reload()
    expect(page.locator("#status")).to_have_text("To answer: Is B acceptable?")
    press(page, ["o", "Backspace"])
    page.get_by_text("1 of 3").wait_for()
    press(page, "2")
    page.reload()
    page.get_by_text("3 of 3").wait_for()
    press(page, "1qo")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("dialog")).to_contain_text("so far are saved")
    assert list(stored(page).values()) == [
        ballot("comparable"),
        ballot("right", False, True),
        ballot("left", True, True),
    ]


def test_arrows_scroll_and_change_no_answer(page):
    page.set_viewport_size({"width": 1000, "height": 200})
    press(page, ["q", "p", "ArrowDown", "ArrowRight"])
    page.wait_for_function("() => scrollY > 0")
    page.get_by_label("A is better").click()
    press(page, ["ArrowDown", "ArrowRight"])
    page.get_by_label("A is better").press("ArrowUp")
    assert stored(page) == {"0": ballot()}


def test_enter_after_a_click_on_back_goes_on_and_a_review_can_be_finished(page):
    answer(page, "1qp", "2 of 3")
    answer(page, "1qp", "3 of 3")
    page.get_by_role("button", name="Back").click()
    page.get_by_text("2 of 3").wait_for()
    answer(page, "", "3 of 3")
    answer(page, "1qp", "Thank you")
    page.get_by_role("button", name="Look over").click()
    page.get_by_label("Comparable").click()
    page.get_by_role("button", name="Finish").click()
    page.get_by_text("Thank you").wait_for()
    assert stored(page)["0"] == ballot("comparable")


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs a way to freeze the server")
def test_a_hung_server_is_reported_and_gets_the_last_answer_when_it_wakes(page, server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        press(page, ["1", "q", "p", "3", "Enter"])
        expect(page.get_by_role("alert")).to_contain_text("slow to answer")
    finally:
        server.process.send_signal(signal.SIGCONT)
    page.get_by_text("2 of 3").wait_for()
    expect(page.get_by_role("alert")).to_be_hidden()
    assert stored(page) == {"0": ballot("right")}


def test_a_page_that_is_behind_catches_up_and_overwrites_nothing(page, new_page):
    behind = new_page()
    behind.goto(own_link(page))
    behind.get_by_text("1 of 3").wait_for()
    answer(page, "1qp", "2 of 3")
    press(behind, "3wo")
    behind.get_by_text("2 of 3").wait_for()
    answer(page, "1qp", "3 of 3")
    behind.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    behind.get_by_text("3 of 3").wait_for()
    assert stored(behind) == {"0": ballot(), "1": ballot()}


def test_a_wrong_personal_link_is_an_error_and_the_rater_is_remembered(page):
    answer(page, "1qp", "2 of 3")
    link = own_link(page)
    for wrong in link[:-1] + "01"[link[-1] == "0"], link[:-1], link[:-1] + "g":
        page.goto(wrong)
        expect(page.get_by_role("alert")).to_contain_text("no rater with this link")
        page.get_by_role("link", name="Open the study").click()
        page.get_by_text("2 of 3").wait_for()


def test_a_blank_name_gets_a_plain_message(new_page, server):
    page = new_page()
    start(page, server.link, "")
    expect(page.get_by_role("alert")).to_have_text("Please give your name or initials.")


# For each picture: the part of the photo that it shows, as fractions.
IN_VIEW = """() => [...document.querySelectorAll(".picture")].map((picture) => {
    const [frame, image] = [picture, picture.firstChild].map((n) => n.getBoundingClientRect());
    return [(frame.x - image.x) / image.width, (frame.y - image.y) / image.height,
            frame.width / image.width, frame.height / image.height];
})"""
ON_TOP = """() => [...document.querySelectorAll("#trial input, #next")].every((node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return height >= 24 && document.elementFromPoint(x + width / 2, y + height - 2) === node;
})"""


@pytest.mark.parametrize("shape", [(90, 60), (60, 90)])
def test_on_a_phone_every_question_is_in_sight_and_a_hold_magnifies(tmp_path, new_page, shape):
    for folder in "photos", "one", "two":
        save(tmp_path / folder / "x.png", np.zeros(shape, np.uint8))
    labels = ["--labels", tmp_path / "one", "--labels", tmp_path / "two"]
    assert huecut("rate", "create", tmp_path / "study.db", tmp_path / "photos", *labels) == 0
    page = new_page(390, 720, touch=True)
    with running("rate", "serve", tmp_path / "study.db") as server:
        start(page, server.link, "rater 1")
        page.get_by_label("A is better").tap()
    expect(page.locator("#status")).to_have_text("To answer: Is A acceptable? Is B acceptable?")
    for width, height in (844, 390), (360, 600), (390, 720):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(ON_TOP), (width, height)

    box = page.locator("#left").bounding_box()
    first, last = (
        (box["x"] + x * box["width"], box["y"] + y * box["height"])
        for x, y in ((0.3, 0.3), (0.75, 0.6))
    )

    def drag_by_mouse():
        page.mouse.move(*first)
        page.mouse.down()
        page.mouse.move(*last, steps=4)
        return page.mouse.up

    def drag_by_finger():
        touch(page, "Start", first)
        touch(page, "Move", last)
        return lambda: touch(page, "End")

    for drag in drag_by_mouse, drag_by_finger:
        release = drag()
        page.wait_for_function(f"() => ({IN_VIEW})()[0][0] > 0.48")
        assert np.allclose(page.evaluate(IN_VIEW), [0.5, 0.4, 1 / 3, 1 / 3], atol=0.01)
        release()
        expect(page.locator(".magnified")).to_have_count(0)
