import numpy as np

from huecut.labelling import Labelling, label_dtype
from huecut.raster import Georeference, Provenance

# UTM zone 33N, half-metre pixels, the top left corner at (500000, 4100000).
UTM = Georeference(
    (
        (33550, "d", 3, (0.5, 0.5, 0.0), True),
        (33922, "d", 6, (0.0, 0.0, 0.0, 500000.0, 4100000.0, 0.0), True),
        (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633), True),
    )
)


def labelled(labels, count=None, names=None, **provenance):
    labels = np.asarray(labels)
    count = int(labels.max()) if count is None else count
    rng = np.random.default_rng(count)
    return Labelling(
        labels=labels.astype(label_dtype(count)),
        areas=np.bincount(labels.ravel(), minlength=count + 1)[1:],
        colors=rng.integers(0, 256, (count, 3), np.uint8),
        palette=rng.integers(0, 256, (count, 3), np.uint8),
        names=tuple(names or (f"class {label + 1}" for label in range(count))),
        provenance=Provenance(**provenance),
    )


def speckle(seed):
    """Random labels 0..3 in a random shape: holes, islands and corner contacts of every kind."""
    rng = np.random.default_rng(seed)
    return rng.choice(4, rng.integers(1, 30, 2), p=rng.dirichlet(np.ones(4)))


def discs():
    y, x = np.mgrid[:90, :120]
    labels = np.ones((90, 120), int)
    labels[(x - 40) ** 2 + (y - 45) ** 2 < 900] = 2
    labels[(x - 75) ** 2 + (y - 40) ** 2 < 700] = 3
    labels[(x - 100) ** 2 + (y - 80) ** 2 < 200] = 0
    return labels
