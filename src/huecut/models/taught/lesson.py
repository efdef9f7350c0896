"""From marked images to a taught model."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from huecut.errors import HuecutError
from huecut.features.light import MOST_PLANES, choose_mixing
from huecut.io.read.marks import MOST_MARKS, Marks, comparable
from huecut.models.classifier import Classifier
from huecut.models.legend import Legend
from huecut.models.sample import ColorSample
from huecut.models.settings import Settings
from huecut.models.taught.augmentation import in_a_crop
from huecut.models.taught.examples import Examples, features_of, pick_examples
from huecut.models.taught.learning import EXAMPLES, learn, learn_for_any_light, one_blas_thread
from huecut.models.taught.predictor import TaughtPredictor
from huecut.raster import Raster

_FEWEST_PER_IMAGE = 200


class Marked(NamedTuple):
    image: int  # its place among the images
    raster: Raster
    marks: Marks
    are_strokes: bool


class Lesson(NamedTuple):
    """Examples whose values are in one code, whichever file they came from."""

    examples: Examples
    mixing: np.ndarray
    are_colors: bool

    def spelt(self, value: int) -> str:
        return f"#{value:06x}" if self.are_colors else str(value)


def gather(read: Callable[[], Iterable[Marked]], n_images: int) -> Lesson:
    """`read` gives the images one at a time. Those of many bands are read twice."""
    count = min(max(2 * EXAMPLES // max(1, n_images), _FEWEST_PER_IMAGE), EXAMPLES)

    def picked() -> Iterator[tuple[Marked, Examples]]:
        for each in read():
            if groups := _groups(each.marks, each.raster):
                examples = pick_examples(each.marks, groups, each.raster, count)
                images, flags = np.full(len(examples), each.image), examples.is_stroke
                yield each, replace(examples, images=images, is_stroke=flags & each.are_strokes)

    parts, codes, mixing = [], [], None
    for each, examples in picked():
        if mixing is None:
            needs_all = each.raster.bands > MOST_PLANES
            seen = Examples.joined([part for _, part in picked()]) if needs_all else examples
            with one_blas_thread():
                mixing = choose_mixing(seen.colors, seen.values)
        parts.append(replace(examples, features=features_of(examples, each.raster, mixing)))
        codes.append(each.marks.code(np.unique(examples.values)))
    if mixing is None:
        raise HuecutError(
            "nothing is marked, or only pixels that are left out (masked, transparent or ignored)"
        )
    common, are_colors = comparable(codes)
    for index, (part, code, values) in enumerate(zip(parts, codes, common, strict=True)):
        parts[index] = replace(part, values=values[code.values.searchsorted(part.values)])
    return Lesson(Examples.joined(parts), mixing, are_colors)


def _groups(marks: Marks, raster: Raster) -> list[np.ndarray]:
    """For each value, the flat indices of its pixels that count."""
    flags = [each for each in (marks.marked, raster.valid) if each is not None]
    places = np.flatnonzero(reduce(np.logical_and, flags)) if flags else None
    values = marks.values.ravel() if places is None else marks.values.ravel()[places]
    changes = np.append(True, values[1:] != values[:-1])[: len(values)]
    distinct = np.unique(values[changes])
    check_count(len(distinct))
    groups = [np.flatnonzero(values == value) for value in distinct]
    return groups if places is None else [places[group] for group in groups]


def check_count(classes: int) -> None:
    if classes > MOST_MARKS:
        raise HuecutError(
            f"the marks have {classes:,} different values, and at most {MOST_MARKS} classes can be "
            "taught: give each class one value, not each object, and save masks without loss"
        )


def taught_model[M: Classifier](
    kind: type[M],
    lesson: Lesson,
    values: np.ndarray,
    labels: np.ndarray,
    settings: Settings,
    light: str,
) -> M:
    """Each of the rising `values` becomes a cluster, with its entry in `labels`."""
    examples = replace(lesson.examples, values=values.searchsorted(lesson.examples.values))
    examples = _corrected(examples, lesson.mixing)
    if light == "steady":
        rule = learn(examples, lesson.mixing, 0)
    else:
        rule, variation = learn_for_any_light(examples, lesson.mixing)
        if variation < 1:
            light = "steady"
            logging.getLogger("huecut").warning(
                "Only brightness tells some classes apart, so the model needs steady light."
            )
    order = np.lexsort([*examples.colors.T >> 4, examples.values])
    weights = np.diff(np.rint(np.cumsum(examples.pixels[order])).astype(np.int64), prepend=0)
    sample = ColorSample(examples.colors[order], weights, examples.values[order].astype(np.int32))
    marks = tuple(map(lesson.spelt, values.tolist()))
    predictor = TaughtPredictor(rule, light, examples, marks)
    return kind(
        settings, predictor, Legend.as_given(labels, sample), predictor.known(sample.reduced())
    )


def _corrected(examples: Examples, mixing: np.ndarray) -> Examples:
    """Without those of a model's labels that strokes contradict, though they lie elsewhere."""
    if examples.is_stroke.all() or not examples.is_stroke.any():
        return examples
    rule = learn(examples, mixing, 0)
    with one_blas_thread():
        # Strokes avoid borders, so the rule leaves those to the model unless it cannot see them.
        found = rule.clusters_of(in_a_crop(examples.features.copy()))
    is_claimed = (found != examples.values) & np.isin(found, examples.values[examples.is_stroke])
    kept = examples.is_stroke | ~is_claimed
    return examples[kept | ~np.isin(examples.values, examples.values[kept])]
