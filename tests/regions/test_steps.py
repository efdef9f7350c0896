"""Each step from a photo to its merges, against a plain version of the same."""

import heapq
import json
from collections import Counter

import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from skimage.color import rgb2lab
from skimage.measure import label

from huecut.connectivity.graphs import join
from huecut.connectivity.runs import connected_components, contacts, encode, paint
from huecut.features.codebook import CODES, code_histograms, fit_codebook, spread_to_companions
from huecut.features.filters import blur, halve, slopes
from huecut.features.pixels import LIGHT, YELLOW
from huecut.features.products import add_sparse_product, dense_product
from huecut.regions.edges.classifier import FITTED_PATH, fitted
from huecut.regions.edges.context import AMONG_SUPERPIXELS, with_context
from huecut.regions.edges.features import feature_names, pair_features
from huecut.regions.edges.measuring import superpixel_graph
from huecut.regions.edges.region_graph import AREA, FRAME, HISTOGRAMS, PLANES, X, Y
from huecut.regions.edges.setting import with_setting
from huecut.regions.hierarchy import stages
from huecut.regions.hierarchy.merging import Merger, meeting_steps
from huecut.regions.superpixels.pyramid import PyramidLevel, halved
from huecut.regions.superpixels.watershed import watershed
from huecut.runtime.jit import frozen
from tests.regions.scenes import wrong_pixels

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


def test_basins_are_a_watershed_from_the_local_minima():
    heights = np.random.default_rng(3).permutation(255).reshape(15, 17)
    relief = np.square((heights + 0.5) / 28, dtype=np.float32)
    smooth = ndimage.gaussian_filter(relief, 1, mode="nearest", truncate=2.2)
    expected, heap, clock = np.zeros(relief.shape, int), [], 0
    for seed, (y, x) in enumerate(np.argwhere(smooth == ndimage.minimum_filter(smooth, 5)), 1):
        expected[y, x] = seed
        heapq.heappush(heap, (heights[y, x], 0, y, x))
    while heap:
        level, _, y, x = heapq.heappop(heap)
        for v, u in (y, x - 1), (y, x + 1), (y - 1, x), (y + 1, x):
            if 0 <= v < 15 and 0 <= u < 17 and not expected[v, u]:
                expected[v, u], clock = expected[y, x], clock + 1
                heapq.heappush(heap, (max(level, heights[v, u]), clock, v, u))
    basins, count = watershed(relief, None, 1.0)
    assert count == expected.max() > 3
    np.testing.assert_array_equal(basins, expected)


def test_a_mirrored_photo_has_nearly_the_same_superpixels(measured):
    mirrored = superpixel_graph(PyramidLevel(frozen(PHOTO[:, ::-1]), None))[0][:, ::-1]
    assert wrong_pixels(mirrored, measured[0]) < 0.06 * mirrored.size


def test_the_codebook_tells_colours_apart_and_finds_those_that_go_together():
    rng = np.random.default_rng(4)
    owners = np.arange(4000, dtype=np.int32) // 1000
    kinds = np.choose(owners, [0, 1, rng.integers(2, size=4000), 2])  # dark, light, striped, green
    lab = np.array([[10, 0, 0], [90, 0, 0], [50, -40, 30]])[kinds] + rng.normal(0, 2, (4000, 3))
    shares = code_histograms(fit_codebook(np.ascontiguousarray(lab.T, np.float32)), owners, 4)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(shares[2], shares[:2].mean(axis=0), atol=0.02)
    assert np.minimum(shares[0], shares[1]).sum() < 0.01
    distant = spread_to_companions(shares, np.float32([[0.1, 0.1, 0.7, 0.1]]))[:, CODES:]
    assert np.minimum(distant[0], distant[1]).sum() > 0.95
    assert np.minimum(distant[0], distant[3]).sum() < 0.05


@pytest.mark.parametrize("rows", [0, 3, 1000])
def test_products(rows):
    rng = np.random.default_rng(5)
    left, right = rng.random((rows, 40), np.float32), rng.random((40, 50), np.float32)
    left[left < 0.8] = 0
    np.testing.assert_allclose(dense_product(left, right), left @ right, rtol=1e-5)
    places, out = np.array(left.nonzero(), np.int32), np.ones((rows, 50), np.float32)
    add_sparse_product(*places, left[left > 0], right, out)
    np.testing.assert_allclose(out, 1 + left @ right, rtol=1e-5)


def test_merged_sums_are_those_of_the_merged_pixels(measured):
    labels, graph = measured
    groups, count, _ = join(graph.pairs[::5].copy(), len(graph.regions))
    merged, labels = graph.contracted(groups, count), groups[labels - 1] + 1
    found = dict(zip(map(tuple, merged.pairs + 1), merged.lengths * labels.size**0.5, strict=True))
    assert found == pytest.approx(dict(sides(labels)), rel=1e-4)
    light, _, yellow = np.moveaxis(rgb2lab(PHOTO), 2, 0)
    for column, plane in (AREA, 1 + 0 * light), (PLANES + LIGHT, light), (PLANES + YELLOW, yellow):
        sums = np.bincount(labels.ravel(), plane.ravel())[1:] / labels.size
        np.testing.assert_allclose(merged.regions[:, column], sums, rtol=2e-3, atol=1e-4)
    # The normal points from the lower region to the higher.
    left, right = labels[:, :-1], labels[:, 1:]
    for (a, b), normal in zip(merged.pairs[:50] + 1, merged.steps[:, 0], strict=False):
        net = ((left == a) & (right == b)).sum() - ((left == b) & (right == a)).sum()
        assert normal * labels.size**0.5 == pytest.approx(net, abs=1e-3)


def test_the_fitted_file_names_the_features_that_each_stage_measures(measured):
    model, graph = fitted(), measured[1]
    assert model.local.names == feature_names(graph)
    graph = stages.in_fine_context(graph, model.local)
    assert model.fine.names == feature_names(graph)
    assert model.early.names == stages.EARLY_FEATURES
    graph = stages.merged_early(stages.judged(graph, model.fine), model.early).graph
    assert model.coarse.names == feature_names(graph)
    assert model.late.names == feature_names(
        with_setting(stages.in_coarse_context(graph, model.coarse))
    )


def test_the_odds_are_the_form_in_the_fitted_file(measured):
    stored = json.loads(FITTED_PATH.read_text(encoding="utf-8"))["local"]
    features, held = pair_features(measured[1]), []
    expected = np.full(len(features), stored["intercept"])
    for values, entry in zip(features.T, stored["features"].values(), strict=True):
        held.append(np.clip(values, *entry["range"]) - np.mean(entry["range"]))
        expected += held[-1] * (entry["weight"] + np.dot(entry["products"], held))
    np.testing.assert_allclose(fitted().local(features), expected, atol=1e-3)


def test_features_are_logarithms(measured):
    values = np.geomspace(1e-4, 1e6, len(measured[1].pairs))
    found = pair_features(measured[1].with_features({"known": values}))[:, -1]
    np.testing.assert_allclose(found, np.log(values + 0.02), atol=1e-5)


def test_a_pairs_setting(measured):
    model = fitted()
    graph = stages.judged(stages.in_fine_context(measured[1], model.local), model.fine)
    graph = stages.in_coarse_context(stages.merged_early(graph, model.early).graph, model.coarse)
    found, areas, frames = with_setting(graph), graph.regions[:, AREA], graph.regions[:, FRAME]
    means = graph.regions / areas[:, None]
    colors, places = means[:, HISTOGRAMS[4] :], means[:, X] + 1j * means[:, Y]
    for row in range(0, len(graph.pairs), 37):
        small, large = sorted(graph.pairs[row], key=areas.__getitem__)
        rest = (graph.pairs == large).any(axis=1) & (graph.pairs != small).all(axis=1)
        strength = (graph.mean("coarse strength") * graph.lengths)[rest].sum() + 0.002
        frame = np.average(colors, 0, frames)
        expected = {
            "smaller's distance from the middle": 0.05 + abs(places[small] - 0.5 - 0.5j) ** 2,
            "smaller's difference from the frame": 1.001 - np.sqrt(colors[small] * frame).sum(),
            "larger's variety of colours": np.sqrt(colors[large]).sum() ** 2,
            "larger's coarse strength elsewhere": strength / (graph.lengths[rest].sum() + 0.01),
            "distance": abs(places[small] - places[large]) / (areas[small] + areas[large]) ** 0.5,
            "colours that are theirs alone": colors[small] @ (colors[large] / (areas @ colors)),
        }
        assert {name: found.mean(name)[row] for name in expected} == pytest.approx(expected, 1e-3)


def test_context_closes_a_gap_in_a_contour(measured):
    labels, graph = measured
    y, x = np.array(ndimage.center_of_mass(labels > 0, labels, np.unique(labels))).T
    inside = (np.hypot(y - 80, x - 100) < 40)[graph.pairs]
    contour = np.flatnonzero(inside[:, 0] != inside[:, 1])
    odds = np.full(len(graph.pairs), -6, np.float32)
    odds[contour[3:]] = 2
    gaps = with_context(graph, odds, AMONG_SUPERPIXELS).mean("far gap")
    assert gaps[contour[:3]].min() > 2 * np.median(gaps)


def test_merging_by_a_known_cost_gives_a_tree_that_respects_it(measured):
    labels, graph = measured
    count = len(graph.regions)
    is_left = graph.regions[:, X] < graph.regions[:, AREA] / 2
    marked = graph._replace(regions=np.column_stack([graph.regions, is_left * graph.regions[:, 0]]))

    def cost(now):
        leftness = (now.regions[:, -1] / now.regions[:, 0])[now.pairs]
        return abs(leftness[:, 0] - leftness[:, 1])

    merger = Merger(marked)
    merger.merge(cost, until=500)
    assert 0 < len(merger.graph.pairs) <= 500
    merger.merge(cost)
    tree = merger.tree()
    assert len(tree.merges) == count - 1
    assert (np.diff(tree.heights) >= 0).all()
    groups = join(tree.merges[: np.searchsorted(tree.heights, 0.5)], count)[0]
    sides_of_pixels = label(is_left[labels - 1] + 1, connectivity=1)
    np.testing.assert_array_equal(label(groups[labels - 1] + 1, connectivity=1), sides_of_pixels)
    steps = meeting_steps(tree, count, graph.pairs)
    for done in 0, 10, count // 2, count - 2:
        together = join(tree.merges[:done], count)[0][graph.pairs]
        np.testing.assert_array_equal(together[:, 0] == together[:, 1], steps < done)
