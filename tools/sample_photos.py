"""Write the photos that docs/recipes.md works on: python -m tools.sample_photos FOLDER

The trays and the seeds are drawn, so their right answers are known. scikit-image ships the rest.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from skimage import data, draw

SHAPE = 360, 480
N_SEEDS = 60
# For each week: the length of a leaf, and the light's gain in red, green and blue.
WEEKS = {1: (22, (1, 1, 1)), 2: (34, (0.62, 0.68, 0.8)), 3: (46, (1.3, 1.15, 0.9))}


def _grain(rng: np.random.Generator, sigma: float) -> np.ndarray:
    noise = gaussian_filter(rng.normal(size=SHAPE), sigma)
    return (noise / noise.std())[..., None]


def _photographed(scene: np.ndarray, rng: np.random.Generator) -> Image.Image:
    blurred = gaussian_filter(scene, (0.6, 0.6, 0)) + rng.normal(0, 2, scene.shape)
    return Image.fromarray(blurred.clip(0, 255).astype(np.uint8))


def tray(week: int) -> tuple[Image.Image, np.ndarray, Image.Image]:
    """Six rosettes on soil; which pixels are leaf; and strokes on the soil and on three leaves."""
    (length, light), rng = WEEKS[week], np.random.default_rng(week)
    scene = (105, 78, 56) * (1 + 0.16 * _grain(rng, 1) + 0.1 * _grain(rng, 5))
    is_leaf, strokes = np.zeros(SHAPE, np.bool_), Image.new("L", SHAPE[::-1])
    pen = ImageDraw.Draw(strokes)
    for line in [(20, 180), (460, 180)], [(160, 20), (160, 340)]:
        pen.line(line, 1, 7)
    for plant, (row, column) in enumerate(np.ndindex(2, 3)):
        centre = np.array([90 + 180 * row, 80 + 160 * column]) + rng.uniform(-6, 6, 2)
        for leaf in range(7):
            angle, reach = 2.4 * leaf + plant, length * (0.8 - 0.06 * leaf)
            along = reach * np.array([np.cos(angle), np.sin(angle)])
            pixels = draw.ellipse(*centre + along, reach, reach / 2.2, SHAPE, angle)
            scene[pixels] = np.multiply((rng.uniform(60, 95), 140, 52), rng.uniform(0.7, 1.2))
            is_leaf[pixels] = True
            if plant in (0, 4) and leaf < 3:
                pen.line([tuple((centre + part * along)[::-1]) for part in (0.3, 1.6)], 2, 5)
    return _photographed(scene * light * (1 + 0.05 * _grain(rng, 12)), rng), is_leaf, strokes


def seeds() -> Image.Image:
    """`N_SEEDS` on paper, many of them touching."""
    rng = np.random.default_rng(0)
    scene = (226, 224, 216) * (1 + 0.012 * _grain(rng, 40))
    is_taken, count = np.zeros(SHAPE, np.bool_), 0
    while count < N_SEEDS:
        centre, size = rng.normal(np.divide(SHAPE, 2), (80, 110)), rng.uniform(16, 21)
        pixels = draw.ellipse(*centre, size, size / 1.5, SHAPE, rng.uniform(0, np.pi))
        if min(*centre, *(SHAPE - centre)) < 25 or is_taken[pixels].sum() > 12:
            continue
        shading = 1.1 - 0.25 * np.hypot(*(np.transpose(pixels) - centre + 4).T) / size
        scene[pixels] = np.outer(shading, (150, rng.uniform(88, 110), 52))
        is_taken[pixels], count = True, count + 1
    return _photographed(scene, rng)


def write_all(folder: Path) -> None:
    for name in "trays", "strokes":
        (folder / name).mkdir(parents=True, exist_ok=True)
    for week in WEEKS:
        photo, _, strokes = tray(week)
        photo.save(folder / f"trays/week-{week}.png")
        if week == 1:
            strokes.save(folder / "strokes/week-1.png")
    seeds().save(folder / "seeds.png")
    Image.fromarray(data.immunohistochemistry()).save(folder / "slide.png")
    Image.fromarray(data.astronaut()).save(folder / "portrait.png")
    Image.fromarray(data.coffee()).save(folder / "coffee.png")


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
