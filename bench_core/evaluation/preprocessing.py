"""Transformations that are fitted on the training rows and applied to the training and test rows.

Both matrices are ndarrays, or both are CSR arrays, in which an unstored entry is zero.
"""

from typing import Any

import numpy as np

from bench_core.data.sparse import convert_to_csr, is_sparse
from bench_core.evaluation.column_blocks import iter_expanded_blocks, iter_matrix_blocks


def impute_median(X_train: Any, X_test: Any) -> tuple[Any, Any]:
    """Replace missing values by the column's training median, or by 0 if it has no training value."""
    if is_sparse(X_train):
        return _impute_sparse(X_train, X_test)
    train_mask, test_mask = np.isnan(X_train), np.isnan(X_test)
    if not (train_mask.any() or test_mask.any()):
        return X_train, X_test
    medians = np.zeros(X_train.shape[1])
    columns = train_mask.any(axis=0) | test_mask.any(axis=0)
    medians[columns] = _compute_medians(X_train[:, columns])
    return np.where(train_mask, medians, X_train), np.where(test_mask, medians, X_test)


def _compute_medians(X: np.ndarray) -> np.ndarray:
    medians, has_value = np.zeros(X.shape[1]), ~np.isnan(X).all(axis=0)
    if has_value.any():
        medians[has_value] = np.nanmedian(X[:, has_value], axis=0)
    return medians


def _impute_sparse(X_train: Any, X_test: Any) -> tuple[Any, Any]:
    columns = np.unique(np.concatenate([X.indices[np.isnan(X.data)] for X in (X_train, X_test)]))
    if not len(columns):
        return X_train, X_test
    # Any other column has more zeros than other values, so its median is 0.
    columns = columns[2 * _count_entries(X_train)[columns] >= X_train.shape[0]]
    medians = np.zeros(X_train.shape[1])
    if len(columns):
        blocks = iter_expanded_blocks(iter_matrix_blocks(X_train[:, columns], ()))
        medians[columns] = np.concatenate([_compute_medians(block.columns.T) for block in blocks])
    X_train, X_test = X_train.copy(), X_test.copy()
    for X in (X_train, X_test):
        X.data = np.where(np.isnan(X.data), medians[X.indices], X.data)
    return X_train, X_test


def _count_entries(X: Any) -> np.ndarray:
    return np.bincount(X.indices, minlength=X.shape[1])


def scale_min_max(X_train: Any, X_test: Any) -> tuple[Any, Any]:
    """Map each column's training range to [0, 1]. A column that is constant in training becomes 0.

    A sparse column with mostly unstored entries is not shifted, so that they stay zero: its range has length 1, but
    starts below 0 if the column has negative values.
    """
    # Halved, because a range can exceed the largest float.
    minimum, maximum = (bound / 2 for bound in (X_train.min(axis=0), X_train.max(axis=0)))
    if is_sparse(X_train):
        minimum, maximum = minimum.toarray(), maximum.toarray()
    span = maximum - minimum
    span[span == 0] = np.inf
    if not is_sparse(X_train):
        return (X_train / 2 - minimum) / span, (X_test / 2 - minimum) / span
    shift = np.where(2 * _count_entries(X_train) > X_train.shape[0], minimum, 0)
    return _scale_sparse(X_train, shift, span), _scale_sparse(X_test, shift, span)


def _scale_sparse(X: Any, shift: np.ndarray, span: np.ndarray) -> Any:
    csr_array = type(X)
    scaled = X / 2 - csr_array(np.ones((X.shape[0], 1))) @ csr_array(shift[None])
    scaled.data /= span[scaled.indices]
    return convert_to_csr(scaled)
