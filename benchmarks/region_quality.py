"""Covering, PRI and VI of `segment` and its peers on BSDS500, and what resizing the photos costs.

python -m benchmarks.region_quality DATA [--split val] [--no-peers] [--sheet worst.png]
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import huecut
from huecut.evaluation.scores import Scores, pool, score
from huecut.io.read.images import read_image
from huecut.io.read.truth import read_truth
from huecut.io.write.pictures import border_picture, mean_color_picture

Labeller = Callable[[np.ndarray], np.ndarray]
Photos = dict[str, tuple[np.ndarray, list[np.ndarray]]]
TUNING_PHOTOS = 40
SHEET_CELL = 240, 160


def load(data: Path, split: str, most: int | None = None) -> Photos:
    truths = data / "bsds500/groundTruth" / split
    return {
        path.stem: (read_image(path).pixels.copy(), read_truth(truths / f"{path.stem}.mat"))
        for path in sorted((data / "bsds500/images" / split).glob("*.jpg"))[:most]
    }


def split_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds bsds500/")
    parser.add_argument("--split", default="val")
    return parser


def chosen_photos(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> Photos:
    photos = load(arguments.data, arguments.split)
    if not photos:
        parser.error(f"{arguments.data} has no bsds500/images/{arguments.split}/*.jpg")
    return photos


def resized(factor: float, rgb: np.ndarray) -> np.ndarray:
    """The regions of a resized photo, brought back to the size of its ground truth."""
    size = rgb.shape[1], rgb.shape[0]
    other = round(size[0] * factor), round(size[1] * factor)
    labels = huecut.segment(Image.fromarray(rgb).resize(other, Image.Resampling.LANCZOS)).labels
    return np.asarray(Image.fromarray(labels).resize(size, Image.Resampling.NEAREST))


def felzenszwalb(rgb: np.ndarray, **settings: float) -> np.ndarray:
    from skimage.segmentation import felzenszwalb

    return felzenszwalb(rgb, **settings)


def opencv_graph(rgb: np.ndarray, **settings: float) -> np.ndarray:
    import cv2

    return cv2.ximgproc.segmentation.createGraphSegmentation(**settings).processImage(rgb)


def scores_of(labeller: Labeller, photos: Photos) -> dict[str, Scores]:
    return {name: score(labeller(rgb), truths) for name, (rgb, truths) in photos.items()}


def report(title: str, scores: dict[str, Scores]) -> None:
    total = pool(scores.values())
    figures = f"{total.covering:.3f} | {total.pri:.3f} | {total.vi:.3f} | {total.labels:.0f}"
    print(f"| {title} | {figures} |")


def tuned(peer: Callable[..., np.ndarray], scale_name: str, photos: Photos) -> dict[str, float]:
    """The peer's settings with the best covering on these photos."""
    grid = [
        {scale_name: scale, "sigma": sigma, "min_size": size}
        for scale, sigma, size in product((150, 300, 600), (0.8, 1.3, 1.9), (1000, 3000))
    ]
    return max(grid, key=lambda s: pool(scores_of(partial(peer, **s), photos).values()).covering)


def draw_worst(scores: dict[str, Scores], photos: Photos, path: Path) -> None:
    """The 20 lowest coverings: borders, mean colours and one person's segments, side by side."""
    wide, tall = SHEET_CELL
    sheet = Image.new("RGB", (9 * wide, 7 * tall), "white")
    for place, name in enumerate(sorted(scores, key=lambda name: scores[name].covering)[:20]):
        rgb, truths = photos[name]
        result = huecut.segment(rgb)
        paints = np.random.default_rng(0).integers(256, size=(truths[0].max() + 1, 3), dtype="u1")
        left, top = place % 3 * 3 * wide, place // 3 * tall
        pictures = border_picture(result, rgb), mean_color_picture(result), paints[truths[0]]
        for column, picture in enumerate(pictures):
            sheet.paste(Image.fromarray(picture).resize(SHEET_CELL), (left + column * wide, top))
        ImageDraw.Draw(sheet).text((left + 2 * wide, top), f"{name}: {scores[name].covering:.2f}")
    sheet.save(path)


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--sheet", type=Path, help="draw the 20 worst results into this file")
    arguments = parser.parse_args()
    photos = chosen_photos(parser, arguments)

    print("| method | covering | PRI | VI | regions |\n|---|---|---|---|---|")
    report("huecut", ours := scores_of(lambda rgb: huecut.segment(rgb).labels, photos))
    for factor in 2, 0.5:
        report(f"huecut, photos resized by {factor}", scores_of(partial(resized, factor), photos))
    if arguments.sheet:
        draw_worst(ours, photos, arguments.sheet)
    if not arguments.no_peers:
        training = load(arguments.data, "train", TUNING_PHOTOS)
        for peer, scale_name in (felzenszwalb, "scale"), (opencv_graph, "k"):
            settings = tuned(peer, scale_name, training)
            report(f"{peer.__name__} {settings}", scores_of(partial(peer, **settings), photos))


if __name__ == "__main__":
    main()
