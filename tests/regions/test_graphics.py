import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data
from skimage.measure import label

import huecut
from huecut.regions.graphics import graphic_leaves
from huecut.regions.superpixels.pyramid import PyramidLevel
from huecut.runtime.jit import frozen
from tests.regions.scenes import COLORS, check_result, noisy, shapes, wrong_pixels


@pytest.mark.parametrize("sigma", [0, 0.4, 2, 6])
@pytest.mark.parametrize(("height", "width", "line"), [(64, 64, 1), (240, 320, 1), (321, 481, 2)])
def test_flat_shapes_and_a_thin_line_are_exact(height, width, line, sigma):
    truth = shapes(height, width, line)
    image = noisy(COLORS[truth], sigma)
    result = huecut.segment(image)
    assert wrong_pixels(result.labels, truth) == 0
    check_result(result, image)
    if not sigma:
        np.testing.assert_array_equal(result.palette[result.labels - 1], image)


@pytest.mark.parametrize("sigma", [0, 3])
def test_a_large_graphic_is_exact(sigma):
    truth = shapes(1500, 2001)
    assert wrong_pixels(huecut.segment(noisy(COLORS[truth], sigma)).labels, truth) == 0


@pytest.mark.parametrize(("contrast", "sigma"), [(3, 0), (6, 1), (12, 2), (18, 3), (30, 5)])
def test_faint_shapes_are_exact(contrast, sigma):
    truth = shapes(600, 400)
    image = noisy(np.full(3, 120) + contrast * (truth[..., None] > 0), sigma)
    assert wrong_pixels(huecut.segment(image).labels, truth) == 0


def test_shapes_fainter_than_the_noise_allows_are_still_found():
    truth = shapes() * (shapes() < 4)
    result = huecut.segment(noisy(np.full(3, 120) + 7 * (truth[..., None] > 0), 3))
    assert len(result.areas) == 4
    assert wrong_pixels(result.labels, truth) < 80


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("ground", [0, 255])
def test_noise_that_clips_on_the_ground(ground, grey):
    truth = shapes()
    colors = np.vstack([[ground] * 3, COLORS[1:4], [128] * 3, COLORS[5]])
    assert wrong_pixels(huecut.segment(noisy(colors[truth], 4, grey=grey)).labels, truth) == 0


@pytest.mark.parametrize("sigma", [0, 1, 5, 25])
@pytest.mark.parametrize("color", [(0, 0, 0), (128, 128, 128), (255, 255, 255), (200, 30, 30)])
@pytest.mark.parametrize("shape", [(32, 32), (200, 300)])
def test_a_plain_field_is_one_region(shape, color, sigma):
    assert len(huecut.segment(noisy(np.full((*shape, 3), color), sigma)).areas) == 1


def test_a_line_across_the_picture_parts_the_ground():
    truth = np.zeros((100, 150), np.uint8)
    truth[:, 70], truth[:, 71:] = 1, 2
    image = noisy(COLORS[[0, 4, 0]][truth], 2)
    assert wrong_pixels(huecut.segment(image).labels, truth) == 0


def test_two_thin_lines_side_by_side_stay_apart():
    truth = np.zeros((100, 150), np.uint8)
    truth[50, 20:130], truth[51, 20:130] = 1, 2
    assert wrong_pixels(huecut.segment(noisy(COLORS[truth], 2)).labels, truth) == 0


@pytest.mark.parametrize("side", [4, 25])
def test_each_square_of_a_chessboard_is_a_region(side):
    squares = np.add.outer(np.arange(100) // side, np.arange(100) // side) % 2
    truth = label(squares + 1, connectivity=1)
    assert wrong_pixels(huecut.segment(noisy(COLORS[squares], 0)).labels, truth) == 0


@pytest.mark.parametrize("sigma", [0, 3])
@pytest.mark.parametrize("end", [(110, 110), (150, 40), (5, 100)])
def test_a_slanted_line_is_one_connected_region(end, sigma):
    picture = Image.new("L", (160, 120))
    ImageDraw.Draw(picture).line([(20, 20), end], fill=1)
    truth = np.asarray(picture)
    image = noisy(COLORS[truth], sigma)
    result = huecut.segment(image)
    check_result(result, image)
    assert len(result.areas) == 2
    assert (result.labels[truth == 1] == 2).all()
    assert result.areas[1] == abs(end[0] - 20) + abs(end[1] - 20) + 1


@pytest.mark.parametrize("sigma", [0, 2])
@pytest.mark.parametrize("resampling", [Image.Resampling.BOX, Image.Resampling.BILINEAR])
def test_anti_aliased_edges_add_no_region(resampling, sigma):
    truth = shapes(963, 1283)
    truth[truth > 3] = 0
    picture = Image.fromarray(COLORS[truth].astype(np.uint8))
    ImageDraw.Draw(picture).line([(100, 900), (1200, 830)], fill=(0, 0, 0), width=9)
    image = noisy(np.asarray(picture.resize((320, 240), resampling)), sigma)
    result = huecut.segment(image)
    assert len(result.areas) == 5
    np.testing.assert_allclose(
        result.areas[1:4], np.sort(np.bincount(truth.ravel()))[2::-1] / 16.1, 0.03
    )


@pytest.mark.parametrize("sigma", [0, 2])
@pytest.mark.parametrize(("step", "are_kept"), [(12, True), (2, False)])
def test_single_pixels_are_dots_unless_they_are_very_many(step, are_kept, sigma):
    truth = shapes(963, 1283)
    truth[truth > 3] = 0
    picture = Image.fromarray(COLORS[truth].astype(np.uint8))
    image = np.array(picture.resize((320, 240), Image.Resampling.BOX))
    dots = image[220, 10 : 310 : step * 2]
    dots[:] = 0
    areas = huecut.segment(noisy(image, sigma)).areas
    assert areas[4:].tolist() == [1] * len(dots) * are_kept


def test_more_regions_than_shapes_still_follow_the_shapes():
    truth = shapes()
    image = noisy(COLORS[truth], 2)
    result = huecut.segment(image, n_regions=20)
    check_result(result, image)
    assert len(np.unique(result.labels.astype(int) * 10 + truth)) == 20
    assert len(result.cut(detail=1).areas) == 6
    assert wrong_pixels(result.cut(n_regions=5).labels, truth * (truth != 5)) == 0


def _on_white(photo):
    return np.pad(photo[100:160, 150:230], ((150, 150), (150, 150), (0, 0)), constant_values=255)


@pytest.mark.parametrize(
    "make",
    [
        data.astronaut,
        lambda: _on_white(data.astronaut()),
        lambda: noisy(np.broadcast_to(np.linspace(60, 180, 400)[:, None, None], (400, 300, 3)), 0),
        lambda: noisy(np.broadcast_to(np.linspace(60, 180, 400)[:, None, None], (400, 300, 3)), 3),
    ],
)
def test_photos_and_shading_are_not_taken_for_graphics(make):
    assert graphic_leaves(PyramidLevel(frozen(make()), None)) is None
