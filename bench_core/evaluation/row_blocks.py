"""Split a matrix into CSR blocks of rows, with features numbered by first appearance."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bench_core.data.sparse import check_no_infinity, is_sparse
from bench_core.data.validation import build_infinity_error
from bench_core.plugin_api.jit import kernel

MIN_BLOCK_ENTRIES, MAX_BLOCK_ENTRIES = 1 << 15, 1 << 17
MIN_BLOCK_ROWS = 32


class RowBlock(NamedTuple):
    """Consecutive rows in CSR format, in the argument order of `run_block`."""

    indptr: np.ndarray
    features: np.ndarray
    values: np.ndarray
    labels: np.ndarray


@kernel
def _pack_csr(
    X: np.ndarray, column_order: np.ndarray, n_seen: int, indptr: np.ndarray, features: np.ndarray, values: np.ndarray
) -> tuple[int, bool]:
    """Write `X` into the CSR arrays; return the updated `n_seen` and whether `X` is free of infinities."""
    # column_order lists the n_seen columns seen so far by feature id, then the unseen ones in ascending order.
    n_columns = X.shape[1]
    is_identity_order = True
    for j in range(n_columns):
        is_identity_order &= column_order[j] == j
    entries = X.ravel()
    n_finite = n_infinite = 0
    for index in range(len(entries)):
        values[index] = entries[index]
        n_finite += abs(entries[index]) < np.inf
        n_infinite += abs(entries[index]) == np.inf
    indptr[0] = 0
    if is_identity_order and n_finite == len(entries):
        for i in range(len(X)):
            row_features = features[i * n_columns : (i + 1) * n_columns]
            for j in range(n_columns):
                row_features[j] = j
            indptr[i + 1] = (i + 1) * n_columns
        return n_columns, True
    unseen_columns = np.empty(n_columns, np.int64)
    n_stored = np.uint64(0)
    for i in range(len(X)):
        row = X[i]
        n_unseen = 0
        for j in range(n_seen, n_columns):
            column = column_order[j]
            if np.isnan(row[np.uint64(column)]):
                unseen_columns[n_unseen] = column
                n_unseen += 1
            else:
                column_order[n_seen] = column
                n_seen += 1
        for j in range(n_unseen):
            column_order[n_seen + j] = unseen_columns[j]
        for j in range(n_seen):
            value = row[np.uint64(column_order[j])]
            features[n_stored] = j
            values[n_stored] = value
            n_stored += np.uint64(value == value)
        indptr[i + 1] = n_stored
    return n_seen, n_infinite == 0


def _compute_rows_per_block(n_rows: int, n_entries: int) -> int:
    # Larger blocks need fewer calls, as long as they fit in the CPU cache.
    # Only a long stream amortizes the page faults of allocating them.
    block_entries = min(max(n_entries // 16, MIN_BLOCK_ENTRIES), MAX_BLOCK_ENTRIES)
    return max(MIN_BLOCK_ROWS, block_entries * n_rows // max(1, n_entries))


def iter_row_blocks(X: Any, labels: np.ndarray, column_names: Sequence[str] | None = None) -> Iterator[RowBlock]:
    """Yield newly allocated CSR blocks of a validated matrix, in which NaN and unstored entries are absent."""
    return _iter_sparse_blocks(X, labels) if is_sparse(X) else _iter_dense_blocks(X, labels, column_names)


def _iter_dense_blocks(X: np.ndarray, labels: np.ndarray, column_names: Sequence[str] | None) -> Iterator[RowBlock]:
    column_order, n_seen = np.arange(X.shape[1]), 0
    rows_per_block = _compute_rows_per_block(len(X), X.size)
    for start in range(0, len(X), rows_per_block):
        rows = slice(start, start + rows_per_block)
        X_block = np.ascontiguousarray(X[rows])
        X_block.flags.writeable = False  # One compiled signature, whether or not the caller's array is writeable.
        indptr = np.empty(len(X_block) + 1, np.int64)
        features, values = np.empty(X_block.size, np.int64), np.empty(X_block.size)
        n_seen, is_finite = _pack_csr(X_block, column_order, n_seen, indptr, features, values)
        if not is_finite:
            row, column = np.argwhere(np.isinf(X_block))[0]
            raise build_infinity_error(start + row, column, column_names)
        n_stored = indptr[-1]
        yield RowBlock(indptr, features[:n_stored], values[:n_stored], labels[rows].copy())


@kernel
def _renumber_entries(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, feature_ids: np.ndarray, n_seen: int, block: RowBlock
) -> int:
    """Write CSR rows to `block` without their NaN entries, and return the updated `n_seen`. An unseen id is -1."""
    n_stored = block.indptr[0] = 0
    for i in range(len(offsets) - 1):
        for entry in range(offsets[i], offsets[i + 1]):
            if not np.isnan(values[entry]):
                if feature_ids[columns[entry]] < 0:
                    feature_ids[columns[entry]] = n_seen
                    n_seen += 1
                block.features[n_stored], block.values[n_stored] = feature_ids[columns[entry]], values[entry]
                n_stored += 1
        block.indptr[i + 1] = n_stored
    return n_seen


def _iter_sparse_blocks(X: Any, labels: np.ndarray) -> Iterator[RowBlock]:
    check_no_infinity(X, None)
    feature_ids, n_seen = np.full(X.shape[1], -1, np.int32), 0
    rows_per_block = _compute_rows_per_block(len(labels), X.nnz)
    for start in range(0, len(labels), rows_per_block):
        offsets = X.indptr[start : start + rows_per_block + 1]
        n_entries, block_labels = offsets[-1] - offsets[0], labels[start : start + rows_per_block].copy()
        block = RowBlock(
            np.empty(len(offsets), np.int64), np.empty(n_entries, np.int64), np.empty(n_entries), block_labels
        )
        n_seen = _renumber_entries(offsets, X.indices, X.data, feature_ids, n_seen, block)
        matrix = type(X)((block.values, block.features, block.indptr), shape=(len(block_labels), X.shape[1]))
        matrix.sort_indices()
        yield RowBlock(block.indptr, matrix.indices.astype(np.int64, copy=False), matrix.data, block_labels)
