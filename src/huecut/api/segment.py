"""`segment`: an image's connected regions, cut from a hierarchy that is built once."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from huecut.api.result import Result
from huecut.errors import HuecutError, check_integer, check_number
from huecut.io.read.options import READ_OPTIONS, ReadOptions
from huecut.pipeline.reduction import read_reduced
from huecut.raster import Provenance
from huecut.regions.build import build_hierarchy
from huecut.regions.hierarchy.tree import Hierarchy
from huecut.regions.selection.clicks import select

_OPTIONS = ("n_regions", "detail", "mask", *READ_OPTIONS)
# What other libraries, and `cluster`, call our options.
_ALIASES = (
    dict.fromkeys(("k", "K", "n", "n_segments", "n_clusters", "n_classes"), "n_regions")
    | dict.fromkeys(("scale", "level", "threshold"), "detail")
    | {"channels": "bands", "bgr": "channel_order"}
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegionResult(Result):
    """A `Result` whose labels are 4-connected regions, and the `hierarchy` they were cut from.

    `n_regions` can be anything from `hierarchy.fewest` to `hierarchy.most`. To re-cut elsewhere,
    note that `hierarchy.cut(n).table[hierarchy.leaf_image()]` is `cut(n_regions=n).labels`.
    """

    hierarchy: Hierarchy
    reading: ReadOptions  # how the image was read, so that a cut-out can read it alike

    def cut(self, *, n_regions: int | None = None, detail: float = 0.5) -> RegionResult:
        """More or fewer regions from the same hierarchy, without reading the image again.

        Parameters
        ----------
        n_regions : int, optional
            Exactly this many, from `hierarchy.fewest` to `hierarchy.most`. Overrides `detail`.
        detail : float
            From 0 (one region) to 1 (every superpixel).

        Returns
        -------
        RegionResult
            Each of its regions lies within one region of every coarser cut.

        Examples
        --------
        >>> flag = np.zeros((2, 6, 3), np.uint8)
        >>> flag[:, 3:5] = 255, 0, 0
        >>> segment(flag).cut(n_regions=1).areas.tolist()
        [12]
        """
        checked_options(n_regions, detail, {})
        return _cut(self.hierarchy, self.reading, self.provenance, n_regions, detail)

    def select(self, inside: Any = (), outside: Any = ()) -> np.ndarray:
        """Select a thing by clicking on it, and on what should stay out.

        Each click lands on its own side. A further click inside only adds pixels, and one outside
        only removes them. Neither the clicks' order nor the level of this cut matters.

        Parameters
        ----------
        inside, outside : sequence of (x, y)
            Points of `labels`: x is the column and y the row, from 0 at the top left.

        Returns
        -------
        (H, W) bool array
            The selection, which `huecut.cutout` takes. Pixels that are left out are never in it.

        Examples
        --------
        >>> flag = np.zeros((1, 6, 3), np.uint8)
        >>> flag[:, 3:5] = 255, 0, 0
        >>> segment(flag).select(inside=[(3, 0)]).astype(int).tolist()
        [[0, 0, 0, 1, 1, 0]]
        """
        return select(self.hierarchy, inside, outside)


def segment(
    image: Any,
    *,
    n_regions: int | None = None,
    detail: float = 0.5,
    mask: Any = None,
    **options: Any,
) -> RegionResult:
    """Split an image into connected regions, numbered by falling area.

    Parameters
    ----------
    image : path, Pillow image, or (H, W), (H, W, 3) or (H, W, 4) array
        A TIFF or Zarr raster too large to read whole is read reduced; see the result's
        `provenance`.
    n_regions : int, optional
        Exactly this many, or an error that gives the possible range. Overrides `detail`.
    detail : float
        From 0 (one region) to 1 (every superpixel).
    mask : (H, W) array or path, optional
        True where pixels count. The rest get label 0.
    **options
        How to read the image: `value_range`, `bands`, `ignore`, `tolerance`, `orientation`,
        `page` and `max_pixels`.

    Returns
    -------
    RegionResult
        (H, W) `labels` and their table. `cut` gives other levels, and `select` one thing.

    Examples
    --------
    >>> flag = np.zeros((2, 6, 3), np.uint8)
    >>> flag[:, 3:5] = 255, 0, 0
    >>> segment(flag).labels.tolist()
    [[1, 1, 1, 2, 2, 3], [1, 1, 1, 2, 2, 3]]
    """
    reading = checked_options(n_regions, detail, options)
    raster = read_reduced(image, reading, mask)
    return _cut(build_hierarchy(raster), reading, raster.provenance, n_regions, detail)


def checked_options(n_regions: int | None, detail: float, reading: dict[str, Any]) -> ReadOptions:
    check_number("detail", detail, 0, 1)
    if n_regions is not None:
        check_integer("n_regions", n_regions, 1)
    for name in reading:
        if name not in READ_OPTIONS:
            meant = _ALIASES.get(name) or next(iter(get_close_matches(name, _OPTIONS, 1)), None)
            hint = f" (did you mean {meant}?)" if meant else ""
            raise HuecutError(
                f"segment has no option {name!r}{hint}; its options are {', '.join(_OPTIONS)}"
            )
    return ReadOptions(**reading)


def _cut(
    hierarchy: Hierarchy,
    reading: ReadOptions,
    provenance: Provenance,
    n_regions: int | None,
    detail: float,
) -> RegionResult:
    count = hierarchy.count_at(float(detail)) if n_regions is None else int(n_regions)
    if count > hierarchy.most:
        raise HuecutError(f"n_regions can be at most {hierarchy.most} for this image, not {count}")
    if count < hierarchy.fewest:
        raise HuecutError(
            f"n_regions must be at least {hierarchy.fewest}, not {count}: regions are connected, "
            "and the pixels that count fall into that many separate parts"
        )
    cut = hierarchy.cut(count)
    return RegionResult(
        labels=hierarchy.paint(cut.table),
        areas=cut.areas,
        colors=provenance.true_colors(cut.colors),
        palette=provenance.true_colors(cut.palette),
        names=tuple(f"region {label}" for label in range(1, count + 1)),
        provenance=provenance,
        hierarchy=hierarchy,
        reading=reading,
    )
