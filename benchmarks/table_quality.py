"""Score the estimators' defaults on ordinary tables, and print the table of docs/estimators.md.

python -m benchmarks.table_quality
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from benchmarks.measuring import show
from huecut import estimators

NAMES = ("HillClimbing", "HCPC", "EPCH", "REVBH", "MeanShift", "SupportVectorClustering")
SEEDS = range(100, 105)  # The search was designed on other seeds.
Table = tuple[np.ndarray, np.ndarray]


def blobs(rows: int, columns: int, count: int, seed: int, **options: object) -> Table:
    return datasets.make_blobs(rows, columns, centers=count, random_state=seed, **options)


def stretched(columns: int, seed: int) -> Table:
    X, y = blobs(1000, columns, 3, seed)
    return X @ np.random.default_rng(seed).normal(size=(columns, columns)), y


def among_noise(seed: int) -> Table:
    X, y = blobs(600, 3, 3, seed)
    return scale(np.hstack([X, np.random.default_rng(seed).normal(size=(600, 7))])), y


DRAWN = {
    "4 blobs, 1,000 x 2": partial(blobs, 1000, 2, 4),
    "8 blobs, 5,000 x 10": partial(blobs, 5000, 10, 8),
    "4 blobs, 300 x 50": partial(blobs, 300, 50, 4),
    "3 blobs of unequal width, 1,000 x 4": partial(blobs, 1000, 4, 3, cluster_std=[0.5, 1, 2.5]),
    "3 stretched blobs, 1,000 x 2": partial(stretched, 2),
    "3 stretched blobs, 1,000 x 5": partial(stretched, 5),
    "3 blobs in 3 of 10 columns": among_noise,
    "2 moons, 1,000 x 2": lambda seed: datasets.make_moons(1000, noise=0.05, random_state=seed),
}


def cell(name: str, tables: list[Table]) -> str:
    fits = [(getattr(estimators, name)().fit(X), y) for X, y in tables]
    index = np.median([adjusted_rand_score(y, fitted.labels_) for fitted, y in fits])
    return f"{index:.2f} ({np.median([fitted.n_clusters_ for fitted, _ in fits]):g})"


def rows() -> Iterator[list[str]]:
    for title in "iris", "wine", "breast_cancer", "digits":
        X, y = getattr(datasets, f"load_{title}")(return_X_y=True)
        title = f"{title.replace('_', ' ')}, {y.max() + 1} classes"
        yield [title, *(cell(name, [(scale(X), y)]) for name in NAMES)]
    for title, draw in DRAWN.items():
        yield [title, *(cell(name, [draw(seed) for seed in SEEDS]) for name in NAMES)]


if __name__ == "__main__":
    show("Adjusted Rand index (clusters)", ["table", *(f"`{name}`" for name in NAMES)], rows())
