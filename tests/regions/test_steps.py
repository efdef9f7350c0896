"""Each step from a photo to its merges, against a plain version of the same."""

import heapq
from collections import Counter

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from skimage.measure import label

from huecut.connectivity.graphs import join
from huecut.connectivity.runs import connected_components, contacts, encode, paint
from huecut.features.codebook import color_words
from huecut.features.filters import blur, halve, slopes
from huecut.features.pixels import add_surroundings, find_edges
from huecut.regions.edges.classifier import fitted
from huecut.regions.edges.context import with_context
from huecut.regions.edges.features import pair_features
from huecut.regions.edges.measuring import superpixel_graph
from huecut.regions.hierarchy.merging import meeting_steps, merge_regions
from huecut.regions.superpixels.pyramid import PyramidLevel, halved
from huecut.regions.superpixels.watershed import superpixels
from huecut.runtime.jit import frozen

SHAPES = [(1, 1), (1, 9), (8, 1), (2, 2), (13, 30)]
PHOTO = frozen(data.astronaut()[40:200, 130:330])


@pytest.fixture(scope="module")
def measured():
    return superpixel_graph(PyramidLevel(PHOTO, None))


def sides(labels):
    """How many pixel sides each pair of different labels above 0 shares."""
    pairs = [*zip(labels[1:].flat, labels[:-1].flat, strict=True)]
    pairs += zip(labels[:, 1:].flat, labels[:, :-1].flat, strict=True)
    return Counter((min(a, b), max(a, b)) for a, b in pairs if a != b and a and b)


@pytest.mark.parametrize("shape", SHAPES)
def test_filters(shape):
    planes = np.random.default_rng(0).random((2, *shape), np.float32)
    expected = ndimage.gaussian_filter(planes, 1.5, mode="nearest", truncate=2.2, axes=(1, 2))
    np.testing.assert_allclose(blur(planes, 1.5, np.empty_like(planes)), expected, atol=1e-5)
    rises = [ndimage.correlate1d(planes, [-1, 0, 1], axis, mode="nearest") for axis in (2, 1)]
    np.testing.assert_allclose(slopes(planes, 2, np.empty((4, *shape), "f4")), rises, atol=1e-6)
    even = np.pad(planes, ((0, 0), (0, shape[0] % 2), (0, shape[1] % 2)), "edge")
    means = even.reshape(2, -1, 2, even.shape[2] // 2, 2).mean(axis=(2, 4))
    np.testing.assert_allclose(halve(planes), means, atol=1e-6)


@pytest.mark.parametrize("share", [0.5, 1])
@pytest.mark.parametrize("shape", SHAPES)
def test_halving_averages_the_pixels_that_count(shape, share):
    rng = np.random.default_rng(1)
    rgb, valid = rng.integers(256, size=(*shape, 3), dtype=np.uint8), rng.random(shape) < share
    half = halved(PyramidLevel(frozen(rgb), None if valid.all() else frozen(valid)))
    for y, x in np.ndindex(half.rgb.shape[:2]):
        block = np.s_[2 * y : 2 * y + 2, 2 * x : 2 * x + 2]
        assert valid[block].any() == (half.valid is None or half.valid[y, x])
        if valid[block].any():
            assert abs(half.rgb[y, x] - rgb[block][valid[block]].mean(axis=0)).max() <= 0.5


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_runs(shape):
    labels = np.random.default_rng(2).integers(3, size=shape).astype(np.uint16)
    runs, values = encode(labels)
    numbered = paint(
        runs, np.arange(len(values), dtype="i4"), np.arange(len(values), dtype="u2") + 1
    )
    np.testing.assert_array_equal(np.append(0, values)[numbered], labels)
    pairs, lengths = contacts(runs)
    assert dict(zip(map(tuple, pairs + 1), lengths, strict=True)) == sides(numbered)
    pieces = np.append(0, connected_components(runs, values).of_run + 1)[numbered]
    np.testing.assert_array_equal(pieces, label(labels, connectivity=1))


def test_superpixels_are_a_watershed_from_each_cells_lowest_pixel():
    relief = np.random.default_rng(3).permutation(256).astype(np.uint8).reshape(16, 16)
    expected, heap, clock = np.zeros((16, 16), int), [], 0
    for cell, (top, left) in enumerate(4 * np.argwhere(np.ones((4, 4))), 1):
        y, x = np.divmod(relief[top : top + 4, left : left + 4].argmin(), 4)
        expected[top + y, left + x] = cell
        heapq.heappush(heap, (relief[top + y, left + x], 0, top + y, left + x))
    while heap:
        level, _, y, x = heapq.heappop(heap)
        for v, u in (y, x - 1), (y, x + 1), (y - 1, x), (y + 1, x):
            if 0 <= v < 16 and 0 <= u < 16 and not expected[v, u]:
                expected[v, u], clock = expected[y, x], clock + 1
                heapq.heappush(heap, (max(level, relief[v, u]), clock, v, u))
    np.testing.assert_array_equal(superpixels(relief, None, 4)[0], expected)


def test_each_pixel_gets_its_nearest_word():
    lab = add_surroundings(find_edges(PHOTO, 1.0)[0], 1.0)
    words, centers = color_words(lab)
    distances = np.square(np.moveaxis(lab, 0, 2)[:, :, None] * [1, 2, 2] - centers).sum(axis=3)
    own = np.take_along_axis(distances, words[..., None], 2)[..., 0]
    np.testing.assert_allclose(own, distances.min(axis=2), atol=0.1)
    assert len(np.unique(words)) > 24


def test_merged_sums_are_those_of_the_merged_pixels(measured):
    labels, graph = measured
    groups, count, _ = join(graph.pairs[::5].copy(), len(graph.regions))
    merged, labels = graph.contracted(groups, count), groups[labels - 1] + 1
    found = dict(zip(map(tuple, merged.pairs + 1), merged.lengths * labels.size**0.5, strict=True))
    assert found == pytest.approx(dict(sides(labels)), rel=1e-4)
    lab = find_edges(PHOTO, 1.0)[0].lab
    for column, plane in (0, 1 + 0 * lab[0]), (4, lab[0]), (6, lab[2]), (7, lab[0] ** 2):
        sums = np.bincount(labels.ravel(), plane.ravel())[1:] / labels.size
        np.testing.assert_allclose(merged.regions[:, column], sums, rtol=1e-3, atol=1e-5)
    # The normal points from the lower region to the higher.
    left, right = labels[:, :-1], labels[:, 1:]
    for (a, b), normal in zip(merged.pairs[:50] + 1, merged.borders[:, 0], strict=False):
        net = ((left == a) & (right == b)).sum() - ((left == b) & (right == a)).sum()
        assert normal * labels.size**0.5 == pytest.approx(net, abs=1e-3)


def test_the_odds_are_the_quadratic_form(measured):
    model, features = fitted().boundary, pair_features(measured[1], np.asarray)
    held = np.clip(features.T, model.low, model.high)
    points = np.column_stack(
        [np.ones(len(held)), 2 * (held - model.low) / (model.high - model.low) - 1]
    )
    side = points.shape[1]
    expected = np.einsum("ei,ij,ej->e", points, model.weights[:side, :side], points)
    np.testing.assert_allclose(model(features), expected, atol=1e-3)


def test_context_closes_a_gap_in_a_contour(measured):
    labels, graph = measured
    y, x = np.array(ndimage.center_of_mass(labels > 0, labels, np.unique(labels))).T
    inside = (np.hypot(y - 80, x - 100) < 40)[graph.pairs]
    contour = np.flatnonzero(inside[:, 0] != inside[:, 1])
    odds = np.full(len(graph.pairs), -6, np.float32)
    odds[contour[3:]] = 2
    wider = with_context(graph, odds)
    walk = wider.borders[:, graph.borders.shape[1] + 4] / graph.lengths
    assert walk[contour[:3]].min() > 2 * np.median(walk)


def test_merging_by_a_known_cost_gives_a_tree_that_respects_it(measured):
    labels, graph = measured
    count = len(graph.regions)
    is_left = graph.regions[:, 2] < 0
    marked = graph._replace(regions=np.column_stack([graph.regions, is_left * graph.regions[:, 0]]))

    def cost(now):
        leftness = (now.regions[:, -1] / now.regions[:, 0])[now.pairs]
        return abs(leftness[:, 0] - leftness[:, 1])

    tree = merge_regions(marked, cost)
    assert len(tree.merges) == count - 1
    assert (np.diff(tree.heights) >= 0).all()
    groups = join(tree.merges[: np.searchsorted(tree.heights, 0.5)], count)[0]
    sides_of_pixels = label(is_left[labels - 1] + 1, connectivity=1)
    np.testing.assert_array_equal(label(groups[labels - 1] + 1, connectivity=1), sides_of_pixels)
    steps = meeting_steps(tree, count, graph.pairs)
    for done in 0, 10, count // 2, count - 2:
        together = join(tree.merges[:done], count)[0][graph.pairs]
        np.testing.assert_array_equal(together[:, 0] == together[:, 1], steps < done)
