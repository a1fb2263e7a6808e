"""Encode a text, nominal or date column as numeric features. Each encoder is fitted on the training table."""

from typing import Protocol

import numpy as np

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.cells import Cells, Quoting, build_cells
from bench_core.data.readers.columns.dates import is_date_column, read_timestamps
from bench_core.data.readers.columns.spellings import Vocabulary
from bench_core.data.readers.numbers import NA_VALUES
from bench_core.data.readers.raw_table import RawTable, format_truncated_list
from bench_core.plugin_api.errors import InputError


class ColumnEncoder(Protocol):
    feature_names: list[str]

    def encode_column(self, table: RawTable, column: int) -> np.ndarray:
        """Return a matrix with a column for each of `feature_names`."""


def read_categories(table: RawTable, column: int) -> Cells:
    """Return a feature column verbatim. If the file quotes every cell, a quoted NA is still a missing value."""
    cells = table.read_cells(column)
    if Quoting.UNIFORM in cells.quoting and not set(NA_VALUES).isdisjoint(cells.texts):
        return build_cells(cells.codes, ["" if text in NA_VALUES else text for text in cells.texts], Quoting.UNIFORM)
    return cells


class CategoryEncoder:
    """Encodes two categories as one 0/1 feature, and more as one feature each."""

    def __init__(self, table: RawTable, column: int, *, is_verbatim: bool, is_kept: bool) -> None:
        location, name = table.format_column(column), table.get_column_name(column)
        self._vocabulary = Vocabulary(
            location,
            "category",
            is_verbatim=is_verbatim,
            accepts_ambiguity=is_kept,
            hint=" With --keep they are two, and --drop excludes the column.",
        )
        self._vocabulary.add_cells(read_categories(table, column), table.notes)
        categories = sorted((name.text for name in self._vocabulary.names), key=lambda text: (text.casefold(), text))
        self._n_categories = len(categories)
        if len(categories) > 2:
            self.feature_names = [f"{name}={category}" for category in categories]
            table.notes.append(f"one-hot encoded {location}: {format_truncated_list(categories)}")
        else:
            categories, self.feature_names = categories[-1:], [name]
            table.notes.append(f"encoded {location} as 1 for {categories[0]!r} and 0 otherwise")
        self._indices = np.array([self._vocabulary.indices[category] for category in categories])

    def encode_column(self, table: RawTable, column: int) -> np.ndarray:
        check_cell_count(table.n_rows, len(self._indices))
        cells = read_categories(table, column)
        indices = self._vocabulary.add_cells(cells, table.notes)
        if unseen := [repr(cells.texts[code]) for code in np.flatnonzero(indices >= self._n_categories)]:
            table.notes.append(
                f"encoded as all zeros the categories of {table.format_column(column)} that the training file lacks: "
                + format_truncated_list(unseen)
            )
        indicators = (cells.expand(indices, -1)[:, None] == self._indices).astype(np.float64)
        indicators[cells.codes < 0] = np.nan
        return indicators


class DateEncoder:
    """Encodes a date as seconds since 1970, and a time of day as seconds since midnight."""

    def __init__(self, table: RawTable, column: int) -> None:
        timestamps = read_timestamps(table, column)
        self._day_first = timestamps.day_first
        self.feature_names = [table.get_column_name(column)]
        origin = "midnight" if timestamps.is_time_of_day else "1970"
        table.notes.append(f"encoded {table.format_column(column)} as seconds since {origin}")

    def encode_column(self, table: RawTable, column: int) -> np.ndarray:
        is_present = ~table.compute_missing_mask(column)
        if not is_present.any():
            return np.full((table.n_rows, 1), np.nan)
        if not (table.is_categorical(column) or is_date_column(table, column)):
            raise InputError(f"Expected dates in {table.format_column(column)}, got numbers.")
        seconds, *other_readings = read_timestamps(table, column, self._day_first).readings
        if (is_invalid := is_present & np.isnan(seconds)).any():
            raise self._build_error(table, column, is_invalid, "is not a valid date or time")
        if other_readings:
            is_ambiguous = is_present & (seconds != other_readings[0])
            raise self._build_error(table, column, is_ambiguous, "may be day/month or month/day")
        return seconds[:, None]

    @staticmethod
    def _build_error(table: RawTable, column: int, is_invalid: np.ndarray, cause: str) -> InputError:
        row, cells = int(is_invalid.argmax()), table.factorize_column(column)
        message = f"{cells.texts[cells.codes[row]]!r} {cause}. Write the dates as YYYY-MM-DD, or remove --keep."
        return table.build_cell_error(row, column, message)
