import json
from dataclasses import asdict

import pytest

from huecut import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.raster import Provenance


def test_options_survive_json():
    options = ReadOptions(bands=[3, 2, 1], ignore=["white", (1, 2, 3)], tolerance=4, page=2)
    options = options.pinned_to(Provenance(value_range=(0, 4095), sample_type="uint16"))
    assert options.ignore == ("#ffffff", "#010203")
    assert ReadOptions(**json.loads(json.dumps(asdict(options)))) == options


@pytest.mark.parametrize("white", ["white", "#FFF", (255, 255, 255), [[255, 255, 255]]])
def test_one_colour_needs_no_list(white):
    assert ReadOptions(ignore=white).ignore == ("#ffffff",)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("value_range", (5, 5)),
        ("value_range", 255),
        ("value_range", (0, float("nan"))),
        ("bands", [0, 1, 2]),
        ("bands", "rgb"),
        ("bands", []),
        ("tolerance", -1),
        ("orientation", "left"),
        ("page", 0),
        ("max_pixels", 0.5),
        ("sample_type", "uint16"),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(HuecutError, match=name):
        ReadOptions(**{name: value})


@pytest.mark.parametrize("color", ["whitish", (1, 2), (0, 0, 256), (0.5, 0.5, 0.5), [None]])
def test_a_bad_colour_is_refused(color):
    with pytest.raises(HuecutError, match="not a colour"):
        ReadOptions(ignore=color)
