"""HC and HCPC as the paper describes them: every pixel a point, and nothing clever."""

from collections import Counter
from itertools import combinations

import numpy as np
from scipy import ndimage
from skimage.color import rgb2hsv
from sklearn.cluster import KMeans


def hsvvv(rgb_image):
    """Eq. 1 and 2: one row of H, S, Vr, Vg, Vb for each pixel."""
    pixels = rgb_image.reshape(-1, 3)
    hsv = rgb2hsv(pixels)
    values = np.zeros(pixels.shape)
    values[np.arange(len(pixels)), pixels.argmax(axis=1)] = hsv[:, 2]
    return np.column_stack([hsv[:, :2], values])


def peak_seeds(rows, bins=10):
    low, extent = rows.min(axis=0), np.ptp(rows, axis=0)
    scale = np.divide(bins, extent, out=np.zeros(len(low)), where=extent > 0)
    homes = np.minimum(((rows - low) * scale).astype(int), bins - 1)
    shape = (bins,) * len(low)
    heights = np.bincount(np.ravel_multi_index(homes.T, shape), minlength=np.prod(shape))
    heights = heights.reshape(shape)
    is_peak = (heights > 0) & (heights == ndimage.maximum_filter(heights, 3, mode="constant"))
    plateaus, count = ndimage.label(is_peak, np.ones((3,) * len(low)))
    peaks = np.array(ndimage.center_of_mass(is_peak, plateaus, range(1, count + 1)))
    return low + (peaks + 0.5) * extent / bins


def hill_climbing(rows, bins=10):
    """The labels and centroids of (n, D) rows."""
    seeds = peak_seeds(rows, bins)
    means = KMeans(len(seeds), init=seeds, n_init=1, tol=0, max_iter=10_000).fit(rows)
    return means.labels_, means.cluster_centers_


def hcpc(rows, bins=10, similarity=0.6, relative_weight=0.1, absolute_weight=None, subspace_dim=2):
    """The labels of (n, D) rows."""
    subspaces = list(combinations(range(rows.shape[1]), subspace_dim))
    fits = [hill_climbing(rows[:, axes], bins) for axes in subspaces]
    signatures = list(zip(*(labels.tolist() for labels, _ in fits), strict=True))

    def distance(first, second):
        pairs = zip(fits, first, second, strict=True)
        return max(np.linalg.norm(centroids[a] - centroids[b]) for (_, centroids), a, b in pairs)

    def best_match(signature, candidates):
        table = np.array(list(candidates))
        common = (table == signature).sum(axis=1)
        scores = common / (2 * len(subspaces) - common)
        tied = [tuple(row) for row in table[scores == scores.max()].tolist()]
        best = min(tied, key=lambda other: distance(signature, other)) if tied[1:] else tied[0]
        return best, scores.max()

    weights = Counter(signatures)
    trivial = {signature for signature, weight in weights.items() if weight == 1}
    if len(trivial) >= len(rows) / 2:
        trivial = set()
    kept = Counter()
    for signature in sorted(weights.keys() - trivial, key=lambda s: (-weights[s], s)):
        match, score = best_match(signature, kept) if kept else (None, -1)
        kept[match if score > similarity else signature] += weights[signature]
    kept = Counter(dict(kept.most_common()))
    for signature in trivial:
        kept[best_match(signature, kept)[0]] += 1
    threshold = relative_weight * max(kept.values()) if absolute_weight is None else absolute_weight
    survivors = [signature for signature, weight in kept.most_common() if weight > threshold]
    label_of = {s: survivors.index(best_match(s, survivors)[0]) for s in weights}
    return np.array([label_of[signature] for signature in signatures])


def hcpc_labels(rgb_image):
    """(H, W) labels from 0 for an (H, W, 3) uint8 image."""
    return hcpc(hsvvv(rgb_image)).reshape(rgb_image.shape[:2])
