"""How well colour classes match labelled masks, for single images and for a study.

python -m benchmarks.class_quality DATA [--half tune]
"""

import argparse
from pathlib import Path

import numpy as np
from skimage.color import rgb2lab
from sklearn.cluster import KMeans

import huecut
from benchmarks.class_sets import HALVES, SETS, load_half
from huecut.color.counts import count_colors, look_up
from huecut.evaluation.scores import count_overlaps, matched_iou, mean_iou

MEASURED = 255  # vegetation or nuclei, in the masks


def kmeans_in_lab(image: np.ndarray, k: int) -> np.ndarray:
    """scikit-learn's k-means, best of five starts, on all pixels (as weighted colours)."""
    counts = count_colors(image)
    kmeans = KMeans(k, n_init=5, random_state=0)
    labels = kmeans.fit_predict(rgb2lab(counts.colors), sample_weight=counts.weights)
    return look_up(image, None, counts, labels)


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
                kmeans_in_lab(image, k),
                huecut.cluster(image, smooth=2).labels,
                huecut.cluster(image, method="hcpc").labels,
            )
            ious = [mean_iou(count_overlaps(labels, truth)) for labels in others]
            scores.append([k, mean_iou(overlaps), matched_iou(overlaps), *ious])
        rows.append(np.mean(scores, axis=0))
    for name, (k, *ious) in zip((*SETS, "mean"), (*rows, np.mean(rows, axis=0)), strict=True):
        print(f"| {name} | {k:.1f} | " + " | ".join(f"{iou:.3f}" for iou in ious) + " |")


def area_error(model: huecut.Model, fitted: list, applied: list) -> float:
    """Name classes by their majority in the fitted masks; the mean error elsewhere, in points."""
    votes = np.zeros((len(model.names) + 1, 256))
    for image, truth in fitted:
        np.add.at(votes, (model.apply(image).labels, truth), 1)
    named = votes.argmax(axis=1)[1:] == MEASURED
    errors = [
        model.apply(image).shares[named].sum() - np.mean(truth == MEASURED)
        for image, truth in applied
    ]
    return 100 * float(np.abs(errors).mean())


def studies(data: Path, half: str) -> None:
    print("\n| set | classes | error by default | error with `n_classes=8` |\n" + "|---" * 4 + "|")
    for name in SETS:
        fitted, applied = load_half(data, name, "tune"), load_half(data, name, half)
        images = [image for image, _ in fitted]
        models = huecut.fit(images), huecut.fit(images, n_classes=8)
        errors = " | ".join(f"{area_error(model, fitted, applied):.2f}" for model in models)
        print(f"| {name} | {len(models[0].names)} | {errors} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, default="report")
    arguments = parser.parse_args()
    single_images(arguments.data, arguments.half)
    studies(arguments.data, arguments.half)
