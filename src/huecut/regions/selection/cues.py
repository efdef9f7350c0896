"""What tells whether a leaf of a photo belongs with a click.

A leaf's and a click's *union* is the least region of the hierarchy that holds both, and their
*branches* are the two that it was merged from. A click's *depth* in a region is its distance from
the nearest pixel outside. A deep click asks for much; one beside a border only mends that border.
"""

from itertools import product

import numpy as np

from huecut.connectivity.union_find import find_root
from huecut.features.pixels import LIGHT, YELLOW
from huecut.regions.edges.region_graph import AREA, FRAME, HISTOGRAMS, PLANES, X, Y
from huecut.regions.hierarchy.tree import Evidence, Hierarchy
from huecut.runtime.jit import kernel

# A walk may end without a click. The weakest border conducts about 1; the way out through the
# image's rim conducts this for each leaf there, and that from anywhere, this in all.
_RIM, _LEAK = 0.002, 0.02
_HEIGHTS = -3, -1.5, -0.5, 0.5
CLICK_CUES = (
    *("click's walk to the rim", "click's distance from the middle", "click's resistance"),
    *(f"click's {reach} {what}" for what in ("walk", "union") for reach in ("near", "far")),
    *(f"click's depth at height {height}" for height in _HEIGHTS),
)
_BRANCHES = "union", "click's branch", "leaf's branch"
CUES = (
    *("walk to the click", "walk for the area that it fills", "distance"),
    *(f"difference in {look}" for look in ("lightness", "chroma", "texture", "related colours")),
    *(f"{trait} of the {part}" for part, trait in product(_BRANCHES, ("height", "area", "rim"))),
    *(f"depth in the {part}" for part in _BRANCHES[:2]),
    *("leaf's walk to the rim", "leaf's distance from the middle"),
    *CLICK_CUES,
)
# Rings of points round a click, as complex numbers, in units of the root of the image's area.
_RADII = np.geomspace(0.003, 0.5, 21)
_RINGS = _RADII[:-1, None] * np.exp(1j * np.pi / 8 * np.add.outer([0, 0.5] * 10, range(16)))
_NEAR, _FAR = slice(8), slice(8, 14)


@kernel
def _grow(merges: np.ndarray, sizes: np.ndarray, parents: np.ndarray, tops: np.ndarray) -> None:
    """Each merge makes a branch, numbered on from the leaves. `tops` are shortcuts upward."""
    first = len(parents) - len(merges) - 1
    for k in range(len(merges)):
        for side in range(2):
            branch = find_root(tops, merges[k, side])
            parents[branch] = tops[branch] = first + k
            for column in range(sizes.shape[1]):
                sizes[first + k, column] += sizes[branch, column]


@kernel
def _meet(parents: np.ndarray, leaf: int, out: np.ndarray) -> None:
    """For each branch: its union with `leaf`, and that union's branches that hold either."""
    below = branch = leaf
    while out[branch, 0] < 0:
        out[branch, 0], out[branch, 1], out[branch, 2] = branch, below, branch
        below, branch = branch, parents[branch]
    for branch in range(len(parents) - 1, -1, -1):
        if out[branch, 0] < 0:
            parent = parents[branch]
            out[branch, 0], out[branch, 1] = out[parent, 0], out[parent, 1]
            out[branch, 2] = branch if out[parent, 0] == parent else out[parent, 2]


def conductances(hierarchy: Hierarchy, evidence: Evidence) -> np.ndarray:
    """Low where the hierarchy keeps two leaves apart, or their own border is strong or short."""
    standing = 1 / (1 + np.exp(-hierarchy.pair_heights))
    resistances = 1 + 1000 * standing**2 + 250 * np.minimum(evidence.odds, 2.25)
    return (50 * evidence.lengths) ** 0.7 * resistances**-1.5


class Cues:
    """Of one photo, whatever the clicks."""

    def __init__(self, hierarchy: Hierarchy, evidence: Evidence) -> None:
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        sums, count, pairs = evidence.sums, hierarchy.most, hierarchy.pairs
        pixels, means = hierarchy.totals[:, 3], sums[:, : HISTOGRAMS[3]] / sums[:, AREA, None]
        self._hierarchy, self._rings = hierarchy, _RINGS * pixels.sum() ** 0.5
        self._areas, self._places = pixels / pixels.sum(), means[:, X] + 1j * means[:, Y]
        self._lab = means[:, PLANES + LIGHT : PLANES + YELLOW + 1].T.copy()
        textures, colors = np.split(means[:, HISTOGRAMS[0] :], [HISTOGRAMS[2] - HISTOGRAMS[0]], 1)
        self._looks = np.sqrt(textures / 2), np.sqrt(colors)

        to_rim = _RIM * (sums[:, FRAME] > 0)
        self.exits = to_rim + _LEAK * self._areas
        passed, leaves = conductances(hierarchy, evidence).repeat(2), np.arange(count)
        entries = np.append(-passed, np.bincount(pairs.ravel(), passed, count) + self.exits)
        system = csc_array((entries, (np.append(pairs, leaves), np.append(pairs[:, ::-1], leaves))))
        self._walker = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, relax=1, panel_size=1)
        ends = self._walker.solve(to_rim).clip(0, 1)
        self._traits = np.log((ends + 0.01) / (1.01 - ends)), 4 * abs(self._places - (0.5 + 0.5j))

        # A last branch stands above all: for the islands of a mask, and what is beyond the image.
        total = count + len(hierarchy.merges) + 1
        sizes, self._parents = np.zeros((total, 2)), np.full(total, total - 1, np.int32)
        sizes[:count, 0], sizes[:count, 1] = self._areas, to_rim / max(to_rim.sum(), _RIM)
        sizes[-1] = 1
        _grow(hierarchy.merges, sizes, self._parents, np.arange(total, dtype=np.int32))
        heights = np.concatenate([np.full(count, -6), hierarchy.heights, [6]]).clip(-6, 6)
        self._branches = np.column_stack([heights, np.log(sizes + np.array([0.001, 0.02]))])

    def visits(self, leaf: int) -> np.ndarray:
        """(leaves,) the Green's function at `leaf` of a walk that no click stops."""
        return self._walker.solve(1.0 * (np.arange(len(self._areas)) == leaf))

    def of(self, point: np.ndarray, leaf: int, visits: np.ndarray) -> np.ndarray:
        """(leaves, CUES) float32 for a click at this (x, y), with its leaf and that's `visits`."""
        count, steps = len(visits), self._lab - self._lab[:, leaf, None]
        likenesses = np.log(
            [
                visits / visits[leaf] + 0.001,
                visits / (visits * self._areas).sum() + 0.01,
                abs(self._places - self._places[leaf]) + 0.03,
                abs(steps[0]) + 5,
                np.sqrt(steps[1] ** 2 + steps[2] ** 2) + 2,
                *(1.02 - np.einsum("lk,k->l", roots, roots[leaf]) for roots in self._looks),
            ],
            dtype=np.float32,
        )
        met = np.full((len(self._parents), 3), -1, np.int32)
        _meet(self._parents, leaf, met)
        rings = np.rint(self._rings + complex(*point))
        around = self._hierarchy.leaves_at(rings.real.astype(int), rings.imag.astype(int))
        unions, walks = met[around, 0], np.append(likenesses[0], np.log(0.001))[around]
        # The highest union that is met on the way out to each ring.
        reached, depths = np.maximum.accumulate(unions.max(axis=1)), np.log(_RADII)
        own = [
            *(trait[leaf] for trait in self._traits),
            np.log(visits[leaf]),
            *(
                each[at].mean()
                for each in (walks, self._branches[unions, 0])
                for at in (_NEAR, _FAR)
            ),
            *depths[np.searchsorted(self._branches[reached, 0], _HEIGHTS)],
        ]
        parts = (
            likenesses.T,
            self._branches.take(met[:count], axis=0).reshape(count, -1),
            depths[np.searchsorted(reached, met[:count, :2], "right")],
            np.transpose(self._traits),
            np.broadcast_to(own, (count, len(own))),
        )
        return np.hstack(parts, dtype=np.float32)
