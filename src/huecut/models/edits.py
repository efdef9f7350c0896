"""Merging, excluding and splitting classes. Each gives a new model, numbered afresh by area."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from huecut.clustering import edits
from huecut.clustering.assignment import Clustering
from huecut.color.spaces import to_space
from huecut.errors import HuecutError, check_integer
from huecut.models.classifier import Classifier
from huecut.models.legend import Class, Legend
from huecut.models.predictor import ColorPredictor
from huecut.models.settings import MOST_CLASSES


def merge[M: Classifier](model: M, classes: Iterable[Class], name: str | None) -> M:
    labels, names = model.legend.labels_of(classes), model.legend.given_names
    if len(labels) < 2:
        raise HuecutError("merging needs at least two different classes")
    inherited = [names.pop(label) for label in labels if label in names]
    if name is not None or inherited:
        names[labels[0]] = inherited[0] if name is None else name
    return _relabelled(model, labels, labels[0], names)


def exclude[M: Classifier](model: M, classes: Class | Iterable[Class]) -> M:
    labels = model.legend.labels_of(classes)
    if len(labels) == len(model.names):
        raise HuecutError("excluding every class would leave nothing to measure")
    return _relabelled(model, labels, 0, model.legend.given_names)


def _relabelled[M: Classifier](model: M, labels: list[int], new: int, names: dict[int, str]) -> M:
    old = model.legend.cluster_labels
    groups = np.where(np.isin(old, labels), new, old)
    return replace(model, legend=Legend.by_area(groups, model.sample, names))


def split[M: Classifier](model: M, cls: Class, into: int) -> M:
    legend, sample, predictor = model.legend, model.sample, model.predictor
    if not isinstance(predictor, ColorPredictor):
        raise HuecutError(
            "a taught class cannot be split by colour: mark its parts, and teach again"
        )
    label, names = legend.label_of(cls), legend.given_names
    cuts = check_integer("into", into, 2, MOST_CLASSES - len(legend) + 1) - 1
    # The other classes' clusters are not merged, as drift is measured cluster by cluster.
    inside = legend.cluster_labels == label
    owners = np.where(inside, inside.argmax(), np.arange(len(inside)))
    owners, groups = np.unique(owners, return_inverse=True)
    points, weights = to_space(sample.colors, predictor.space), np.maximum(sample.weights, 1e-6)
    before = Clustering(predictor.assignment, sample.clusters)
    rule, clusters = edits.split(before, groups, points, weights, cuts, int(groups[inside][0]))
    if len(rule.parents) < cuts:
        raise HuecutError(f"{model.names[label - 1]} has too few colours to split into {into}")
    labels = np.concatenate([legend.cluster_labels[owners], np.arange(cuts) + len(legend) + 1])
    if label in names:
        pieces, whole = np.array([label, *labels[-cuts:]]), names[label]
        areas = np.bincount(labels[clusters], weights)[pieces]
        for place, piece in enumerate(pieces[np.argsort(-areas, kind="stable")], 1):
            names[int(piece)] = f"{whole} {place}"
    sample, predictor = replace(sample, clusters=clusters), replace(predictor, assignment=rule)
    legend = Legend.by_area(labels, sample, names)
    return replace(model, predictor=predictor, legend=legend, sample=sample)
