"""ridge-pool: our unpublished selector, forward ridge selection from a bounded pool. See docs/ridge-pool.md."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betainc

from bench_core import SelectorContext
from bench_plugins.parameters import validate_int, validate_probability
from bench_plugins.selectors.base import BlockSelector
from bench_plugins.selectors.class_stats import compute_class_stats, partition_rows
from bench_plugins.selectors.compressed import compress_columns, expand_columns
from bench_plugins.selectors.sparse_screen import (
    compute_row_lengths,
    find_top_candidates,
    iter_dense_blocks,
    screen_columns,
)

# The ridge penalty on unit-length columns is BASE_PENALTY + PRIOR_ROWS / n_rows.
BASE_PENALTY, PRIOR_ROWS = 0.5, 100
MIN_SELECTED = 5
# Added to the within-class variance, so that a column that separates the classes perfectly has a finite weight.
VARIANCE_OFFSET = 0.02
MAX_CHUNKS = 64


class PoolChunk(NamedTuple):
    """The feature indices of pooled columns, and the fields of their `ClassStats`."""

    features: np.ndarray
    unit_columns: np.ndarray  # After the first sparse block, an object array of `CompressedColumn`.
    class_sums: np.ndarray
    variance_fractions: np.ndarray


class RidgePool(BlockSelector):
    """Run forward selection for ridge regression on a bounded pool of columns.

    The pool is the union of one top list per class and one by ANOVA F. Each list holds the best of all columns so
    far, so the selection does not depend on the order of arrival.

    Parameters
    ----------
    context : SelectorContext
        The training labels and the optional class hierarchy.
    k : int, default=50
        Maximum number of selected columns.
    pool : int, default=800
        Total length of the per-class lists, raised to 2 * `k` if smaller. The list by F is half as long.
    fdr : float, default=0.05
        False discovery rate of the F test that filters the pool, in (0, 1).
    """

    def __init__(self, context: SelectorContext, k: int = 50, pool: int = 800, fdr: float = 0.05) -> None:
        self._k, self._fdr = validate_int("k", k), validate_probability("fdr", fdr)
        pool_size = max(validate_int("pool", pool), 2 * k)
        self._partition = partition_rows(context.y)
        n_classes = len(self._partition.classes)
        self._class_list_length, self._f_list_length = max(pool_size // n_classes, 1), pool_size // 2
        self._capacity = 2 * (self._class_list_length * n_classes + self._f_list_length)
        self._targets = _encode_targets(context, self._partition.classes)
        # The score that a candidate must exceed to enter each list.
        self._class_thresholds, self._f_threshold = np.full(n_classes, -1.0), np.full(1, -1.0)
        self._chunks: list[PoolChunk] = []
        self._n_features = 0
        self._is_compressed = False

    def add_block(self, first: int, columns: np.ndarray) -> None:
        self._n_features = first + len(columns)
        self._pool_columns(first, columns, None)

    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        self._n_features = first + columns.shape[0]
        if not self._is_compressed:
            self._chunks = [chunk._replace(unit_columns=compress_columns(chunk.unit_columns)) for chunk in self._chunks]
            self._is_compressed = True
        for offsets, block in iter_dense_blocks(
            columns, screen_columns(columns, self._partition, self._find_candidates)
        ):
            self._pool_columns(first, block, offsets)

    def _find_candidates(self, projections: np.ndarray, margin: float) -> np.ndarray:
        class_thresholds = self._class_thresholds / np.sqrt(self._partition.class_sizes)
        is_candidate = find_top_candidates(np.abs(projections), margin, class_thresholds, self._class_list_length)
        ratios, ratio_threshold = compute_row_lengths(projections)[:, None], np.sqrt(self._f_threshold.clip(0))
        return is_candidate | find_top_candidates(ratios, margin, ratio_threshold, self._f_list_length)

    def _pool_columns(self, first_feature: int, columns: np.ndarray, offsets: np.ndarray | None) -> None:
        """Pool those of `columns` that enter a list. They lie at `offsets` from `first_feature`, or are consecutive."""
        stats = compute_class_stats(columns, self._partition)
        fractions = stats.variance_fractions
        enters_class_list = (np.abs(stats.class_sums) > self._class_thresholds).any(axis=1)
        (indices,) = ((fractions >= 0) & ((fractions > self._f_threshold) | enters_class_list)).nonzero()
        if len(indices):
            features = first_feature + (indices if offsets is None else offsets[indices])
            unit_columns = stats.unit_columns[indices]
            if self._is_compressed:
                unit_columns = compress_columns(unit_columns)
            self._chunks.append(PoolChunk(features, unit_columns, stats.class_sums[indices], fractions[indices]))
            if sum(len(chunk.features) for chunk in self._chunks) > self._capacity or len(self._chunks) > MAX_CHUNKS:
                self._prune_pool()

    def selected(self) -> np.ndarray:
        if not self._chunks:
            return np.empty(0, np.int64)
        pool, n_rows = self._prune_pool(), len(self._partition.row_order)
        order = np.argsort(-pool.variance_fractions, kind="stable")
        order = order[: self._count_significant(pool.variance_fractions[order], n_rows)]
        unit_columns = pool.unit_columns[order]
        if self._is_compressed:
            unit_columns = expand_columns(unit_columns, n_rows)
        # Distance-based classifiers receive columns scaled to [0, 1], and gain most from a low within-class variance.
        weights = 1 / (np.ptp(unit_columns, axis=1) * (1 + VARIANCE_OFFSET - pool.variance_fractions[order]))
        weights /= np.sqrt(np.mean(weights**2))
        indices = _run_forward_selection(unit_columns, weights, pool.class_sums[order] @ self._targets, self._k)
        return np.sort(pool.features[order[indices]])

    def _prune_pool(self) -> PoolChunk:
        """Merge the chunks into one, without the columns that are on no list, and return it."""
        pool = PoolChunk._make(np.concatenate(arrays) for arrays in zip(*self._chunks, strict=True))
        is_listed = _update_top_lists(np.abs(pool.class_sums).T, self._class_list_length, self._class_thresholds)
        is_listed |= _update_top_lists(pool.variance_fractions[None], self._f_list_length, self._f_threshold)
        self._chunks = [PoolChunk._make(array[is_listed] for array in pool)]
        return self._chunks[0]

    def _count_significant(self, variance_fractions: np.ndarray, n_rows: int) -> int:
        """Count the descending `variance_fractions` that pass the F test under the Benjamini-Hochberg procedure."""
        n_classes, n_columns = len(self._partition.classes), len(variance_fractions)
        if not 1 < n_classes < n_rows:
            return n_columns
        p_values = betainc((n_rows - n_classes) / 2, (n_classes - 1) / 2, (1 - variance_fractions).clip(0, 1))
        (significant_indices,) = (p_values <= self._fdr * np.arange(1, n_columns + 1) / self._n_features).nonzero()
        return int(significant_indices.max(initial=MIN_SELECTED - 1)) + 1


def _update_top_lists(scores: np.ndarray, list_length: int, thresholds: np.ndarray) -> np.ndarray:
    """Update `thresholds` from `scores`, which has a row per list, and return the mask of the columns on any list."""
    if scores.shape[1] < list_length:
        return np.ones(scores.shape[1], bool)
    thresholds[:] = np.partition(scores, -list_length, axis=1)[:, -list_length]
    is_above, is_tied = scores > thresholds[:, None], scores == thresholds[:, None]
    # Ties at the threshold are broken by order of arrival.
    n_remaining = list_length - is_above.sum(axis=1)[:, None]
    return (is_above | is_tied & (is_tied.cumsum(axis=1) <= n_remaining)).any(axis=0)


def _encode_targets(context: SelectorContext, classes: np.ndarray) -> np.ndarray:
    """Return an indicator row per class, of it and its ancestors. The squared distance of two rows is their TIE."""
    parents = context.hierarchy.parents if context.hierarchy else np.full(context.n_classes, -1)
    indicators = np.zeros((len(classes), len(parents)))
    rows, nodes = np.arange(len(classes)), classes
    visited_nodes: list[int] = []
    while len(nodes):
        indicators[rows, nodes] = 1
        visited_nodes += nodes.tolist()
        has_parent = parents[nodes] >= 0
        rows, nodes = rows[has_parent], parents[nodes][has_parent]
    # Node indices depend on class names; the order of first visit does not.
    return indicators[:, list(dict.fromkeys(visited_nodes))]


def _run_forward_selection(unit_columns: np.ndarray, weights: np.ndarray, covariances: np.ndarray, k: int) -> list[int]:
    """Select `k` times the column that lowers the ridge loss most, adding a row to a pivoted Cholesky factor."""
    n_columns, n_rows = unit_columns.shape
    if n_columns <= k:
        return list(range(n_columns))
    covariances = covariances * weights[:, None]
    variances = weights**2 + BASE_PENALTY + PRIOR_ROWS / n_rows
    gains = np.einsum("ij,ij->i", covariances, covariances)
    factor, target_loadings = np.empty((k, n_columns)), np.empty((k, covariances.shape[1]))
    selected_indices: list[int] = []
    for step in range(k):
        pivot = int((gains / variances).argmax())
        selected_indices.append(pivot)
        scale = variances[pivot] ** -0.5
        previous_rows, previous_loadings = factor[:step], target_loadings[:step]
        gram_row = unit_columns @ unit_columns[pivot] * weights * weights[pivot]
        factor[step] = row = (gram_row - previous_rows[:, pivot] @ previous_rows) * scale
        target_loadings[step] = loading = (covariances[pivot] - previous_rows[:, pivot] @ previous_loadings) * scale
        cross_terms = covariances @ loading - previous_loadings @ loading @ previous_rows
        gains += row * (row * (loading @ loading) - 2 * cross_terms)
        variances -= row * row
        gains[pivot] = -np.inf
        variances[selected_indices] = 1.0
    return selected_indices
