"""What users would call right, on images whose classes are known."""

from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage
from skimage import data

import huecut
from tests.clustering import scenes
from tests.drawings import LOGOS, as_jpeg, field, logo, noisy, with_spot

noise_levels = pytest.mark.parametrize("sigma", [0, 3])
logos = pytest.mark.parametrize("colors", LOGOS.values(), ids=LOGOS)


def overlap_of_its_class(result, wanted):
    found = result.labels == np.bincount(result.labels[wanted]).argmax()
    return (found & wanted).sum() / (found | wanted).sum()


@noise_levels
@pytest.mark.parametrize("shape", [(100, 100), (600, 800)])
@pytest.mark.parametrize(
    ("ground", "color"), [(255, 128), (128, (200, 40, 40)), ((60, 120, 50), (110, 80, 40)), (0, 60)]
)
def test_a_small_spot_is_its_own_class(sigma, shape, ground, color):
    image, spot = with_spot(field(ground, shape), color)
    result = huecut.cluster(noisy(image, sigma))
    assert np.array_equal(result.labels, spot + 1)


@noise_levels
def test_a_small_spot_in_a_photo_is_its_own_class(sigma):
    image, spot = with_spot(data.coffee(), (30, 90, 230))
    assert overlap_of_its_class(huecut.cluster(noisy(image, sigma)), spot) > 0.95


@noise_levels
def test_a_grey_spot_is_a_class_and_a_grey_edge_is_not(sigma):
    edges = logo([(255,) * 3, *[(0,) * 3] * 3], oversample=4)
    assert len(huecut.cluster(noisy(edges, sigma)).areas) == 2
    result = huecut.cluster(noisy(with_spot(edges, 128)[0], sigma))
    assert len(result.areas) == 3
    assert abs(int(result.palette[2, 0]) - 128) < 20


@noise_levels
@pytest.mark.parametrize("lean", [24, 30, 36])
def test_red_on_both_sides_of_hue_0_is_one_class(sigma, lean):
    image = field((220, 20, lean))
    image[:, 150:], image[:50] = (220, lean, 20), (20, 20, 200)
    assert huecut.cluster(noisy(image, sigma)).areas.tolist() == [45000, 15000]


@pytest.mark.parametrize("sigma", [1, 4, 12])
@pytest.mark.parametrize("level", [0, 20, 128, 255])
def test_a_noisy_field_is_one_class(level, sigma):
    image = noisy(field(level), sigma)
    for saved in image, image[..., 0], as_jpeg(image, 80):
        assert len(huecut.cluster(saved).areas) == 1


@logos
@pytest.mark.parametrize("oversample", [1, 4])
def test_a_logo_gives_exactly_its_colours(colors, oversample):
    result = huecut.cluster(logo(colors, 400, oversample, text=True))
    assert sorted(map(tuple, result.palette.tolist())) == sorted(colors)


@logos
@pytest.mark.parametrize(
    "damage", [lambda image: noisy(image, 3), lambda image: as_jpeg(image, 75)]
)
@pytest.mark.parametrize("oversample", [1, 4])
def test_noise_and_ringing_add_no_class(colors, damage, oversample):
    result = huecut.cluster(damage(logo(colors, 400, oversample)))
    assert len(result.palette) == 4
    assert np.abs(result.palette.astype(int) - colors).max() <= 8


@noise_levels
def test_thin_lines_keep_their_colours(sigma):
    image = field(255)
    image[100], image[:, 50] = 128, (200, 0, 0)
    assert huecut.cluster(noisy(image, sigma)).areas.tolist() == [59501, 299, 200]


@pytest.mark.parametrize("photo", [data.astronaut, data.coffee, data.rocket])
def test_a_palette_does_not_multiply_a_photos_classes(photo):
    image = Image.fromarray(photo())
    for reduced in image.quantize(256), image.convert("P"):  # The second is dithered.
        assert len(huecut.cluster(reduced).areas) <= len(huecut.cluster(image).areas) + 5


def test_a_small_mask_on_a_large_noisy_field_is_one_class():
    image, mask = field(128, (2000, 2000)), np.zeros((2000, 2000), bool)
    image[:50, :50], mask[:50, :50] = noisy(image[:50, :50], 4), True
    assert huecut.cluster(image, mask=mask).areas.tolist() == [2500]


def test_a_slide_parts_its_two_stains_from_the_ground():
    red, _, blue = huecut.cluster(data.immunohistochemistry()).colors.T.astype(int)
    assert (red > blue + 30).any()
    assert (blue > red + 10).any()
    assert (np.minimum(red, blue) > 200).any()


def test_asking_for_a_logos_own_number_gives_its_colours():
    colors = LOGOS["primaries"]
    result = huecut.cluster(logo(colors, oversample=4), n_classes=4)
    assert list(map(tuple, result.palette.tolist())) == colors


@noise_levels
def test_flat_colours_that_look_different_are_two_classes(sigma):
    image = field((0, 0x99, 0))
    image[:, 200:] = 0, 0x99, 0x33
    assert huecut.cluster(noisy(image, sigma)).areas.tolist() == [40000, 20000]


@pytest.mark.parametrize("damage", [np.asarray, lambda image: as_jpeg(noisy(image, 1), 85)])
def test_a_chart_gives_each_of_many_colours(damage):
    colors = np.uint8(list(product((60, 150, 240), (50, 140, 230), (70, 220))))
    result = huecut.cluster(damage(colors.reshape(3, 6, 3).repeat(50, axis=0).repeat(50, axis=1)))
    assert len(result.areas) == len(set(result.labels[25::50, 25::50].flat)) == 18


def test_close_greys_beside_a_photo_stay_apart():
    screen = field(255, (400, 700))
    screen[:40], screen[70:370, 200:651] = 232, data.chelsea()
    labels = huecut.cluster(screen).labels
    assert labels[0, 0] != labels[-1, 0]


@pytest.mark.parametrize("color", [(235, 235, 230), (30, 90, 220), (40, 170, 80), (120, 120, 125)])
def test_a_shaded_backdrop_is_one_class(color):
    image, thing = scenes.on_backdrop(np.random.default_rng(0), color)
    result = huecut.cluster(image)
    assert len(result.areas) == 2
    assert overlap_of_its_class(result, thing) > 0.98


def test_a_ramp_from_black_to_white_is_not_one_class():
    assert len(huecut.cluster(np.tile(np.arange(256, dtype=np.uint8), (50, 1))).areas) >= 3


@pytest.mark.parametrize("damage", [np.asarray, lambda image: as_jpeg(image, 90)])
def test_a_marker_in_a_large_field_photo_is_its_own_class(damage):
    image = np.tile(scenes.crop(np.random.default_rng(0))[0], (5, 5, 1))
    marker = np.zeros(image.shape[:2], bool)
    marker[300:320, 500:520], image[300:320, 500:520] = True, (255, 0, 0)
    assert overlap_of_its_class(huecut.cluster(damage(image)), marker) > 0.95


@pytest.mark.parametrize("letter_size", [20, 36])
@pytest.mark.parametrize("others", [[], [scenes.ORANGE], [scenes.ORANGE, "crimson", "limegreen"]])
def test_letters_get_no_fringe_of_another_ink(others, letter_size):
    image, letters = scenes.lettered_logo(others, letter_size)
    result = huecut.cluster(as_jpeg(image, 80))
    assert len(result.areas) == 3 + len(others)
    assert len(np.unique(result.labels[letters])) == 2
    assert result.labels[70, 70] not in result.labels[letters]


@pytest.mark.parametrize("seed", range(4))
def test_an_accent_gets_a_palette_colour_before_a_shade_does(seed):
    image, car = scenes.car_in_wood(np.random.default_rng(seed))
    assert overlap_of_its_class(huecut.cluster(image, n_classes=5), car) > 0.6


def test_six_materials_that_each_show_in_one_band_are_six_classes():
    truth = np.arange(6).repeat(20)[:, None].repeat(60, axis=1)
    result = huecut.cluster(noisy(60 + 100 * np.eye(6)[truth], 3), bands="all")
    assert result.areas.tolist() == [1200] * 6


@pytest.mark.parametrize("ground", ["white", "black"])
@pytest.mark.parametrize("quality", [None, 92])
def test_each_thin_line_of_a_chart_keeps_its_ink(ground, quality):
    inks = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#bcbd22", "#17becf", "gray"]
    chart = Image.new("RGB", (3200, 2400), ground)
    for ink, walk in zip(inks, np.random.default_rng(0).uniform(0, 200, (8, 12)), strict=True):
        points = np.column_stack([np.linspace(600, 2600, 12), walk + 280 * inks.index(ink) + 99])
        ImageDraw.Draw(chart).line(points.ravel().tolist(), ink, 14)
    image = np.asarray(chart.reduce(4))
    labels = huecut.cluster(as_jpeg(image, quality) if quality else image).labels
    cores = [labels[(image == ImageColor.getrgb(ink)).all(axis=2)] for ink in [ground, *inks]]
    assert len({np.bincount(core).argmax() for core in cores}) == 9
    assert labels.max() <= 11  # A fringe or two may stay.


def test_dim_spots_on_pure_black_are_not_taken_for_the_fringes_of_bright_ones():
    points = np.zeros((300, 300))
    points[10::20, 10::20] = np.linspace(0.4, 1, 225).reshape(15, 15)
    spots = ndimage.gaussian_filter(points, 1.5)
    labels = huecut.cluster((spots / spots.max() * 220).astype(np.uint8)).labels
    assert (labels[points > 0] != labels[0, 0]).all()


@pytest.mark.parametrize(("step", "sigma"), [(18, 3), (22, 5), (34, 8)])
def test_a_step_of_a_few_deviations_is_not_taken_for_shading(step, sigma):
    image = np.full((400, 400), 90)
    image[:, :160] += step
    assert huecut.cluster(noisy(image, sigma)).shares == pytest.approx([0.6, 0.4], abs=0.04)


@pytest.mark.parametrize("sigma", [20, 28])
def test_heavy_noise_is_not_cut_into_classes(sigma):
    image = field(90, (300, 300))
    assert len(huecut.cluster(noisy(image, sigma)).areas) == 1
    image[:, :100] = 210, 125, 90
    assert huecut.cluster(noisy(image, sigma)).shares == pytest.approx([2 / 3, 1 / 3], abs=0.02)


@pytest.mark.parametrize("radius", [6, 12])
def test_small_beads_of_many_colours_are_a_class_each(radius):
    inks = ["#d62728", "#ff7f0e", "#e8d020", "#2ca02c", "#1f77b4", "#9467bd", "#17becf", "#e377c2"]
    tray = Image.new("RGB", (800, 600), "#ebe8e1")
    for column, row in product(range(8), range(4)):
        ImageDraw.Draw(tray).circle(
            (50 + 99 * column, 70 + 150 * row), radius + column % 3, inks[column]
        )
    photo = noisy(ndimage.gaussian_filter(np.asarray(tray, float), (1.2, 1.2, 0)), 3)
    labels = huecut.cluster(as_jpeg(photo, 92)).labels
    assert sorted(labels[70, 50::99]) == list(range(2, 10))
    assert labels.max() == 9


@pytest.mark.parametrize("spacing", [15, 26])
def test_a_screenshot_full_of_text_keeps_its_pale_panel(spacing):
    screen = Image.new("RGB", (900, 600), "white")
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, 200, 600), "#e8eaed")
    for place, ink in enumerate(["red", "green", "blue", "orange", "purple"]):
        draw.rectangle((250 + 90 * place, 20, 320 + 90 * place, 45), ink)
    for top in range(70, 590, spacing):
        draw.text(
            (20, top), "The quick brown fox jumps over the dog. " * 3, "#24292f", font_size=14
        )
    labels = huecut.cluster(screen).labels
    assert labels[5, 5] != labels[5, -5]
