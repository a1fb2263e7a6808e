"""Binning, level encoding, entropy and the G2 statistic for discrete columns.

Level codes are stored as floats, so that the discrete and continuous tests share their buffers and kernels.
"""

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY

MAX_LEVELS = 64
# The limit for a column that has a non-integer value.
MAX_FRACTIONAL_LEVELS = 10


def discretize_columns(columns: np.ndarray, bins: int) -> np.ndarray:
    """Return each column's quantile bin codes. A column with at most `bins` distinct values gets a code per value."""
    sorted_columns = np.sort(columns, axis=1)
    edges = sorted_columns[:, np.arange(1, bins) * (columns.shape[1] - 1) // bins]
    # An edge at the maximum would leave an empty bin above it, so move it just below.
    edges = np.minimum(edges, np.nextafter(sorted_columns[:, -1:], -np.inf))
    codes = (columns[:, None, :] > edges[:, :, None]).sum(axis=1, dtype=np.float64)
    has_few_levels = np.count_nonzero(sorted_columns[:, 1:] != sorted_columns[:, :-1], axis=1) < bins
    for j in np.flatnonzero(has_few_levels):
        codes[j] = np.unique(columns[j], return_inverse=True)[1]
    return codes


def build_xlogx_table(n_rows: int) -> np.ndarray:
    """Return the lookup table `xlogx[count] = count * ln(count)`, for counts from 0 to `n_rows`."""
    counts = np.arange(n_rows + 1.0)
    return counts * np.log(np.maximum(counts, 1))


@kernel(**KERNEL_ONLY)
def encode_levels(column: np.ndarray, codes: np.ndarray, max_levels: int, xlogx: np.ndarray) -> tuple[int, float]:
    """Write level codes to `codes`; return the number of levels (0 if above `max_levels`) and the entropy."""
    n_rows = len(column)
    for i in range(n_rows):
        codes[i] = -1.0
    n_levels, next_row, total = 0, 0, 0.0
    # One pass per level is branch-free, so it has no mispredictions and vectorises.
    while next_row < n_rows:
        value, count = column[next_row], 0
        if value != np.floor(value):
            max_levels = min(max_levels, MAX_FRACTIONAL_LEVELS)
        if n_levels >= max_levels:
            return 0, 0.0
        for i in range(n_rows):
            is_match = column[i] == value
            codes[i] += (n_levels + 1.0) * is_match
            count += is_match
        n_levels += 1
        total += xlogx[count]
        while next_row < n_rows and codes[next_row] >= 0:
            next_row += 1
    return n_levels, (xlogx[n_rows] - total) / n_rows


@kernel(**KERNEL_ONLY)
def compute_joint_entropy(
    x_codes: np.ndarray, y_codes: np.ndarray, n_y_levels: int, xlogx: np.ndarray, counts: np.ndarray
) -> float:
    """Return the joint entropy in nats. `counts` has an entry per pair of levels, zero on entry and on return."""
    for i in range(len(x_codes)):
        counts[np.uint32(x_codes[i] * n_y_levels + y_codes[i])] += 1
    total = 0.0
    for index in range(len(counts)):
        total += xlogx[counts[index]]
        counts[index] = 0
    return (xlogx[len(x_codes)] - total) / len(x_codes)


@kernel(**KERNEL_ONLY)
def compute_symmetric_uncertainty(x_entropy: float, y_entropy: float, joint_entropy: float) -> float:
    return 2 * (x_entropy + y_entropy - joint_entropy) / (x_entropy + y_entropy)


@kernel(**KERNEL_ONLY)
def compute_conditional_g2(counts: np.ndarray, n_x_levels: int, n_y_levels: int, xlogx: np.ndarray) -> float:
    """Return G2 of the flattened (stratum, x level, y level) contingency table `counts`, and zero the table."""
    total = 0.0
    for stratum_start in range(0, len(counts), n_x_levels * n_y_levels):
        stratum_count = 0
        for y_level in range(n_y_levels):
            y_count = 0
            for x_level in range(n_x_levels):
                y_count += counts[stratum_start + x_level * n_y_levels + y_level]
            total -= xlogx[y_count]
            stratum_count += y_count
        for x_level in range(n_x_levels):
            x_count = 0
            for index in range(stratum_start + x_level * n_y_levels, stratum_start + (x_level + 1) * n_y_levels):
                total += xlogx[counts[index]]
                x_count += counts[index]
                counts[index] = 0
            total -= xlogx[x_count]
        total += xlogx[stratum_count]
    return 2 * total
