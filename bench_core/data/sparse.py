"""Sparse matrices in the one form that the core handles: a float64 CSR array with sorted, distinct int32 indices."""

from typing import Any

import numpy as np

from bench_core.data.limits import MAX_CELLS, MAX_COLUMNS
from bench_core.data.validation import build_infinity_error, check_shape, validate_matrix
from bench_core.plugin_api.errors import InputError, Skip


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


def validate_dense_or_sparse(X: Any) -> Any:
    """Return a float64 ndarray or CSR array, which may share memory with X and may contain NaN or infinities."""
    return convert_to_csr(X) if is_sparse(X) else validate_matrix(X)


def convert_to_csr(X: Any) -> Any:
    """Leave `X` unchanged. Stored zeros stay stored, since a learner receives them."""
    from scipy.sparse import csr_array

    check_shape(X.shape)
    if X.shape[1] > MAX_COLUMNS or max(X.nnz, X.shape[0]) > MAX_CELLS:
        raise InputError(
            f"a sparse X may have at most {MAX_COLUMNS:,} columns and {MAX_CELLS:,} stored entries, "
            f"got shape={X.shape} and nnz={X.nnz:,}"
        )
    if X.dtype.kind not in "biuf":
        raise InputError(f"X must be a table of real numbers, got dtype={X.dtype}")
    X = X.tocsr()
    arrays = X.data.astype(np.float64, copy=False), *(a.astype(np.int32, copy=False) for a in (X.indices, X.indptr))
    matrix = csr_array(arrays, shape=X.shape)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def get_stored_values(X: Any) -> np.ndarray:
    return X.data if is_sparse(X) else X


def find_first_entry(X: Any, mask: np.ndarray) -> tuple[int, int]:
    """Return the row and the column of the first true element of `mask`, which is shaped as `get_stored_values(X)`."""
    index = int(mask.argmax())
    if is_sparse(X):
        return int(np.searchsorted(X.indptr, index, side="right")) - 1, int(X.indices[index])
    return divmod(index, X.shape[1])


def check_no_infinity(X: Any, column_names: Any) -> None:
    if (is_infinite := np.isinf(get_stored_values(X))).any():
        raise build_infinity_error(*find_first_entry(X, is_infinite), column_names)


def take_columns(X: Any, columns: np.ndarray) -> Any:
    """Return a new matrix of `columns`, in that order. A sparse one may have unsorted indices."""
    return X[:, columns.astype(np.int32)] if is_sparse(X) else X.take(columns, axis=1)


def expand_rows(X: Any, start: int, end: int, fill_value: float = 0.0) -> np.ndarray:
    """Return `X[start:end]` as a new ndarray, with `fill_value` for each unstored entry."""
    shape, offsets = (end - start, X.shape[1]), X.indptr[start : end + 1]
    dense = np.full(shape, fill_value) if fill_value else np.zeros(shape)
    entries = slice(offsets[0], offsets[-1])
    dense[np.arange(end - start).repeat(offsets[1:] - offsets[:-1]), X.indices[entries]] = X.data[entries]
    return dense


def expand_matrix(X: Any, consumer: str, fill_value: float = 0.0) -> np.ndarray:
    """Return `X` as an ndarray for `consumer`, which does not accept sparse input. Raise Skip if it is too large."""
    n_rows, n_columns = X.shape
    if n_rows * n_columns > MAX_CELLS:
        raise Skip(
            f"{consumer} does not accept sparse input, and a dense matrix of {n_rows:,} rows by {n_columns:,} columns "
            f"exceeds the limit of {MAX_CELLS:,} cells"
        )
    return expand_rows(X, 0, n_rows, fill_value)
