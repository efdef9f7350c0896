"""The library's calls: beside their peers, on odd inputs, and their memory."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import calinski_harabasz_score

import huecut
from benchmarks import peers
from benchmarks.inputs import enlarged, odd_inputs, small_photos
from benchmarks.kernel_methods import mean_shift_and_scikit_learn, smeb_and_one_class_svm
from benchmarks.measuring import milliseconds, run_python, show
from huecut import estimators
from huecut.clustering.methods import METHODS
from huecut.color.counts import count_colors, look_up
from tests.reference.hcpc import hcpc_labels

Call = Callable[..., object]
CALLS: dict[str, Call] = {name: partial(huecut.cluster, method=name) for name in METHODS}
CALLS["segment"] = huecut.segment
PEERS: dict[str, Call] = {
    "faiss k-means": peers.faiss_kmeans,
    "OpenCV k-means": peers.opencv_kmeans,
    "Pillow octree": peers.pillow_octree,
    "OpenCV graph": peers.opencv_graph,
    "plain HCPC": hcpc_labels,
}


def beside_peers(data: Path) -> None:
    small = small_photos(data)
    images = {"481x321": small, "12 MP": [enlarged(photo, 12) for photo in small[::4]]}

    @cache
    def typical(name: str, size: str) -> float:
        call = (CALLS | PEERS)[name]
        return median(milliseconds(partial(call, image), 0.15) for image in images[size])

    races = [
        *[("auto", size, peer) for size in images for peer in ("faiss k-means", "Pillow octree")],
        *[("segment", size, "OpenCV graph") for size in images],
        ("hcpc", "481x321", "plain HCPC"),
        *[(name, "481x321", "OpenCV k-means") for name in list(METHODS)[1:]],
        *[(name, "12 MP", "faiss k-means") for name in list(METHODS)[1:]],
    ]

    def rows() -> Iterator[list[object]]:
        for name, size, peer in races:
            ours, theirs = typical(name, size), typical(peer, size)
            yield [f"`{name}`", size, ours, peer, theirs, theirs / ours]
        for name, size, peer, pair in (
            ("meanshift", "481x321", "`MeanShift`", mean_shift_and_scikit_learn(small[0])),
            ("smeb", "100,000 points", "`OneClassSVM`", smeb_and_one_class_svm()),
        ):
            ours, theirs = map(milliseconds, pair)
            yield [f"`{name}`", size, ours, peer, theirs, theirs / ours]

    show("Beside peers", ["huecut", "input", "ms", "peer", "ms", "times as fast"], rows())


def two_passes(image: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """Counting and looking up, with no clustering: the least that any method can cost."""
    counts = count_colors(image, mask)
    return look_up(image, mask, counts, np.zeros(len(counts), np.uint8))


def odd(data: Path) -> None:
    inputs = odd_inputs(small_photos(data)[1])

    def rows() -> Iterator[list[object]]:
        for name, (image, mask) in inputs.items():
            apply = huecut.fit(image, masks=mask).apply
            times = [milliseconds(partial(f, image, mask=mask)) for f in (*CALLS.values(), apply)]
            plain = image if image.dtype == np.uint8 else (image >> 8).astype(np.uint8)
            bare = milliseconds(partial(two_passes, plain, mask))
            others = peers.faiss_kmeans, peers.pillow_octree
            yield [name, *times, bare, *(milliseconds(partial(peer, plain)) for peer in others)]

    names = [f"`{name}`" for name in (*CALLS, "apply")]
    header = ["input", *names, "two passes", "faiss", "octree"]
    show("Every call on every input, in ms", header, rows())


# The warm-up loads the kernels. Without a call, the labels' memory is taken all the same.
_MEMORY = """
import sys, huecut, numpy as np
name, path, is_called = sys.argv[1:]
call = huecut.segment if name == "segment" else lambda image: huecut.cluster(image, method=name)
image = np.load(path)
call(image[:64, :64].copy())
labels = call(image) if is_called else np.ones(image.shape[:2], np.uint8)
"""


def memory(data: Path) -> None:
    def rows(path: Path) -> Iterator[list[object]]:
        for megapixels in 12, 120:
            np.save(path, enlarged(small_photos(data)[1], megapixels))
            peaks = [[run_python("-c", _MEMORY, n, path, on)[1] for on in ("", "1")] for n in CALLS]
            yield [f"{megapixels} MP", *(called - idle for idle, called in peaks)]

    with tempfile.TemporaryDirectory() as folder:
        header = ["input", *(f"`{name}`" for name in CALLS)]
        show("Memory beyond input and labels, in MB", header, rows(Path(folder, "image.npy")))


def best_kmeans(X: np.ndarray) -> np.ndarray:
    """The usual way to do without a number of clusters."""
    tried = (KMeans(k, n_init=1, random_state=0).fit(X).labels_ for k in range(2, 11))
    return max(tried, key=partial(calinski_harabasz_score, X))


def fitting(data: Path) -> None:
    tables = {
        f"{count:,} x {size}": make_blobs(count, size, centers=6, random_state=0)[0]
        for count, size in ((1000, 3), (100_000, 3), (1_000_000, 3), (10_000, 20))
    }
    tables["100,000 x 10, uniform"] = np.random.default_rng(0).random((100_000, 10))
    fits = [getattr(estimators, name)().fit for name in estimators.__all__]
    fits += [KMeans(6, n_init=1, random_state=0).fit, best_kmeans]
    rows = ([name, *(milliseconds(partial(f, X)) for f in fits)] for name, X in tables.items())
    names = [f"`{name}`" for name in (*estimators.__all__, "KMeans")]
    show("Estimators' `fit` on six blobs, in ms", ["points", *names, "`KMeans`, 2 to 10"], rows)
