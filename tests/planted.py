"""Clusters planted in axis-parallel subspaces, and fixed settings that recover them."""

import numpy as np

SETTINGS = {
    "HCPC": {"bins": 20, "similarity": 0.03, "relative_weight": 0.3},
    "EPCH": {"similarity": 0.4, "max_no_cluster": 5},
    "REVBH": {"similarity": 0.3, "dense_share": 0.5, "max_no_cluster": 5},
}


def planted_subspaces(seed, rows=3000, dimensions=20, clusters=5, defining=6):
    """(rows, dimensions) data, its labels, and each cluster's columns; the others are uniform."""
    rng = np.random.default_rng(seed)
    data, labels = rng.random((rows, dimensions)), rng.permutation(rows) % clusters
    columns = [np.sort(rng.choice(dimensions, defining, replace=False)) for _ in range(clusters)]
    for cluster, axes in enumerate(columns):
        members = np.flatnonzero(labels == cluster)
        centre = rng.uniform(0.1, 0.9, defining)
        data[np.ix_(members, axes)] = rng.normal(centre, 0.02, (len(members), defining))
    return data, labels, columns
