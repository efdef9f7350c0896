"""Painting to teach, and the objects of classes."""

import csv
import zipfile
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage
from skimage import data

import huecut
from huecut.web.explorer.requests import Stroke
from huecut.web.explorer.strokes import painted
from tests.web.explorer.driving import (
    MARKUP,
    ON_DARK,
    ON_GROUND,
    ON_LESION,
    ON_LIGHT,
    copied_command,
    downloaded,
    expect_saved,
    expect_shares,
    name_class,
    opened,
    place,
    press,
    seen,
)
from tests.web.explorer.scenes import GROUND, LESION, ids_of, labels_from, leaf, partitions
from tests.web.serving import connect, pen, running, touch
from tests.web.serving import huecut as command

OVER_GROUND = (0.1, 0.2), (0.45, 0.8)
OVER_GREENS = (0.55, 0.8), ON_DARK, ON_LIGHT
OVER_LESION = (0.95, 0.7), (0.95, 0.92)


def expect_taught(page, *shares):
    expect_shares(page, *shares, within=1.5, of="#brushes")


def paint(page, *places):
    first, *rest = (place(page, fractions) for fractions in places)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()


def start_teaching(page):
    page.get_by_label("Teach").check()
    page.locator("#brushes").wait_for()
    return page


def saved_strokes(page, site):
    expect_saved(page)
    return [step["stroke"] for step in site.get("session").json()["steps"] if "stroke" in step]


@pytest.mark.parametrize("seed", range(4))
def test_a_stroke_covers_what_lies_within_its_radius(seed):
    rng = np.random.default_rng(seed)
    points, radius = rng.uniform(5, 75, (1 + seed, 2)), [9, 0.5, 2.2, 6][seed]
    stroke = Stroke(image="", class_id=7, radius=radius, points=points.tolist())
    marks = np.asarray(painted([stroke], {7: 3}, (80, 90)))
    along = np.linspace(points, [*points[1:], points[-1]], 300).reshape(-1, 2).astype(int)
    off_line = np.ones((80, 90), bool)
    off_line[along[:, 1], along[:, 0]] = False
    distance = ndimage.distance_transform_edt(off_line)
    assert (marks[distance <= radius - 2] == 3).all()
    assert not marks[distance >= radius + 2].any()
    assert (marks[tuple(points.astype(int).T[::-1])] == 3).all()
    eraser = stroke.model_copy(update={"class_id": 0})
    assert not np.any(painted([stroke, eraser], {7: 3}, (80, 90)))


def test_strokes_on_two_images_teach_what_the_command_teaches_from_them(page, photos, tmp_path):
    paint(start_teaching(page), *OVER_GROUND)
    page.get_by_label("Name of class 2").fill(MARKUP)
    page.get_by_label("Name of class 2").press("Enter")
    press(page, "Add a class")
    press(page, "Add a class")
    paint(page, *OVER_GREENS)
    press(page, "Next image")
    expect(page).to_have_title("b leaf.png · huecut")
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("2")
    paint(page, *OVER_LESION)
    press(page, "Remove class 3")
    expect_taught(page, 50, 8, 42)

    press(page, "Export…")
    strokes, model, labels = (
        downloaded(page, button, tmp_path)
        for button in ("Download strokes", "Download model", "Label image")
    )
    assert huecut.load_model(model).names == ("class 1", MARKUP, "class 4")
    shown = np.asarray(Image.open(labels))
    assert np.array_equal(labels_from(copied_command(page), tmp_path, "b leaf.png"), shown)
    zipfile.ZipFile(strokes).extractall(tmp_path / "strokes")
    again = tmp_path / "again.json"
    assert command("teach", photos, "--strokes", tmp_path / "strokes", "-o", again) == 0
    assert np.array_equal(huecut.load_model(again).apply(photos / "b leaf.png").labels, shown)


def test_the_eraser_and_undo_take_a_stroke_back(page):
    paint(start_teaching(page), *OVER_GROUND)
    page.keyboard.press("2")
    paint(page, *OVER_GREENS, ON_LESION)
    expect_taught(page, 50, 50)
    page.keyboard.press("r")
    page.get_by_label("Brush size").fill("40")
    paint(page, *OVER_GROUND)
    expect(page.locator("#teach-hint")).to_contain_text("paint a few strokes")
    page.keyboard.press("Control+z")
    expect_taught(page, 50, 50)


def test_starting_from_edited_classes_and_adding_one(page):
    for fractions in ON_DARK, ON_LIGHT, ON_LESION:
        page.mouse.click(*place(page, fractions))
    press(page, "Merge")
    expect_shares(page, 50, 50)
    name_class(page, 1, "first")
    press(start_teaching(page), "Start from the colour classes")
    expect_taught(page, 50, 50)
    expect(page.get_by_label("Name of class 1")).to_have_value("first")
    press(page, "Add a class")
    page.get_by_label("Brush size").fill("60")
    paint(page, (0.95, 0.66), (0.95, 0.97))
    expect_taught(page, 50, 46, 4)


def test_a_finger_and_a_pen_paint_and_two_fingers_zoom(new_page, fresh_link, site):
    page = start_teaching(opened(new_page(390, 720, touch=True), fresh_link))
    first, last = (place(page, fractions) for fractions in OVER_GROUND)
    touch(page, "Start", first)
    touch(page, "Move", last)
    touch(page, "End")
    page.get_by_label("Paint class 2").tap()
    pen(page, *(place(page, fractions) for fractions in (*OVER_GREENS, ON_LESION)))
    expect_taught(page, 50, 50)
    touch(page, "Start", first)  # With a pen about, this is a resting hand.
    touch(page, "End")
    strokes = saved_strokes(page, site)
    assert [stroke["class_id"] for stroke in strokes] == [1, 2]
    assert np.allclose(strokes[0]["points"], [(20, 20), (90, 80)], atol=1)

    page.reload()
    expect_taught(page, 50, 50)
    x, y = place(page, ON_GROUND)
    touch(page, "Start", (x, y))
    touch(page, "Start", (x, y), (x + 50, y))
    touch(page, "Move", (x, y), (x + 100, y))
    touch(page, "End")
    expect(page.locator("#fit")).to_have_text("390%")
    assert saved_strokes(page, site) == strokes


def test_a_kill_between_strokes_loses_none(new_page, photos, tmp_path):
    with running("view", photos, state=tmp_path) as server:
        page = start_teaching(opened(new_page(), server.link))
        paint(page, *OVER_GROUND)
        expect_saved(page)
        server.process.kill()
    page.keyboard.press("2")
    paint(page, *OVER_GREENS, ON_LESION)
    expect(page.locator("#saved")).to_have_text("Not saved")
    with running("view", photos, state=tmp_path) as server:
        expect_taught(page, 50, 50)
        expect_saved(page)
        other = opened(new_page(), server.link)
        expect_taught(other, 50, 50)
        press(other, "Undo")
        expect(other.locator("#teach-hint")).to_contain_text("paint a few strokes")


def test_a_large_image_gets_a_preview_and_then_its_exact_result(page, tmp_path):
    Image.fromarray(leaf().repeat(6, 0).repeat(6, 1)).save(tmp_path / "large.png")
    page.locator("#file").set_input_files(tmp_path / "large.png")
    expect(page).to_have_title("large.png · huecut")
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    paint(start_teaching(page), *OVER_GROUND)
    page.keyboard.press("2")
    with page.expect_response(
        lambda reply: reply.url.endswith("tile") and b'"is_preview":true' in reply.body()
    ):
        paint(page, *OVER_GREENS, ON_LESION)
    expect_taught(page, 50, 50)
    expect(page.locator("#brushes")).not_to_have_class("preview")
    press(page, "Export…")
    shares = (
        huecut.load_model(downloaded(page, "Download model", tmp_path))
        .apply(tmp_path / "large.png")
        .shares
    )
    expect_shares(page, *100 * shares, of="#brushes")


def test_deep_images_with_left_out_pixels_are_taught_as_the_library_teaches_them(tmp_path):
    files = [tmp_path / "a.tif", tmp_path / "b.tif"]
    for file, gain in zip(files, (4, 16), strict=True):
        deep = data.coffee()[::4, ::4].astype(np.uint16) * gain
        alpha = np.full((100, 150), 65535, np.uint16)
        alpha[:10] = 0
        tifffile.imwrite(file, np.dstack([deep, alpha]), extrasamples=["unassalpha"])
    with running("view", *files) as server, connect(server.link) as site:
        a, b = ids_of(site)
        strokes = [
            {"image": image, "class_id": id, "radius": 2, "points": [[x, y], [x + 20, y]]}
            for image, id, x, y in ((a, 1, 60, 4), (a, 2, 60, 36), (b, 3, 120, 40))
        ]
        teaching = {"classes": [{"id": id, "name": f"c{id}"} for id in (1, 2, 3)]}
        request = {"image": a, "mode": "teach", "teaching": teaching, "strokes": strokes}
        shown, figures = partitions(site, request, may_preview=True)[None]
        archive = zipfile.ZipFile(BytesIO(site.post("strokes", json={"request": request}).content))
    assert archive.read("classes.txt") == b"1 c2\n2 c3\n"
    marks = [np.asarray(Image.open(archive.open(f"{file.name}.png"))) for file in files]
    result = huecut.teach(files, strokes=marks).apply(files[0])
    assert np.array_equal(shown, np.array([0, 2, 3])[result.labels])
    assert figures["areas"] == [0, *result.areas]


def test_objects_are_counted_listed_and_repeated_by_the_command(new_page, tmp_path):
    seeds = np.full((100, 200, 3), GROUND, np.uint8)
    y, x = np.ogrid[:100, :200]
    for column, radius in (30, 15), (90, 15), (116, 15), (170, 2):
        seeds[np.hypot(x - column, y - 50) <= radius] = LESION
    Image.fromarray(seeds).save(photo := tmp_path / "seeds.png")
    with running("view", photo) as server:
        page = opened(new_page(), server.link)
        name_class(page, 2, "seed, dry")
        page.mouse.click(*place(page, (0.15, 0.5)))
        press(page, "Objects")
        count = page.locator("#object-count")
        expect(count).to_have_text("2 objects of seed, dry")
        expect(page.locator("#object-notes")).to_contain_text("Not counted: 1 under")
        page.get_by_label("Part those that touch").check()
        page.get_by_label("Least area").fill("0")
        page.keyboard.press("Enter")
        expect(count).to_have_text("4 objects of seed, dry")
        objects = huecut.cluster(photo).objects(2, split=True, min_area=0)
        areas = [str(area) for area in objects.table()["area"]]
        expect(page.locator("#object-rows td:nth-child(2)")).to_have_text(areas)
        page.mouse.move(*place(page, (0.85, 0.5)))
        expect(page.locator("#tip")).to_contain_text("object 413 pixels")
        with downloaded(page, "Download table", tmp_path).open() as table:
            assert [row["area"] for row in csv.DictReader(table)] == areas
        press(page, "Export…")
        downloaded(page, "Download model", tmp_path)
        labels_from(line := copied_command(page), tmp_path, "seeds.png")
    written = Image.open(tmp_path / line.split()[-1] / "seeds.png.objects.png")
    assert np.array_equal(written, objects.labels)


def test_on_a_phone_the_count_of_objects_opens_in_sight(new_page, fresh_link):
    page = opened(new_page(390, 600, touch=True), fresh_link)
    page.locator("#image").select_option(label="c cup.png")
    expect(page).to_have_title("c cup.png · huecut")
    page.locator("#rows [type=checkbox]").first.check()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    page.locator("#show-objects").tap()
    expect(page.locator("#object-count")).to_contain_text(" of class 1")
    page.evaluate("new Promise(requestAnimationFrame)")
    stage, count = (page.locator(part).bounding_box() for part in ("#stage", "#object-count"))
    assert stage["y"] + stage["height"] <= count["y"] < 600 - count["height"]


def test_narrow_deep_images_can_be_seen_and_share_what_is_taught_on_one(new_page, tmp_path):
    noise = np.random.default_rng(0).normal(0, 2, leaf().shape)
    for name, black in ("a", 30_000), ("b", 30_400):
        tifffile.imwrite(tmp_path / f"{name}.tif", np.uint16(black + 2.0 * leaf() + noise))
    with running("view", tmp_path) as server:
        page = opened(new_page(), server.link)
        ground, dark = (seen(page, place(page, where)) for where in (ON_GROUND, ON_DARK))
        assert np.abs(np.subtract(ground, dark)).max() > 50
        paint(start_teaching(page), *OVER_GROUND)
        page.keyboard.press("2")
        paint(page, *OVER_GREENS, ON_LESION)
        expect_taught(page, 50, 50)
        press(page, "Overview")
        expect(page.locator("#cards .badge")).to_contain_text(["Drift", "Drift"])
