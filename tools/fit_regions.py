"""Fit the constants of `segment` on BSDS500's 200 training images, and write fitted.json.

    python -m tools.fit_regions DATA            # the folder that holds bsds500/
    python -m tools.fit_regions DATA --folds 2  # cross-validate instead, and write nothing

The merge model learns from the pairs that it meets while merging, so fitting and merging
alternate. Validation and test images are never read.
"""

import argparse
import json
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from huecut.connectivity.graphs import join
from huecut.evaluation.scores import Overlaps, count_overlaps, region_scores
from huecut.io.read.images import read_image
from huecut.io.read.truth import read_truth
from huecut.regions.edges.classifier import FITTED_PATH, Quadratic
from huecut.regions.edges.context import with_context
from huecut.regions.edges.features import pair_features
from huecut.regions.edges.measuring import superpixel_graph
from huecut.regions.edges.region_graph import HISTOGRAMS, RegionGraph
from huecut.regions.hierarchy.merging import Tree, merge_regions
from huecut.regions.superpixels.pyramid import PyramidLevel
from huecut.runtime.jit import frozen
from tools.region_views import ORDINARY, OTHERS_WEIGHT, view_makers

ROUNDS = 3
BOUNDARY_PENALTY, MERGE_PENALTY = 0.004, 0.01
# About this share of the superpixels' borders is learnt from, and of pairs worth 1% of the image.
BOUNDARY_SHARE, MERGE_SHARE = 0.07, 0.28
CUTS = np.linspace(-1.1, 0.1, 7)


class View(NamedTuple):
    photo: int
    kind: str
    graph: RegionGraph
    overlaps: list[Overlaps]  # of the superpixels with each annotation

    @property
    def weight(self) -> float:
        return 1 if self.kind in ORDINARY else OTHERS_WEIGHT


class Examples(NamedTuple):
    features: np.ndarray  # (m, features)
    differ: np.ndarray  # (m,) how surely people put the two regions in different segments
    weights: np.ndarray


def load_views(data: Path) -> list[View]:
    photos = [
        (
            read_image(path).pixels,
            [
                truth.astype(np.int32)
                for truth in read_truth(data / f"groundTruth/train/{path.stem}.mat")
            ],
        )
        for path in sorted((data / "images/train").glob("*.jpg"))
    ]
    views, makers = [], view_makers(photos)
    for (index, photo), (kind, make) in product(enumerate(photos), makers.items()):
        rgb, truths = make(photo)
        labels, graph = superpixel_graph(PyramidLevel(frozen(rgb), None))
        views.append(View(index, kind, graph, [count_overlaps(labels, truth) for truth in truths]))
    return views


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


def joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def fit_quadratic(parts: list[Examples], penalty: float) -> Quadratic:
    """Logistic regression on all products of features, with a ridge in partly whitened axes."""
    features, differ, weights = joined(parts)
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
        weights = view.weight * BOUNDARY_SHARE * graph.lengths / graph.lengths.mean()
        parts.append(examples(graph, features, truth_columns(view), weights, rng))
    return fit_quadratic(parts, BOUNDARY_PENALTY)


def pairs_met(
    view: View, model: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> Examples:
    """Merge a view with `model`, and draw from the pairs on the way, by the area at stake."""
    parts = []

    def cost(graph: RegionGraph) -> np.ndarray:
        features, areas = pair_features(graph, np.asarray), graph.regions[graph.pairs, 0]
        weights = view.weight * MERGE_SHARE * (100 * areas.prod(axis=1) / areas.sum(axis=1)) ** 0.75
        parts.append(examples(graph, features, graph.regions[:, HISTOGRAMS[-1] :], weights, rng))
        return model(features)

    regions = np.hstack([view.graph.regions, truth_columns(view)])
    merge_regions(view.graph._replace(regions=regions), cost)
    return joined(parts)


def in_context(views: list[View], boundary: Quadratic) -> list[View]:
    return [
        v._replace(graph=with_context(v.graph, pair_features(v.graph, boundary))) for v in views
    ]


def fit_models(views: list[View]) -> tuple[Quadratic, Quadratic]:
    rng = np.random.default_rng(0)
    boundary = fit_boundary(views, rng)
    views = in_context(views, boundary)
    first = [pairs_met(v, lambda f: boundary(f[: len(boundary.low)]), rng) for v in views[::4]]
    merge, parts = fit_quadratic(first, 3 * MERGE_PENALTY), []
    for _ in range(ROUNDS - 1):
        parts += [pairs_met(view, merge, rng) for view in views]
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


def score_views(views: list[View], boundary: Quadratic, merge: Quadratic) -> list[np.ndarray]:
    return [
        scores_at_cuts(view, merge_regions(view.graph, lambda graph: pair_features(graph, merge)))
        for view in in_context(views, boundary)
    ]


def best_cut(views: list[View], tables: list[np.ndarray]) -> float:
    """The top of a parabola through the photos' covering, which is steadier than its maximum."""
    scores, kinds = np.array(tables), np.array([view.kind for view in views])
    curve, slope, _ = np.polyfit(CUTS, scores[np.isin(kinds, ORDINARY), :, 0].mean(axis=0), 2)
    cut = round(float(np.clip(-slope / (2 * curve), CUTS[0], CUTS[-1])), 2)
    for kind in dict.fromkeys(kinds):
        covering, pri, vi = (np.interp(cut, CUTS, c) for c in scores[kinds == kind].mean(axis=0).T)
        print(f"{kind}: covering {covering:.3f}, PRI {pri:.3f}, VI {vi:.2f} at {cut}")
    return cut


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
    views = load_views(arguments.data / "bsds500")
    if not views:
        parser.error(f"{arguments.data} has no bsds500/images/train/*.jpg")

    if (folds := arguments.folds) > 1:
        views.sort(key=lambda view: view.photo % folds)
        tables = []
        for fold in range(folds):
            models = fit_models([view for view in views if view.photo % folds != fold])
            tables += score_views([view for view in views if view.photo % folds == fold], *models)
        best_cut(views, tables)
        return
    boundary, merge = fit_models(views)
    cut = best_cut(views, score_views(views, boundary, merge))
    FITTED_PATH.write_text(
        f'{{"fitted_on":"the 200 training images of BSDS500",\n"cut":{cut},\n'
        f'"boundary":{as_json(boundary)},\n"merge":{as_json(merge)}}}\n'
    )


if __name__ == "__main__":
    main()
