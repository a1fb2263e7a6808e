"""Infers from the first rows of a sparse stream what its unstored entries represent. See docs/learners.md."""

from enum import IntEnum, auto

import numpy as np

from bench_plugins.learners.sparse.statistics import compare_means, compare_rates
from bench_plugins.learners.warmup import WarmupBlock

# Bounds the size of the table of features by classes.
MAX_TESTED_FEATURES = 10_000
# A matrix in which a larger fraction of the entries are zeros does not omit its zeros.
MAX_STORED_ZERO_FRACTION = 0.01
# If a larger fraction of the entries repeat the previous value of their row, they are indicators.
MIN_REPEATED_FRACTION, MIN_REPEATED_ENTRIES = 0.9, 20
# Below these densities, a wide stream and a stream of signed values are taken to omit zeros.
MAX_WIDE_DENSITY, MIN_WIDE_FEATURES = 0.08, 100
MAX_SIGNED_DENSITY, MIN_SIGN_FRACTION = 1 / 3, 0.25
MIN_NEARLY_DENSE_DENSITY = 0.8
# A feature existed from the start if fewer entries than this were expected before its first one.
MAX_EXPECTED_ENTRIES = 8.0


class Sparsity(IntEnum):
    """What the unstored entries represent, in ascending order of the evidence required."""

    MISSING = auto()  # Missing values, as NaN is in a dense matrix.
    MISSING_WITHOUT_PHASES = auto()  # The same, but the features that the first row lacks are not new ones.
    ZEROS = auto()


def detect_sparsity(rows: WarmupBlock) -> Sparsity:
    """Return MISSING unless `rows` are evidence against it."""
    n_rows, values = len(rows.labels), rows.values
    entry_rows = np.repeat(np.arange(n_rows), rows.row_lengths)
    _, first_entries, columns, counts = np.unique(
        rows.features, return_index=True, return_inverse=True, return_counts=True
    )
    first_rows, last_rows = entry_rows[first_entries], np.zeros(len(counts), np.int64)
    np.maximum.at(last_rows, columns, entry_rows)
    is_intermittent = counts <= last_rows - first_rows  # False for a feature that only arrives and vanishes.
    if not is_intermittent.any():
        return Sparsity.MISSING
    is_tested = (is_intermittent & (is_intermittent.cumsum() <= MAX_TESTED_FEATURES))[columns]
    if _are_zeros_informative(columns[is_tested], entry_rows[is_tested], values[is_tested], rows.labels):
        return Sparsity.ZEROS
    if np.mean(values == 0) > MAX_STORED_ZERO_FRACTION:
        return Sparsity.MISSING

    # The density after each feature's first entry, within three standard errors.
    n_cells = np.sum(n_rows - 1 - first_rows)
    density = (len(values) - len(counts)) / n_cells
    margin = 3 * np.sqrt((density * (1 - density) + 1 / n_cells) / n_cells)
    is_signed = MIN_SIGN_FRACTION < np.mean(values < 0) < 1 - MIN_SIGN_FRACTION
    is_repeated = (values[1:] == values[:-1])[np.diff(entry_rows) == 0]
    if (
        (len(is_repeated) >= MIN_REPEATED_ENTRIES and is_repeated.mean() > MIN_REPEATED_FRACTION)
        or (density + margin < MAX_WIDE_DENSITY and len(counts) >= MIN_WIDE_FEATURES)
        or (density + margin < MAX_SIGNED_DENSITY and is_signed)
    ):
        return Sparsity.ZEROS

    expected_before_first = first_rows * counts / (n_rows - first_rows)
    is_first_row_incomplete = np.any((first_rows > 0) & (expected_before_first < MAX_EXPECTED_ENTRIES))
    if is_first_row_incomplete and (
        density - margin > MIN_NEARLY_DENSE_DENSITY
        or compare_rates(counts[None], np.full(len(counts), n_rows)).is_significant
    ):
        return Sparsity.MISSING_WITHOUT_PHASES
    return Sparsity.MISSING


def _are_zeros_informative(columns: np.ndarray, rows: np.ndarray, values: np.ndarray, labels: np.ndarray) -> bool:
    """Return whether the entries' presence depends on the class, and the columns do so more with zeros than without.

    The withheld labels form one more class.
    """
    _, classes, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    _, first_entries, columns = np.unique(columns, return_index=True, return_inverse=True)
    cells, shape = columns * len(class_sizes) + classes[rows], (len(first_entries), len(class_sizes))
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    if not compare_rates(counts, class_sizes).is_significant:
        return False

    def compute_dependence(group_sizes: np.ndarray, entries: np.ndarray) -> float:
        totals = np.bincount(cells, entries, counts.size).reshape(shape)
        return compare_means(group_sizes, totals, np.bincount(columns, entries**2))

    max_magnitudes = np.full(len(counts), np.finfo(float).tiny)
    np.maximum.at(max_magnitudes, columns, np.abs(values))
    values = values / max_magnitudes[columns]  # No square overflows.
    # Shifting makes a constant column's variance exactly 0.
    without_zeros = compute_dependence(counts, values - values[first_entries][columns])
    return compute_dependence(np.broadcast_to(class_sizes, shape), values) > without_zeros
