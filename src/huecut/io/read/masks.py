"""A user's mask, array or image: pixels count where it is neither black nor transparent."""

from functools import reduce
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.opening import name_of, open_beside
from huecut.io.read.options import MAX_PIXELS, ReadOptions
from huecut.io.read.samples import select
from huecut.io.read.source import Header, check_size, naming, read_turned, turned_shape
from huecut.io.read.validity import Flags, any_band, both, greatest_opacity, stored_reasons
from huecut.raster import Window

_LEAST_PAINT = 16  # Lower levels are numbers, such as 0 and 1, not a colour to be halved.
_INVERTING_TABLE = np.arange(255, -1, -1)[:, None]  # ImageJ's, as the palette of a PNG or GIF


class Mask:
    """`shape` is the image's as it is returned, and `orientation` its file's EXIF orientation."""

    def __init__(
        self, mask: Any, shape: tuple[int, int], options: ReadOptions, orientation: int
    ) -> None:
        self._name, self._shape = f"the mask {name_of(mask) or ''}".strip(), shape
        self._is_picture = not hasattr(mask, "shape")
        with naming(self._name):
            # A low max_pixels that makes the image stream does not shut out its mask.
            limit = max(options.max_pixels or MAX_PIXELS, min(shape[0] * shape[1], MAX_PIXELS))
            self.source = open_beside(mask, options.page, limit)
            header = self._header = self.source.header
            self._orientation = header.orientation if options.orientation == "upright" else 1
            own = turned_shape(header.shape, self._orientation)
            if own != shape:
                # Not turned unasked: that tool's masks of upside-down photos would fit, wrongly.
                other = "stored" if options.orientation == "upright" else "upright"
                advice = (
                    f": the image has an EXIF rotation, and the mask fits it with "
                    f'orientation="{other}" (--orientation {other})'
                ) * (own == turned_shape(shape, orientation))
                raise HuecutError(f"its shape is {own}, and the image's is {shape}{advice}")
            if self.source.chunk:
                check_size(self.source.chunk, 1, limit)
            self._black = self._blackest() if header.is_lossy else 0
            self._opaque = greatest_opacity(self.source)

    def _blackest(self) -> int:
        """Lossy compression leaves specks round every edge, so half of the paint is still black."""
        if self.source.chunk:
            return 127
        samples = self.source.read(Window(0, 0, *self.source.header.shape))[0]
        paint = int(select(samples, self.source.header.colors).max())
        return paint // 2 if paint >= _LEAST_PAINT else 0

    def read(self, window: Window) -> np.ndarray:
        with naming(self._name):
            samples, present = read_turned(self.source, window, self._orientation)
            flags = self.shows(samples)
            if self._is_picture and window[2:] == self._shape:
                _check_meaning(samples, flags, self._holds_data(samples), self._header)
        return flags if present is None else flags & present

    def shows(self, samples: np.ndarray) -> np.ndarray:
        """(h, w): where the mask's samples are neither black nor transparent."""
        flags, present = _is_painted(samples, self._header, self._black), self._holds_data(samples)
        return flags if present is None else flags & present

    def _holds_data(self, samples: np.ndarray) -> Flags:
        reasons = stored_reasons(samples, self._header, self._opaque)
        return reduce(both, (flags for _, flags in reasons), None)


def _is_painted(samples: np.ndarray, header: Header, black: int) -> np.ndarray:
    values = select(np.asarray(samples), header.colors)
    palette = None if header.palette is None else header.palette[:, :3]
    white = 1 if values.dtype == np.bool_ else 2 ** (header.bits or 8 * values.itemsize) - 1
    if palette is not None and not (len(palette) == 256 and (palette == _INVERTING_TABLE).all()):
        flags = (palette.max(axis=1) > 0)[values[..., 0].astype(np.uint16)]
    elif header.model == "inverted" and not header.is_measurement:
        flags = values[..., 0] < white - black
    elif header.model == "cmyk":
        flags = any_band(values[..., :3], lambda ink, _: ink <= white // 2)
        flags &= values[..., 3] <= white // 2
    elif values.dtype == np.bool_ and values.shape[2] == 1:
        flags = values[..., 0]
    else:
        flags = any_band(values, lambda band, _: (band > black) | (band < 0))  # not NaN
    return flags


def _check_meaning(samples: np.ndarray, flags: np.ndarray, present: Flags, header: Header) -> None:
    """Refuse a picture that plainly marks a part, if we would take all of it or none."""
    advice = "make it white where pixels count, and black elsewhere"
    if flags.all():
        first = samples[0, 0]
        others = samples[any_band(samples, lambda band, index: band != first[index])]
        if len(others) and (others == others[0]).all():
            raise HuecutError(f"it has two colours, and neither is black: {advice}")
    is_cut_out = present is not None and 0 < np.count_nonzero(present) < present.size
    if is_cut_out and header.no_data is None and not flags.any():
        raise HuecutError(f"it is only black on a transparent ground: {advice}")
