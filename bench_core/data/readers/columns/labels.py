"""Convert the label column and the group column to arrays."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bench_core.data.readers.cells import Cells, Quoting, build_cells
from bench_core.data.readers.columns.spellings import Spelling, Vocabulary
from bench_core.data.readers.numbers import BOOLEAN_VALUES, NA_VALUES, is_canonical_integer, parse_exact_number
from bench_core.data.readers.raw_table import RawTable, format_truncated_list
from bench_core.data.validation import check_discrete_target
from bench_core.plugin_api.errors import InputError

MAX_EXACT_INTEGER = 2**53


class LabelEncoder:
    """Collects the classes of the training table, then those of the test table. `codes` has an array for each."""

    def __init__(self, table: RawTable, column: int, *, is_verbatim: bool) -> None:
        self._vocabulary = Vocabulary(table.format_column(column), "class", is_verbatim=is_verbatim)
        self._has_text_nodes = table.hierarchy is not None and isinstance(table.hierarchy.nodes[0], str)
        cells = _read_labels(table, column)
        spellings = list(map(Spelling, cells.texts, cells.quoting, strict=True))
        classes, class_codes = np.unique(self._convert_names(spellings), return_inverse=True)
        row_counts = np.bincount(class_codes, cells.count_rows()).astype(np.int64)
        check_discrete_target(classes, row_counts, table.format_column(column), "Select the label column with --label.")
        self.codes = [self._vocabulary.add_cells(cells, table.notes)[cells.codes]]
        self.n_training_classes = len(self._vocabulary.names)

    def add_test_labels(self, table: RawTable, column: int) -> None:
        cells = _read_labels(table, column)
        indices = self._vocabulary.add_cells(cells, table.notes)
        names = [repr(name.text) for name in self._vocabulary.names]
        new_classes = format_truncated_list(names[self.n_training_classes :])
        if indices.min() >= self.n_training_classes:
            raise InputError(
                f"None of the classes in {table.format_column(column)} ({new_classes}) occurs in the training file "
                f"({format_truncated_list(names[: self.n_training_classes])})."
            )
        if new_classes:
            table.notes.append(f"kept classes that the training file lacks: {new_classes}")
        self.codes.append(indices[cells.codes])

    def build_classes(self) -> np.ndarray:
        """Return the classes as integers, floats or strings; those of the training table come first."""
        classes = self._convert_names(self._vocabulary.names)
        is_lossless = len(np.unique(classes)) == len(classes)
        return classes if is_lossless else np.array([name.text for name in self._vocabulary.names])

    def build_labels(self) -> np.ndarray:
        return self.build_classes()[np.concatenate(self.codes)]

    def get_classes_by_spelling(self) -> dict[Spelling, Hashable]:
        classes, names = self.build_classes().tolist(), self._vocabulary.names
        return {
            Spelling(text, names[index].quoting): classes[index] for text, index in self._vocabulary.indices.items()
        }

    def _convert_names(self, names: Sequence[Spelling]) -> np.ndarray:
        """Return numbers, unless a name is not a number or the file asserts its spelling."""
        texts = [name.text for name in names]
        is_verbatim = any(name.quoting >= Quoting.SELECTIVE and not is_canonical_integer(name.text) for name in names)
        numbers: list[Any] = [BOOLEAN_VALUES.get(text.lower()) for text in texts]
        if None in numbers:
            numbers = list(map(parse_exact_number, texts))
        if self._has_text_nodes or is_verbatim or None in numbers:
            return np.array(texts)
        is_integer = all(isinstance(number, int) for number in numbers)
        if is_integer and max(map(abs, numbers)) >= 2**63:
            return np.array(texts)
        return np.array(numbers, dtype=np.int64 if is_integer else np.float64)


def _read_labels(table: RawTable, column: int) -> Cells:
    cells = table.read_cells(column)
    is_marker = [text in NA_VALUES for text in cells.texts]
    is_numeric = column not in table.text_columns and column not in table.nominal_levels
    if is_numeric:
        # In a file that quotes numbers too, a quoted NA among them is a missing value.
        texts = [
            "" if (marker and quoting < Quoting.SELECTIVE) or text.lower().lstrip("+-") in ("inf", "infinity") else text
            for text, quoting, marker in zip(cells.texts, cells.quoting, is_marker, strict=True)
        ]
        cells = build_cells(cells.codes, texts, Quoting.NONE) if "" in texts else cells
    hint = "Label or delete these rows, or select another column with --label."
    is_delimited = table.source is not None and not table.source.is_workbook
    _check_complete(table, column, cells, "label", hint + " A class named NA needs double quotes." * is_delimited)
    if table.source and any(is_marker):
        table.notes.append(f"read the quoted label {cells.texts[is_marker.index(True)]!r} as a class, not as missing")
    return cells


def _check_complete(table: RawTable, column: int, cells: Cells, noun: str, hint: str) -> None:
    if (is_missing := cells.codes < 0).any():
        message = f"The {noun} is missing ({is_missing.sum()} of {table.n_rows} rows). {hint}"
        raise table.build_cell_error(int(is_missing.argmax()), column, message)


def read_groups(table: RawTable, column: int) -> np.ndarray:
    """Return the verbatim text of each row's group."""
    cells = table.read_cells(column)
    if table.source and table.source.quoting is Quoting.UNIFORM:
        cells = build_cells(cells.codes, ["" if text in NA_VALUES else text for text in cells.texts], Quoting.NONE)
    _check_complete(table, column, cells, "group", "Give each row a group, or delete these rows.")
    if table.source is None and column not in table.text_columns:
        values = table.get_values(column)
        if (is_inexact := np.abs(values) >= MAX_EXACT_INTEGER).any():
            message = f"The group {values[is_inexact][0]:.0f} is too long to be exact as a number. Store it as text."
            raise table.build_cell_error(int(is_inexact.argmax()), column, message)
    return np.array(cells.texts)[cells.codes]


def convert_groups(texts: np.ndarray) -> np.ndarray:
    """Return the groups as integers if that preserves every spelling."""
    return texts.astype(np.int64) if all(map(is_canonical_integer, pd.unique(texts))) else texts
