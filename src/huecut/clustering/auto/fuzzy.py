"""Fuzzy c-means (Bezdek, 1981), grown one centre at a time.

Soft memberships smooth away the shallow optima in which k-means would stick. So a slightly changed
image ends at the same centres, and a few hundred coarse cells find them as well as all colours do.
"""

import math

import numpy as np

from huecut.clustering.auto.cells import in_cells
from huecut.clustering.gaussians import cheapest
from huecut.clustering.grid import Masses
from huecut.runtime.jit import fast_kernel

# Lengths are in units of the points' own spread.
_CELL_SIDE = 0.18
_SOFTENING = np.float32(0.2**2)  # added to squared distances
_SETTLED = 0.003
_OVERSHOOT = 1.5  # Steps are lengthened so, which saves a third of them.
_MOST_STEPS = 100
_TRIES = 2  # The widest so many clusters are each tried as the one to split.
_POWER_STEPS = 32


def fuzzy_labels(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Each (3, m) point's nearest of at most `count` centres. Weights add up to 1."""
    points = points - np.einsum("dm,m->d", points, weights)[:, None]
    points *= 1 / (math.sqrt(np.einsum("dm,dm->", points * weights, points)) + 1e-9)
    coarse = in_cells(Masses(points, weights), points, _CELL_SIDE)[0]
    table = np.concatenate([coarse.points, coarse.weights[None]], dtype=np.float32)
    pulls, spare = np.empty((2, count + 1, table.shape[1]), np.float32)
    centres, axes = np.zeros((1, 3), np.float32), np.empty((count, 4), np.float32)
    _settle(table, centres, pulls)
    for k in range(1, min(count, table.shape[1])):
        _main_axes(table, centres, pulls, axes)
        before, best = centres, np.float32(np.inf)
        for cut in sorted(range(k), key=axes[:, 3].tolist().__getitem__, reverse=True)[:_TRIES]:
            trial = np.concatenate([before, before[cut, None] + axes[cut, :3]])
            trial[cut] -= axes[cut, :3]
            if (cost := _settle(table, trial, spare)) < best:
                best, centres, pulls, spare = cost, trial, spare, pulls
    k = len(centres)
    return cheapest(points, centres, np.eye(3)[None].repeat(k, 0), np.zeros(k), np.arange(k))[0]


@fast_kernel
def _main_axes(table: np.ndarray, centres: np.ndarray, pulls: np.ndarray, axes: np.ndarray) -> None:
    """For each centre, the step to the mean of one half along its main axis, and the gain."""
    for j in range(len(centres)):
        total = xx = yy = zz = xy = xz = yz = np.float32(1e-20)
        a, b, c = centres[j, 0], centres[j, 1], centres[j, 2]
        for i in range(table.shape[1]):
            x, y, z = table[0, i] - a, table[1, i] - b, table[2, i] - c
            pull = pulls[j, i] * pulls[len(centres), i]
            total += pull
            xx, yy, zz = xx + pull * x * x, yy + pull * y * y, zz + pull * z * z
            xy, xz, yz = xy + pull * x * y, xz + pull * x * z, yz + pull * y * z
        u, v, w, spread = np.float64(0.7), np.float64(0.6), np.float64(0.4), np.float64(0)
        for _ in range(_POWER_STEPS):
            u, v, w = xx * u + xy * v + xz * w, xy * u + yy * v + yz * w, xz * u + yz * v + zz * w
            spread = np.sqrt(u * u + v * v + w * w)
            u, v, w = u / spread, v / spread, w / spread
        half = np.sqrt(2 / np.pi * spread / total)
        axes[j, 0], axes[j, 1], axes[j, 2], axes[j, 3] = half * u, half * v, half * w, spread


@fast_kernel
def _settle(table: np.ndarray, centres: np.ndarray, pulls: np.ndarray) -> np.float32:
    """Move the centres until they rest, and return their cost. The fuzzifier is 1.25.

    `table` has rows x, y, z and weight. A point pulls on centre j of k with the product of rows j
    and k of `pulls`.
    """
    k, n, one, zero = len(centres), table.shape[1], np.float32(1), np.float32(0)
    cost: np.float32 = zero
    for _ in range(_MOST_STEPS):
        for i in range(n):
            pulls[k, i] = zero
        for j in range(k):
            a, b, c = centres[j, 0], centres[j, 1], centres[j, 2]
            for i in range(n):
                x, y, z = table[0, i] - a, table[1, i] - b, table[2, i] - c
                near = one / (x * x + y * y + z * z + _SOFTENING)
                member = (near * near) * (near * near)
                pulls[j, i] = member * near
                pulls[k, i] += member
        cost, moved = zero, zero
        for i in range(n):
            part = table[3, i] / np.sqrt(np.sqrt(pulls[k, i]))
            cost += part
            pulls[k, i] = part / pulls[k, i]
        for j in range(k):
            total, x, y, z = np.float32(1e-30), zero, zero, zero
            for i in range(n):
                pull = pulls[j, i] * pulls[k, i]
                total += pull
                x += pull * table[0, i]
                y += pull * table[1, i]
                z += pull * table[2, i]
            x, y, z = (
                x / total - centres[j, 0],
                y / total - centres[j, 1],
                z / total - centres[j, 2],
            )
            centres[j, 0] += _OVERSHOOT * x
            centres[j, 1] += _OVERSHOOT * y
            centres[j, 2] += _OVERSHOOT * z
            moved += x * x + y * y + z * z
        if moved < _SETTLED**2:
            break
    return cost
