"""Whole commands, first and warm, and each export."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from PIL import Image

import huecut
from benchmarks.inputs import enlarged, small_photos
from benchmarks.measuring import milliseconds, run_python, show
from huecut.io.write import FORMATS, export

# What a user would write instead: read, find labels, and write them and a picture.
_SCRIPT = """
import sys, cv2, numpy as np
job, source, out = sys.argv[1:]
image = cv2.imread(source)
if job == "segment":
    labels = cv2.ximgproc.segmentation.createGraphSegmentation(1.3, 300, 1000).processImage(image)
    colors = np.random.default_rng(0).integers(0, 256, (labels.max() + 1, 3))
else:
    points, criteria = image.reshape(-1, 3).astype(np.float32), (3, 10, 1.0)
    _, labels, colors = cv2.kmeans(points, 6, None, criteria, 1, cv2.KMEANS_PP_CENTERS)
labels = labels.reshape(image.shape[:2]).astype(np.min_scalar_type(labels.max()))
cv2.imwrite(out + ".labels.png", labels)
cv2.imwrite(out + ".colors.png", colors.astype(np.uint8).take(labels, axis=0))
"""


def _seconds(*arguments: object) -> float:
    return median(run_python(*arguments)[0] for _ in range(5))


def commands(data: Path) -> None:
    photo = small_photos(data)[1]

    def rows(folder: Path) -> Iterator[list[object]]:
        yield ["`--help`", "", "", _seconds("-m", "huecut", "--help"), ""]
        small, large, model = folder / "small.jpg", folder / "large.jpg", folder / "model.json"
        Image.fromarray(photo).save(small, quality=90)
        Image.fromarray(enlarged(photo, 12)).save(large, quality=90)
        huecut.fit(photo).save(model)
        jobs = [
            ["cluster"],
            ["cluster", "--method", "hcpc"],
            ["segment"],
            ["fit"],
            ["apply", model],
        ]
        for number, job in enumerate(jobs):
            out = folder / (f"{number}.json" if job == ["fit"] else str(number))
            title = " ".join(word for word in job if word != model)
            for size, path in ("481x321", small), ("12 MP", large):
                line = ("-m", "huecut", *job, path, "-o", out, "--overwrite")
                with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / f"{number} {size}")):
                    first, warm = run_python(*line)[0], _seconds(*line)
                has_peer = job in (["cluster"], ["segment"])
                peer = _seconds("-c", _SCRIPT, job[0], path, out) if has_peer else ""
                yield [f"`{title}`", size, first, warm, peer]

    with tempfile.TemporaryDirectory() as folder:
        header = ["command", "JPEG", "first run", "warm", "OpenCV script"]
        show("Whole commands, in seconds", header, rows(Path(folder)))


def exports(data: Path) -> None:
    photo = small_photos(data)[1]
    large = enlarged(photo, 12)
    cases = {
        "481x321 classes": (huecut.cluster(photo), photo),
        "12 MP classes": (huecut.cluster(large), large),
        "12 MP regions": (huecut.segment(large), large),
    }
    names = [name for name in FORMATS if name != "qgis"]  # The same outlines as qupath's.

    def rows(folder: Path) -> Iterator[list[object]]:
        for title, (result, image) in cases.items():
            writes = [
                partial(export, result, name, folder / f"{title} {name}", image=image)
                for name in names
            ]
            plain = partial(Image.fromarray(result.labels).save, folder / "p.png", compress_level=1)
            yield [title, *map(milliseconds, [*writes, plain])]

    with tempfile.TemporaryDirectory() as folder:
        header = ["labels", *(f"`{name}`" for name in names), "Pillow's fastest PNG"]
        show("Exports, in ms", header, rows(Path(folder)))
