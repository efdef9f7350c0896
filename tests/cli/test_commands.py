import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import rasterio
import skimage.data
import tifffile
from PIL import Image

import huecut as library
from huecut.io.write import FORMATS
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
from tests.io.exports.samples import UTM


def test_help_and_version_load_no_numpy():
    code = "import atexit, sys; from huecut.cli import main; "
    code += "atexit.register(lambda: print('numpy' in sys.modules)); main()"
    for flag, expected in ("--help", "cluster"), ("--version", library.__version__):
        shown = subprocess.check_output([sys.executable, "-c", code, flag], text=True)
        assert expected in shown
        assert shown.endswith("False\n")


def test_cluster_writes_labels_picture_summary_and_manifest():
    ran = succeed("cluster", put("photo.png"), "-o", "out", "--pixel-size", 0.5)
    assert list(contents("out")) == [
        "manifest.json",
        "photo.png.colors.png",
        "photo.png.labels.png",
        "results.jsonl",
        "summary.csv",
    ]
    assert (
        np.asarray(Image.open("out/photo.png.labels.png"))[0].tolist()
        == [2] * 30 + [3] * 10 + [1] * 60
    )
    assert np.array_equal(Image.open("out/photo.png.colors.png").convert("RGB"), field())
    rows = [
        (r["color"], r["area"], r["share"], r["physical_area"]) for r in table("out/summary.csv")
    ]
    assert rows[:2] == [("#785028", "2400", "0.6", "600.0"), ("#28a032", "1200", "0.3", "300.0")]
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert (manifest["huecut"], manifest["finished"]) == (library.__version__, True)
    assert (manifest["options"]["method"], manifest["inputs"][0]["path"]) == ("auto", "photo.png")
    assert "60.00%" in ran.out


@pytest.mark.parametrize(
    ("command", "flags", "options"),
    [
        ("cluster", "--method hcpc --param bins=6", {"method": "hcpc", "bins": 6}),
        ("cluster", "-k 4 --min-size 9 --smooth 1", {"n_classes": 4, "min_size": 9, "smooth": 1}),
        ("cluster", "--space luv --bands 3,2,1", {"space": "luv", "bands": (3, 2, 1)}),
        ("cluster", "--ignore 0,0,0 --tolerance 60", {"ignore": "black", "tolerance": 60}),
        ("cluster", "--value-range 0,510", {"value_range": (0, 510)}),
        ("segment", "--n-regions 7", {"n_regions": 7}),
        ("segment", "--detail 0.8", {"detail": 0.8}),
    ],
)
def test_flags_are_the_keywords_of_the_api(command, flags, options):
    photo = put("photo.png", skimage.data.coffee()[::4, ::4])
    succeed(command, photo, "-o", "out", *flags.split())
    expected = getattr(library, command)(photo, **options).labels
    assert np.array_equal(Image.open("out/photo.png.labels.png"), expected)


@pytest.mark.parametrize(
    "arguments",
    [
        "cluster --method best",
        "cluster -k 0",
        "cluster --param bins",
        "cluster --param bins=3",
        "cluster --param smooth=1",
        "cluster --export pdf",
        "cluster --pixel-size 0",
        "cluster --pixel-size nan",
        "cluster --simplify 1",
        "cluster --bands red",
        "cluster --jobs 0",
        "cluster --value-range 9",
        "cluster --ignore nocolour",
        "cluster --tolerance 5",
        "cluster --masks nowhere",
        "cluster --resume --overwrite",
        "segment --detail 2",
        "segment --n-regions 0",
        "fit --color leaf",
        "fit --color a=red --color a=blue",
    ],
)
def test_a_bad_option_is_one_line_however_many_the_images(arguments):
    put_many("in", 3)
    assert refusal(*arguments.split(), "in", "-o", "out").startswith("huecut: ")
    assert not Path("out").exists()


@pytest.mark.parametrize("command", ["cluster", "cluster --shared", "segment", "fit"])
@pytest.mark.parametrize("kept", [None, 0, 0.6, "text"])
def test_a_bad_file_is_one_line_and_no_output(command, kept):
    whole = put("whole.jpg", skimage.data.coffee()).read_bytes()
    if kept is not None:
        Path("bad.jpg").write_bytes(b"words" if kept == "text" else whole[: int(len(whole) * kept)])
    line = refusal(*command.split(), "bad.jpg", "-o", "new/out")
    assert line.startswith("huecut: bad.jpg: ")
    assert line.count("bad.jpg") == 1
    assert not Path("new").exists()


def test_every_export_of_a_geotiff():
    tifffile.imwrite("map.tif", field(), extratags=UTM.tags)
    succeed("cluster", "map.tif", "-o", "out", "--export", ",".join(FORMATS))
    assert all(Path(f"out/map.tif{format.suffix}").exists() for format in FORMATS.values())
    succeed("segment", "map.tif", "-o", "plain")
    with rasterio.open("plain/map.tif.labels.tif") as labels, rasterio.open("map.tif") as source:
        assert (labels.crs, labels.transform) == (source.crs, source.transform)


def test_a_failed_export_leaves_none_of_the_images_files():
    assert "no georeference" in refusal("cluster", put("a.png"), "-o", "out", "--export", "qgis")
    assert not Path("out").exists()


@pytest.mark.parametrize(("orientation", "size"), [("upright", (40, 100)), ("stored", (100, 40))])
def test_orientation_is_reported_and_recorded(orientation, size):
    exif = Image.Exif()
    exif[274] = 6
    ran = succeed("cluster", put("a.jpg", exif=exif), "-o", "out", "--orientation", orientation)
    assert Image.open("out/a.jpg.labels.png").size == size
    assert "a.jpg: EXIF orientation 6" in ran.err
    assert json.loads(Path("out/manifest.json").read_text())["inputs"][0]["orientation"] == 6


def test_json_is_all_that_stdout_holds():
    put_many("in", 2)
    Path("in/bad.png").touch()
    ran = huecut("cluster", "in", "-o", "out", "--json")
    results = json.loads(ran.out)
    assert (ran.status, results["failed"]) == (1, 1)
    assert [row["share"] for row in results["images"][0]["labels"]] == [0.75, 0.15, 0.1]
    assert results["images"][2]["error"].startswith("in/bad.png: ")
    assert "classes are per image" in ran.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_swatches_a_bar_and_names_as_text():
    put_many("in", 5)
    put("in/[red]x\x1b[2J.png")
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLORTERM": "truecolor", "NO_COLOR": ""}
    command = [sys.executable, "-m", "huecut", "cluster", "in", "-o", "out", "--shared"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", 0) as screen:
            while chunk := screen.read(4096):
                shown += chunk
    assert b"\x1b[48;2;40;160;50m" in shown
    assert b"Labelling" in shown
    assert rb"[red]x\x1b[2J.png" in shown


def test_demo_runs_twice_but_spares_other_results():
    for _ in range(2):
        assert succeed("demo").out.count("coffee.png") == 2
    assert Image.open("huecut-demo/regions/coffee.png.borders.jpg").size == (600, 400)
    assert len(table("huecut-demo/classes/summary.csv")) > 1
    succeed("cluster", put("mine.png"), "-o", "out/classes")
    assert huecut("demo", "-o", "out").status == 1
    assert table("out/classes/summary.csv")[0]["file"] == "mine.png"
