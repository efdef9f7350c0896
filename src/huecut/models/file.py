"""A model as JSON. Users keep these files, so every later release must read every version."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from huecut.clustering.assignment import require
from huecut.clustering.storage import from_plain, to_plain
from huecut.color.spaces import to_space
from huecut.errors import HuecutError, check_choice
from huecut.labelling import Summary
from huecut.models.classifier import Classifier
from huecut.models.legend import Legend, class_names
from huecut.models.predictor import ColorPredictor, Predictor
from huecut.models.sample import ColorSample
from huecut.models.settings import Settings

if TYPE_CHECKING:
    from huecut.models.taught.predictor import TaughtPredictor

FORMAT = "huecut colour model"
VERSION = 2  # Version 1 has no taught rules or image_shifts, and fewer options for reading.
_TAUGHT = "MultiscaleLogistic"  # A taught rule's tag. Other features would need another tag.
_MOST_BYTES = 64 << 20
_MOST_STOPS = 1e4


def encode(model: Classifier) -> str:
    summary, known, predictor = model.legend.summary, model.sample.reduced(), model.predictor
    rows = zip(summary.names, summary.colors, summary.palette, summary.areas.tolist(), strict=True)
    classes = [
        {"label": label, "name": name, "color": _hex(mean), "typical": _hex(typical), "area": area}
        for label, (name, mean, typical, area) in enumerate(rows, 1)
    ]
    entries = {
        "format": _line(FORMAT),
        "version": _line(VERSION),
        "classes": "[\n    " + ",\n    ".join(map(_line, classes)) + "\n  ]",
        "options": _line(model.settings.as_options()),
        "cluster_labels": _line(model.legend.cluster_labels.tolist()),
        "rule": _line(_plain_rule(predictor)),
        "sample_colors": _line([_hex(color) for color in known.colors]),
        "sample_weights": _line(known.weights.tolist()),
        "sample_clusters": _line(known.clusters.tolist()),
        "image_shifts": _line(None if model.shifts is None else model.shifts.tolist()),
    }
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in entries.items()) + "\n}\n"


def _plain_rule(predictor: Predictor) -> dict[str, Any]:
    if isinstance(predictor, ColorPredictor):
        return to_plain(predictor.assignment)
    from huecut.models.taught.predictor import TaughtPredictor  # Colour models start without it.

    assert isinstance(predictor, TaughtPredictor)
    return {"kind": _TAUGHT, "light": predictor.light} | predictor.rule.as_plain()


def decode(path: Path) -> Classifier:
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
        require(version in (1, VERSION), f"format version {version!r} does not exist")
        return _parts(stored)
    except KeyError as error:
        raise HuecutError(
            f"{path}: the model is damaged ({error} is missing or unknown)"
        ) from error
    except Exception as error:  # Wrong types and shapes surface as many kinds of exception.
        problem = str(error).partition("\n")[0]
        raise HuecutError(f"{path}: the model is damaged ({problem})") from error


def _parts(stored: dict[str, Any]) -> Classifier:
    settings = Settings.from_options(**stored["options"])
    taught = _taught(stored["rule"]) if stored["rule"]["kind"] == _TAUGHT else None
    rule: Any = taught.rule if taught else from_plain(stored["rule"])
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
    require(cluster_labels.shape == (rule.n_clusters,), "its rule does not fit its clusters")
    require({0, *cluster_labels.tolist()} == {0, *labels}, "its clusters do not fit its classes")
    known = ColorSample(
        _colors(stored["sample_colors"]),
        np.array(stored["sample_weights"], np.int64),
        np.array(stored["sample_clusters"], np.int32),
    )
    whole = known.weights.shape == known.clusters.shape == known.colors.shape[:1]
    in_range = known.clusters.min() >= 0 and known.clusters.max() < rule.n_clusters
    require(whole and in_range and known.weights.min() >= 0, "its sample is inconsistent")
    bands, legend = known.colors.shape[1], Legend(cluster_labels, summary)
    if taught:
        require(taught.bands == bands, "its rule does not fit its bands")
        return Classifier(settings, taught, legend, taught.known(known))
    predictor = ColorPredictor(rule, settings.space_for(bands), bands)
    points = to_space(known.colors[:1], predictor.space)
    require(len(points) == rule.n_features, "its rule does not fit its colour space")
    rule.predict(points)
    return Classifier(settings, predictor, legend, known, _shifts(stored, bands))


def _taught(plain: dict[str, Any]) -> TaughtPredictor:
    from huecut.models.taught.predictor import LIGHTS, TaughtPredictor
    from huecut.models.taught.rule import Rule

    return TaughtPredictor(Rule.from_plain(plain), check_choice("light", plain["light"], LIGHTS))


def _shifts(stored: dict[str, Any], bands: int) -> np.ndarray | None:
    if stored.get("image_shifts") is None:
        return None
    shifts = np.array(stored["image_shifts"], float)
    is_shaped = shifts.shape[1:] == (bands,) and len(shifts) > 1
    require(
        is_shaped and np.abs(shifts).max() < _MOST_STOPS, "its image_shifts do not fit its bands"
    )
    return shifts


def _line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _hex(color: np.ndarray) -> str:
    return "#" + color.tobytes().hex()


def _colors(texts: list[str]) -> np.ndarray:
    return np.array([list(bytes.fromhex(text.removeprefix("#"))) for text in texts], np.uint8)
