"""Gamma of the selected columns with one column added or removed.

`cached_distances[row]` holds the squared distances from `row` to every row, over the first `n_cached_slots[row]` slots.
"""

import math

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY
from bench_plugins.selectors.neighbourhood.boundary_search import INFINITY_KEY, BucketBuffers
from bench_plugins.selectors.neighbourhood.row_score import CHUNK_SIZE, score_row
from bench_plugins.selectors.neighbourhood.rules import GAP, compute_squared_distance, sum_sequentially

# Up to this many columns, recomputing the distances is faster than reading them from the cache.
MAX_UNCACHED_COLUMNS = 4
MACHINE_EPSILON = 2.0**-52


@kernel
def compute_multivariate_gamma(
    columns: np.ndarray,
    precisions: np.ndarray,
    n_selected: int,
    toggled_slot: int,
    min_gamma: float,
    cached_distances: np.ndarray,
    n_cached_slots: np.ndarray,
    row_order: np.ndarray,
    row_scores: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    rule: int,
    k: int,
    self_neighbour: bool,
) -> float:
    """Return gamma of the first `n_selected` slots, without `toggled_slot` if it is among them, else with it."""
    n_rows, total_weight = len(labels), sum_sequentially(row_weights)
    n_chunks = (n_rows + CHUNK_SIZE - 1) // CHUNK_SIZE
    keys, chunk_minima = np.full(n_chunks * CHUNK_SIZE, INFINITY_KEY), np.empty(n_chunks, np.int64)
    squared_distances = keys.view(np.float64)
    buckets = BucketBuffers(
        batch_keys=np.empty(n_rows + 2, np.int64),
        bucketed_keys=np.empty(n_rows + 2, np.int64),
        bucket_ends=np.empty(n_rows + 2, np.int64),
    )
    # -1 is returned once gamma is certain to be below `min_gamma`, so `row_order` should start with low-scoring rows.
    allowed_loss = total_weight * (1 - min_gamma + 1e-9)
    # Subtracting a column from the cache is fast but rounds differently, so a row is rescored if rounding could matter.
    can_subtract = (
        rule == GAP and n_selected > MAX_UNCACHED_COLUMNS and toggled_slot < n_selected and not self_neighbour
    )
    for row in row_order:
        score = -1.0
        for subtract in (can_subtract, False):
            if score < 0:
                _fill_distances(
                    columns,
                    precisions,
                    n_selected,
                    toggled_slot,
                    subtract,
                    cached_distances,
                    n_cached_slots,
                    row,
                    squared_distances[:n_rows],
                )
                error_bound = 0.0
                if subtract:
                    error_bound = 8 * math.sqrt(n_selected * MACHINE_EPSILON * _find_maximum(cached_distances[row]))
                score = score_row(keys, chunk_minima, buckets, labels, row, rule, k, self_neighbour, error_bound)
        row_scores[row] = row_weights[row] * score
        allowed_loss -= row_weights[row] - row_scores[row]
        if allowed_loss < 0:
            return -1.0
    return sum_sequentially(row_scores) / total_weight


@kernel(**KERNEL_ONLY)
def _fill_distances(
    columns: np.ndarray,
    precisions: np.ndarray,
    n_selected: int,
    toggled_slot: int,
    subtract: bool,
    cached_distances: np.ndarray,
    n_cached_slots: np.ndarray,
    row: int,
    squared_distances: np.ndarray,
) -> None:
    """Write the squared distances from `row` to every row into `squared_distances`."""
    if (toggled_slot < n_selected and not subtract) or n_selected <= MAX_UNCACHED_COLUMNS:
        squared_distances[:] = 0.0
        _add_distances(columns, precisions, 0, toggled_slot + (toggled_slot == n_selected), row, squared_distances)
        _add_distances(columns, precisions, toggled_slot + 1, n_selected, row, squared_distances)
        return
    if not n_cached_slots[row]:
        cached_distances[row, :] = 0.0
    _add_distances(columns, precisions, n_cached_slots[row], n_selected, row, cached_distances[row])
    n_cached_slots[row] = n_selected
    value = columns[toggled_slot, row]
    precision = -precisions[toggled_slot] if subtract else precisions[toggled_slot]
    for j in range(len(squared_distances)):
        term = compute_squared_distance(value, columns[toggled_slot, j], precision)
        squared_distances[j] = abs(cached_distances[row, j] + term)


@kernel(**KERNEL_ONLY)
def _find_maximum(squared_distances: np.ndarray) -> float:
    """Find the maximum through the integer keys, which vectorises."""
    max_key = 0
    for j in range(len(squared_distances)):
        max_key = max(max_key, np.float64(squared_distances[j]).view(np.int64))
    return np.int64(max_key).view(np.float64)


@kernel(**KERNEL_ONLY)
def _add_distances(
    columns: np.ndarray, precisions: np.ndarray, start: int, stop: int, row: int, squared_distances: np.ndarray
) -> None:
    """Add the terms of the slots in [start, stop) in order, three slots per pass."""
    while start + 3 <= stop:
        column_0, column_1, column_2 = columns[start], columns[start + 1], columns[start + 2]
        value_0, value_1, value_2 = column_0[row], column_1[row], column_2[row]
        precision_0, precision_1, precision_2 = precisions[start], precisions[start + 1], precisions[start + 2]
        for j in range(len(squared_distances)):
            total = squared_distances[j] + compute_squared_distance(value_0, column_0[j], precision_0)
            total += compute_squared_distance(value_1, column_1[j], precision_1)
            squared_distances[j] = total + compute_squared_distance(value_2, column_2[j], precision_2)
        start += 3
    for slot in range(start, stop):
        value, precision = columns[slot, row], precisions[slot]
        for j in range(len(squared_distances)):
            squared_distances[j] += compute_squared_distance(value, columns[slot, j], precision)
