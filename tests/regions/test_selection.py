import numpy as np
import pytest
from skimage import data

import huecut
from huecut import HuecutError
from huecut.regions import selection
from tests.regions.scenes import COLORS, noisy, shapes, textured


@pytest.fixture(scope="module")
def regions():
    return huecut.segment(data.astronaut()[:300, 60:460])


def point_in(mask):
    y, x = np.argwhere(mask)[mask.sum() // 2]
    return x, y


@pytest.mark.parametrize("sigma", [0, 3])
def test_one_click_selects_exactly_a_flat_shape(sigma):
    truth = shapes()
    regions = huecut.segment(noisy(COLORS[truth], sigma))
    for shape in range(6):
        np.testing.assert_array_equal(regions.select([point_in(truth == shape)]), truth == shape)
    two = regions.select([point_in(truth == 1), point_in(truth == 4)])
    np.testing.assert_array_equal(two, np.isin(truth, (1, 4)))


@pytest.mark.parametrize("shape", [(240, 320), (600, 800)])
def test_one_click_selects_a_textured_thing_and_two_join_things(shape):
    truth = shapes(*shape) * (shapes(*shape) < 4)
    regions = huecut.segment(textured(truth))
    for chosen in [1], [2], [3], [1, 3]:
        mask = regions.select(inside=[point_in(truth == shape) for shape in chosen])
        wanted = np.isin(truth, chosen)
        assert (mask & wanted).sum() > 0.95 * (mask | wanted).sum()


def test_the_chances_are_those_of_a_random_walk():
    tree = huecut.segment(data.astronaut()[60:130, 180:260]).hierarchy
    inside, outside = np.array([5, tree.most // 2]), np.array([tree.most - 9])
    moves = np.zeros((tree.most + 1,) * 2)  # The last state is outside.
    moves[*tree.pairs.T] = selection._conductances(tree)
    moves += moves.T
    leaves = tree.leaf_image().astype(int) - 1
    moves[:-1, -1] = selection._LEAK * np.bincount(leaves.ravel()) / leaves.size
    moves[np.append(leaves[[0, -1]], leaves[:, [0, -1]]), -1] += selection._RIM
    for end in *inside, *outside, tree.most:
        moves[end] = np.arange(len(moves)) == end
    moves /= moves.sum(axis=1, keepdims=True)
    ends = np.linalg.matrix_power(moves, 2**22)
    found = selection._chances(tree, np.arange(tree.most), inside, outside)
    np.testing.assert_allclose(found, ends[:-1, inside].sum(axis=1), atol=1e-6)


def test_opposite_clicks_share_a_flat_shape():
    truth = shapes()
    mask = huecut.segment(noisy(COLORS[truth], 0)).select([(170, 70)], [(211, 70)])
    np.testing.assert_array_equal(mask, (truth == 2) & (np.arange(320) <= 190))


@pytest.mark.parametrize("spread", [4, 40, 300])
@pytest.mark.parametrize("seed", range(4))
def test_clicks_land_on_their_side_and_only_move_pixels_that_way(regions, seed, spread):
    rng = np.random.default_rng(seed)
    places = np.column_stack(np.divmod(rng.choice(spread**2, 14, replace=False), spread))
    inside, outside, before = [], [], regions.select()
    assert before.shape == (300, 400)
    assert not before.any()
    for place in places + rng.integers(301 - spread, size=2):
        is_inside = rng.random() < 0.5
        (inside if is_inside else outside).append(tuple(place))
        mask = regions.select(inside, outside)
        assert mask.dtype == bool
        assert all(mask[y, x] for x, y in inside)
        assert not any(mask[y, x] for x, y in outside)
        assert not (before & ~mask if is_inside else mask & ~before).any()
        before = mask
    again = regions.cut(n_regions=2).select(np.array(inside[::-1]), outside[::-1])
    np.testing.assert_array_equal(again, before)


def test_pixels_left_out_are_never_selected():
    counted = np.arange(320) % 160 < np.full((240, 1), 150)
    regions = huecut.segment(textured(shapes()), mask=counted)
    mask = regions.select(inside=(5.7, 5.2), outside=[(155, 5)])
    assert mask[5, 5]
    assert not mask[:, 150:].any()
    with pytest.raises(HuecutError, match=r"\(155, 5\) is on a pixel that is left out"):
        regions.select([(155, 5)])
    assert not huecut.segment(textured(shapes()), mask=counted & False).select([], [(1, 1)]).any()


@pytest.mark.parametrize(
    ("clicks", "message"),
    [
        ({"inside": [(400, 0)]}, "400 wide and 300 high"),
        ({"outside": [(0, 300)]}, "outside at x=0, y=300"),
        ({"inside": [(-0.5, 3)]}, "not in the image"),
        ({"inside": [(np.nan, 3)]}, "not in the image"),
        ({"inside": [(1, 2, 3)]}, "list of"),
        ({"inside": [(1, 2), (3,)]}, "list of"),
        ({"inside": "3,4"}, "list of"),
        ({"inside": 3}, "list of"),
        ({"inside": [(1, 2)], "outside": [(1.5, 2)]}, "both"),
    ],
)
def test_bad_clicks(regions, clicks, message):
    with pytest.raises(HuecutError, match=message):
        regions.select(**clicks)
