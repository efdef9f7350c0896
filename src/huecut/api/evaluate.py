"""`evaluate`: score huecut's methods, or any tool's label images, against ground truth."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from huecut.api.model import Model, load_model
from huecut.clustering.methods import METHODS
from huecut.errors import HuecutError, check_choice, check_integer
from huecut.evaluation.scores import (
    Overlaps,
    RegionScores,
    Scores,
    best_levels,
    count_overlaps,
    pool,
    region_scores,
    score_overlaps,
)
from huecut.io.read.images import read_label_image
from huecut.io.read.source import naming
from huecut.io.read.truth import TRUTH_SUFFIXES, Listing, read_truth, truth_beside
from huecut.runtime.threads import parallel_map

FilePath = str | PathLike[str]
_DETAILS = tuple(step / 50 for step in range(1, 50))


@dataclass(frozen=True)
class Evaluation:
    """What `huecut.evaluate` returns.

    A level is one number of regions or classes, or one `detail`. Each of the best scores is the
    best of its own kind, so they may come from different levels.

    Attributes
    ----------
    scores : Scores
        Of the results as they were asked for, over all the images.
    best_over_set : RegionScores
        With the one level that is best for all the images, known as ODS.
    best_per_image : RegionScores
        With each image's own best level, known as OIS.
    best_levels : dict of str to str
        For each score of `best_over_set`, the level that gave it.
    images : dict of str to Scores
        Each image's scores, by its file's name.
    unscored : int
        How many files of ground truth had no image.
    """

    scores: Scores
    best_over_set: RegionScores
    best_per_image: RegionScores
    best_levels: dict[str, str]
    images: dict[str, Scores]
    unscored: int


class _Scored(NamedTuple):
    scores: Scores
    levels: Sequence[RegionScores]


def evaluate(
    images: FilePath | Iterable[FilePath] | None = None,
    *,
    truth: FilePath | None = None,
    labels: FilePath | Sequence[FilePath] | None = None,
    method: str = "segment",
    model: Model | FilePath | None = None,
    levels: Iterable[int] | None = None,
    **options: Any,
) -> Evaluation:
    """Score a method or model on `images`, or the label images in `labels`, against `truth`.

    Parameters
    ----------
    images : path or iterable of paths, optional
        The files or folders to label. Give either these or `labels`.
    truth : path, optional
        A folder of mask images or of BSDS500 .mat files, named like the images. It may be the
        images' own folder. By default it is the groundTruth/ or masks/ beside the images/ folder.
    labels : path or sequence of paths, optional
        A folder of label images from any tool. Further folders are other levels of the same tool.
    method : str
        "segment", or a method of `cluster`.
    model : Model or path, optional
        A fitted or taught model to score, in place of a method.
    levels : iterable of int, optional
        Numbers of regions or classes to try for the best scores. By default, "segment" tries its
        range of `detail`, and other methods try nothing more.
    **options
        Those of `segment`, `cluster` or `Model.apply`.

    Returns
    -------
    Evaluation
        The scores of the whole set, of each image, and of the best levels.

    Examples
    --------
    >>> from PIL import Image
    >>> flag = np.full((2, 4, 3), 255, np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> Image.fromarray(flag).save("flag.png")
    >>> Image.fromarray(flag[..., 1]).save("truth.png")
    >>> huecut.evaluate("flag.png", truth="truth.png", method="auto").scores.mean_iou
    1.0
    """
    if (images is None) == (labels is None):
        raise HuecutError("give either images to label, or labels to score")
    scorer: Callable[[Path, list[np.ndarray]], _Scored]
    if images is not None:
        check_choice("method", method, ["segment", *METHODS])
        counts = None if levels is None else [check_integer("levels", n, 1) for n in levels]
        paths = [images] if isinstance(images, str | PathLike) else list(images)
        if not paths:
            raise HuecutError("images is empty")
        sources = [Listing(Path(path), labels=False) for path in paths]
        if model is not None:
            if method != "segment" or levels is not None:
                raise HuecutError("a model's classes are settled, so no method or levels apply")
            model = model if isinstance(model, Model) else load_model(model)
            scorer, names = partial(_score_model, model.with_options(**options)), []
        elif method == "segment":
            scorer = partial(_score_regions, counts, options)
            names = [f"detail={d}" for d in _DETAILS]
            names = names if counts is None else [f"n_regions={n}" for n in counts]
        else:
            scorer = partial(_score_classes, counts, options | {"method": method})
            names = [f"n_classes={n}" for n in counts or ()]
    else:
        if truth is None:
            raise HuecutError("labels need truth to be scored against")
        if options or levels is not None or model is not None or method != "segment":
            raise HuecutError("labels are scored as they are: drop the method and its options")
        folders = [labels] if isinstance(labels, str | PathLike) else list(labels or ())
        if not folders:
            raise HuecutError("labels is empty")
        first, *others = (Listing(Path(folder)) for folder in folders)
        sources, scorer = [first], partial(_score_files, first.root, others)
        names = [str(other.path) for other in others]

    pairs, unscored = _pair(sources, truth, are_images=images is not None)
    scored = parallel_map(lambda pair: scorer(pair[0], read_truth(pair[1])), pairs.values())
    table = np.array([[each.scores[:3], *each.levels] for each in scored])
    over_set, chosen, per_image = best_levels(table, [each.scores.annotated for each in scored])
    names = ["as asked", *names]
    return Evaluation(
        scores=pool(each.scores for each in scored),
        best_over_set=over_set,
        best_per_image=per_image,
        best_levels={kind: names[i] for kind, i in zip(RegionScores._fields, chosen, strict=True)},
        images={name: each.scores for name, each in zip(pairs, scored, strict=True)},
        unscored=unscored,
    )


def _pair(
    sources: list[Listing], truth: FilePath | None, are_images: bool
) -> tuple[dict[str, tuple[Path, Path]], int]:
    """Each file and its truth, by the file's name; and how many files of truth are left over."""
    listed = cache(lambda folder: Listing(folder, TRUTH_SUFFIXES))
    sorted_out = cache(lambda folder: listed(folder).images_and_truth())
    pairs, spare = {}, set()
    for source in sources:
        folder = Path(truth or truth_beside(source.path))
        known, (images, truths) = listed(folder), sorted_out(folder)
        paths = {file: (source.root / file).resolve() for file in source.files}
        is_mixed = are_images and any(path in images for path in paths.values())
        spare |= truths if is_mixed else truths | images
        for file, path in paths.items():
            name = (file if len(sources) == 1 else source.root / file).as_posix()
            if known.path.is_file() and source.path.is_file() and len(sources) == 1:
                pairs[name] = source.path, known.path
            elif not (are_images and path in truths):
                pairs[name] = source.root / file, known.match(file, path if are_images else None)
    if not pairs:
        raise HuecutError(f"{sources[0].path}: it holds only ground truth, and no image to label")
    return pairs, len(spare - {known.resolve() for _, known in pairs.values()})


def _overlaps(path: Path, labels: np.ndarray, truths: list[np.ndarray]) -> list[Overlaps]:
    with naming(str(path)):
        return [count_overlaps(labels, truth) for truth in truths]


def _score_all(path: Path, images: Iterator[np.ndarray], truths: list[np.ndarray]) -> _Scored:
    scores = score_overlaps(_overlaps(path, next(images), truths))
    return _Scored(scores, [region_scores(_overlaps(path, other, truths)) for other in images])


def _score_files(
    root: Path, others: list[Listing], file: Path, truths: list[np.ndarray]
) -> _Scored:
    paths = [file, *(other.match(file.relative_to(root)) for other in others)]
    return _score_all(file, map(read_label_image, paths), truths)


def _score_model(model: Model, file: Path, truths: list[np.ndarray]) -> _Scored:
    return _score_all(file, iter([model.apply(file).labels]), truths)


def _score_classes(
    counts: list[int] | None, options: dict[str, Any], file: Path, truths: list[np.ndarray]
) -> _Scored:
    from huecut.api.cluster import cluster

    settings = [options, *(options | {"n_classes": count} for count in counts or ())]
    return _score_all(file, (cluster(file, **s).labels for s in settings), truths)


def _score_regions(
    counts: list[int] | None, options: dict[str, Any], file: Path, truths: list[np.ndarray]
) -> _Scored:
    from huecut.api.segment import segment

    result = segment(file, **options)
    hierarchy = result.hierarchy
    leaves = _overlaps(file, hierarchy.leaf_image(), truths)
    has_left_out = not result.labels.all()

    @cache
    def overlaps_at(count: int) -> list[Overlaps]:
        groups = hierarchy.groups(min(max(count, hierarchy.fewest), hierarchy.most))
        table = np.append(0, groups + 1) if has_left_out else groups
        return [each.relabelled(table) for each in leaves]

    counts = [hierarchy.count_at(detail) for detail in _DETAILS] if counts is None else counts
    by_count = {count: region_scores(overlaps_at(count)) for count in set(counts)}
    return _Scored(score_overlaps(overlaps_at(len(result.areas))), [by_count[n] for n in counts])
