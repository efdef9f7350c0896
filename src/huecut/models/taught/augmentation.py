"""Examples as they might be in another image: by a border, in a crop, and in other light.

A few images cannot show what varies between images, and a learner would rely on whatever happens
to tell their classes apart. So each example is changed at random before it is learnt from. The
changes are made to its features, which costs far less than measuring changed images.
"""

import numpy as np

from huecut.features.light import BALANCE, EXPOSURE, FLARE, SHADOW
from huecut.features.multiscale import FEATURES, Feature
from huecut.models.taught.examples import Examples

_SHADOWED, _SHADOW_NEAR, _CROPPED = 0.5, 0.1, 0.3  # shares of the examples
_BORDERED = 0.5  # of the strokes, which avoid the borders that masks show
_BEYOND = 1.2  # A rule is weakest at the ends of what it has seen, so it sees a wider range.
# Standard deviations of the logarithms of factors.
_CONTRAST, _SATURATION, _TEXTURE, _EACH_TEXTURE = 0.2, 0.15, 0.3, 0.1

_LEVELS = np.array([feature.level for feature in FEATURES])
_IS_DETAIL = np.array([feature.kind == "detail" for feature in FEATURES])
_MEAN = {level: FEATURES.index(Feature("mean", level)) for level in _LEVELS.tolist()}
_HIGHEST, _LOWEST = (FEATURES.index(Feature(kind, 4, 2)) for kind in ("highest", "lowest"))
_LOCAL_DETAIL = FEATURES.index(Feature("detail", 2, 1))
type Random = np.random.Generator


def augmented(
    examples: Examples, mixing: np.ndarray, variation: float, rng: Random
) -> tuple[np.ndarray, np.ndarray]:
    """(n, features) for examples whose values are their clusters, and which rows are crops."""
    features, n = examples.features.copy(), len(examples)
    cropped = (rng.random(n) < _CROPPED) & examples.is_inside
    # A class that borders no other in its own images must be seen beside those of other images.
    is_apart = np.bincount(examples.values, ~examples.is_inside | examples.is_stroke).min() == 0
    images = np.zeros(n) if is_apart else examples.images
    others = _partners(images, rng)
    for groups in images, images, np.zeros(n):  # at last, from any image
        is_alike = examples.values[others] == examples.values
        others = np.where(is_alike, _partners(groups, rng), others)
    bordered = (rng.random(n) < _BORDERED) & (examples.is_stroke | is_apart)
    bordered &= ~cropped & (examples.values[others] != examples.values)
    features[bordered] = _by_a_border(features[bordered], features[others[bordered]], rng)
    features[cropped] = in_a_crop(features[cropped])
    if variation:
        is_grey = bool((examples.colors == examples.colors[:, :1]).all())
        stops = variation * _lights(n, mixing.shape[1], is_grey, rng)
        features[:, ~_IS_DETAIL] = _relit(features[:, ~_IS_DETAIL], mixing, stops)
        _vary_contrast(features, variation, rng)
    features[:, _IS_DETAIL] *= _factors(rng, _TEXTURE, n, 1, 1)
    features[:, _IS_DETAIL] *= _factors(rng, _EACH_TEXTURE, *features[:, _IS_DETAIL].shape)
    if variation:
        _by_a_shadow(features, variation, rng)
    return features.reshape(n, -1), cropped


def _partners(groups: np.ndarray, rng: Random) -> np.ndarray:
    """For each row, another of its group."""
    partners = np.empty(len(groups), np.intp)
    shuffled = rng.permutation(len(groups))
    partners[np.argsort(groups, kind="stable")] = shuffled[groups[shuffled].argsort(kind="stable")]
    return partners


def _factors(rng: Random, spread: float, *shape: int) -> np.ndarray:
    return np.exp(spread * rng.standard_normal(shape, np.float32))


def _by_a_border(own: np.ndarray, other: np.ndarray, rng: Random) -> np.ndarray:
    """As if the other's class began 0.5 to 8 pixels away: the wider a feature, the more it sees."""
    distance = 2 ** rng.uniform(-1, 3, (len(own), 1))
    shares = (0.5 - 0.5 * np.tanh(distance / 2**_LEVELS)).astype(np.float32)[..., None]
    mixed = own + shares * (other - own)
    step = np.abs(other[:, _MEAN[1]] - own[:, _MEAN[1]])[:, None]
    mixed[:, _IS_DETAIL] = np.sqrt(mixed[:, _IS_DETAIL] ** 2 + shares[:, _IS_DETAIL] * step / 2)
    mixed[:, _HIGHEST] = np.maximum(own[:, _HIGHEST], other[:, _HIGHEST])
    mixed[:, _LOWEST] = np.minimum(own[:, _LOWEST], other[:, _LOWEST])
    return mixed


def in_a_crop(features: np.ndarray) -> np.ndarray:
    """As if there were nothing in the image but more of the same."""
    color, detail = features[:, [_MEAN[2]]], features[:, [_LOCAL_DETAIL]]
    features[:, (_LEVELS > 2) & ~_IS_DETAIL] = color
    features[:, (_LEVELS > 2) & _IS_DETAIL] = detail
    features[:, [_HIGHEST]] += 1.5 * detail**2
    features[:, [_LOWEST]] -= 1.5 * detail**2
    return features


def _lights(n: int, bands: int, is_grey: bool, rng: Random) -> np.ndarray:
    """(n, bands) stops: a white balance, an exposure and perhaps a shadow."""
    stops = rng.uniform(-BALANCE, BALANCE, (n, bands)) * (not is_grey)
    stops *= [1, 0, 1] if bands == 3 else 1
    stops += rng.uniform(-EXPOSURE, EXPOSURE, (n, 1))
    return _BEYOND * stops - rng.uniform(0, SHADOW, (n, 1)) * (rng.random((n, 1)) < _SHADOWED)


def _relit(colors: np.ndarray, mixing: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """(n, m, planes) of log light in those lights, clipped at white."""
    (n, _, planes), bands = colors.shape, mixing.shape[1]
    logs = colors.reshape(-1, planes) @ np.linalg.pinv(mixing).T
    before = (np.exp(logs) - FLARE).clip(0, 1).reshape(n, -1, bands)
    after = np.minimum(before * (2**stops).astype(np.float32)[:, None], 1)
    shift = np.log((after + FLARE) / (before + FLARE)).reshape(-1, bands) @ mixing.T
    return colors + shift.reshape(colors.shape)


def _by_a_shadow(features: np.ndarray, variation: float, rng: Random) -> None:
    """As if a shadow began or ended 8 to 64 pixels away, where only wide features see it."""
    rows = np.flatnonzero(rng.random(len(features)) < _SHADOW_NEAR)
    steps = variation * SHADOW * np.log(2) * rng.uniform(-1, 1, len(rows))
    distance = 2 ** rng.uniform(3, 6, len(rows))
    shares = (0.5 - 0.5 * np.tanh(distance[:, None] / (1.5 * 2**_LEVELS))) * ~_IS_DETAIL
    reached = 1 - np.tanh(distance / 64)
    shares[:, _HIGHEST], shares[:, _LOWEST] = reached * (steps > 0), reached * (steps < 0)
    features[rows, :, 0] += shares * steps[:, None]


def _vary_contrast(features: np.ndarray, variation: float, rng: Random) -> None:
    """As with a stronger or weaker stain, or another camera."""
    n, _, planes = features.shape
    saturation = _factors(rng, variation * _SATURATION, n, 1, 1) ** (np.arange(planes) > 0)
    contrast = _factors(rng, variation * _CONTRAST, n, 1, 1)
    colors, usual = features[:, ~_IS_DETAIL], features[:, [_MEAN[3]]]
    features[:, ~_IS_DETAIL] = (usual + (colors - usual) * contrast) * saturation
    features[:, _IS_DETAIL] *= np.sqrt(contrast * saturation)
