"""Match the columns of a test table to those of the training table."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from bench_core.data.readers.columns.column_names import get_first_index
from bench_core.data.readers.columns.column_plan import ColumnPlan
from bench_core.data.readers.columns.features import ABSENT
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError


def align_columns(training: RawTable, test: RawTable, plan: ColumnPlan) -> np.ndarray:
    """Return, for each column of `training`, the index of the same column in `test`, or ABSENT."""
    is_required = np.zeros(training.n_columns, dtype=bool)
    is_required[plan.features.columns] = True
    test_first_index = get_first_index(test)
    if test_first_index is not None and _has_header(training):
        indices = _parse_indices(training)
        column_map = indices - test_first_index
        column_map[(column_map < 0) | (column_map >= test.n_columns - 1)] = ABSENT
        is_required &= indices < 0  # A libsvm file omits the features that are never stored.
    elif _has_header(training) and _has_header(test):
        column_map = _match_names(training, test)
    else:
        column_map = _match_positions(training, test)
    if column_map[plan.label_column] == ABSENT and test.label_column is not None:
        column_map[plan.label_column] = test.label_column
    is_required[[plan.label_column, *([] if plan.group_column is None else [plan.group_column])]] = True
    if len(missing_columns := np.flatnonzero(is_required & (column_map == ABSENT))):
        raise InputError(f"The test file lacks {training.format_columns(missing_columns)} of the training file.")
    _note_extra_columns(test, column_map)
    return column_map


def _has_header(table: RawTable) -> bool:
    """Return whether features have names. In a file of arrays, only the label may have one."""
    return any(table.get_header_name(column) for column in range(table.n_columns)[:100] if column != table.label_column)


def _parse_indices(table: RawTable) -> np.ndarray:
    """Return each column's name as a libsvm feature index, or -1."""
    if (first_index := get_first_index(table)) is not None:
        return np.append(np.arange(first_index, first_index + table.n_columns - 1), -1)
    return np.array([int(name) if name.isdecimal() else -1 for name in table.column_names or ()])


def _match_names(training: RawTable, test: RawTable) -> np.ndarray:
    """Match exact names, then case-insensitively. Columns with the same name are matched in order."""
    if training.column_names == test.column_names:
        return np.arange(training.n_columns)
    column_map = np.full(training.n_columns, ABSENT)
    normalizers: tuple[Callable[[str], str], ...] = (str, str.casefold)
    for normalize in normalizers:
        unmatched_columns = defaultdict(list)
        for column in np.setdiff1d(np.arange(test.n_columns), column_map)[::-1].tolist():
            unmatched_columns[normalize(test.get_header_name(column))].append(column)
        for column in np.flatnonzero(column_map == ABSENT).tolist():
            if candidates := unmatched_columns.get(normalize(training.get_header_name(column))):
                column_map[column] = candidates.pop()
    return column_map


def _match_positions(training: RawTable, test: RawTable) -> np.ndarray:
    if _has_header(training) or _has_header(test):
        named_file, unnamed_file = ("training", "test") if _has_header(training) else ("test", "training")
        raise InputError(
            f"The {named_file} file names its columns, but the {unnamed_file} file has no header. "
            "Give both files a header, or neither."
        )
    n_training_columns, n_test_columns = (table.find_last_nonempty_column() + 1 for table in (training, test))
    if training.n_columns != test.n_columns and n_training_columns != n_test_columns:
        raise InputError(
            f"Files without a header are matched by position, but the test file has {test.n_columns} columns "
            f"and the training file has {training.n_columns}."
        )
    column_map = np.arange(training.n_columns)
    return np.where(column_map < test.n_columns, column_map, ABSENT)


def _note_extra_columns(test: RawTable, column_map: np.ndarray) -> None:
    is_extra = np.ones(test.n_columns, dtype=bool)
    is_extra[column_map[column_map != ABSENT]] = False
    if test.is_sparse:
        columns = np.flatnonzero(is_extra & (test.count_stored_entries() > 0)).tolist()
    else:
        columns = [column for column in np.flatnonzero(is_extra).tolist() if not test.is_column_empty(column)]
    if columns:
        test.notes.append(f"ignored {test.format_columns(columns)}, which the training file lacks")
