"""Whole commands, first and warm, and each export."""

import os
import tempfile
from collections.abc import Iterator
from compileall import compile_dir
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


def first_and_warm(folder: Path, *arguments: object) -> tuple[float, float]:
    line = "-m", "huecut", *arguments
    with patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)):
        return run_python(*line)[0], _seconds(*line)


def commands(data: Path) -> None:
    photo = small_photos(data)[1]
    compile_dir(Path(huecut.__file__).parent, quiet=1)  # as pip does when it installs

    def rows(folder: Path) -> Iterator[list[object]]:
        yield ["bare `import numba`", "", "", _seconds("-c", "import numba"), ""]
        yield ["`--help`", "", "", _seconds("-m", "huecut", "--help"), ""]
        yield ["`demo`", "", *first_and_warm(folder, "demo", "-o", folder / "demo"), ""]
        small, large, model = folder / "small.jpg", folder / "large.jpg", folder / "model.json"
        Image.fromarray(photo).save(small, quality=90)
        Image.fromarray(enlarged(photo, 12)).save(large, quality=90)
        huecut.fit(photo).save(model)
        huecut.teach(photo, model=model).save(taught := folder / "taught.json")
        jobs = {
            "`cluster`": ["cluster"],
            "`cluster --method hcpc`": ["cluster", "--method", "hcpc"],
            "`cluster --objects 2`": ["cluster", "--objects", "2"],
            "`segment`": ["segment"],
            "`fit`": ["fit"],
            "`teach --model`": ["teach", "--model", model],
            "`apply`": ["apply", model],
            "`apply`, taught": ["apply", taught],
        }
        for number, (title, job) in enumerate(jobs.items()):
            out = folder / (f"{number}.json" if job[0] in ("fit", "teach") else str(number))
            for size, path in ("481x321", small), ("12 MP", large):
                first, warm = first_and_warm(folder, *job, path, "-o", out, "--overwrite")
                has_peer = job in (["cluster"], ["segment"])
                peer = _seconds("-c", _SCRIPT, job[0], path, out) if has_peer else ""
                yield [title, size, first, warm, peer]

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
