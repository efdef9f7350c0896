"""Where a label image lies on the ground, which is not where its file's pixels do if reduced."""

import numpy as np

from huecut.raster import Provenance

_PIXEL_SCALE, _TIE_POINTS, _TRANSFORMATION, _KEYS, _RPC = 33550, 33922, 34264, 34735, 50844
_PIXEL_IS_POINT = [1025, 0, 1, 2]


def label_tags(provenance: Provenance) -> list[tuple]:
    """The GeoTIFF tags of the labels, as tifffile's `extratags`; none if the image has none."""
    tags = list(provenance.georeference.tags) if provenance.georeference else []
    factor = provenance.reduction
    if factor == 1:
        return tags
    keys: list = next((np.reshape(tag[3], (-1, 4)).tolist() for tag in tags if tag[0] == _KEYS), [])
    # Counted from pixels' centres, the first label lies this far into the file's pixels.
    origin = (factor - 1) / 2 if _PIXEL_IS_POINT in keys else 0
    scaled = []
    for code, kind, count, value, *rest in tags:
        if code == _PIXEL_SCALE:
            value = (value[0] * factor, value[1] * factor, *value[2:])
        elif code == _TIE_POINTS:
            points = np.array(value, float).reshape(-1, 6)
            points[:, :2] = (points[:, :2] - origin) / factor
            value = points.ravel().tolist()
        elif code == _TRANSFORMATION:
            to_file = np.diag([factor, factor, 1.0, 1.0])
            to_file[:2, 3] = origin
            value = (np.reshape(value, (4, 4)) @ to_file).ravel().tolist()
        if code != _RPC:  # A sensor model describes only the full-resolution pixels.
            scaled.append((code, kind, count, value, *rest))
    return scaled
