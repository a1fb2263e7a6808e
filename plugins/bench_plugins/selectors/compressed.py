"""Lossless storage for the unit columns of sparse features, in which centring has replaced zero by another constant."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY
from bench_plugins.selectors.base import compute_dot_product
from bench_plugins.selectors.sparse_screen import compute_rounding_margin

_FILL_SAMPLE_SIZE = 32


class CompressedColumn(NamedTuple):
    """A column that equals `fill`, except that `column[rows]` is `values`."""

    fill: float  # A value that occurs in at least half of the rows, or 0.
    rows: np.ndarray
    values: np.ndarray


class ColumnIndex(NamedTuple):
    """Compressed unit columns, indexed by column and by row, with the buffers to correlate them."""

    fills: np.ndarray
    deviation_sums: np.ndarray  # A deviation is a stored value minus its column's fill.
    column_starts: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    row_starts: np.ndarray
    row_columns: np.ndarray
    row_deviations: np.ndarray
    margin: float
    cached_column: np.ndarray  # One element: the column that `correlations` belongs to, or -1.
    correlations: np.ndarray  # Buffer: that column's estimated correlation with each column.
    expanded_pair: np.ndarray  # Buffer: two dense columns.


def compress_columns(unit_columns: np.ndarray) -> np.ndarray:
    """Return an object array with the `CompressedColumn` of each row of `unit_columns`."""
    n_columns, n_rows = unit_columns.shape
    samples = np.sort(unit_columns[:, :: n_rows // _FILL_SAMPLE_SIZE + 1], axis=1)
    compressed = np.empty(n_columns, object)
    for j, fill in enumerate(samples[:, samples.shape[1] // 2].tolist()):
        column = unit_columns[j]
        (rows,) = (column != fill).nonzero()
        if 2 * len(rows) > n_rows:
            fill, rows = 0.0, np.arange(n_rows)
        compressed[j] = CompressedColumn(fill, rows.astype(np.int32), column[rows])
    return compressed


def expand_columns(compressed: np.ndarray, n_rows: int) -> np.ndarray:
    """Invert `compress_columns`."""
    unit_columns = np.empty((len(compressed), n_rows))
    for column, (fill, rows, values) in zip(unit_columns, compressed, strict=True):
        column.fill(fill)
        column[rows] = values
    return unit_columns


def build_column_index(compressed: Sequence[CompressedColumn], n_rows: int) -> ColumnIndex:
    """Index a non-empty sequence of columns."""
    fills = np.array([column.fill for column in compressed])
    entry_counts = np.array([len(column.rows) for column in compressed])
    column_starts = np.append(0, entry_counts.cumsum())
    rows = np.concatenate([column.rows for column in compressed])
    values = np.concatenate([column.values for column in compressed])
    deviations = csr_array((values - fills.repeat(entry_counts), rows, column_starts), (len(fills), n_rows))
    by_row = deviations.tocsc()
    return ColumnIndex(
        fills=fills,
        deviation_sums=deviations.sum(axis=1),
        column_starts=column_starts,
        rows=rows,
        values=values,
        row_starts=by_row.indptr.astype(np.int64, copy=False),
        row_columns=by_row.indices.astype(np.uint32),
        row_deviations=by_row.data,
        margin=compute_rounding_margin(n_rows),
        cached_column=np.full(1, -1),
        correlations=np.empty(len(fills)),
        expanded_pair=np.empty((2, n_rows)),
    )


@kernel(**KERNEL_ONLY)
def estimate_correlations(index: ColumnIndex, column: int) -> None:
    """Fill `index.correlations` for `column` and the earlier columns, to within `index.margin`."""
    index.cached_column[0] = column
    fill, deviation_sum = index.fills[column], index.deviation_sums[column]
    column_sum = deviation_sum + fill * index.expanded_pair.shape[1]
    for other in range(column):
        index.correlations[other] = index.fills[other] * column_sum + index.deviation_sums[other] * fill
    for entry in range(index.column_starts[column], index.column_starts[column + 1]):
        row, deviation = index.rows[entry], index.values[entry] - fill
        for row_entry in range(index.row_starts[row], index.row_starts[row + 1]):
            if index.row_columns[row_entry] >= column:
                break
            index.correlations[index.row_columns[row_entry]] += deviation * index.row_deviations[row_entry]


@kernel(**KERNEL_ONLY)
def compute_exact_correlation(index: ColumnIndex, x_column: int, y_column: int) -> float:
    """Return the correlation of two columns, rounded exactly as for their dense forms."""
    for side in range(2):
        column, expanded = y_column if side else x_column, index.expanded_pair[side]
        for row in range(len(expanded)):
            expanded[row] = index.fills[column]
        for entry in range(index.column_starts[column], index.column_starts[column + 1]):
            expanded[index.rows[entry]] = index.values[entry]
    return compute_dot_product(index.expanded_pair[0], index.expanded_pair[1])
