"""Fit the constants of `segment` on BSDS500's 200 training images, and write fitted.json.

    python tools/fit_regions.py BSDS500            # the folder with images/ and groundTruth/
    python tools/fit_regions.py BSDS500 --folds 2  # cross-validate instead, and write nothing

The merge model learns from the pairs that it meets while merging, so fitting and merging
alternate. Validation and test images are never read.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.optimize import minimize
from scipy.special import expit

from huecut.evaluation.scores import Overlaps, count_overlaps, region_scores
from huecut.io.read import read_image
from huecut.io.truth import read_truth
from huecut.regions.context import with_context
from huecut.regions.features import pair_features
from huecut.regions.graphs import join
from huecut.regions.measuring import superpixel_graph
from huecut.regions.merging import Tree, merge_regions
from huecut.regions.odds import FITTED_PATH, Quadratic
from huecut.regions.pyramid import Level
from huecut.regions.region_graph import HISTOGRAMS, RegionGraph
from huecut.runtime.jit import frozen

# Each photo is seen in these views: (scale, mirrored, share of each side kept).
VIEWS = ((1, False, 1), (1, True, 0.85), (0.7, True, 1), (0.5, False, 1), (1.15, True, 0.95))
ROUNDS = 3
BOUNDARY_PENALTY, MERGE_PENALTY = 0.005, 0.015
# About this share of the superpixels' borders is learnt from, and of pairs worth 1% of the image.
BOUNDARY_SHARE, MERGE_SHARE = 0.08, 0.15
CUTS = np.arange(-1.3, 0.01, 0.1)


class View(NamedTuple):
    photo: int
    graph: RegionGraph
    overlaps: list[Overlaps]  # of the superpixels with each annotation


class Examples(NamedTuple):
    features: np.ndarray  # (m, features)
    differ: np.ndarray  # (m,) how surely people put the two regions in different segments
    weights: np.ndarray


def views_of(photo: int, rgb: np.ndarray, truths: list[np.ndarray]) -> Iterator[View]:
    rng = np.random.default_rng(photo)
    for scale, mirrored, kept in VIEWS:
        height, width = (round(kept * side) for side in rgb.shape[:2])
        top, left = rng.integers(rgb.shape[0] - height + 1), rng.integers(rgb.shape[1] - width + 1)
        size, box = (
            (round(scale * width), round(scale * height)),
            (left, top, left + width, top + height),
        )
        pictures = [Image.fromarray(rgb).resize(size, Image.Resampling.LANCZOS, box)]
        pictures += [
            Image.fromarray(t.astype(np.int32)).resize(size, Image.Resampling.NEAREST, box)
            for t in truths
        ]
        pixels, *seen = (np.asarray(picture)[:, :: -1 if mirrored else 1] for picture in pictures)
        labels, graph = superpixel_graph(Level(frozen(pixels), None))
        yield View(photo, graph, [count_overlaps(labels, truth) for truth in seen])


def truth_columns(view: View) -> np.ndarray:
    """(superpixels, segments of all annotations) shared pixels; merging adds its rows up."""
    tables = []
    for found, true, pixels in view.overlaps:
        tables.append(np.zeros((len(view.graph.regions), true.max() + 1), np.float32))
        tables[-1][found, true] = pixels
    return np.hstack(tables)


def examples(
    graph: RegionGraph,
    features: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> Examples:
    """Pairs drawn with their `weights` as chances, and weighted so that the draw biases nothing."""
    drawn = np.flatnonzero(rng.random(len(weights)) < weights)
    shares = truth[graph.pairs[drawn]]
    shares /= shares.sum(axis=2, keepdims=True)
    differ = 1 - np.sqrt(shares[:, 0] * shares[:, 1]).sum(axis=1)
    return Examples(features.T[drawn], differ, np.maximum(weights[drawn], 1))


def fit_quadratic(parts: list[Examples], penalty: float) -> Quadratic:
    """Logistic regression on all products of features, with a ridge in partly whitened axes."""
    features, differ, weights = (np.concatenate(each) for each in zip(*parts, strict=True))
    weights = (weights / weights.sum()).astype(np.float32)
    low, high = np.quantile(features[::7], [0.0005, 0.9995], axis=0).round(3).astype(np.float32)
    scaled = (np.clip(features, low, high) - (low + high) / 2) * (2 / (high - low))
    mean = weights @ scaled
    scaled -= mean
    covariance = (scaled * weights[:, None]).T @ scaled
    spread = np.sqrt(np.diag(covariance))
    variances, axes = np.linalg.eigh(covariance / np.outer(spread, spread))
    basis = np.zeros((len(mean) + 1,) * 2, np.float32)
    basis[1:, 1:] = axes / spread[:, None] / np.sqrt(variances + 0.3)
    basis[0] = 3, *-mean @ basis[1:, 1:]
    points = np.column_stack([np.full(len(scaled), 3, np.float32), scaled @ basis[1:, 1:]])
    ridge = np.full(basis.shape, penalty)
    ridge[0] = ridge[:, 0] = penalty / 10
    ridge[0, 0] = 0

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        form = flat.reshape(basis.shape)
        odds = np.einsum("ij,ij->i", points @ form.astype(np.float32), points)
        loss = weights.astype(float) @ (np.logaddexp(0, odds) - differ * odds)
        slope = (points * (weights * (expit(odds) - differ))[:, None]).T @ points
        return loss + (ridge * form**2).sum(), (slope + 2 * ridge * form).ravel()

    found = minimize(objective, np.zeros(basis.size), jac=True, method="L-BFGS-B", tol=2e-6)
    form = basis @ found.x.reshape(basis.shape) @ basis.T
    return Quadratic.of(low, high, (np.tril(form + form.T, -1) + np.diag(np.diag(form))).round(3))


def fit_boundary(views: list[View], rng: np.random.Generator) -> Quadratic:
    parts = []
    for view in views:
        graph, features = view.graph, pair_features(view.graph, np.asarray)
        weights = BOUNDARY_SHARE * graph.lengths / graph.lengths.mean()
        parts.append(examples(graph, features, truth_columns(view), weights, rng))
    return fit_quadratic(parts, BOUNDARY_PENALTY)


def pairs_met(
    view: View, model: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> list[Examples]:
    """Merge a view with `model`, and draw from the pairs on the way, by the area at stake."""
    parts = []

    def cost(graph: RegionGraph) -> np.ndarray:
        features, areas = pair_features(graph, np.asarray), graph.regions[graph.pairs, 0]
        weights = MERGE_SHARE * (100 * areas.prod(axis=1) / areas.sum(axis=1)) ** 0.75
        parts.append(examples(graph, features, graph.regions[:, HISTOGRAMS[-1] :], weights, rng))
        return model(features)

    regions = np.hstack([view.graph.regions, truth_columns(view)])
    merge_regions(view.graph._replace(regions=regions), cost)
    return [Examples(*map(np.concatenate, zip(*parts, strict=True)))]


def in_context(views: list[View], boundary: Quadratic) -> list[View]:
    return [
        v._replace(graph=with_context(v.graph, pair_features(v.graph, boundary))) for v in views
    ]


def fit_models(views: list[View]) -> tuple[Quadratic, Quadratic]:
    rng = np.random.default_rng(0)
    boundary = fit_boundary(views, rng)
    views = in_context(views, boundary)
    first = [
        p for v in views[::3] for p in pairs_met(v, lambda f: boundary(f[: len(boundary.low)]), rng)
    ]
    merge, parts = fit_quadratic(first, 3 * MERGE_PENALTY), []
    for _ in range(ROUNDS - 1):
        parts += [part for view in views for part in pairs_met(view, merge, rng)]
        merge = fit_quadratic(parts, MERGE_PENALTY)
    return boundary, merge


def scores_at_cuts(view: View, tree: Tree) -> np.ndarray:
    """(cuts, 3) covering, PRI and VI."""
    steps = np.searchsorted(tree.heights, CUTS, "right")
    scores = {}
    for step in set(steps):
        groups = join(tree.merges[:step], len(view.graph.regions))[0]
        scores[step] = region_scores([each.relabelled(groups) for each in view.overlaps])
    return np.array([scores[step] for step in steps])


def score_views(views: list[View], boundary: Quadratic, merge: Quadratic) -> np.ndarray:
    """(photos, VIEWS, cuts, 3)."""
    tables = [
        scores_at_cuts(view, merge_regions(view.graph, lambda graph: pair_features(graph, merge)))
        for view in in_context(views, boundary)
    ]
    return np.reshape(tables, (-1, len(VIEWS), len(CUTS), 3))


def best_cut(scores: np.ndarray) -> float:
    """The top of a parabola through the mean covering, which is steadier than its maximum."""
    curve, slope, _ = np.polyfit(CUTS, scores[..., 0].mean(axis=(0, 1)), 2)
    cut = float(np.clip(-slope / (2 * curve), CUTS[0], CUTS[-1]))
    for view, table in zip(VIEWS, scores.mean(axis=0), strict=True):
        found = [np.interp(cut, CUTS, column) for column in table.T]
        print(f"{view}: covering {{:.4f}}, PRI {{:.4f}}, VI {{:.3f}} at {cut:.2f}".format(*found))
    return round(cut, 2)


def as_json(model: Quadratic) -> str:
    def numbers(values: np.ndarray) -> str:
        return json.dumps(values.astype(float).round(3).tolist(), separators=(",", ":"))

    rows = ",\n".join(numbers(model.weights[i, : i + 1]) for i in range(len(model.low) + 1))
    return f'{{\n"low":{numbers(model.low)},\n"high":{numbers(model.high)},\n"weights":[\n{rows}]}}'


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, default=1)
    arguments = parser.parse_args()
    views = []
    for photo, path in enumerate(sorted((arguments.data / "images/train").glob("*.jpg"))):
        truths = read_truth(arguments.data / "groundTruth/train" / f"{path.stem}.mat")
        views += views_of(photo, read_image(path).pixels, truths)
    if not views:
        parser.error(f"{arguments.data} has no images/train/*.jpg")

    if (folds := arguments.folds) > 1:
        scores = []
        for fold in range(folds):
            models = fit_models([view for view in views if view.photo % folds != fold])
            scores.append(score_views([v for v in views if v.photo % folds == fold], *models))
        best_cut(np.concatenate(scores))
        return
    boundary, merge = fit_models(views)
    cut = best_cut(score_views(views, boundary, merge))
    FITTED_PATH.write_text(
        f'{{"fitted_on":"the 200 training images of BSDS500",\n"cut":{cut},\n'
        f'"boundary":{as_json(boundary)},\n"merge":{as_json(merge)}}}\n'
    )


if __name__ == "__main__":
    main()
