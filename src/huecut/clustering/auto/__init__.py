"""The default method: colour classes with nothing to tune."""

from huecut.clustering.auto.fit import Surroundings, fit_auto

__all__ = ["Surroundings", "fit_auto"]
