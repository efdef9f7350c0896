"""Dissolve classes that are only the edges of others: anti-aliasing, blur and JPEG ringing."""

import numpy as np

from huecut.clustering.auto.cooccurrence import Cooccurrence
from huecut.clustering.auto.pieces import Pieces
from huecut.clustering.gaussians import Moments

_SOLID = 0.6
_SPOT_PROBES = (
    4  # So many solid probes on a hill of their own are a spot, among however many edges.
)
_NEIGHBOR_SHARE = 0.1  # of a class's contacts with other classes
# A blend of two sRGB colours strays from their straight line in Lab by up to this much of its
# length. JPEG pushes it further off, and spreads it as it does so.
_BOW = 0.22
_SPREADS = 2.0
_SMEARED = 12.0  # Lab units of spread


def dissolve_blends(
    classes: Moments, contacts: Cooccurrence, class_of_piece: np.ndarray, pieces: Pieces
) -> np.ndarray:
    """Each piece's class, from 0, once every thin class between its neighbours has gone."""
    solidity = contacts.solid / np.maximum(contacts.probed, 1)
    thin = np.flatnonzero(solidity < _SOLID)
    if not len(thin):
        return class_of_piece
    owners, beside = class_of_piece.copy(), contacts.rates[0].copy()
    alive = np.ones(len(solidity), np.bool_)
    for blend in thin[np.lexsort((classes.weights[thin], solidity[thin]))]:
        own, others = owners == blend, alive & (np.arange(len(alive)) != blend)
        met = beside[blend] * others
        neighbors = np.flatnonzero(others & (met >= _NEIGHBOR_SHARE * met.sum()))
        grounds = (solidity >= _SOLID) & (classes.weights > 2 * classes.weights[blend])
        if not grounds[neighbors].any():
            continue
        hills_below = pieces.hills[np.isin(owners, neighbors)]
        if (
            contacts.solid[blend] >= _SPOT_PROBES
            and not np.isin(pieces.hills[own], hills_below).all()
        ):
            continue
        # Small text never reaches its ink's colour, but unlike a thin line it is many shades.
        is_smeared = np.trace(classes.covariances[blend]) > _SMEARED**2
        ends = _ends_of(classes, blend, np.flatnonzero(others) if is_smeared else neighbors)
        if ends is None:
            continue
        alive[blend] = False
        gaps = np.linalg.norm(pieces.gaussians.means[own, None] - classes.means[ends], axis=2)
        owners[own] = ends[gaps.argmin(axis=1)]
        for end in ends:
            beside[:, end] += beside[:, blend] / 2
    return np.unique(owners, return_inverse=True)[1]


def _ends_of(classes: Moments, blend: int, neighbors: np.ndarray) -> np.ndarray | None:
    """The two neighbours (or one, twice) that a class is a mixture of, if any."""
    starts = classes.means[neighbors, None]
    lines, offsets = classes.means[neighbors] - starts, classes.means[blend] - starts
    lengths = np.linalg.norm(lines, axis=2)
    along = ((offsets * lines).sum(axis=2) / np.maximum(lengths**2, 1e-9)).clip(0, 1)
    strays = np.linalg.norm(offsets - along[..., None] * lines, axis=2)
    spread = np.sqrt(max(0.0, np.trace(classes.covariances[blend]) / lines.shape[2]))
    excess = strays - _BOW * lengths * np.sqrt(4 * along * (1 - along)) - _SPREADS * spread
    return neighbors[[*divmod(excess.argmin(), len(neighbors))]] if excess.min() <= 0 else None
