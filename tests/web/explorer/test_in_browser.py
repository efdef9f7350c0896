"""The explorer in Chromium, judged by the pixels and words on the page."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import huecut
from tests.web.explorer.driving import (
    MARKUP,
    ON_DARK,
    ON_GROUND,
    ON_LESION,
    ON_LIGHT,
    copied_command,
    downloaded,
    expect_names,
    expect_shares,
    name_class,
    opened,
    place,
    press,
    seen,
)
from tests.web.explorer.scenes import DARK, GROUND, LESION, LIGHT, labels_from, leaf
from tests.web.serving import running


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
    saved = [downloaded(page, button, tmp_path) for button in ("Download model", "Label image")]
    command = copied_command(page)
    assert huecut.load_model(saved[0]).names == ("healthy", MARKUP)
    labels = labels_from(command, tmp_path, "b leaf.png")
    assert np.array_equal(labels, Image.open(saved[1]))
    assert np.bincount(labels.ravel()).tolist() == [10_000, 8_400, 1_600]


@pytest.mark.parametrize("mode", ["Colour classes", "Regions"])
def test_the_slider_recuts_without_the_server_and_a_drag_is_one_undo(page, photos, mode):
    page.get_by_label("Image", exact=True).select_option(label="c cup.png")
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
    page.get_by_label("Image", exact=True).select_option(label="c cup.png")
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


@pytest.mark.parametrize("given", [["study"], ["study/day1/x.bmp", "study/day2/x.bmp"]])
def test_the_command_labels_the_photos_that_were_opened_each_time_it_is_copied(
    new_page, tmp_path, given
):
    for day in "day1", "day2":
        (tmp_path / "study" / day).mkdir(parents=True)
        Image.fromarray(leaf()).save(tmp_path / "study" / day / "x.bmp")
    if len(given) > 1:
        Image.fromarray(leaf()[..., 0]).save(tmp_path / "study/day1/x_mask.png")
    with running("view", *(tmp_path / path for path in given)) as server:
        page = opened(new_page(), server.link)
        press(page, "Export…")
        commands = [copied_command(page), copied_command(page)]
    for command in commands:
        labels_from(command, tmp_path, "day2/x.bmp")
    assert len(list(tmp_path.glob("huecut-results*/**/*.labels.png"))) == 4


def test_export_offers_what_is_isolated_and_no_map_for_a_plain_photo(page, tmp_path):
    page.mouse.click(*place(page, ON_LESION))
    press(page, "Isolate")
    press(page, "Export…")
    expect(page.get_by_role("heading", name="Only what is selected: class 4")).to_be_visible()
    expect(page.get_by_role("button", name="Label image")).to_contain_text("looks black")
    expect(page.get_by_role("button", name="QGIS")).to_have_count(0)
    lesion = (leaf() == LESION).all(axis=2)
    cutout = np.asarray(Image.open(downloaded(page, "Cut-out", tmp_path)))
    assert np.array_equal(cutout[..., 3], 255 * lesion)
    assert (cutout[lesion, :3] == LESION).all()
    assert np.array_equal(Image.open(downloaded(page, "Mask white", tmp_path)), lesion)


def test_shortcuts_work_from_the_method_list_and_the_number(page):
    name_class(page, 1, "ground")
    page.locator("#method").focus()
    page.keyboard.press("m")
    page.keyboard.press("h")
    expect(page.locator("#method")).to_have_value("auto")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("Name of label 1")).to_have_value("class 1")
    page.keyboard.press("Control+z")
    expect_names(page, "ground", "class 2", "class 3", "class 4")
    page.locator("#count").fill("2")
    page.keyboard.press("Enter")
    expect_names(page, "class 1", "class 2")
    page.keyboard.press("Control+z")
    expect_names(page, "ground", "class 2", "class 3", "class 4")


HOLD_TILES = """() => {
    const [real, { promise, resolve }] = [fetch, Promise.withResolvers()];
    window.release = resolve;
    window.fetch = async (path, options) => (path === "tile" && await promise, real(path, options));
}"""


@pytest.mark.parametrize("enter_first", [True, False])
def test_a_name_given_while_a_split_is_loading_stays_with_its_class(page, enter_first):
    for fractions in ON_DARK, ON_LESION:
        page.mouse.click(*place(page, fractions))
    press(page, "Merge")
    expect_shares(page, 50, 34, 16)
    page.evaluate(HOLD_TILES)
    page.get_by_role("checkbox", name="Select class 2").check()
    press(page, "Split")
    page.get_by_label("Name of label 1").fill("ground")
    page.get_by_label("Name of label 3").fill("light")
    if enter_first:
        page.keyboard.press("Enter")
    page.evaluate("release()")
    expect_shares(page, 50, 30, 16, 4)
    page.keyboard.press("Enter")
    expect_names(page, "ground", "class 2", "light", "class 4")


def test_an_isolated_region_shows_no_other_outline(page):
    page.get_by_label("Regions").check()
    expect_names(page, "region 1", "region 2", "region 3", "region 4")
    page.mouse.click(*place(page, ON_LESION))
    press(page, "Isolate")
    brightest = """() => document.getElementById("overlay").getContext("2d")
        .getImageData(0, 0, 2000, 2000).data.every((value, i) => i % 4 === 3 || value < 60)"""
    page.wait_for_function(brightest)
    assert seen(page, place(page, ON_LESION)) == LESION


IN_SIGHT = """(selector) => [...document.querySelectorAll(selector)].filter((node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    const shows = (at) => node.contains(document.elementFromPoint(x + width / 2, at));
    return shows(y + 2) && shows(y + height - 2);
}).length"""


@pytest.mark.parametrize("size", [(844, 390), (667, 375), (390, 720)])
def test_small_windows_keep_the_picture_the_table_and_the_planes_in_reach(
    new_page, fresh_link, size
):
    page = opened(new_page(*size, touch=True), fresh_link)
    expect_shares(page, 50, 30, 16, 4)
    page.wait_for_function(f"() => ({IN_SIGHT})('#rows li') >= {2 + 2 * (size[0] > size[1])}")
    page.get_by_role("button", name="Planes").tap()
    page.wait_for_function(f"() => ({IN_SIGHT})('#planes button') >= 4")
    assert page.evaluate(IN_SIGHT, "#surface") == 1
    assert page.locator("#stage").bounding_box()["height"] > 170
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_selecting_by_clicks_and_downloading_the_cut_out(page, photos, tmp_path):
    page.get_by_label("Image", exact=True).select_option(label="c cup.png")
    page.get_by_label("Select", exact=True).check()
    expect(page.locator("#selection")).to_contain_text("Click the thing")
    inside, outside = [(96, 48), (70, 105)], [(120, 90)]
    for points, button in (inside, "left"), (outside, "right"), ([(9, 9)], "left"):
        for x, y in points:
            at = place(page, ((x + 0.5) / 200, (y + 0.5) / 134), 200 / 134)
            page.mouse.click(*at, button=button)
    expect(page.get_by_role("alert")).to_contain_text("a pixel that is left out")
    mask = huecut.segment(photos / "c cup.png").select(inside, outside)
    page.reload()
    expect(page.locator("#selection")).to_contain_text(f"{mask.mean():.1%} of the image")
    cutout = Image.open(downloaded(page, "Download cut-out", tmp_path))
    assert np.array_equal(cutout, huecut.cutout(photos / "c cup.png", mask))
    press(page, "Clear")
    expect(page.locator("#selection")).to_contain_text("Click the thing")
