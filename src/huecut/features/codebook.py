"""Colour words: a few dozen colour classes of the image, whose counts describe its regions."""

import numpy as np

from huecut.connectivity.graphs import add_rows
from huecut.runtime.jit import fast_kernel, kernel

WORDS = 32
_CHROMA_WEIGHT = np.array([[1], [2], [2]], np.float32)
_SAMPLES, _ROUNDS = 1500, 6
_SOFTNESS = 9.0  # how far apart two words may be, in weighted Lab, and still share their counts
_BLOCK = 1024


@kernel
def _nearest(points: np.ndarray, centers: np.ndarray, least: np.ndarray, words: np.ndarray) -> None:
    for start in range(0, len(words), _BLOCK):
        first, second, third = points[0][start:], points[1][start:], points[2][start:]
        for word in range(len(centers)):
            a, b, c = centers[word, 0], centers[word, 1], centers[word, 2]
            for i in range(min(_BLOCK, len(first))):
                distance = (first[i] - a) ** 2 + (second[i] - b) ** 2 + (third[i] - c) ** 2
                # One minimum finds both: the distance in the high bits, the word in the low.
                key = np.int32(np.int32(distance * np.float32(16)) * WORDS + word)
                least[i] = key if word == 0 else min(least[i], key)
        found = words[start:]
        for i in range(min(_BLOCK, len(first))):
            found[i] = least[i] & (WORDS - 1)


def _assign(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    words = np.empty(points.shape[1], np.uint8)
    _nearest(points, centers, np.empty(_BLOCK, np.int32), words)
    return words


def color_words(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) uint8 words of (3, H, W) Lab planes, by k-means, and the (WORDS, 3) centres."""
    points = lab.reshape(3, -1) * _CHROMA_WEIGHT
    sample = points[:, :: points.shape[1] // _SAMPLES | 1].copy()
    rows = np.column_stack([sample.T, np.ones(sample.shape[1], np.float32)]).copy()
    ranked = np.argsort(sample[0] + 0.7 * sample[1] + 0.4 * sample[2], kind="stable")
    centers = rows[ranked[(2 * np.arange(WORDS) + 1) * len(rows) // (2 * WORDS)], :3].copy()
    for _ in range(_ROUNDS):
        sums = add_rows(rows, _assign(sample, centers).astype(np.int32), WORDS)
        np.divide(sums[:, :3], sums[:, 3:], out=centers, where=sums[:, 3:] > 0)
    return _assign(points, centers).reshape(lab.shape[1:]), centers


@fast_kernel
def _multiply(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    for i in range(len(left)):
        for k in range(len(right)):
            weight = left[i, k]
            if weight:
                for j in range(right.shape[1]):
                    product[i, j] += weight * right[k, j]


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` for a sparse `left`, without waking BLAS's threads."""
    product = np.zeros((len(left), right.shape[1]), np.float32)
    _multiply(np.ascontiguousarray(left), right, product)
    return product


def spread_counts(counts: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """(n, 2 * WORDS): counts spread to words of like colour, then to words found side by side.

    The second makes the two colours of a zebra one description.
    """
    alike = np.exp(np.square(centers[:, None] - centers).sum(axis=2) / (-2 * _SOFTNESS**2))
    together = _product(counts.T, counts / counts.sum(axis=1, keepdims=True))
    spreads = [each / (each.sum(axis=1, keepdims=True) + 1e-9) for each in (alike, together)]
    return _product(counts, np.hstack(spreads) + np.float32(1e-9))
