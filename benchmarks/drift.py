"""How often `result.drift` flags relit images whose shares moved, and images that it should not.

python -m benchmarks.drift DATA [--half tune]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import huecut
from benchmarks.class_sets import HALVES, SETS, load_half
from benchmarks.measuring import show
from benchmarks.teaching_sets import relight

KINDS = ("relit, and a share moved by over 15 points", "unchanged", "with more of one class")
DRAWS, MOST_FITTED, MOST_TRIED, RELIGHTINGS = 6, 12, 8, 5


def trials(images: list[np.ndarray], rng: np.random.Generator) -> Iterator[tuple[int, float]]:
    """Each kind's index with a drift, for a model of two thirds of the images tried on the rest."""
    count, order = min(MOST_FITTED, max(3, 2 * len(images) // 3)), rng.permutation(len(images))
    model = huecut.fit([images[index] for index in order[:count]])
    for image in (images[index] for index in order[count:][:MOST_TRIED]):
        plain = model.apply(image)
        yield 1, plain.drift
        for _ in range(RELIGHTINGS):
            other = model.apply(relight(image, rng))
            if np.abs(other.shares - plain.shares).max() > 0.15:
                yield 0, other.drift
        own = image[plain.labels == 1 + rng.choice(np.flatnonzero(plain.shares > 0.02))]
        yield 2, model.apply(np.vstack([image, rng.choice(own, image.shape[:2])])).drift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds classes/")
    parser.add_argument("--half", choices=HALVES, default="report")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    counts = np.zeros((len(SETS), len(KINDS), 2), int)
    for row, name in enumerate(SETS):
        images = [image for image, _ in load_half(arguments.data, name, arguments.half)]
        for _ in range(DRAWS):
            for kind, drift in trials(images, rng):
                counts[row, kind] += drift >= 1, 1
    rows = [
        [name, *(f"{flagged} of {tried}" for flagged, tried in row)]
        for name, row in zip([*SETS, "all"], [*counts, counts.sum(axis=0)], strict=True)
    ]
    rates = np.nanmean(counts[..., 0] / np.where(counts[..., 1], counts[..., 1], np.nan), axis=0)
    show("Flagged", ["set", *KINDS], [*rows, ["mean of the sets", *map("{:.0%}".format, rates)]])


if __name__ == "__main__":
    main()
