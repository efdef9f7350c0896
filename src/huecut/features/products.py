"""Products of small float32 matrices, on the calling thread alone."""

import numpy as np

from huecut.runtime.jit import kernel

_ONE_THREAD = 1 << 18  # multiplications; for more, OpenBLAS wakes threads that then spin


def dense_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`, a few rows at a time."""
    step = max(1, _ONE_THREAD // max(1, right.size))
    if len(left) <= step:
        return left @ right
    whole = len(left) // step * step
    out = np.empty((len(left), right.shape[1]), np.float32)
    blocks = left[:whole].reshape(-1, step, len(right))
    np.matmul(blocks, right, out=out[:whole].reshape(len(blocks), step, -1))
    np.matmul(left[whole:], right, out=out[whole:])
    return out


@kernel
def add_sparse_product(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, right: np.ndarray, out: np.ndarray
) -> None:
    """`out += left @ right`, where `left` holds `values` at these int32 rows and columns.

    Entries whose row is -1 are skipped.
    """
    for i in range(len(rows)):
        if rows[i] >= 0:
            row, column, value = np.uint32(rows[i]), np.uint32(columns[i]), values[i]
            for k in range(right.shape[1]):
                out[row, k] += value * right[column, k]
