"""The range that deep data is read on, chosen from what it holds: for one image or for a study."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.survey import FAR, SLIGHTLY, Extent, is_black_or_white
from huecut.raster import Range

OUTLIER_SHARE = 0.0035  # at each end, as in Fiji's Enhance Contrast
OVERSHOOT_SHARE = 0.05  # at each end: resampling rings along every sharp edge
ADVICE = "give the values of black and white as value_range (--value-range)"

_WHITES = (255, 1023, 4095, 16383, 65535)
_DIMMEST = 16  # Data that stays below this is on a scale of its own.
_FEWEST_LEVELS = 32  # to know an 8-bit picture by
_FEW_PIXELS = 3  # outliers in a small image
_NOISE_SPAN = 8  # deviations: noise alone spreads less widely, once its outliers are set aside
_NOISE_LEVELS = 4  # A deviation gets at most this many levels, or noise would become classes.
_TEXTURE_LEVELS = 16  # The same for a dark picture, whose fine texture passes for noise.
_LOWER_QUARTILE_GAP = 0.4506  # between two normal values, in deviations
_NARROW = 1 / 4  # of black to white: data that spans less gets a working range
_VERY_NARROW = 1 / 16  # the same, where that has a cost, such as a colour profile
_MARGIN = 1.25

# What stands out from the noise, from the most telling to the least.
_PICTURE, _SPARSE_PATCHES, _SINGLE_PIXELS, _NOTHING = range(4)


class SampleKind(NamedTuple):
    """What a file's header says of its values."""

    type: str
    dtype: np.dtype
    white: float | None  # where the header gives it
    can_narrow: bool  # Inks and YCbCr are not light, so they keep their whole range.
    has_profile: bool
    is_inverted: bool


class Content(NamedTuple):
    """Where an image's values lie. Each span is (2, bands): the low ends, and the high ends."""

    kind: SampleKind
    bulk: np.ndarray  # less any overshoot
    core: np.ndarray  # less outliers
    kept: np.ndarray  # what the range must hold
    highest: float
    noise: float  # its standard deviation
    stands_out: int
    own_white: float | None = None  # where it is an 8-bit picture at some gain, its level 255
    is_copy: bool = False  # of an 8-bit picture, whose labels it must give
    is_widened: bool = False  # such a copy, on the whole 16-bit scale


class Scale(NamedTuple):
    value_range: Range  # black and white
    working_range: tuple[Range, ...] | None = None  # for each band, if narrower
    is_guess: bool = False


def find_content(extent: Extent, kind: SampleKind) -> Content | None:
    """None if no pixel counts."""
    if extent.sample is None or not len(extent.sample.places):
        return None
    _, values, beside = extent.sample
    content = _content_of(values, beside, extent.low, extent.high, kind)
    if content.is_copy or not (extent.low == 0 or extent.high in (1, *_WHITES)):
        return content
    # Black padding, or a saturated patch, must not hide narrow data. Each gets an end level.
    white = _white(content)[0]
    is_end = is_black_or_white(values, (0, white))
    rest = values[~is_end] if is_end.mean() > OUTLIER_SHARE else values[:0]
    if len(rest) < _FEWEST_LEVELS:
        return content
    inner = _content_of(rest, beside[~is_end], float(rest.min()), float(rest.max()), kind)
    span = np.ptp(inner.kept, axis=0).max()
    is_lost = span < white * _VERY_NARROW and span < _NARROW * inner.kept.min()
    return (
        inner if is_lost and inner.stands_out == _PICTURE and _white(inner)[0] == white else content
    )


def _content_of(
    values: np.ndarray, beside: np.ndarray, low: float, high: float, kind: SampleKind
) -> Content:
    ordered, count = np.sort(values.T, axis=1).T, len(values)
    few = max(int(OUTLIER_SHARE * count), min(_FEW_PIXELS, count // 100))
    bulk, core = (ordered[[k, -1 - k]] for k in (int(OVERSHOOT_SHARE * count), few))
    whole = np.repeat([[low], [high]], values.shape[1], axis=1)
    noise = _noise(values - beside, float(np.abs(core).max()), kind.dtype)
    own_white = _own_white(ordered[few : count - few])
    content = Content(kind, bulk, core, core, high, noise, _PICTURE, own_white)
    exact = content._replace(core=whole, kept=whole)
    if (copy := _as_copy(exact, np.append(ordered.T, whole[:, 0]))).is_copy:
        return copy
    # Where a value and its neighbour agree, it is part of something, and not a faulty pixel.
    patches = np.maximum(values, beside), np.minimum(values, beside)
    span = float(np.ptp(core, axis=0).max())
    if span > _NOISE_SPAN * noise or span >= _NARROW * _white(content)[0]:
        content = content._replace(kept=_with_tails(core, patches))
    else:  # A bare backdrop: whatever is rare on it is the picture.
        sparse = np.stack([np.fmin.reduce(patches[0]), np.fmax.reduce(patches[1])])
        sparse = np.stack([np.fmin(sparse[0], core[0]), np.fmax(sparse[1], core[1])])
        reach = _NOISE_SPAN * noise / 2
        if np.abs(sparse - core).max() > reach:
            content = content._replace(kept=sparse, stands_out=_SPARSE_PATCHES)
        elif max(core.min() - low, high - core.max()) > reach:
            content = content._replace(kept=whole, stands_out=_SINGLE_PIXELS)
        else:
            content = content._replace(stands_out=_NOTHING)
    return _as_copy(content, ordered[few : count - few].T.ravel())


def _noise(gaps: np.ndarray, size: float, dtype: np.dtype) -> float:
    """From the smaller differences between neighbours, which edges and texture hardly move."""
    rounding = size * max(2.0**-18, float(np.finfo(dtype).eps)) if dtype.kind == "f" else 1.0
    gaps = np.abs(gaps[~np.isnan(gaps[:, 0])] if np.isnan(gaps[:, 0]).any() else gaps).T
    if not gaps.size:
        return rounding
    quartile = gaps.shape[1] // 4
    gap = float(np.partition(gaps, quartile, axis=1)[:, quartile].max())
    return max(rounding, gap / _LOWER_QUARTILE_GAP)


def _own_white(ordered: np.ndarray) -> float | None:
    gaps = np.diff(ordered[:, 0])
    gaps = gaps[gaps > 0]
    if not _FEWEST_LEVELS <= len(gaps) <= 255 or ordered.min() < 0:
        return None
    top = float(ordered.max())
    step = top / round(top / gaps.min())
    is_even = np.abs(ordered / step - np.rint(ordered / step)).max() < 0.01
    return float(f"{255 * step:.6g}") if is_even else None


def _with_tails(core: np.ndarray, patches: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The core, and the shadows and highlights that go on from it without a gap."""
    span, kept = float(np.ptp(core, axis=0).max()), core.copy()
    for end, sign in enumerate((-1, 1)):
        for band, start in enumerate(core[end]):
            beyond, reached = sign * (patches[end][:, band] - start), 0.0
            for distance in np.sort(beyond[(beyond > 0) & (beyond < 3 * span)]).tolist():
                if distance - reached > (span + reached) / 2:
                    break
                reached = distance
            kept[end, band] += sign * reached
    return kept


def _as_copy(content: Content, values: np.ndarray) -> Content:
    """Marked as a copy if every value is an 8-bit level, widened in one of the usual ways."""
    dtype = content.kind.dtype

    def are_multiples(step: float) -> bool:
        slack = step * (0.13 if dtype == np.float16 else 1e-3) if dtype.kind == "f" else 0.5
        for part in values[:: len(values) // 64 + 1], values:  # Most fail on the first few.
            if np.abs(part - step * np.rint(part / step)).max() > slack:
                return False
        return True

    is_plain_16 = dtype.str[1:] == "u2" and content.kind.white is None
    if is_plain_16 and (are_multiples(257) or (are_multiples(256) and len(np.unique(values)) > 8)):
        return content._replace(is_copy=True, is_widened=True)
    white = _white(content)[0]
    steps = (white / 255, (white + 1) / 256) if white > 255 else (white / 255,)
    is_known = white in (1, *_WHITES) or white == content.kind.white
    is_inside = content.kept.min() >= 0 and content.kept.max() <= white
    return content._replace(is_copy=is_known and is_inside and any(map(are_multiples, steps)))


def pool_contents(contents: Sequence[Content]) -> Content:
    """Of a study whose images have one type of sample. Their order does not matter."""
    most = min(content.stands_out for content in contents)

    def spanning(spans: list[np.ndarray]) -> np.ndarray:
        if len({span.shape for span in spans}) > 1:  # Such images cannot share classes anyway.
            spans = [np.array([[span.min()], [span.max()]]) for span in spans]
        return np.stack([np.min(spans, axis=0)[0], np.max(spans, axis=0)[1]])

    kinds = [content.kind for content in contents]
    is_alike = len({(each.kind.is_inverted, each.core.shape) for each in contents}) == 1
    return Content(
        kinds[0]._replace(
            can_narrow=is_alike and all(kind.can_narrow for kind in kinds),
            has_profile=any(kind.has_profile for kind in kinds),
        ),
        spanning([content.bulk for content in contents]),
        spanning([content.core for content in contents]),
        # A hot pixel is all that a blank frame holds, and must not set the scale of the rest.
        spanning([each.kept if each.stands_out == most else each.core for each in contents]),
        max(content.highest for content in contents),
        max(content.noise for content in contents),
        most,
        contents[0].own_white if len({content.own_white for content in contents}) == 1 else None,
        all(content.is_copy for content in contents),
        any(content.is_widened and content.kept.max() > 0 for content in contents),
    )


def choose_scale(content: Content, may_narrow: bool) -> Scale:
    """Black is 0, and white the least usual one that holds the data."""
    white, is_guess = _white(content)
    if content.bulk.min() < -SLIGHTLY * white or _held(content).min() < -FAR * white:
        raise HuecutError(
            f"it holds {content.kind.dtype.name} data from {content.kept.min():g} to "
            f"{content.kept.max():g}, in which 0 cannot be black: {ADVICE}"
        )
    return Scale((0, white), _working_range(content, white) if may_narrow else None, is_guess)


def _held(content: Content) -> np.ndarray:
    """What may overshoot black and white only a little."""
    return content.core if content.stands_out == _PICTURE else content.kept


def _white(content: Content) -> tuple[float, bool]:
    """The value of white, and whether that is a guess rather than the type's own."""
    dtype, stated, high = content.kind.dtype, content.kind.white, float(content.kept.max())

    def holds(white: float) -> bool:
        if dtype.kind != "f" and white != stated:
            return high <= white
        is_slight = content.bulk.max() <= white * (1 + SLIGHTLY)
        return bool(is_slight and _held(content).max() <= white * (1 + FAR))

    if stated and holds(stated):
        return stated, False
    if dtype.kind == "f" and holds(1) and not 0 < high < 1 / 256:
        return 1, False
    if dtype.str[1:] == "u2" and (content.is_widened or high > _WHITES[-2]):
        return 65535, False
    if 0 < high < _DIMMEST or not holds(_WHITES[-1]):
        return _as_exposed(content) or _rounded(high, high, math.ceil), True
    white = next(filter(holds, _WHITES))
    return white if dtype.kind == "f" else min(white, max(255, np.iinfo(dtype).max)), True


def _working_range(content: Content, white: float) -> tuple[Range, ...] | None:
    """One width for all the bands, so that differences of colour keep their proportions."""
    kind, kept = content.kind, content.kept
    lows, highs = white - kept[::-1] if kind.is_inverted else kept
    span, top = float((highs - lows).max()), float(highs.max())
    is_narrow = span < white * (_VERY_NARROW if kind.has_profile else _NARROW)
    if content.is_copy or content.stands_out == _NOTHING or not (is_narrow and kind.can_narrow):
        return None
    is_dark = lows.min() >= -span / 32 and span >= _NARROW * top  # Black and hues then stay.
    if is_dark and not kind.is_inverted and (own := _as_exposed(content)):
        return ((0.0, own),) * (3 if len(lows) == 1 else len(lows))
    if is_dark and top < content.highest <= _MARGIN * top and not kind.is_inverted:
        top = content.highest
    is_exposed = is_dark and content.stands_out == _PICTURE
    finest = content.noise * 256 / (_TEXTURE_LEVELS if is_exposed else _NOISE_LEVELS)
    width = max(finest, top if is_dark else _MARGIN * span)
    if width > white / 2:
        return None
    width = _rounded(width, width, math.ceil)
    starts = [0.0] * len(lows) if is_dark else ((lows + highs - width) / 2).tolist()
    starts = [_rounded(start, width / 10, round) for start in starts] * (3 if len(lows) == 1 else 1)
    return tuple((start, float(f"{start + width:.12g}")) for start in starts)


def _as_exposed(content: Content) -> float | None:
    """The white that gives a dimmed or brightened 8-bit picture its own levels again."""
    own, top = content.own_white, float(content.kept.max())
    return own if own and own / 2 <= top <= own * 1.001 else None


def _rounded(value: float, size: float, how: Callable[[float], int]) -> float:
    """To a few percent of `size`, so that a pixel more or less seldom moves a range."""
    step = 10.0 ** (math.floor(math.log10(size / 2.5)) - 1)
    return float(f"{how(round(value / step, 4)) * step:.12g}")
