"""Strokes and masks as people save them teach the same model, and bad ones name their fault."""

import io
from functools import cache

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw
from scipy.io import savemat

import huecut
from huecut import HuecutError, teach
from huecut.io.read.marks import read_strokes
from tests.cli.running import put
from tests.teaching.scenes import LEAF, SOIL, accuracy, scene, strokes_on

IMAGES, TRUTHS = zip(*(scene(seed, 3, shape=(64, 80), size=5) for seed in range(2)), strict=True)
STROKES = [strokes_on(TRUTHS[0]), strokes_on(TRUTHS[1]) * (TRUTHS[1] == 2)]
CLEAR = 9, 9, 9, 0
PAINTS = np.uint8([CLEAR, (0, 0, 255, 255), (255, 0, 0, 255), (255, 255, 255, 255)])
GIVEN = huecut.Model.from_colors({"soil": SOIL, "leaf": LEAF})


@cache
def expected(kind):
    return teach(IMAGES, **{kind: STROKES if kind == "strokes" else TRUTHS}).to_json()


def indexed(numbers, palette, **options):
    picture = Image.fromarray(numbers, "P")
    picture.putpalette(np.uint8(palette).tobytes())
    picture.save(file := io.BytesIO(), "PNG", **options)
    return Image.open(file)


FORMS = {
    "numbers": lambda numbers: numbers,
    "deep numbers": lambda numbers: numbers * np.uint16(1000),
    "grey levels": lambda numbers: np.uint8([0, 85, 170, 255])[numbers],
    "a layer": lambda numbers: PAINTS[numbers],
    "a faint layer": lambda numbers: PAINTS[numbers] // np.uint8([1, 1, 1, 3]),
    "paint on black": lambda numbers: PAINTS[numbers, :3] * (numbers > 0)[..., None],
    "on opaque black": lambda numbers: np.uint8([(0, 0, 0, 255), *PAINTS[1:]])[numbers],
    "black paint": lambda numbers: np.uint8([CLEAR, (0, 0, 0, 255), *PAINTS[2:]])[numbers],
    "grey and alpha": lambda numbers: np.uint8([(5, 0), (0, 255), (9, 255), (99, 255)])[numbers],
    "a palette": lambda numbers: indexed(numbers, [(0, 0, 0), *PAINTS[:0:-1, :3]]),
    "a clear palette": lambda numbers: indexed((numbers + 3) % 4, PAINTS[::-1, :3], transparency=3),
}


@pytest.mark.parametrize("form", FORMS)
def test_strokes_in_any_form_teach_the_same(form):
    for index, numbers in enumerate(STROKES):
        made = FORMS[form](numbers)
        (made if isinstance(made, Image.Image) else Image.fromarray(made)).save(f"{index}.png")
    assert teach(IMAGES, strokes=["0.png", "1.png"]).to_json() == expected("strokes")


def test_arrays_of_any_type_teach_the_same():
    layers = [
        [paints[each] for each in STROKES] for paints in (PAINTS, PAINTS / 255, PAINTS.astype(int))
    ]
    for strokes in np.float32(STROKES), *layers, iter(np.int64(STROKES)):
        assert teach(iter(IMAGES), strokes=strokes).to_json() == expected("strokes")
    assert teach(np.array(IMAGES), truth=np.array(TRUTHS)).to_json() == expected("truth")


def test_files_with_palettes_of_their_own_go_by_colour():
    first = indexed(STROKES[0], PAINTS[:, :3], transparency=0)
    second = indexed(STROKES[1] // 3, PAINTS[[0, 3], :3], transparency=0)
    assert teach(IMAGES, strokes=[first, second]).to_json() == expected("strokes")


def test_masks_in_any_form_teach_the_same():
    colors = np.uint8([(0, 0, 0), (0, 200, 0), (255, 255, 255)])
    put("colour.png", colors[TRUTHS[0]])
    tifffile.imwrite("deep.tif", TRUTHS[0].astype(np.int32))
    savemat("bsds.mat", {"groundTruth": np.array([{"Segmentation": TRUTHS[1]}], object)})
    for truth in ["colour.png", colors[TRUTHS[1]]], ["deep.tif", "bsds.mat"]:
        assert teach(IMAGES, truth=truth).to_json() == expected("truth")
    only_white = put("grey.png", np.uint8(255) * (TRUTHS[1] == 2))
    assert len(teach(IMAGES, truth=["colour.png", only_white]).names) == 3


@pytest.mark.parametrize("ground", [(0, 0, 0, 0), (0, 0, 0, 255)])
@pytest.mark.parametrize("resample", [Image.Resampling.LANCZOS, Image.Resampling.BOX])
def test_a_soft_brush_adds_no_class(ground, resample):
    layer = Image.new("RGBA", (1200, 900), ground)
    for color, line in [
        ("#e02010", (50, 80, 1100, 700)),
        ("#10c030", (90, 800, 1000, 100)),
        ("#2040f0", (50, 450, 1150, 450)),
    ]:
        ImageDraw.Draw(layer).line(line, color, 26)
    layer.resize((300, 225), resample).save("soft.png")
    marks = read_strokes("soft.png")
    values, counts = np.unique(marks.values[marks.marked], return_counts=True)
    found = values[:, None] >> [16, 8, 0] & 255
    assert np.abs(found - [(16, 192, 48), (32, 64, 240), (224, 32, 16)]).max() <= 2
    assert counts.min() > 200


def test_thin_strokes_of_a_middle_grey_are_kept():
    levels = np.zeros((40, 40), np.uint8)
    levels[5:15], levels[15:30, 20] = 255, 128
    assert np.array_equal(read_strokes(put("thin.png", levels)).marked, levels > 0)


def test_labels_rise_with_the_marked_values():
    model = teach(IMAGES[0], strokes=np.int16([0, 70, -3, 9])[STROKES[0]], names=["a", "b", "c"])
    assert accuracy(model, IMAGES[1], np.array([2, 0, 1])[TRUTHS[1]]) > 0.97
    assert [check.marks for check in huecut.cross_validate(model)] == [("-3",), ("9",), ("70",)]


def test_folders_pair_by_name():
    for name, image, strokes, truth in zip("ac", IMAGES, STROKES, TRUTHS, strict=True):
        put(f"in/{name}.png", image), put(f"in/strokes/{name}.png", strokes)
        put(f"both/{name}.bmp", image), put(f"both/{name}_mask.png", truth)
    put("in/b.png")
    assert teach("in", strokes="in/strokes").to_json() == expected("strokes")
    assert teach("both", truth="both").to_json() == expected("truth")
    assert teach(["both/a.bmp"], truth="both").summary.areas.sum() == TRUTHS[0].size


def test_a_deep_image_without_marks_has_a_say_in_the_scale():
    dim, bright = IMAGES[0] * np.uint16(4), IMAGES[1] * np.uint16(16)
    model = teach([dim, bright], strokes=[STROKES[0], None])
    assert model.settings.reading.value_range[1] >= bright.max()


def white_ground():
    return put("white.png", np.uint8([(255, 255, 255), *PAINTS[1:3, :3], (0, 0, 0)])[STROKES[0]])


def turned_photo():
    exif = Image.Exif()
    exif[0x112] = 6
    return put("turned.png", IMAGES[0], exif=exif)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: teach(IMAGES), "teach from strokes, from truth, or from a model"),
        (lambda: teach(IMAGES, strokes=STROKES, truth=TRUTHS), "teach from strokes"),
        (lambda: teach([], strokes=[]), "no images"),
        (lambda: teach(IMAGES, strokes=STROKES[:1]), "2 images, and strokes for 1"),
        (lambda: teach(IMAGES, truth=TRUTHS, masks=[None]), "2 images, and masks for 1"),
        (lambda: teach(IMAGES, strokes=[None, None]), "nothing is marked"),
        (lambda: teach(IMAGES[0], strokes=STROKES[0], masks=STROKES[0] == 0), "left out"),
        (lambda: teach(IMAGES[1], strokes=STROKES[1]), r"only one class is marked \(3\)"),
        (lambda: teach(IMAGES[0], truth=0 * TRUTHS[0]), r"only one class is marked \(0\)"),
        (
            lambda: teach(IMAGES, strokes=[None, STROKES[0].T]),
            "strokes of image 2: its size is 64 x 80, and that of image 2 is 80 x 64$",
        ),
        (lambda: teach(turned_photo(), strokes=STROKES[0]), "EXIF.*--orientation stored"),
        (lambda: teach(IMAGES[0], strokes=STROKES[0] / 2), "whole numbers"),
        (lambda: teach(IMAGES[0], strokes=put("a.jpg", 80 * STROKES[0])), "a.jpg: lossy"),
        (lambda: teach(IMAGES[0], strokes=white_ground()), "white.png: its ground is white"),
        (lambda: teach(IMAGES[0], strokes=put("a.png", IMAGES[0])), "without the image"),
        (lambda: teach(IMAGES[0], strokes="none.png"), "none.png: there is no such file"),
        (lambda: teach(IMAGES[0], truth=IMAGES[0][..., 0]), "at most 64 classes"),
        (lambda: teach(IMAGES, truth=TRUTHS, names=["a"]), "1 names for 3 classes, marked 0, 1, 2"),
        (lambda: teach(IMAGES, truth=TRUTHS, light="dim"), "light must be one of varying, steady"),
        (lambda: teach(IMAGES, truth=TRUTHS, n_classes=3), "not 'n_classes'"),
        (lambda: teach(IMAGES, model="leaf"), "leaf: No such file"),
        (lambda: teach(IMAGES, model=huecut.cluster(IMAGES[0])), "not ClassResult"),
        (lambda: teach(IMAGES[0], model=GIVEN, strokes=PAINTS[STROKES[0]]), r"labels 1 \(soil\)"),
        (lambda: teach(IMAGES[0], model=GIVEN, strokes=50 * STROKES[0]), "3 and on for new"),
        (lambda: teach(IMAGES, model=GIVEN.merge([1, 2])), "only one class"),
        (
            lambda: teach([IMAGES[0], IMAGES[1][..., :2]], truth=TRUTHS, bands="all"),
            "image 2: it has 2 bands, and the images before it have 3",
        ),
    ],
)
def test_a_fault_is_named(call, message):
    with pytest.raises(HuecutError, match=message):
        call()
