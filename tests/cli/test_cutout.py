from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from huecut import Model
from tests.cli.running import LEAF, SKY, SOIL, field, put, refusal, succeed


@pytest.mark.parametrize(
    ("flags", "columns"),
    [
        ("--inside 5,5", 30),
        ("--inside 5,5 --inside 35,5 --outside 90,5", 40),
        ("--region 2", 30),
        ("--region 2,3", 40),
        ("--region 1 --n-regions 1", 100),
        ("--class 2 -k 3", 30),
        ("--class leaf --class 3 --model m.json", 40),
    ],
)
def test_clicks_regions_and_classes(flags, columns):
    Model.from_colors({"leaf": LEAF, "soil": SOIL, "sky": SKY}).save("m.json")
    succeed("cutout", put("a.png"), *flags.split(), "-o", "out.png")
    expected = np.dstack([field(), np.full((40, 100), 255)])
    expected[:, columns:] = 0
    np.testing.assert_array_equal(Image.open("out.png"), expected)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o x.png", "one of --inside"),
        ("--inside 1,1 --region 1 -o x.png", "one of --inside"),
        ("--region 1 --outside 1,1 -o x.png", "goes with --inside"),
        ("--inside 1,1 --detail 0.2 -o x.png", "go with --region"),
        ("--region 1 --model m.json -o x.png", "go with --class"),
        ("--inside 1 -o x.png", "takes X,Y"),
        ("--inside 100,1 -o x.png", "100 wide"),
        ("--region 4 -o x.png", "no 4 to keep"),
        ("--class leaf -o x.png", "class 1, class 2"),
        ("--region 1 -o x.jpg", "in .png"),
        ("--region 1 -o nowhere/x.png", "nowhere/x.png"),
        ("--region 1 -o b.png", "--overwrite"),
        ("--region 1 -o a.png --overwrite", "its own image"),
    ],
)
def test_refusals_change_nothing(flags, message):
    before = put("a.png").read_bytes(), put("b.png").read_bytes()
    assert message in refusal("cutout", "a.png", *flags.split())
    assert tuple(path.read_bytes() for path in sorted(Path().iterdir())) == before
