"""Fit the role and encoding of each column on the training table."""

import re
from dataclasses import dataclass

import numpy as np

from bench_core.data.readers.cells import Quoting
from bench_core.data.readers.columns.column_names import (
    IDENTIFIER_NAME,
    POSSIBLE_IDENTIFIER_NAME,
    TIME_NAME,
    ColumnKey,
    ColumnKeys,
    find_column,
    find_columns,
    has_name,
    split_words,
)
from bench_core.data.readers.columns.dates import is_date_column
from bench_core.data.readers.columns.encoding import CategoryEncoder, ColumnEncoder, DateEncoder
from bench_core.data.readers.columns.features import FeaturePlan
from bench_core.data.readers.columns.identifiers import MAX_CATEGORIES, Certainty, IdentifierDetector, build_doubt_error
from bench_core.data.readers.columns.label_column import choose_label_column
from bench_core.data.readers.columns.labels import LabelEncoder
from bench_core.data.readers.columns.numeric_columns import parse_numeric_columns
from bench_core.data.readers.columns.summary_rows import check_summary_rows
from bench_core.data.readers.columns.time_order import find_time_column
from bench_core.data.readers.numbers import is_missing, parse_number
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

_ROLE_NAME = re.compile("|".join(name.pattern for name in (IDENTIFIER_NAME, POSSIBLE_IDENTIFIER_NAME, TIME_NAME)))


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnPlan:
    """All that is learned from the training table. Columns are indices into that table."""

    label_column: int
    group_column: int | None
    labels: LabelEncoder
    features: FeaturePlan
    time_column: str


@np.errstate(invalid="ignore", over="ignore")  # R stores NA as a signalling NaN.
def fit_column_plan(
    table: RawTable,
    label: ColumnKey | None,
    *,
    drop: ColumnKeys,
    keep: ColumnKeys,
    group: ColumnKey | None,
    infer: bool,
) -> ColumnPlan:
    """Resolve the user's options and, with `infer`, decide the roles of the remaining columns."""
    if infer:
        check_summary_rows(table)
    dropped, kept = find_columns(table, drop, "drop"), find_columns(table, keep, "keep")
    group_column = None if group is None else find_column(table, group, "group")
    if label is not None:
        label_column = find_column(table, label, "label")
    elif infer or table.label_column is not None:
        label_column = choose_label_column(table, dropped, kept)
    else:
        raise InputError("infer=False requires `label`, since the file declares no label column.")
    _check_roles(table, label_column, group_column, dropped, kept)
    labels = LabelEncoder(table, label_column, is_verbatim=not infer)
    is_feature = np.ones(table.n_columns, dtype=bool)
    is_feature[[label_column, *dropped, *([] if group_column is None else [group_column])]] = False
    _assign_column_types(table, is_feature, kept, infer)
    date_columns, time_column = sorted(table.date_columns), ""
    if infer:
        is_inspected = is_feature.copy()
        is_inspected[list(kept)] = False
        suspects = _find_suspects(table)
        date_columns = [
            column
            for column in sorted({*suspects, *table.date_columns} - {label_column, group_column})
            if is_date_column(table, column)
        ]
        is_feature[_find_non_features(table, is_inspected, suspects, date_columns, labels.codes[0])] = False
        time_column = find_time_column(table, date_columns, dropped, labels.codes[0])
    if not is_feature.any():
        raise InputError("; ".join(["No feature columns remain", *table.notes]) + ".")
    encoders: dict[int, ColumnEncoder] = {}
    for column in sorted({*table.list_categorical_columns(), *table.date_columns}):
        if is_feature[column] and column in date_columns:
            encoders[column] = DateEncoder(table, column)
        elif is_feature[column] and not table.is_column_empty(column):
            encoders[column] = CategoryEncoder(table, column, is_verbatim=not infer, is_kept=column in kept)
    return ColumnPlan(
        label_column=label_column,
        group_column=group_column,
        labels=labels,
        features=FeaturePlan(np.flatnonzero(is_feature), encoders, table.is_sparse),
        time_column=time_column,
    )


def _check_roles(table: RawTable, label: int, group: int | None, dropped: set[int], kept: set[int]) -> None:
    if label == group or label in kept:
        option = "group" if label == group else "keep"
        raise InputError(
            f"--{option} names the label, {table.format_column(label)}. Select another label column with --label."
        )
    for option, columns in (("drop", dropped), ("group", {group})):
        if conflicts := sorted(kept & columns):
            raise InputError(f"Both --keep and --{option} name {table.format_columns(conflicts)}.")


def _assign_column_types(table: RawTable, is_feature: np.ndarray, kept: set[int], infer: bool) -> None:
    """Make each undeclared feature column numeric or text."""
    code_columns = _find_quoted_codes(table, is_feature) if infer else set()
    for column in code_columns - set(table.text_columns):
        table.text_columns[column] = table.read_cells(column).expand_texts()
    columns = [column for column in table.text_columns if is_feature[column] and column not in code_columns]
    # An identifier may mix numbers and text.
    identifiers = {column for column in columns if infer and has_name(table, column, IDENTIFIER_NAME)} - kept
    parse_numeric_columns(table, [column for column in columns if column not in identifiers])


def _find_quoted_codes(table: RawTable, is_feature: np.ndarray) -> set[int]:
    """Return the quoted columns of numerals that would lose a distinction as numbers, such as "01" and "1"."""
    if table.source is None or table.source.quoting is not Quoting.SELECTIVE:
        return set()
    columns = set()
    for column in table.source.quoted_columns:
        if column >= table.n_columns or not is_feature[column]:
            continue
        if len(set(table.sample_texts(column, 1_000))) > min(MAX_CATEGORIES, max(table.n_rows // 2, 3)):
            continue
        numbers = [parse_number(text) for text in table.read_cells(column).texts if not is_missing(text)]
        if None in numbers or len(set(numbers)) < len(numbers):
            columns.add(column)
    return columns


def _find_suspects(table: RawTable) -> set[int]:
    """Return the columns whose type, name or position suggests that they are not measurements."""
    named_columns = table.find_dense_columns().tolist() if table.column_names else []
    return {
        *table.find_dense_columns()[:1].tolist(),
        *table.list_categorical_columns(),
        *(column for column in named_columns if _ROLE_NAME.fullmatch(split_words(table.get_header_name(column)))),
    }


def _find_non_features(
    table: RawTable, is_inspected: np.ndarray, suspects: set[int], date_columns: list[int], label_codes: np.ndarray
) -> list[int]:
    """Return the empty, date and identifier columns among `is_inspected`, or raise if any column is doubtful."""
    detector, dense_columns = IdentifierDetector(table, label_codes), table.find_dense_columns()
    values = table.numeric_values[:, dense_columns].toarray() if table.is_sparse else table.numeric_values
    first_row_missing = [] if table.is_sparse else np.flatnonzero(np.isnan(values[0])).tolist()
    empty_columns = [
        column
        for column in sorted({*first_row_missing, *([] if table.is_sparse else table.text_columns)})
        if is_inspected[column] and table.is_column_empty(column)
    ]
    date_columns = [column for column in date_columns if is_inspected[column] and column not in empty_columns]
    candidates = {*suspects, *dense_columns[detector.find_candidates(values)].tolist()}
    findings = {
        column: finding
        for column in sorted(candidates - {*empty_columns, *date_columns})
        if is_inspected[column] and (finding := detector.inspect_column(column))
    }
    if doubts := {column: finding for column, finding in findings.items() if finding.certainty is Certainty.DOUBTFUL}:
        raise build_doubt_error(table, doubts)
    for description, columns in (
        ("empty", [column for column in empty_columns if table.get_header_name(column)]),
        ("identifiers of rows", list(findings)),
        ("dates or times (use one as a feature with --keep)", date_columns),
    ):
        if columns:
            table.notes.append(f"dropped as {description}: {table.format_columns(columns)}")
    return [*empty_columns, *findings, *date_columns]
