"""Covering, Rand index, variation of information and mean IoU, from one table of overlaps.

The first three are BSDS500's region scores (Arbelaez, Maire, Fowlkes and Malik, TPAMI 2011).
Labels are taken as given: 0 is a label like any other, and a label need not be connected.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from huecut.errors import HuecutError


class Overlaps(NamedTuple):
    """Each pair of a found and a true label that share pixels; both are renumbered from 0."""

    found: np.ndarray
    true: np.ndarray
    pixels: np.ndarray  # float64, so that squares cannot overflow

    @property
    def found_areas(self) -> np.ndarray:
        return np.bincount(self.found, self.pixels)

    @property
    def true_areas(self) -> np.ndarray:
        return np.bincount(self.true, self.pixels)

    @property
    def iou(self) -> np.ndarray:
        areas = self.found_areas[self.found] + self.true_areas[self.true]
        return self.pixels / (areas - self.pixels)

    def relabelled(self, table: np.ndarray) -> Overlaps:
        """The overlaps after found label i becomes `table[i]`, without a pass over the pixels."""
        return _count_pairs(table[self.found], self.true, self.pixels)


class RegionScores(NamedTuple):
    """The `covering`, `pri` and `vi` of `Scores`, at one level of detail."""

    covering: float
    pri: float
    vi: float


class Scores(NamedTuple):
    """Scores of one image, or of a set.

    Attributes
    ----------
    covering : float
        Segmentation covering, from 0 to 1.
    pri : float
        The probabilistic Rand index, from 0 to 1.
    vi : float
        Variation of information, in bits. Lower is better.
    mean_iou : float
        Mean intersection over union, each found label counting for the true class it overlaps most.
    matched_iou : float
        The same with labels matched one to one.
    labels : float
        How many labels were found.
    annotated : float
        Pixels times annotations: the weight of `covering` in a set.
    """

    covering: float
    pri: float
    vi: float
    mean_iou: float
    matched_iou: float
    labels: float
    annotated: float


def _renumbered(labels: np.ndarray) -> np.ndarray:
    """Each label's rank among those that occur."""
    if labels.dtype.kind in "ui" and labels.min() >= 0 and labels.max() <= labels.size:
        labels = labels.astype(np.intp, copy=False)
        return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    return np.unique(labels, return_inverse=True)[1]


def _count_pairs(found: np.ndarray, true: np.ndarray, weights: np.ndarray | None) -> Overlaps:
    found, true = _renumbered(found), _renumbered(true)
    rows = _renumbered(found * (int(true.max()) + 1) + true)
    pixels = np.bincount(rows, weights).astype(np.float64)
    pairs = np.empty((2, len(pixels)), np.intp)
    pairs[0, rows], pairs[1, rows] = found, true
    return Overlaps(pairs[0], pairs[1], pixels)


def count_overlaps(labels: np.ndarray, truth: np.ndarray) -> Overlaps:
    """The overlaps of two label images of one shape."""
    if labels.shape != truth.shape or labels.size == 0:
        raise HuecutError(f"labels of shape {labels.shape} do not fit truth of shape {truth.shape}")
    return _count_pairs(labels.ravel(), truth.ravel(), None)


def covering(overlaps: Overlaps) -> float:
    """Each true region's best IoU, averaged by area."""
    areas = overlaps.true_areas
    best = np.zeros(len(areas))
    np.maximum.at(best, overlaps.true, overlaps.iou)
    return float(best @ areas / areas.sum())


def rand_index(overlaps: Overlaps) -> float:
    """The share of pixel pairs that both labellings join, or both part."""
    total = overlaps.pixels.sum()
    found, true, both = (
        np.square(counts).sum()
        for counts in (overlaps.found_areas, overlaps.true_areas, overlaps.pixels)
    )
    return float(1 - (found + true - 2 * both) / max(1.0, total * (total - 1)))


def variation_of_information(overlaps: Overlaps) -> float:
    """H(found | true) + H(true | found), in bits."""
    areas = overlaps.found_areas[overlaps.found] * overlaps.true_areas[overlaps.true]
    return float(overlaps.pixels @ np.log2(areas / overlaps.pixels**2) / overlaps.pixels.sum())


def mean_iou(overlaps: Overlaps) -> float:
    """Mean IoU over the true classes, after each found label joins the one it overlaps most."""
    order = np.argsort(-overlaps.pixels, kind="stable")
    first = np.unique(overlaps.found[order], return_index=True)[1]
    largest = order[first]
    areas = overlaps.true_areas
    hits = np.bincount(overlaps.true[largest], overlaps.pixels[largest], len(areas))
    claimed = np.bincount(overlaps.true[largest], overlaps.found_areas, len(areas))
    return float(np.mean(hits / (claimed + areas - hits)))


def matched_iou(overlaps: Overlaps) -> float:
    """Mean IoU over the true classes, under the best one-to-one matching; unmatched ones get 0."""
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Sparse, since both sides may have thousands of labels; spare columns stand for "unmatched".
    gains = csr_array((1 + overlaps.iou, (overlaps.true, overlaps.found)))
    gains = hstack([gains, eye_array(gains.shape[0])], format="csr")
    rows, columns = min_weight_full_bipartite_matching(gains, maximize=True)
    return float(np.mean(gains[rows, columns] - 1))


def region_scores(annotations: Sequence[Overlaps]) -> RegionScores:
    """One image's region scores, averaged over its annotations."""
    measures = (covering, rand_index, variation_of_information)
    return RegionScores._make(fmean(map(measure, annotations)) for measure in measures)


def score_overlaps(annotations: Sequence[Overlaps]) -> Scores:
    """One image's scores, averaged over its annotations."""
    return Scores(
        *region_scores(annotations),
        mean_iou=fmean(map(mean_iou, annotations)),
        matched_iou=fmean(map(matched_iou, annotations)),
        labels=float(annotations[0].found.max() + 1),
        annotated=float(sum(each.pixels.sum() for each in annotations)),
    )


def score(labels: np.ndarray, truths: Iterable[np.ndarray]) -> Scores:
    """Score an (H, W) label image against one or more (H, W) annotations."""
    return score_overlaps([count_overlaps(labels, truth) for truth in truths])


def pool(images: Iterable[Scores]) -> Scores:
    """A set's scores: covering pooled over all annotations, the rest averaged over images."""
    table = np.array(list(images))
    means = Scores._make(table.mean(axis=0).tolist())
    weights = table[:, -1]
    return means._replace(
        covering=float(np.average(table[:, 0], weights=weights)), annotated=float(weights.sum())
    )


def best_levels(
    table: np.ndarray, annotated: Sequence[float]
) -> tuple[RegionScores, list[int], RegionScores]:
    """From (images, levels, 3) region scores: the best of each at one level for the whole set,
    those three levels, and the best with a level for each image."""
    weights = np.ones((len(table), 3))
    weights[:, 0] = annotated
    higher_is_better = np.array([1, 1, -1])
    merits = table * (higher_is_better * weights / weights.sum(axis=0))[:, None]
    pooled = merits.sum(axis=0)
    return (  # Adding 0 turns -0.0 into 0.0.
        RegionScores._make((pooled.max(axis=0) * higher_is_better + 0.0).tolist()),
        pooled.argmax(axis=0).tolist(),
        RegionScores._make((merits.max(axis=1).sum(axis=0) * higher_is_better + 0.0).tolist()),
    )
