"""Imitations of what users photograph, each as (image, true classes)."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from tests.drawings import as_jpeg, noisy

SHAPE = (240, 320)
NAVY, TEAL, ORANGE = (20, 35, 90), (0, 140, 140), (245, 150, 30)


def _texture(rng, grain):
    """Smooth noise of unit variance."""
    values = gaussian_filter(rng.normal(size=SHAPE), grain, mode="wrap")
    return (values - values.mean()) / values.std()


def _patches(rng, grain, share):
    values = _texture(rng, grain)
    return values > np.quantile(values, 1 - share)


def _disc(row, column, radius):
    rows, columns = np.indices(SHAPE)
    return np.hypot(rows - row, columns - column) < radius


def _photographed(rng, colors, classes, light=1.0, blur=0.8):
    image = np.array(colors, float)[classes.astype(int)] * np.atleast_3d(light)
    return as_jpeg(noisy(gaussian_filter(image, (blur, blur, 0)), 2, rng.integers(99)), 92)


def tissue(rng):
    """Small nuclei that mingle with pink stroma and white gaps."""
    nuclei = _patches(rng, 2, 0.25)
    classes = np.where(nuclei, 2, _patches(rng, 2, 0.2))
    colors = (190, 125, 185), (225, 205, 225), (125, 70, 150)
    return _photographed(rng, colors, classes, 1 + 0.07 * _texture(rng, 1.5)), nuclei


def faint_tissue(rng):
    image, nuclei = tissue(rng)
    return np.rint(0.35 * image + 150).astype(np.uint8), nuclei


def mole(rng):
    """A patch that fades into the skin round it, with no edge anywhere."""
    spot = _disc(*rng.integers(100, 140, 2), 75)
    return _photographed(rng, [(220, 180, 160), (180, 135, 115)], spot, blur=12), spot


def blush(rng):
    """A small spot that is both faint and soft."""
    spot = _disc(*rng.integers(80, 160, 2), 15)
    return _photographed(rng, [(220, 180, 160), (205, 160, 145)], spot, blur=6), spot


def lesion(rng):
    """A small, soft change of hue on a leaf whose veins differ far more."""
    spot = _disc(*rng.integers(60, 180, 2), 20)
    light = 1 + 0.17 * _texture(rng, 2)
    return _photographed(rng, [(120, 165, 115), (150, 155, 115)], spot, light, 1.5), spot


def crop(rng):
    """Thin leaves on clods of soil in hard light."""
    plants = _patches(rng, 2.5, 0.08)
    light = np.exp(0.3 * _texture(rng, 2))
    return _photographed(rng, [(105, 90, 75), (80, 130, 60)], plants, light), plants


def smear(rng):
    """A white cell whose cytoplasm differs from the red cells round it only in hue."""
    classes = _patches(rng, 9, 0.35).astype(int)
    classes[_disc(120, 160, 55)], classes[_disc(115, 155, 32)] = 2, 3
    colors = (250, 225, 200), (205, 160, 165), (185, 165, 190), (80, 40, 125)
    light = 1 + 0.035 * _texture(rng, 2) * (classes > 0)
    return _photographed(rng, colors, classes, light), np.maximum(classes - 1, 0)


def freckled_leaf(rng):
    """Rust in dots on a dark leaf, scanned on white."""
    leaf = _disc(120, 160, 85)
    classes = leaf * (1 + _patches(rng, 1.8, 0.1))
    light = 1 + 0.05 * _texture(rng, 4) * leaf
    colors = (255, 255, 255), (85, 105, 70), (140, 115, 65)
    return _photographed(rng, colors, classes, light), classes


def on_backdrop(rng, color):
    """One brown object on a plain backdrop that darkens towards the corners."""
    thing = _disc(120, 190, 45)
    rows, columns = np.indices(SHAPE)
    light = 1 - 0.25 * (np.hypot(rows - 110, columns - 150) / 200) ** 2
    return _photographed(rng, [color, (150, 70, 30)], thing, light), thing


def car_in_wood(rng):
    """A shaded orange patch of 0.3% among many greens and browns."""
    car = _disc(150, 100, 8.5)
    classes = np.where(car, 3, np.digitize(_texture(rng, 6), [-0.4, 0.7]))
    colors = (50, 85, 40), (95, 110, 50), (100, 80, 55), (215, 105, 30)
    light = np.exp(np.where(car, 0.12, 0.4) * _texture(rng, 2))
    return _photographed(rng, colors, classes, light), car


def lettered_logo(others, letter_size):
    """Anti-aliased navy letters beside a teal disc and dots of `others`, and the letters' box."""
    image = Image.new("RGB", (1600, 800), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(4 * letter_size)
    draw.ellipse((60, 60, 520, 520), fill=TEAL)
    draw.multiline_text((620, 100), "Northwind\nMarine labs", fill=NAVY, font=font)
    for place, color in enumerate(others):
        draw.ellipse((100 + 300 * place, 570, 300 + 300 * place, 770), fill=color)
    return np.asarray(image.resize((400, 200), Image.Resampling.LANCZOS)), np.s_[:130, 145:]
