"""Small studies in which a test can tell the methods apart by looking, as a rater would."""

import csv
from io import BytesIO

import numpy as np
from PIL import Image

from tests.web.serving import huecut

# Each photo is four upright stripes. A "method" cuts it into this many segments.
SEGMENTS = {"whole": 1, "halves": 2, "quarters": 4}


def stripes(seed):
    colors = np.random.default_rng(seed).integers(0, 64, (4, 3)) + 64 * np.arange(4)[:, None]
    return np.tile(colors.astype(np.uint8).repeat(12, axis=0), (32, 1, 1))


def cut(n_segments):
    return np.tile((np.arange(48) * n_segments // 48).astype(np.uint8), (32, 1))


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)


def make_study(folder, n_images=3, methods=("quarters", "whole"), *extra):
    for image in range(n_images):
        save(folder / "photos" / f"photo{image}.png", stripes(image))
        for method in methods:
            save(folder / method / f"photo{image}.png", cut(SEGMENTS[method]))
    labels = [word for method in methods for word in ("--labels", folder / method)]
    assert huecut("rate", "create", folder / "study.db", folder / "photos", *labels, *extra) == 0
    return folder / "study.db"


def segments_in(png):
    return len(Image.open(BytesIO(png)).getcolors())


def ballot(better="left", left=True, right=False):
    return {"better": better, "left_acceptable": left, "right_acceptable": right}


def reported(study, name="report.csv"):
    assert huecut("rate", "report", study, "-o", study.parent / "report") == 0
    with (study.parent / "report" / name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
