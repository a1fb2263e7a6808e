"""Buffered Frequent Directions: a sketch is shrunk whenever it holds `2 * sketch_size` rows."""

import numpy as np

from bench_core import kernel


@kernel
def shrink_sketch(rows: np.ndarray, sketch_size: int) -> int:
    """Sketch `rows` in place, oldest first, and return the number of rows left, which is below `2 * sketch_size`.

    Deferred shrinking gives the same sketch as eager shrinking, so rows that are never used need no computation.
    """
    n_rows, n_columns = rows.shape
    if n_rows < 2 * sketch_size:
        return n_rows
    if n_columns < sketch_size:  # The sketch is exact, so any square root of the Gram matrix is valid.
        eigenvalues, eigenvectors = np.linalg.eigh(np.dot(rows.T, rows))
        for i in range(n_columns):
            for j in range(n_columns):
                rows[i, j] = np.sqrt(max(eigenvalues[i], 0.0)) * eigenvectors[j, i]
        return n_columns
    n_buffered = n_consumed = 2 * sketch_size
    n_shrunk = sketch_size - 1
    while n_buffered == 2 * sketch_size:
        # The left singular vectors are the eigenvectors of the small Gram matrix, in ascending order.
        eigenvalues, eigenvectors = np.linalg.eigh(np.dot(rows[:n_buffered], rows[:n_buffered].T))
        shrinkage = max(eigenvalues[sketch_size], 0.0)
        projection = np.zeros((n_shrunk, n_buffered))
        for i in range(n_shrunk):
            component = n_buffered - 1 - i
            if eigenvalues[component] > shrinkage:
                for j in range(n_buffered):
                    projection[i, j] = np.sqrt(1.0 - shrinkage / eigenvalues[component]) * eigenvectors[j, component]
        shrunk_rows = np.dot(projection, rows[:n_buffered])
        n_buffered = min(2 * sketch_size, n_shrunk + n_rows - n_consumed)
        for i in range(n_buffered):
            source_row = shrunk_rows[i] if i < n_shrunk else rows[n_consumed + i - n_shrunk]
            for j in range(n_columns):
                rows[i, j] = source_row[j]
        n_consumed += n_buffered - n_shrunk
    return n_buffered
