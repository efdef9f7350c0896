"""What a batch does with each image: find its own classes, apply a model, or find regions."""

from abc import ABC, abstractmethod
from dataclasses import asdict, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from huecut.api.cluster import cluster
from huecut.api.large import apply_to_file, cluster_to_file
from huecut.api.model import Model
from huecut.io.read.inputs import Input
from huecut.io.read.options import ReadOptions
from huecut.labelling import Labelling, Summary
from huecut.measure.bands import BandSums
from huecut.models.settings import Settings
from huecut.raster import Raster


class Job(ABC):
    pictures: tuple[str, ...] = ("colors",)  # exports that every image gets
    can_stream = True  # otherwise a large raster is read reduced
    model: Model | None = None  # whose classes all images share
    reading: ReadOptions

    @abstractmethod
    def plan(self) -> dict[str, Any]:
        """Whatever decides the results, for the manifest."""

    @abstractmethod
    def label(self, raster: Raster) -> Labelling: ...

    def stream(self, item: Input, target: Path, client: Any) -> tuple[Summary, Labelling]:
        raise NotImplementedError


class OwnClasses(Job):
    def __init__(self, settings: Settings, shared: bool = False) -> None:
        self.settings, self.reading, self.shared = settings, settings.reading, shared

    def plan(self) -> dict[str, Any]:
        options = self.settings.as_options() | {"shared": self.shared}
        return {"command": "cluster", "options": options}

    def label(self, raster: Raster) -> Labelling:
        return cluster(raster, **self.settings.as_options())

    def stream(self, item: Input, target: Path, client: Any) -> tuple[Summary, Labelling]:
        options = self.settings.as_options() | {"page": item.page or self.reading.page}
        return cluster_to_file(item.path, target, item.mask, client, **options)


class ModelClasses(Job):
    model: Model

    def __init__(self, model: Model) -> None:
        self.model, self.reading = model, model.settings.reading

    def plan(self) -> dict[str, Any]:
        options = self.model.settings.as_options()
        digest = sha256(self.model.to_json().encode()).hexdigest()
        return {"command": "apply", "options": options, "model_sha256": digest}

    def label(self, raster: Raster) -> Labelling:
        return self.model.apply(raster)

    def stream(self, item: Input, target: Path, client: Any) -> tuple[Summary, Labelling]:
        model = self.model.with_options(page=item.page) if item.page else self.model
        return apply_to_file(model, item.path, target, item.mask, client)


class Regions(Job):
    pictures, can_stream = ("colors", "borders"), False

    def __init__(self, n_regions: int | None = None, detail: float = 0.5, **options: Any) -> None:
        from huecut.api.segment import checked_options

        self.cut = {"n_regions": n_regions, "detail": detail}
        self.reading = checked_options(n_regions, detail, options)

    def plan(self) -> dict[str, Any]:
        return {"command": "segment", "options": self.cut | asdict(self.reading)}

    def label(self, raster: Raster) -> Labelling:
        from huecut.api.segment import segment

        regions = segment(raster, **self.cut)  # type: ignore[arg-type]
        sums = BandSums.of(raster, regions.labels, len(regions.areas))
        return replace(regions, band_means=partial(sums.means, raster.provenance))
