"""A folder of small photos: `huecut cluster` beside an OpenCV k-means script, both on all cores.

    python -m benchmarks.folder 2000

Both are whole commands that write a label PNG and a mean-colour PNG for each photo, and one
summary.csv. huecut also runs on a tenth of the folder, to show whether its memory is flat.
"""

import argparse
import csv
import multiprocessing
import os
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import run_python

PHOTOS = ("astronaut", "chelsea", "coffee", "immunohistochemistry", "rocket")
SIZE = (481, 321)
CLASSES = 6


def make_folder(folder: Path, count: int) -> None:
    """JPEGs that all differ: random crops of the photos that scikit-image ships."""
    import skimage.data

    photos = [getattr(skimage.data, name)()[..., ::-1] for name in PHOTOS]
    rng = np.random.default_rng(0)
    folder.mkdir()
    for index in range(count):
        photo = photos[index % len(photos)]
        top, left, bottom, right = rng.integers(1, 50, 4)
        crop = cv2.resize(photo[top:-bottom, left:-right], SIZE)
        cv2.imwrite(str(folder / f"{index:05}.jpg"), crop, [cv2.IMWRITE_JPEG_QUALITY, 90])


def opencv_photo(path: Path, out: Path) -> list[list[object]]:
    image = cv2.imread(str(path))
    criteria = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0)
    points = image.reshape(-1, 3).astype(np.float32)
    _, found, centres = cv2.kmeans(points, CLASSES, None, criteria, 1, cv2.KMEANS_PP_CENTERS)
    labels = found.reshape(image.shape[:2]).astype(np.uint8) + 1
    colors = np.zeros((256, 1, 3), np.uint8)
    colors[1 : CLASSES + 1, 0] = centres.round()
    cv2.imwrite(str(out / f"{path.name}.labels.png"), labels)
    cv2.imwrite(str(out / f"{path.name}.colors.png"), cv2.LUT(cv2.merge([labels] * 3), colors))
    areas = np.bincount(found.ravel(), minlength=CLASSES).tolist()
    return [
        [path.name, label, area, area / labels.size, "#" + colors[label, 0, ::-1].tobytes().hex()]
        for label, area in enumerate(areas, 1)
    ]


def opencv_folder(folder: Path, out: Path) -> None:
    """One single-threaded process a core, which is faster than OpenCV's own threads."""
    out.mkdir()
    cores = len(os.sched_getaffinity(0))
    with (
        multiprocessing.get_context("fork").Pool(cores, cv2.setNumThreads, (1,)) as pool,
        (out / "summary.csv").open("w", newline="") as file,
    ):
        for rows in pool.imap(partial(opencv_photo, out=out), sorted(folder.iterdir()), 8):
            csv.writer(file).writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=2000)
    parser.add_argument("--opencv", nargs=2, type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.opencv:
        opencv_folder(*arguments.opencv)
        return
    count, tenth = arguments.count, max(1, arguments.count // 10)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        make_folder(root / "all", count)
        make_folder(root / "tenth", tenth)
        huecut = ("-m", "huecut", "cluster")
        run_python(*huecut, root / "tenth", "-o", root / "compiled")
        few = run_python(*huecut, root / "tenth", "-o", root / "few")
        ours = run_python(*huecut, root / "all", "-o", root / "ours")
        peer = run_python("-m", "benchmarks.folder", "--opencv", root / "all", root / "peer")
    print("| command | photos | seconds | peak MB, largest process |\n|---|---|---|---|")
    for title, photos, (seconds, peak) in (
        ("huecut cluster", tenth, few),
        ("huecut cluster", count, ours),
        (f"OpenCV k-means, k = {CLASSES}", count, peer),
    ):
        print(f"| {title} | {photos:,} | {seconds:.2f} | {peak:.0f} |")
    print(f"\nhuecut runs at {peer[0] / ours[0]:.2f} times OpenCV's speed.")


if __name__ == "__main__":
    main()
