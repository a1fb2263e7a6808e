"""Baseline selectors: all columns, a random sample, and the columns with the best univariate scores."""

import numpy as np
from scipy.sparse import csr_array

from bench_core import SelectorContext
from bench_plugins.parameters import validate_int
from bench_plugins.selectors.base import BlockSelector
from bench_plugins.selectors.class_stats import compute_class_stats, partition_rows
from bench_plugins.selectors.sparse_screen import (
    compute_row_lengths,
    find_top_candidates,
    iter_dense_blocks,
    screen_columns,
)


class AllFeatures(BlockSelector):
    """Select every column.

    Parameters
    ----------
    context : SelectorContext
        Unused.
    """

    def __init__(self, context: SelectorContext) -> None:
        self._n_features = 0

    def add_block(self, first: int, columns: np.ndarray) -> None:
        self._n_features = first + len(columns)

    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        self._n_features = first + columns.shape[0]

    def selected(self) -> np.ndarray:
        return np.arange(self._n_features)


class _TopKSelector(BlockSelector):
    """Selects the `k` highest non-negative scores, breaking ties by order of arrival."""

    def __init__(self, k: int) -> None:
        self._k = validate_int("k", k)
        self._features = np.empty(0, np.int64)
        self._scores = np.empty(0)

    def _merge_scores(self, first_feature: int, scores: np.ndarray, offsets: np.ndarray | None = None) -> None:
        """Merge the scores of the features at `offsets` from `first_feature`, by default consecutive ones."""
        is_full = len(self._scores) == self._k
        (candidate_indices,) = (scores > self._scores[-1] if is_full else scores >= 0).nonzero()
        if len(candidate_indices):
            scores = np.concatenate([self._scores, scores[candidate_indices]])
            top_indices = np.argsort(-scores, kind="stable")[: self._k]
            features = first_feature + (candidate_indices if offsets is None else offsets[candidate_indices])
            self._features = np.concatenate([self._features, features])[top_indices]
            self._scores = scores[top_indices]

    def selected(self) -> np.ndarray:
        return np.sort(self._features)


class RandomK(_TopKSelector):
    """Select a uniform sample of the columns so far, by giving each a random score.

    Parameters
    ----------
    context : SelectorContext
        The random number generator.
    k : int, default=50
        Maximum number of selected columns.
    """

    def __init__(self, context: SelectorContext, k: int = 50) -> None:
        super().__init__(k)
        self._rng = context.rng

    def add_block(self, first: int, columns: np.ndarray) -> None:
        self._merge_scores(first, self._rng.random(len(columns)))

    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        self._merge_scores(first, self._rng.random(columns.shape[0]))


class TopF(_TopKSelector):
    """Select the columns with the largest one-way ANOVA F. Constant columns, whose F is undefined, are excluded.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    k : int, default=50
        Maximum number of selected columns.
    """

    def __init__(self, context: SelectorContext, k: int = 50) -> None:
        super().__init__(k)
        self._partition = partition_rows(context.y)

    def add_block(self, first: int, columns: np.ndarray) -> None:
        self._merge_scores(first, compute_class_stats(columns, self._partition).variance_fractions)

    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        for offsets, block in iter_dense_blocks(
            columns, screen_columns(columns, self._partition, self._find_candidates)
        ):
            self._merge_scores(first, compute_class_stats(block, self._partition).variance_fractions, offsets)

    def _find_candidates(self, projections: np.ndarray, margin: float) -> np.ndarray:
        threshold = np.sqrt(self._scores[-1:]) if len(self._scores) == self._k else np.zeros(1)
        return find_top_candidates(compute_row_lengths(projections)[:, None], margin, threshold, self._k)
