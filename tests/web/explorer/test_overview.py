"""The overview of a folder, in Chromium."""

from PIL import Image
from playwright.sync_api import expect

from tests.web.explorer.driving import MARKUP, expect_shares, name_class, opened, press
from tests.web.explorer.scenes import leaf
from tests.web.serving import running


def test_cards_share_one_set_of_classes_sort_and_open(new_page, tmp_path):
    for name, width in ("a", 20), ("b", 40), ("c", 10):
        Image.fromarray(leaf(width)).save(tmp_path / f"{name}.png")
    (tmp_path / "d.png").write_text("words")
    with running("view", tmp_path) as server:
        page = opened(new_page(), server.link)
        names = page.locator("#cards b")
        press(page, "Overview")
        expect(page.locator("#tally")).to_have_text("4 images")
        expect(page.locator("#basis")).to_have_text("Classes found in all the images.")
        expect(page.locator("#cards li").first).to_contain_text("d.png: ")
        expect(page.locator("#cards img").first).to_be_hidden()
        page.get_by_label("Sort by").select_option(label="Share of class 4")
        expect(names).to_have_text(["b.png", "a.png", "c.png", "d.png"])
        expect(page.locator("#cards small").first).to_have_text("50.0%30.0%12.0%8.0%")
        page.wait_for_function("() => document.querySelector('#cards img').naturalWidth === 200")

        names.first.click()
        expect_shares(page, 50, 30, 12, 8)
        expect(page.locator("#borrowed")).to_contain_text("of all the images")
        name_class(page, 4, MARKUP)
        page.keyboard.press("g")
        expect(page.locator("#legend")).to_contain_text(MARKUP)


def test_an_image_in_another_light_comes_first_with_the_remedy(new_page, tmp_path):
    for name, gains in ("a", 1), ("b", 1), ("c", [0.7, 1, 0.7]):
        Image.fromarray((leaf(20) * gains).astype("u1")).save(tmp_path / f"{name}.png")
    with running("view", tmp_path) as server:
        page = opened(new_page(), server.link)
        name_class(page, 1, "ground")  # An edit keeps these classes for the other images.
        press(page, "Overview")
        expect(page.locator("#cards b")).to_have_text(["c.png", "a.png", "b.png"])
        expect(page.locator("#cards .drifted")).to_have_count(1)
        expect(page.locator("#remedy")).to_contain_text("huecut teach --model")
        page.locator("#cards b").first.click()
        expect(page.locator("#borrowed")).to_contain_text("huecut teach --model")
