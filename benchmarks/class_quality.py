"""How well colour classes match labelled masks, and how well they repeat.

python -m benchmarks.class_quality DATA [single] [studies] [copies] [--half tune]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from skimage.color import rgb2lab
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import huecut
from benchmarks.class_sets import HALVES, SETS, load_half
from benchmarks.measuring import show
from huecut.color.counts import count_colors, look_up
from huecut.evaluation.scores import count_overlaps, matched_iou, mean_iou
from huecut.io.read.images import read_image
from tests.drawings import COPIES

MEASURED = 255  # vegetation, nuclei or lesions, in the masks
PHOTOS = {"tune": "train", "report": "val"}
Labeller = Callable[[np.ndarray], np.ndarray]


def kmeans_in_lab(images: list[np.ndarray], k: int) -> Labeller:
    """scikit-learn's k-means, best of five starts, on all pixels (as weighted colours)."""
    pooled = count_colors(np.concatenate([image.reshape(-1, 3) for image in images]))
    kmeans = KMeans(k, n_init=5, random_state=0)
    kmeans.fit(rgb2lab(pooled.colors), sample_weight=pooled.weights)

    def label(image: np.ndarray) -> np.ndarray:
        counts = count_colors(image)
        return look_up(image, None, counts, kmeans.predict(rgb2lab(counts.colors)))

    return label


def single_images(data: Path, half: str) -> None:
    def scores(image: np.ndarray, truth: np.ndarray) -> list[float]:
        found = huecut.cluster(image)
        overlaps = count_overlaps(found.labels, truth)
        others = (
            kmeans_in_lab([image], 4)(image),
            huecut.cluster(image, n_classes=4).labels,
            huecut.cluster(image, smooth=2).labels,
            huecut.cluster(image, method="hcpc").labels,
        )
        ious = [mean_iou(count_overlaps(labels, truth)) for labels in others]
        return [len(found.areas), mean_iou(overlaps), matched_iou(overlaps), *ious]

    means = {
        name: np.mean([scores(*pair) for pair in load_half(data, name, half)], axis=0)
        for name in SETS
    }
    means["mean"] = np.mean(list(means.values()), axis=0)
    others = "k-means, k = 4", "`n_classes=4`", "`smooth=2`", "`hcpc`"
    rows = [[name, k, *(f"{iou:.3f}" for iou in ious)] for name, (k, *ious) in means.items()]
    show("Single images", ["set", "classes", "mean IoU", "one to one", *others], rows)


def copies(data: Path, half: str) -> None:
    """The adjusted Rand index between a photo's classes and its copy's, on the same pixels."""
    paths = sorted(data.glob(f"bsds500/images/{PHOTOS[half]}/*.jpg"))

    def row(name: str, label: Labeller) -> list[str]:
        scores = []
        for path in paths:
            labels = label(photo := read_image(path).pixels)
            pairs = [(move(labels), label(alter(move(photo)))) for move, alter in COPIES.values()]
            scores.append([adjusted_rand_score(a.ravel(), b.ravel()) for a, b in pairs])
        return [name, *(f"{score:.3f}" for score in np.mean(scores, axis=0))]

    methods: dict[str, Labeller] = {
        "`auto`": lambda image: huecut.cluster(image).labels,
        "k-means, k = 5": lambda image: kmeans_in_lab([image], 5)(image),
    }
    show("Copies", ["method", *COPIES], (row(*method) for method in methods.items()))


def area_error(label: Labeller, fitted: list, applied: list) -> float:
    """Name classes by their majority in the fitted masks; the mean error elsewhere, in points."""
    votes = np.zeros((256, 256))
    for image, truth in fitted:
        np.add.at(votes, (label(image), truth), 1)
    named = votes.argmax(axis=1) == MEASURED
    errors = [named[label(image)].mean() - np.mean(truth == MEASURED) for image, truth in applied]
    return 100 * float(np.abs(errors).mean())


def studies(data: Path, half: str) -> None:
    def row(name: str) -> list[object]:
        fitted, applied = load_half(data, name, "tune"), load_half(data, name, half)
        images = [image for image, _ in fitted]
        model, swapped = huecut.fit(images), huecut.fit([image for image, _ in applied])
        errors = (
            area_error(lambda image: model.apply(image).labels, fitted, applied),
            area_error(kmeans_in_lab(images, 8), fitted, applied),
            area_error(lambda image: swapped.apply(image).labels, applied, fitted),
        )
        return [name, len(model.names), *(f"{error:.2f}" for error in errors)]

    header = ["set", "classes", "error", "k-means, k = 8", "error, halves swapped"]
    show("Studies", header, map(row, SETS))


PARTS = {"single": single_images, "studies": studies, "copies": copies}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parser.add_argument("--half", choices=HALVES, default="report")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.data, arguments.half)
