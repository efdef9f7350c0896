"""The stages that HCPC, EPCH and REVBH share (Gao, Zhang and Chen, 2012, section 3).

A point's signature lists its dense region in each of L subspaces: 1, 2, ... or 0 for none.
Signatures are the columns of (L, count) tables. `centroids` (L, regions + 1, k) holds each region's
centroid for Eq. 12; the histogram methods have none, and their ties go to the heavier signature.
"""

from abc import abstractmethod
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from huecut.clustering.assignment import Assignment, require
from huecut.clustering.distinct import distinct_columns
from huecut.errors import HuecutError, check_integer
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

ENTRY = np.int16
MOST_REGIONS = np.iinfo(ENTRY).max
MOST_SUBSPACES = 5000
# Each signature is compared with every candidate, so this bound keeps merging linear in time.
MOST_CANDIDATES = 4096
_ENTRIES_AT_ONCE = 1 << 21


class SignatureList(NamedTuple):
    signatures: np.ndarray  # (L, count)
    weights: np.ndarray  # (count,)

    def select(self, which: np.ndarray | slice) -> SignatureList:
        return SignatureList(self.signatures[:, which], self.weights[which])

    def heaviest_first(self) -> SignatureList:
        return self.select(np.argsort(-self.weights, kind="stable"))


class SignatureAssignment(Assignment):
    """Sends a point to the cluster whose signature is most like its own."""

    subspaces: np.ndarray  # (L, k) axes
    signatures: np.ndarray  # (L, clusters)

    @abstractmethod
    def sign(self, points: np.ndarray) -> np.ndarray:
        """The (L, n) signatures of (D, n) points."""

    @abstractmethod
    def associate(self, signatures: np.ndarray) -> np.ndarray:
        """The int32 cluster of each signature."""

    def predict(self, points: np.ndarray) -> np.ndarray:
        labels = np.empty(points.shape[1], np.int32)
        step = _ENTRIES_AT_ONCE // len(self.subspaces)

        def label(start: int) -> None:
            distinct, which = distinct_columns(self.sign(points[:, start : start + step]))
            labels[start : start + step] = self.associate(distinct).take(which)

        parallel_map(label, range(0, len(labels), step))
        return labels

    def require_signatures(self, region_counts: list[int]) -> None:
        subspaces, signatures = self.subspaces, self.signatures
        require(
            subspaces.ndim == signatures.ndim == 2
            and subspaces.dtype.kind == signatures.dtype.kind == "i"
            and len(subspaces) == len(signatures) == len(region_counts) <= MOST_SUBSPACES
            and subspaces.size
            and subspaces.min() >= 0,
            "signatures must have one entry for each subspace",
        )
        require(
            max(region_counts) <= MOST_REGIONS
            and (signatures >= 0).all()
            and (region_counts >= signatures.T).all(),
            "signatures must name regions that exist",
        )


def all_subspaces(dimensions: int, subspace_dim: object) -> np.ndarray:
    """The (L, k) axes of every subspace. Data with fewer than k dimensions is its own subspace."""
    size = min(check_integer("subspace_dim", subspace_dim, 1), dimensions)
    if comb(dimensions, size) > MOST_SUBSPACES:
        raise HuecutError(
            f"{dimensions} dimensions have {comb(dimensions, size):,} subspaces of {size}, "
            f"and the limit is {MOST_SUBSPACES:,}: lower subspace_dim or use fewer dimensions"
        )
    return np.array(list(combinations(range(dimensions), size)), np.int64)


def check_region_count(count: int) -> None:
    require(count <= MOST_REGIONS, f"a subspace has over {MOST_REGIONS:,} regions: use fewer bins")


def merge_identical(
    signatures: np.ndarray, weights: np.ndarray
) -> tuple[SignatureList, np.ndarray]:
    """The distinct signatures with their total weights, and which of them each point has."""
    distinct, which = distinct_columns(signatures)
    return SignatureList(distinct, np.bincount(which, weights)), which


def merge_similar(
    listed: SignatureList, threshold: float, centroids: np.ndarray | None = None
) -> SignatureList:
    """Walk from the heaviest: each joins its best match above `threshold`, or is a candidate."""
    signatures, weights = listed.heaviest_first()
    room = min(len(weights), MOST_CANDIDATES)
    candidates, totals = np.zeros((len(signatures), room), ENTRY), np.zeros(room)
    count = _merge(
        _rows(signatures), weights, threshold, candidates, totals, *_aids(candidates, centroids)
    )
    return SignatureList(candidates[:, :count], totals[:count]).heaviest_first()


def best_matches(
    signatures: np.ndarray, candidates: np.ndarray, centroids: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each signature, its most similar candidate (Eq. 6, ties by Eq. 12) and how similar."""
    rows, table = _rows(signatures), candidates.astype(ENTRY, order="C")
    matches, similarities = np.empty(len(rows), np.int32), np.empty(len(rows))

    def match(part: slice) -> None:
        _match(rows[part], table, matches[part], similarities[part], *_aids(table, centroids))

    parallel_map(match, spans(len(rows), 1 + 10_000_000 // table.size))
    return matches, similarities


def _rows(signatures: np.ndarray) -> np.ndarray:
    return signatures.T.astype(ENTRY, order="C")


def _aids(candidates: np.ndarray, centroids: np.ndarray | None) -> tuple:
    """What `_best_match` needs: centroids, each candidate's number of regions, and scratch."""
    sizes = (candidates > 0).sum(axis=0, dtype=ENTRY)
    return (
        frozen(np.empty((0, 0, 0)) if centroids is None else centroids),
        sizes,
        np.empty_like(sizes),
    )


@kernel
def similarity(common: int, regions: int, other_regions: int) -> float:
    """Eq. 6: the dense regions that two signatures have in common, over the distinct ones."""
    return common / (regions + other_regions - common) if common else 0.0


@kernel
def approximate_distance(
    signature: np.ndarray, candidates: np.ndarray, candidate: int, centroids: np.ndarray
) -> float:
    """Eq. 12: the largest distance between two signatures' centroids in any one subspace."""
    largest = 0.0
    for subspace in range(len(centroids)):
        mine, theirs = signature[subspace], candidates[subspace, candidate]
        squared = 0.0
        for axis in range(centroids.shape[2]):
            gap = centroids[subspace, mine, axis] - centroids[subspace, theirs, axis]
            squared += gap * gap
        largest = squared if squared > largest else largest
    return np.sqrt(largest)


@kernel
def _best_match(
    signature: np.ndarray,
    candidates: np.ndarray,
    count: int,
    floor: float,
    centroids: np.ndarray,
    sizes: np.ndarray,
    common: np.ndarray,
) -> tuple:
    """The best of the first `count` candidates, or -1 if none is more similar than `floor`."""
    regions = 0
    for candidate in range(count):
        common[candidate] = 0
    for subspace in range(len(signature)):
        entry = signature[subspace]
        if entry:
            regions += 1
            for candidate in range(count):
                common[candidate] += candidates[subspace, candidate] == entry
    best: Any = np.int64(-1)  # A plain literal would make Numba compile callees twice.
    highest, distance = floor, -1.0
    for candidate in range(count):
        if common[candidate] + 0.5 < highest * regions:  # Eq. 6 is at most common / regions.
            continue
        score = similarity(common[candidate], regions, sizes[candidate])
        if score > highest:
            best, highest, distance = candidate, score, -1.0
        elif score == highest and best >= 0:
            if distance < 0:
                distance = approximate_distance(signature, candidates, best, centroids)
            rival = approximate_distance(signature, candidates, candidate, centroids)
            if rival < distance:
                best, distance = candidate, rival
    return best, highest


@kernel
def _merge(
    rows: np.ndarray,
    weights: np.ndarray,
    threshold: float,
    candidates: np.ndarray,
    totals: np.ndarray,
    centroids: np.ndarray,
    sizes: np.ndarray,
    common: np.ndarray,
) -> int:
    count: Any = np.int64(0)
    for i in range(len(rows)):
        best, _ = _best_match(rows[i], candidates, count, threshold, centroids, sizes, common)
        if best >= 0:
            totals[best] += weights[i]
        elif count < len(totals):
            for subspace in range(len(candidates)):
                candidates[subspace, count] = rows[i, subspace]
                sizes[count] += rows[i, subspace] > 0
            totals[count] = weights[i]
            count += 1
    return count


@kernel
def _match(
    rows: np.ndarray,
    candidates: np.ndarray,
    matches: np.ndarray,
    similarities: np.ndarray,
    centroids: np.ndarray,
    sizes: np.ndarray,
    common: np.ndarray,
) -> None:
    for i in range(len(rows)):
        matches[i], similarities[i] = _best_match(
            rows[i], candidates, len(sizes), -1.0, centroids, sizes, common
        )
