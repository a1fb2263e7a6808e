"""Detect the title rows and the header row of a table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bench_core.data.readers.numbers import is_missing, parse_number
from bench_core.plugin_api.errors import InputError

DEFAULT_LABEL_NAMES = ("label", "class", "target", "y", "labels", "classes")
SAMPLE_ROWS = 40
SAMPLE_COLUMNS = 100  # Sampled from each end of a wide table.

Rows = Sequence[Sequence[str]]


class TableLayout(NamedTuple):
    """The position and header of the data within a file."""

    first_data_row: int
    n_columns: int
    column_names: list[str] | None
    notes: list[str]


def count_nonempty_cells(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("#") and not is_missing(row[0]) and count_nonempty_cells(row) == 1


def detect_layout(rows: Rows, label: str | int | None, header: bool | None = None) -> TableLayout:
    """Detect the layout from a file's first `rows`; title rows and at most one header may precede the data.

    If `header` is not None, it states whether the first row is a header, and there are no title rows.
    """
    nonempty_rows = {index: row for index, row in enumerate(rows) if count_nonempty_cells(row) and not is_comment(row)}
    if not nonempty_rows:
        raise InputError("The file is empty.")
    body_rows = list(nonempty_rows.values())[len(nonempty_rows) // 2 :]
    n_columns = Counter(map(len, body_rows)).most_common(1)[0][0]
    if n_columns < 2:
        raise InputError(
            f"Expected at least 2 columns, got {n_columns}. Delimit columns with commas, semicolons, tabs or spaces."
        )
    body_rows = [row for row in body_rows if len(row) == n_columns]
    if header is not None:
        first_row = next(iter(nonempty_rows))
        if header and len(nonempty_rows) == 1:
            raise InputError("The file has no data rows.")
        names = _parse_header(rows[first_row], first_row, body_rows) if header else None
        return TableLayout(first_row + header, n_columns, names, [])
    sampled_columns = sorted({*range(n_columns)[:SAMPLE_COLUMNS], *range(n_columns)[-SAMPLE_COLUMNS:]})
    numeric_columns = [
        column for column in sampled_columns if _compute_numeric_margin(row[column] for row in body_rows) > 0
    ]
    is_label_name = isinstance(label, str) and parse_number(label) is None
    requested_names = {str(label).strip().casefold()} if is_label_name else set()

    def is_data_row(row_index: int) -> bool:
        row = rows[row_index]
        if len(row) < n_columns and count_nonempty_cells(row) <= max(n_columns // 2, 1):
            return False
        cells = {column: row[column].strip() for column in sampled_columns if column < len(row) and row[column].strip()}
        later_rows = [later_row for index, later_row in nonempty_rows.items() if index > row_index]
        repeated_columns = {
            column
            for column, cell in cells.items()
            if any(len(later_row) > column and later_row[column].strip() == cell for later_row in later_rows)
        }
        # A header may be numeric (wavelengths, for example) except for the name of the label column.
        unique_cells = {cell.casefold() for column, cell in cells.items() if column not in repeated_columns}
        if unique_cells & {*requested_names, *DEFAULT_LABEL_NAMES} or _is_range_header(list(cells.values())):
            return False
        if margin := _compute_numeric_margin(cells[column] for column in numeric_columns if column in cells):
            return margin > 0
        # Without numeric evidence, only the first full row can be the header, and only if none of its cells repeats.
        follows_header = any(
            count_nonempty_cells(rows[index]) >= max(n_columns - 1, 2) for index in nonempty_rows if index < row_index
        )
        return len(row) >= n_columns and (bool(repeated_columns) or follows_header)

    first_data_row = next(filter(is_data_row, nonempty_rows), None)
    if first_data_row is None:
        raise InputError("The file has no data rows.")
    preamble = {index: row for index, row in nonempty_rows.items() if index < first_data_row}
    header_index = _find_header_row(preamble, body_rows, requested_names)
    notes = [f"skipped row {index + 1} as a title" for index in preamble if index != header_index]
    column_names = None if header_index is None else _parse_header(rows[header_index], header_index, body_rows)
    return TableLayout(first_data_row, n_columns, column_names, notes)


def _find_header_row(preamble: dict[int, Sequence[str]], body_rows: Rows, requested_names: set[str]) -> int | None:
    """Return the index of the fullest row above the data, preferring rows that name the label column."""
    max_cell_count = max(map(count_nonempty_cells, body_rows))
    candidates = [
        index
        for index, row in preamble.items()
        if len(row) >= len(body_rows[0]) - 1 and count_nonempty_cells(row) > max_cell_count / 2
    ]
    matches = [index for index in candidates if requested_names & {cell.strip().casefold() for cell in preamble[index]}]
    return max(matches or candidates, key=lambda index: (count_nonempty_cells(preamble[index]), index), default=None)


def _parse_header(header: Sequence[str], header_index: int, body_rows: Rows) -> list[str]:
    """Return one name per column of `body_rows`."""
    names, n_columns = [cell.strip() for cell in header], len(body_rows[0])
    if len(names) == n_columns - 1:  # R omits the first column's name; other writers end rows with a delimiter.
        names = ["", *names] if any(row[-1].strip() for row in body_rows) else [*names, ""]
    if count_nonempty_cells(names[n_columns:]):
        raise InputError(
            f"The header in row {header_index + 1} has {len(names)} fields, but the data rows have {n_columns}."
        )
    names[0] = names[0].removeprefix("# ")
    return names[:n_columns]


def _compute_numeric_margin(cells: Iterable[str]) -> int:
    """Return the count of numeric cells minus the count of text cells, ignoring missing values."""
    return sum(1 if parse_number(cell) is not None else -1 for cell in cells if not is_missing(cell))


def _is_range_header(cells: list[str]) -> bool:
    """Return whether `cells` are 0, 1, 2, ..., the header that pandas writes for an array."""
    leading_cells = cells[: SAMPLE_COLUMNS - 1]
    return len(leading_cells) > 3 and leading_cells == [str(index) for index in range(len(leading_cells))]
