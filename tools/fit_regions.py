"""Fit the constants of `segment` on BSDS500's 200 training images, and write fitted.json.

    python -m tools.fit_regions DATA            # the folder that holds bsds500/
    python -m tools.fit_regions DATA --folds 2  # cross-validate instead, and write nothing

Each edge classifier is fitted on what those before it produce. One that prices merges learns from
the pairs that it meets, so fitting and merging alternate. Only training images are read.
"""

import argparse
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from huecut.connectivity.graphs import add_rows, join
from huecut.evaluation.scores import Overlaps, count_overlaps, region_scores
from huecut.regions.edges.classifier import FITTED_PATH, EdgeClassifier, Fitted
from huecut.regions.edges.features import feature_names, pair_features
from huecut.regions.edges.measuring import superpixel_graph
from huecut.regions.edges.region_graph import AREA, RegionGraph, X, Y
from huecut.regions.edges.setting import with_setting
from huecut.regions.hierarchy import stages
from huecut.regions.hierarchy.merging import Merger
from huecut.regions.superpixels.pyramid import PyramidLevel
from huecut.runtime.jit import frozen
from tools.edge_regression import Examples, as_json, fit_classifier, joined
from tools.region_views import ORDINARY, OTHERS_WEIGHT, training_photos, view_makers

# The ridge on products of features, and about what share of the borders is learnt from.
LOCAL, FINE, COARSE = (0.004, 0.12), (0.01, 0.12), (0.03, 0.4)
LATE_PENALTY, WOBBLE = 0.06, 1.1
MERGE_SHARE = 0.3  # of the pairs that are worth 1% of the image
CUTS = np.linspace(-1, 0.2, 7)


class View(NamedTuple):
    photo: int
    kind: str
    graph: RegionGraph
    overlaps: list[Overlaps]  # of the graph's regions with each annotation

    @property
    def weight(self) -> float:
        return 1 if self.kind in ORDINARY else OTHERS_WEIGHT

    def truth(self) -> np.ndarray:
        """(regions, segments of all annotations) shared pixels."""
        tables = []
        for found, true, pixels in self.overlaps:
            tables.append(np.zeros((len(self.graph.regions), true.max() + 1), np.float32))
            tables[-1][found, true] = pixels
        return np.hstack(tables)

    def merged(self, merger: Merger) -> View:
        overlaps = [each.relabelled(merger.groups) for each in self.overlaps]
        return self._replace(graph=merger.graph, overlaps=overlaps)


def load_views(data: Path) -> list[View]:
    photos = training_photos(data)
    views, makers = [], view_makers(photos)
    for (index, photo), (kind, make) in product(enumerate(photos), makers.items()):
        rgb, truths = make(photo)
        labels, graph = superpixel_graph(PyramidLevel(frozen(rgb), None))
        views.append(View(index, kind, graph, [count_overlaps(labels, truth) for truth in truths]))
    return [view for view in views if len(view.graph.pairs)]


def disagreement(tables: np.ndarray) -> np.ndarray:
    """Of (pairs, 2, segments) shared pixels: 1 less the overlap of the two sides' segments."""
    shares = tables / tables.sum(axis=2, keepdims=True)
    return 1 - np.sqrt(shares[:, 0] * shares[:, 1]).sum(axis=1)


def information(tables: np.ndarray) -> np.ndarray:
    """How much of a pixel's side its segment tells. Under a half, merging lowers VI."""
    shares = tables / tables.sum(axis=(1, 2), keepdims=True, dtype=float)
    sides, segments = (entr(shares.sum(axis=axis)).sum(axis=1) for axis in (2, 1))
    return np.clip((sides + segments - entr(shares).sum(axis=(1, 2))) / sides, 0, 1)


def drawn(chances: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs drawn by their chances, and weights with which the draw biases nothing."""
    chosen = np.flatnonzero(rng.random(len(chances)) < chances)
    return chosen, np.maximum(chances[chosen], 1)


def fit_borders(views: list[View], penalty: float, share: float) -> EdgeClassifier:
    """A classifier of the views' borders as they are, each counting by its length."""
    parts, rng = [], np.random.default_rng(0)
    for view in views:
        graph = view.graph
        chosen, weights = drawn(view.weight * share * graph.lengths / graph.lengths.mean(), rng)
        differ = disagreement(view.truth()[graph.pairs[chosen]])
        parts.append(Examples(pair_features(graph)[chosen], differ, weights))
    return fit_classifier(parts, feature_names(views[0].graph), penalty)


def pairs_met(
    view: View,
    describe: Callable[[RegionGraph], np.ndarray],
    price: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
    until: int = 0,
) -> list[Examples]:
    """Merge a view, and draw from the pairs on the way, by the area at stake."""
    parts, merger, truth = [], Merger(view.graph), view.truth()

    def cost(graph: RegionGraph) -> np.ndarray:
        features, areas = describe(graph), graph.regions[graph.pairs, 0]
        stakes = (100 * areas.prod(axis=1) / areas.sum(axis=1)) ** 0.75
        chosen, weights = drawn(view.weight * MERGE_SHARE * stakes, rng)
        tables = add_rows(truth, merger.groups, len(graph.regions))[graph.pairs[chosen]]
        parts.append(Examples(features[chosen], information(tables).astype(np.float32), weights))
        return price(features)

    merger.merge(cost, until)
    return [joined(parts)] if parts else []


def fit_early(views: list[View]) -> EdgeClassifier:
    rng, parts = np.random.default_rng(0), []
    for view in views[::5]:
        bare = view._replace(graph=stages.bare(view.graph))
        guess = np.float32([2, 0.5])
        parts += pairs_met(bare, stages.early_features, guess.__rmatmul__, rng, stages.LATE_PAIRS)
    return fit_classifier(parts, stages.EARLY_FEATURES, None)


def late_features(graph: RegionGraph) -> np.ndarray:
    return pair_features(with_setting(graph))


def wobbles(graphs: list[RegionGraph], late: EdgeClassifier) -> tuple[np.ndarray, np.ndarray]:
    """How the features of the last pairs to merge differ between a photo and its copy, and the
    area at stake in each pair that both have."""
    ends = []
    for graph in graphs:
        (merger := Merger(graph)).merge(lambda now: late(late_features(now)))
        tree = merger.tree()
        merges = tree.merges[: np.searchsorted(tree.heights, CUTS[0])]
        ends.append(graph.contracted(*join(merges, len(graph.regions))[:2]))
    (areas, x, y), (others, u, v) = (end.regions[:, [AREA, X, Y]].T for end in ends)
    moves = np.hypot(
        np.subtract.outer(x / areas, u / others), np.subtract.outer(y / areas, v / others)
    )
    misfits = moves / areas[:, None] ** 0.5 + abs(np.log(areas[:, None] / others))
    twins = np.sort(np.where(misfits.min(axis=1) < 0.25, misfits.argmin(axis=1), -1)[ends[0].pairs])
    rows, twin_rows = np.nonzero((twins[:, None] == ends[1].pairs).all(axis=2))
    one, other = late_features(ends[0])[rows], late_features(ends[1])[twin_rows]
    return one - other, (late(one) < 1 + CUTS.mean()) / (1 / areas[ends[0].pairs[rows]]).sum(axis=1)


def fit_late(views: list[View], coarse: EdgeClassifier) -> EdgeClassifier:
    """The examples are shaken as a copy would shake them, so that steady features count most."""
    rng, names = np.random.default_rng(0), feature_names(with_setting(views[0].graph))

    def examples(views: list[View], known: EdgeClassifier) -> list[Examples]:
        def price(features: np.ndarray) -> np.ndarray:
            return known(features[:, : len(known.names)])

        return [part for view in views for part in pairs_met(view, late_features, price, rng)]

    first = fit_classifier(examples(views[::5], coarse), names, 3 * LATE_PENALTY)
    photos = {view.photo: view.graph for view in views if view.kind == "as it is"}
    found = [wobbles([photos[v.photo], v.graph], first) for v in views if v.kind == "copy"]
    changes, stakes = map(np.concatenate, zip(*found, strict=True))
    changes, chances = WOBBLE * np.vstack([changes, -changes]), np.tile(stakes.astype(float), 2)
    met = joined(examples(views, first))
    met.features[:] += rng.choice(changes, len(met.features), p=chances / chances.sum())
    return fit_classifier([met], names, LATE_PENALTY)


def fit_all(views: list[View]) -> Fitted:
    def each(step: Callable[..., RegionGraph], classifier: EdgeClassifier) -> list[View]:
        return [view._replace(graph=step(view.graph, classifier)) for view in views]

    views = each(stages.in_fine_context, local := fit_borders(views, *LOCAL))
    views = each(stages.judged, fine := fit_borders(views, *FINE))
    early = fit_early(views)
    views = [view.merged(stages.merged_early(view.graph, early)) for view in views]
    views = each(stages.in_coarse_context, coarse := fit_borders(views, *COARSE))
    return Fitted(local, fine, early, coarse, fit_late(views, coarse), 0.0)


def scores_at_cuts(view: View, fitted: Fitted) -> np.ndarray:
    """(cuts, 3) covering, PRI and VI."""
    tree = stages.merge_superpixels(view.graph, fitted)[0]
    steps = np.searchsorted(tree.heights, CUTS, "right")
    scores = {}
    for step in set(steps):
        groups = join(tree.merges[:step], len(view.graph.regions))[0]
        scores[step] = region_scores([each.relabelled(groups) for each in view.overlaps])
    return np.array([scores[step] for step in steps])


def best_cut(views: list[View], tables: list[np.ndarray]) -> float:
    """The top of a parabola, which is steadier than a maximum, through the sum of the three
    scores. Each is in units of its spread among the photos."""
    scores, kinds = np.array(tables), np.array([view.kind for view in views])
    ordinary = scores[np.isin(kinds, ORDINARY)]
    merits = ordinary.mean(axis=0) / ordinary.std(axis=(0, 1)) @ (1, 1, -1)
    curve, slope, _ = np.polyfit(CUTS, merits, 2)
    cut = round(float(np.clip(-slope / (2 * curve), CUTS[0], CUTS[-1])), 2)
    for kind in dict.fromkeys(kinds):
        covering, pri, vi = (np.interp(cut, CUTS, c) for c in scores[kinds == kind].mean(axis=0).T)
        print(f"{kind}: covering {covering:.3f}, PRI {pri:.3f}, VI {vi:.2f} at {cut}")
    return cut


def write(fitted: Fitted) -> None:
    *classifiers, (_, cut) = fitted._asdict().items()
    entries = "".join(f',\n"{name}":{as_json(classifier)}' for name, classifier in classifiers)
    text = f'{{"fitted_on":"the 200 training images of BSDS500",\n"cut":{cut}{entries}}}\n'
    FITTED_PATH.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, default=1)
    arguments = parser.parse_args()
    views = load_views(arguments.data)
    if not views:
        parser.error(f"{arguments.data} has no bsds500/images/train/*.jpg")

    if (folds := arguments.folds) > 1:
        views.sort(key=lambda view: view.photo % folds)
        tables = []
        for fold in range(folds):
            fitted = fit_all([view for view in views if view.photo % folds != fold])
            tables += [scores_at_cuts(view, fitted) for view in views if view.photo % folds == fold]
        best_cut(views, tables)
        return
    fitted = fit_all(views)
    write(fitted._replace(cut=best_cut(views, [scores_at_cuts(view, fitted) for view in views])))


if __name__ == "__main__":
    main()
