"""Fit the weights by which `auto` keeps two groups of colours apart.

    python -m tools.fit_classes DATA

It prints the line `FITTED = ...` of clustering/auto/joining.py. It sees only the tuning half of each
labelled set, and BSDS500 train photos, unlabelled, to keep their number of classes moderate.
"""

import argparse
from pathlib import Path

import cma
import numpy as np

from benchmarks.class_sets import SETS, load_half
from huecut.api.census import take_census
from huecut.api.finding import surroundings
from huecut.api.settings import Settings
from huecut.clustering.auto.fit import Survey, classes_of, survey
from huecut.clustering.auto.joining import Evidence
from huecut.color.counts import look_up
from huecut.color.spaces import to_space
from huecut.evaluation.scores import Overlaps, count_overlaps, mean_iou
from huecut.io.read import read_image

START = Evidence(bias=-2.5, lightness=0.75, size=0.5, segregation=2.0, valley=0.5)
MOST_CLASSES = (2.6, 5.0, 5.0, 8.0)  # on average: the three sets, then photos
PRICE_OF_A_CLASS = 0.002  # in mean IoU
PRICE_PAST_THE_MOST = 0.03
PULL_TO_START = 0.001  # There are few images, so stray from round numbers only for a clear gain.


def prepare(image: np.ndarray, truth: np.ndarray) -> tuple[Survey, Overlaps]:
    """An image's pieces and their overlaps with the truth, which no weight changes."""
    raster = read_image(image)
    census = take_census(raster, Settings())
    points, weights = to_space(census.counts.colors, "lab"), census.counts.weights.astype(float)
    found = survey(points, weights, surroundings(census, "lab"))
    pieces = look_up(raster.pixels, None, census.counts, found.pieces.gaussians.predict(points))
    overlaps = count_overlaps(pieces, truth)
    return found, overlaps._replace(found=np.unique(pieces)[overlaps.found])


def measure(sets: list[list[tuple[Survey, Overlaps]]], evidence: Evidence) -> np.ndarray:
    """Each set's mean IoU and mean number of classes."""

    def one(found: Survey, overlaps: Overlaps) -> tuple[float, int]:
        classes = classes_of(found, None, evidence)
        return mean_iou(overlaps.relabelled(classes)), classes.max() + 1

    return np.array([np.mean([one(*image) for image in images], axis=0) for images in sets])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sets = []
    for name in SETS:
        pairs = load_half(data, name, "tune")
        turned = [(image.swapaxes(0, 1), truth.T) for image, truth in pairs]  # other probes
        sets.append([prepare(*pair) for pair in pairs + turned * (len(pairs) < 20)])
    photos = [read_image(path).pixels for path in sorted(data.glob("bsds500/images/train/*"))[::10]]
    sets.append([prepare(photo, np.zeros(photo.shape[:2], np.uint8)) for photo in photos])

    def loss(weights: np.ndarray) -> float:
        ious, classes = measure(sets, Evidence(*weights)).T
        excess = np.maximum(classes - MOST_CLASSES, 0).sum()
        price = PRICE_OF_A_CLASS * classes[:3].mean() + PRICE_PAST_THE_MOST * excess
        return float(price - ious[:3].mean() + PULL_TO_START * np.square(weights - START).sum())

    search = cma.CMAEvolutionStrategy(START, 0.25, {"seed": 1, "popsize": 24, "verbose": -9})
    search.optimize(loss, iterations=30)
    fitted = Evidence(*np.round(search.result.xfavorite, 2).tolist())
    print(f"FITTED = {fitted}\nmean IoU and classes of {SETS} and photos:\n{measure(sets, fitted)}")


if __name__ == "__main__":
    main()
