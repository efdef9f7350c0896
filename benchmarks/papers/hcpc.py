"""The experiments of Gao, Zhang and Chen's paper, scored on ground truth in place of by eye."""

from collections.abc import Iterable
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import skimage.data
from matplotlib.figure import Figure
from PIL import Image
from scipy.ndimage import gaussian_filter, gaussian_gradient_magnitude
from sklearn.metrics import adjusted_rand_score

import huecut
from benchmarks.measuring import milliseconds
from benchmarks.papers.shared import Photo, save, show_pictures, table, val_photos
from huecut import estimators
from huecut.clustering.methods import METHODS
from huecut.clustering.projective.hill_climbing import fit_hc
from huecut.color.spaces import to_space
from huecut.evaluation.scores import count_overlaps, covering, pool, score
from huecut.io.write.pictures import mean_color_picture
from tests.planted import SETTINGS, planted_subspaces

TIMED = ("hc", "hcpc", "revbh")
ALL = ("hc", "hcpc", "epch", "revbh")
COMPARABLE = 0.02  # Coverings that differ by less are a draw.
PAPER_SIZE = (192, 128)
DIMENSIONS = (3, 4, 5, 8, 11, 14, 17, 20)
ENLARGEMENTS = (1, 2, 3, 4)


def run(data: Path, out: Path) -> str:
    """Draw the figures into `out` and return the tables. `data` holds the folder bsds500."""
    photos = val_photos(data / "bsds500")
    draw_photos(out / "hcpc-photos.png")
    tables = [space_table(photos), *method_tables(photos), planted_table(), noise_table()]
    return "\n\n".join([*tables, *time_tables(out / "hcpc-time.png")]) + "\n"


def contest(first: Iterable[float], second: Iterable[float]) -> list[str]:
    """On how many photos the first wins, the second wins, and neither."""
    lead = np.subtract(list(first), list(second))
    outcomes = (lead > COMPARABLE, lead < -COMPARABLE, abs(lead) <= COMPARABLE)
    return [str(outcome.sum()) for outcome in outcomes]


def subspace_coverings(photo: Photo, space: str) -> list[float]:
    """HC's covering in every subspace, the full space last, at about the paper's image size."""
    pixels, truths = photo[0][::3, ::3], [truth[::3, ::3] for truth in photo[1]]
    points = to_space(pixels.reshape(-1, 3), space)
    coverings = []
    for size in range(1, len(points) + 1):
        for axes in combinations(range(len(points)), size):
            labels = fit_hc(points[list(axes)], np.ones(points.shape[1])).labels
            labels = labels.reshape(pixels.shape[:2])
            coverings.append(np.mean([covering(count_overlaps(labels, each)) for each in truths]))
    return coverings


def space_table(photos: list[Photo]) -> str:
    new, old = (
        np.array([subspace_coverings(photo, space) for photo in photos])
        for space in ("hsvvv", "hsv")
    )
    pairs = {
        "full space": (new[:, -1], old[:, -1]),
        "best subspace of each photo": (new.max(axis=1), old.max(axis=1)),
    }
    rows = [
        [name, *(f"{side.mean():.3f}" for side in pair), *contest(*pair)]
        for name, pair in pairs.items()
    ]
    header = ["HC in", "HSVrVgVb covering", "HSV covering", "HSVrVgVb wins", "HSV wins", "draws"]
    return table(f"Colour spaces, {len(photos)} BSDS500 val photos", header, rows)


def method_tables(photos: list[Photo]) -> list[str]:
    scores = {
        (method, space): [
            score(huecut.cluster(pixels, method=method, space=space).labels, truths)
            for pixels, truths in photos
        ]
        for space in ("hsvvv", "lab")
        for method in ALL
    }
    rows = [
        [
            method.upper(),
            space,
            f"{np.median([each.labels for each in images]):g}",
            *(f"{value:.3f}" for value in pool(images)[:3]),
        ]
        for (method, space), images in scores.items()
    ]
    contests = [
        [
            rival.upper(),
            name,
            *contest(*([getattr(s, field) for s in scores[m, "hsvvv"]] for m in ("hcpc", rival))),
        ]
        for rival in ("hc", "revbh")
        for name, field in (("covering", "covering"), ("PRI", "pri"))
    ]
    return [
        table("Methods", ["method", "space", "median classes", "covering", "PRI", "VI"], rows),
        table("HCPC against", ["rival", "by", "HCPC wins", "rival wins", "draws"], contests),
    ]


def planted_table() -> str:
    rows, counts = [], (4, 6, 10)
    for name, settings in [*((name, {}) for name in SETTINGS), *SETTINGS.items()]:
        given = ", ".join(f"{key}={value}" for key, value in settings.items())
        row = [name, f"`{given}`" if given else "defaults"]
        for defining in counts:
            indices = []
            for seed in range(10, 20):  # The settings were chosen on other seeds.
                X, y, _ = planted_subspaces(seed, defining=defining)
                labels = getattr(estimators, name)(**settings).fit_predict(X)
                indices.append(adjusted_rand_score(y, labels))
            row.append(f"{np.median(indices):.2f} ({min(indices):.2f})")
        rows.append(row)
    header = ["method", "settings", *(f"{count} of 20 dimensions" for count in counts)]
    return table("Planted subspaces: median adjusted Rand (lowest) of 10 data sets", header, rows)


def noise_table() -> str:
    rows, counts = [], (100, 3000, 100_000)
    for method in ("epch", "revbh"):
        rows.append([method.upper()])
        for count in counts:
            points = np.random.default_rng(0).random((20, count))
            regions = METHODS[method].fit(points, np.ones(count)).assignment.regions
            rows[-1].append(f"{np.mean([(bins > 0).mean() for bins in regions]):.2%}")
    header = ["method", *(f"{count:,} points" for count in counts)]
    return table("Dense bins in 20-dimensional uniform noise", header, rows)


def features(photo: np.ndarray, dimensions: int) -> np.ndarray:
    """The paper's 3, 4 and 5 features of each pixel; beyond those, edges and blurs of R, G, B."""
    points = to_space(photo.reshape(-1, 3), "hsv" if dimensions == 3 else "hsvvv")
    if dimensions == 4:
        return np.delete(points, 2 + np.count_nonzero(points[2:], axis=1).argmin(), axis=0)
    filters = [(gaussian_gradient_magnitude, 1), (gaussian_filter, 2)]
    filters += [(gaussian_gradient_magnitude, 3), (gaussian_filter, 6)]
    filters += [(gaussian_gradient_magnitude, 8)]
    channels = photo.transpose(2, 0, 1).astype(float)
    extra = np.array([apply(each, sigma).ravel() for apply, sigma in filters for each in channels])
    extra = (extra - extra.min(axis=1, keepdims=True)) / np.ptp(extra, axis=1, keepdims=True)
    return np.vstack([points, extra])[:dimensions]


def time_tables(path: Path) -> list[str]:
    """Figure 6: every pixel a point against dimension, then whole calls against image size."""
    small = Image.fromarray(skimage.data.coffee()).resize(PAPER_SIZE, Image.Resampling.LANCZOS)
    data_sets = [features(np.asarray(small), dimensions) for dimensions in DIMENSIONS]
    enlarged = [
        np.asarray(small.resize((small.width * by, small.height * by), Image.Resampling.BICUBIC))
        for by in ENLARGEMENTS
    ]
    areas, ones = [by * by for by in ENLARGEMENTS], np.ones(small.width * small.height)
    panels = {
        ("192x128 pixels", "dimensions", DIMENSIONS): {
            method: [milliseconds(partial(METHODS[method].fit, each, ones)) for each in data_sets]
            for method in TIMED
        }
    }
    for space in ("hsv", "hsvvv"):
        cluster = partial(huecut.cluster, space=space)
        panels[space, "times the pixels", tuple(areas)] = {
            method: [milliseconds(partial(cluster, each, method=method)) for each in enlarged]
            for method in TIMED
        }

    figure, tables = Figure((10, 3), layout="constrained"), []
    for axes, (key, times) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        title, quantity, values = key
        for method, series in times.items():
            axes.plot(values, series, "o-", label=method.upper())
        axes.set(title=title, xlabel=quantity, xticks=values, ylabel="time (ms)")
        axes.set_yscale("log" if quantity == "dimensions" else "linear")
        axes.legend()
        rows = [[name.upper(), *(f"{t:.1f}" for t in series)] for name, series in times.items()]
        tables.append(table(f"Time (ms), {title}", [quantity, *map(str, values)], rows))
    figure.savefig(path, dpi=80)
    return tables


def draw_photos(path: Path) -> None:
    """Figure 7, on photos that are in the public domain or CC0."""
    figure = Figure((10, 4.3), layout="constrained")
    names = ("coffee", "chelsea", "rocket")
    for row, name in zip(figure.subplots(len(names), 1 + len(ALL)), names, strict=True):
        photo = getattr(skimage.data, name)()
        results = [huecut.cluster(photo, method=method) for method in ALL]
        pictures = [photo, *map(mean_color_picture, results)]
        titles = [f"{m.upper()}: {len(r.areas)}" for m, r in zip(ALL, results, strict=True)]
        show_pictures(row, dict(zip([name, *titles], pictures, strict=True)))
    save(figure, path, 256)
