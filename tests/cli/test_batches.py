import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.running import (
    contents,
    field,
    files_in,
    huecut,
    put,
    put_many,
    refusal,
    succeed,
    table,
)


@pytest.mark.parametrize("command", ["cluster", "cluster --shared", "segment"])
def test_a_bad_file_is_reported_once_and_the_rest_go_on(command):
    put_many("in", 9)
    for name in "000.png", "005.png":
        Path("in", name).write_text("no picture")
    for jobs in 1, 2:
        ran = huecut(*command.split(), "in", "-o", f"out{jobs}", "--jobs", jobs)
        assert ran.status == 1
        assert ran.err.count("in/000.png: ") == ran.err.count("in/005.png: ") == 1
    assert len(files_in("out2/summary.csv")) == 7
    assert contents("out1") == contents("out2")


def test_scans_skip_stray_files_and_take_any_name():
    names = ["=1+1.png", "Été 葉/b c.PNG", "scan.colors.png"]
    for name in names:
        put(f"in/{name}", format="PNG")
    for stray in "Thumbs.db", "._x.jpg", ".DS_Store", "notes.txt":
        Path("in", stray).write_text("stray")
    put("in/.cache/x.png")
    Path("in/loop").symlink_to(".")
    succeed("cluster", "in", "in/=1+1.png", "-o", "out")
    assert sorted(files_in("out/summary.csv")) == ["'=1+1.png", *sorted(names[1:])]
    assert all(Path(f"out/{name}.labels.png").exists() for name in names)


def test_scans_skip_our_outputs_old_and_new():
    put("in/a.png"), put("in/mine.colors.png")
    everything = ["--export", "masks,palette,tiff,borders"]
    succeed("cluster", put("in/bare", format="PNG"), "-o", "in/first", *everything)
    for out in "in/second", "in", "in/third":
        succeed("cluster", "in", "-o", out, *everything)
        assert files_in(f"{out}/summary.csv") == ["a.png", "mine.colors.png"]


def test_names_do_not_collide():
    sources = ["a/x.png", "b/x.png", "x.png", "x.bmp"]
    for index, source in enumerate(sources):
        put(source, field(20 + index))
    succeed("cluster", *sources, "-o", "out")
    for index, name in enumerate(files_in("out/summary.csv")):
        assert name.endswith(sources[index])
        assert np.sum(np.asarray(Image.open(f"out/{name}.labels.png"))[0] == 2) == 20 + index


def test_earlier_results_are_replaced_only_when_asked():
    succeed("cluster", put("a.png"), "-o", "out", "--export", "masks,svg")
    Path("out/a.png.masks/mine.txt").write_text("mine")
    before = contents("out")
    assert "--overwrite" in refusal("cluster", "a.png", "-o", "out")
    assert "--overwrite" in refusal("cluster", put("b.png"), "-o", "out")
    assert "missing.png" in refusal("cluster", "missing.png", "-o", "out", "--overwrite")
    assert contents("out") == before

    succeed("cluster", "a.png", "-o", "out", "--overwrite", "-k", 2, "--export", "masks")
    assert list(contents("out/a.png.masks")) == ["1.png", "2.png", "mine.txt"]
    assert not Path("out/a.png.svg").exists()
    assert len(table("out/summary.csv")) == 2


def test_files_without_a_manifest_are_not_replaced_by_resume():
    put("out/a.png.labels.png")
    assert "--overwrite" in refusal("cluster", put("a.png"), "-o", "out", "--resume")


def test_inputs_are_never_overwritten():
    put("a.png"), put("a.png.labels.png"), put("a.png.masks/1.png")
    before = contents(".")
    for arguments in (
        "cluster a.png a.png.labels.png -o .",
        "cluster a.png --masks a.png.labels.png -o .",
        "cluster a.png --masks a.png.masks/1.png -o .",
        "fit a.png -o a.png",
    ):
        assert "would overwrite the input" in refusal(*arguments.split(), "--overwrite")
    assert contents(".") == before


def test_a_name_too_long_for_its_outputs_fails_alone():
    put(f"in/{'x' * 250}.png"), put("in/y.png")
    assert huecut("cluster", "in", "-o", "out").status == 1
    assert files_in("out/summary.csv") == ["y.png"]


def test_masks_inside_the_input_folder():
    put("in/day 1/a.bmp"), put("in/b.png"), put("in/unmasked.png")
    left_half = np.tile(np.arange(100) < 50, (40, 1))
    put("in/masks/day 1/a.png", left_half), put("in/masks/b_mask.png", ~left_half)
    ran = huecut("cluster", "in", "--masks", "in/masks", "-o", "out")
    assert (ran.status, ran.err.count("unmasked.png: there is no mask")) == (1, 1)
    shares = [(row["file"], float(row["share"])) for row in table("out/summary.csv")]
    assert shares == [
        ("b.png", 1),
        ("day 1/a.bmp", 0.6),
        ("day 1/a.bmp", 0.2),
        ("day 1/a.bmp", 0.2),
    ]


@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        (lambda: None, "-k 2", "option n_classes"),
        (lambda: None, "--export svg", "option exports"),
        (lambda: None, "--shared", "option shared"),
        (lambda: put("in/001.png", field(77)), "", "001.png or its mask has changed"),
        (lambda: put("masks/001.png", field(77)), "", "001.png or its mask has changed"),
        (lambda: put("in/new.png"), "", "new.png is new"),
        (lambda: Path("in/001.png").unlink(), "", "001.png is gone"),
        (lambda: Path("out/manifest.json").write_text("[]"), "", "damaged"),
    ],
)
def test_resume_refuses_a_change(change, flags, cause):
    put_many("in", 2)
    shutil.copytree("in", "masks")
    command = ["cluster", "in", "-o", "out", "--masks", "masks"]
    succeed(*command)
    change()
    before = contents("out")
    assert cause in refusal(*command, "--resume", *flags.split())
    assert contents("out") == before


def test_resume_refuses_a_changed_model():
    succeed("cluster", put("a.png"), "-o", "shared", "--shared")
    succeed("apply", "shared/model.json", "a.png", "-o", "out")
    commands = ["apply shared/model.json a.png -o out", "cluster a.png -o shared --shared"]
    for command in commands:
        succeed(*command.split(), "--resume")
    succeed("edit", "shared/model.json", "--name", "1=soil")
    for command in commands:
        assert "model has changed" in refusal(*command.split(), "--resume")


def test_resume_redoes_only_what_is_mended_torn_or_lost():
    put_many("in", 4)
    Path("in/001.png").write_text("broken")
    huecut("cluster", "in", "-o", "out")
    put("in/001.png")
    Path("out/002.png.labels.png").unlink()
    results = Path("out/results.jsonl")
    results.write_bytes(results.read_bytes()[:-20])
    kept = Path("out/000.png.labels.png").stat()
    ran = succeed("cluster", "in", "-o", "out", "--resume", "--json")
    assert Path("out/000.png.labels.png").stat().st_mtime_ns == kept.st_mtime_ns
    assert len(json.loads(ran.out)["images"]) == 4
    succeed("cluster", "in", "-o", "unbroken")
    assert contents("out") == contents("unbroken")


def test_images_in_formats_that_cannot_be_read_are_mentioned():
    put("in/a.jpg"), put("masks/a.png")
    for name in "in/a.CR2", "in/b.cr2", "in/notes.txt", "masks/a.psd":
        Path(name).touch()
    assert "cannot read (2 .cr2)" in succeed("cluster", "in", "-o", "out", "--masks", "masks").err


@pytest.mark.parametrize(
    ("old", "new"),
    [('"area": 600', '"area": 601'), ('"name"', '"nom"'), ("\n", "\n\n"), ("{", "\0")],
)
def test_resume_does_again_what_a_changed_line_stood_for(old, new):
    put_many("in", 3)
    succeed("cluster", "in", "-o", "out")
    before, results = contents("out"), Path("out/results.jsonl")
    assert old in results.read_text()
    results.write_text(results.read_text().replace(old, new, 1))
    succeed("cluster", "in", "-o", "out", "--resume")
    assert contents("out") == before
