"""Parse delimited text, such as CSV and TSV, from UTF-8 bytes."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.cells import CellSource, QuotedText, detect_quoting
from bench_core.data.readers.formats.header import (
    DEFAULT_LABEL_NAMES,
    SAMPLE_COLUMNS,
    SAMPLE_ROWS,
    TableLayout,
    count_nonempty_cells,
    detect_layout,
    is_comment,
)
from bench_core.data.readers.formats.rows import build_table, detect_decimal_separator, factorize_texts, parse_rows
from bench_core.data.readers.numbers import NA_VALUES, parse_number
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

DELIMITERS = ("\t", ";", ",", "|", " ")
MIN_WIDE_COLUMNS = 500


def parse_delimited(
    content: bytes,
    label: str | int | None,
    samples_in_columns: bool,
    as_text: bool = False,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
) -> RawTable:
    """Detect the delimiter and layout from the first lines of `content`, then parse it with pandas."""
    sample_lines = list(_iter_sample_lines(content))
    delimiter = delimiter or _detect_delimiter(sample_lines)
    if samples_in_columns:
        rows = split_cells(content, delimiter)
        return parse_rows(rows, label, True, as_text, header=header, delimited_source=(content, delimiter))
    sample_rows = list(_iter_unmarked_rows(sample_lines, delimiter))
    layout = detect_layout(sample_rows, label, header)
    check_cell_count(_count_lines(content), layout.n_columns)
    sample_data_rows = sample_rows[layout.first_data_row :]
    for row_index, row in enumerate(sample_data_rows[:-1], layout.first_data_row):
        _check_field_count(row, row_index, layout.n_columns, min_fields=0)
    decimal_separator = detect_decimal_separator(sample_data_rows, delimiter)
    label_column = None if as_text else _predict_label_column(layout, sample_data_rows, label)
    is_wide = layout.n_columns >= MIN_WIDE_COLUMNS
    type_options: dict[str, Any] = {"dtype": object} if as_text else {}
    if label_column is not None:
        # Either option keeps the column as text. The first takes time per row, and the second per column.
        type_options = {"converters": {label_column: str}} if is_wide else {"dtype": {label_column: object}}
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                io.BytesIO(content),
                sep=r"\s+" if delimiter == " " else delimiter,
                header=None,
                names=range(max(layout.n_columns, *map(len, sample_data_rows))),
                index_col=False,
                skiprows=layout.first_data_row,
                skip_blank_lines=False,
                skipinitialspace=True,
                na_values=NA_VALUES,
                keep_default_na=False,
                decimal="," if decimal_separator == "," != delimiter else ".",
                # Chunked parsing is faster for a tall table, but far slower for a wide one.
                low_memory=not is_wide and decimal_separator != ",",
                **type_options,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise InputError(f"Malformed rows: {str(error).rpartition('C error: ')[2].strip()}") from None
    source = CellSource(
        lambda: islice(_iter_rows(_iter_lines(content), delimiter), layout.first_data_row, None), content=content
    )
    if content.find(b'"', len("".join(sample_lines[: layout.first_data_row]).encode())) >= 0:
        first_rows = islice(source.iter_rows(), 2 if is_wide else SAMPLE_ROWS)
        source.quoting, source.quoted_columns = detect_quoting(first_rows, delimiter)
    numeric_values, text_columns = _convert_frame(frame, label_column, source, decimal_separator)
    table = build_table(numeric_values, text_columns, layout, decimal_separator, source)
    last_column = table.find_last_nonempty_column()
    # pandas silently pads a short row with missing values.
    if table.n_columns > layout.n_columns or table.compute_missing_mask(last_column).any():
        all_rows = enumerate(_iter_unmarked_rows(_iter_lines(content), delimiter))
        for row_index, row in islice(all_rows, layout.first_data_row, None):
            _check_field_count(row, row_index, layout.n_columns, min_fields=min(last_column + 1, layout.n_columns))
    table.numeric_values = table.numeric_values[:, : layout.n_columns]
    table.text_columns = {column: values for column, values in table.text_columns.items() if column < layout.n_columns}
    return table


def _convert_frame(
    frame: pd.DataFrame, label_column: int | None, source: CellSource, decimal_separator: str
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Return the numeric values and the text columns, and record the spellings of `label_column` in `source`."""
    columns = [column for column, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    text_cells = {column: factorize_texts(frame[column]) for column in columns}
    if columns:
        frame[columns] = np.nan
    numeric_values = np.require(frame.to_numpy(dtype=np.float64), requirements="W")
    if label_column in text_cells:
        cells = source.known_cells[label_column] = text_cells[label_column]
        numbers = pd.to_numeric(np.array(cells.texts, dtype=object), errors="coerce")
        if decimal_separator != "," and not np.isnan(numbers).any():
            numeric_values[:, label_column] = text_cells.pop(label_column).expand(numbers)
    return numeric_values, {column: cells.expand_texts() for column, cells in text_cells.items()}


def _predict_label_column(layout: TableLayout, sample_rows: list[list[str]], label: str | int | None) -> int | None:
    """Return the probable label column. Recording its spellings while parsing saves a second pass over the file."""
    names = [name.casefold() for name in layout.column_names or ()]
    for name in DEFAULT_LABEL_NAMES if label is None else [str(label).strip().casefold()]:
        if name in names and not isinstance(label, int):
            return names.index(name)
    if label is None:
        return next((index for index in reversed(range(len(sample_rows[0]))) if sample_rows[0][index].strip()), None)
    return int(label) % layout.n_columns if re.fullmatch(r"-?[0-9]+", str(label)) else None


def split_cells(content: bytes, delimiter: str | None = None) -> list[list[str]]:
    """Split `content` into rows of unparsed cells."""
    return list(_iter_rows(_iter_lines(content), delimiter or _detect_delimiter(list(_iter_sample_lines(content)))))


def _count_lines(content: bytes) -> int:
    """Count line feeds, ten times as fast as `bytes.count`."""
    blocks = np.array_split(np.frombuffer(content, np.uint8), 1 + len(content) // 2**18)
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _iter_lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _iter_sample_lines(content: bytes) -> Iterator[str]:
    """Yield lines until `SAMPLE_ROWS` of them are neither blank nor comments."""
    n_nonempty_lines = 0
    for line in _iter_lines(content):
        yield line
        n_nonempty_lines += bool(re.match(r"[\s,;|]*[^\s,;|#]", line))
        if n_nonempty_lines == SAMPLE_ROWS:
            return


def _iter_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Yield rows with a `QuotedText` for each quoted cell."""
    # Tripling each quote preserves the field boundaries, and leaves one quote at either end of a quoted field.
    for row in _iter_unmarked_rows((line.replace('"', '"""') for line in lines), delimiter):
        yield [_unmark_cell(cell) if '"' in cell else cell for cell in row]


def _unmark_cell(cell: str) -> str:
    if not cell.startswith('"'):
        return cell.replace('"""', '"')
    text, _, suffix = cell[1:].rpartition('"')
    return QuotedText(text.replace('"""', '"') + suffix)


def _iter_unmarked_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _detect_delimiter(lines: list[str]) -> str:
    candidates = [delimiter for delimiter in DELIMITERS if any(delimiter in line for line in lines)]
    return max(candidates, key=lambda delimiter: _score_delimiter(lines, delimiter), default=",")


def _score_delimiter(lines: list[str], delimiter: str) -> tuple[bool, int]:
    """Return whether the later `lines` get a consistent field count, and a weighted count of their numeric fields."""
    nonempty_lines = [line for line in lines if line.strip()]
    try:
        rows = list(_iter_unmarked_rows(nonempty_lines[len(nonempty_lines) // 2 :], delimiter))
    except csv.Error:
        return False, 0
    field_count, row_count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    is_consistent = field_count > 1 and row_count >= 0.6 * len(rows)
    n_numeric_fields = sum(parse_number(cell) is not None for row in rows for cell in row[:SAMPLE_COLUMNS])
    # Splitting at decimal commas also yields numeric fields, so tabs and semicolons get a higher weight.
    return is_consistent, n_numeric_fields * (3 if delimiter in "\t;" else 1)


def _check_field_count(row: list[str], row_index: int, n_columns: int, min_fields: int) -> None:
    is_too_short = len(row) < min_fields and count_nonempty_cells(row) and not is_comment(row)
    if is_too_short or count_nonempty_cells(row[n_columns:]):
        raise InputError(f"Expected {n_columns} fields in row {row_index + 1}, got {len(row)}.")
