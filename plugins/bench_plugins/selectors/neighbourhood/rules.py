"""Distances, neighbourhood boundary rules and row scores."""

import math

import numpy as np

from bench_core import kernel

# K_NEAREST: a neighbourhood is the k nearest rows.
# GAP: it ends at the first gap (difference between consecutive sorted distances) that reaches a threshold.
# DENSITY: it ends where the density (neighbours per unit of distance) first decreases.
K_NEAREST, GAP, DENSITY = range(3)
# The gap threshold as a multiple of the mean gap.
GAP_FACTOR = 1.5


@kernel
def sum_sequentially(values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += value
    return total


@kernel
def rescale_column(column: np.ndarray, scaled_column: np.ndarray) -> float:
    """Write a rescaled non-constant `column` to `scaled_column`, and return the latter's precision (1 / variance)."""
    max_magnitude = 0.0
    for value in column:
        max_magnitude = max(max_magnitude, abs(value))
    # A power of two prevents the squares from overflowing without changing any standardized distance.
    factor = math.ldexp(1.0, min(-math.frexp(max_magnitude)[1], 1000))
    for i in range(len(column)):
        scaled_column[i] = column[i] * factor
    mean, sum_of_squares = sum_sequentially(scaled_column) / len(scaled_column), 0.0
    for value in scaled_column:
        sum_of_squares += (value - mean) * (value - mean)
    return 1 / (sum_of_squares / (len(scaled_column) - 1))


@kernel
def compute_squared_distance(value: float, other_value: float, precision: float) -> float:
    return precision * (value - other_value) * (value - other_value)


@kernel
def compute_gap_threshold(min_distance: float, max_distance: float, n_rows: int) -> float:
    return GAP_FACTOR * ((max_distance - min_distance) / max(n_rows - 2, 1))


@kernel
def can_extend(rule: int, gap_threshold: float, n_neighbours: int, radius: float, next_distance: float) -> bool:
    """Return whether a neighbourhood of `n_neighbours` rows within `radius` includes a row at `next_distance`."""
    if rule == GAP:
        return next_distance - radius < gap_threshold
    return next_distance / (n_neighbours + 1) <= radius / n_neighbours


@kernel
def score_equidistant_row(labels: np.ndarray, row: int) -> float:
    """Score a row equidistant from all others: its gap threshold is 0, so only the first other row is a neighbour."""
    return 1.0 if labels[1 if row == 0 else 0] == labels[row] else 0.0


@kernel(inline="always")
def insert_neighbour(distances: np.ndarray, rows: np.ndarray, n_neighbours: int, distance: float, row: int) -> int:
    """Insert `row` in (distance, row) order and return the new `n_neighbours`. The last entry holds the overflow."""
    index = n_neighbours
    while index and (distances[index - 1] > distance or (distances[index - 1] == distance and rows[index - 1] > row)):
        distances[index], rows[index] = distances[index - 1], rows[index - 1]
        index -= 1
    distances[index], rows[index] = distance, row
    return min(n_neighbours + 1, len(rows) - 1)


@kernel
def score_imbalanced_row(is_minority: int, n_minority_neighbours: int, k: int) -> float:
    """Score a minority row by its fraction of minority neighbours, and a majority row 1 only if it has none."""
    if is_minority:
        return n_minority_neighbours / k
    return 0.0 if n_minority_neighbours else 1.0
