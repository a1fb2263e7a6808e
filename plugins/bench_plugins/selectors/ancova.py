"""Conditional independence between a stored column and a nominal class, by the F test of `class_coding`.

T and W are diagonal entries of the total and the within-class Gram matrix of the slots, after eliminating the
conditioning set from each. The last two members of a set are eliminated in closed form, without storing a matrix.
"""

from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY
from bench_plugins.selectors.base import MIN_RESIDUAL_VARIANCE, compute_dot_product, remove_matrix_slot
from bench_plugins.selectors.class_coding import subtract_class_means
from bench_plugins.selectors.class_stats import ClassPartition
from bench_plugins.selectors.triple_filter import (
    CHUNK_SIZE,
    FILTERED_SIZE,
    TOTAL,
    WITHIN,
    TripleFilter,
    create_triple_filter,
    filter_triples,
)


class AncovaState(NamedTuple):
    """Inputs and buffers of the F test. Depth d is conditional on `pivots[:d]`, so depth 0 is unconditional."""

    partition: ClassPartition
    critical_lambdas: np.ndarray  # Indexed by the size of the conditioning set, up to the maximum size.
    grams: np.ndarray  # Indexed by depth, TOTAL or WITHIN, slot and slot.
    variances: np.ndarray  # The diagonals of `grams`, stored contiguously.
    pivots: np.ndarray
    within_column: np.ndarray  # Buffer: the candidate minus its class means.
    triple_filter: TripleFilter


def create_ancova_state(partition: ClassPartition, critical_lambdas: np.ndarray) -> AncovaState:
    """Return a state with a capacity of 0 slots."""
    pivots, within_column = np.empty(len(critical_lambdas), np.int64), np.empty(len(partition.row_order))
    return AncovaState(
        partition,
        critical_lambdas,
        np.empty((1, 2, 0, 0)),
        np.empty((1, 2, 0)),
        pivots,
        within_column,
        create_triple_filter(0),
    )


def grow_ancova_state(state: AncovaState) -> AncovaState:
    """Return `state` with a larger capacity. Only depth 0 is preserved."""
    n_slots = state.grams.shape[2]
    # An odd number of chunks, because a row stride that is a power of two causes cache conflicts.
    capacity = ((3 * n_slots // 2 // CHUNK_SIZE + 2) | 1) * CHUNK_SIZE
    n_depths = max(min(len(state.critical_lambdas) - 2, capacity), 2)
    grams, variances = np.zeros((n_depths, 2, capacity, capacity)), np.zeros((n_depths, 2, capacity))
    grams[0, :, :n_slots, :n_slots], variances[0, :, :n_slots] = state.grams[0], state.variances[0]
    return state._replace(grams=grams, variances=variances, triple_filter=create_triple_filter(capacity))


@kernel(**KERNEL_ONLY)
def append_gram_entries(slot_columns: np.ndarray, candidate_slot: int, state: AncovaState) -> None:
    """Fill the row and the column of `candidate_slot` at depth 0."""
    grams, candidate, within_column = state.grams, slot_columns[candidate_slot], state.within_column
    subtract_class_means(candidate, state.partition, within_column)
    for slot in range(candidate_slot + 1):
        total = compute_dot_product(slot_columns[slot], candidate)
        # Subtracting the class means is an orthogonal projection, so one operand suffices.
        within = compute_dot_product(slot_columns[slot] if slot < candidate_slot else within_column, within_column)
        grams[0, TOTAL, slot, candidate_slot] = grams[0, TOTAL, candidate_slot, slot] = total
        grams[0, WITHIN, slot, candidate_slot] = grams[0, WITHIN, candidate_slot, slot] = within
    for kind in range(2):
        state.variances[0, kind, candidate_slot] = grams[0, kind, candidate_slot, candidate_slot]


@kernel(**KERNEL_ONLY)
def remove_gram_entries(removed_slot: int, last_slot: int, state: AncovaState) -> None:
    """Delete `removed_slot` from depths 0 and 1. The filter's result stays valid, since fewer sets remain."""
    needs_test = state.triple_filter.needs_test
    for slot in range(removed_slot, last_slot):
        needs_test[slot] = needs_test[slot + 1]
    for depth in range(2):
        for kind in range(2):
            remove_matrix_slot(state.grams[depth, kind], removed_slot, last_slot)
            for slot in range(removed_slot, last_slot):
                state.variances[depth, kind, slot] = state.variances[depth, kind, slot + 1]


@kernel(**KERNEL_ONLY)
def condition_on_candidate(candidate_slot: int, state: AncovaState) -> None:
    """Fill depth 1, which the tests of all selected slots share, and run the filter on it."""
    for kind in range(2):
        source, destination = state.grams[0, kind], state.grams[1, kind]
        precision = _invert_variance(source[candidate_slot, candidate_slot])
        for slot in range(candidate_slot):
            _eliminate_row(source, destination, candidate_slot, precision, slot, 0, candidate_slot)
            state.variances[1, kind, slot] = destination[slot, slot]
    if len(state.critical_lambdas) - 1 == FILTERED_SIZE:
        critical_lambda = state.critical_lambdas[FILTERED_SIZE]
        filter_triples(state.grams[1], state.variances[1], candidate_slot, critical_lambda, state.triple_filter)


@kernel(**KERNEL_ONLY)
def is_independent_of_class(tested_slot: int, candidate_slot: int, state: AncovaState) -> bool:
    """Test `tested_slot` against the class, given each non-empty set of other slots up to `candidate_slot`.

    A selected slot is tested only on the sets that contain the candidate, and requires `condition_on_candidate`.
    """
    grams, variances, critical_lambdas, pivots = state.grams, state.variances, state.critical_lambdas, state.pivots
    max_size, n_fixed = len(critical_lambdas) - 1, int(tested_slot != candidate_slot)
    total, within = variances[n_fixed, TOTAL, tested_slot], variances[n_fixed, WITHIN, tested_slot]
    if n_fixed and _accepts_independence(total, within, critical_lambdas[1]):
        return True
    for slot in range(candidate_slot if n_fixed < max_size else 0):
        if slot != tested_slot and _accepts_independence(
            total - grams[n_fixed, TOTAL, tested_slot, slot] ** 2 * _invert_variance(variances[n_fixed, TOTAL, slot]),
            within
            - grams[n_fixed, WITHIN, tested_slot, slot] ** 2 * _invert_variance(variances[n_fixed, WITHIN, slot]),
            critical_lambdas[n_fixed + 1],
        ):
            return True
    if n_fixed and max_size == FILTERED_SIZE and not state.triple_filter.needs_test[tested_slot]:
        return False
    # A depth-first search over the ascending prefixes `pivots[n_fixed:depth]`, each extended by all later pairs.
    depth, start = n_fixed, 0
    while depth + 2 <= max_size:
        if _test_pairs(grams[depth], variances[depth], tested_slot, start, candidate_slot, critical_lambdas[depth + 2]):
            return True
        start += start == tested_slot
        while depth + 3 > max_size or start + 3 > candidate_slot:
            if depth == n_fixed:
                return False
            depth -= 1
            start = pivots[depth] + 1
            start += start == tested_slot
        pivots[depth] = start
        _eliminate_pivot(grams, variances, depth, start, tested_slot, candidate_slot)
        depth, start = depth + 1, start + 1
    return False


@kernel(forceinline=True, **KERNEL_ONLY)
def _invert_variance(variance: float) -> float:
    """Return 0 for a linearly dependent column, so that eliminating it changes nothing."""
    return 1 / variance if variance > MIN_RESIDUAL_VARIANCE else 0.0


@kernel(forceinline=True, **KERNEL_ONLY)
def _accepts_independence(total: float, within: float, critical_lambda: float) -> bool:
    return (total < MIN_RESIDUAL_VARIANCE) | (within > critical_lambda * total)


@kernel(forceinline=True, **KERNEL_ONLY)
def _eliminate_row(
    source: np.ndarray, destination: np.ndarray, pivot: int, precision: float, row: int, start: int, stop: int
) -> None:
    coefficient = source[pivot, row] * precision
    for slot in range(np.uint64(start), np.uint64(stop)):
        destination[row, slot] = source[row, slot] - coefficient * source[pivot, slot]


@kernel(**KERNEL_ONLY)
def _eliminate_pivot(
    grams: np.ndarray, variances: np.ndarray, depth: int, pivot: int, tested_slot: int, stop: int
) -> None:
    """Fill `depth + 1` for the slots in (pivot, stop): their upper triangle, and the row of `tested_slot`."""
    for kind in range(2):
        source, destination = grams[depth, kind], grams[depth + 1, kind]
        precision = _invert_variance(variances[depth, kind, pivot])
        for slot in range(pivot + 1, stop):
            _eliminate_row(source, destination, pivot, precision, slot, slot, stop)
            variances[depth + 1, kind, slot] = destination[slot, slot]
        coefficient = source[tested_slot, pivot] * precision
        for slot in range(np.uint64(pivot + 1), np.uint64(stop)):
            destination[tested_slot, slot] = source[tested_slot, slot] - coefficient * source[pivot, slot]
        variances[depth + 1, kind, tested_slot] = (
            variances[depth, kind, tested_slot] - coefficient * source[tested_slot, pivot]
        )


@kernel(fastmath={"contract"}, **KERNEL_ONLY)
def _test_pairs(
    grams: np.ndarray, variances: np.ndarray, tested_slot: int, start: int, stop: int, critical_lambda: float
) -> bool:
    """Return whether adding any two slots in [start, stop) to the conditioning set of `grams` gives independence."""
    for first in range(start, stop - 1):
        if first == tested_slot:
            continue
        total_precision = _invert_variance(variances[TOTAL, first])
        within_precision = _invert_variance(variances[WITHIN, first])
        total_slope = grams[TOTAL, tested_slot, first] * total_precision
        within_slope = grams[WITHIN, tested_slot, first] * within_precision
        total = variances[TOTAL, tested_slot] - total_slope * grams[TOTAL, tested_slot, first]
        within = variances[WITHIN, tested_slot] - within_slope * grams[WITHIN, tested_slot, first]
        is_independent = False
        for second in range(np.uint64(first + 1), np.uint64(stop)):
            total_entry, within_entry = grams[TOTAL, first, second], grams[WITHIN, first, second]
            total_variance = variances[TOTAL, second] - total_entry * total_entry * total_precision
            within_variance = variances[WITHIN, second] - within_entry * within_entry * within_precision
            total_covariance = grams[TOTAL, tested_slot, second] - total_entry * total_slope
            within_covariance = grams[WITHIN, tested_slot, second] - within_entry * within_slope
            is_independent |= (second != np.uint64(tested_slot)) & _accepts_independence(
                total - total_covariance * total_covariance * _invert_variance(total_variance),
                within - within_covariance * within_covariance * _invert_variance(within_variance),
                critical_lambda,
            )
        if is_independent:
            return True
    return False
