"""Disjoint sets, as kernels. `parents[i]` is i for the root of a set."""

import numpy as np

from huecut.runtime.jit import kernel


@kernel
def find_root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def unite(parents: np.ndarray, one: int, other: int) -> None:
    """Join two nodes' sets. The lower root stays, so a parent always precedes its children."""
    one, other = find_root(parents, one), find_root(parents, other)
    parents[max(one, other)] = min(one, other)


@kernel
def number_sets(parents: np.ndarray) -> int:
    """Overwrite `parents`, made by `unite`, with each node's set from 0. Returns how many."""
    count = 0
    for node in range(len(parents)):
        is_root = parents[node] == node
        parents[node] = count if is_root else parents[parents[node]]
        count += is_root
    return count
