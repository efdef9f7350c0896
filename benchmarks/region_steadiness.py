"""How well the regions of a BSDS500 photo agree with those of a slightly changed copy.

python -m benchmarks.region_steadiness DATA [--split val]
"""

from collections.abc import Callable
from io import BytesIO

import numpy as np
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import huecut
from benchmarks.measuring import show
from benchmarks.region_quality import chosen_photos, split_parser


def as_jpeg(rgb: np.ndarray) -> np.ndarray:
    file = BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=92)
    return np.asarray(Image.open(file))


Change = Callable[[np.ndarray], np.ndarray]
# What is done to the photo, and what that does to its labels.
COPIES: dict[str, tuple[Change, Change]] = {
    "mirrored": (np.fliplr, np.fliplr),
    "cropped by 3 pixels": (lambda rgb: rgb[3:-3, 3:-3], lambda labels: labels[3:-3, 3:-3]),
    "JPEG at quality 92": (as_jpeg, np.asarray),
    "3% darker": (lambda rgb: np.rint(0.97 * rgb).astype(np.uint8), np.asarray),
}


def agreements(rgb: np.ndarray) -> list[float]:
    labels = huecut.segment(rgb).labels
    return [
        adjusted_rand_score(moved(labels).ravel(), huecut.segment(change(rgb)).labels.ravel())
        for change, moved in COPIES.values()
    ]


def main() -> None:
    parser = split_parser(__doc__)
    photos = chosen_photos(parser, parser.parse_args())
    found = np.array([agreements(rgb) for rgb, _ in photos.values()])
    rows = [
        [name, f"{each.mean():.3f}", f"{np.median(each):.3f}", f"{each.min():.2f}"]
        for name, each in zip(COPIES, found.T, strict=True)
    ]
    show("Adjusted Rand index with a copy", ["copy", "mean", "median", "least"], rows)


if __name__ == "__main__":
    main()
