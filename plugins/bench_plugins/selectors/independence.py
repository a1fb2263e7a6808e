"""Tests of conditional independence between a stored column and the class, by Fisher's z or G2."""

import math
from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY
from bench_plugins.selectors.base import MIN_RESIDUAL_VARIANCE
from bench_plugins.selectors.discrete import compute_conditional_g2

# The class follows the slots in each row of `FisherZState.loadings`.
_CLASS_INDEX = -1


class FisherZState(NamedTuple):
    """Inputs and buffers of Fisher's z test."""

    correlations: np.ndarray  # Correlation matrix of the slots.
    critical_values: np.ndarray  # Smallest significant |r|, indexed by the size of the conditioning set.
    loadings: np.ndarray  # Buffer: row k is column k of the Cholesky factor, pivoted on the conditioning set.


class G2State(NamedTuple):
    """Inputs and buffers of the G2 test."""

    slot_columns: np.ndarray  # Level codes.
    target: np.ndarray  # Class codes.
    n_classes: int  # 0 selects Fisher's z instead.
    critical_values: np.ndarray  # Indexed by degrees of freedom.
    xlogx: np.ndarray
    counts: np.ndarray  # Buffer: the flattened contingency table.
    count_indices: np.ndarray  # Buffer: each row's index into `counts`, without the last conditioning column.


@kernel(**KERNEL_ONLY)
def is_conditionally_independent(
    tested_slot: int,
    candidate_slot: int,
    subset: np.ndarray,
    feature_stats: np.ndarray,
    fisher_z: FisherZState,
    g2: G2State,
) -> bool:
    """Test `tested_slot` against the class, given each set of 1 to len(subset) other slots up to `candidate_slot`."""
    # A selected slot was already tested on every subset without the candidate, so the candidate is a fixed member.
    n_fixed = int(tested_slot != candidate_slot)
    if n_fixed and _test_extensions(
        tested_slot, subset[:0], candidate_slot, candidate_slot + 1, feature_stats, fisher_z, g2
    ):
        return True
    subset[0] = candidate_slot
    # A conditioning set is subset[:size], ascending after the fixed candidate, extended by one higher slot.
    for size in range(n_fixed, min(len(subset), candidate_slot)):
        for k in range(n_fixed, size):
            subset[k] = k - n_fixed
        while True:
            start = subset[size - 1] + 1 if size > n_fixed else 0
            contains_tested_slot = False
            for k in range(size):
                contains_tested_slot |= subset[k] == tested_slot
            if not contains_tested_slot and _test_extensions(
                tested_slot, subset[:size], start, candidate_slot, feature_stats, fisher_z, g2
            ):
                return True
            # Advance to the next combination in lexicographic order.
            k = size - 1
            while k >= n_fixed and subset[k] + size - k >= candidate_slot - 1:
                k -= 1
            if k < n_fixed:
                break
            subset[k] += 1
            for index in range(k + 1, size):
                subset[index] = subset[index - 1] + 1
    return False


@kernel(**KERNEL_ONLY)
def _test_extensions(
    tested_slot: int,
    subset: np.ndarray,
    start: int,
    stop: int,
    feature_stats: np.ndarray,
    fisher_z: FisherZState,
    g2: G2State,
) -> bool:
    """Return whether `subset` plus any one slot in [start, stop) gives independence. `subset` is processed once."""
    if g2.n_classes:
        return _test_extensions_g2(tested_slot, subset, start, stop, feature_stats, g2)
    return _test_extensions_fisher_z(tested_slot, subset, start, stop, feature_stats, fisher_z)


@kernel(**KERNEL_ONLY)
def _test_extensions_fisher_z(
    tested_slot: int, subset: np.ndarray, start: int, stop: int, feature_stats: np.ndarray, fisher_z: FisherZState
) -> bool:
    """Derive the partial correlations from the correlation matrix, without reading the columns."""
    correlations, loadings = fisher_z.correlations, fisher_z.loadings
    tested_variance, class_variance, covariance = 1.0, 1.0, feature_stats[tested_slot]["relevance"]
    for k in range(len(subset)):
        pivot = subset[k]
        variance, class_covariance = 1.0, feature_stats[pivot]["relevance"]
        for j in range(k):
            variance -= loadings[j, pivot] ** 2
            class_covariance -= loadings[j, pivot] * loadings[j, _CLASS_INDEX]
        scale = 1 / math.sqrt(variance) if variance > MIN_RESIDUAL_VARIANCE else 0.0
        for slot in range(stop + 1):
            loadings[k, slot] = correlations[pivot, slot] * scale
        for j in range(k):
            weight = loadings[j, pivot] * scale
            for slot in range(stop + 1):
                loadings[k, slot] -= weight * loadings[j, slot]
        loadings[k, _CLASS_INDEX] = class_covariance * scale
        tested_variance -= loadings[k, tested_slot] ** 2
        class_variance -= loadings[k, _CLASS_INDEX] ** 2
        covariance -= loadings[k, tested_slot] * loadings[k, _CLASS_INDEX]
    squared_critical_value = fisher_z.critical_values[len(subset) + 1] ** 2
    for extra_slot in range(start, stop):
        if extra_slot == tested_slot:
            continue
        variance = 1.0
        tested_covariance = correlations[tested_slot, extra_slot]
        class_covariance = feature_stats[extra_slot]["relevance"]
        for k in range(len(subset)):
            variance -= loadings[k, extra_slot] ** 2
            tested_covariance -= loadings[k, extra_slot] * loadings[k, tested_slot]
            class_covariance -= loadings[k, extra_slot] * loadings[k, _CLASS_INDEX]
        precision = 1 / variance if variance > MIN_RESIDUAL_VARIANCE else 0.0
        partial_tested_variance = tested_variance - tested_covariance**2 * precision
        partial_class_variance = class_variance - class_covariance**2 * precision
        partial_covariance = covariance - tested_covariance * class_covariance * precision
        if (
            min(partial_tested_variance, partial_class_variance) < MIN_RESIDUAL_VARIANCE
            or partial_covariance**2 < squared_critical_value * partial_tested_variance * partial_class_variance
        ):
            return True
    return False


@kernel(**KERNEL_ONLY)
def _test_extensions_g2(
    tested_slot: int, subset: np.ndarray, start: int, stop: int, feature_stats: np.ndarray, g2: G2State
) -> bool:
    slot_columns, count_indices, n_classes = g2.slot_columns, g2.count_indices, g2.n_classes
    n_levels, n_strata = feature_stats[tested_slot]["n_levels"], 1
    for i in range(len(count_indices)):
        count_indices[i] = slot_columns[tested_slot, i] * n_classes + g2.target[i]
    for slot in subset:
        for i in range(len(count_indices)):
            count_indices[i] += slot_columns[slot, i] * (n_strata * n_levels * n_classes)
        n_strata *= feature_stats[slot]["n_levels"]
    stride = n_strata * n_levels * n_classes
    for extra_slot in range(start, stop):
        if extra_slot == tested_slot:
            continue
        n_extra_levels = feature_stats[extra_slot]["n_levels"]
        degrees_of_freedom = (n_levels - 1) * (n_classes - 1) * n_strata * n_extra_levels
        if degrees_of_freedom >= len(g2.critical_values):
            return True  # There are too few rows to test, which the authors' code treats as independence.
        for i in range(len(count_indices)):
            g2.counts[np.uint32(slot_columns[extra_slot, i] * stride + count_indices[i])] += 1
        statistic = compute_conditional_g2(g2.counts[: stride * n_extra_levels], n_levels, n_classes, g2.xlogx)
        if statistic <= g2.critical_values[degrees_of_freedom]:
            return True
    return False
