"""Min-max scaling and the score tolerance, shared by OFSC and OH_ReliefF."""

import numpy as np

from bench_core import kernel

# Scores that differ by at most this much are treated as equal.
SCORE_TOLERANCE = 1e-9


def scale_to_unit_range(columns: np.ndarray, row_order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the non-constant columns, and those columns scaled to [0, 1] in `row_order`."""
    # Values are halved because the full range can overflow float64.
    half_minima = columns.min(axis=1) / 2
    half_ranges = columns.max(axis=1) / 2 - half_minima
    varying_indices = np.flatnonzero(half_ranges)
    scaled_columns = np.empty((len(varying_indices), len(row_order)))
    _fill_scaled_columns(columns, varying_indices, row_order, half_minima, half_ranges, scaled_columns)
    return varying_indices, scaled_columns


@kernel
def _fill_scaled_columns(
    columns: np.ndarray,
    varying_indices: np.ndarray,
    row_order: np.ndarray,
    half_minima: np.ndarray,
    half_ranges: np.ndarray,
    scaled_columns: np.ndarray,
) -> None:
    for destination, source in enumerate(varying_indices):
        half_minimum, half_range = half_minima[source], half_ranges[source]
        for i in range(len(row_order)):
            scaled_columns[destination, i] = (columns[source, np.uint64(row_order[i])] / 2 - half_minimum) / half_range
