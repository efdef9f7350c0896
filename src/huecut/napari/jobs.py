"""The work behind the panel's buttons. It runs off the window's thread, and touches no layer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import huecut
from huecut.napari.planes import Planes, Strokes


@dataclass(frozen=True)
class Found:
    """What a job found, ready to be shown."""

    kind: str  # "classes", "regions" or "objects"
    planes: Planes
    results: list[Any]  # huecut's own, one for each plane
    labels: np.ndarray
    table: pd.DataFrame  # a row for each label in each plane
    features: pd.DataFrame  # a row for each label, as napari shows them
    notes: list[str]
    model: huecut.Model | None


def find_classes(planes: Planes, n_classes: int | None, reading: dict[str, Any]) -> Found:
    if len(planes) > 1:
        return apply(planes, huecut.fit(planes, n_classes=n_classes, **reading), {})
    (plane,) = planes
    result = huecut.cluster(plane, n_classes=n_classes, **reading)
    if result.model is None:
        raise huecut.HuecutError(f"no pixel of {planes.name} counts: all are transparent or NaN")
    return _gather("classes", planes, [result], result.model)


def teach(
    planes: Planes, strokes: Strokes, names: list[str], light: str, reading: dict[str, Any]
) -> Found:
    if not (marked := list(strokes.marked())):
        raise huecut.HuecutError(f"paint strokes on {planes.name} first, a label for each class")
    images, paints = map(list, zip(*marked, strict=True))
    model = huecut.teach(images, strokes=paints, names=names or None, light=light, **reading)
    return apply(planes, model, {})


def apply(planes: Planes, model: huecut.Model, reading: dict[str, Any]) -> Found:
    return _gather("classes", planes, [model.apply(plane, **reading) for plane in planes], model)


def find_regions(planes: Planes, detail: float, reading: dict[str, Any]) -> Found:
    results = [huecut.segment(plane, detail=detail, **reading) for plane in planes]
    return _gather("regions", planes, results)


def find_objects(classes: Found, labels: list[int], split: bool, min_area: int | None) -> Found:
    results = [
        result.objects(labels, split=split, min_area=min_area, image=plane)
        for result, plane in zip(classes.results, classes.planes, strict=True)
    ]
    return _gather("objects", classes.planes, results)


def _gather(
    kind: str, planes: Planes, results: list[Any], model: huecut.Model | None = None
) -> Found:
    """Classes are the same in every plane. Regions and objects are numbered on through a stack."""
    tables = [pd.DataFrame(result.table(planes.pixel_size)) for result in results]
    counts = [0 if model else len(table) for table in tables]
    labels = np.zeros(planes.shape, np.min_scalar_type(sum(counts) or len(tables[0])))
    pages, before = labels.reshape(-1, *planes.shape[-2:]), 0
    for page, result, table, count, index in zip(
        pages, results, tables, counts, planes.indices, strict=True
    ):
        page[...] = result.labels
        np.add(page, before, out=page, where=page > 0)
        table["label"] += before
        before += count
        for axis, position in enumerate(index):
            table.insert(axis, f"axis_{axis}", position)
    features = table = pd.concat(tables, ignore_index=True)
    if model:
        features = table.groupby(["label", "name"], as_index=False)[["area"]].sum()
        features["share"] = features["area"] / max(features["area"].sum(), 1)
    features = features.rename(columns={"label": "index"})  # napari's name for it
    return Found(kind, planes, results, labels, table, features, _notes(planes, results), model)


def _notes(planes: Planes, results: list[Any]) -> list[str]:
    notes = []
    if planes.reduction > 1:
        notes.append(
            f"read at 1/{planes.reduction:.3g} of full resolution, and pixels are counted there. "
            "For every pixel, save the model and run huecut apply on the file"
        )
    if (drift := max(getattr(result, "drift", None) or 0 for result in results)) >= 1:
        notes.append(f"drift {drift:.1f}: the colours are unlike those that the model knows")
    for result in results:
        notes += [*result.provenance.notes, *getattr(result, "notes", ())]
    return list(dict.fromkeys(notes))
