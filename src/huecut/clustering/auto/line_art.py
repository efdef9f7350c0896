"""Tell line art: thin marks in several inks on a flat ground, such as text or a line chart."""

import numpy as np

from huecut.clustering.assignment import ImageContext
from huecut.clustering.auto.cloud import Cloud
from huecut.clustering.auto.peaks import Peaks

_ON_GROUND = 6.0  # Lab units, which allows for JPEG's ringing
_THIN = 0.7  # This share of the probes on marks reach the ground with an arm.
_ONE_HUE = 0.96  # the mean cosine between the marks' directions from the ground, and their mean


def is_line_art(cloud: Cloud, peaks: Peaks, image: ImageContext) -> bool:
    """Stars and fluorescent spots are not: they make no peak, or all have one hue."""
    if len(peaks.tops) < 2 or 2 * np.count_nonzero(cloud.steps) >= len(cloud.steps):
        return False
    offsets = image.probes - cloud.points[:, cloud.pixels.argmax(), None, None]
    distances = np.sqrt(np.einsum("dap,dap->ap", offsets, offsets))
    is_mark = distances[0] > _ON_GROUND
    if np.count_nonzero(distances[:, is_mark].min(axis=0) <= _ON_GROUND) <= _THIN * is_mark.sum():
        return False
    resultant = np.linalg.norm(offsets[:, 0, is_mark].sum(axis=1))
    return bool(resultant < _ONE_HUE * distances[0, is_mark].sum())
