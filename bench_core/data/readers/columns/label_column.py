"""Choose the label column if the user has not."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from bench_core.data.readers.columns.column_names import (
    IDENTIFIER_NAME,
    POSSIBLE_IDENTIFIER_NAME,
    REMARKS_NAME,
    has_name,
)
from bench_core.data.readers.columns.dates import is_date_column
from bench_core.data.readers.columns.identifiers import is_free_text
from bench_core.data.readers.formats.header import DEFAULT_LABEL_NAMES
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

# In a table with more columns, a name such as "target" may be one word of a vocabulary.
MAX_NARROW_COLUMNS = 20
_PLACEHOLDER_NAME = re.compile(r"(unnamed|column) ?\d+")
_CLASS_WORD = re.compile(r".*(class|label|target|categ).*")


def choose_label_column(table: RawTable, dropped: Collection[int], kept: Collection[int]) -> int:
    """Return the declared label, else a column with a default label name, else the last column."""
    if table.label_column is not None:
        return table.label_column
    last_column = table.default_label_column
    if last_column is None or last_column in dropped:
        columns = (column for column in reversed(range(table.n_columns)) if column not in dropped)
        last_column = next((column for column in columns if not table.is_column_empty(column)), 0)
    matches = [column for column in _find_named_columns(table, last_column) if column not in {*dropped, *kept}]
    if len(matches) == 1 and _is_contested(table, matches[0], last_column):
        matches.append(last_column)
    if len(matches) > 1:
        raise InputError(f"The label column is ambiguous: {table.format_columns(matches)}. Select one with --label.")
    column = matches[0] if matches else last_column
    if not matches:
        _check_last_column(table, column, dropped)
    table.notes.append(f"using {table.format_column(column)} as the label (override with --label)")
    return column


def _find_named_columns(table: RawTable, last_column: int) -> list[int]:
    """Return the columns that have a default label name and could take precedence over `last_column`."""
    columns: Iterable[int] = range(table.n_columns if table.column_names else 0)
    if last_column == table.default_label_column:
        if table.get_header_name(last_column).casefold() in DEFAULT_LABEL_NAMES:
            return [last_column]
        if last_column in table.nominal_levels:
            columns = [
                column for column in sorted(table.nominal_levels) if not _is_word_flag(table, column, last_column)
            ]
        elif len(table.nominal_levels) == 1 and _has_class_name(table, *table.nominal_levels):
            return list(table.nominal_levels)  # Weka's text filter writes the class first, and the words after it.
    matches = [column for column in columns if table.get_header_name(column).casefold() in DEFAULT_LABEL_NAMES]
    return [column for column in matches if table.get_header_name(column).casefold() != "y"] or matches


def _has_class_name(table: RawTable, column: int) -> bool:
    return has_name(table, column, _CLASS_WORD)


def _is_word_flag(table: RawTable, column: int, last_column: int) -> bool:
    """Return whether a nominal column is a 0/1 word, given that the last column is nominal too."""
    is_flag, is_last_flag = (sorted(table.nominal_levels[index]) == ["0", "1"] for index in (column, last_column))
    return is_flag and (
        _has_class_name(table, last_column) or (table.n_columns > MAX_NARROW_COLUMNS and not is_last_flag)
    )


def _is_contested(table: RawTable, named_column: int, last_column: int) -> bool:
    """Return whether `last_column` is as plausible a label as `named_column`."""
    if named_column >= last_column or _describe_non_label(table, last_column):
        return False
    names = [table.get_header_name(column).casefold() for column in (max(named_column - 1, 0), named_column)]
    if names == ["x", "y"]:
        return True
    is_numeric = not table.is_categorical(named_column)
    if last_column == table.default_label_column:
        return last_column in table.nominal_levels or (is_numeric and _is_discrete(table, last_column))
    if not (is_numeric and named_column > 0 and table.is_categorical(last_column) and _is_discrete(table, last_column)):
        return False
    # The table may count words, with its only text column as the label.
    other_columns = {*table.text_columns, *table.nominal_levels} - {0, last_column}
    values = table.get_values(named_column)
    return not other_columns and values.min() == 0 and (table.n_columns > MAX_NARROW_COLUMNS or values.max() > 1)


def _is_discrete(table: RawTable, column: int) -> bool:
    return 2 <= len(table.factorize_column(column).texts) <= table.n_rows // 2


def _describe_non_label(table: RawTable, column: int) -> str:
    """Return what `column` appears to contain instead of classes, or ""."""
    if is_date_column(table, column):
        return "dates or times"
    if table.is_categorical(column) and has_name(table, column, REMARKS_NAME):
        return "remarks"
    if column in table.text_columns and is_free_text(table.factorize_column(column)):
        return "free text"
    is_identifier = has_name(table, column, IDENTIFIER_NAME) or has_name(table, column, POSSIBLE_IDENTIFIER_NAME)
    is_class = column in table.nominal_levels or _has_class_name(table, column)
    return "identifiers" if is_identifier and not is_class else ""


def _check_last_column(table: RawTable, column: int, dropped: Collection[int]) -> None:
    for empty_column in range(column + 1, table.n_columns if table.source else 0):
        is_named = table.get_header_name(empty_column) and not has_name(table, empty_column, _PLACEHOLDER_NAME)
        if is_named and empty_column not in dropped and not has_name(table, empty_column, REMARKS_NAME):
            raise InputError(
                f"The last column, {table.format_column(empty_column)}, is empty. Select the label column with --label."
            )
    if content := _describe_non_label(table, column):
        raise InputError(
            f"The last column, {table.format_column(column)}, appears to contain {content}, not classes. "
            "Select the label column with --label."
        )
    if table.column_names is None and column in table.text_columns:
        cells = table.factorize_column(column)
        if np.flatnonzero(cells.count_rows() == 1).tolist() == [cells.codes[0]]:
            text = cells.texts[cells.codes[0]]
            raise table.build_cell_error(
                0,
                column,
                f"{text!r} may be a column name or a class. "
                f"Pass --label {text} for a column name, or --label {column} for a class.",
            )
