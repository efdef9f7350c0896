"""Assignments as plain JSON values."""

from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np

from huecut.clustering.assignment import Assignment, require

# Each tag in a saved model, and the class that reads it. Classes may move; tags never change.
_KINDS = {
    "CentroidSignatures": "projective.hcpc.CentroidSignatures",
    "Edited": "edits.Edited",
    "Gaussians": "gaussians.Gaussians",
    "HistogramSignatures": "projective.histograms.HistogramSignatures",
    "Landmarks": "kernel.svc.Landmarks",
    "Modes": "kernel.meanshift.Modes",
    "NearestCentroid": "kmeans.nearest.NearestCentroid",
}
_TAGS = {f"{__package__}.{home}": tag for tag, home in _KINDS.items()}
_ARRAY_TYPES = ("float64", "int64")


def to_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": value.dtype.name, "shape": value.shape, "values": value.ravel().tolist()}
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, Assignment):
        stored = [field.name for field in fields(value) if field.init]  # type: ignore[arg-type]
        parts = {name: to_plain(getattr(value, name)) for name in stored}
        return {"kind": _TAGS[f"{value.__module__}.{type(value).__name__}"], **parts}
    return value.item() if isinstance(value, np.generic) else value


def from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(from_plain(item) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        require(value["array"] in _ARRAY_TYPES, f"unknown array type {value['array']!r}")
        array = np.array(value["values"], value["array"]).reshape(value["shape"])
        require(np.isfinite(array).all(), "an array holds a value that is not a number")
        return array
    parts = {name: from_plain(part) for name, part in value.items() if name != "kind"}
    module, _, name = _KINDS[value["kind"]].rpartition(".")
    return getattr(import_module(f"{__package__}.{module}"), name)(**parts)
