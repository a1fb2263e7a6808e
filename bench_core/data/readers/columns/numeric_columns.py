"""Convert text columns to numbers."""

from collections.abc import Iterable

import numpy as np

from bench_core.data.readers.numbers import (
    BOOLEAN_VALUES,
    find_decimal_separators,
    is_ambiguous,
    is_missing,
    parse_number,
)
from bench_core.data.readers.raw_table import RawTable


def is_mostly_numeric(table: RawTable, column: int) -> bool:
    sample = [text for text in table.sample_texts(column, 500) if not is_missing(text)]
    return 2 * sum(parse_number(text) is not None for text in sample) >= len(sample)


def parse_numeric_columns(table: RawTable, columns: Iterable[int]) -> None:
    """Move each undeclared, mostly numeric text column among `columns` into `table.numeric_values`."""
    for column in columns:
        if column in table.text_columns and not table.has_declared_types and is_mostly_numeric(table, column):
            table.numeric_values[:, column] = parse_column(table, column)
            del table.text_columns[column]


def parse_column(table: RawTable, column: int, context: str = "a mostly numeric column") -> np.ndarray:
    """Parse a text or nominal column as numbers, rejecting ambiguous and non-numeric values."""
    cells = table.factorize_column(column)
    if all(text.lower() in BOOLEAN_VALUES for text in cells.texts):
        return cells.expand([BOOLEAN_VALUES[text.lower()] for text in cells.texts])

    def get_first_row(text: str) -> int:
        return int((cells.codes == cells.texts.index(text)).argmax())

    ambiguous_texts = [text for text in cells.texts if is_ambiguous(text)]
    separators = (find_decimal_separators(cells.texts) if ambiguous_texts else set()) or {table.decimal_separator}
    decimal_separator = separators.pop() if len(separators) == 1 else ""
    if not decimal_separator and (comma_texts := [text for text in ambiguous_texts if "," in text]):
        raise table.build_cell_error(
            get_first_row(comma_texts[0]),
            column,
            f"The comma in {comma_texts[0]!r} may be a decimal or a thousands separator. "
            "Save numbers with a decimal point.",
        )
    values = np.array([parse_number(text, decimal_separator or ".") for text in cells.texts], dtype=float)
    invalid_texts = (cells.texts[code] for code in np.flatnonzero(np.isnan(values)))
    if invalid_text := next((text for text in invalid_texts if not is_missing(text)), None):
        raise table.build_cell_error(
            get_first_row(invalid_text),
            column,
            f"Expected a number in {context}, got {invalid_text!r}. "
            "Correct the value, or remove the column (--drop, in `run` and `select`).",
        )
    return cells.expand(values)
