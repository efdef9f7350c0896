"""HCPC, hill-climbing based projective clustering (Gao, Zhang and Chen, 2012, section 3.3)."""

from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Clustering, require
from huecut.clustering.bins import bin_weights, look_up
from huecut.clustering.distinct import repeated_pairs
from huecut.clustering.kmeans.nearest import NearestCentroid
from huecut.clustering.projective.hill_climbing import fit_hc
from huecut.clustering.projective.signatures import (
    ENTRY,
    SignatureAssignment,
    SignatureList,
    all_subspaces,
    best_matches,
    check_region_count,
    merge_identical,
    merge_similar,
)
from huecut.errors import check_number
from huecut.runtime.threads import parallel_map


@dataclass(frozen=True, eq=False)
class CentroidSignatures(SignatureAssignment):
    """HCPC's rule: a point's region in each subspace is that of the nearest centroid."""

    subspaces: np.ndarray
    regions: tuple[NearestCentroid, ...]
    signatures: np.ndarray

    def __post_init__(self) -> None:
        require(
            all(isinstance(part, NearestCentroid) for part in self.regions),
            "regions must be sets of centroids",
        )
        self.require_signatures([part.n_clusters for part in self.regions])
        require(
            self.signatures.size
            and all(part.n_features == self.subspaces.shape[1] for part in self.regions),
            "there must be a signature, and centroids must lie in their subspaces",
        )

    @property
    def n_clusters(self) -> int:
        return self.signatures.shape[1]

    @property
    def n_features(self) -> int:
        return int(self.subspaces.max()) + 1

    def sign(self, points: np.ndarray) -> np.ndarray:
        signatures = np.empty((len(self.subspaces), points.shape[1]), ENTRY)
        for entries, axes, part in zip(signatures, self.subspaces, self.regions, strict=True):
            np.add(part.predict(points[axes]), 1, out=entries)
        return signatures

    def associate(self, signatures: np.ndarray) -> np.ndarray:
        return best_matches(signatures, self.signatures, centroid_vectors(self.regions))[0]


def fit_hcpc(
    points: np.ndarray,
    weights: np.ndarray,
    *,
    bins: int = 10,
    similarity: float = 0.6,
    relative_weight: float = 0.1,
    absolute_weight: float | None = None,
    subspace_dim: int = 2,
) -> Clustering[CentroidSignatures]:
    """Cluster (D, n) points by the regions that hill-climbing k-means finds in every subspace.

    Args:
        bins: Histogram bins on each axis.
        similarity: Signatures more similar than this (Eq. 6) merge.
        relative_weight: A cluster must be heavier than this share of the heaviest.
        absolute_weight: If given, a cluster must instead be heavier than this many points.
        subspace_dim: Dimensions of each subspace.
    """
    similarity = check_number("similarity", similarity, 0, 1)
    relative_weight = check_number("relative_weight", relative_weight, 0, 1)
    if absolute_weight is not None:
        absolute_weight = check_number("absolute_weight", absolute_weight, 0)
    subspaces = all_subspaces(len(points), subspace_dim)

    regions, signatures = detect_dense_regions(points, weights, subspaces, bins)
    listed, which = merge_identical(signatures, weights)
    candidates = merge_candidates(listed, regions, similarity)
    survivors = apply_weight_threshold(candidates, relative_weight, absolute_weight)
    assignment = CentroidSignatures(subspaces, regions, survivors.signatures.astype(np.int64))
    return Clustering(assignment, assignment.associate(listed.signatures).take(which))


def detect_dense_regions(
    points: np.ndarray, weights: np.ndarray, subspaces: np.ndarray, bins: int
) -> tuple[tuple[NearestCentroid, ...], np.ndarray]:
    """HC's clusters in each subspace, and the (L, n) signatures that they give the points."""
    signatures = np.empty((len(subspaces), len(weights)), ENTRY)

    def detect(index: int) -> NearestCentroid:
        axes = subspaces[index]
        if len(axes) <= 2 and (repeats := repeated_pairs(points[axes[0]], points[axes[-1]])):
            firsts, which = repeats  # A million colours are at most 511 points of Vr x Vg.
            distinct = np.array([points[axis].take(firsts) for axis in axes])
            regions, labels = fit_hc(distinct, bin_weights(which, weights, len(firsts)), bins=bins)
            look_up((labels + 1).astype(ENTRY), which, signatures[index])
        else:
            regions, labels = fit_hc(points[axes], weights, bins=bins)
            np.add(labels, 1, out=signatures[index])
        check_region_count(regions.n_clusters)
        return regions

    return tuple(parallel_map(detect, range(len(subspaces)))), signatures


def merge_candidates(
    listed: SignatureList, regions: tuple[NearestCentroid, ...], similarity: float
) -> SignatureList:
    """The signatures that are left by merging, heaviest first."""
    centroids = centroid_vectors(regions)
    substantial, trivial = set_trivial_aside(listed)
    return reassign_trivial(merge_similar(substantial, similarity, centroids), trivial, centroids)


def centroid_vectors(regions: tuple[NearestCentroid, ...]) -> np.ndarray:
    """A table in which `[j, signature[j]]` is entry j of a signature's centroid vector."""
    most = max(part.n_clusters for part in regions)
    table = np.zeros((len(regions), 1 + most, regions[0].n_features))
    for rows, part in zip(table, regions, strict=True):
        rows[1 : 1 + part.n_clusters] = part.centroids
    return table


def set_trivial_aside(listed: SignatureList) -> tuple[SignatureList, SignatureList]:
    """The other signatures, and those of weight 1 provided that they hold under half the weight.

    In many dimensions nearly all have weight 1, and one repeated point would be the only cluster.
    """
    trivial = listed.weights <= 1
    trivial &= listed.weights[trivial].sum() < listed.weights.sum() / 2
    return listed.select(~trivial), listed.select(trivial)


def reassign_trivial(
    candidates: SignatureList, trivial: SignatureList, centroids: np.ndarray
) -> SignatureList:
    """Add the weight of each trivial signature to the candidate that matches it best."""
    matches, _ = best_matches(trivial.signatures, candidates.signatures, centroids)
    gains = np.bincount(matches, trivial.weights, len(candidates.weights))
    return SignatureList(candidates.signatures, candidates.weights + gains).heaviest_first()


def apply_weight_threshold(
    candidates: SignatureList, relative: float, absolute: float | None
) -> SignatureList:
    """Keep the candidates above the threshold, and the heaviest in any case."""
    threshold = relative * candidates.weights[0] if absolute is None else absolute
    return candidates.select(slice(max(1, int((candidates.weights > threshold).sum()))))
