"""The nearest of thousands of centroids, by a k-d tree.

Unlike SciPy's, it gives a tie to the first centroid, which saved models rely on.
"""

from typing import NamedTuple

import numpy as np

from huecut.runtime.jit import kernel

_BUCKET = 64  # The most centroids under a last node.


class CentroidTree(NamedTuple):
    """Node i has the children 2 i and 2 i + 1, and the root is 1. The last m nodes are buckets."""

    lows: np.ndarray  # (2 m, D) corners of each node's bounding box
    highs: np.ndarray
    members: np.ndarray  # (m, size) the centroids in each bucket; some repeat, to fill it
    buckets: np.ndarray  # (m, D, size) their coordinates


def build_tree(centroids: np.ndarray) -> CentroidTree:
    """Halve (k, D) centroids along their widest axis, and each half again."""
    depth = ((len(centroids) - 1) // _BUCKET).bit_length()
    size = -(-len(centroids) // (8 << depth)) * 8  # Whole vectors
    members = np.arange(size << depth)[None] % len(centroids)
    lows, highs = [centroids[:1]], [centroids[:1]]  # There is no node 0.
    for level in range(depth + 1):
        members = members.reshape(1 << level, -1)
        held = centroids.T.take(members, axis=1)
        lows.append(held.min(axis=2).T)
        highs.append(held.max(axis=2).T)
        if level < depth:
            widest = held[(highs[-1] / 2 - lows[-1] / 2).argmax(axis=1), np.arange(1 << level)]
            members = np.take_along_axis(members, widest.argpartition(size << depth - level - 1), 1)
    low, high = (np.ascontiguousarray(np.concatenate(each)) for each in (lows, highs))
    return CentroidTree(low, high, members, held.transpose(1, 0, 2).copy())


@kernel
def search_tree(points: np.ndarray, start: int, stop: int, tree: tuple, labels: np.ndarray) -> None:
    """Label points `start:stop` of (D, n)."""
    lows, highs, members, buckets = tree
    point, squares = np.empty(len(points)), np.empty(members.shape[1])
    nodes, bounds = np.empty(64, np.int64), np.empty(64)  # Nodes to visit, and how near they come.
    for i in range(start, stop):
        for axis in range(len(points)):
            point[axis] = points[axis, i]
        least, label = np.inf, 0
        nodes[0], bounds[0], waiting = 1, 0.0, 1
        while waiting:
            waiting -= 1
            node = nodes[waiting]
            if bounds[waiting] > least:
                continue
            if node < len(members):
                left = right = 0.0
                for axis in range(len(point)):
                    at = point[axis]
                    left += (at - min(max(at, lows[2 * node, axis]), highs[2 * node, axis])) ** 2
                    right += (
                        at - min(max(at, lows[2 * node + 1, axis]), highs[2 * node + 1, axis])
                    ) ** 2
                nodes[waiting], bounds[waiting] = 2 * node + (left < right), max(left, right)
                nodes[waiting + 1], bounds[waiting + 1] = nodes[waiting] ^ 1, min(left, right)
                waiting += 2
                continue
            bucket, nearer = node - len(members), 0
            for j in range(len(squares)):
                squares[j] = 0.0
            for axis in range(len(point)):
                at = point[axis]
                for j in range(len(squares)):
                    squares[j] += (at - buckets[bucket, axis, j]) ** 2
            for j in range(len(squares)):
                nearer += squares[j] <= least
            for j in range(len(squares) if nearer else 0):
                if squares[j] < least or (squares[j] == least and members[bucket, j] < label):
                    least, label = squares[j], members[bucket, j]
        labels[i] = label
