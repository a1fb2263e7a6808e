"""Find the columns that identify rows, or may do so."""

import math
import re
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench_core.data.readers.cells import Cells
from bench_core.data.readers.columns.column_names import (
    IDENTIFIER_NAME,
    MEASUREMENT_NAME,
    POSSIBLE_IDENTIFIER_NAME,
    REMARKS_NAME,
    TIME_NAME,
    has_name,
)
from bench_core.data.readers.columns.row_order import compute_log_orderings, count_runs, is_clustered
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

MAX_CATEGORIES = 100
# In fewer rows, order and distinctness are no evidence.
MIN_ROWS = 10
# In a table with more columns, only those at either end are suspected for their name, since the rest may be words.
MAX_NAMED_COLUMNS = 50
DISTINCT_FRACTION = 0.9
_SAMPLE_ROWS = 33
_GAS_NAME = re.compile(r"(no ?[2x]|so2|o3|co|co2|nh3)( .*)?")


class Certainty(Enum):
    CERTAIN = auto()
    DOUBTFUL = auto()


class Finding(NamedTuple):
    certainty: Certainty
    reason: str = ""
    has_groups: bool = False


_IDENTIFIER = Finding(Certainty.CERTAIN)


def is_free_text(cells: Cells) -> bool:
    """Return whether the texts are phrases that rarely repeat."""
    word_counts = [len(text.split()) for text in cells.texts[:1_000]]
    return bool(2 * len(cells.texts) > (cells.codes >= 0).sum() and np.mean(word_counts) >= 3)


def build_doubt_error(table: RawTable, findings: dict[int, Finding]) -> InputError:
    """Return one error that names all the doubtful columns."""
    descriptions = [f"{table.format_column(column)} ({finding.reason})" for column, finding in sorted(findings.items())]
    has_groups = any(finding.has_groups for finding in findings.values())
    return InputError(
        f"Cannot tell whether these are features: {', '.join(descriptions)}. For each, pass --drop COLUMN to exclude "
        "it, or --keep COLUMN to use it as a feature"
        + (", or --group COLUMN to keep the rows of each value in one fold." if has_groups else ".")
    )


class IdentifierDetector:
    """Inspects the columns of a table whose rows have the classes `label_codes`."""

    def __init__(self, table: RawTable, label_codes: np.ndarray) -> None:
        self._table, self._label_codes = table, label_codes

    @staticmethod
    def find_candidates(values: np.ndarray) -> np.ndarray:
        """Return a mask of the columns of `values` whose sampled rows are nearly sorted, or could be row numbers."""
        n_rows = len(values)
        if n_rows < MIN_ROWS:
            return np.zeros(values.shape[1], dtype=bool)
        sample = values[np.unique(np.linspace(0, n_rows - 1, _SAMPLE_ROWS).astype(np.int64))]
        steps = np.diff(sample, axis=0)
        rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        is_candidate = 4 * np.minimum(rises, falls) < np.maximum(rises, falls)
        integer_columns = np.flatnonzero(
            ((sample == np.floor(sample)) & (sample >= 0) & (sample <= n_rows)).all(axis=0)
        )
        is_distinct = (np.diff(np.sort(sample[:, integer_columns], axis=0), axis=0) > 0).all(axis=0)
        is_candidate[integer_columns[is_distinct]] = True
        return is_candidate

    def inspect_column(self, column: int) -> Finding | None:
        if self._table.is_categorical(column):
            return self._inspect_categories(column, self._table.factorize_column(column))
        return self._inspect_numbers(column)

    def _inspect_numbers(self, column: int) -> Finding | None:
        table = self._table
        values = table.get_values(column)
        values = values[~np.isnan(values)]
        has_fractions = (values != np.floor(values)).any()
        if has_fractions and not has_name(table, column, TIME_NAME):
            return None
        counts = np.bincount(pd.factorize(values)[0])
        if len(counts) < 2:
            return None
        is_distinct = len(counts) > DISTINCT_FRACTION * len(values)
        if has_fractions:
            is_clock = is_distinct and self._is_sorted(values, counts)
            return Finding(Certainty.DOUBTFUL, "sorted times") if is_clock else None
        is_range = len(counts) == table.n_rows == np.ptp(values) + 1 and values.min() in (0, 1)
        is_counter = is_range and (np.diff(values) == 1).all()
        has_possible_name = self._has_possible_name(column)
        if is_distinct and self._has_certain_name(column):
            return _IDENTIFIER
        if is_counter and (has_possible_name or table.n_rows >= MIN_ROWS):
            is_measurement = has_name(table, column, MEASUREMENT_NAME)
            return Finding(Certainty.DOUBTFUL, "sorted integers") if is_measurement else _IDENTIFIER
        if self._is_sorted(values, counts):
            return Finding(Certainty.DOUBTFUL, "sorted integers", not is_distinct)
        if is_range and table.n_rows >= MIN_ROWS:
            return Finding(Certainty.DOUBTFUL, "shuffled row numbers")
        if has_possible_name and not self._is_count(column, values, counts):
            return Finding(Certainty.DOUBTFUL, "named like an identifier", not is_distinct)
        if is_distinct and column == 0 and not table.get_header_name(column) and len(values) >= MIN_ROWS:
            table.notes.append(
                f"using {table.format_column(column)} as a feature, but it may identify rows (exclude it with --drop)"
            )
        return None

    def _inspect_categories(self, column: int, cells: Cells) -> Finding | None:
        table, n_categories, counts = self._table, len(cells.texts), cells.count_rows()
        n_present, is_declared = int(counts.sum()), column in table.nominal_levels
        has_possible_name = self._has_possible_name(column)
        is_distinct = n_categories > max(DISTINCT_FRACTION * n_present, table.n_rows / 2)
        if is_distinct and (n_present >= MIN_ROWS // 2 or has_possible_name):
            return _IDENTIFIER
        if has_name(table, column, REMARKS_NAME) and not table.is_sparse:
            return Finding(Certainty.DOUBTFUL, "remarks")
        if not is_declared and n_present >= MIN_ROWS // 2 and is_free_text(cells):
            return Finding(Certainty.DOUBTFUL, "free text")
        if n_categories > min(MAX_CATEGORIES, max(table.n_rows // 2, MIN_ROWS)):
            return Finding(Certainty.DOUBTFUL, f"{n_categories:,} categories", True)
        if n_categories < 2 or sorted(cells.texts) == ["0", "1"]:
            return None
        are_codes = all(re.search(r"\d", text) for text in cells.texts)
        codes = cells.codes[cells.codes >= 0]
        are_names = not is_declared and (n_categories > MIN_ROWS or (n_categories > 2 and is_clustered(codes)))
        if has_possible_name and (are_codes or are_names or has_name(table, column, IDENTIFIER_NAME)):
            return Finding(Certainty.DOUBTFUL, "named like an identifier", True)
        # Undeclared codes are numbered in order of appearance, so they are sorted if each forms one run.
        if are_codes and not is_declared and count_runs(codes) == n_categories and self._is_sorted(codes, counts):
            return Finding(Certainty.DOUBTFUL, "sorted codes", True)
        return None

    def _has_certain_name(self, column: int) -> bool:
        table = self._table
        # pandas and R leave the header of the index empty.
        is_unnamed_index = column == 0 and not table.get_header_name(0) and bool(table.get_header_name(1))
        return (is_unnamed_index and table.source is not None) or has_name(table, column, IDENTIFIER_NAME)

    def _has_possible_name(self, column: int) -> bool:
        table = self._table
        if table.get_header_name(column) == "NO" and any(
            has_name(table, other, _GAS_NAME) for other in range(table.n_columns)[max(column - 20, 0) : column + 20]
        ):
            return False
        return self._has_certain_name(column) or has_name(table, column, POSSIBLE_IDENTIFIER_NAME)

    def _is_count(self, column: int, values: np.ndarray, counts: np.ndarray) -> bool:
        """Return whether the integers are more like a flag or the count of a word than like identifiers."""
        n_columns = self._table.n_columns
        if values.min() == 0 and (values.max() == 1 or counts.max() >= max(3 * counts.min(), len(values) / 4)):
            return True
        if n_columns <= MAX_NAMED_COLUMNS or not 3 <= column < n_columns - 4:
            return False
        neighbours = np.array([self._table.get_values(other) for other in (column - 2, column + 2)])
        return bool((neighbours == np.floor(neighbours)).all()) and (
            2 * count_runs(values) > len(values) or 2 * counts.max() > len(values)
        )

    def _is_sorted(self, values: np.ndarray, counts: np.ndarray) -> bool:
        """Return whether `values` are sorted beyond chance, and either distinct or able to reveal the label."""
        if len(values) < MIN_ROWS or 2 * counts.max() > len(values):
            return False
        steps = np.diff(values)
        n_exceptions, n_steps = sorted([int((steps > 0).sum()), int((steps < 0).sum())])
        # Each column and each exception is another opportunity for a chance order.
        log_opportunities = math.log(1_000 * self._table.n_columns) + n_exceptions * math.log(len(values))
        if 10 * n_exceptions > n_steps or compute_log_orderings(values) < log_opportunities:
            return False
        if len(counts) > DISTINCT_FRACTION * len(values):
            return True
        has_more_values = len(counts) > self._label_codes.max() + 1
        return self._is_label_clustered and has_more_values and n_steps < 1.5 * len(counts)

    @cached_property
    def _is_label_clustered(self) -> bool:
        return is_clustered(self._label_codes)
