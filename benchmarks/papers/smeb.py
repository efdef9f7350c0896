"""The experiments of Wang and Liu's paper: three ball solvers, then clustering of photos."""

import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import miniball
import numpy as np
import skimage.data
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import huecut
from benchmarks.kernel_methods import uniform_points
from benchmarks.papers.shared import save, show_pictures, table, val_photos
from huecut.clustering.kernel.ball import SOLVERS
from huecut.estimators import SupportVectorClustering
from huecut.evaluation.scores import pool, score
from huecut.io.write.pictures import mean_color_picture

SIZES = (10, 100, 1000, 10_000, 100_000)
SEEDS = range(3)
# Each kernel's gamma and its values of eps. SCVM's time, which grows as 1 / eps, sets the last.
KERNELS = {
    "Euclidean": (None, (1e-1, 1e-2, 1e-3, 1e-4, 1e-5)),
    "Gaussian": (0.5, (1e-1, 3e-2, 1e-2, 3e-3, 1e-3)),
}
MEASURES = {"bias": "bias ratio (%)", "time": "time (ms)", "core": "core set (points)"}
PHOTOS = ("astronaut", "coffee", "chelsea", "rocket")  # All public domain or CC0.
CLUSTERINGS = {
    "mean shift": {"method": "meanshift"},
    "SVC, basins": {"method": "svc"},
    "SVC, paths": {"method": "svc", "labeling": "paths"},
}


def run(data: Path, out: Path) -> str:
    """Draw the figures into `out` and return the tables. `data` holds the folder bsds500."""
    out.mkdir(parents=True, exist_ok=True)
    measured = measure_solvers()
    for index, name in enumerate(MEASURES):
        draw_solvers(measured[..., index], MEASURES[name], out / f"smeb-{name}.png")
    draw_photos(out / "smeb-photos.png")
    tables = (solver_table(measured), shape_table(), photo_table(data / "bsds500"))
    return "\n\n".join(tables) + "\n"


def exact_radius(X: np.ndarray, gamma: float | None) -> float:
    if gamma is not None:  # No outside solver is as precise; this bound is proved by duality.
        return huecut.minimum_enclosing_ball(X, 1e-7, gamma=gamma).lower_bound
    corners = X[ConvexHull(X).vertices]
    return miniball.get_bounding_ball(corners, 1e-12, np.random.default_rng(0))[1] ** 0.5


def measure_solvers() -> np.ndarray:
    """Means over the seeds, indexed by kernel, size, solver, eps and measure."""
    huecut.minimum_enclosing_ball(uniform_points(10), gamma=1.0)  # Loads the kernels.
    rows = []
    for (gamma, tolerances), size, seed in product(KERNELS.values(), SIZES, SEEDS):
        X = uniform_points(size, seed)
        exact = exact_radius(X, gamma)
        for solver, eps in product(SOLVERS, tolerances):
            start = time.perf_counter()
            ball = huecut.minimum_enclosing_ball(X, eps, solver, gamma)
            seconds = time.perf_counter() - start
            bias = abs(ball.radius - exact) / exact
            if bias > eps:
                raise AssertionError(f"{solver} misses eps={eps} on {size} points")
            rows.append((100 * bias, 1000 * seconds, len(ball.core_set)))
    shape = (len(KERNELS), len(SIZES), len(SEEDS), len(SOLVERS), -1, len(MEASURES))
    return np.reshape(rows, shape).mean(axis=2)


def draw_solvers(values: np.ndarray, title: str, path: Path) -> None:
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    rows = figure.subplots(len(KERNELS), len(SIZES), sharey="row")
    for row, by_size, (kernel, (_, tolerances)) in zip(rows, values, KERNELS.items(), strict=True):
        for axes, by_solver, size in zip(row, by_size, SIZES, strict=True):
            for line, solver, style in zip(by_solver, SOLVERS, ("o-", "x--", "^:"), strict=True):
                axes.loglog(tolerances, np.maximum(line, 1e-8), style, label=solver.upper())
            axes.set_title(f"{size:,} points", fontsize=10)
            axes.set_xlabel("eps")
        row[0].set_ylabel(f"{kernel}\n{title}")
    figure.legend(*rows[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    save(figure, path, 32)


def draw_photos(path: Path) -> None:
    figure = Figure(figsize=(9, 7.6), layout="constrained")
    images = [getattr(skimage.data, name)() for name in PHOTOS]
    heights = [image.shape[0] / image.shape[1] for image in images]
    rows = figure.subplots(len(PHOTOS), 1 + len(CLUSTERINGS), height_ratios=heights)
    for row, image, name in zip(rows, images, PHOTOS, strict=True):
        panels = {name: image}
        for title, options in CLUSTERINGS.items():
            result = huecut.cluster(image, **options)
            panels[f"{title}: {len(result.areas)}"] = mean_color_picture(result)
        show_pictures(row, panels)
    save(figure, path, 256)


def solver_table(measured: np.ndarray) -> str:
    names = " / ".join(solver.upper() for solver in SOLVERS)
    rows = []
    for by_size, (kernel, (_, tolerances)) in zip(measured, KERNELS.items(), strict=True):
        for by_solver, size in zip(by_size, SIZES, strict=True):
            bias, times, cores = by_solver[:, tolerances.index(1e-3)].T
            cells = zip((bias, times, cores), (".4f", ".1f", ".1f"), strict=True)
            texts = [" / ".join(format(value, spec) for value in cell) for cell, spec in cells]
            rows.append([kernel, f"{size:,}", *texts])
    return table(f"Solvers at eps = 0.001: {names}", ["kernel", "points", *MEASURES.values()], rows)


def shape_table() -> str:
    makers = {
        "rings": lambda size, seed: make_circles(size, noise=0.05, factor=0.5, random_state=seed),
        "moons": lambda size, seed: make_moons(size, noise=0.05, random_state=seed),
    }

    def agreements(name: str, size: int, seeds: range) -> Iterator[float]:
        for seed in seeds:
            X, truth = makers[name](size, seed)
            yield adjusted_rand_score(truth, SupportVectorClustering().fit_predict(X))

    sizes, rows = (200, 1000, 10_000), []
    for name in makers:
        worst = (f"{min(agreements(name, size, range(100, 110))):.3f}" for size in sizes)
        misses = sum(index < 0.99 for index in agreements(name, 200, range(1000, 1200)))
        rows.append([name, *worst, str(misses)])
    header = ["shape", *(f"{size:,} points" for size in sizes), "misses in 200 draws of 200 points"]
    return table("Support vector clustering: worst adjusted Rand index of ten draws", header, rows)


def photo_table(bsds: Path) -> str:
    scores: dict[str, list] = {title: [] for title in CLUSTERINGS}
    photos = val_photos(bsds)
    for photo, truths in photos:
        for title, options in CLUSTERINGS.items():
            scores[title].append(score(huecut.cluster(photo, **options).labels, truths))
    rows = []
    for title, images in scores.items():
        low, median, high = np.percentile([image.labels for image in images], [10, 50, 90])
        pooled = (f"{value:.3f}" for value in pool(images)[:3])
        rows.append([title, f"{median:g} ({low:.0f} to {high:.0f})", *pooled])
    header = ["method", "median classes (10% to 90%)", "covering", "PRI", "VI"]
    return table(f"BSDS500 val, {len(photos)} photos", header, rows)
