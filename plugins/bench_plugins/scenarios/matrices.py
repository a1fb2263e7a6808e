"""The operations of the scenarios on an ndarray, in which NaN is absent, or on a CSR array, which stays sparse."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np


def shuffle_matrix(X: Any, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
    """Return the row permutation, and a copy of `X` with its rows and columns shuffled."""
    row_order, column_order = rng.permutation(X.shape[0]), rng.permutation(X.shape[1])
    if isinstance(X, np.ndarray):
        return row_order, np.asarray(X, dtype=np.float64).take(row_order, axis=0).take(column_order, axis=1)
    X_shuffled = X[row_order][:, column_order]
    X_shuffled.sort_indices()
    return row_order, X_shuffled


def mask_columns(X: Any, phases: Sequence[int], column_ranges: Sequence[range]) -> Any:
    """Return `X`, which may be modified, without the columns outside each phase's range."""
    row_ranges = zip(pairwise([*phases, X.shape[0]]), column_ranges, strict=True)
    if isinstance(X, np.ndarray):
        for (start, end), columns in row_ranges:
            X[start:end, : columns.start] = np.nan
            X[start:end, columns.stop :] = np.nan
        return X
    is_present = np.empty(X.nnz, bool)
    for (start, end), columns in row_ranges:
        entries = slice(X.indptr[start], X.indptr[end])
        is_present[entries] = (X.indices[entries] >= columns.start) & (X.indices[entries] < columns.stop)
    return _filter_entries(X, is_present)


def mask_at_random(X: Any, p: float, rng: np.random.Generator) -> Any:
    """Return `X`, which may be modified, with each value present with probability `p`.

    The value with a row's lowest draw is never masked.
    """
    values = X if isinstance(X, np.ndarray) else X.data
    draws = rng.random(values.size).reshape(values.shape)
    draws[np.isnan(values)] = np.inf
    if isinstance(X, np.ndarray):
        X[(draws >= p) & (draws > draws.min(axis=1, keepdims=True))] = np.nan
        return X
    row_sizes = np.diff(X.indptr)
    lowest_draws = np.minimum.reduceat(draws, X.indptr[:-1][row_sizes > 0]).repeat(row_sizes[row_sizes > 0])
    return _filter_entries(X, (draws < p) | (draws == lowest_draws))


def _filter_entries(X: Any, is_present: np.ndarray) -> Any:
    entries = np.flatnonzero(is_present)
    indptr = np.searchsorted(entries, X.indptr).astype(X.indptr.dtype)
    return type(X)((X.data[entries], X.indices[entries], indptr), shape=X.shape)


def standardise_columns(X: np.ndarray, X_reference: np.ndarray) -> np.ndarray:
    """Return z-scores relative to `X_reference`, with 0 for missing values and for columns constant in it."""
    is_present = ~np.isnan(X_reference)
    is_varying = np.fmax.reduce(X_reference) > np.fmin.reduce(X_reference)
    # Dividing by the largest magnitude keeps the squares in nanstd finite.
    scales = np.abs(X_reference[:, is_varying]).max(axis=0, where=is_present[:, is_varying], initial=0)
    X_scaled = X_reference[:, is_varying] / scales
    z_scores = np.zeros(X.shape)
    z_scores[:, is_varying] = (X[:, is_varying] / scales - np.nanmean(X_scaled, axis=0)) / np.nanstd(X_scaled, axis=0)
    return np.where(np.isnan(z_scores), 0.0, z_scores)
