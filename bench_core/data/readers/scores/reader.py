"""Find the data sets, methods and scores in a table, and exclude everything else."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from bench_core.data.readers.columns.numeric_columns import parse_numeric_columns
from bench_core.data.readers.numbers import format_number, is_missing, parse_number
from bench_core.data.readers.raw_table import RawTable
from bench_core.data.readers.scores import checks
from bench_core.data.readers.scores.names import (
    ColumnRole,
    get_column_role,
    has_summary_word,
    is_abbreviated_size_name,
    is_derived_name,
    is_summary_name,
    normalize_name,
)
from bench_core.plugin_api.errors import InputError

_DEVIATION_PATTERN = re.compile(r"(?<=[\d%])\s*(±|\+/?-|\().*")
_DESCRIPTIVE_ROLES = (ColumnRole.DATASET, ColumnRole.IDENTIFIER, ColumnRole.SIZE, ColumnRole.REPEAT)


class ScoreReader:
    """Reads a table once, in either format, and records each exclusion for `build_notes`."""

    def __init__(self, table: RawTable) -> None:
        self._table = table
        columns = [
            column
            for column in range(table.n_columns)
            if table.get_header_name(column) or not table.is_column_empty(column)
        ]
        self._cells = pd.DataFrame({column: _format_values(table, column) for column in columns}, dtype=object)
        self._roles = {column: get_column_role(table.get_header_name(column)) for column in columns}
        self._summary_names: list[str] = []
        self._descriptive_names: list[str] = []
        self._notes: list[str] = []

    def find_columns(self, *roles: ColumnRole) -> list[int]:
        return [column for column, role in self._roles.items() if role in roles]

    def get_key(self, column: int) -> str:
        return normalize_name(self._table.get_header_name(column))

    def has_names(self, column: int) -> bool:
        """Return whether most values are not numbers; a numeric column may contain the label of a summary row."""
        texts = [text for text in self._cells[column] if not is_missing(text)]
        return 2 * sum(parse_number(_remove_deviation(text)) is None for text in texts) > len(texts)

    def has_integers(self, column: int) -> bool:
        texts = (text for text in self._cells[column] if not re.fullmatch(r"[1-9]\d{0,2}([,.]\d{3})+", text))
        numbers = (parse_number(_remove_deviation(text)) for text in texts)
        return all(number is None or number.is_integer() for number in numbers)

    def build_notes(self) -> list[str]:
        exclusions = {"summaries or comments": self._summary_names, "identifiers or sizes": self._descriptive_names}
        return [
            f"Excluded as {kind}: {', '.join(dict.fromkeys(names))}." for kind, names in exclusions.items() if names
        ] + self._notes

    def read_wide_format(self) -> pd.DataFrame:
        """Read one score column per method."""
        table, first_column = self._table, next(iter(self._roles))
        candidates = self.find_columns(ColumnRole.DATASET, ColumnRole.IDENTIFIER)
        if self.has_names(first_column) or not candidates:
            candidates += [column for column in self._roles if self._is_name_column(column)][:1]
        candidates = [column for column in candidates if self.has_names(column) or self._is_dataset_id(column)]
        dataset_column = self._choose_dataset_column(candidates or self.find_columns(ColumnRole.REPEAT))
        self._drop_summary_rows(dataset_column, [*candidates, first_column])
        score_columns = [column for column in self._roles if column != dataset_column and self._is_method(column)]
        method_names = pd.Index([table.get_column_name(column) for column in score_columns])
        if method_names.has_duplicates:
            duplicate = method_names[method_names.duplicated()][0]
            raise InputError(f"Duplicate method {duplicate!r}. Average its scores, or use the long format.")
        scores = self._parse_scores(score_columns).set_axis(method_names, axis=1)
        names = (
            scores.index.to_series().map(table.format_row) if dataset_column is None else self._cells[dataset_column]
        )
        if names.duplicated().any():
            self._check_averaged_rows(names.to_frame(), [dataset_column, *score_columns])
            if not set(self.find_columns(ColumnRole.REPEAT)) - {dataset_column}:
                duplicate = names[names.duplicated()].iloc[0]
                raise InputError(f"Duplicate data set {duplicate!r}. Average its scores, or use the long format.")
        scores = self._drop_computed_summaries(scores.groupby(names.to_numpy(), sort=False).mean(skipna=False))
        checks.check_score_scales(scores)
        checks.check_last_row(scores, table.format_column(dataset_column or first_column))
        return scores

    def read_long_format(self, method_column: int) -> pd.DataFrame:
        """Pivot (data set, method, score) rows, averaging the rows of each pair."""
        table = self._table
        dataset_column = self._choose_dataset_column(self.find_columns(ColumnRole.DATASET))
        if dataset_column is None:
            raise InputError(
                f"The rows are methods ({table.format_column(method_column)}). "
                "Use one row per data set, or add a dataset column."
            )
        self._drop_summary_rows(dataset_column, [])
        self._check_names(method_column)
        descriptive_columns = {method_column, *self.find_columns(*_DESCRIPTIVE_ROLES)}
        candidates = [column for column in self._roles if column not in descriptive_columns]
        score_columns = (
            self.find_columns(ColumnRole.SCORE)
            or [column for column in candidates if not self.has_names(column) and any(self._cells[column])]
            or candidates
        )
        if len(score_columns) != 1:
            raise InputError(
                f"Expected one score column, got {table.format_columns(score_columns) or 'none'}. "
                "Name exactly one column 'score'."
            )
        values, keys = self._parse_scores(score_columns).iloc[:, 0], self._cells[[dataset_column, method_column]]
        self._check_averaged_rows(keys, [dataset_column, method_column, *score_columns])
        for column in keys:
            checks.check_name_variants(keys[column], table.format_column(column))
        groups = values.groupby([keys[dataset_column], keys[method_column]], sort=False)
        if (groups.size().groupby(level=0).nunique() > 1).any():
            self._notes.append("On some data sets, the methods have different numbers of rows.")
        means = groups.mean(skipna=False).rename_axis([None, None])
        scores = means.unstack().reindex(index=keys[dataset_column].unique(), columns=keys[method_column].unique())
        scores = self._drop_computed_summaries(scores)
        checks.check_last_row(scores, table.format_column(dataset_column))
        return scores

    def _is_name_column(self, column: int) -> bool:
        return self.has_names(column) and self._cells[column].nunique() > len(self._cells) // 2 * bool(column)

    def _is_dataset_id(self, column: int) -> bool:
        return self._roles[column] is ColumnRole.DATASET or self.has_integers(column)

    def _choose_dataset_column(self, candidates: list[int]) -> int | None:
        """Prefer a column named dataset, then names to numbers. Others, such as `set`, may distinguish rows."""
        return min(
            candidates,
            key=lambda column: (
                not self.get_key(column).startswith("dataset"),
                not self.has_names(column),
                self._roles[column] is not ColumnRole.DATASET,
            ),
            default=None,
        )

    def _is_method(self, column: int) -> bool:
        """Return whether a column of a wide table has a method's scores; if not, record the reason."""
        name, role = self._table.get_header_name(column), self._roles[column]
        if is_summary_name(name) or is_derived_name(name, list(self._table.column_names or ())):
            self._summary_names.append(name)
            return False
        if not any(re.search(r"\d", text) for text in self._cells[column]):
            self._summary_names.append(self._table.get_column_name(column))
            return False
        if role is ColumnRole.MEASUREMENT:
            raise checks.build_ambiguous_column_error(name, "its name is not a method's")
        if role not in _DESCRIPTIVE_ROLES:
            if is_abbreviated_size_name(name) and self.has_integers(column) and self._has_fractional_column():
                raise checks.build_ambiguous_column_error(name, "unlike the scores, it has only integers")
            return True
        if not self.has_integers(column):
            reason = "its name is not a method's, but its values are not integers"
            raise checks.build_ambiguous_column_error(self._table.get_column_name(column), reason)
        if role is not ColumnRole.REPEAT:
            self._descriptive_names.append(self._table.get_column_name(column))
        return False

    def _has_fractional_column(self) -> bool:
        return not all(map(self.has_integers, self._roles))

    def _drop_summary_rows(self, dataset_column: int | None, label_columns: Iterable[int]) -> None:
        """Drop the rows that summarize the data sets or the repeats. A label may be beside an empty name."""
        labels = pd.Series("", self._cells.index) if dataset_column is None else self._cells[dataset_column]
        for column in label_columns:
            labels = labels.where(~labels.map(is_missing), self._cells[column])
        # ALL, in capitals, is a leukemia data set.
        self._drop_rows(labels, {name for name in labels if name != "ALL" and _is_summary_label(name)})
        for column in self.find_columns(ColumnRole.REPEAT):
            if not all(map(_is_summary_label, names := set(self._cells[column]))):
                self._drop_rows(self._cells[column], set(filter(_is_summary_label, names)))
            elif len(names) > 1:
                raise InputError(f"Expected repeats in {self._table.format_column(column)}, got only {sorted(names)}.")
        if dataset_column is not None:
            self._check_names(dataset_column)

    def _drop_rows(self, labels: pd.Series, summary_names: set[str]) -> None:
        is_summary = labels.isin(summary_names)
        self._summary_names += list(labels[is_summary])
        self._cells = self._cells[~is_summary]
        if self._cells.empty:
            raise InputError("The file has only summary rows.")

    def _drop_computed_summaries(self, scores: pd.DataFrame) -> pd.DataFrame:
        rows = checks.find_computed_rows(scores)
        columns = checks.find_computed_rows(scores.drop(index=rows).T) if len(scores) > 2 else []
        columns = [name for name in columns if _is_summary_label(name)]
        self._summary_names += rows + columns
        scores = scores.drop(index=rows, columns=columns)
        if names := list(filter(has_summary_word, scores.index)):
            self._notes.append(f"Ranked as data sets, although named like summaries: {', '.join(names)}.")
        return scores

    def _check_names(self, column: int) -> None:
        if (is_empty := self._cells[column] == "").any():
            message = "The name is missing. Name the row or, if it is a summary, delete it."
            raise self._table.build_cell_error(is_empty.idxmax(), column, message)

    def _check_averaged_rows(self, keys: pd.DataFrame, used_columns: list[int | None]) -> None:
        other_columns = [column for column in self._roles if column not in used_columns]
        named_columns = [(self._table.get_header_name(column), self._cells[column]) for column in other_columns]
        checks.check_averaged_rows(keys, named_columns)
        if keys.duplicated().any():
            self._notes.append("Rows with the same data set and method were averaged.")

    def _parse_scores(self, columns: list[int]) -> pd.DataFrame:
        """Parse `columns` as numbers, keeping only the mean of a cell such as `0.91 ± 0.02`."""
        table = self._table
        for column in set(columns) & set(table.text_columns):
            table.text_columns[column] = np.full(table.n_rows, "", dtype=object)
            table.text_columns[column][self._cells.index] = self._cells[column].map(_remove_deviation)
        parse_numeric_columns(table, columns)
        for column in sorted(set(columns) & set(table.text_columns)):
            texts = table.text_columns[column]
            row = next(row for row, text in enumerate(texts) if text and parse_number(text) is None)
            raise table.build_cell_error(row, column, f"Expected a numeric score, got {texts[row]!r}.")
        return pd.DataFrame(table.numeric_values[:, columns]).loc[self._cells.index]


def _is_summary_label(name: str) -> bool:
    return is_summary_name(name, include_extremes=True)


def _remove_deviation(text: str) -> str:
    return _DEVIATION_PATTERN.sub("", text).strip("*")


def _format_values(table: RawTable, column: int) -> list[str]:
    if column in table.text_columns:
        return list(table.text_columns[column])
    return ["" if np.isnan(value) else format_number(value) for value in table.numeric_values[:, column]]
