"""Linear and quadratic discriminant analysis on the features present."""

from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import REORDER_SUMS
from bench_plugins.learners.base import PREDICT_ONLY, pad_array
from bench_plugins.learners.id_sets import has_same_ids

MAX_FEATURES = 128
MAX_COVARIANCE_ENTRIES = 1 << 20
POOLED_PRIOR_COUNT = 10.0
CLASS_PRIOR_COUNT = 15.0
RIDGE = 0.03
# The factors are recomputed when the features change, or the number of labelled rows has grown by this fraction.
REFRESH_FRACTION = 0.04


class FactorCache(NamedTuple):
    """The factorised covariances of the features `ids`: one per class, then the pooled one."""

    ids: np.ndarray
    factors: np.ndarray  # Upper Cholesky factors, with inverted diagonals.
    half_log_determinants: np.ndarray
    max_labelled: float  # The cache expires above this number of labelled rows.


class DiscriminantAnalysis:
    """LDA and QDA on the first `max_features` features.

    `feature_counts` and `means` are indexed by [class, feature]. `pair_counts` and `scatter`, the sums of centred
    products, are indexed by [class, feature, feature], and their last index on the first axis pools the classes.
    """

    def __init__(self, n_classes: int) -> None:
        self.max_features = min(MAX_FEATURES, int((MAX_COVARIANCE_ENTRIES / n_classes) ** 0.5))
        self.class_counts = np.zeros(n_classes)
        self.feature_counts, self.means = np.zeros((n_classes, 0)), np.zeros((n_classes, 0))
        self.pair_counts, self.scatter = np.zeros((n_classes + 1, 0, 0)), np.zeros((n_classes + 1, 0, 0))
        self.cache = FactorCache(np.zeros(0, np.int64), np.zeros((0, 0, 0)), np.zeros(0), max_labelled=-1.0)

    def resize(self, capacity: int) -> None:
        n_classes, width = len(self.class_counts), min(capacity, self.max_features)
        self.feature_counts = pad_array(self.feature_counts, (n_classes, width))
        self.means = pad_array(self.means, (n_classes, width))
        self.pair_counts = pad_array(self.pair_counts, (n_classes + 1, width, width))
        self.scatter = pad_array(self.scatter, (n_classes + 1, width, width))

    def process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        """Write the logits of LDA to `scores[0]` and of QDA to `scores[1]`, training after each row."""
        cache = self.cache  # Passed by field: a named tuple argument costs about 0.5 µs a call.
        new_cache = _run_discriminants(
            self.class_counts,
            self.feature_counts,
            self.means,
            self.pair_counts,
            self.scatter,
            cache.ids,
            cache.factors,
            cache.half_log_determinants,
            cache.max_labelled,
            indptr,
            features,
            values,
            labels,
            scores,
        )
        if new_cache is not None:
            self.cache = new_cache


@kernel(fastmath=REORDER_SUMS)
def _run_discriminants(
    class_counts: np.ndarray,
    feature_counts: np.ndarray,
    means: np.ndarray,
    pair_counts: np.ndarray,
    scatter: np.ndarray,
    cached_ids: np.ndarray,
    factors: np.ndarray,
    half_log_determinants: np.ndarray,
    max_labelled: float,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> FactorCache | None:
    """Return the new FactorCache, or None if it is unchanged: converting it to a Python object costs about 1 µs."""
    n_classes, width = means.shape
    deviations, residuals, has_history = np.empty(width), np.empty(width), np.empty(width)
    pooled_index, n_labelled, is_cache_changed = n_classes, 0.0, False
    for k in range(n_classes):
        n_labelled += class_counts[k]
    for t in range(len(labels)):
        start = end = indptr[t]
        while end < indptr[t + 1] and features[end] < width:
            end += 1
        ids, n_present, label = features[start:end], end - start, labels[t]
        if n_labelled > max_labelled or not has_same_ids(features, start, end, cached_ids):
            factors, half_log_determinants = _factorize_covariances(pair_counts, scatter, ids)
            if label != PREDICT_ONLY:
                cached_ids, max_labelled, is_cache_changed = ids.copy(), n_labelled * (1.0 + REFRESH_FRACTION), True
        for k in range(n_classes):
            for i in range(n_present):
                count = feature_counts[k, ids[i]]
                deviations[i] = values[start + i] - means[k, ids[i]] * count / (count + 1.0)
            for member, index in enumerate((pooled_index, k)):
                distance = _compute_squared_mahalanobis(factors, index, deviations, residuals)
                scores[member, t, k] = np.log(1.0 + class_counts[k]) - half_log_determinants[index] - 0.5 * distance
        if label < 0:
            continue
        class_counts[label] += 1.0
        n_labelled += 1.0
        for i in range(n_present):
            count, delta = feature_counts[label, ids[i]], values[start + i] - means[label, ids[i]]
            deviations[i], has_history[i] = delta * np.sqrt(count / (count + 1.0)), count > 0.0
            feature_counts[label, ids[i]] = count + 1.0
            means[label, ids[i]] += delta / (count + 1.0)
        for k in (label, pooled_index):
            for i in range(n_present):
                row_id = np.uint64(ids[i])
                for j in range(i, n_present):
                    column_id = np.uint64(ids[np.uint64(j)])
                    pair_counts[k, row_id, column_id] += has_history[i] * has_history[np.uint64(j)]
                    scatter[k, row_id, column_id] += deviations[i] * deviations[np.uint64(j)]
    return FactorCache(cached_ids, factors, half_log_determinants, max_labelled) if is_cache_changed else None


@kernel(fastmath=REORDER_SUMS)
def _factorize_covariances(
    pair_counts: np.ndarray, scatter: np.ndarray, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `factors` and `half_log_determinants` of a FactorCache for the features `ids`."""
    order, pooled_index = len(ids), len(scatter) - 1
    factors, half_log_determinants = np.empty((len(scatter), order, order)), np.empty(len(scatter))
    pooled = np.empty((order, order))
    for i in range(order):
        for j in range(i, order):
            count, products = pair_counts[pooled_index, ids[i], ids[j]], scatter[pooled_index, ids[i], ids[j]]
            pooled[i, j] = (products + POOLED_PRIOR_COUNT * (i == j)) / (count + POOLED_PRIOR_COUNT)
    for k in range(len(scatter)):
        jitter = 0.0
        while True:
            for i in range(order):
                for j in range(i, order):
                    factors[k, i, j] = pooled[i, j]
                    if k < pooled_index:
                        count, products = pair_counts[k, ids[i], ids[j]], scatter[k, ids[i], ids[j]]
                        factors[k, i, j] = (products + CLASS_PRIOR_COUNT * pooled[i, j]) / (count + CLASS_PRIOR_COUNT)
                factors[k, i, i] += RIDGE + jitter
            is_positive_definite, half_log_determinants[k] = _factorize_in_place(factors[k])
            if is_positive_definite:
                break
            # A covariance that was estimated pairwise need not be positive definite.
            jitter = max(2.0 * jitter, 0.1)
    return factors, half_log_determinants


@kernel(fastmath=REORDER_SUMS, _nrt=False)
def _factorize_in_place(matrix: np.ndarray) -> tuple[bool, float]:
    """Return whether the Cholesky factorisation of `matrix` succeeded, and half its log determinant."""
    order, log_determinant = np.uint64(len(matrix)), 0.0
    for i in range(order):
        if matrix[i, i] < 0.99 * RIDGE:
            return False, 0.0
        log_determinant += np.log(matrix[i, i])
        matrix[i, i] = inverse_pivot = 1.0 / np.sqrt(matrix[i, i])
        next_index = i + np.uint64(1)
        for j in range(next_index, order):
            matrix[i, j] *= inverse_pivot
        for k in range(next_index, order):
            multiplier = matrix[i, k]
            for j in range(k, order):
                matrix[k, j] -= multiplier * matrix[i, j]
    return True, 0.5 * log_determinant


@kernel(fastmath=REORDER_SUMS, _nrt=False, forceinline=True)
def _compute_squared_mahalanobis(
    factors: np.ndarray, index: int, deviations: np.ndarray, residuals: np.ndarray
) -> float:
    """Solve with `factors[index]` by forward substitution, using `residuals` as a buffer."""
    order, total = np.uint64(factors.shape[1]), 0.0
    for i in range(order):
        residuals[i] = deviations[i]
    for i in range(order):
        whitened = residuals[i] * factors[index, i, i]
        total += whitened * whitened
        for j in range(i + np.uint64(1), order):
            residuals[j] -= whitened * factors[index, i, j]
    return total
