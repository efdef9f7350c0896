"""Deep images whose range has to be inferred, and which differ in brightness."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from imagecodecs import png_encode

from huecut import load_model
from tests.cli.running import contents, field, put, succeed, table


@pytest.fixture(autouse=True)
def twelve_bits(tmp_path, monkeypatch):
    """By itself, the first would be refused, and the second taken for 10-bit data."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name, gain in ("a", 0.04), ("b", 4), ("d", 16):
        tifffile.imwrite(f"in/{name}.tif", np.uint16(field() * float(gain)), tile=(16, 16))
    Path("in/c.png").write_bytes(png_encode(field() * np.uint16(4)))
    put("in/0.png")


@pytest.mark.parametrize("flags", [[], ["--max-pixels", 1000, "--jobs", 2]])
def test_a_study_is_read_on_the_scale_of_its_brightest_image(flags):
    if flags:  # Only the TIFFs can be streamed.
        for png in Path("in").glob("*.png"):
            png.unlink()
    assert "one scale, 0..4095" in succeed("fit", "in", "-o", "inferred.json", *flags).err
    assert load_model("inferred.json").settings.reading.value_range == (0, 4095)
    assert "one scale, 0..4095" in succeed("cluster", "in", "--shared", "-o", "out", *flags).err
    succeed("cluster", "in", "--shared", "-o", "given", "--value-range", "0,4095", *flags)
    assert table("out/summary.csv") == table("given/summary.csv")
    before = contents("out")
    succeed("cluster", "in", "--shared", "-o", "out", "--resume", *flags)
    assert contents("out") == before


def test_a_model_of_given_colours_takes_the_studys_scale():
    succeed("fit", "--color", "dark=#181818", "--color", "light=#608060", "-o", "model.json")
    assert "one scale" in succeed("apply", "model.json", "in", "-o", "out").err
    assert [float(row["dark"]) for row in table("out/percent.csv")] == [0, 100, 100, 100, 0]


def test_images_clustered_apart_say_that_their_scales_differ():
    Path("in/a.tif").unlink()
    said = succeed("cluster", "in", "-o", "out").err
    assert "0..1023 for 2 images, 0..4095 for 1 image" in said
    assert "different" not in succeed("cluster", "in", "-o", "o", "--value-range", "0..4095").err
