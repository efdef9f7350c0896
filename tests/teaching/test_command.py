"""`huecut teach`, and a taught model in the other commands."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from huecut import evaluate, load_model, teach
from tests.cli.running import put, refusal, succeed, table
from tests.teaching.scenes import lit, scene, strokes_on

IMAGES, TRUTHS = zip(*(scene(seed, shape=(64, 80), size=5) for seed in range(3)), strict=True)


@pytest.fixture(autouse=True)
def folders(in_empty_folder):
    for index, (image, truth) in enumerate(zip(IMAGES, TRUTHS, strict=True)):
        put(f"images/{index}.png", image), put(f"masks/{index}.png", 255 * truth)
        put(f"later/{index}.png", lit(image, 0.6))
    put("strokes/1.png", strokes_on(TRUTHS[1]))


def test_teach_edit_and_apply():
    ran = succeed(
        "teach", "images", "--strokes", "strokes", "--names", "[b]a,b", "-o", "new/m.json"
    )
    same = teach(IMAGES[1], strokes=strokes_on(TRUTHS[1]), names=["[b]a", "b"])
    assert load_model("new/m.json").to_json() == same.to_json()
    marked = str(np.count_nonzero(strokes_on(TRUTHS[1]) == 1))
    assert ran.out.splitlines()[2].split() == ["1", "[b]a", "1", marked, "1", *["1.00"] * 3]
    assert "b: it is marked in one image only" in ran.err
    succeed("edit", "new/m.json", "--name", "b=leaf")
    assert "far from" not in succeed("apply", "new/m.json", "later", "-o", "out", "-j", 2).err
    found = [float(row["leaf"]) for row in table("out/percent.csv")]
    assert found == pytest.approx([100 * truth.mean() for truth in TRUTHS], abs=1)
    assert "cannot be split" in refusal("edit", "new/m.json", "--split", "leaf")


def test_evaluate_scores_a_model():
    rows = json.loads(succeed("teach", "images", "--truth", "masks", "-o", "m.json", "--json").out)
    assert [(row["marks"], row["images"]) for row in rows["labels"]] == [(["0"], 3), (["255"], 3)]
    succeed("apply", "m.json", "later", "-o", "out")
    direct = evaluate("later", truth="masks", model=load_model("m.json"))
    assert direct.scores == evaluate(labels="out", truth="masks").scores
    ran = succeed("evaluate", "later", "--truth", "masks", "--model", "m.json", "--json")
    assert json.loads(ran.out)["scores"]["mean_iou"] == direct.scores.mean_iou > 0.98
    assert "no method" in refusal("evaluate", "images", "--model", "m.json", "--method", "auto")


def test_a_weak_class_gets_advice():
    put("masks/2.png", 255 - 255 * TRUTHS[2])
    assert "was missed; mark more" in succeed("teach", "images", "--truth", "masks", "-o", "m").err


def test_unpaired_files_are_named():
    put("strokes/7.png", strokes_on(TRUTHS[0]))
    assert "7.png pairs with none" in refusal("teach", "images", "--strokes", "strokes", "-o", "m")
    put("masks/7.png", TRUTHS[0])
    assert "7.png pairs with none" in refusal("teach", "images", "--truth", "masks", "-o", "m")
    Path("masks/2.png").unlink()
    assert "2.png is missing" in refusal("teach", "images", "--truth", "masks", "-o", "m")
    assert "fits both" in refusal("teach", "images", "later", "--strokes", "strokes", "-o", "m")
    assert not Path("m").exists()


def test_nothing_is_overwritten_unasked():
    succeed("fit", "images", "-o", "m.json")
    assert "--overwrite" in refusal("teach", "images", "--model", "m.json", "-o", "m.json")
    for target in "images/0.png", "strokes/1.png":
        line = refusal("teach", "images", "--strokes", "strokes", "-o", target, "--overwrite")
        assert "would overwrite the input" in line


def put_stack(path, pages, axes):
    tifffile.imwrite(path, np.uint8(pages), imagej=True, metadata={"axes": axes})


def test_a_stack_of_marks_goes_page_by_page_with_a_stack_of_images():
    put_stack("stack.tif", IMAGES, "TYXS"), put_stack("truth.tif", TRUTHS, "TYX")
    succeed("teach", "stack.tif", "--truth", "truth.tif", "--page", "all", "-o", "all.json")
    assert load_model("all.json").to_json() == teach(IMAGES, truth=TRUTHS).to_json()

    marks = strokes_on(TRUTHS[1])
    put_stack("strokes.tif", [0 * marks, marks, 0 * marks], "TYX")
    second = teach("stack.tif", strokes="strokes.tif", page=2).apply(IMAGES[0]).labels
    assert np.array_equal(second, teach(IMAGES[1], strokes=marks).apply(IMAGES[0]).labels)
    every = teach("stack.tif", strokes="strokes.tif", page="all").apply(IMAGES[0]).labels
    assert np.mean(every == second) > 0.97

    line = refusal("teach", "stack.tif", "--truth", "masks/0.png", "--page", "all", "-o", "x.json")
    assert "has 3 pages, and its marks have 1" in line


@pytest.mark.parametrize("orientation", ["upright", "stored"])
def test_marks_with_the_photos_exif_rotation_stay_on_it(orientation):
    upside_down = Image.Exif()
    upside_down[274] = 3
    put("turned.png", IMAGES[0], exif=upside_down)
    put("truth.png", np.uint8(TRUTHS[0]), exif=upside_down)
    model = teach("turned.png", truth="truth.png", orientation=orientation)
    assert np.mean(model.apply(IMAGES[0]).labels == TRUTHS[0] + 1) > 0.95


def test_a_bad_file_is_named_if_it_is_needed_and_else_passed_over():
    Path("images/9.tif").write_bytes(b"II*\0" + bytes(9))
    succeed("teach", "images", "--strokes", "strokes", "-o", "model.json")
    assert "9.tif" in refusal("teach", "images", "--model", "model.json", "-o", "again.json")
    Path("images/8.png").write_text("words")
    succeed("teach", "images", "--strokes", "strokes", "-o", "model.json", "--overwrite")
    assert "8.png" in refusal("teach", "images", "--model", "model.json", "-o", "again.json")
