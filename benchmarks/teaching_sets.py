"""The labelled sets that teaching is tried on, with drawn strokes and changes of light."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import binary_erosion
from scipy.special import expit

import huecut
from benchmarks.class_sets import load_half

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
type Pair = tuple[np.ndarray, np.ndarray]


@cache
def load(data: Path, name: str, half: str, side: int | None) -> list[Pair]:
    """Each image, reduced to `side` at most, with its classes numbered from 1."""
    pairs = []
    for image, mask in load_half(data, name, half):
        levels = [64, 192] if name.startswith("blood") else [64]  # Crop and weed are one class.
        truth = (np.digitize(mask, levels) + 1).astype(np.uint8)
        if side and max(truth.shape) > side:
            size = [round(length * side / max(truth.shape)) for length in truth.shape[::-1]]
            image = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))
            truth = np.asarray(Image.fromarray(truth).resize(size, Image.Resampling.NEAREST))
        pairs.append((image, truth))
    return pairs


def draw_strokes(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each class, three lines 3 pixels wide and a quarter of the shorter side long.

    Each is centred on a random pixel of the class, and cut to 2 pixels inside it.
    """
    strokes = np.zeros_like(truth)
    for label in np.unique(truth):
        inside = binary_erosion(truth == label, iterations=2)
        places, canvas = np.argwhere(inside)[:, ::-1], Image.new("1", truth.shape[::-1])
        for centre in rng.choice(places, 3) if len(places) else ():
            angle = rng.uniform(0, np.pi)
            half = np.array([np.cos(angle), np.sin(angle)]) * min(truth.shape) / 8
            ImageDraw.Draw(canvas).line([*(centre - half), *(centre + half)], 1, 3)
        strokes[np.asarray(canvas) & inside] = label
    return strokes


def relight(image: np.ndarray, rng: np.random.Generator, shadow: bool = False) -> np.ndarray:
    """Exposure within 0.8 stops, and red and blue within a further 0.3.

    A shadow takes half of the light, beyond a soft straight edge through the middle of the image.
    """
    stops = rng.uniform(-0.8, 0.8) + rng.uniform(-0.3, 0.3, 3) * [1, 0, 1]
    light = (_LINEAR[image] * 2**stops).astype(np.float32)
    if shadow:
        (height, width), angle = image.shape[:2], rng.uniform(0, 2 * np.pi)
        y, x = np.ogrid[-height / 2 : height / 2, -width / 2 : width / 2]
        across = (x * np.cos(angle) + y * np.sin(angle)) / min(height, width)
        light *= 1 - 0.5 * expit((across - rng.uniform(-0.2, 0.2)) / 0.04)[..., None]
    return np.searchsorted((_LINEAR[1:] + _LINEAR[:-1]) / 2, light).astype(np.uint8)


def taught_iou(labels: np.ndarray, truth: np.ndarray) -> float:
    """Mean IoU over the image's true classes, with classes matched as they were taught."""
    size = int(max(labels.max(), truth.max())) + 1
    pairs = truth.ravel().astype(np.intp) * size + labels.ravel()
    overlaps = np.bincount(pairs, minlength=size**2).reshape(size, size)
    true, found, both = overlaps.sum(axis=1), overlaps.sum(axis=0), overlaps.diagonal()
    return float(np.mean(both[true > 0] / (true + found - both)[true > 0]))


def area_error(labels: np.ndarray, truth: np.ndarray) -> float:
    """The error in percent area, in points, averaged over the classes but the first."""
    classes = range(2, max(2, int(truth.max())) + 1)
    return 100 * float(np.mean([abs(np.mean(labels == c) - np.mean(truth == c)) for c in classes]))


def merged_color_model(images: list[np.ndarray], truths: list[np.ndarray]) -> huecut.Model:
    """`fit`, with its classes merged and named as a user would: by what each covers most."""
    model = huecut.fit(images, n_classes=8)
    model = model.rename({label: f"found {label}" for label in range(1, len(model.names) + 1)})
    votes = np.zeros((len(model.names) + 1, 4))
    for image, truth in zip(images, truths, strict=True):
        np.add.at(votes, (model.apply(image).labels, truth), 1)
    names, meant = np.array(model.names), votes[1:].argmax(axis=1)
    for value in np.unique(meant):
        first, *others = names[meant == value].tolist()
        model = model.merge([first, *others], first) if others else model
        model = model.rename({first: str(value)})
    return model
