"""Define the table that every reader returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bench_core.data.readers.cells import Cells, CellSource, Quoting, build_cells
from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.hierarchy import Hierarchy

MAX_LISTED_ITEMS = 8


def format_row_number(row_index: int) -> str:
    return f"row {row_index + 1}"


@dataclass
class RawTable:
    """The columns of a file, before the label column is selected.

    Attributes
    ----------
    numeric_values : ndarray or scipy.sparse.csr_array of shape (n_rows, n_columns)
        The float64 values of the columns that are not in `text_columns`, whose entries are undefined. NaN is a missing
        value, and an unstored entry is 0.
    text_columns : dict of int to ndarray of str
        The text columns by index, with "" for a missing value.
    column_names : sequence of str or None
        None if the file has no header.
    label_column : int or None
        The index of the label column, if the file declares one.
    nominal_levels : dict of int to sequence of str
        The levels of each column that the file declares as nominal. Its values are indices into them.
    date_columns : set of int
        The columns that the file declares as dates or times. Their values are seconds since 1970.
    has_declared_types : bool
        Whether the format types its columns, as ARFF and Parquet do. A text column is then never parsed as numbers.
    default_label_column : int or None
        The label column by the format's convention, such as the last attribute of an ARFF file.
    hierarchy : Hierarchy or None
        The class hierarchy, if the file declares one.
    format_row : callable
        Maps a row index to its position in the file, for messages.
    notes : list of str
        The parsing decisions to report to the user.
    decimal_separator : str
        The file's decimal separator, or "" if its first rows do not determine it.
    source : CellSource or None
        The unparsed cells of a delimited file or workbook.
    """

    numeric_values: Any
    text_columns: dict[int, np.ndarray] = field(default_factory=dict)
    column_names: Sequence[str] | None = None
    label_column: int | None = None
    nominal_levels: dict[int, Sequence[str]] = field(default_factory=dict)
    date_columns: set[int] = field(default_factory=set)
    has_declared_types: bool = False
    default_label_column: int | None = None
    hierarchy: Hierarchy | None = None
    format_row: Callable[[int], str] = format_row_number
    notes: list[str] = field(default_factory=list)
    decimal_separator: str = ""
    source: CellSource | None = None
    _factorized_columns: dict[int, tuple[np.ndarray, Cells]] = field(default_factory=dict, init=False, repr=False)
    _csc_cache: tuple[Any, Any] = field(default=(None, None), init=False, repr=False)

    @property
    def n_rows(self) -> int:
        return self.numeric_values.shape[0]

    @property
    def n_columns(self) -> int:
        return self.numeric_values.shape[1]

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.numeric_values))

    def is_categorical(self, column: int) -> bool:
        return column in self.text_columns or column in self.nominal_levels

    def list_categorical_columns(self) -> list[int]:
        """Return the text and nominal columns, except the {0,1} flags of a sparse table, whose codes are numbers."""
        is_sparse = self.is_sparse
        nominal_columns = (
            column for column, levels in self.nominal_levels.items() if not is_sparse or tuple(levels) != ("0", "1")
        )
        return sorted({*self.text_columns, *nominal_columns})

    def get_values(self, column: int) -> np.ndarray:
        """Return a column of `numeric_values` as a dense vector."""
        if not self.is_sparse:
            return self.numeric_values[:, column]
        values, (rows, stored_values) = np.zeros(self.n_rows), self._get_stored_entries(column)
        values[rows] = stored_values
        return values

    def _get_stored_entries(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        if self._csc_cache[0] is not self.numeric_values:
            self._csc_cache = self.numeric_values, self.numeric_values.tocsc()
        matrix = self._csc_cache[1]
        entries = slice(*matrix.indptr[column : column + 2])
        return matrix.indices[entries], matrix.data[entries]

    def compute_stored_mask(self, column: int) -> np.ndarray:
        is_stored = np.full(self.n_rows, column in self.text_columns)
        is_stored[self._get_stored_entries(column)[0]] = True
        return is_stored

    def count_stored_entries(self) -> np.ndarray:
        return np.bincount(self.numeric_values.indices, minlength=self.n_columns)

    def find_dense_columns(self) -> np.ndarray:
        """Return the columns that are stored in most rows."""
        if not self.is_sparse:
            return np.arange(self.n_columns)
        return np.flatnonzero(2 * self.count_stored_entries() > self.n_rows)

    def factorize_column(self, column: int) -> Cells:
        """Return the values of `column` as parsed, with numbers in their shortest spelling."""
        if column in self.text_columns:
            texts, cached = self.text_columns[column], self._factorized_columns.get(column)
            if cached is None or cached[0] is not texts:
                quoting = Quoting.DECLARED if self.has_declared_types else Quoting.NONE
                codes, unique_texts = pd.factorize(texts)
                cached = self._factorized_columns[column] = texts, build_cells(codes, unique_texts, quoting)
            return cached[1]
        codes, values = pd.factorize(self.get_values(column))
        if column in self.nominal_levels:
            return build_cells(codes, [self.nominal_levels[column][int(value)] for value in values], Quoting.DECLARED)
        return build_cells(codes, [repr(value + 0.0).removesuffix(".0") for value in values.tolist()], Quoting.NONE)

    def read_cells(self, column: int) -> Cells:
        """Return the values of `column` as the file spells them."""
        if self.source is None:
            return self.factorize_column(column)
        return self.source.read_cells(column, self.factorize_column(column) if column in self.text_columns else None)

    def sample_texts(self, column: int, sample_size: int) -> list[str]:
        """Return about `sample_size` evenly spaced values of `column` that are not missing."""
        cells = self.factorize_column(column)
        codes = cells.codes[cells.codes >= 0]
        return [cells.texts[code] for code in codes[:: 1 + len(codes) // sample_size].tolist()]

    def compute_missing_mask(self, column: int) -> np.ndarray:
        if column in self.text_columns:
            return self.text_columns[column] == ""
        return np.isnan(self.get_values(column))

    def is_column_empty(self, column: int) -> bool:
        if column in self.text_columns:
            return not any(self.text_columns[column])
        return bool(self.compute_missing_mask(column).all())

    def find_last_nonempty_column(self) -> int:
        return next((column for column in reversed(range(self.n_columns)) if not self.is_column_empty(column)), 0)

    def get_header_name(self, column: int) -> str:
        """Return the name of `column` in the header, or "" if it has none."""
        return self.column_names[column] if self.column_names else ""

    def get_column_name(self, column: int) -> str:
        """Return the name of `column` in the header, or else its index as a string."""
        return self.get_header_name(column) or str(column)

    def format_column(self, column: int) -> str:
        return f"column {self.get_header_name(column) or column!r}"

    def format_columns(self, columns: Sequence[int] | np.ndarray) -> str:
        names = [self.format_column(int(column)) for column in columns[:MAX_LISTED_ITEMS]]
        return format_truncated_list(names + [""] * (len(columns) - len(names)))

    def build_cell_error(self, row: int, column: int, message: str) -> InputError:
        return InputError(f"{self.format_row(int(row))}, {self.format_column(int(column))}: {message}")


def format_truncated_list(items: Sequence[str], max_items: int = MAX_LISTED_ITEMS) -> str:
    """Join the first `max_items` items and count the remainder, so that the list fits on one line."""
    return ", ".join(items[:max_items]) + (f" and {len(items) - max_items} more" if len(items) > max_items else "")
