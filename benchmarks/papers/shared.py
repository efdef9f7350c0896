"""What both papers' experiments need: annotated photos, tables and small figure files."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from huecut.io.read.truth import read_truth

Photo = tuple[np.ndarray, list[np.ndarray]]  # Its pixels, and each person's segmentation.


def val_photos(bsds: Path) -> list[Photo]:
    photos = []
    for path in sorted((bsds / "images/val").glob("*.jpg")):
        truths = read_truth(bsds / f"groundTruth/val/{path.stem}.mat")
        photos.append((np.asarray(Image.open(path).convert("RGB")), truths))
    return photos


def table(title: str, header: list[str], rows: list[list[str]]) -> str:
    lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
    return f"### {title}\n\n" + "\n".join(lines)


def show_pictures(row: np.ndarray, pictures: dict[str, np.ndarray]) -> None:
    for axes, (title, picture) in zip(row, pictures.items(), strict=True):
        axes.imshow(picture)
        axes.set_title(title, fontsize=9, pad=2)
        axes.set_axis_off()


def save(figure: Figure, path: Path, colors: int) -> None:
    figure.savefig(path, dpi=85)
    with Image.open(path) as drawn:
        small = drawn.convert("RGB").quantize(colors, Image.Quantize.MAXCOVERAGE, kmeans=3)
    small.save(path, optimize=True)
