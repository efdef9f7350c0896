"""Mean IoU of `select` by the number of clicks on BSDS500, and a click's time beside GrabCut's.

python -m benchmarks.selection DATA [--split val] [--no-peers]
"""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import cv2
import numpy as np
from skimage.measure import label

import huecut
from benchmarks.measuring import milliseconds, show
from benchmarks.region_quality import chosen_photos, split_parser

Points = list[tuple[int, int]]
Selector = Callable[[Points, Points], np.ndarray]
CLICKS = 1, 3, 5, 10
LEAST_SHARE = 0.03
TIMED_PHOTOS = 10


def target(truth: np.ndarray) -> np.ndarray | None:
    """The largest segment that has under a tenth of the image's rim, unless that is tiny."""
    segments = label(truth + 1, connectivity=1)
    areas = np.bincount(segments.ravel())
    rim = np.concatenate([segments[0], segments[-1], segments[:, 0], segments[:, -1]])
    is_inner = np.bincount(rim, minlength=len(areas)) < len(rim) / 10
    areas *= is_inner
    return segments == areas.argmax() if areas.max() >= LEAST_SHARE * truth.size else None


def clicking(select: Selector, wanted: np.ndarray) -> Iterator[tuple[float, Points, Points]]:
    """The IoU and the clicks so far, after each click. Each goes deepest into what is wrong."""
    inside: Points = []
    outside: Points = []
    mask = np.zeros_like(wanted)
    for _ in range(CLICKS[-1]):
        if (mask != wanted).any():
            wrong = (np.pad(w, 1).view(np.uint8) for w in (wanted & ~mask, mask & ~wanted))
            depths = np.array([cv2.distanceTransform(w, cv2.DIST_L2, 5) for w in wrong])
            side, y, x = np.unravel_index(depths.argmax(), depths.shape)
            (inside, outside)[side].append((int(x) - 1, int(y) - 1))
            mask = select(inside, outside)
        yield (mask & wanted).sum() / (mask | wanted).sum(), inside.copy(), outside.copy()


def grabcut(rgb: np.ndarray, inside: Points, outside: Points) -> np.ndarray:
    """One iteration, the least that it can do. The rim is outside, and each click is a disc."""
    marks = np.full(rgb.shape[:2], cv2.GC_PR_BGD, np.uint8)
    for point in inside:
        cv2.circle(marks, point, 40, cv2.GC_PR_FGD, -1)
    marks[[0, -1]] = marks[:, [0, -1]] = cv2.GC_BGD
    for points, mark in (inside, cv2.GC_FGD), (outside, cv2.GC_BGD):
        for point in points:
            cv2.circle(marks, point, 5, mark, -1)
    cv2.grabCut(rgb, marks, None, None, None, 1, cv2.GC_INIT_WITH_MASK)
    return (marks == cv2.GC_FGD) | (marks == cv2.GC_PR_FGD)


def main() -> None:
    parser = split_parser(__doc__)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    overlaps, times = [], []
    for rgb, truths in chosen_photos(parser, arguments).values():
        if (wanted := target(truths[0])) is None:
            continue
        select = huecut.segment(rgb).select
        steps = list(clicking(select, wanted))
        overlaps.append([steps[count - 1][0] for count in CLICKS])
        if not arguments.no_peers and len(times) < TIMED_PHOTOS:
            calls = select, partial(grabcut, rgb)
            times.append([milliseconds(partial(call, *steps[2][1:]), 0.1) for call in calls])
    means = [f"{mean:.3f}" for mean in np.mean(overlaps, axis=0)]
    show(
        f"Selection in {len(overlaps)} photos",
        ["clicks", *map(str, CLICKS)],
        [["mean IoU", *means]],
    )
    if times:
        ours, theirs = map(median, zip(*times, strict=True))
        header = ["`select`, ms", "GrabCut, ms", "times as fast"]
        show("The third click", header, [[ours, theirs, theirs / ours]])


if __name__ == "__main__":
    main()
