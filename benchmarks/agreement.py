"""How closely huecut's HCPC agrees with the plain per-pixel reference, on BSDS500 val photos.

python -m benchmarks.agreement DATA
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import huecut
from tests.reference.hcpc import hcpc_labels

REQUIRED_MEDIAN = 0.99


def agreement(path: Path) -> float:
    photo = np.asarray(Image.open(path).convert("RGB"))
    labels = huecut.cluster(photo, method="hcpc").labels
    return adjusted_rand_score(hcpc_labels(photo).ravel(), labels.ravel())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds bsds500/")
    parser.add_argument("--photos", type=int, default=50)
    options = parser.parse_args()
    paths = sorted((options.data / "bsds500/images/val").glob("*.jpg"))[: options.photos]
    if not paths:
        parser.error(f"{options.data} has no photos in bsds500/images/val")
    indices = np.array([agreement(path) for path in paths])
    median, identical = np.median(indices), (indices == 1).sum()
    print("| photos | identical | median adjusted Rand | lowest |\n|---|---|---|---|")
    print(f"| {len(paths)} | {identical} | {median:.4f} | {indices.min():.4f} |")
    if median < REQUIRED_MEDIAN:
        raise SystemExit(f"the median is under {REQUIRED_MEDIAN}")


if __name__ == "__main__":
    main()
