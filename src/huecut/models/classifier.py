"""A model's parts. `huecut.Model` adds the calls that users make."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from huecut.labelling import Summary
from huecut.models.drift import DriftCheck
from huecut.models.legend import Legend
from huecut.models.predictor import Predictor
from huecut.models.sample import ColorSample
from huecut.models.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    settings: Settings  # how images are read and labels cleaned, and how it was fitted
    predictor: Predictor  # from pixels to clusters
    legend: Legend  # from clusters to classes
    sample: ColorSample  # the fitted colours, for edits and the drift check
    shifts: np.ndarray | None = None  # how the light of each fitted image differed, if known

    @cached_property
    def drift_check(self) -> DriftCheck:
        return DriftCheck(self.sample, self.shifts)

    @property
    def summary(self) -> Summary:
        """The classes' table in the fitted images."""
        return self.legend.summary

    @property
    def names(self) -> tuple[str, ...]:
        return self.legend.summary.names

    @property
    def bands(self) -> int:
        return self.predictor.bands
