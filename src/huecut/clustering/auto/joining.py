"""Join the pieces that no edge in the image divides: noise, grain and a backdrop's shading."""

import numpy as np

from huecut.clustering.assignment import ImageContext
from huecut.clustering.auto.cloud import Cloud
from huecut.clustering.auto.pieces import CLEAR, Pieces
from huecut.runtime.jit import frozen, kernel

_VISIBLE = 3.0  # Lab units between greys
_VIVID = 30.0  # At this chroma, a step in chroma or hue must be twice as long to show.
# Other classes join if the step across their border plus this much of the step between their
# means is under _SHADING visible steps.
_MEANS_PART, _SHADING = 0.15, 1.2
_SMALL = 0.02  # A piece with well under this share may be a soft lesion, so that limit is halved.
_PRIOR_CROSSINGS = 4  # A border starts with so many, of half the step between the means.
# Classes this many visible steps apart stay apart if the histogram between them dips so low.
_TWO_HILLS, _VALLEY = 1.5, 0.6
_SHUFFLED = 0.6  # the odds ratio of two pieces meeting, which is 1 in pure noise
_PRIOR_MEETINGS = 20  # of a piece with itself, so that a rare one is not noise by chance
_LONGEST_STEP = 1.5  # of that between the means; a longer one crossed some other edge


def join_pieces(
    cloud: Cloud, pieces: Pieces, probed: np.ndarray, image: ImageContext
) -> np.ndarray:
    """Each piece's class, from 0. `probed` (9, p) is the piece of each pixel of the probes."""
    means = pieces.gaussians.means
    shares = np.bincount(pieces.labels, cloud.pixels, len(means)) / cloud.pixels.sum()
    gaps = means[:, None] - means
    squared = np.einsum("abd,abd->ab", gaps, gaps) + 1e-12
    visible = _visible_steps(means, image.is_perceptual)

    borders = np.zeros((2, *squared.shape))
    _cross_borders(frozen(image.probes), probed, gaps / squared[..., None], borders)
    steps, crossings = borders + borders.transpose(0, 2, 1)
    is_noise = _is_noise(crossings) & (pieces.separations < CLEAR)
    sharpness = ((steps + _PRIOR_CROSSINGS / 2) / (crossings + _PRIOR_CROSSINGS)).clip(0)
    edges = np.where(is_noise, -np.inf, visible * sharpness)

    classes, sizes, means = np.arange(len(means)), shares + 1e-12, means.copy()
    costs = _join_costs(visible, edges, np.minimum(shares, shares[:, None]))
    may_join = (costs < 1) & ((visible < 1) | (pieces.separations < CLEAR))
    pairs = np.transpose((may_join & (classes[:, None] < classes)).nonzero())
    if not len(pairs):
        return classes
    # Each join is judged by the classes so far, or small steps would chain across a soft edge.
    for pair in pairs[np.argsort(costs[*pairs.T], kind="stable")].tolist():
        one, other = both = classes[pair]
        if one == other:
            continue
        apart = _visible_steps(means[both], image.is_perceptual)[0, 1]
        edge = edges[classes == one][:, classes == other].min()
        if _join_costs(apart, edge, sizes[both].min()) >= 1:
            continue
        if apart > _TWO_HILLS and _has_valley(cloud, classes[pieces.labels], both, means[both]):
            continue
        means[one] = sizes[both] @ means[both] / sizes[both].sum()
        sizes[one] += sizes[other]
        classes[classes == other] = one
    return np.unique(classes, return_inverse=True)[1]


def _has_valley(cloud: Cloud, owners: np.ndarray, both: np.ndarray, means: np.ndarray) -> bool:
    """Whether two classes are two hills of the histogram.

    Noise hides even a sharp edge from the probes, as most crossings are then stray pixels.
    """
    own, line = (owners == both[0]) | (owners == both[1]), means[1] - means[0]
    along = np.einsum("d,dm->m", line / (line @ line), cloud.points[:, own] - means[0, :, None])
    # A hill's top may lie beyond its mean, which the blends at its edges pull inwards.
    near = np.maximum(0, 1 - 4 * np.abs(along - np.linspace(-0.5, 1.5, 9)[:, None]))
    heights = np.einsum("sm,m->s", near, cloud.pixels[own])
    return bool(heights[3:6].min() < _VALLEY * min(heights[:3].max(), heights[6:].max()))


def _is_noise(meetings: np.ndarray) -> np.ndarray:
    """Which pairs of pieces meet about as often as if their pixels were shuffled."""
    alone = np.diag(meetings) + _PRIOR_MEETINGS
    return np.square(meetings) > _SHUFFLED * np.outer(alone, alone)


def _join_costs(visible: np.ndarray, edges: np.ndarray, smaller: np.ndarray) -> np.ndarray:
    """Under 1 where two classes look alike, or differ only as shading does."""
    caution = 1 + _SMALL / (smaller + _SMALL)
    return np.minimum(visible, (edges + _MEANS_PART * visible) * caution / _SHADING)


def _visible_steps(means: np.ndarray, is_perceptual: bool) -> np.ndarray:
    """The distances between the means, in steps that the eye can just tell."""
    squared = np.square(means[:, None] - means).sum(axis=2)
    if is_perceptual:
        lightness, a, b = means.T
        in_lightness = (lightness - lightness[:, None]) ** 2
        chroma = np.hypot(a + a[:, None], b + b[:, None]) / 2
        squared = in_lightness + (squared - in_lightness) / (1 + chroma / _VIVID) ** 2
    return np.sqrt(squared) / _VISIBLE


@kernel
def _cross_borders(
    probes: np.ndarray, probed: np.ndarray, rulers: np.ndarray, borders: np.ndarray
) -> None:
    """Add up the steps across each border, as shares of the step between means, and count them.

    The diagonal counts the steps that stay in a piece.

    A centre and its near arm find the border and the far arms measure it, so noise averages out.
    """
    for arm in range(1, 5):
        beyond, behind = arm + 4, ((arm - 1) ^ 1) + 5
        for i in range(probed.shape[1]):
            there, here = np.uint32(probed[arm, i]), np.uint32(probed[0, i])
            if there != here:
                step = 0.0
                for d in range(len(probes)):
                    step += (probes[d, beyond, i] - probes[d, behind, i]) * rulers[there, here, d]
                step = step if step < _LONGEST_STEP else _LONGEST_STEP
                borders[0, there, here] += step if step > -_LONGEST_STEP else -_LONGEST_STEP
            borders[1, there, here] += 1
