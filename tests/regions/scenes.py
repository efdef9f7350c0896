"""Pictures whose regions are known, and checks that hold for every result of `segment`."""

import numpy as np
from scipy import ndimage
from skimage.measure import label

COLORS = np.array(
    [[235, 232, 225], [200, 40, 40], [30, 90, 200], [40, 150, 70], [20, 20, 20], [240, 200, 30]]
)


def shapes(height=240, width=320, line=1):
    """Ground 0, a disc, a box, a triangle, a thin bent line and a 3 x 3 dot."""
    y, x = np.ogrid[:height, :width]
    v, u = y / height, x / width
    truth = np.zeros((height, width), np.uint8)
    truth[np.hypot(y - 0.3 * height, x - 0.22 * width) < 0.17 * min(height, width)] = 1
    truth[(abs(v - 0.3) < 0.15) & (abs(u - 0.6) < 0.13)] = 2
    truth[(v > 0.55) & (v < 0.8) & (abs(u - 0.4) < (v - 0.5) / 2)] = 3
    top, left = int(0.9 * height) + 1, int(0.9 * width) + 1
    truth[top : top + line, width // 10 : left] = 4
    truth[height // 5 : top + line, left : left + line] = 4
    truth[height // 20 : height // 20 + 3, width // 2 : width // 2 + 3] = 5
    return truth


def noisy(image, sigma, seed=0, grey=False):
    shape = (*image.shape[:2], 1) if grey else image.shape
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32) * sigma
    return np.clip(np.rint(image.astype(np.float32) + noise), 0, 255).astype(np.uint8)


def textured(truth, seed=0):
    """Each region in its colour, under shading and grain that no flat graphic has."""
    field = np.random.default_rng(seed).standard_normal(truth.shape, np.float32)
    grain = 25 * ndimage.gaussian_filter(field, 1.5) + np.linspace(-10, 10, truth.shape[1])
    return noisy(COLORS[truth] + grain[..., None], 1)


def wrong_pixels(labels, truth):
    """How many pixels must change for the two to be the same partition."""
    table = np.zeros((int(labels.max()) + 1, int(truth.max()) + 1), np.int64)
    np.add.at(table, (labels.ravel(), truth.ravel()), 1)
    return int(labels.size - min(table.max(axis=0).sum(), table.max(axis=1).sum()))


def check_result(result, image, mask=None):
    labels, n = result.labels, len(result.areas)
    assert labels.shape == image.shape[:2]
    assert labels.dtype.kind == "u"
    np.testing.assert_array_equal(labels > 0, True if mask is None else mask)
    assert label(labels, connectivity=1).max() == n == labels.max()
    flat = labels.ravel()
    np.testing.assert_array_equal(result.areas, np.bincount(flat, minlength=n + 1)[1:])
    assert (np.diff(result.areas) <= 0).all()
    for channel in range(3):
        means = np.bincount(flat, image[..., channel].ravel(), n + 1)[1:] / result.areas
        np.testing.assert_allclose(result.colors[:, channel], means, atol=0.501)
    typical = np.vstack([[0, 0, 0], result.palette]).astype(np.uint8)[labels]
    assert np.bincount(flat, (typical == image[..., :3]).all(axis=2).ravel(), n + 1)[1:].all()
