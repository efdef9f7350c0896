"""Join pieces into classes: those close in colour, and those that mingle in the image."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.auto.cooccurrence import Cooccurrence
from huecut.clustering.gaussians import Moments
from huecut.runtime.jit import kernel


class Evidence(NamedTuple):
    """Weights in the score for keeping two groups apart, beside 1 for the log of their distance."""

    bias: float
    lightness: float  # what a step in lightness counts beside one in chroma
    size: float  # log of the pair's share of the image, ruled by the smaller
    segregation: float  # 0 where they mingle as if by chance, 1 where they never meet
    valley: float  # whether they lie on different hills
    vividness: float  # log of the pair's chroma: between vivid colours, a step shows less


# Fitted by tools/fit_classes.py; docs/classes.md says on what.
FITTED = Evidence(
    bias=-2.68, lightness=0.86, size=0.42, segregation=2.47, valley=0.71, vividness=-0.02
)
FITTED_FOR_STUDIES = Evidence(
    bias=-2.96, lightness=1.45, size=0.16, segregation=2.4, valley=0.47, vividness=-0.49
)

CERTAIN = 10.0  # A pair that is beyond doubt scores above this.

# Two colours look alike within these steps, in Lab units. Vivid ones need a longer step.
_VISIBLE_LIGHTNESS = 3.0
_VISIBLE_CHROMA = 3.0
_VISIBLE_VIVID_CHROMA = 16.0  # at _VIVID and beyond
_VIVID = 75.0
_NOISE_SEGREGATION = 0.2  # Groups that mingle so freely from pixel to pixel are noise.
_PRIOR_SEGREGATION, _PRIOR_PROBES = 0.3, 5  # for groups that few probes met
_UNMISTAKABLE = 16.0  # Lab units: so far apart, even mingled colours are two, not dithering
_PALE = 10.0  # Lab units of chroma
_STARK = 18.0  # Lab units between greys, for a pair of at least _STARK_SIZE
_STARK_SIZE = 0.03
_STRAY_SIZE = 0.002  # Less than this on another group's fringe is too little to judge.
_SOLID = 0.75  # of a flat colour's pixels have the same colour beside them
_CLEAR_SEPARATION = 5.0  # standard deviations, which part two groups whatever their size


class Groups(NamedTuple):
    grown: Moments  # of each group with all that has joined it; weights are shares
    cores: Moments  # of each group as it began
    meetings: np.ndarray  # (2, k, k): how often two groups hold near, and far, pairs of pixels
    probed: np.ndarray  # (k,) how many probes that rests on
    hills: np.ndarray
    is_perceptual: bool


def describe(
    groups: Moments, hills: np.ndarray, contacts: Cooccurrence, grain: float, is_perceptual: bool
) -> Groups:
    """`grain` is the variance that gathering colours into cells has hidden."""
    shares = groups.weights / groups.weights.sum()
    meetings = contacts.rates * shares[:, None]
    meetings += meetings.transpose(0, 2, 1)
    covariances = groups.covariances + grain * np.eye(groups.means.shape[1])
    cores = Moments(shares, groups.means, covariances)
    return Groups(
        Moments(*map(np.copy, cores)), cores, meetings, contacts.probed.copy(), hills, is_perceptual
    )


def join(groups: Groups, evidence: Evidence, fewest: int, most: int, ceiling: float) -> np.ndarray:
    """Each group's class, from 0, after joining the pair that scores least again and again.

    It stops at `fewest` classes, or at a score above 0; past `most`, only at one above `ceiling`.
    """
    owners = np.arange(len(groups.hills))
    _join(groups, np.array(evidence, np.float64), fewest, most, ceiling, owners)
    return np.unique(owners, return_inverse=True)[1]


@kernel
def _segregation(groups: Groups, reach: int, a: int, b: int) -> float:
    """The correlation between a pixel's group and its neighbour's, among these two groups."""
    meetings, probed = groups.meetings, min(groups.probed[a], groups.probed[b])
    own, other, mixed = meetings[reach, a, a], meetings[reach, b, b], meetings[reach, a, b]
    seen = (own * other - mixed * mixed) / ((own + mixed) * (other + mixed) + 1e-30)
    return (probed * seen + _PRIOR_PROBES * _PRIOR_SEGREGATION) / (probed + _PRIOR_PROBES)


@kernel
def _gap(groups: Moments, a: int, b: int) -> tuple[float, float]:
    """The squared distance between two means, and the groups' mean variance along that line."""
    _, means, covariances = groups
    squared, spread = 1e-12, 0.0
    for row in range(means.shape[1]):
        step = means[a, row] - means[b, row]
        squared += step * step
        for column in range(means.shape[1]):
            both = covariances[a, row, column] + covariances[b, row, column]
            spread += step * both * (means[a, column] - means[b, column]) / 2
    return squared, max(0.0, spread / squared)


@kernel
def _apartness(groups: Groups, evidence: np.ndarray, a: int, b: int) -> float:
    """Positive where groups a and b should stay two classes."""
    (shares, means, _), meetings = groups.grown, groups.meetings
    squared, variance = _gap(groups.grown, a, b)
    lightness = vividness = 0.0
    if groups.is_perceptual:
        lightness = (means[a, 0] - means[b, 0]) ** 2
        vividness = np.sqrt((means[a, 1] + means[b, 1]) ** 2 + (means[a, 2] + means[b, 2]) ** 2) / 2
    chroma = squared - lightness
    near, far = _segregation(groups, 0, a, b), _segregation(groups, 1, a, b)
    size = shares[a] * shares[b] / (shares[a] + shares[b])
    valley = groups.hills[a] != groups.hills[b]

    score = evidence[0] + np.log(chroma + evidence[1] ** 2 * lightness) / 2
    score += evidence[2] * np.log(size) + evidence[3] * far + evidence[4] * valley
    score += evidence[5] * np.log(1 + vividness / _PALE)

    visible = lightness / _VISIBLE_LIGHTNESS**2
    growth = (_VISIBLE_VIVID_CHROMA - _VISIBLE_CHROMA) * min(1.0, vividness / _VIVID) ** 2
    visible += chroma / (_VISIBLE_CHROMA + growth) ** 2
    is_unmistakable = squared > _UNMISTAKABLE**2
    is_noise = near < _NOISE_SEGREGATION
    if visible < 1 or (is_noise and not valley):
        return min(score, 0.0) - CERTAIN  # First, before a spot can be lost in their fringes.
    # However finely they mingle, as print or nuclei do, colours this far apart are two materials.
    contrast = np.sqrt(squared) / (_STARK + vividness / 4) * min(1.0, size / _STARK_SIZE) ** 0.75
    score = max(score, np.log(contrast))
    if valley:  # Judge by the cores, which the blends on their slopes have not widened.
        squared, variance = _gap(groups.cores, a, b)
        is_real = not is_noise or is_unmistakable
    else:  # Two flat colours may be too close for the hills' bins to part them.
        is_real = min(meetings[0, a, a] / shares[a], meetings[0, b, b] / shares[b]) > 2 * _SOLID
        is_real &= min(groups.probed[a], groups.probed[b]) > 2
    if is_real and squared > _CLEAR_SEPARATION**2 * variance:
        is_certain = valley and is_unmistakable
        return max(score, np.log(visible) / 4) + CERTAIN * is_certain
    is_stray = size < _STRAY_SIZE and not (valley and is_unmistakable)
    return min(score, 0.0) if is_stray else score


@kernel
def _absorb(groups: Groups, kept: int, gone: int) -> None:
    (shares, means, covariances), meetings = groups.grown, groups.meetings
    shares[kept] += shares[gone]
    groups.probed[kept] += groups.probed[gone]
    part = shares[gone] / shares[kept]
    for row in range(means.shape[1]):
        for column in range(means.shape[1]):
            step = means[gone, row] - means[kept, row]
            step *= (1 - part) * (means[gone, column] - means[kept, column])
            step += covariances[gone, row, column] - covariances[kept, row, column]
            covariances[kept, row, column] += part * step
    for row in range(means.shape[1]):
        means[kept, row] += part * (means[gone, row] - means[kept, row])
    for reach in range(2):
        for other in range(len(shares)):
            meetings[reach, kept, other] += meetings[reach, gone, other]
        for other in range(len(shares)):
            meetings[reach, other, kept] += meetings[reach, other, gone]


@kernel
def _join(
    groups: Groups, evidence: np.ndarray, fewest: int, most: int, ceiling: float, owners: np.ndarray
) -> None:
    k = len(owners)
    scores = np.empty((k, k))
    changed = -1
    for count in range(k, fewest, -1):
        lowest, kept, gone = np.inf, count, count
        for a in range(k):
            for b in range(a):
                if owners[a] == a and owners[b] == b:
                    if changed < 0 or changed in (a, b):
                        scores[a, b] = _apartness(groups, evidence, a, b)
                    if scores[a, b] < lowest:
                        lowest, kept, gone = scores[a, b], a, b
        if lowest > (0.0 if count <= most else ceiling):
            return
        if groups.grown.weights[gone] > groups.grown.weights[kept]:
            kept, gone = gone, kept
        _absorb(groups, kept, gone)
        for other in range(k):
            owners[other] = kept if owners[other] == gone else owners[other]
        changed = kept
