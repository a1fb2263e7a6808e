"""Estimate the class statistics of sparse columns from their stored entries, to skip those that cannot be selected.

A screen only rejects, and only beyond a margin that covers rounding errors. The remaining columns are converted to
dense ones and scored by the dense kernels, so every route breaks ties identically.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from bench_plugins.selectors.class_stats import ClassPartition

# The size of a temporary dense block, chosen to fit the CPU cache.
DENSE_BLOCK_ENTRIES = 1 << 17
_MAX_CLASS_SUMS = 1 << 19


def compute_rounding_margin(n_rows: int) -> float:
    """Return an upper bound on the difference between two computations of a correlation over `n_rows` rows."""
    # The error of a mean is at most n_rows * eps, and shifts each of the n_rows entries of a unit column.
    return 1e-9 + 8 * float(np.finfo(np.float64).eps) * n_rows**1.5


def iter_dense_blocks(columns: csr_array, indices: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield consecutive slices of `indices`, each with its columns in a dense buffer that the next step overwrites."""
    subset, n_rows = columns[indices], columns.shape[1]
    block_length = max(DENSE_BLOCK_ENTRIES // n_rows, 1)
    offsets = np.repeat(np.arange(len(indices)) % block_length * n_rows, np.diff(subset.indptr)) + subset.indices
    buffer = np.zeros(min(block_length, len(indices)) * n_rows)
    for start in range(0, len(indices), block_length):
        stop = min(start + block_length, len(indices))
        entries = slice(subset.indptr[start], subset.indptr[stop])
        buffer[offsets[entries]] = subset.data[entries]
        yield indices[start:stop], buffer[: (stop - start) * n_rows].reshape(-1, n_rows)
        buffer[offsets[entries]] = 0


def scale_entries(columns: csr_array) -> np.ndarray:
    """Return `columns.data`, scaled so that each column has unit length after centring.

    The entries of a zero column stay 0. Those of a column that stores over half of its rows become NaN, because its
    variance can be lost to cancellation.
    """
    n_rows, entry_counts = columns.shape[1], np.diff(columns.indptr)
    starts, entry_counts = columns.indptr[:-1][entry_counts > 0], entry_counts[entry_counts > 0]
    magnitudes = np.maximum.reduceat(np.abs(columns.data), starts)
    values = columns.data / np.repeat(np.where(magnitudes > 0, magnitudes, 1), entry_counts)
    variances = np.add.reduceat(values**2, starts) - np.add.reduceat(values, starts) ** 2 / n_rows
    variances[magnitudes == 0] = 1
    variances[2 * entry_counts > n_rows] = np.nan
    return values / np.repeat(np.sqrt(variances), entry_counts)


def get_class_indices(partition: ClassPartition) -> np.ndarray:
    """Return the index of each row's class in `partition.classes`."""
    class_indices = np.empty(len(partition.row_order), np.int64)
    class_indices[partition.row_order] = np.repeat(np.arange(len(partition.classes)), partition.class_sizes)
    return class_indices


def screen_columns(
    columns: csr_array, partition: ClassPartition, find_candidates: Callable[[np.ndarray, float], np.ndarray]
) -> np.ndarray:
    """Return the ascending indices of the columns that `find_candidates` accepts or that have no estimate.

    `find_candidates(projections, margin)` returns a mask. `projections` has a row per non-constant column: the class
    sums of its unit column, divided by the square roots of the class sizes. The length of that row is the correlation
    ratio, and it lies within `margin` of the row that the dense kernels would compute.
    """
    n_rows, n_classes = columns.shape[1], len(partition.classes)
    class_indices, values = get_class_indices(partition), scale_entries(columns)
    entry_columns = np.repeat(np.arange(columns.shape[0]), np.diff(columns.indptr))
    lengths = np.bincount(entry_columns, np.abs(values), columns.shape[0])
    is_candidate, estimated_indices = np.isnan(lengths), np.flatnonzero(lengths > 0)
    scaled_columns = csr_array((values, class_indices[columns.indices], columns.indptr), (len(lengths), n_classes))
    batch_length, class_norms = max(_MAX_CLASS_SUMS // n_classes, 1), np.sqrt(partition.class_sizes)
    for start in range(0, len(estimated_indices), batch_length):
        indices = estimated_indices[start : start + batch_length]
        class_sums = scaled_columns[indices].toarray()  # This adds up the entries of each class.
        projections = class_sums / class_norms - np.outer(class_sums.sum(axis=1), class_norms / n_rows)
        is_candidate[indices] = find_candidates(projections, compute_rounding_margin(n_rows))
    return np.flatnonzero(is_candidate)


def compute_row_lengths(projections: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", projections, projections))


def find_top_candidates(scores: np.ndarray, margin: float, thresholds: np.ndarray, list_length: int) -> np.ndarray:
    """Return the mask of the rows of `scores` that can enter a top list, if each score is exact to within `margin`.

    `scores` has a column per list. A row must reach the list's entry of `thresholds`, and its best `list_length`.
    """
    is_candidate = (scores >= thresholds - margin).any(axis=1)
    if len(remaining_scores := scores[is_candidate]) > list_length:
        lower_bounds = np.partition(remaining_scores, -list_length, axis=0)[-list_length] - margin
        is_candidate[is_candidate] = (remaining_scores >= np.maximum(thresholds, lower_bounds) - margin).any(axis=1)
    return is_candidate
