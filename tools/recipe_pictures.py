"""Draw the pictures of docs/recipes.md from what its recipes write: python -m tools.recipe_pictures

It needs Matplotlib, from the `bench` extra.
"""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

import huecut
from tools import recipes, sample_photos

IMAGES = recipes.PAGE.parent / "images"


def sheet(panels: dict[str, object], height: float, rows: int = 1) -> tuple[Figure, list[Axes]]:
    """Titled pictures or files, side by side on a figure 1,000 pixels wide."""
    figure = Figure((10, height), dpi=100, layout="constrained")
    axes = list(figure.subplots(rows, len(panels) // rows).flat)
    for panel, (title, picture) in zip(axes, panels.items(), strict=True):
        panel.imshow(Image.open(picture) if isinstance(picture, str) else picture)
        panel.set_title(title, fontsize=12)
        panel.set_axis_off()
    return figure, axes


def save(figure: Figure, name: str) -> None:
    figure.savefig(IMAGES / name, pil_kwargs={"quality": 80, "optimize": True})


def painted(result: huecut.Result) -> np.ndarray:
    """Each label in its mean colour, on white."""
    return np.vstack([np.uint8([255, 255, 255]), result.colors])[result.labels]


def cover(_: dict) -> Figure:
    photos = {f"week {n}": np.array(Image.open(f"trays/week-{n}.png")) for n in sample_photos.WEEKS}
    strokes = np.asarray(Image.open("strokes/week-1.png"))
    photos["week 1"][strokes == 1], photos["week 1"][strokes == 2] = (80, 170, 255), (255, 235, 0)
    labels = [np.asarray(Image.open(path)) for path in sorted(Path("cover").glob("*.labels.png"))]
    colors = np.uint8([[0, 0, 0], [235, 230, 222], [50, 130, 50]])
    found = {f"{np.mean(each == 2):.1%} leaf": colors[each] for each in labels}
    return sheet(photos | found, 5.5, rows=2)[0]


def stain(names: dict) -> Figure:
    named = painted(names["model"].apply("slide.png"))
    panels = {"slide": "slide.png", "as found": "slide.colors.png", "named and merged": named}
    return sheet(panels, 3.6)[0]


def seeds(_: dict) -> Figure:
    numbered = Image.open("counted/seeds.png.objects.jpg")
    middle = numbered.crop([round(part * side) for part in (0.25, 0.75) for side in numbered.size])
    return sheet({"photo": "seeds.png", "the middle of seeds.png.objects.jpg": middle}, 4)[0]


def palette(_: dict) -> Figure:
    colors, swatches = (f"palette/portrait.png.{kind}.png" for kind in ("colors", "palette"))
    return sheet({"photo": "portrait.png", "six classes": colors, "palette": swatches}, 3.6)[0]


def cutout(names: dict) -> Figure:
    cup = Image.open("cup.png")
    squares = (np.indices(cup.size[::-1]) // 20).sum(axis=0) % 2
    ground = Image.fromarray(np.uint8(255 - 35 * squares)).convert("RGBA")
    panels = {"clicks: + inside, x outside": "coffee.png"}
    figure, axes = sheet(panels | {"cup.png": Image.alpha_composite(ground, cup)}, 3.6)
    for clicks, marker in (names["cup"], "P"), (names["background"], "X"):
        axes[0].scatter(*np.transpose(clicks), 170, "white", marker=marker, edgecolors="black")
    return figure


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        sample_photos.write_all(Path(folder))
        for title, draw in zip(
            recipes.recipes(), (cover, stain, seeds, palette, cutout), strict=True
        ):
            save(draw(recipes.run(title, Path(folder))[0]), f"recipe-{draw.__name__}.jpg")
