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
