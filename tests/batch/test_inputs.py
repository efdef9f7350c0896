from pathlib import Path

import pytest

from huecut import HuecutError
from huecut.io.read.inputs import find_inputs


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("p/a", ["sub/y.png", "x.png"]),
        ("p/a p/b", ["a/sub/y.png", "a/x.png", "b/x.png"]),
        ("p/a/sub/y.png p/b/x.png", ["y.png", "x.png"]),
        ("p/a/x.png p/b/x.png", ["a/x.png", "b/x.png"]),
        ("p/b q/b", ["p/b/x.png", "q/b/x.png"]),
        ("p/b/../b p/b/x.png", ["x.png"]),
    ],
)
def test_names_are_as_short_as_tells_them_apart(paths, names):
    touch("p/a/x.png", "p/a/sub/y.png", "p/b/x.png", "q/b/x.png")
    assert [item.name for item in find_inputs(paths.split())] == names


def test_names_differ_on_disks_that_ignore_case_and_accent_forms():
    given = ["x.png", "X.png", "x.PNG", "x~2.png", "\u00e9.png", "e\u0301.png"]
    names = [item.name for item in find_inputs(given)]
    assert names == ["x.png", "X~3.png", "x~4.PNG", "x~2.png", "\u00e9.png", "e\u0301~2.png"]


def test_a_mask_is_never_guessed():
    touch("in/a/x.jpg", "in/b/x.jpg", "in/a/y.jpg", "in/z.jpg", "in/w.png")
    touch("m/x.png", "m/y.png", "m/z.png", "m/z.tif", "m/w.png", "m/w.tif")
    inputs = {item.name: item for item in find_inputs(["in"], "m")}
    assert "fits several images" in inputs["a/x.jpg"].problem
    assert "could be any of z.png, z.tif" in inputs["z.jpg"].problem
    assert [Path(inputs[name].mask).name for name in ("a/y.jpg", "w.png")] == ["y.png", "w.png"]
    with pytest.raises(HuecutError, match="among the masks"):
        find_inputs(["in"], "in")


def test_a_folder_without_images():
    touch("in/Thumbs.db")
    with pytest.raises(HuecutError, match="in: no images"):
        find_inputs(["in"])
