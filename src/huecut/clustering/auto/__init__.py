"""The default method: colour classes with nothing to tune."""

from huecut.clustering.auto.fit import Surroundings, condensed, fit_auto

__all__ = ["Surroundings", "condensed", "fit_auto"]
