import numpy as np
import pytest
from skimage import data

import huecut
from huecut import HuecutError
from huecut.regions.selection import odds
from huecut.regions.selection.cues import CUES, Cues, conductances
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


@pytest.fixture(scope="module")
def tree():
    return huecut.segment(data.astronaut()[60:130, 180:260]).hierarchy


def test_the_terms_are_sums_of_votes_and_the_chances_of_a_random_walk(tree):
    cues, votes = Cues(tree, tree.evidence), np.random.default_rng(0).normal(size=(4, tree.most))
    made = (0, 5, 9.0), (0, tree.most // 2, 0.1), (1, tree.most - 9, 2.0), (1, 5, 0.5)
    moves = np.zeros((tree.most + 2,) * 2)  # The last two states are the ends: inside and outside.
    moves[*tree.pairs.T] = conductances(tree, tree.evidence)
    moves += moves.T
    moves[:-2, -1], moves[-2:, -2:] = cues.exits, np.eye(2)
    clicks = []
    for (side, leaf, grip), vote in zip(made, votes, strict=True):
        moves[leaf, side - 2] += grip
        clicks.append(odds.Click(side, leaf, cues.visits(leaf), vote, grip))
    ends = np.linalg.matrix_power(moves / moves.sum(axis=1, keepdims=True), 2**24)[:-2, -2:]
    inside, outside = np.exp(votes).reshape(2, 2, -1).sum(axis=1)
    expected = inside, 1 + outside, *(ends.T + odds.FEWEST_WALKS)
    np.testing.assert_allclose(np.exp(odds.terms(clicks) * [[1], [-1], [1], [-1]]), expected, 1e-4)


def test_a_union_is_the_least_region_with_the_click_and_the_leaf(tree):
    cues, leaves = Cues(tree, tree.evidence), tree.leaf_image() - 1
    leaf, shares = int(leaves[30, 40]), np.bincount(leaves.ravel()) / leaves.size
    found = dict(zip(CUES, cues.of(np.array([40, 30]), leaf, cues.visits(leaf)).T, strict=True))
    expected = np.full((3, tree.most), shares[leaf])
    for count in range(1, tree.most):
        after, before = tree.groups(count), tree.groups(count + 1)
        union, own = after == after[leaf], before == before[leaf]
        expected[:, union & ~own] = np.array([[union], [own], [union & ~own]]) @ shares
    for part, areas in zip(("union", "click's branch", "leaf's branch"), expected, strict=True):
        np.testing.assert_allclose(np.exp(found[f"area of the {part}"]), areas + 0.001, 1e-4)


@pytest.mark.parametrize("depth", [3, 12, 30])
def test_a_clicks_depth_is_its_distance_from_a_strong_border(depth):
    truth = np.tile(np.arange(320) >= 160, (240, 1)).astype(int)
    tree, point = huecut.segment(textured(truth)).hierarchy, np.array([160 - depth, 120])
    cues, leaf = Cues(tree, tree.evidence), int(tree.leaf_image()[120, point[0]]) - 1
    found = cues.of(point, leaf, cues.visits(leaf))[0, CUES.index("click's depth at height 0.5")]
    assert 0.7 * depth < np.exp(found) * truth.size**0.5 < 1.4 * depth


def test_the_fitted_file_names_the_cues_and_weighs_no_term_against_its_side():
    assert [vote.names for vote in odds.fitted().votes] == [CUES, CUES]
    assert (odds.fitted().weights > 0).all()


@pytest.mark.parametrize("shape", [(40, 50), (400, 3)])
def test_the_leaves_at_points_are_those_of_the_leaf_image(shape):
    rng = np.random.default_rng(0)
    tree = huecut.segment(rng.integers(256, size=shape, dtype="u1"), mask=rng.random(shape) < 0.8)
    y, x = np.indices(np.add(shape, 18)) - 9
    expected = np.pad(tree.hierarchy.leaf_image().astype(int), 9) - 1
    np.testing.assert_array_equal(tree.hierarchy.leaves_at(x, y), expected)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 3), (9, 9)])
def test_a_tiny_photo_can_be_selected(shape):
    regions = huecut.segment(data.astronaut()[100 : 100 + shape[0], 200 : 200 + shape[1]])
    assert regions.select([(0, 0)])[0, 0]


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
