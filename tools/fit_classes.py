"""Fit the weights by which `auto` keeps two groups of colours apart.

    python -m tools.fit_classes DATA

It prints the two `FITTED` lines of clustering/auto/joining.py. It sees only the tuning half of each
labelled set, and BSDS500 train photos, unlabelled, for a fair palette of moderate size.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cma
import numpy as np

from benchmarks.class_sets import SETS, load_half
from huecut.clustering.auto.fit import Survey, classes_of, survey
from huecut.clustering.auto.joining import Evidence
from huecut.clustering.gaussians import moments
from huecut.color.counts import count_colors
from huecut.color.spaces import to_space
from huecut.evaluation.scores import Overlaps, mean_iou
from huecut.io.read.images import read_image
from huecut.models.fitting import image_context
from huecut.models.histogram import pool
from huecut.models.settings import Settings
from huecut.pipeline.images import InMemory
from huecut.pipeline.labels import take_histogram

START = Evidence(bias=-2.0, lightness=0.7, size=0.4, segregation=1.5, valley=0.5, vividness=-0.3)
STUDY_START = START._replace(lightness=1.7, size=0.25, segregation=2.0)  # Hue drifts more.
MOST_CLASSES = (2.5, 5.0, 5.0, 9.0)  # in an image, on average: the three sets, then photos
AREA_GOALS = (0.5, 3.0, 1.5)  # mean error in percentage points, for each set
PRICE_OF_A_CLASS = 0.002  # in mean IoU
PRICE_PAST_THE_MOST = 0.08
PRICE_OF_A_GOAL = 0.04
PRICE_OF_COLOR_ERROR = 0.01  # for each Lab unit in the photos, whose palettes must be fair too
PULL_TO_START = 0.004  # There are few images, so stray from round numbers only for a clear gain.
STUDIES_PER_SET = 16

Pair = tuple[np.ndarray, np.ndarray]


class Case(NamedTuple):
    """Pieces, and what no weight changes: each image's pixels by true class and piece."""

    found: Survey
    pixels: np.ndarray  # (images, true classes, pieces)


def prepare(fitted: list[Pair], scored: list[Pair]) -> Case:
    histogram = pool(take_histogram(InMemory(read_image(image)), Settings()) for image, _ in fitted)
    points, weights = (
        to_space(histogram.counts.colors, "lab"),
        histogram.counts.weights.astype(float),
    )
    found = survey(points, weights, image_context(histogram, "lab"))
    pieces = found.pieces.gaussians

    def by_piece(image: np.ndarray, where: np.ndarray) -> np.ndarray:
        counts = count_colors(image, where)
        labels = pieces.predict(to_space(counts.colors, "lab"))
        return np.bincount(labels, counts.weights, pieces.n_clusters)

    pixels = [[by_piece(image, truth == c) for c in np.unique(truth)] for image, truth in scored]
    return Case(found, np.array(pixels))


def measure(case: Case, evidence: Evidence) -> tuple[float, int, float, float]:
    """Mean IoU, classes, the error in the last true class's percent area, and the colour error."""
    classes = classes_of(case.found, None, evidence)
    pixels = case.pixels @ np.eye(classes.max() + 1)[classes]
    pooled = pixels.sum(axis=0)
    true, found = np.nonzero(pooled)
    named = pooled.argmax(axis=0) == len(pooled) - 1
    errors = pixels[..., named].sum(axis=(1, 2)) - pixels[:, -1].sum(axis=1)
    error = 100 * np.abs(errors / pixels.sum(axis=(1, 2))).mean()
    count = classes.max() + 1
    sizes, _, spreads = moments(*case.found.cells, classes[case.found.pieces.labels], count)
    color_error = np.sqrt(sizes @ np.einsum("kii->k", spreads) / sizes.sum())
    return mean_iou(Overlaps(found, true, pooled[true, found])), count, error, color_error


def search(name: str, start: Evidence, sets: list[list[Case]], price: Callable[..., float]) -> None:
    def table(evidence: Evidence) -> np.ndarray:
        return np.array([np.mean([measure(c, evidence) for c in cases], axis=0) for cases in sets])

    def loss(weights: np.ndarray) -> float:
        ious, classes, *errors = table(Evidence(*weights)).T
        usual = PRICE_OF_A_CLASS * classes[:3].mean() + PULL_TO_START * sum((weights - start) ** 2)
        return float(usual + price(classes, *errors) - ious[:3].mean())

    strategy = cma.CMAEvolutionStrategy(start, 0.3, {"seed": 1, "popsize": 24, "verbose": -9})
    strategy.optimize(loss, iterations=30)
    fitted = Evidence(*np.round(strategy.result.xfavorite, 2).tolist())
    print(
        f"{name} = {fitted}\nmean IoU, classes, area error, colour error:\n{table(fitted).round(3)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    halves = [load_half(data, name, "tune") for name in SETS]

    def turned(pairs: list[Pair]) -> list[Pair]:
        """Small sets count twice: a turned image has other probes."""
        return pairs + [(image.swapaxes(0, 1), truth.T) for image, truth in pairs] * (
            len(pairs) < 20
        )

    photos = [read_image(path).pixels for path in sorted(data.glob("bsds500/images/train/*"))[::7]]
    unlabelled = [(photo, np.zeros(photo.shape[:2], np.uint8)) for photo in photos]
    singles = [[prepare([p], [p]) for p in pairs] for pairs in (*map(turned, halves), unlabelled)]
    search(
        "FITTED",
        START,
        singles,
        lambda classes, _, color_errors: (
            PRICE_OF_COLOR_ERROR * color_errors[-1]
            + PRICE_PAST_THE_MOST * np.maximum(classes - MOST_CLASSES, 0).sum()
        ),
    )

    def study(pairs: list[Pair], seed: int) -> Case:
        chosen = np.random.default_rng(seed).permutation(len(pairs))[: len(pairs) * 3 // 4]
        return prepare([pairs[i] for i in chosen], pairs)

    studies = [[study(pairs, seed) for seed in range(STUDIES_PER_SET)] for pairs in halves]
    search(
        "FITTED_FOR_STUDIES",
        STUDY_START,
        studies,
        lambda _, errors, __: PRICE_OF_A_GOAL * np.maximum(errors / AREA_GOALS, 0.7).sum(),
    )


if __name__ == "__main__":
    main()
