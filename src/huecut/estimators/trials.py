"""The settings that each estimator tries on a sample. Each list starts with its plainest answer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.grid import Masses
from huecut.clustering.kernel.meanshift import fit_meanshift
from huecut.clustering.kernel.svc import fit_svc
from huecut.clustering.kmeans.boxes import Boxes, cut_boxes
from huecut.clustering.kmeans.lloyd import lloyd
from huecut.clustering.kmeans.nearest import NearestCentroid
from huecut.clustering.projective.epch import fit_epch
from huecut.clustering.projective.hcpc import (
    CentroidSignatures,
    apply_weight_threshold,
    detect_dense_regions,
    merge_candidates,
)
from huecut.clustering.projective.hill_climbing import fit_hc
from huecut.clustering.projective.histograms import HistogramSignatures, rank_signatures
from huecut.clustering.projective.revbh import fit_revbh
from huecut.clustering.projective.signatures import all_subspaces, merge_identical
from huecut.estimators.search import MOST_CLUSTERS, cluster_moments

_HC_BINS = (1, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48)
_HC_AXES = (2, 3)
_HCPC_BINS = (4, 5, 6, 8, 12, 20)
_HCPC_SIMILARITIES = (0.6, 0.45, 0.3, 0.15, 0.07, 0.03)
_RELATIVE_WEIGHTS = (0.3, 0.1, 0.01)
_EPCH_BINS = (None, 6, 20)
_DENSE_SHARES = (0.95, 0.8, 0.5)
_SIMILARITIES = (0.6, 0.4, 0.2)
_QUANTILES = (0.3, 0.2, 0.14, 0.1, 0.07, 0.05, 0.035, 0.02)
_MIN_SHARES = (0.03, 0.005)
_FEW_ROWS, _REPEATS = 12, 5
_MOST_SUBSPACES = 300
_MOST_ORPHANED = 0.1  # A cluster stays if dropping it would make outliers of this share.


def hc_trials(sample: Masses) -> Iterator[Clustering]:
    """HC along the leading principal axes, each result finished by k-means in all the columns.

    In a histogram over many columns, nearly every row is alone in its bin and so is a peak.
    """
    boxes, projected = unit_boxes(sample), _principal_coordinates(sample)
    for axes in dict.fromkeys(min(count, len(projected)) for count in _HC_AXES):
        for bins in _HC_BINS:
            rule, labels = fit_hc(projected[:axes], sample.weights, bins=bins)
            if rule.n_clusters > MOST_CLUSTERS:
                break
            yield kmeans(sample, boxes, cluster_moments(sample, labels, rule.n_clusters)[0])


def unit_boxes(masses: Masses) -> Boxes:
    """The boxes of points that lie within 0..1."""
    steps = np.empty(masses.points.shape, np.uint8)
    return cut_boxes(*masses, np.multiply(masses.points, 255, out=steps, casting="unsafe"))


def kmeans(masses: Masses, boxes: Boxes, seeds: np.ndarray) -> Clustering:
    centroids, labels = lloyd(*masses, boxes, seeds)
    return Clustering(NearestCentroid(centroids), labels)


def _principal_coordinates(sample: Masses) -> np.ndarray:
    points, weights = sample
    centered = points - np.average(points, axis=1, weights=weights)[:, None]
    axes, spreads, _ = np.linalg.svd(centered * np.sqrt(weights), full_matrices=False)
    count = np.count_nonzero(spreads[: max(_HC_AXES)] > 1e-6 * spreads[0])  # The rest is rounding.
    return axes[:, : max(count, 1)].T @ centered


def hcpc_trials(sample: Masses, *, subspace_dim: int) -> Iterator[Clustering]:
    subspaces = _some_subspaces(sample, subspace_dim)
    for bins in (1, *_HCPC_BINS):
        used = subspaces if bins > 1 else subspaces[-1:]
        regions, signatures = detect_dense_regions(*sample, used, bins)
        listed, which = merge_identical(signatures, sample.weights)
        for similarity in _HCPC_SIMILARITIES:
            candidates = merge_candidates(listed, regions, similarity)
            kept = (apply_weight_threshold(candidates, share, None) for share in _RELATIVE_WEIGHTS)
            for count, survivors in {len(each.weights): each.signatures for each in kept}.items():
                if count <= MOST_CLUSTERS:
                    rule = CentroidSignatures(used, regions, survivors.astype(np.int64))
                    yield Clustering(rule, rule.associate(listed.signatures)[which])
            if len(candidates.weights) == 1:
                break


def epch_trials(sample: Masses, *, subspace_dim: int, **options: Any) -> Iterator[Clustering]:
    subspaces = _some_subspaces(sample, subspace_dim)
    for bins in _EPCH_BINS:
        rule = fit_epch(*sample, subspaces, bins=bins, **options).assignment
        yield from _regrouped(sample, rule, options["max_no_cluster"])


def revbh_trials(sample: Masses, *, subspace_dim: int, **options: Any) -> Iterator[Clustering]:
    subspaces = _some_subspaces(sample, subspace_dim)
    for share in _DENSE_SHARES:
        rule = fit_revbh(*sample, subspaces, dense_share=share, **options).assignment
        yield from _regrouped(sample, rule, options["max_no_cluster"])


def _regrouped(sample: Masses, rule: HistogramSignatures, most: int) -> Iterator[Clustering]:
    """The rule's dense regions at each similarity, with the heaviest 1, 2, ... clusters kept."""
    listed, which = merge_identical(rule.sign(sample.points), sample.weights)
    for similarity in _SIMILARITIES:
        ranked = rank_signatures(listed, similarity)[:, : min(most, MOST_CLUSTERS)]
        trials, outliers = [], np.inf
        for count in range(max(ranked.shape[1], 1), 0, -1):
            kept = replace(rule, signatures=ranked[:, :count])
            labels = kept.associate(listed.signatures).astype(np.intp)
            labels[labels == kept.n_clusters - 1] = -1
            before, outliers = outliers, np.average(labels < 0, weights=listed.weights)
            if outliers > before + _MOST_ORPHANED:
                break
            trials.append(Clustering(kept, labels[which]))
        yield from reversed(trials)


def _some_subspaces(sample: Masses, subspace_dim: int) -> np.ndarray:
    """Every subspace, or of very many an even selection: they only vote."""
    subspaces = all_subspaces(len(sample.points), subspace_dim)
    return subspaces[:: -(-len(subspaces) // _MOST_SUBSPACES)]


def meanshift_trials(sample: Masses) -> Iterator[Clustering]:
    for quantile, share in product((1.0, *_QUANTILES), _MIN_SHARES):
        yield fit_meanshift(*sample, quantile=quantile, min_share=share)
    if gap := _gap_between_repeats(sample):
        yield fit_meanshift(*sample, bandwidth=gap / 2)


def basin_trials(sample: Masses, **options: Any) -> Iterator[Clustering]:
    for quantile in _QUANTILES[::2]:
        yield fit_svc(*sample, quantile=quantile, labeling="basins", **options)
    if gap := _gap_between_repeats(sample):
        yield fit_svc(*sample, sigma=gap / 4, labeling="basins", **options)


def _gap_between_repeats(sample: Masses) -> float:
    """If the table is a few rows, each repeated, the least distance between two; else 0.

    A width that comes from a quantile always spans several distinct rows.
    """
    points, weights = sample
    if not 1 < len(weights) <= _FEW_ROWS or weights.min() < _REPEATS:
        return 0.0
    with np.errstate(over="ignore"):
        gaps = np.linalg.norm(points[:, None] - points[..., None], axis=0)
    least = float(gaps[np.triu_indices_from(gaps, 1)].min())
    return least if least < np.inf else 0.0
