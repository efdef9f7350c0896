"""Several edits of a model at once, all in terms of the classes as they stood before."""

from collections.abc import Mapping, Sequence

import numpy as np

from huecut.api.model import Model
from huecut.errors import HuecutError


def edit_model(
    model: Model,
    *,
    names: Mapping[str, str],
    merges: Sequence[tuple[Sequence[str], str | None]],
    exclusions: Sequence[str],
    splits: Sequence[tuple[str, int]],
) -> Model:
    """Name, merge, exclude, then split. A class is typed as its label, or its old or new name.

    Each single edit renumbers the classes, so they are followed by one of their known colours.
    """
    labels = {name: label for label, name in enumerate(model.names, 1)}
    labels |= {str(label): label for label in labels.values()}
    before = model

    def label_before(typed: str) -> int:
        return labels.get(typed) or before.label_of(typed)

    def label_now(typed: str) -> int:
        rows = before.legend.cluster_labels[before.sample.clusters] == label_before(typed)
        label = int(model.legend.cluster_labels[model.sample.clusters[np.argmax(rows)]])
        if not label:
            raise HuecutError(f"class {typed} is both excluded and split")
        return label

    renamed = {label_before(typed): name for typed, name in names.items()}
    model = model.rename(renamed)
    labels = {name: label for label, name in renamed.items()} | labels
    for members, name in merges:
        model = model.merge([label_now(typed) for typed in members], name)
        if name is not None:
            labels.setdefault(name, label_before(members[0]))
    if exclusions:
        model = model.exclude([label_now(typed) for typed in exclusions])
    for typed, pieces in splits:
        model = model.split(label_now(typed), pieces)
    return model
