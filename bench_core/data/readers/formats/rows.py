"""Convert rows of strings to a `RawTable`; shared by the delimited-text and spreadsheet readers."""

from collections import Counter
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd

from bench_core.data.readers.cells import Cells, CellSource, Quoting, build_cells, detect_quoting
from bench_core.data.readers.formats.header import (
    SAMPLE_COLUMNS,
    SAMPLE_ROWS,
    Rows,
    TableLayout,
    count_nonempty_cells,
    detect_layout,
    is_comment,
)
from bench_core.data.readers.numbers import NA_VALUES, find_decimal_separators, format_number, is_missing
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError


def parse_rows(
    rows: Rows,
    label: str | int | None,
    samples_in_columns: bool,
    as_text: bool = False,
    *,
    header: bool | None = None,
    delimited_source: tuple[bytes, str] | None = None,
) -> RawTable:
    """Detect the layout of `rows` and convert each column to numbers where possible.

    `delimited_source` is the content and delimiter that `rows` were split from, or None for a workbook.
    """
    if samples_in_columns:
        rows = _transpose_rows(rows)
    sample_indices = list(islice((index for index, row in enumerate(rows) if count_nonempty_cells(row)), SAMPLE_ROWS))
    sample_rows = rows[: max(sample_indices, default=-1) + 1]
    layout = detect_layout(sample_rows, label, header)
    cells = np.array(rows[layout.first_data_row :], dtype=object)
    numeric_values, text_columns = np.full(cells.shape, np.nan), {}
    decimal_separator = detect_decimal_separator(sample_rows[layout.first_data_row :])
    for column in range(cells.shape[1]):
        with suppress(ValueError):
            if decimal_separator != "," and not as_text:
                numeric_values[:, column] = cells[:, column]
                continue
        numeric_values[:, column] = np.nan
        text_columns[column] = factorize_texts(pd.Series(cells[:, column])).expand_texts()
    source = CellSource(lambda: cells, is_workbook=delimited_source is None)
    if delimited_source is not None and b'"' in delimited_source[0]:
        source.content, delimiter = delimited_source
        source.quoting, source.quoted_columns = detect_quoting(sample_rows[layout.first_data_row :], delimiter)
    return build_table(numeric_values, text_columns, layout, decimal_separator, source, samples_in_columns)


def _transpose_rows(rows: Rows) -> Rows:
    """Transpose `rows`, skipping title rows and padding a header that lacks its first cell."""
    rows = [row for row in rows if count_nonempty_cells(row) > 1]
    if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1:
        rows[0] = ["", *rows[0]]
    lengths = [length for length, _ in Counter(map(len, rows)).most_common()]
    if len(lengths) > 1:
        ragged_row = next(row for row in rows if len(row) == lengths[-1])
        raise InputError(f"Expected {lengths[0]} fields in the row starting with {ragged_row[0]!r}, got {lengths[-1]}.")
    return list(zip(*rows, strict=True))


def detect_decimal_separator(rows: Rows, delimiter: str = "") -> str:
    """Return the decimal separator of `rows`, or "" if they do not determine it."""
    cells = [cell for row in rows for cell in row[:SAMPLE_COLUMNS]]
    separators = find_decimal_separators(cells)
    if not separators and delimiter == ";" and any("," in cell for cell in cells):
        return ","
    return separators.pop() if len(separators) == 1 else ""


def factorize_texts(column: pd.Series) -> Cells:
    """Return the values of `column` as stripped strings, without the missing-value markers."""
    codes, unique_values = pd.factorize(column)
    texts = [
        format_number(value) if isinstance(value, float) else str(value).strip() for value in unique_values.tolist()
    ]
    return build_cells(codes, [text if text not in NA_VALUES else "" for text in texts], Quoting.NONE)


def build_table(
    numeric_values: np.ndarray,
    text_columns: dict[int, np.ndarray],
    layout: TableLayout,
    decimal_separator: str,
    source: CellSource,
    samples_in_columns: bool = False,
) -> RawTable:
    """Build a table without blank and comment rows, whose messages still give positions in the file."""
    is_blank = np.isnan(numeric_values[:, numeric_values.shape[1] // 2])
    is_blank[is_blank] = np.isnan(numeric_values[is_blank]).all(axis=1)
    for row in np.flatnonzero(is_blank):
        cells = [text_columns[column][row] if column in text_columns else "" for column in {0: None} | text_columns]
        is_blank[row] = all(map(is_missing, cells)) or is_comment(cells)
    data_indices = np.flatnonzero(~is_blank)
    if is_blank.any():
        numeric_values = numeric_values[data_indices]
        text_columns = {column: values[data_indices] for column, values in text_columns.items()}
        source.select_rows(~is_blank)
    axis_name = "file column" if samples_in_columns else "row"
    return RawTable(
        numeric_values,
        text_columns,
        layout.column_names,
        format_row=lambda row: f"{axis_name} {layout.first_data_row + data_indices[row] + 1}",
        notes=layout.notes,
        decimal_separator=decimal_separator,
        source=source,
    )
