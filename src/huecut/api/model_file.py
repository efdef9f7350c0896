"""A model as JSON. Users keep these files, so every later release must read every version."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from huecut.api.known_colors import KnownColors
from huecut.api.settings import Settings
from huecut.clustering.assignment import Assignment, require
from huecut.clustering.methods import METHODS
from huecut.clustering.storage import from_plain, to_plain
from huecut.color.spaces import to_space
from huecut.errors import HuecutError
from huecut.labelling import Summary

FORMAT = "huecut colour model"
VERSION = 1
_MOST_BYTES = 64 << 20
_LONGEST_NAME = 200

Parts = tuple[Settings, Assignment, np.ndarray, Summary, KnownColors]


def default_name(label: int) -> str:
    return f"class {label}"


def class_names(given: Mapping[int, str], n: int) -> tuple[str, ...]:
    """A name for each of labels 1..n, checked."""
    for name in given.values():
        if not isinstance(name, str) or not name.strip() or len(name) > _LONGEST_NAME:
            raise HuecutError(f"a name must be 1 to {_LONGEST_NAME} characters, not {name!r}")
        if any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in name):
            raise HuecutError(f"a name must be one line of text, not {name!r}")
    names = tuple(given.get(label, default_name(label)) for label in range(1, n + 1))
    if len(set(names)) < n:
        twice = next(name for name in names if names.count(name) > 1)
        raise HuecutError(f"two classes would be named {twice!r}: merge them, or use another name")
    return names


def encode(
    settings: Settings,
    assignment: Assignment,
    cluster_labels: np.ndarray,
    summary: Summary,
    known: KnownColors,
) -> str:
    rows = zip(summary.names, summary.colors, summary.palette, summary.areas.tolist(), strict=True)
    classes = [
        {"label": label, "name": name, "color": _hex(mean), "typical": _hex(typical), "area": area}
        for label, (name, mean, typical, area) in enumerate(rows, 1)
    ]
    entries = {
        "format": _line(FORMAT),
        "version": _line(VERSION),
        "classes": "[\n    " + ",\n    ".join(map(_line, classes)) + "\n  ]",
        "options": _line(settings.as_options()),
        "cluster_labels": _line(cluster_labels.tolist()),
        "rule": _line(to_plain(assignment)),
        "sample_colors": _line([_hex(color) for color in known.colors]),
        "sample_weights": _line(known.weights.tolist()),
        "sample_clusters": _line(known.clusters.tolist()),
    }
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in entries.items()) + "\n}\n"


def decode(path: Path) -> Parts:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is larger than {_MOST_BYTES >> 20} MB")
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise HuecutError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise HuecutError(f"{path}: not a huecut model, or a damaged one ({error})") from error
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise HuecutError(f"{path}: not a huecut model")
    version = stored.get("version")
    if isinstance(version, int) and version > VERSION:
        raise HuecutError(
            f"{path}: a newer huecut wrote this model (format version {version}, and this one "
            f"reads up to {VERSION}); upgrade huecut"
        )
    try:
        require(version == VERSION, f"format version {version!r} does not exist")
        return _parts(stored)
    except KeyError as error:
        raise HuecutError(
            f"{path}: the model is damaged ({error} is missing or unknown)"
        ) from error
    except Exception as error:  # Wrong types and shapes surface as many kinds of exception.
        problem = str(error).partition("\n")[0]
        raise HuecutError(f"{path}: the model is damaged ({problem})") from error


def _parts(stored: dict[str, Any]) -> Parts:
    settings = Settings.from_options(**stored["options"])
    METHODS[settings.method].module  # noqa: B018  Importing it makes its kinds of rule known.
    assignment = from_plain(stored["rule"])
    classes = sorted(stored["classes"], key=lambda row: row["label"])
    labels = list(range(1, len(classes) + 1))
    require(labels and [row["label"] for row in classes] == labels, "its labels are not 1..n")
    summary = Summary(
        areas=np.array([row["area"] for row in classes], np.int64),
        colors=_colors([row["color"] for row in classes]).reshape(len(classes), 3),
        palette=_colors([row["typical"] for row in classes]).reshape(len(classes), 3),
        names=class_names({row["label"]: row["name"] for row in classes}, len(classes)),
    )
    cluster_labels = np.array(stored["cluster_labels"], np.int64)
    require(cluster_labels.shape == (assignment.n_clusters,), "its rule does not fit its clusters")
    require({0, *cluster_labels.tolist()} == {0, *labels}, "its clusters do not fit its classes")
    known = KnownColors(
        _colors(stored["sample_colors"]),
        np.array(stored["sample_weights"], np.int64),
        np.array(stored["sample_clusters"], np.int32),
    )
    whole = known.weights.shape == known.clusters.shape == known.colors.shape[:1]
    in_range = known.clusters.min() >= 0 and known.clusters.max() < assignment.n_clusters
    require(whole and in_range and known.weights.min() >= 0, "its sample is inconsistent")
    points = to_space(known.colors[:1], settings.space_for(known.colors.shape[1]))
    require(len(points) == assignment.n_features, "its rule does not fit its colour space")
    assignment.predict(points)
    return settings, assignment, cluster_labels, summary, known


def _line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _hex(color: np.ndarray) -> str:
    return "#" + color.tobytes().hex()


def _colors(texts: list[str]) -> np.ndarray:
    return np.array([list(bytes.fromhex(text.removeprefix("#"))) for text in texts], np.uint8)
