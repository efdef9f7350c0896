import csv
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from huecut import fit, load_model
from tests.cli.running import (
    contents,
    field,
    huecut,
    put,
    put_many,
    refusal,
    succeed,
    table,
)
from tests.clustering import scenes

PAGE = Path(__file__).parents[2] / "docs" / "study.md"


def classes(*arguments):
    rows = json.loads(succeed(*arguments, "--json").out)["labels"]
    return [(row["name"], row["share"]) for row in rows]


def test_fit_gives_the_apis_model_on_any_number_of_cores():
    photos = put_many("in", 20)
    for jobs in 1, 2:
        succeed("fit", "in", "-o", f"{jobs}.json", "--jobs", jobs)
        assert load_model(f"{jobs}.json").to_json() == fit(photos).to_json()
    assert "--overwrite" in refusal("fit", "in", "-o", "1.json")


def test_fit_gives_one_model_whatever_the_files_are_called():
    plots = [scenes.crop(np.random.default_rng(seed))[0] for seed in range(4)]
    for folder, names in ("one", "abcd"), ("other", "zxwy"):
        for name, plot in zip(names, plots, strict=True):
            put(f"{folder}/{name}.png", plot)
        succeed("fit", folder, "-o", f"{folder}.json", "--jobs", 1)
    assert Path("one.json").read_bytes() == Path("other.json").read_bytes()


def test_shared_is_fit_then_apply():
    put_many("in", 3)
    succeed("fit", "in", "-o", "model.json")
    succeed("apply", "model.json", "in", "-o", "apart")
    assert "per image" not in succeed("cluster", "in", "--shared", "-o", "together").err
    apart, together = contents("apart"), contents("together")
    assert together.pop("model.json") == Path("model.json").read_bytes()
    del apart["manifest.json"], together["manifest.json"]
    assert apart == together


def test_apply_has_a_row_for_absent_classes_and_shows_drift():
    succeed("fit", put("a.png"), "-o", "model.json")
    succeed("edit", "model.json", "--name", "1==soil", "--name", "2=[red]leaf[/]")
    drifted = field(leaf=0)
    drifted[:10] = 255, 0, 255
    ran = succeed("apply", "model.json", put("b.png", field(0)), put("c.png", drifted), "-o", "out")
    assert "[red]leaf[/]" in ran.out
    assert "c.png: over 5% of the pixels are far" in ran.err
    assert [row["area"] for row in table("out/summary.csv")[:3]] == ["3600", "0", "400"]
    plain, odd = table("out/percent.csv")
    assert (plain["'=soil"], plain["[red]leaf[/]"]) == ("90.0", "0.0")
    assert (plain["far from every class"], odd["far from every class"]) == ("0.0", "25.0")


def test_fit_goes_on_past_images_that_do_not_belong():
    put_many("in", 3)
    Path("in/00.png").touch()
    tifffile.imwrite("in/deep.tif", field().astype(np.uint16) * 257)
    tifffile.imwrite(
        "in/five.tif",
        np.zeros((9, 9, 5), np.uint8),
        photometric="minisblack",
        planarconfig="contig",
    )
    ran = huecut("fit", "in", "-o", "model.json", "--bands", "all")
    assert ran.status == 1
    assert "in/00.png: " in ran.err
    assert "in/five.tif: " in ran.err
    assert len(load_model("model.json").names) == 3


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ("", [("class 1", 0.4), ("class 2", 0.35), ("class 3", 0.25)]),
        ("--name 1=soil --merge 2,3", [("class 1", 0.6), ("soil", 0.4)]),
        ("--merge 2,3=rest --exclude 1", [("rest", 1)]),
        ("--name 3=sky --exclude sky", [("class 1", 40 / 75), ("class 2", 35 / 75)]),
        ("--merge 2,3=x --split x --name 1=soil", [("soil", 0.4), ("x 1", 0.35), ("x 2", 0.25)]),
    ],
)
def test_edits_speak_of_the_labels_before_the_command(edits, expected):
    succeed("fit", put("a.png", field(35, 25)), "-o", "model.json")
    assert classes("edit", "model.json", *edits.split()) == expected
    assert classes("edit", "model.json") == expected


@pytest.mark.parametrize(
    "edits",
    [
        "--name 9=x",
        "--name 1",
        "--merge 1",
        "--exclude 1,2,3",
        "--split 1=x",
        "--split 1",
        "--exclude 1 --split 1",
        "-o a.png",
    ],
)
def test_a_bad_edit_changes_nothing(edits):
    succeed("fit", put("a.png"), "-o", "model.json")
    before = contents(".")
    refusal("edit", "model.json", "--name", "2=leaf", *edits.split())
    assert contents(".") == before


def test_spaces_round_the_equals_sign_are_no_part_of_a_name():
    succeed("fit", put("a.png"), "-o", "model.json")
    edits = ["--name", "1 = bare soil", "--merge", "2, 3 = rest"]
    assert classes("edit", "model.json", *edits) == [("bare soil", 0.6), ("rest", 0.4)]


def test_apply_takes_masks_in_the_stored_orientation():
    exif = Image.Exif()
    exif[0x0112] = 6
    succeed("fit", put("a.png", exif=exif), "-o", "model.json")
    mask = put("mask.png", field()[..., 1] == 160)
    command = ["apply", "model.json", "a.png", "--masks", mask, "-o", "out"]
    assert "--orientation stored" in refusal(*command)
    succeed(*command, "--orientation", "stored")
    assert table("out/percent.csv")[0]["class 2"] == "100.0"


def test_own_colors_with_and_without_images():
    colors = ["--color", "snow=white", "--color", "leaf=#3a7d2c", "--color", "soil=110,70,50"]
    put("a.png", field(sky=0))
    assert classes("fit", *colors, "-o", "bare.json") == [("snow", 0), ("leaf", 0), ("soil", 0)]
    assert classes("fit", "a.png", *colors, "-o", "seen.json") == [
        ("snow", 0),
        ("leaf", 0.3),
        ("soil", 0.7),
    ]
    for model in "bare", "seen":
        succeed("apply", f"{model}.json", "a.png", "-o", model)
        assert table(f"{model}/percent.csv")[0]["leaf"] == "30.0"
    assert table("seen/percent.csv")[0]["far from every class"] == "0.0"


def test_a_damaged_model_is_one_line():
    Path("model.json").write_text("{")
    assert "model.json: " in refusal("apply", "model.json", put("a.png"), "-o", "out")


def test_the_worked_study_runs_as_printed():
    blocks = re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert [language for language, _ in blocks].count("csv") == 3
    for language, text in blocks:
        if language == "python":
            exec(text, {})
        elif language == "sh":
            for line in text.splitlines():
                program, *arguments = shlex.split(line)
                assert program == "huecut"
                succeed(*arguments)
        else:  # the table of the command before it
            written = table(f"{arguments[arguments.index('-o') + 1]}/percent.csv")
            for found, shown in zip(written, csv.DictReader(text.splitlines()), strict=True):
                assert found.pop("file") == shown.pop("file")
                assert list(found) == list(shown)
                assert np.float64([*found.values()]) == pytest.approx(
                    np.float64([*shown.values()]), abs=0.1, rel=0.01
                )
