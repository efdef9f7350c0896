import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

import huecut
from huecut import HuecutError
from tests.regions.scenes import COLORS, noisy, shapes

RED, GREEN = np.array([200, 30, 40]), np.array([20, 220, 30])
FLAT = noisy(COLORS[shapes()], 0)


def disc_on_green(softness, noise=0):
    y, x = np.ogrid[:300, :420]
    opacity = ndimage.gaussian_filter(1.0 * (np.hypot(y - 170, x - 200) < 90), softness)
    return noisy(GREEN + opacity[..., None] * (RED - GREEN), noise), opacity


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("cut_at", [0.25, 0.5, 0.75])
@pytest.mark.parametrize("softness", [0.6, 1, 1.5])
def test_the_edge_is_the_true_opacity_without_the_backgrounds_colour(softness, cut_at, noise):
    image, opacity = disc_on_green(softness, noise)
    rgba = huecut.cutout(image, opacity > cut_at)
    alpha, edge = rgba[..., 3] / 255, (opacity > 0.05) & (opacity < 0.95)
    assert abs(alpha - opacity)[edge].mean() < 0.06
    np.testing.assert_array_equal(rgba[alpha == 1, :3], image[alpha == 1])
    assert (alpha[opacity > 0.9999] == 1).all()
    assert not rgba[opacity < 0.0001].any()
    green = (rgba[edge, :3] - RED) @ (GREEN - RED) / np.square(GREEN - RED).sum()
    assert np.average(green, weights=alpha[edge]) < 0.06


@pytest.mark.parametrize("shape", range(6))
def test_a_crisp_drawing_is_cut_exactly(shape):
    mask = shapes() == shape
    expected = np.dstack([FLAT, np.full(mask.shape, 255)]) * mask[..., None]
    rgba = huecut.cutout(FLAT, mask)
    np.testing.assert_array_equal(rgba[..., 3] > 127, mask)
    assert shape == 0 or (rgba == expected).all()


def test_tiles_leave_no_seam(monkeypatch):
    photo, mask = data.astronaut(), ndimage.gaussian_filter(data.camera(), 5) > 100
    tiled = huecut.cutout(photo, mask)
    monkeypatch.setattr("huecut.regions.matting._TILE", 512)
    whole = huecut.cutout(photo, mask)
    assert abs(tiled[..., 3].astype(int) - whole[..., 3]).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 50_000), (700, 2), (40, 40)])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_any_shape_and_mask(shape, share):
    mask = np.random.default_rng(0).random(shape) < share
    rgba = huecut.cutout(np.where(mask, 200, 10).astype(np.uint8), 255 * mask.astype(np.uint8))
    np.testing.assert_array_equal(rgba, mask[..., None] * np.array([200, 200, 200, 255]))


def test_pixels_left_out_stay_clear_and_affect_nothing():
    image, opacity = disc_on_green(1)
    alpha = np.where(np.arange(420) < 200, 255, 0) * np.ones((300, 1), int)
    other = np.where(alpha[..., None], image, 99)
    one, two = (
        huecut.cutout(np.dstack([i, alpha]).astype("u1"), opacity > 0.5) for i in (image, other)
    )
    np.testing.assert_array_equal(one, two)
    assert not one[:, 200:].any()
    assert one[170, 199, 3] == 255


def test_classes_and_regions_by_label_and_name(tmp_path):
    Image.fromarray(FLAT).save(source := tmp_path / "flat.png")
    expected = huecut.cutout(FLAT, np.isin(shapes(), (1, 2)))
    model = huecut.Model.from_colors(dict(zip("abcdef", COLORS.tolist(), strict=True)))
    model.apply(source).save(tmp_path / "x.cutout.png", image=source, keep=["b", 3])
    np.testing.assert_array_equal(Image.open(tmp_path / "x.cutout.png"), expected)
    regions = huecut.segment(source)
    keep = [regions.labels[72, 70], f"region {regions.labels[72, 190]}"]
    np.testing.assert_array_equal(
        huecut.cutout(source, regions, tmp_path / "y.png", keep=keep), expected
    )
    np.testing.assert_array_equal(Image.open(tmp_path / "y.png"), expected)


@pytest.mark.parametrize("label", [huecut.segment, huecut.cluster])
@pytest.mark.parametrize("orientation", ["upright", "stored"])
def test_the_image_is_read_as_the_result_read_it(tmp_path, label, orientation):
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(FLAT).save(path := tmp_path / "turned.png", exif=exif)
    result = label(path, orientation=orientation)
    rgba = huecut.cutout(path, result, keep=2)
    assert (rgba[result.labels == 2, :3] == result.palette[1]).all()


def test_what_cannot_be_done_is_an_error_and_writes_nothing(tmp_path):
    Image.fromarray(FLAT).save(source := tmp_path / "a.cutout.png")
    before, result, mask = source.read_bytes(), huecut.segment(FLAT), shapes() == 1
    for message, call in {
        "320x240, but the selection is 240x320": lambda: huecut.cutout(FLAT, mask.T),
        "0 and one other value": lambda: huecut.cutout(FLAT, result.labels),
        "must be an": lambda: huecut.cutout(FLAT, "mask.png"),
        "is a mask": lambda: huecut.cutout(FLAT, mask, keep=1),
        "needs keep=": lambda: huecut.cutout(FLAT, result),
        "no 7 to keep; the labels are 1 to 6": lambda: huecut.cutout(FLAT, result, keep=7),
        "no 'leaf'": lambda: huecut.cutout(FLAT, result, keep=[1, "leaf"]),
        "an option of cutout": lambda: huecut.cutout(FLAT, mask, soft=2),
        "end the name in .png": lambda: huecut.cutout(FLAT, mask, tmp_path / "x.jpg"),
        "its own image": lambda: huecut.cutout(source, mask, source),
        "replace its own": lambda: result.save(source, image=source, keep=1),
        "needs image=": lambda: result.save(tmp_path / "x.cutout.png", keep=1),
        "keep= is for a cut-out": lambda: result.save(tmp_path / "x.png", image=FLAT, keep=1),
    }.items():
        with pytest.raises(HuecutError, match=message):
            call()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
