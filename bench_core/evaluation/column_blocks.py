"""Split a matrix, or an iterator of columns, into groups and blocks."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import accumulate, islice, pairwise
from numbers import Integral
from typing import Any, NamedTuple, cast

import numpy as np

from bench_core.data.sparse import expand_rows, find_first_entry, get_stored_values, is_sparse
from bench_core.data.validation import build_infinity_error, format_column
from bench_core.plugin_api.errors import InputError

BLOCK_ENTRIES = 1 << 16
MIN_BLOCK_COLUMNS = 8
MAX_SPARSE_BLOCK_COLUMNS = 1 << 16


class ColumnBlock(NamedTuple):
    """Consecutive columns, as a newly allocated C-ordered or CSR array with one row per feature."""

    columns: Any
    ends_group: bool = False
    reports_selection: bool = False  # Whether to record an interim selection after this block.


def compute_group_ends(groups: int | Sequence[int], n_columns: int | None) -> list[int]:
    """Return the exclusive end index of each group. Given a group count, the last group takes the remainder."""
    is_size_list = np.iterable(groups) and not isinstance(groups, Mapping | Set | bytes)
    sizes: list[Any] = list(cast(Iterable[int], groups)) if is_size_list else [groups]
    if not sizes or not all(isinstance(size, Integral) and size is not True and int(size) >= 1 for size in sizes):
        raise InputError(f"groups must be a positive count or a list of positive sizes, got groups={groups!r}")
    if is_size_list:
        group_ends = list(accumulate(map(int, sizes)))
        if n_columns is not None and group_ends[-1] != n_columns:
            raise _build_group_size_error(group_ends[-1], n_columns)
        return group_ends
    if n_columns is None:
        return []
    n_groups = min(int(sizes[0]), n_columns)
    return [n_columns // n_groups * group for group in range(1, n_groups)] + [n_columns]


def _build_group_size_error(total_size: int, n_columns: int | str) -> InputError:
    return InputError(f"the sizes in groups add up to {total_size}, but X has {n_columns} columns")


def _compute_columns_per_block(n_rows: int) -> int:
    return max(MIN_BLOCK_COLUMNS, BLOCK_ENTRIES // n_rows)


def iter_matrix_blocks(X: Any, group_ends: Sequence[int], reports: Sequence[int] = ()) -> Iterator[ColumnBlock]:
    """Yield the columns of `X` in blocks, requesting an interim selection at each column count in `reports`."""
    group_end_set, report_set, (n_rows, n_columns) = set(group_ends), set(reports), X.shape
    if is_sparse(X):
        columns, copy_columns = X.T.tocsr(), _copy_sparse_columns
        entry_starts = np.searchsorted(columns.indptr, np.arange(0, X.nnz, BLOCK_ENTRIES)).tolist()
        block_starts = {*range(0, n_columns, MAX_SPARSE_BLOCK_COLUMNS), *entry_starts}
    else:
        columns, copy_columns = X.T, _copy_dense_columns
        block_starts = {*range(0, n_columns, _compute_columns_per_block(n_rows))}
    for start, end in pairwise(sorted({*block_starts, *group_end_set, *report_set, n_columns})):
        yield ColumnBlock(copy_columns(columns, start, end), end in group_end_set, end in report_set)


def _copy_dense_columns(columns: Any, start: int, end: int) -> Any:
    return columns[start:end].copy()


def _copy_sparse_columns(columns: Any, start: int, end: int) -> Any:
    offsets = columns.indptr[start : end + 1].astype(np.int64)
    entries = slice(offsets[0], offsets[-1])
    arrays = columns.data[entries].copy(), columns.indices[entries].astype(np.int64), offsets - offsets[0]
    return type(columns)(arrays, shape=(end - start, columns.shape[1]))


def iter_expanded_blocks(blocks: Iterable[ColumnBlock]) -> Iterator[ColumnBlock]:
    """Yield `blocks`, with each sparse one replaced by dense ones, of which only one is in memory at a time."""
    for block in blocks:
        if not is_sparse(block.columns):
            yield block
            continue
        n_columns, n_rows = block.columns.shape
        for start, end in pairwise([*range(0, n_columns, _compute_columns_per_block(n_rows)), n_columns]):
            columns = expand_rows(block.columns, start, end)
            yield block._replace(columns=columns) if end == n_columns else ColumnBlock(columns)


def iter_lazy_blocks(columns: Iterator[Any], n_rows: int, group_ends: Sequence[int]) -> Iterator[ColumnBlock]:
    """Yield an iterator's columns with one block in memory at a time. Without `group_ends`, they form one group."""
    n_arrived, columns_per_block = 0, _compute_columns_per_block(n_rows)
    for group_end in group_ends or [sys.maxsize]:
        for start in range(n_arrived, group_end, columns_per_block):
            block = np.empty((min(columns_per_block, group_end - start), n_rows))
            for column in islice(columns, len(block)):
                block[n_arrived - start] = _validate_column(column, n_arrived, n_rows)
                n_arrived += 1
            if n_arrived - start == len(block):
                yield ColumnBlock(block, n_arrived == group_end)
                continue
            if not n_arrived:
                raise InputError("X is empty: there are no columns")
            if group_ends:
                raise _build_group_size_error(group_ends[-1], n_arrived)
            yield ColumnBlock(block[: n_arrived - start], ends_group=True)
            return
    if list(islice(columns, 1)):  # The remainder is not counted, since an iterator may be infinite.
        raise _build_group_size_error(n_arrived, f"more than {n_arrived}")


def _validate_column(column: Any, index: int, n_rows: int) -> np.ndarray:
    try:
        values = np.asanyarray(column, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {index} of X is not numeric: {error}") from None
    if values.shape != (n_rows,):
        raise InputError(f"column {index} has shape {values.shape}, but y has {n_rows} labels")
    return values if type(values) is np.ndarray else np.ma.filled(values, np.nan)


def iter_finite_blocks(blocks: Iterable[ColumnBlock], column_names: Sequence[str] | None) -> Iterator[ColumnBlock]:
    """Yield `blocks` unchanged, raising InputError with the position of the first missing or infinite value."""
    offset = 0
    for block in blocks:
        if not (is_finite := np.isfinite(get_stored_values(block.columns))).all():
            column, row = find_first_entry(block.columns, ~is_finite)
            if np.isinf(block.columns[column, row]):
                raise build_infinity_error(row, offset + column, column_names)
            raise InputError(
                f"X has a missing value (NaN) in column {format_column(offset + column, column_names)}, row {row}; "
                "selectors require complete columns, so impute or drop it"
            )
        offset += block.columns.shape[0]
        yield block
