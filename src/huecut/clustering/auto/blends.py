"""Give the colours of edges to the classes on either side: anti-aliasing, blur and JPEG ringing."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import ImageContext
from huecut.clustering.auto.cloud import Cloud
from huecut.clustering.auto.peaks import Peaks
from huecut.clustering.auto.pieces import Pieces, weighed
from huecut.clustering.gaussians import Gaussians, moments
from huecut.runtime.jit import kernel

# A probe is solid if its class goes on both across and down, and plain if its colour does too.
_PLAIN = 4.5  # Lab units
_THIN = 0.35  # A class with a smaller share of solid probes may be a blend.
_GROUND = 0.7  # It must lie beside one with this share of plain probes. Thin leaves on soil do not.
_SPOT_PROBES = 3  # So many plain ones make a peak a spot, among however many edges.
# Shares of a class's contacts: with the neighbours that prove it a blend, and those that get it.
_PROVING, _SHARING = 0.05, 0.02
# A blend of two sRGB colours strays from their straight line in Lab by up to this much of its
# length, and ringing as far as on a line of _RINGING units.
_BOW, _RINGING = 0.2, 40.0
_IN_GRAPHIC = 0.55, 0.25  # _THIN and _BOW where all broad classes are flat, as inks are
_TINT_BOW = 0.12  # Less, as a pale ink may lie near the line to another.
_LEAST_INK = 0.02  # of line art's marks. Lower peaks may be the few levels of its anti-aliasing.
_MOST_LINES = 64
_BLEND_VARIANCE = 2.0  # Lab units squared, beyond its own


class _Layout(NamedTuple):
    """How the classes lie in the image."""

    contacts: np.ndarray  # (k, k) probes with one class at the centre and the other at a far arm
    probes: np.ndarray  # (k,)
    solid: np.ndarray  # (k,)
    plain: np.ndarray  # (k,)

    @property
    def solidity(self) -> np.ndarray:
        return self.solid / (self.probes + 0.5)

    @property
    def is_plain(self) -> np.ndarray:
        return self.plain > _GROUND * self.probes

    def limits(self) -> tuple[float, float]:
        """How solid a blend may be, and how far it may stray from its line."""
        broad = self.is_plain[self.solidity >= _IN_GRAPHIC[0]]
        return _IN_GRAPHIC if len(broad) > 1 and broad.all() else (_THIN, _BOW)


def without_blends(
    cloud: Cloud,
    peaks: Peaks,
    pieces: Pieces,
    classes: np.ndarray,
    probed: np.ndarray,
    image: ImageContext,
) -> Gaussians:
    """The rule for the pieces' `classes`, once every thin one between its neighbours has gone.

    Each colour of such a class goes to the nearer end of the nearest line between two of them.
    """
    k, rule = int(classes.max()) + 1, pieces.gaussians
    contacts, counts = np.zeros((k, k)), np.zeros((3, k))
    _count_contacts(probed, classes, cloud.steps <= _PLAIN, contacts, counts)
    layout = _Layout(contacts + contacts.T, *counts)
    if (layout.solidity >= layout.limits()[0]).all():
        return replace(rule, clusters=classes)
    owners = classes.take(pieces.labels)
    means = moments(cloud.points, cloud.pixels * peaks.steadiness, owners, k).means
    is_kept, blends = _find_blends(cloud, peaks, owners, means, layout)

    kept = is_kept[classes]
    parts = [[part[kept] for part in (rule.means, rule.covariances, rule.offsets, classes)]]
    for blend, ends in blends.items():
        own = owners == blend
        points = cloud.points.compress(own, axis=1)
        strays, along, _ = _to_lines(image.as_stored(points), image.as_stored(means.T).T[ends])
        line = strays.argmin(axis=0)
        halves = 2 * line + (along[line, np.arange(len(line))] > 0.5)
        sizes, centres, spreads = moments(points, cloud.weights[own], halves, ends.size)
        used, room = sizes > 0, _BLEND_VARIANCE * np.eye(len(points))
        more = weighed(sizes[used], centres[used], spreads[used] + room)
        parts.append([more.means, more.covariances, more.offsets, ends.ravel()[used]])
    centres, covariances, offsets, clusters = map(np.concatenate, zip(*parts, strict=True))
    return Gaussians(centres, covariances, offsets, (is_kept.cumsum() - 1)[clusters])


def _find_blends(
    cloud: Cloud, peaks: Peaks, owners: np.ndarray, means: np.ndarray, layout: _Layout
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Which classes stay, and for each of the others (lines, 2) pairs of those that it mixes."""
    k, contacts = len(means), layout.contacts.copy()
    solidity, pixels = layout.solidity, np.bincount(owners, cloud.pixels, k)
    most_solid, most_bow = layout.limits()
    has_peak = np.bincount(owners[peaks.tops], minlength=k) > 0
    thin = np.flatnonzero((solidity < most_solid) & ~(has_peak & (layout.plain >= _SPOT_PROBES)))
    is_kept, is_plain = np.ones(k, np.bool_), layout.is_plain
    ground = pixels.argmax()
    inks = peaks.tops[peaks.sizes > _LEAST_INK * (pixels.sum() - pixels[ground])]
    may_be_tint = cloud.is_line_art & (np.bincount(owners[inks], minlength=k) == 0)

    def tints() -> np.ndarray:
        """From the ground to each ink. Probes seldom meet both a thin line and its fringe."""
        return np.column_stack([np.full(is_kept.sum(), ground), np.flatnonzero(is_kept)])

    def lines_round(blend: int, share: float) -> np.ndarray:
        met = contacts[blend] * is_kept  # Without any, every class is a neighbour.
        least = min(share * met.sum(), met.max())
        neighbors = np.flatnonzero(is_kept & (met + 0.5 >= least))
        if len(neighbors) < 2:
            return neighbors[:, None].repeat(2, axis=1)
        pairs = neighbors[np.argwhere(neighbors[:, None] < neighbors)]
        touches = layout.contacts[*pairs.T]
        most = min(np.count_nonzero(touches) or _MOST_LINES, _MOST_LINES)
        return pairs[np.argsort(-touches, kind="stable")[:most]]

    def is_mixture(blend: int, ends: np.ndarray, most_bow: float) -> bool:
        if not (is_plain & (pixels > 2 * pixels[blend]))[ends].any():
            return False
        if has_peak[blend] and ends[0, 0] == ends[0, 1]:  # a faint line, not ringing
            return False
        strays, _, lengths = _to_lines(cloud.points[:, owners == blend], means[ends])
        bows = (strays / lengths.clip(_RINGING)).min(axis=0)
        return bool(np.average(bows, weights=cloud.pixels[owners == blend]) < most_bow)

    tinted: set[int] = set()
    for blend in thin[np.lexsort((pixels[thin], solidity[thin]))].tolist():
        is_kept[blend] = False
        if may_be_tint[blend] and is_mixture(blend, tints(), _TINT_BOW):
            tinted.add(blend)
        if blend in tinted or is_mixture(blend, lines_round(blend, _PROVING), most_bow):
            met = contacts[blend] * is_kept  # What touched it now touches its neighbours.
            contacts += np.outer(contacts[blend], met) / max(1, met.sum())
        else:
            is_kept[blend] = True
    return is_kept, {
        blend: tints() if blend in tinted else lines_round(blend, _SHARING)
        for blend in np.flatnonzero(~is_kept).tolist()
    }


def _to_lines(points: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of (lines, 2, D) segments: each point's distance, how far along it that point lies
    from 0 to 1, and the segment's length."""
    lines, offsets = ends[:, 1] - ends[:, 0], points - ends[:, 0, :, None]
    squared = np.square(lines).sum(axis=1, keepdims=True) + 1e-12
    along = (np.einsum("ld,ldm->lm", lines, offsets) / squared).clip(0, 1)
    offsets -= lines[..., None] * along[:, None]
    return np.sqrt(np.einsum("ldm,ldm->lm", offsets, offsets)), along, np.sqrt(squared)


@kernel
def _count_contacts(
    probed: np.ndarray,
    classes: np.ndarray,
    is_plain: np.ndarray,
    contacts: np.ndarray,
    counts: np.ndarray,
) -> None:
    for i in range(probed.shape[1]):
        centre, same = np.uint32(classes[np.uint32(probed[0, i])]), 0
        for arm in range(4):
            other = np.uint32(classes[np.uint32(probed[5 + arm, i])])
            contacts[centre, other] += 1
            same |= (other == centre) << arm
        is_solid = (same & 0b0011 > 0) & (same & 0b1100 > 0)
        counts[0, centre] += 1
        counts[1, centre] += is_solid
        counts[2, centre] += is_solid & is_plain[i]
