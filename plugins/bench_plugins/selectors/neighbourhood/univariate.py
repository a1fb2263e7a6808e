"""Gamma of single columns.

A level is a distinct value of a column. In sorted order a neighbourhood is a window of levels, which all rows of the
same level share. `sort_orders[j]` is the argsort of `columns[j]`. A constant column has a gamma of NaN.
"""

import math

import numpy as np

from bench_core import kernel
from bench_plugins.selectors.neighbourhood.rules import (
    GAP,
    can_extend,
    compute_gap_threshold,
    compute_squared_distance,
    insert_neighbour,
    rescale_column,
    score_equidistant_row,
    score_imbalanced_row,
    sum_sequentially,
)


@kernel
def compute_k_nearest_gammas(
    columns: np.ndarray,
    sort_orders: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    k: int,
    self_neighbour: bool,
) -> np.ndarray:
    """Return the gamma of each column under the K_NEAREST rule."""
    n_rows = len(labels)
    gammas, row_scores = np.empty(len(columns)), np.empty(n_rows)
    levels, level_starts, sorted_rows = np.empty(n_rows + 2), np.empty(n_rows + 2, np.int64), np.empty(n_rows, np.int64)
    # All rows of a level share its k + 1 nearest rows, from which each excludes one.
    distances, neighbours = np.empty(k + 2), np.empty(k + 2, np.int64)
    total_weight = sum_sequentially(row_weights)
    for j in range(len(columns)):
        n_levels, precision = _find_levels(columns[j], sort_orders[j], levels, level_starts, sorted_rows)
        if n_levels == 1:
            gammas[j] = np.nan
            continue
        for level in range(1, n_levels + 1):
            left, right, n_neighbours, value = level, level + 1, 0, levels[level]
            left_distance, right_distance = 0.0, _compute_distance(value, levels[right], precision)
            while n_neighbours <= k or min(left_distance, right_distance) <= distances[k]:
                if left_distance <= right_distance:
                    next_level, distance, left = left, left_distance, left - 1
                    left_distance = _compute_distance(value, levels[left], precision)
                else:
                    next_level, distance, right = right, right_distance, right + 1
                    right_distance = _compute_distance(value, levels[right], precision)
                start = level_starts[next_level]
                for index in range(start, min(level_starts[next_level + 1], start + k + 1)):
                    n_neighbours = insert_neighbour(distances, neighbours, n_neighbours, distance, sorted_rows[index])
            n_minority = 0
            for index in range(k + 1):
                n_minority += labels[neighbours[index]]
            for index in range(level_starts[level], level_starts[level + 1]):
                row = sorted_rows[index]
                is_in_neighbours = distances[k] > 0 or row <= neighbours[k]
                excluded_row = neighbours[0] if self_neighbour else row if is_in_neighbours else neighbours[k]
                score = score_imbalanced_row(labels[row], n_minority - labels[excluded_row], k)
                row_scores[row] = row_weights[row] * score
        gammas[j] = sum_sequentially(row_scores) / total_weight
    return gammas


@kernel
def compute_adaptive_gammas(
    columns: np.ndarray, sort_orders: np.ndarray, labels: np.ndarray, rule: int, self_neighbour: bool
) -> np.ndarray:
    """Return the gamma of each column under the GAP or DENSITY rule."""
    n_rows = len(labels)
    gammas, row_scores, sorted_labels = np.empty(len(columns)), np.empty(n_rows), np.empty(n_rows, np.int32)
    levels, level_starts, sorted_rows = np.empty(n_rows + 2), np.empty(n_rows + 2, np.int64), np.empty(n_rows, np.int64)
    run_starts, run_ends = np.empty(n_rows + 2, np.int64), np.empty(n_rows + 2, np.int64)
    for j in range(len(columns)):
        n_levels, precision = _find_levels(columns[j], sort_orders[j], levels, level_starts, sorted_rows)
        if n_levels == 1:
            gammas[j] = np.nan
            continue
        for index in range(n_rows):
            sorted_labels[index] = labels[sorted_rows[index]]
        # Few rows have a gap threshold below `max_spacing`. The others add a run of closer levels in one step.
        max_spacing = 0.7 * (levels[n_levels] - levels[1]) / n_rows
        _find_runs(levels, n_levels, max_spacing, run_starts, run_ends)
        max_run_gap = 1.001 * max_spacing * math.sqrt(precision)
        for level in range(1, n_levels + 1):
            left, right, value = level - 1, level + 1, levels[level]
            left_distance = _compute_distance(value, levels[left], precision)
            right_distance = _compute_distance(value, levels[right], precision)
            n_neighbours = level_starts[right] - level_starts[level] - 1
            radius, gap_threshold = 0.0 if n_neighbours else min(left_distance, right_distance), 0.0
            if rule == GAP:
                farthest_value = levels[1] if value - levels[1] > levels[n_levels] - value else levels[n_levels]
                max_distance = _compute_distance(value, farthest_value, precision)
                gap_threshold = compute_gap_threshold(radius, max_distance, n_rows)
                if gap_threshold == 0:
                    row = sorted_rows[level_starts[level]]
                    row_scores[row] = score_equidistant_row(labels, row)
                    continue
            while n_neighbours == 0 or can_extend(
                rule, gap_threshold, n_neighbours, radius, min(left_distance, right_distance)
            ):
                if left_distance <= right_distance:
                    if gap_threshold > max_run_gap:
                        left = run_starts[left]
                        left_distance = _compute_distance(value, levels[left], precision)
                    radius, left = max(radius, left_distance), left - 1
                    left_distance = _compute_distance(value, levels[left], precision)
                else:
                    if gap_threshold > max_run_gap:
                        right = run_ends[right]
                        right_distance = _compute_distance(value, levels[right], precision)
                    radius, right = max(radius, right_distance), right + 1
                    right_distance = _compute_distance(value, levels[right], precision)
                n_neighbours = level_starts[right] - level_starts[left + 1] - 1
            for index in range(level_starts[level], level_starts[level + 1]):
                label = sorted_labels[index]
                n_matches = np.int32(0)
                for other_index in range(np.uint64(level_starts[left + 1]), np.uint64(level_starts[right])):
                    n_matches = np.int32(n_matches + (sorted_labels[other_index] == label))
                excluded_index = level_starts[level] if self_neighbour else index
                row_scores[sorted_rows[index]] = (n_matches - (sorted_labels[excluded_index] == label)) / n_neighbours
        gammas[j] = sum_sequentially(row_scores) / n_rows
    return gammas


@kernel
def _compute_distance(value: float, other_value: float, precision: float) -> float:
    return math.sqrt(compute_squared_distance(value, other_value, precision))


@kernel
def _find_levels(
    column: np.ndarray, sort_order: np.ndarray, levels: np.ndarray, level_starts: np.ndarray, sorted_rows: np.ndarray
) -> tuple[int, float]:
    """Group the rows of `column` by level, and return the number of levels and the column's precision."""
    n_rows = len(column)
    scaled_column, row_levels = np.empty(n_rows), np.empty(n_rows, np.int64)
    precision = rescale_column(column, scaled_column)
    # `levels` holds the values from index 1, between the sentinels -inf and inf.
    n_levels, previous_value = 0, -np.inf
    levels[0] = previous_value
    for index in range(n_rows):
        value = scaled_column[sort_order[index]]
        n_levels += value != previous_value
        levels[n_levels], level_starts[n_levels], row_levels[sort_order[index]] = value, index + 1, n_levels
        previous_value = value
    levels[n_levels + 1], level_starts[n_levels + 1] = np.inf, n_rows
    # Filling each level backwards turns its end index into its start index, and leaves its rows in ascending order
    # in sorted_rows[level_starts[level] : level_starts[level + 1]].
    for row in range(n_rows - 1, -1, -1):
        level_starts[row_levels[row]] -= 1
        sorted_rows[level_starts[row_levels[row]]] = row
    return n_levels, precision


@kernel
def _find_runs(
    levels: np.ndarray, n_levels: int, max_spacing: float, run_starts: np.ndarray, run_ends: np.ndarray
) -> None:
    """For each level, find the lowest and highest levels reachable in steps shorter than `max_spacing`."""
    for level in range(1, n_levels + 1):
        run_starts[level] = run_starts[level - 1] if levels[level] - levels[level - 1] < max_spacing else level
    for level in range(n_levels, 0, -1):
        run_ends[level] = run_ends[level + 1] if levels[level + 1] - levels[level] < max_spacing else level
