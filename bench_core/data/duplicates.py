"""Finds rows with identical features, and distinguishes copies from chance repeats without reading the labels.

Repeated rows are copies if their expected number of chance matches is small and they far outnumber it.
Empty rows and the replicates of a factorial design are never copies.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from bench_core.data.chance_matches import (
    MIN_EXCESS_RATIO,
    estimate_chance_matches,
    estimate_independent_matches,
    find_empty_patterns,
    is_factorial_design,
    normalize_values,
)
from bench_core.data.sparse import expand_rows, is_sparse

# A pattern with more expected chance matches is never a copy.
MAX_EXPECTED_MATCHES = 0.25
# In a sparse matrix with more cells, the columns are taken as independent, which takes time in proportion to nnz.
MAX_MODELLED_CELLS = 100_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class DuplicateRows:
    """`row_groups` has equal codes for copies, and is None without copies. The counts include first occurrences."""

    row_groups: np.ndarray | None = None
    n_copied_rows: int = 0
    n_chance_rows: int = 0


def find_duplicate_rows(X: Any) -> DuplicateRows:
    """Classify the repeated rows of an ndarray or CSR array without infinities. NaN equals NaN, and -0.0 equals 0.0."""
    if is_sparse(X):
        X = X.copy()
        X.eliminate_zeros()
    first_occurrences = _find_first_occurrences(X)
    pattern_rows, patterns, row_counts = np.unique(first_occurrences, return_inverse=True, return_counts=True)
    is_repeated = row_counts > 1
    if not is_repeated.any():
        return DuplicateRows()
    if is_sparse(X) and X.shape[0] * X.shape[1] > MAX_MODELLED_CELLS:
        is_candidate = is_repeated & (np.diff(X.indptr)[pattern_rows] > 0)
        expected_matches = estimate_independent_matches(X[pattern_rows])
    else:
        iter_columns = partial(_iter_columns, X.T.tocsr() if is_sparse(X) else X.T, pattern_rows)
        if is_factorial_design(iter_columns(), len(pattern_rows)):
            return DuplicateRows(n_chance_rows=int(row_counts[is_repeated].sum()))
        is_candidate = is_repeated & ~find_empty_patterns(iter_columns(), len(pattern_rows))
        expected_matches = estimate_chance_matches(iter_columns(), row_counts, is_candidate)
    is_copied = _select_copies(expected_matches, is_candidate)
    group_rows = np.where(is_copied[patterns], first_occurrences, np.arange(X.shape[0]))
    return DuplicateRows(
        row_groups=np.unique(group_rows, return_inverse=True)[1] if is_copied.any() else None,
        n_copied_rows=int(row_counts[is_copied].sum()),
        n_chance_rows=int(row_counts[is_repeated & ~is_copied].sum()),
    )


def _find_first_occurrences(X: Any) -> np.ndarray:
    """Return, for each row, the index of the first row equal to it."""
    if is_sparse(X):
        entries = np.column_stack([X.indices, normalize_values(X.data)])
        rows = (entries[start:end] for start, end in pairwise(X.indptr.tolist()))
    else:
        chunk_size = max(1, 2**16 // max(1, X.shape[1]))
        chunks = (normalize_values(X[start : start + chunk_size]) for start in range(0, len(X), chunk_size))
        rows = (row for chunk in chunks for row in chunk)
    digests = (hashlib.sha256(row.tobytes()).digest() for row in rows)
    first_rows: dict[bytes, int] = {}
    return np.fromiter((first_rows.setdefault(digest, row) for row, digest in enumerate(digests)), np.int64, X.shape[0])


def _iter_columns(columns: Any, pattern_rows: np.ndarray) -> Iterator[np.ndarray]:
    """Yield each row of `columns` at `pattern_rows`. An empty sparse column is constant, so it is omitted."""
    if is_sparse(columns):
        indices = np.flatnonzero(np.diff(columns.indptr)).tolist()
        return (expand_rows(columns, index, index + 1)[0, pattern_rows] for index in indices)
    return (column[pattern_rows] for column in columns)


def _select_copies(expected_matches: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
    """Return a mask of the candidates up to the largest expectation at which repeats exceed MIN_EXCESS_RATIO."""
    sorted_matches = np.sort(expected_matches)
    thresholds = np.sort(expected_matches[is_candidate & (expected_matches <= MAX_EXPECTED_MATCHES)])
    n_observed = np.searchsorted(thresholds, thresholds, side="right")
    n_expected = sorted_matches.cumsum()[np.searchsorted(sorted_matches, thresholds, side="right") - 1]
    return is_candidate & (expected_matches <= thresholds[n_observed >= MIN_EXCESS_RATIO * n_expected].max(initial=-1))
