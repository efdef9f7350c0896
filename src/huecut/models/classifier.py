"""A model's parts. `huecut.Model` adds the calls that users make."""

from dataclasses import dataclass

from huecut.labelling import Summary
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
