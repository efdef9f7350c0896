"""The explorer in Chromium, judged by the pixels and words on the page."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import huecut
from tests.web.explorer.scenes import DARK, GROUND, LESION, LIGHT, labels_from, leaf
from tests.web.serving import running

MARKUP = "<img src=x onerror=alert(1)>"
# Places on the leaf, as fractions of its width and height.
ON_GROUND, ON_DARK, ON_LIGHT, ON_LESION = (0.2, 0.5), (0.65, 0.5), (0.9, 0.2), (0.95, 0.8)


@pytest.fixture
def page(new_page, link):
    opened = new_page()
    opened.goto(link)
    opened.wait_for_selector("#slider[data-instant=true]")
    return opened


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_shares(page, *shares):
    match = """shares => {
        const shown = [...document.querySelectorAll("#rows .share")];
        const near = (node, row) => Math.abs(parseFloat(node.textContent) - shares[row]) < 0.051;
        return shown.length === shares.length && shown.every(near);
    }"""
    page.wait_for_function(match, arg=list(map(float, shares)))


def place(page, fractions, aspect=2):
    """Where a place on the fitted image is on the page."""
    box = page.locator("#stage").bounding_box()
    width = min(box["width"] - 40, (box["height"] - 40) * aspect)
    return (
        box["x"] + box["width"] / 2 + (fractions[0] - 0.5) * width,
        box["y"] + box["height"] / 2 + (fractions[1] - 0.5) * width / aspect,
    )


def seen(page, at):
    """The colour on the screen."""
    page.evaluate("new Promise(requestAnimationFrame)")
    shot = page.screenshot(clip={"x": at[0], "y": at[1], "width": 1, "height": 1})
    return Image.open(BytesIO(shot)).getpixel((0, 0))[:3]


def name_class(page, label, name):
    page.get_by_label(f"Name of label {label}").fill(name)
    page.keyboard.press("Enter")


def test_from_clusters_to_healthy_and_lesion_for_a_whole_folder(page, photos, tmp_path):
    expect_shares(page, 50, 30, 16, 4)
    page.mouse.move(*place(page, ON_LESION))
    expect(page.locator("#tip")).to_have_text("class 44.0% · #964614")

    for fractions in ON_DARK, ON_LIGHT:
        page.mouse.click(*place(page, fractions))
    press(page, "Merge")
    expect_shares(page, 50, 46, 4)
    name_class(page, 2, "healthy")
    name_class(page, 3, MARKUP)
    page.get_by_role("checkbox", name="Select class 1").check()
    page.keyboard.press("x")
    expect_shares(page, 92, 8)
    page.keyboard.press("Control+z")
    expect_shares(page, 50, 46, 4)
    press(page, "Redo")
    expect_shares(page, 92, 8)
    page.mouse.move(*place(page, ON_LESION))
    expect(page.locator("#tip b")).to_have_text(MARKUP)

    name_class(page, 2, "healthy")
    expect(page.get_by_role("alert")).to_contain_text("two classes would be named 'healthy'")
    expect(page.get_by_label("Name of label 2")).to_have_value(MARKUP)

    press(page, "Next image")
    expect_shares(page, 84, 16)
    expect(page.locator("#borrowed")).to_contain_text("your classes from a leaf.png")

    press(page, "Export…")
    saved = []
    for button in "Download model", "Label image":
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        saved.append(tmp_path / download.value.suggested_filename)
        download.value.save_as(saved[-1])
    press(page, "Copy command")
    command = page.evaluate("navigator.clipboard.readText()")
    assert huecut.load_model(saved[0]).names == ("healthy", MARKUP)
    labels = labels_from(command, tmp_path, "b leaf.png")
    assert np.array_equal(labels, Image.open(saved[1]))
    assert np.bincount(labels.ravel()).tolist() == [10_000, 8_400, 1_600]


@pytest.mark.parametrize("mode", ["Colour classes", "Regions"])
def test_the_slider_recuts_without_the_server_and_a_drag_is_one_undo(page, photos, mode):
    page.get_by_label("Image", exact=True).select_option("c cup.png")
    page.get_by_label(mode).check()
    cup = photos / "c cup.png"

    def result(count):
        if mode == "Regions":
            return huecut.segment(cup, n_regions=count)
        return huecut.cluster(cup, n_classes=count)

    expect_shares(page, *100 * result(None).shares)
    page.wait_for_selector("#slider[data-instant=true]")
    page.get_by_label("Opacity").fill("100")
    page.context.set_offline(True)
    for count in 2, 9:
        page.locator("#slider").fill(str(count - 1))
        cut = result(count)
        expect_shares(page, *100 * cut.shares)
        at = place(page, (30.5 / 200, 70.5 / 134), 200 / 134)
        assert seen(page, at) == tuple(cut.colors[cut.labels[70, 30] - 1])
    box = page.locator("#slider").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 12)
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] + 12, steps=5)
    page.mouse.up()
    expect_shares(page, 100)
    press(page, "Undo")
    expect_shares(page, *100 * cut.shares)


def test_method_and_space_change_the_result_and_the_planes(page, photos):
    page.get_by_label("Image", exact=True).select_option("c cup.png")
    page.locator("#method").select_option(label="HCPC")
    expect_shares(page, *100 * huecut.cluster(photos / "c cup.png", method="hcpc").shares)
    press(page, "Planes")
    expect(page.locator("#planes canvas")).to_have_count(10)
    page.locator("#space").select_option(label="Lab")
    result = huecut.cluster(photos / "c cup.png", method="hcpc", space="lab")
    expect_shares(page, *100 * result.shares)
    expect(page.locator("#planes canvas")).to_have_count(3)
    colors_drawn = """canvas => new Set(new Uint32Array(canvas.getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size - 1"""
    assert page.locator("#planes canvas").first.evaluate(colors_drawn) == len(result.areas)
    page.reload()
    expect_shares(page, *100 * result.shares)


def test_compare_isolate_zoom_and_pan(page):
    ground, dark, light, lesion = (
        place(page, at) for at in (ON_GROUND, ON_DARK, ON_LIGHT, ON_LESION)
    )
    page.get_by_label("Vivid").check()
    assert seen(page, ground) != GROUND
    page.keyboard.press("c")
    assert (seen(page, ground) == GROUND, seen(page, dark) == DARK) == (True, False)
    page.locator("#divider").press("End")
    assert seen(page, dark) == DARK
    page.keyboard.press("c")

    page.mouse.click(*lesion)
    page.mouse.move(0, 0)
    page.keyboard.press("i")
    assert seen(page, lesion) == LESION
    assert max(*seen(page, light), *seen(page, ground)) < 60
    page.keyboard.press("Escape")

    page.get_by_label("Mean colours", exact=True).check()
    page.mouse.move(*dark)
    for _ in range(3):
        page.mouse.wheel(0, -300)
    expect(page.locator("#fit")).to_contain_text("3280%")
    assert seen(page, ground) == DARK
    page.mouse.down()
    page.mouse.move(dark[0] + 500, dark[1], steps=3)
    page.mouse.up()
    assert seen(page, (60, ground[1])) == GROUND
    expect(page.locator("#rows :checked")).to_have_count(0)
    page.keyboard.press("0")
    assert seen(page, light) == LIGHT


def test_zooming_into_a_large_image_shows_its_single_pixels(page, tmp_path):
    picture = np.full((1300, 2600, 3), DARK, np.uint8)
    picture[:, ::2] = LIGHT
    Image.fromarray(picture).save(tmp_path / "lines.png")
    page.locator("#file").set_input_files(tmp_path / "lines.png")
    expect_shares(page, 50, 50)
    for _ in range(9):
        page.keyboard.press("+")
    expect(page.locator("#fit")).to_have_text("1212%")
    colors_across = """() => new Set(new Uint32Array(document.getElementById("overlay")
        .getContext("2d").getImageData(0, 99, 99, 1).data.buffer)).size === 2"""
    page.wait_for_function(colors_across)
    x, y = place(page, (0.5, 0.5))
    assert (seen(page, (x - 6, y)), seen(page, (x + 6, y))) == (DARK, LIGHT)


def test_dropping_photos_on_an_empty_narrow_page(new_page, tmp_path):
    Image.fromarray(leaf()).save(tmp_path / "leaf.png")
    page = new_page(390, 800)

    def drop(name, content):
        script = """([name, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }"""
        page.evaluate(script, [name, content])

    with running("view", "--max-upload", 1) as server:
        page.goto(server.link)
        page.get_by_text("Drop a photo here").wait_for()
        drop("huge.png", 1_000_001)
        expect(page.get_by_role("alert")).to_contain_text("huge.png is over the limit of 1 MB")
        drop(MARKUP, list(b"words"))
        expect(page.get_by_role("alert")).to_contain_text(f"{MARKUP}: ")
        drop(MARKUP, list((tmp_path / "leaf.png").read_bytes()))
        expect_shares(page, 50, 30, 16, 4)
        expect(page.locator("#image")).to_have_text(MARKUP)
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_damaged_file_in_the_folder_is_reported_and_can_be_passed(new_page, tmp_path):
    (tmp_path / "a.png").write_text("words")
    Image.fromarray(leaf()).save(tmp_path / "b.png")
    page = new_page()
    with running("view", tmp_path) as server:
        page.goto(server.link)
        expect(page.get_by_role("alert")).to_contain_text("a.png: ")
        press(page, "Next image")
        expect_shares(page, 50, 30, 16, 4)
