"""An image's colours as `auto` sees them: in cells, reweighted, and under a metric of its own."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import ImageContext
from huecut.clustering.auto.cells import in_cells
from huecut.clustering.grid import Masses
from huecut.runtime.jit import fast_kernel, frozen

_CELL_SIDE = 2.0  # Lab units. Coarser cells are faster, but a change of exposure moves borders.
_MOST_PLACES = 128  # along one axis
# A drawing has no more than _FEW_INKS, or _FEW_COLORS and most probes lie in flat areas.
_FEW_INKS, _FEW_COLORS, _FLAT_SHARE = 32, 2000, 0.75
_GAP_SAMPLE = 64
_RAMP_GAP = 0.5  # Lab units. Colours that are mostly closer are anti-aliasing's, not a palette's.
# A cell with share f weighs f / (f + common) ** temper, so that a backdrop takes few classes.
_COMMON, _TEMPER = 3e-4, 0.5
_IN_PALETTE = 2e-5, 0.7  # Where `n_classes` is given, an accent must also outweigh a shade.
# Each axis of local variance v is scaled by (v + _NOISE) ** -_WHITENING; 0.5 would whiten fully.
_NOISE, _WHITENING = 3.0, 1 / 3


class Cloud(NamedTuple):
    points: np.ndarray  # (D, m) each cell's mean
    pixels: np.ndarray  # (m,) in each cell
    weights: np.ndarray  # (m,) tempered, adding up to 1
    metric: np.ndarray  # (D, D): distances are measured between `metric @ points`
    side: float  # of a cell
    places: np.ndarray  # (3, m) each cell's whole-number position
    probe_places: np.ndarray  # (3, p) those of the probes' centres
    steps: np.ndarray  # (p,) how far each probe's colour must stray to go on both across and down
    is_drawing: bool
    is_line_art: bool = False  # known only once the peaks are


def cloud_of(colors: Masses, image: ImageContext) -> Cloud:
    size, _, count = image.probes.shape
    near, scatter = np.zeros((4, count)), np.zeros((size, size))
    _compare(frozen(image.probes), near, scatter)
    steps = np.maximum(np.minimum(near[0], near[1]), np.minimum(near[2], near[3]))

    points, centres = in_three_dimensions(colors.points, image.probes[:, 0])
    side, is_drawing = _CELL_SIDE, image.colors <= _FEW_INKS
    if _FEW_INKS < image.colors <= _FEW_COLORS:
        is_drawing = bool(np.count_nonzero(steps == 0) > _FLAT_SHARE * count)
        if not is_drawing:  # A photo cut down to a palette: a colour stands for the gap around it.
            side = max(side, 1.5 * _wide_gap(points))
    if size > 3:
        side = max(side, np.ptp(points, axis=1).max() / _MOST_PLACES)
    cells, places = in_cells(colors, points, side)

    shares = cells.weights / cells.weights.sum()
    common, temper = _IN_PALETTE if image.n_classes else (_COMMON, _TEMPER)
    weights = shares / (shares + common) ** temper
    return Cloud(
        *cells,
        weights=weights / weights.sum(),
        metric=_metric(scatter / max(1, 4 * count)),
        side=side,
        places=places,
        probe_places=np.floor(centres * (1 / side) + 0.5).astype(np.intp),
        steps=np.sqrt(steps, dtype=np.float32),
        is_drawing=is_drawing,
    )


def in_three_dimensions(cells: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
    """The projection that spreads the cells most; each counts once, so rare ones have a say."""
    if len(cells) == 3:
        return [cells, *others]
    axes = np.eye(3, len(cells))
    if len(cells) > 3:
        centred = cells - cells.mean(axis=1, keepdims=True)
        axes = np.linalg.eigh(np.einsum("in,jn->ij", centred, centred))[1][:, -3:].T
    return [transformed(axes, points) for points in (cells, *others)]


def transformed(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`matrix @ points` without BLAS, whose sums may depend on its number of threads."""
    return np.einsum("ij,jn->in", matrix, points)


def _wide_gap(points: np.ndarray) -> float:
    """The distance from a colour to the nearest other, where colours are sparse."""
    some = points[:, :: max(1, points.shape[1] // _GAP_SAMPLE), None]
    squared = np.square(some - points[:, None]).sum(axis=0)
    gaps = np.sort(np.where(squared > 0, squared, squared.max()).min(axis=1))
    is_ramp = gaps[len(gaps) // 2] < _RAMP_GAP**2
    return 0.0 if is_ramp else float(np.sqrt(gaps[len(gaps) * 97 // 100]))


def _metric(local: np.ndarray) -> np.ndarray:
    """Shrink the directions in which neighbouring pixels differ anyway: shading and grain.

    A lesion's slight change of hue can then compete with the veins of its leaf.
    """
    variances, axes = np.linalg.eigh(local)
    return (axes * (variances + _NOISE) ** -_WHITENING).T


@fast_kernel
def _compare(probes: np.ndarray, near: np.ndarray, scatter: np.ndarray) -> None:
    """Squared steps to the near arms, and the lower half of the scatter from far arm to far arm."""
    for row in range(len(probes)):
        for arm in range(4):
            for i in range(probes.shape[2]):
                step = probes[row, 1 + arm, i] - probes[row, 0, i]
                near[arm, i] += step * step
        for column in range(row + 1):
            total = 0.0
            for arm in range(5, 9, 2):
                for i in range(probes.shape[2]):
                    span = probes[row, arm, i] - probes[row, arm + 1, i]
                    total += span * (probes[column, arm, i] - probes[column, arm + 1, i])
            scatter[row, column] = total
