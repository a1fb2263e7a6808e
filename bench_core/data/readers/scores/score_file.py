"""Read a table of scores, in wide or long format, for `featbench rank`. docs/data.md lists the rules."""

from pathlib import Path

import numpy as np
import pandas as pd

from bench_core.data.readers.formats.dispatch import prefix_errors, read_table
from bench_core.data.readers.raw_table import RawTable
from bench_core.data.readers.scores.names import ColumnRole
from bench_core.data.readers.scores.reader import ScoreReader
from bench_core.plugin_api.errors import InputError

MAX_METHODS = 300


def read_scores(path: Path, encoding: str | None = None) -> tuple[pd.DataFrame, list[str]]:
    """Return the scores (a row per data set with no missing score, a column per method) and the parsing notes."""
    with prefix_errors(path):
        scores, notes = _extract_scores(read_table(path, as_text=True, encoding=encoding))
        if not 2 <= scores.shape[1] <= MAX_METHODS:
            raise InputError(f"Expected 2 to {MAX_METHODS} methods, got {scores.shape[1]}.")
        complete_scores = scores.dropna()
        if complete_scores.empty:
            raise InputError("No data set has a score for every method.")
        if len(infinite_cells := np.argwhere(np.isinf(complete_scores))):
            row, column = infinite_cells[0]
            raise InputError(
                f"Expected a finite score for method {complete_scores.columns[column]!r} "
                f"on data set {complete_scores.index[row]!r}, got {complete_scores.iat[row, column]}."
            )
    if len(complete_scores) < len(scores):
        notes.append(f"Excluded data sets with a missing score: {', '.join(scores.index[scores.isna().any(axis=1)])}.")
    return complete_scores, notes


def _extract_scores(table: RawTable) -> tuple[pd.DataFrame, list[str]]:
    """Detect the wide or long format, and return a row per data set, a column per method, and the notes."""
    if table.column_names is None:
        raise InputError("Expected a header with the method names, or with the columns dataset, method and score.")
    reader = ScoreReader(table)
    method_columns = [
        column
        for column in reader.find_columns(ColumnRole.METHOD)
        if reader.has_names(column) or (reader.has_integers(column) and reader.find_columns(ColumnRole.SCORE))
    ]
    if method_columns:
        method_column = min(method_columns, key=lambda column: reader.get_key(column) == "classifier")
        scores = reader.read_long_format(method_column)
    else:
        scores = reader.read_wide_format()
    return scores, reader.build_notes()
