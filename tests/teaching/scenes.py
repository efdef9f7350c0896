"""Drawn scenes whose classes are known, with strokes on them and in other light."""

import numpy as np
from scipy.ndimage import binary_erosion, gaussian_filter

SOIL, LEAF, SPOT = (120, 85, 60), (60, 150, 60), (150, 70, 150)


def blobs(seed, shape=(120, 160), classes=2, size=8):
    """(H, W) classes from 0, of equal area, each of which borders all the others."""
    fields = np.random.default_rng(seed).normal(size=(classes, *shape))
    return gaussian_filter(fields, (0, size, size)).argmax(axis=0).astype(np.uint8)


def painted(truth, colors=(SOIL, LEAF, SPOT), noise=4, seed=0):
    image = np.array(colors, float)[truth]
    image += np.random.default_rng(seed).normal(0, noise, image.shape)
    return image.clip(0, 255).astype(np.uint8)


def scene(seed, classes=2, **options):
    truth = blobs(seed, classes=classes, **options)
    return painted(truth, seed=seed), truth


def strokes_on(truth):
    """Level lines, two pixels wide, that keep clear of borders. Class 0 is marked 1."""
    strokes = np.zeros_like(truth)
    for value in np.unique(truth):
        strokes[binary_erosion(truth == value, iterations=2)] = value + 1
    strokes[np.arange(len(truth)) % 24 > 1] = 0
    return strokes


def lit(image, gains):
    """With linear light times `gains`, which may differ by band and by pixel."""
    light = np.minimum((image / 255) ** 2.2 * gains, 1)
    return np.rint(255 * light ** (1 / 2.2)).astype(np.uint8)


def accuracy(model, image, truth, **options):
    return np.mean(model.apply(image, **options).labels == truth + 1)
