"""The partition of the rows by class, and the per-class sums and between-class variance of normalized columns."""

import math
from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION, REORDER_SUMS
from bench_plugins.selectors.base import normalize_column


class ClassStats(NamedTuple):
    """Statistics of a block of columns, indexed by column along the first axis."""

    unit_columns: np.ndarray  # Centred and scaled to unit length.
    class_sums: np.ndarray  # Sum of the unit column over each class.
    variance_fractions: np.ndarray  # Between-class fraction of the variance, monotonic in ANOVA F; -1 if constant.


class ClassPartition(NamedTuple):
    """The classes that occur in the training rows, in order of first appearance.

    That order does not depend on class names, so neither do ties between classes or the rounding of sums over them.
    """

    classes: np.ndarray  # Class codes.
    class_sizes: np.ndarray
    row_order: np.ndarray  # The rows grouped by class, and ascending within a class.


def find_first_rows(y: np.ndarray) -> np.ndarray:
    """Return, for each row, the index of the first row of its class: a class code that does not depend on names."""
    first_rows = np.full(y.max() + 1, len(y))
    np.minimum.at(first_rows, y, np.arange(len(y)))
    return first_rows[y]


def partition_rows(y: np.ndarray) -> ClassPartition:
    class_codes = find_first_rows(y)
    code_counts = np.bincount(class_codes)
    (first_rows,) = code_counts.nonzero()
    return ClassPartition(y[first_rows], code_counts[first_rows], class_codes.argsort(kind="stable").astype(np.uint32))


def compute_class_stats(columns: np.ndarray, partition: ClassPartition) -> ClassStats:
    class_sums = np.empty((len(columns), len(partition.classes)))
    stats = ClassStats(np.empty(columns.shape), class_sums, np.empty(len(columns)))
    _fill_stats(columns, partition.row_order, partition.class_sizes, *stats)
    return stats


@kernel(fastmath=REORDER_SUMS, forceinline=True, **KERNEL_ONLY)
def sum_class(column: np.ndarray, row_order: np.ndarray, class_start: int, class_size: int) -> float:
    total = 0.0
    for i in range(np.uint64(class_start), np.uint64(class_start + class_size)):
        total += column[row_order[i]]
    return total


@kernel(**KERNEL_ONLY)
def compute_correlation_ratio(unit_column: np.ndarray, partition: ClassPartition) -> float:
    """Return the square root of the between-class fraction of the variance."""
    variance_fraction, class_start = 0.0, 0
    for class_size in partition.class_sizes:
        variance_fraction += sum_class(unit_column, partition.row_order, class_start, class_size) ** 2 / class_size
        class_start += class_size
    return math.sqrt(variance_fraction)


@kernel(fastmath=REORDER_SUMS, **NO_ALLOCATION)
def _fill_stats(
    columns: np.ndarray,
    row_order: np.ndarray,
    class_sizes: np.ndarray,
    unit_columns: np.ndarray,
    class_sums: np.ndarray,
    variance_fractions: np.ndarray,
) -> None:
    for j in range(len(columns)):
        variance_fractions[j] = 0.0 if normalize_column(columns[j], unit_columns[j]) else -1.0
        class_start = 0
        for label in range(len(class_sizes)):
            total = sum_class(unit_columns[j], row_order, class_start, class_sizes[label])
            class_sums[j, label] = total
            variance_fractions[j] += total * total / class_sizes[label]
            class_start += class_sizes[label]
