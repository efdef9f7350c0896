"""Taught models beside the random forest of ilastik, Labkit and Weka: quality, speed and memory.

python -m benchmarks.teaching DATA [quality full model speed memory gigapixel] [--draws N]

Each draw teaches on three images of a set's tuning half, and tries images of its reporting half.
"""

import argparse
import logging
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_cdt
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import huecut
from benchmarks.class_sets import SETS
from benchmarks.measuring import milliseconds, run_python, show
from benchmarks.teaching_sets import (
    area_error,
    draw_strokes,
    load,
    merged_color_model,
    relight,
    taught_iou,
)

SMALL = 400
KINDS = "strokes", "truth"
LIGHTS = "unchanged", "relit", "relit with a shadow"
_AREA, _CROPS = "Error in percent area, in points", "A crop of one class, labelled as in the whole"
_TRIED = {SMALL: 6, None: 3}  # images in each draw
_FOREST_EXAMPLES = 20_000
type Labeller = Callable[[np.ndarray], np.ndarray]

forest_features = partial(multiscale_basic_features, sigma_min=1, sigma_max=16, channel_axis=-1)


class Forest:
    """Fifty trees, as deep as in scikit-image's example, on every core. Marks of 0 are none."""

    def __init__(self, features: list[np.ndarray], marks: list[np.ndarray]) -> None:
        rows = np.concatenate([each[m > 0] for each, m in zip(features, marks, strict=True)])
        labels = np.concatenate([m[m > 0] for m in marks])
        some = np.random.default_rng(0).permutation(len(labels))[:_FOREST_EXAMPLES]
        self.trees = RandomForestClassifier(50, max_depth=10, n_jobs=-1, random_state=0)
        self.trees.fit(rows[some], labels[some])

    def label(self, features: np.ndarray) -> np.ndarray:
        labels = self.trees.predict(features.reshape(-1, features.shape[2]))
        return labels.reshape(features.shape[:2])


def in_truths_values(model: huecut.Model, values: object) -> Labeller:
    return lambda image: np.append(0, values)[model.apply(image).labels]


def taught(images: list[np.ndarray], kind: str, marks: list[np.ndarray]) -> Labeller:
    values = np.unique(np.concatenate([each[each > 0] for each in marks]))
    return in_truths_values(huecut.teach(images, **{kind: marks}), values)


def draws(data: Path, name: str, side: int | None, count: int) -> Iterator[tuple]:
    """The taught images, their marks of each kind, the pairs to try, and a source of chance."""
    tuning, reporting = load(data, name, "tune", side), load(data, name, "report", side)
    for seed in range(count):
        rng = np.random.default_rng(seed)
        images, truths = zip(*(tuning[i] for i in rng.permutation(len(tuning))[:3]), strict=True)
        marks = {"strokes": [draw_strokes(truth, rng) for truth in truths], "truth": list(truths)}
        tried = [reporting[i] for i in rng.permutation(len(reporting))[: _TRIED[side]]]
        yield list(images), marks, tried, rng


def table(title: str, header: list[str], scores: dict[str, list], digits: int = 3) -> None:
    """A row of means for each set, and one for all."""
    means = {name: np.nanmean(rows, axis=0) for name, rows in scores.items()}
    means["mean"] = np.mean(list(means.values()), axis=0)
    rows = ([name, *(f"{mean:.{digits}f}" for mean in row)] for name, row in means.items())
    show(title, ["set", *header], rows)


def views(image: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    return [image, relight(image, rng), relight(image, rng, shadow=True)]


def crop_agreement(label: Labeller, image: np.ndarray, truth: np.ndarray) -> float:
    """The largest square of each class, up to 129 pixels: how much is labelled as in the whole."""
    whole, shares = label(image), []
    for value in np.unique(truth):
        depths = distance_transform_cdt(np.pad(truth == value, 1))[1:-1, 1:-1]
        (y, x), reach = np.unravel_index(depths.argmax(), truth.shape), min(depths.max() - 1, 64)
        crop = np.s_[y - reach : y + reach + 1, x - reach : x + reach + 1]
        if reach >= 8:
            shares.append(np.mean(label(image[crop]) == whole[crop]))
    return float(np.mean(shares)) if shares else np.nan


def quality(data: Path, count: int, side: int | None = SMALL) -> None:
    """At full size the light is not changed, since the forest is so slow."""
    lights = LIGHTS if side else LIGHTS[:1]
    scores: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for name in SETS:
        for images, marks, tried, rng in draws(data, name, side, count):
            features = list(map(forest_features, images))
            rivals = [(taught(images, k, marks[k]), Forest(features, marks[k])) for k in KINDS]
            del features
            for image, truth in tried:
                for light, view in zip(lights, views(image, rng), strict=False):
                    own = forest_features(view)
                    found = [x for ours, peer in rivals for x in (ours(view), peer.label(own))]
                    scores[f"Mean IoU, {light}"][name].append([taught_iou(x, truth) for x in found])
                    if view is image:
                        scores[_AREA][name].append([area_error(x, truth) for x in found])
                crops = [crop_agreement(ours, image, truth) for ours, _ in rivals]
                scores[_CROPS][name].append(crops)
    size = f"at most {side} pixels" if side else "full size"
    for title, of_sets in scores.items():
        header = (
            ["strokes", "masks"] if title == _CROPS else ["strokes", "forest", "masks", "forest"]
        )
        table(f"{title} ({size})", header, of_sets, 1 if title == _AREA else 3)


def from_a_model(data: Path, count: int) -> None:
    scores = defaultdict(list)
    for name in SETS:
        for images, marks, tried, rng in draws(data, name, SMALL, count):
            fitted = merged_color_model(images, marks["truth"])
            if len(fitted.names) < 2:
                continue
            values = list(map(int, fitted.names))
            rivals = [
                in_truths_values(m, values) for m in (huecut.teach(images, model=fitted), fitted)
            ]
            for image, truth in tried:
                lit = views(image, rng)
                scores[name].append([taught_iou(each(x), truth) for each in rivals for x in lit])
    header = [f"{kind}, {light}" for kind in ("taught", "colour model") for light in LIGHTS]
    table("Mean IoU, taught from a colour model", header, scores)


def speed(data: Path, count: int) -> None:
    images, truths = map(list, zip(*load(data, "nuclei", "tune", None)[:3], strict=True))
    rng = np.random.default_rng(0)
    strokes = [draw_strokes(truth, rng) for truth in truths]
    model = huecut.teach(images, strokes=strokes)
    forest = Forest(list(map(forest_features, images)), strokes)

    def teaching(n: int, kind: str, marks: list[np.ndarray]) -> tuple[Callable, Callable]:
        return (
            lambda: huecut.teach(images[:n], **{kind: marks[:n]}),
            lambda: Forest(list(map(forest_features, images[:n])), marks[:n]),
        )

    jobs = {
        "apply": (lambda: model.apply(images[0]), lambda: forest.label(forest_features(images[0]))),
        "teach, strokes on one image": teaching(1, "strokes", strokes),
        "teach, strokes on three": teaching(3, "strokes", strokes),
        "teach, masks of three": teaching(3, "truth", truths),
    }
    times = ((title, *map(milliseconds, calls)) for title, calls in jobs.items())
    rows = ((title, ours, peer, peer / ours) for title, ours, peer in times)
    show("One megapixel, in ms", ["", "huecut", "forest", "times as fast"], rows)

    photo, marks = np.tile(images[0], (3, 4, 1)), draw_strokes(np.tile(truths[0], (3, 4)), rng)
    small, few = photo[:1000, :1500].copy(), draw_strokes(np.tile(truths[0], (1, 2))[:, :1500], rng)
    calls = {
        "teach from strokes": lambda: huecut.teach(photo, strokes=marks),
        "apply": lambda: model.apply(photo),
        "cross_validate": lambda: huecut.cross_validate(model),
        "teach and apply, at 1.5 megapixels": lambda: huecut.teach(small, strokes=few).apply(small),
    }
    show(
        "Twelve megapixels, in ms", ["", "huecut"], ((t, milliseconds(c)) for t, c in calls.items())
    )


_APPLY = """
import sys, numpy as np, huecut
model, image = huecut.load_model(sys.argv[1]), np.load(sys.argv[2])
model.apply(image[: int(sys.argv[3]), : int(sys.argv[3])])
"""
_STREAM = "import sys, huecut; huecut.apply_to_file(huecut.load_model(sys.argv[1]), *sys.argv[2:])"


def memory(data: Path, count: int) -> None:
    image, truth = load(data, "nuclei", "tune", None)[0]
    with tempfile.TemporaryDirectory() as folder:
        model, photo = Path(folder, "model.json"), Path(folder, "photo.npy")
        huecut.teach(image, truth=truth).save(model)
        np.save(photo, np.tile(image, (3, 4, 1)))
        # The first run may have to compile.
        _, idle, busy = (run_python("-c", _APPLY, model, photo, n)[1] for n in (32, 32, 4000))
    header = ["peak MB", "beyond the program, input and labels"]
    show("Applying to 12 megapixels", header, [(busy, busy - idle - 12e6 / 2**20)])


def gigapixel(data: Path, count: int) -> None:
    import tifffile

    image, truth = load(data, "nuclei", "tune", None)[0]
    with tempfile.TemporaryDirectory() as folder:
        model, slide = Path(folder, "model.json"), Path(folder, "slide.tif")
        huecut.teach(image, truth=truth).save(model)
        tiles = (image[index % 480 :, index % 487 :][:512, :512] for index in range(62 * 62))
        shape = 62 * 512, 62 * 512, 3
        tifffile.imwrite(slide, tiles, shape=shape, dtype="u1", tile=(512, 512), compression="jpeg")
        measured = run_python("-c", _STREAM, model, slide, Path(folder, "labels.tif"))
    show("A gigapixel, streamed from a JPEG TIFF", ["seconds", "peak MB"], [measured])


PARTS = {
    "quality": quality,
    "full": partial(quality, side=None),
    "model": from_a_model,
    "speed": speed,
    "memory": memory,
    "gigapixel": gigapixel,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parser.add_argument("--draws", type=int, default=2)
    arguments = parser.parse_args()
    logging.captureWarnings(True)  # The forest's threads race to set warning filters, and complain.
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.data, arguments.draws)
