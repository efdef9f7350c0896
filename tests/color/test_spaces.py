import colorsys

import numpy as np
import pytest
from skimage import color

from huecut.color.spaces import to_space

COLORS = np.random.default_rng(0).integers(0, 256, (5000, 3)).astype(np.uint8)
COLORS[:256] = np.arange(256)[:, None]


@pytest.mark.parametrize(
    ("rgb", "expected"),
    [
        ((255, 0, 0), (0, 1, 1, 0, 0)),
        ((51, 204, 51), (1 / 3, 0.75, 0, 0.8, 0)),
        ((0, 51, 102), (7 / 12, 1, 0, 0, 0.4)),
        ((0, 0, 0), (0, 0, 0, 0, 0)),
        # Ties go to the first channel, in the order red, green, blue.
        ((153, 153, 153), (0, 0, 0.6, 0, 0)),
        ((0, 255, 255), (0.5, 1, 0, 1, 0)),
        ((255, 0, 255), (5 / 6, 1, 1, 0, 0)),
    ],
)
def test_equations_1_and_2_by_hand(rgb, expected):
    assert to_space(np.uint8([rgb]), "hsvvv")[:, 0] == pytest.approx(expected)
    assert to_space(np.uint8([rgb]), "hsv")[2, 0] == max(rgb) / 255


def test_hsv_matches_the_standard_library():
    expected = [colorsys.rgb_to_hsv(*row) for row in COLORS / 255]
    np.testing.assert_allclose(to_space(COLORS, "hsv").T, expected, atol=1e-12)


@pytest.mark.parametrize(("space", "oracle"), [("lab", color.rgb2lab), ("luv", color.rgb2luv)])
def test_cie_spaces_match_scikit_image(space, oracle):
    np.testing.assert_allclose(to_space(COLORS, space).T, oracle(COLORS), atol=0.02)
    assert np.abs(to_space(COLORS[:256], space)[1:]).max() < 1e-3


@pytest.mark.parametrize("space", ["hsvvv", "hsv", "lab", "luv", "rgb"])
def test_a_point_depends_on_its_colour_alone(space):
    one_by_one = np.hstack([to_space(row[None], space) for row in COLORS[::25]])
    assert np.array_equal(to_space(COLORS, space)[:, ::25], one_by_one)
