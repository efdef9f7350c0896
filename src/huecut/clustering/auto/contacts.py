"""How groups of colours lie beside one another in the image."""

from typing import NamedTuple

import numpy as np


class Contacts(NamedTuple):
    """From probes labelled 0..k - 1: a centre, near left, right, up and down, and a far pixel."""

    labels: np.ndarray  # (6, p), k where a pixel was not seen
    k: int

    def regrouped(self, groups: np.ndarray) -> "Contacts":
        k = int(groups.max()) + 1
        return Contacts(np.append(groups, k).take(self.labels), k)

    def _rates(self, arms: np.ndarray) -> np.ndarray:
        size = self.k + 1
        pairs = np.bincount((self.labels[0] * size + arms).ravel(), minlength=size * size)
        pairs = pairs.reshape(size, size)[:-1, :-1]
        return pairs / np.maximum(pairs.sum(axis=1, keepdims=True), 1)

    def near(self) -> np.ndarray:
        """(k, k): how often a pixel of the row's group has the column's group next to it."""
        return self._rates(self.labels[1:5])

    def far(self) -> np.ndarray:
        """(k, k): the same for the far pixel."""
        return self._rates(self.labels[5])

    def solid(self) -> tuple[np.ndarray, np.ndarray]:
        """(k,) each: a group's probes from which it continues both across and down, and all."""
        centre = self.labels[0]
        same = self.labels[1:5] == centre
        solid = (same[0] | same[1]) & (same[2] | same[3])
        probed = np.bincount(centre, minlength=self.k + 1)
        return np.bincount(centre, solid, self.k + 1)[:-1], probed[:-1]
