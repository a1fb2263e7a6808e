"""Reject a row of totals or means at the end of a table, which would be scored as a sample."""

import numpy as np

from bench_core.data.readers.raw_table import RawTable
from bench_core.data.readers.scores.names import is_summary_name
from bench_core.plugin_api.errors import InputError

MAX_SUMMARY_ROWS = 4
MIN_SUMMARIZED_ROWS = 5
_SAMPLE_COLUMNS = 20


@np.errstate(invalid="ignore", over="ignore")
def check_summary_rows(table: RawTable) -> None:
    """Raise if one of the last rows has the sums of the rows above it, or is named as a summary and has one."""
    if table.source is None:
        return
    columns = [column for column in range(table.n_columns)[:_SAMPLE_COLUMNS] if column not in table.text_columns]
    first_row = max(table.n_rows - MAX_SUMMARY_ROWS, MIN_SUMMARIZED_ROWS)
    for row in range(first_row, table.n_rows):
        name_columns = (texts for column, texts in table.text_columns.items() if column < 2)
        is_named = any(is_summary_name(texts[row]) and texts[row] not in texts[:row] for texts in name_columns)
        n_totals = 0
        for column in columns:
            values, value = table.numeric_values[:row, column], table.numeric_values[row, column]
            values = values[np.isfinite(values)]
            is_total = np.isclose(value, values.sum(), rtol=1e-3) and np.count_nonzero(values) >= MIN_SUMMARIZED_ROWS
            is_mean = is_named and value % 1 > 0 and len(values) and np.isclose(value, values.mean(), atol=0.005)
            n_totals += bool((is_total and value) or is_mean)
            if n_totals >= (1 if is_named else 2):
                raise InputError(f"{table.format_row(row)} has the totals or means of the rows above it. Delete it.")
            if not (is_named or n_totals or np.isnan(value) or column == 0):
                break
