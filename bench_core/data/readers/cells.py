"""Recover the spelling and quoting of cells, which parsing a column as numbers discards."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.data.readers.numbers import NA_VALUES, is_canonical_integer, parse_number

# The missing-value markers that are categories when quoted.
_QUOTABLE_MARKERS = frozenset(NA_VALUES) - {"", "?"}


class Quoting(IntEnum):
    """How strongly a file asserts that a spelling is exact."""

    NONE = 0
    UNIFORM = 1  # The file stores numbers in the same way, so the text may also be a number.
    SELECTIVE = 2
    DECLARED = 3


class QuotedText(str):
    """A cell that was enclosed in double quotes."""

    __slots__ = ()


class Cells(NamedTuple):
    """A factorized column: `codes` index the distinct `texts` and their `quoting`, and -1 is a missing value."""

    codes: np.ndarray
    texts: list[str]
    quoting: list[Quoting]

    def count_rows(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def expand(self, values: Sequence[float] | np.ndarray, missing_value: float = np.nan) -> np.ndarray:
        """Return the element of `values` for each row's text."""
        return np.append(values, missing_value)[self.codes]

    def expand_texts(self) -> np.ndarray:
        return np.array([*self.texts, ""], dtype=object)[self.codes]


def build_cells(codes: np.ndarray, texts: Sequence[str], quoting: Quoting) -> Cells:
    """Build `Cells` from `codes` into `texts`, which may be repeated, or "" for a missing value."""
    text_codes, unique_texts = pd.factorize(np.array([text or None for text in texts] + [None], dtype=object))
    return Cells(text_codes[codes], unique_texts.tolist(), [quoting] * len(unique_texts))


@dataclass
class CellSource:
    """The unparsed rows of a delimited file or workbook. Iterating them is slow, so it is done only if necessary.

    Attributes
    ----------
    iter_rows : callable
        Yields the rows of the table, with a `QuotedText` for each quoted cell.
    quoting : Quoting
        The meaning of quotes in this file: NONE if its data rows have none.
    quoted_columns : set of int
        The columns that are quoted throughout the first rows.
    known_cells : dict of int to Cells
        The columns whose spellings were recorded during parsing.
    content : bytes
        The file's text, which is searched for quoted missing-value markers.
    is_workbook : bool
        A workbook has one spelling for each number, so any other spelling is a text cell.
    """

    iter_rows: Callable[[], Iterable[Sequence[str]]]
    quoting: Quoting = Quoting.NONE
    quoted_columns: set[int] = field(default_factory=set)
    known_cells: dict[int, Cells] = field(default_factory=dict)
    content: bytes = b""
    is_workbook: bool = False
    _raw_columns: dict[int, list[str]] = field(default_factory=dict)

    def select_rows(self, is_selected: np.ndarray) -> None:
        iter_all_rows = self.iter_rows
        self.iter_rows = lambda: compress(iter_all_rows(), is_selected.tolist())
        for column, cells in self.known_cells.items():
            codes, texts = pd.factorize(cells.expand_texts()[is_selected])
            self.known_cells[column] = build_cells(codes, texts, Quoting.NONE)

    def read_cells(self, column: int, parsed_cells: Cells | None) -> Cells:
        """Return `column` verbatim. `parsed_cells` are its texts without quoting, or None if it was read as numbers."""
        cells = self.known_cells.get(column, parsed_cells)
        if cells is None or self._depends_on_quotes(cells):
            cells = self._reread_cells(column)
        elif column in self.quoted_columns:
            cells = cells._replace(quoting=[self.quoting] * len(cells.texts))
        if self.is_workbook:
            quoting = [Quoting.NONE if parse_number(text) is None else Quoting.UNIFORM for text in cells.texts]
            return cells._replace(quoting=quoting)
        return cells

    @cached_property
    def _has_quoted_marker(self) -> bool:
        return any(f'"{marker}"'.encode() in self.content for marker in _QUOTABLE_MARKERS)

    def _depends_on_quotes(self, cells: Cells) -> bool:
        if self.quoting is Quoting.NONE:
            return False
        return (
            len({text.casefold() for text in cells.texts}) < len(cells.texts)
            or any(not is_canonical_integer(text) and parse_number(text) is not None for text in cells.texts[:1_000])
            or (cells.codes.min() < 0 and self._has_quoted_marker)
        )

    def _reread_cells(self, column: int) -> Cells:
        if column not in self._raw_columns:
            # One pass serves all the columns that are likely to follow.
            columns = {column, *(self.quoted_columns if self.quoting is Quoting.SELECTIVE else ())}
            raw_columns: dict[int, list[str]] = {index: [] for index in columns - set(self._raw_columns)}
            for row in self.iter_rows():
                for index, raw_cells in raw_columns.items():
                    raw_cells.append(row[index] if index < len(row) else "")
            self._raw_columns |= raw_columns
        raw_cells = self._raw_columns[column]
        quoted_texts = {cell.strip() for cell in raw_cells if isinstance(cell, QuotedText)}
        texts = np.array([_normalize_cell(cell) for cell in raw_cells], dtype=object)
        codes, unique_texts = pd.factorize(texts)
        cells = build_cells(codes, unique_texts, Quoting.NONE)
        return cells._replace(quoting=[self.quoting if text in quoted_texts else Quoting.NONE for text in cells.texts])


def _normalize_cell(cell: str) -> str:
    text = cell.strip()
    is_category = isinstance(cell, QuotedText) and text in _QUOTABLE_MARKERS
    return text if is_category or text not in NA_VALUES else ""


def detect_quoting(rows: Iterable[Sequence[str]], delimiter: str) -> tuple[Quoting, set[int]]:
    """Return the meaning of quotes in a file that has some, and the columns that are quoted in all of `rows`."""
    quoted_columns, unquoted_columns = set(), set()
    for row in rows:
        for column, cell in enumerate(row):
            if not isinstance(cell, QuotedText):
                if cell.strip() not in NA_VALUES and not cell.startswith("#"):
                    unquoted_columns.add(column)
            elif cell and delimiter not in cell:  # A cell that contains the delimiter has to be quoted.
                quoted_columns.add(column)
    is_uniform = bool(quoted_columns) and not unquoted_columns
    return Quoting.UNIFORM if is_uniform else Quoting.SELECTIVE, quoted_columns - unquoted_columns
