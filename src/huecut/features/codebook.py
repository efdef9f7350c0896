"""A codebook of an image's own colours, whose histograms describe its regions.

Every step is soft, so that a slightly different image gets slightly different histograms.
"""

from typing import NamedTuple

import numpy as np

from huecut.features.products import add_sparse_product, dense_product

CODES = 32
_CELL = 3.0  # colours are first gathered into cubes of this side
_SOFTNESS = 2.5  # how far a colour's share spreads among the codes
_ROUNDS = 6
_CHROMA_WEIGHT = np.array([[1], [2], [2]], np.float32)


class Codebook(NamedTuple):
    cells: np.ndarray  # (n,) int32: each colour's row of `shares`
    shares: np.ndarray  # (cells, CODES) rows that add up to 1


def fit_codebook(lab: np.ndarray) -> Codebook:
    """Soft k-means of (3, n) Lab colours. Rare colours count for more than their share."""
    steps = np.rint(lab * (_CHROMA_WEIGHT / _CELL))
    lowest = steps.min(axis=1, keepdims=True)
    steps -= lowest
    sides = (steps.max(axis=1) + 1).astype(int).tolist()
    keys = ((steps[0] * sides[1] + steps[1]) * sides[2] + steps[2]).astype(np.intp)
    counts = np.bincount(keys)
    occupied = np.flatnonzero(counts > 0)
    numbers = np.empty(len(counts), np.int32)
    numbers[occupied] = np.arange(len(occupied))
    points = np.ones((len(occupied), 4), np.float32)
    points[:, :3] = np.transpose(np.unravel_index(occupied, sides)) * (_CELL / _SOFTNESS)
    weighted = points * counts[occupied, None].astype(np.float32) ** 0.75

    # The first codes are slices of equal weight, from dark to light.
    order = np.argsort(points[:, 0] + 0.71 * points[:, 1] + 0.41 * points[:, 2], kind="stable")
    ends = np.cumsum(weighted[order, 3], dtype=float)
    shares = np.zeros((CODES, len(points)), np.float32)
    shares[((ends - weighted[order, 3] / 2) * (CODES / ends[-1])).astype(int), order] = 1
    for _ in range(_ROUNDS):
        sums = dense_product(shares, weighted) + np.float32(1e-3) * points[0]
        centers = sums / sums[:, 3:]
        centers[:, 3] = np.square(centers[:, :3]).sum(axis=1) / -2
        shares = dense_product(centers, points.T)
        shares -= shares.max(axis=0)
        np.exp(np.maximum(shares, -20, out=shares), out=shares)
        shares /= shares.sum(axis=0)
    return Codebook(numbers.take(keys), np.ascontiguousarray(shares.T))


def code_histograms(codebook: Codebook, owners: np.ndarray, count: int) -> np.ndarray:
    """(count, CODES) shares of the codes among each owner's colours; owner -1 is nobody."""
    sums = np.full((count, CODES), 1e-4, np.float32)
    ones = np.ones(len(owners), np.float32)
    add_sparse_product(owners, codebook.cells, ones, codebook.shares, sums)
    return sums / sums.sum(axis=1, keepdims=True)


def spread_to_companions(histograms: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(count, 2 * CODES): shares spread to the codes that are found together with their own, in
    two steps and in eight. A zebra then has one colour."""
    together = dense_product(histograms.T * areas, histograms)
    together /= together.sum(axis=1, keepdims=True)
    spreads = [np.linalg.matrix_power(together, steps) for steps in (2, 8)]
    return dense_product(histograms, np.hstack(spreads))
