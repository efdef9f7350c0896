"""Stacks as studies, and what a run makes of odd inputs and of an earlier run's files."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import huecut
from huecut.io.read.inputs import find_inputs
from tests.cli import running
from tests.cli.running import contents, field, put, put_many, refusal, succeed, table

LEAVES = [15, 30, 45]
STACK = np.stack([field(leaf) for leaf in LEAVES])
OWN_COLOURS = ("--color", "soil=120,80,40", "--color", "leaf=40,160,50", "--color", "sky=blue")


@pytest.mark.parametrize("flags", [[], ["--max-pixels", 1000, "--jobs", 2]])
def test_each_page_is_an_image_of_the_study(flags):
    Path("in").mkdir()
    tifffile.imwrite("in/stack.tif", STACK * np.uint16(16), photometric="rgb", tile=(16, 16))
    tifffile.imwrite("in/one.tif", field(20) * np.uint16(16), tile=(16, 16))
    command = ["cluster", "in", "--shared", "--page", "all", "-o", "in/out", *flags]
    assert "stack.tif, page 2" in succeed(*command).out
    shares = [(row["file"], row["page"], row["class 2"]) for row in table("in/out/percent.csv")]
    pages = [("stack.tif", str(page), f"{leaf}.0") for page, leaf in enumerate(LEAVES, 1)]
    assert shares == [("one.tif", "1", "20.0"), *pages]
    assert list(table("in/out/summary.csv")[0])[:3] == ["file", "page", "label"]

    before = contents("in/out")
    assert "one.tif.colors.png" in before
    Path("in/out/stack.tif.page2.colors.png").unlink()
    assert "3 of 4" in succeed(*command, "--resume").err
    assert contents("in/out") == before
    succeed("fit", "in", "--page", "all", "-o", "model.json", *flags)
    assert Path("model.json").read_bytes() == before["model.json"]
    if not flags:
        assert huecut.fit("in", page="all").to_json().encode() == before["model.json"]


def test_frames_are_pages_and_a_stack_of_masks_goes_with_them():
    frames = list(map(Image.fromarray, STACK))
    frames[0].save("a.png", save_all=True, append_images=frames[1:])
    masks = np.arange(100) < np.array([50, 60, 70])[:, None, None] + np.zeros((40, 1))
    tifffile.imwrite("mask.tif", masks, photometric="minisblack")
    run = huecut.run_batch("a.png", "out", page="all", masks="mask.tif", jobs=1)
    counted = [(r["page"], sum(row["area"] for row in r["labels"])) for r in run.records()]
    assert counted == [(1, 2000), (2, 2400), (3, 2800)]
    with pytest.raises(huecut.HuecutError, match="is for fit"):
        huecut.cluster("a.png", page="all")


def test_overwriting_leaves_nothing_of_the_earlier_run_but_what_is_the_users():
    put_many("in/deep", 4)
    succeed("cluster", "in", "--shared", "--export", "masks", "-o", "out")
    Path("out/notes.txt").write_text("mine")
    put("out/deep/003.png.labels.png")
    Path("in/deep/001.png").write_bytes(b"broken")
    ran = running.huecut(
        "cluster", "in/deep/000.png", "in/deep/001.png", "-o", "out", "--overwrite"
    )
    assert "003.png.labels.png is from an earlier run" in ran.err
    assert set(contents("out")) == {
        *("000.png.labels.png", "000.png.colors.png", "notes.txt", "deep/003.png.labels.png"),
        *("manifest.json", "results.jsonl", "summary.csv"),
    }


@pytest.mark.parametrize("is_edited", [False, True])
def test_overwriting_keeps_a_model_that_is_in_use_or_was_edited(is_edited):
    succeed("cluster", put("a.png"), "--shared", "-o", "out")
    if is_edited:
        succeed("edit", "out/model.json", "--name", "1=soil")
    before = Path("out/model.json").read_bytes()
    command = ["cluster"] if is_edited else ["apply", "out/model.json"]
    succeed(*command, "a.png", "-o", "out", "--overwrite")
    assert Path("out/model.json").read_bytes() == before


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:-9], lambda d: bytes(len(d))])
@pytest.mark.parametrize("output", ["001.png.labels.png", "001.png.masks/2.png"])
def test_resuming_does_again_what_is_damaged(damage, output):
    put_many("in", 2)
    succeed(*(command := ("cluster", "in", "--export", "masks", "-o", "out")))
    before = contents("out")
    Path("out", output).write_bytes(damage(before[output]))
    assert "1 of 2" in succeed(*command, "--resume").err
    assert contents("out") == before


def test_editing_goes_through_a_link_and_keeps_the_mode():
    succeed("fit", *OWN_COLOURS, "-o", "real.json")
    Path("real.json").chmod(0o600)
    Path("link.json").symlink_to("real.json")
    succeed("edit", "link.json", "--name", "sky=air")
    assert Path("link.json").is_symlink()
    assert "air" in huecut.load_model("real.json").names
    assert stat.S_IMODE(Path("real.json").stat().st_mode) == 0o600


def test_loops_and_pipes_are_named_and_skipped():
    put_many("in", 2)
    os.mkfifo("in/p.jpg")
    for name, target in ("loop", "loop"), ("loop.png", "loop.png"), ("up", "."):
        Path("in", name).symlink_to(target)
    for command in ["cluster", "--shared", "-o", "out"], ["fit", "-o", "model.json"]:
        said = running.huecut(*command, "in").err
        assert all(f"in/{name}:" in said for name in ("p.jpg", "loop", "loop.png", "up"))
    assert running.files_in("out/summary.csv") == ["000.png", "001.png"]


def test_notes_that_differ_only_in_their_counts_are_said_once():
    put_many("in", 6)
    said = succeed("cluster", "in", "--ignore", "40,160,50", "-o", "out").err
    assert "000.png: 600 pixels left out" in said
    assert "and 5 more images: pixels left out as of an ignored colour" in said


def test_fit_takes_folders_of_images_and_of_masks():
    paths = put_many("in", 2)
    for path in paths:
        put(f"masks/{path.stem}_mask.png", field()[..., 0] > 100)
    assert huecut.fit("in").to_json() == huecut.fit(paths).to_json()
    masks = [item.mask for item in find_inputs(["in"], "masks")]
    assert huecut.fit("in", masks="masks").to_json() == huecut.fit(paths, masks=masks).to_json()


@pytest.mark.parametrize(("given", "meant"), [("k", "n_classes"), ("smoth", "smooth")])
def test_a_mistaken_option_gets_a_suggestion(given, meant):
    with pytest.raises(huecut.HuecutError, match=f"did you mean {meant}"):
        huecut.cluster(field(), **{given: 5})


@pytest.mark.parametrize(
    ("image", "truth", "folder"),
    [
        ("in/{}_image.png", "truth/{}_mask.png", "truth"),
        ("in/{}_image.png", "in/{}_mask.png", "in"),
        ("in/{}.bmp", "in/{}.png", "in"),
        ("in/{}.jpg", "truth/{}_gt.png", "truth"),
    ],
)
def test_evaluate_pairs_images_with_truth_as_data_sets_name_them(image, truth, folder):
    for number, leaf in enumerate(LEAVES):
        put(image.format(number), field(leaf), quality=100, subsampling=0)
        put(truth.format(number), field(leaf)[..., 0])
    some = [image.format(number) for number in (0, 2)]
    for paths, count in (["in"], 3), (some, 2):
        ran = succeed("evaluate", *paths, "--truth", folder, "--method", "auto", "--json")
        found = json.loads(ran.out)
        assert (len(found["images"]), found["unscored"]) == (count, 3 - count)
        assert found["scores"]["covering"] > 0.95


def test_evaluate_says_which_names_it_looked_for():
    put("in/a.bmp")
    assert "looked for a, a_mask" in refusal("evaluate", "in", "--truth", "in")
