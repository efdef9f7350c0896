"""How well a taught model labels examples that it did not learn from."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from huecut.errors import HuecutError
from huecut.models.classifier import Classifier
from huecut.models.taught.examples import Examples
from huecut.models.taught.learning import learn, one_blas_thread
from huecut.models.taught.predictor import TaughtPredictor

_FOLDS = 3


@dataclass(frozen=True)
class ClassCheck:
    """One class's scores on held-out examples, each from 0 to 1.

    Attributes
    ----------
    label, name
        The class's, as they are in the model.
    marks
        What it was marked with: numbers, or colours such as "#ff0000".
    pixels, images
        How many pixels were marked, and in how many images.
    recall
        The share of its marked pixels that were given this class.
    precision
        The share of the marked pixels given this class that were marked so.
    iou
        Intersection over union, which is below both.

    The scores are None where so little is marked that none of it can be held out.
    """

    label: int
    name: str
    marks: tuple[str, ...]
    pixels: int
    images: int
    recall: float | None
    precision: float | None
    iou: float | None


def cross_validate(model: Classifier) -> list[ClassCheck]:
    """Score each class of a newly taught model on examples that it did not learn from.

    The model is learnt again three times, each time without a third of the marks, and tried on
    those. Whole images are held out for a class that is marked in several. For one that is marked
    in one image, parts of that image are, which says less about other images.

    Parameters
    ----------
    model
        From `teach`, perhaps edited since. A saved model does not keep its examples.

    Returns
    -------
    list of ClassCheck
        In order of label. Mark more of a class whose `recall` is low. Where `precision` is low,
        mark more of what is taken for it.

    Examples
    --------
    >>> import huecut, numpy as np
    >>> image = np.full((40, 40, 3), (40, 160, 60), np.uint8)
    >>> image[20:] = 120, 80, 50
    >>> model = huecut.teach(image, truth=image[..., 0] == 120)
    >>> [round(each.iou) for each in huecut.cross_validate(model)]
    [1, 1]
    """
    predictor = model.predictor
    if not isinstance(predictor, TaughtPredictor) or predictor.examples is None:
        raise HuecutError(
            "only a model that teach has just made holds examples to check it on; "
            "evaluate scores any model against masks"
        )
    examples, table = predictor.examples, model.legend.cluster_labels
    folds, found = _folds(examples), np.full(len(examples), -1)
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        rule = learn(examples[~held], predictor.rule.mixing, predictor.light == "varying")
        with one_blas_thread():
            found[held] = table[rule.clusters_of(examples.features[held])]
    wanted, tried = table[examples.values], examples.pixels * (folds >= 0)

    def check(label: int, name: str) -> ClassCheck:
        own, given = wanted == label, found == label
        marks = tuple(compress(predictor.marks, table == label))
        pixels, images = round(examples.pixels[own].sum()), len(np.unique(examples.images[own]))
        wholes = [float(tried[rows].sum()) for rows in (own, given, own | given)]
        right = float(tried[own & given].sum())
        scores = [(right / whole if whole else 0.0) if wholes[0] else None for whole in wholes]
        return ClassCheck(label, name, marks, pixels, images, *scores)

    return [check(label, name) for label, name in enumerate(model.names, 1)]


def _folds(examples: Examples) -> np.ndarray:
    """Each example's fold, such that no fold holds all of a cluster; -1 if it cannot have one."""
    by_image = np.unique(examples.images, return_inverse=True)[1] % _FOLDS
    folds = by_image.copy()
    for cluster in np.unique(examples.values):
        rows = np.flatnonzero(examples.values == cluster)
        if np.ptp(by_image[rows]) == 0:
            places = examples.places[rows]
            along = np.lexsort([places[:, np.ptp(places, axis=0).argmax()], examples.images[rows]])
            folds[rows[along]] = np.arange(len(rows)) * _FOLDS // len(rows) if len(rows) > 1 else -1
    return folds
