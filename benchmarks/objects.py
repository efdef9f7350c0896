"""Objects: their speed beside scikit-image, and how well they are counted.

python -m benchmarks.objects DATA [speed streamed drawn photos nuclei]
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage
from skimage.feature import peak_local_max
from skimage.measure import label, regionprops_table
from skimage.segmentation import watershed

import huecut
from benchmarks.class_sets import image_paths
from benchmarks.measuring import milliseconds, run_python, show
from benchmarks.object_scenes import leaf, touching_ovals
from huecut.io.read.images import read_image, read_label_image

TWO_TONES = huecut.Model.from_colors({"ground": "black", "thing": "white"})
PROPERTIES = (
    *("label", "area", "centroid", "bbox", "perimeter", "axis_major_length", "axis_minor_length"),
    *("orientation", "solidity", "intensity_mean"),
)
REPORT_SEEDS = range(1000, 1020)  # The rule was tuned on seeds under 200.
DRAWN = {
    "discs, radii 8 to 32": {},
    "discs that overlap by up to 0.7 of a radius": {"overlap": 0.7, "clump": 3},
    "ellipses up to 2.5 times as long as wide": {"longest": 2.5},
    "heaps of 40, radii 12 to 24": {"radii": (12, 24), "longest": 1.5, "count": 80, "clump": 40},
    "tiny ellipses, radii 3.5 to 7": {"radii": (3.5, 7), "longest": 2, "count": 80, "side": 300},
}
PHOTOS = {
    "la_leaves": 6,
    "mult_leaves": 3,
    "potato_leaves": 3,
    "sev_leaf": 1,
    "soy_green": 9,
    "flax_grains": "over 200",
}


def as_result(mask: np.ndarray) -> huecut.Result:
    return TWO_TONES.apply(mask.astype(np.uint8) * 255)


def object_f1(found: np.ndarray, truth: np.ndarray) -> float:
    """A found object matches a true one at an intersection over union above 0.5."""
    found_areas, true_areas = np.bincount(found.ravel()), np.bincount(truth.ravel())
    both = (found > 0) & (truth > 0)
    keys = found[both].astype(np.int64) * len(true_areas) + truth[both]
    keys, shared = np.unique(keys, return_counts=True)
    unions = found_areas[keys // len(true_areas)] + true_areas[keys % len(true_areas)] - shared
    objects = np.count_nonzero(found_areas[1:]) + np.count_nonzero(true_areas[1:])
    return 2 * np.count_nonzero(shared > unions / 2) / objects


def peer_split(mask: np.ndarray, spacing: int) -> np.ndarray:
    """The watershed of scikit-image's gallery."""
    distances = ndimage.distance_transform_edt(mask)
    peaks = peak_local_max(distances, spacing, exclude_border=False)
    markers = np.zeros(mask.shape, np.int32)
    markers[*peaks.T] = np.arange(1, len(peaks) + 1)
    return watershed(-distances, markers, mask=mask)


def speed(_: Path) -> None:
    tile = touching_ovals(0, (6, 16), 2, count=560, clump=2, side=1000) > 0
    mask, dots = np.tile(tile, (3, 4)), np.zeros((3000, 4000), bool)
    dots[::3, ::4] = dots[1::3, ::4] = dots[::3, 1::4] = True
    image = np.random.default_rng(0).integers(0, 256, (*mask.shape, 3), np.uint8)

    def rows() -> Iterator[tuple]:
        for name, scene, split, peer in [
            ("ovals", mask, False, lambda: label(mask)),
            ("ovals, split", mask, True, lambda: peer_split(mask, 7)),
            ("dots", dots, False, None),
            ("dots, split", dots, True, None),
        ]:
            result = as_result(scene)

            def ours(result: huecut.Result = result, split: bool = split) -> int:
                objects = result.objects("thing", split, image=image)
                return objects.labels.size and len(objects.table()["area"])

            own = milliseconds(ours)
            theirs = peer and milliseconds(lambda p=peer: regionprops_table(p(), image, PROPERTIES))
            yield name, f"{ours():,}", own, theirs or "", theirs / own if theirs else ""

    header = "scene", "objects", "huecut", "scikit-image", "times as fast"
    show("Labels and table of 12 megapixels (ms)", header, rows())


def streamed(_: Path) -> None:
    tile = touching_ovals(0, (6, 16), 2, count=560, clump=2, side=1024) > 0
    tile = np.repeat(np.roll(tile, (300, 300), (0, 1))[..., None] * np.uint8(255), 3, axis=2)

    def rows(folder: Path) -> Iterator[tuple]:
        TWO_TONES.save(model := folder / "model.json")
        for side in 2, 10, 20:  # The smallest only warms the cache.
            layout = {"shape": (1024 * side, 1024 * side, 3), "dtype": "u1", "tile": (1024, 1024)}
            tiles = (tile for _ in range(side**2))
            tifffile.imwrite(source := folder / "scene.tif", tiles, compression="zlib", **layout)
            command = "-m", "huecut", "apply", model, source, "-o", folder / "out", "--overwrite"
            for flags in [], ["--objects", "thing"], ["--objects", "thing", "--split"]:
                figures = run_python(*command, "--max-pixels", 1_000_000, *flags)
                if side > 2:
                    yield round(side**2 * 1.024**2), " ".join(flags), *figures

    with tempfile.TemporaryDirectory() as folder:
        header = "megapixels", "flags", "seconds", "peak MB"
        show("A streamed file, with 500 ovals a megapixel", header, rows(Path(folder)))


def drawn(_: Path) -> None:
    def rows() -> Iterator[tuple]:
        for name, options in DRAWN.items():
            truths = [touching_ovals(seed, **options) for seed in REPORT_SEEDS]
            found = [as_result(truth > 0).objects("thing", True).labels for truth in truths]
            peers = [
                [peer_split(truth > 0, spacing) for truth in truths] for spacing in (3, 5, 8, 12)
            ]
            ours, *theirs = (
                np.mean(list(map(object_f1, labels, truths, strict=True)))
                for labels in (found, *peers)
            )
            counts = (sum(int(labels.max()) for labels in each) for each in (truths, found))
            yield name, *counts, f"{ours:.3f}", f"{max(theirs):.3f}"

    header = "scene", "drawn", "found", "F1", "F1 of scikit-image's watershed, at its best spacing"
    show("Touching ovals, with split", header, rows())
    counts = [len(as_result(leaf(seed)).objects("thing", True)) for seed in range(1000, 1200)]
    print(f"\nLong and lobed leaves left whole: {counts.count(1)} of {len(counts)}")


def photos(data: Path) -> None:
    def rows() -> Iterator[tuple]:
        for name, by_eye in PHOTOS.items():
            result = huecut.cluster(data / "photos" / f"{name}.jpg")
            rim = np.concatenate([result.labels[[0, -1]], result.labels[:, [0, -1]]], axis=None)
            things = set(range(1, len(result.names) + 1)) - {np.bincount(rim).argmax()}
            yield name, by_eye, *(len(result.objects(things, split)) for split in (False, True))

    header = "photo", "by eye", "found", "with split"
    show("Every class but the backdrop, with defaults", header, rows())


def nuclei(data: Path) -> None:
    def load(half: str) -> list[tuple[np.ndarray, np.ndarray]]:
        return [
            (read_image(path).pixels, read_label_image(path.parent.parent / "objects" / path.name))
            for path in image_paths(data, "nuclei", half)
        ]

    tune, report = load("tune"), load("report")
    scores: dict[str, list[tuple[float, float]]] = {}
    for examples in combinations(tune, 3):
        images, truths = zip(*examples, strict=True)
        model = huecut.teach(list(images), truth=[np.uint8(truth > 0) for truth in truths])
        for image, truth in report:
            result = model.apply(image)
            clumps, parted = result.objects(2), result.objects(2, split=True)
            found = {"without split": clumps.labels, "split": parted.labels}
            for spacing in 5, 7, 9, 11:
                labels = peer_split(result.objects(2, min_area=parted.min_area).labels > 0, spacing)
                found[f"scikit-image's watershed, peaks {spacing} apart"] = labels
            for name, labels in found.items():
                error = abs(int(labels.max()) / (len(np.unique(truth)) - 1) - 1)
                scores.setdefault(name, []).append((object_f1(labels, truth), error))
    means = {name: np.mean(values, axis=0) for name, values in scores.items()}
    rows = ((name, f"{f1:.3f}", f"{error:.1%}") for name, (f1, error) in means.items())
    show("Nuclei, taught on three images and found in others", ("", "F1", "count error"), rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (speed, streamed, drawn, photos, nuclei)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds photos/ and classes/")
    parser.add_argument("tables", nargs="*", default=list(tables), help=" ".join(tables))
    arguments = parser.parse_args()
    for name in arguments.tables:
        tables[name](arguments.data)
