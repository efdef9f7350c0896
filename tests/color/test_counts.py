import numpy as np
import pytest

from huecut import limit_threads
from huecut.color.bands import sample_bands
from huecut.color.counts import count_colors, look_up
from huecut.color.neighbors import sample_neighbors
from huecut.measure.colors import mean_colors, totals_and_typical
from huecut.raster import Raster, Window


def packed(colors):
    return colors.astype(np.int64) @ [65536, 256, 1]


@pytest.mark.parametrize(
    ("shape", "spread"), [((1, 1), 9), ((370, 53), 90), ((900, 1001), 20), ((900, 1001), 90)]
)
@pytest.mark.parametrize("kept", [None, 0.0, 0.3])
def test_counting_and_looking_up_match_numpy(shape, spread, kept):
    """Images are counted in three ways, by their size and how noisy they are."""
    rng = np.random.default_rng(1)
    pixels = rng.normal(128, spread, (*shape, 3)).clip(0, 255).astype(np.uint8)
    valid = None if kept is None else rng.random(shape) < kept
    counted = np.ones(shape, bool) if valid is None else valid
    with limit_threads(2):
        counts = count_colors(pixels, valid)
        values = (packed(counts.colors) % 999 + 1).astype(np.uint16)
        found = look_up(pixels, valid, counts, values)
    colors, weights = np.unique(packed(pixels)[counted], return_counts=True)
    order = np.argsort(packed(counts.colors))
    assert np.array_equal(packed(counts.colors)[order], colors)
    assert np.array_equal(counts.weights[order], weights)
    assert np.array_equal(found, (packed(pixels) % 999 + 1) * counted)


def test_counts_add_up_past_32_bits():
    counts = count_colors(np.zeros((4, 4, 3), np.uint8))
    for _ in range(32):
        counts += counts
    assert counts.weights.tolist() == [16 << 32]


def test_blocks_add_up_to_the_whole():
    rng = np.random.default_rng(2)
    pixels, valid = rng.integers(0, 256, (500, 400, 5), np.uint8), rng.random((500, 400)) < 0.9
    windows = [Window(0, 0, 500, 96), Window(0, 96, 32, 304), Window(32, 96, 468, 304)]

    def take(window):
        part = np.s_[window.top :, window.left :], np.s_[: window.height, : window.width]
        raster = Raster(pixels[part[0]][part[1]], valid[part[0]][part[1]])
        return (
            count_colors(raster.pixels[..., :3], raster.valid),
            sample_bands(raster, window, 400),
            sample_neighbors(raster, window, (500, 400)),
        )

    whole = take(Window(0, 0, 500, 400))
    joined = [c + a + b for a, b, c in zip(*map(take, windows), strict=True)]
    for one, other in zip(whole, joined, strict=True):
        assert np.array_equal(one.colors, other.colors)
    assert np.array_equal(whole[0].weights, joined[0].weights)
    assert np.array_equal(whole[2].seen, joined[2].seen)
    assert joined[1].weights.sum() == valid.sum()


def test_the_typical_colour_is_the_dominant_one_or_the_nearest_to_the_mean():
    greys = np.uint8([0, 100, 110, 120, 130, 140, 255, 10, 200])[:, None].repeat(3, axis=1)
    weights, rows = np.array([10, 10, 10, 10, 10, 10, 11, 6, 4]), np.array([0] * 7 + [1] * 2)
    totals, typical = totals_and_typical(greys, weights, rows, 2)
    areas, means = totals[:, 3], mean_colors(totals, typical)
    assert areas.tolist() == [71, 10]
    assert means[:, 0].tolist() == [124, 86]
    assert typical[:, 0].tolist() == [120, 10]
