"""The selectors' base class and shared numerical helpers."""

import math
from abc import ABC, abstractmethod
from statistics import NormalDist

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION, REORDER_SUMS

# A unit-length column with a smaller residual variance is treated as linearly dependent on the others.
MIN_RESIDUAL_VARIANCE = 1e-12
# The rounding error of a sum of equal terms grows with its length. Summing in chunks keeps it below that variance.
SUM_CHUNK_LENGTH = 1 << 15


class BlockSelector(ABC):
    """A selector that implements the one-at-a-time route as a block of one column."""

    def add(self, feature: int, column: np.ndarray) -> None:
        self.add_block(feature, np.array(column, dtype=np.float64, ndmin=2))

    @abstractmethod
    def add_block(self, first: int, columns: np.ndarray) -> None:
        """Process `columns`, of shape (n_columns, n_rows), whose feature indices start at `first`."""


def compute_critical_correlation(n_rows: int, alpha: float, conditioning_size: int = 0) -> float:
    """Return the smallest |r| that is significant in Fisher's z test, or infinity if `n_rows` is too small."""
    degrees_of_freedom = n_rows - conditioning_size - 3
    if degrees_of_freedom <= 0:
        return math.inf
    return math.tanh(-NormalDist().inv_cdf(alpha / 2) / math.sqrt(degrees_of_freedom))


def pad_array(array: np.ndarray, length: int) -> np.ndarray:
    """Return a copy of `array`, zero-padded to `length` along its first axis."""
    padded = np.zeros((length, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    return padded


def ensure_capacity(array: np.ndarray, capacity: int) -> np.ndarray:
    """Return `array` if its length is at least `capacity`, else a padded copy at least twice as long."""
    return array if capacity <= len(array) else pad_array(array, max(capacity, 2 * len(array)))


@kernel(**KERNEL_ONLY)
def remove_matrix_slot(matrix: np.ndarray, removed_slot: int, last_slot: int) -> None:
    """Delete the row and the column `removed_slot` in place, shifting those up to `last_slot`."""
    for i in range(last_slot):
        for j in range(last_slot):
            matrix[i, j] = matrix[i + (i >= removed_slot), j + (j >= removed_slot)]


@kernel(**NO_ALLOCATION)
def compute_dot_product(left: np.ndarray, right: np.ndarray) -> float:
    if len(left) <= SUM_CHUNK_LENGTH:
        return _sum_products(left, right)
    total = 0.0
    for start in range(0, len(left), SUM_CHUNK_LENGTH):
        total += _sum_products(left[start : start + SUM_CHUNK_LENGTH], right[start : start + SUM_CHUNK_LENGTH])
    return total


@kernel(fastmath=REORDER_SUMS, **KERNEL_ONLY)
def _sum_products(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel(**NO_ALLOCATION)
def normalize_column(column: np.ndarray, unit_column: np.ndarray) -> bool:
    """Write `column`, centred and at unit length, to `unit_column`. If it is constant, write zeros and return False."""
    # A constant column minus its first entry is exactly 0; minus its mean, it may not be.
    offset = column[0]
    is_varying = False
    for i in range(len(column)):
        unit_column[i] = column[i] - offset
        is_varying |= column[i] != offset
    if not is_varying:
        return False
    sum_of_squares = _subtract_mean(unit_column)
    if not 1e-280 < sum_of_squares < 1e280:  # Rescale to avoid underflow and overflow.
        max_magnitude = 0.0
        for value in column:
            max_magnitude = max(max_magnitude, abs(value))
        for i in range(len(column)):
            unit_column[i] = column[i] / max_magnitude - offset / max_magnitude
        sum_of_squares = _subtract_mean(unit_column)
    scale = 1 / math.sqrt(sum_of_squares)
    for i in range(len(unit_column)):
        unit_column[i] *= scale
    return True


@kernel(fastmath=REORDER_SUMS, **KERNEL_ONLY)
def _subtract_mean(values: np.ndarray) -> float:
    """Centre `values` in place and return their sum of squares."""
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    mean, sum_of_squares = total / len(values), 0.0
    for i in range(len(values)):
        values[i] -= mean
        sum_of_squares += values[i] * values[i]
    return sum_of_squares if len(values) <= SUM_CHUNK_LENGTH else compute_dot_product(values, values)
