"""Rating from the welcome page to the report, in Chromium."""

import httpx
from playwright.sync_api import expect

from tests.web.rating.studies import make_study, reported, segments_in
from tests.web.serving import running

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
    expect(page.get_by_text(MARKUP)).to_have_count(2)
    expect(page.locator("img")).to_have_count(0)


def test_a_vote_waits_on_the_page_while_the_server_is_down(tmp_path, new_page):
    study, page = make_study(tmp_path), new_page()
    with running("rate", "serve", study) as server:
        start(page, server.link, "rater 1")
        page.get_by_text("1 of 3").wait_for()
    press(page, ["1", "q", "o", "Enter"])
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    with running("rate", "serve", study, port=httpx.URL(server.link).port):
        press(page, ["Enter"])
        page.get_by_text("2 of 3").wait_for()
    assert len(reported(study, "votes.csv")) == 1
