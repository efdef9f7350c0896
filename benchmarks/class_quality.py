"""How well colour classes match labelled masks, for single images and for a study.

python -m benchmarks.class_quality DATA [--half tune]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

import huecut
from benchmarks.class_sets import HALVES, SETS, load_half
from huecut.color.counts import count_colors, look_up
from huecut.evaluation.scores import count_overlaps, matched_iou, mean_iou

MEASURED = 255  # vegetation or nuclei, in the masks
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
    print("| set | classes | mean IoU | one to one | k-means, same k | `smooth=2` | `hcpc` |")
    print("|---" * 7 + "|")
    rows = []
    for name in SETS:
        scores = []
        for image, truth in load_half(data, name, half):
            found = huecut.cluster(image)
            k, overlaps = len(found.areas), count_overlaps(found.labels, truth)
            others = (
                kmeans_in_lab([image], k)(image),
                huecut.cluster(image, smooth=2).labels,
                huecut.cluster(image, method="hcpc").labels,
            )
            ious = [mean_iou(count_overlaps(labels, truth)) for labels in others]
            scores.append([k, mean_iou(overlaps), matched_iou(overlaps), *ious])
        rows.append(np.mean(scores, axis=0))
    for name, (k, *ious) in zip((*SETS, "mean"), (*rows, np.mean(rows, axis=0)), strict=True):
        print(f"| {name} | {k:.1f} | " + " | ".join(f"{iou:.3f}" for iou in ious) + " |")


def area_error(label: Labeller, fitted: list, applied: list) -> float:
    """Name classes by their majority in the fitted masks; the mean error elsewhere, in points."""
    votes = np.zeros((256, 256))
    for image, truth in fitted:
        np.add.at(votes, (label(image), truth), 1)
    named = votes.argmax(axis=1) == MEASURED
    errors = [named[label(image)].mean() - np.mean(truth == MEASURED) for image, truth in applied]
    return 100 * float(np.abs(errors).mean())


def studies(data: Path, half: str) -> None:
    print("\n| set | classes | default | `n_classes=64` | k-means, k = 6 | k-means, k = 8 |")
    print("|---" * 6 + "|")
    for name in SETS:
        fitted, applied = load_half(data, name, "tune"), load_half(data, name, half)
        images = [image for image, _ in fitted]
        models = huecut.fit(images), huecut.fit(images, n_classes=64)
        labellers = [lambda image, model=model: model.apply(image).labels for model in models]
        labellers += [kmeans_in_lab(images, k) for k in (6, 8)]
        errors = " | ".join(f"{area_error(label, fitted, applied):.2f}" for label in labellers)
        print(f"| {name} | {len(models[0].names)} | {errors} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, default="report")
    arguments = parser.parse_args()
    single_images(arguments.data, arguments.half)
    studies(arguments.data, arguments.half)
