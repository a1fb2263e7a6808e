"""Build the feature matrix of a table from a fitted choice of columns and encoders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np
from scipy import sparse

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.columns.encoding import ColumnEncoder
from bench_core.data.readers.columns.numeric_columns import parse_column
from bench_core.data.readers.raw_table import RawTable

ABSENT = -1
MAX_LISTED_NAMES = 100_000


class FeatureNames(Sequence[str]):
    """The names of the features, computed on access since a sparse table may have millions."""

    def __init__(self, header: Sequence[str] | None, columns: np.ndarray, encoded_names: dict[int, str]) -> None:
        self._header, self._columns, self._encoded_names = header, columns, encoded_names

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return self._get_name(index % len(self), int(self._columns[index]))

    def __iter__(self) -> Iterator[str]:
        return starmap(self._get_name, enumerate(self._columns.tolist()))

    def _get_name(self, index: int, column: int) -> str:
        return self._encoded_names.get(index) or (self._header[column] if self._header else "") or str(column)


@dataclass(frozen=True, eq=False)
class FeaturePlan:
    """The training table's feature `columns`, in ascending order. Those without an encoder are numbers."""

    columns: np.ndarray
    encoders: dict[int, ColumnEncoder]
    is_sparse: bool

    @cached_property
    def _source_columns(self) -> np.ndarray:
        """The training column of each feature."""
        widths = np.ones(len(self.columns), np.int64)
        widths[np.searchsorted(self.columns, list(self.encoders))] = [
            len(encoder.feature_names) for encoder in self.encoders.values()
        ]
        return np.repeat(self.columns, widths)

    def _get_first_feature(self, column: int) -> int:
        return int(np.searchsorted(self._source_columns, column))

    def build_names(self, table: RawTable) -> Sequence[str]:
        encoded_names = {
            index: name
            for column, encoder in self.encoders.items()
            for index, name in enumerate(encoder.feature_names, self._get_first_feature(column))
        }
        names = FeatureNames(table.column_names, self._source_columns, encoded_names)
        return names if self.is_sparse and len(names) > MAX_LISTED_NAMES else list(names)

    def build_matrix(self, table: RawTable, column_map: np.ndarray) -> Any:
        """Return the features of `table`, whose column `column_map[c]` is the training table's column c, or ABSENT."""
        sources = column_map[self._source_columns]
        if not self.is_sparse:
            check_cell_count(table.n_rows, len(sources))
        blocks = {
            self._get_first_feature(column): encoder.encode_column(table, int(column_map[column]))
            for column, encoder in self.encoders.items()
            if column_map[column] != ABSENT
        }
        for index in np.flatnonzero(np.isin(sources, table.list_categorical_columns())).tolist():
            if self._source_columns[index] not in self.encoders:
                context = "a column that is numeric in the training file"
                blocks[index] = parse_column(table, int(sources[index]), context)[:, None]
        X: Any = (_gather_sparse if table.is_sparse else _gather_dense)(table, sources, blocks)
        _check_finite(table, X, sources)
        if self.is_sparse == table.is_sparse:
            return X
        return _store_all_entries(X) if self.is_sparse else X.toarray()


def _gather_dense(table: RawTable, sources: np.ndarray, blocks: dict[int, np.ndarray]) -> np.ndarray:
    if not blocks and (np.diff(sources) == 1).all():
        return table.numeric_values[:, sources[0] : sources[-1] + 1]  # A slice avoids a copy.
    X = table.numeric_values[:, sources]
    for index, block in blocks.items():
        X[:, index : index + block.shape[1]] = block
    return X


def _gather_sparse(table: RawTable, sources: np.ndarray, blocks: dict[int, np.ndarray]) -> sparse.csr_array:
    """Keep every stored entry. An encoded value is stored if its source is, or if it is not zero."""
    values, is_copied = table.numeric_values, sources != ABSENT
    entries = []
    for index, block in blocks.items():
        is_copied[index : index + block.shape[1]] = False
        rows, offsets = np.nonzero((block != 0) | table.compute_stored_mask(int(sources[index]))[:, None])
        entries.append((block[rows, offsets], rows, index + offsets))
    targets = np.full(table.n_columns, ABSENT, np.int32)
    targets[sources[is_copied]] = np.flatnonzero(is_copied)
    columns = targets[values.indices]
    rows, is_used = np.repeat(np.arange(table.n_rows, dtype=np.int32), np.diff(values.indptr)), columns != ABSENT
    entries.append((values.data[is_used], rows[is_used], columns[is_used]))
    data, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    coordinates = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return sparse.csr_array((data, coordinates), shape=(table.n_rows, len(sources)))


def _store_all_entries(X: np.ndarray) -> sparse.csr_array:
    matrix = sparse.csr_array(np.ones(X.shape))
    matrix.data = X.flatten()
    return matrix


def _check_finite(table: RawTable, X: Any, sources: np.ndarray) -> None:
    if not np.isinf(X.data if table.is_sparse else X).any():
        return
    entries = sparse.coo_array(X)
    entry = np.isinf(entries.data).argmax()
    message = f"Expected a finite number, got {entries.data[entry]}."
    raise table.build_cell_error(entries.row[entry], sources[entries.col[entry]], message)
