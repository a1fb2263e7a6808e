"""Detects the phase boundaries of a stream, and recovers its old features.

The old features are initially those of the first row, and rows with additional features form the overlap. The switch
occurs at the first row that lacks an old feature once the overlap is non-empty. After it, an unseen feature starts the
next cycle.
"""

from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.learners.base import PREDICT_ONLY
from bench_plugins.learners.completion import (
    INVALID_ID,
    apply_map,
    compute_ridge_scale,
    fit_map,
    gather_columns,
    scatter_columns,
)
from bench_plugins.learners.fesl.experts import ADA_NORMAL_HEDGE, SINGLE_MODEL
from bench_plugins.learners.fesl.models import (
    BEFORE_SWITCH,
    NEW,
    FESLConfig,
    reset_stale_weights,
    run_ensemble,
    run_old_model,
    start_cycle,
    switch_models,
)
from bench_plugins.learners.fesl.row_buffer import RowBuffer, append_rows, build_dense_rows, clear_rows, count_rows
from bench_plugins.learners.id_sets import compute_run_length, has_same_ids, is_subset, partition_indices, take_ids
from bench_plugins.learners.scaler import standardize_online
from bench_plugins.learners.sketch import shrink_sketch

RIDGE = 0.3
PUFE_SKETCH_SIZE = 20
# For this many rows after the switch, PUFE adds any row that still has an old feature to the overlap.
PUFE_EXTENSION_ROWS = 20


class RecoveryState(NamedTuple):
    """The old features, and the map that recovers them for rows with the features `map_input_ids`."""

    old_ids: np.ndarray
    map_input_ids: np.ndarray
    map_left: np.ndarray
    map_right: np.ndarray


@kernel
def run_phases(
    config: FESLConfig,
    weights: np.ndarray,
    weight_versions: np.ndarray,
    experts: np.ndarray,
    state_array: np.ndarray,
    moments: np.ndarray,
    uniform_samples: np.ndarray,
    overlap_rows: RowBuffer,
    complete_rows: RowBuffer,
    old_ids: np.ndarray,
    map_input_ids: np.ndarray,
    map_left: np.ndarray,
    map_right: np.ndarray,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> RecoveryState | None:
    """Score and train on each run of rows that have the same features, so that one matrix product recovers a run.

    Returns the new RecoveryState, or None if it is unchanged: converting it to a Python object costs about 1 µs.
    """
    z_scores = standardize_online(moments, indptr, features, values, labels)
    is_pufe = config.combiner == ADA_NORMAL_HEDGE
    needs_recovery = config.combiner != SINGLE_MODEL or config.single_member != NEW
    t, is_recovery_changed = 0, False
    while t < len(labels):
        # A record holds no reference to its array. Reading it in the loop keeps a copied `state_array` alive.
        state = state_array[0]
        ids, should_update = features[indptr[t] : indptr[t + 1]], labels[t] != PREDICT_ONLY
        n_known = len(ids)
        while n_known and ids[n_known - 1] >= state.n_seen:
            n_known -= 1
        has_switched = state.rows_since_switch != BEFORE_SWITCH
        is_cycle_start = n_known < len(ids) and (has_switched or state.n_seen == 0)
        current_old_ids = (ids[:n_known] if state.n_seen else ids).copy() if is_cycle_start else old_ids
        is_switch = (
            not (is_cycle_start or has_switched) and count_rows(overlap_rows) > 0 and not is_subset(old_ids, ids)
        )
        if not should_update and (is_cycle_start or is_switch):
            # Cross the boundary on copies, so that predicting has no side effect.
            weights, weight_versions, experts = weights.copy(), weight_versions.copy(), experts.copy()
            state_array = state_array.copy()
            state = state_array[0]
        if is_cycle_start:
            start_cycle(weights, weight_versions, state, current_old_ids)
            if should_update:
                old_ids, is_recovery_changed = current_old_ids, True
                clear_rows(overlap_rows)
                clear_rows(complete_rows)
        if is_switch:
            switch_models(weights, experts, state, old_ids)
            map_input_ids, is_recovery_changed = np.full(1, INVALID_ID), True
        if len(ids) and should_update:
            state.n_seen = max(state.n_seen, ids[-1] + 1)

        has_switched = state.rows_since_switch != BEFORE_SWITCH
        old_indices, new_indices = partition_indices(ids, current_old_ids)
        extends_overlap = is_pufe and 0 <= state.rows_since_switch < PUFE_EXTENSION_ROWS and len(old_indices) > 0
        # The first row of the overlap enables the switch, and a row that extends the overlap changes the map.
        is_single_row = extends_overlap or (not has_switched and len(old_indices) < len(current_old_ids))
        n_rows = 1 if is_single_row else compute_run_length(indptr, features, t)
        rows = z_scores[indptr[t] : indptr[t + n_rows]].reshape(n_rows, len(ids))
        if not has_switched:
            old_rows = gather_columns(rows, old_indices)
            run_old_model(config, weights, state, take_ids(ids, old_indices), old_rows, labels, scores, t)
            if len(new_indices) and should_update:
                append_rows(overlap_rows, ids, rows)
            if is_pufe and len(old_indices) == len(old_ids) and should_update:
                append_rows(complete_rows, old_ids, old_rows)
            t += n_rows
            continue

        new_ids, new_rows = ids, rows
        if config.is_narrow:
            new_ids, new_rows = take_ids(ids, new_indices), gather_columns(rows, new_indices)
        present_indices, absent_indices = partition_indices(old_ids, ids[:0] if config.is_narrow else ids)
        recovered = np.empty((n_rows, len(old_ids) if needs_recovery else 0))
        if needs_recovery:
            if not has_same_ids(features, indptr[t], indptr[t + 1], map_input_ids):
                inputs = build_dense_rows(overlap_rows, new_ids)
                targets = build_dense_rows(overlap_rows, take_ids(old_ids, absent_indices))
                map_left, map_right = fit_map(inputs, targets, RIDGE * compute_ridge_scale(inputs))
                map_input_ids, is_recovery_changed = ids.copy(), True
            scatter_columns(gather_columns(rows, old_indices[: len(present_indices)]), recovered, present_indices)
            scatter_columns(apply_map(map_left, map_right, new_rows), recovered, absent_indices)
        reset_stale_weights(weights, weight_versions, state.cycle, new_ids)
        run_ensemble(
            config, weights, experts, state, uniform_samples, old_ids, recovered, new_ids, new_rows, labels, scores, t
        )
        if should_update:
            state.rows_since_switch += n_rows
            if extends_overlap:
                _extend_overlap(overlap_rows, complete_rows, old_ids, ids, rows)
                map_input_ids, is_recovery_changed = np.full(1, INVALID_ID), True
        t += n_rows
    return RecoveryState(old_ids, map_input_ids, map_left, map_right) if is_recovery_changed else None


@kernel
def _extend_overlap(
    overlap_rows: RowBuffer, complete_rows: RowBuffer, old_ids: np.ndarray, ids: np.ndarray, row: np.ndarray
) -> None:
    """Append `row` to `overlap_rows`, with its absent old features imputed from a sketch of `complete_rows`."""
    sketch = build_dense_rows(complete_rows, old_ids)
    sketch = sketch[: shrink_sketch(sketch, PUFE_SKETCH_SIZE)]
    clear_rows(complete_rows)  # The sketch replaces the rows that it summarises.
    append_rows(complete_rows, old_ids, sketch)
    present_indices, absent_indices = partition_indices(old_ids, ids)
    inputs, targets = gather_columns(sketch, present_indices), gather_columns(sketch, absent_indices)
    map_left, map_right = fit_map(inputs, targets, RIDGE * compute_ridge_scale(sketch))
    old_indices, _ = partition_indices(ids, old_ids)
    imputed = apply_map(map_left, map_right, gather_columns(row, old_indices))
    # Merge the observed and the imputed values in ascending order of id.
    row_length = len(ids) + len(absent_indices)
    merged_ids, merged_values = np.empty(row_length, np.int64), np.empty(row_length)
    n_observed = 0
    for i in range(row_length):
        n_imputed = i - n_observed
        if n_imputed == len(absent_indices) or (
            n_observed < len(ids) and ids[n_observed] < old_ids[absent_indices[n_imputed]]
        ):
            merged_ids[i], merged_values[i] = ids[n_observed], row[0, n_observed]
            n_observed += 1
        else:
            merged_ids[i], merged_values[i] = old_ids[absent_indices[n_imputed]], imputed[0, n_imputed]
    append_rows(overlap_rows, merged_ids, merged_values.reshape(1, row_length))
