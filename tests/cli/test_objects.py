import json
from pathlib import Path
from zlib import crc32

import numpy as np
import pytest
import tifffile
from PIL import Image

import huecut as api
from benchmarks.object_scenes import touching_ovals
from huecut.pipeline import output
from tests.cli.running import LEAF, SKY, SOIL, contents, huecut, put, refusal, succeed, table
from tests.io.exports.samples import UTM

MODEL = api.Model.from_colors({"soil": SOIL, "leaf": LEAF, "=sky, 2": SKY})


def seeds(count, side=100):
    """Squares of 100 pixels, each with a hole of sky, and a speck."""
    image = np.full((side, side, 3), SOIL, np.uint8)
    for index in range(count):
        image[10:20, 5 + 15 * index :][:, :10] = LEAF
        image[14, 9 + 15 * index] = SKY
    image[50, 50] = LEAF
    return image


@pytest.fixture
def study():
    MODEL.save("model.json")
    put("in/a.png", seeds(3))
    put("in/sub/=b.png", seeds(5))
    return "apply", "model.json", "in", "-o", "out"


def test_a_count_a_table_labels_and_a_picture_for_each_image(study):
    ran = succeed(*study, "--objects", "leaf", "--export", "svg,qupath", "--pixel-size", "0.5")
    assert "3 objects of leaf" in ran.out and "5 objects of leaf" in ran.out
    assert "1 speck under 10 pixels was not counted" in ran.err
    counts = [
        (r["file"], r["count"], r["n_specks"], r["physical_area"]) for r in table("out/counts.csv")
    ]
    assert counts == [("a.png", "3", "1", "75.0"), ("sub/=b.png", "5", "1", "125.0")]
    rows = table("out/objects.csv")
    assert [row["label"] for row in rows] == list("12312345")
    assert {(row["area"], row["share_=sky, 2"]) for row in rows} == {("100", "0.01")}
    expected = MODEL.apply("in/a.png").objects("leaf", image="in/a.png")
    for name, column in expected.table(0.5).items():
        assert [row[name] for row in rows[:3]] == list(map(str, column.tolist()))
    np.testing.assert_array_equal(Image.open("out/a.png.objects.png"), expected.labels)
    assert Image.open("out/a.png.objects.jpg").size == expected.picture().shape[1::-1]
    assert len(json.loads(Path("out/a.png.objects.qupath.geojson").read_text())["features"]) == 3
    assert Path("out/a.png.objects.svg").read_text().count("<path") == 3


@pytest.mark.parametrize(
    ("flags", "count", "area"),
    [
        (["--objects", "2", "--min-area", "0"], 4, 301),
        (["--objects", "leaf", "--no-fill-holes"], 3, 297),
        (["--objects", "leaf,3", "--no-fill-holes"], 3, 300),
        (["--objects", "=sky, 2", "--objects", "2", "--no-fill-holes", "--split"], 3, 300),
    ],
)
def test_flags(study, flags, count, area):
    found = json.loads(succeed(*study, *flags, "--json").out)["images"][0]["objects"]
    assert (found["count"], found["area"]) == (count, area)


def test_refusals(study):
    assert "there is no class 'stem'" in refusal(*study, "--objects", "stem")
    assert "only with objects" in refusal(*study, "--split")
    assert "min_area must be" in refusal(*study, "--objects", "2", "--min-area", "-1")
    assert "no class 9" in refusal("cluster", "in", "-o", "out", "--shared", "--objects", "9")
    assert not Path("out").exists()


def test_resume_and_overwrite(study):
    succeed(*study, "--objects", "leaf")
    whole = contents("out")
    Path("out/a.png.objects.csv").write_text("cut short")
    Path("out/objects.csv").unlink()
    assert "option split was False" in refusal(*study, "--objects", "leaf", "--split", "--resume")
    assert "1 of 2 images done" in succeed(*study, "--objects", "leaf", "--resume").err
    assert contents("out") == whole
    succeed(*study, "--overwrite")
    assert not [name for name in contents("out") if "objects" in name or "counts" in name]
    Path("out/counts.csv").write_text("my own")
    succeed(*study, "--overwrite")
    assert Path("out/counts.csv").read_text() == "my own"


def test_images_that_differ_share_one_table():
    put("in/=grey.png", seeds(2)[..., 1])
    tifffile.imwrite("in/map.tif", seeds(1), extratags=UTM.tags)
    Path("in/bad.png").write_text("no image")
    assert huecut("cluster", "in", "-o", "out", "--objects", "2").status == 1
    rows = table("out/objects.csv")
    assert [(row["file"], row["unit"], row["physical_area"]) for row in rows] == [
        *[("'=grey.png", "", "")] * 2,
        ("map.tif", "map unit", "25.0"),
    ]
    summary = table("out/summary.csv")
    assert list(summary[0])[:7] == ["file", "label", "name", "area", "share", "color", "palette"]
    assert [row["mean_band_3"][:4] for row in summary if row["label"] == "1"] == ["", "40.0"]


def test_each_page_is_counted():
    MODEL.save("model.json")
    tifffile.imwrite("stack.tif", np.stack([seeds(n) for n in (2, 1, 4)]), photometric="rgb")
    succeed("apply", "model.json", "stack.tif", "-o", "out", "--objects", "leaf", "--page", "all")
    assert [row["page"] + row["count"] for row in table("out/counts.csv")] == ["12", "21", "34"]
    assert [row["page"] for row in table("out/objects.csv")] == list("1123333")


@pytest.mark.parametrize("deep", [False, True])
def test_streamed_equals_whole(deep, monkeypatch):
    monkeypatch.setattr(output, "PREVIEW_PIXELS", 120_000)
    truth = touching_ovals(3, longest=2, count=60, clump=20, radii=(10, 30))
    noise = np.random.default_rng(0).integers(0, 9, (*truth.shape, 3), np.uint8)
    image = np.uint8([SOIL, LEAF])[np.minimum(truth, 1)] + noise
    image = (image * np.float32(1 / 255.5)) if deep else image
    tifffile.imwrite("a.tif", image, tile=(256, 256), photometric="rgb", extratags=UTM.tags)
    flags = "cluster", "a.tif", "-k", "2", "--objects", "2", "--split", "--export", "qgis,json"
    succeed(*flags, "-o", "whole")
    assert "streamed" in succeed(*flags, "-o", "tiled", "--max-pixels", "100000").err
    whole, tiled = contents("whole"), contents("tiled")
    for name in "objects.csv", "counts.csv", "summary.csv", "a.tif.objects.json":
        assert tiled[name] == whole[name]
    assert abs(len(table("tiled/objects.csv")) - 60) <= 2
    labels = (tifffile.imread(f"{folder}/a.tif.objects.tif") for folder in ("whole", "tiled"))
    np.testing.assert_array_equal(*labels)
    ours, theirs = (
        sorted(map(str, json.loads(files["a.tif.objects.qgis.geojson"])["features"]))
        for files in (whole, tiled)
    )
    assert ours == theirs
    assert Image.open("tiled/a.tif.objects.jpg").width % 320 == 0
    assert not [name for name in tiled if name.startswith(".")]


def test_regions_have_band_means_too():
    tifffile.imwrite("a.tif", seeds(1) * np.uint16(257))
    succeed("segment", "a.tif", "-o", "out", "-n", "1")
    [row] = table("out/summary.csv")
    assert float(row["mean_band_2"]) == pytest.approx(257 * seeds(1)[..., 1].mean())


@pytest.mark.parametrize("limit", [(), ("--max-pixels", "5000")])
def test_a_blank_control_has_no_objects_among_images_with_their_own_classes(limit):
    Path("in").mkdir()
    tifffile.imwrite("in/blank.tif", np.full((100, 100, 3), SOIL, np.uint8), tile=(32, 32))
    tifffile.imwrite("in/seeds.tif", seeds(3), tile=(32, 32))
    flags = "--split", "--export", "svg,qupath", *limit
    ran = succeed("cluster", "in", "-o", "out", "--objects", "2", *flags)
    assert [row["count"] for row in table("out/counts.csv")] == ["0", "3"]
    assert "blank.tif: it is all one class, so it has no objects" in ran.err
    assert "there is no class 9" in huecut("cluster", "in", "-o", "typo", "--objects", "9").err


def test_the_pictures_of_objects_are_not_taken_for_photos(study):
    for again in (), ("--overwrite",):
        succeed(*study[:-1], "in/results", "--objects", "leaf", "--export", "tiff", *again)
        assert [row["count"] for row in table("in/results/counts.csv")] == ["3", "5"]
    put("truth/a.png", seeds(3)), put("truth/sub/=b.png", seeds(5))
    assert "2 images" in succeed("evaluate", "--labels", "in/results", "--truth", "truth").out


def test_a_run_of_another_version_is_named_as_such(study):
    succeed(*study)
    manifest = json.loads(Path("out/manifest.json").read_text()) | {"huecut": "0.0.9"}
    Path("out/manifest.json").write_text(json.dumps(manifest))
    record = json.dumps({"file": "a.png", "outputs": []})
    Path("out/results.jsonl").write_text(f'{record[:-1]}, "crc32": {crc32(record.encode())}}}\n')
    assert "huecut 0.0.9 began it" in refusal(*study, "--resume")
