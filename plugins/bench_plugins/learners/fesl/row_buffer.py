"""A ring buffer of a stream's latest rows. Its memory depends on the longest row, not on the number of features."""

from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.learners.base import pad_array

MAX_ROWS = 200


class RowBuffer(NamedTuple):
    """Each slot holds one sparse row: `ids[slot, :lengths[slot]]` and `values[slot, :lengths[slot]]`."""

    ids: np.ndarray
    values: np.ndarray
    lengths: np.ndarray
    n_appended: np.ndarray  # One element, so that kernels can update it. Includes the overwritten rows.


def create_row_buffer() -> RowBuffer:
    return RowBuffer(
        ids=np.zeros((MAX_ROWS, 0), np.int64),
        values=np.zeros((MAX_ROWS, 0)),
        lengths=np.zeros(MAX_ROWS, np.int64),
        n_appended=np.zeros(1, np.int64),
    )


def widen_row_buffer(buffer: RowBuffer, row_length: int) -> RowBuffer:
    """Return a buffer with the same rows, whose slots hold at least `row_length` entries."""
    if row_length <= buffer.ids.shape[1]:
        return buffer
    shape = MAX_ROWS, max(row_length, buffer.ids.shape[1] * 3 // 2)
    return buffer._replace(ids=pad_array(buffer.ids, shape), values=pad_array(buffer.values, shape))


@kernel(_nrt=False)
def append_rows(buffer: RowBuffer, ids: np.ndarray, rows: np.ndarray) -> None:
    for t in range(max(0, len(rows) - MAX_ROWS), len(rows)):
        slot = buffer.n_appended[0] % MAX_ROWS
        for i in range(len(ids)):
            buffer.ids[slot, i], buffer.values[slot, i] = ids[i], rows[t, i]
        buffer.lengths[slot] = len(ids)
        buffer.n_appended[0] += 1


@kernel(_nrt=False, forceinline=True)
def count_rows(buffer: RowBuffer) -> int:
    return min(buffer.n_appended[0], MAX_ROWS)


@kernel(_nrt=False, forceinline=True)
def clear_rows(buffer: RowBuffer) -> None:
    buffer.n_appended[0] = 0


@kernel
def build_dense_rows(buffer: RowBuffer, column_ids: np.ndarray) -> np.ndarray:
    """Return the features `column_ids` of every buffered row, oldest first, with 0 for an absent feature."""
    rows = np.zeros((count_rows(buffer), len(column_ids)))
    for i in range(len(rows)):
        slot, column = (buffer.n_appended[0] - len(rows) + i) % MAX_ROWS, 0
        for entry in range(buffer.lengths[slot]):
            feature = buffer.ids[slot, entry]
            while column < len(column_ids) and column_ids[column] < feature:
                column += 1
            if column < len(column_ids) and column_ids[column] == feature:
                rows[i, column] = buffer.values[slot, entry]
    return rows
