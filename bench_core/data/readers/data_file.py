"""Read a user's file as a data set. docs/data.md lists the rules."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from bench_core.data.limits import MAX_CELLS
from bench_core.data.readers.columns.alignment import align_columns
from bench_core.data.readers.columns.column_plan import ColumnPlan, fit_column_plan
from bench_core.data.readers.columns.labels import LabelEncoder, convert_groups, read_groups
from bench_core.data.readers.columns.summary_rows import check_summary_rows
from bench_core.data.readers.formats.delimited import parse_delimited, split_cells
from bench_core.data.readers.formats.dispatch import prefix_errors, read_as_utf8, read_table
from bench_core.data.readers.hierarchy import (
    are_paths,
    build_hierarchy_from_edges,
    build_hierarchy_from_paths,
    merge_hierarchies,
)
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.data_declarations import Data
from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.hierarchy import Hierarchy

UNSTORED_CHOICES = ("absent", "zero")
DELIMITERS_BY_FORMAT = {"csv": ",", "tsv": "\t", "whitespace": " "}


def read_data(
    path: str | PathLike[str],
    label: str | int | None = None,
    *,
    tree: str | PathLike[str] | None = None,
    drop: str | int | Sequence[str | int] | None = (),
    samples_in_columns: bool = False,
    keep: str | int | Sequence[str | int] | None = (),
    group: str | int | None = None,
    test: str | PathLike[str] | None = None,
    encoding: str | None = None,
    unstored: str = "absent",
    format: str | None = None,
    header: bool | None = None,
    infer: bool = True,
) -> Data:
    """Read a classification data set from a file.

    Text columns are encoded as 0/1 features. Empty columns, dates and certain row identifiers are dropped, and a
    doubtful column raises an error.

    Parameters
    ----------
    path : str or path-like
        A file in one of the formats of docs/formats.md.
    label : str or int, optional
        The label column, as a case-insensitive name or a zero-based index (-1 is the last). In a MAT, npz or RData
        file it may also name a variable. The default is the label that the file declares, else a column named
        label, class, target or y, else the last nonempty column.
    tree : str or path-like, optional
        A delimited file of child,parent rows that defines the class hierarchy. By default the hierarchy comes from
        the data file, or from labels that are paths such as ``a/b/c``.
    drop : str, int or sequence of them, default=()
        The name or zero-based index of each column to exclude from the features.
    samples_in_columns : bool, default=False
        Whether the file has one row per feature, as gene expression tables do. The column options then refer to
        rows. Ignored for ARFF and libsvm files.
    keep : str, int or sequence of them, default=()
        The columns that are features, even if they look like identifiers or dates.
    group : str or int, optional
        The column that names each row's patient, recording or other source. It is not a feature.
    test : str or path-like, optional
        A file of test rows, read with the same options. Every decision is taken from `path` alone.
    encoding : str, optional
        The text encoding. By default it is detected.
    unstored : {"absent", "zero"}, default="absent"
        With "absent" a sparse file gives a sparse matrix, and with "zero" a dense one.
    format : str, optional
        The file format. By default it follows from the suffix or the content.
    header : bool, optional
        Whether the first row of a delimited file or workbook names the columns. By default it is detected.
    infer : bool, default=True
        If False, every column except `label`, `group` and `drop` is a feature, no spellings are merged, and no
        hierarchy or time order is derived from the values. `format` then also states the delimiter: "csv" for commas,
        "tsv" or "whitespace".

    Returns
    -------
    Data
        `X` is a float64 array or `csr_array` of shape (n_rows, n_features), with NaN for missing values. The rows of
        the test file follow those of `path`, and `test` is their mask. `notes` lists the parsing decisions.

    Raises
    ------
    InputError
        If a file is unreadable, malformed, ambiguous or too large, or if an option matches no column. The message
        starts with the path of that file.

    Examples
    --------
    >>> data = read_data("patients.csv", label="diagnosis", drop=["ward"])  # doctest: +SKIP
    >>> data.feature_names  # doctest: +SKIP
    ['age', 'weight']
    """
    if unstored not in UNSTORED_CHOICES:
        raise InputError(f"unstored must be 'absent' or 'zero', got {unstored!r}.")

    def read_file(file: str | PathLike[str]) -> RawTable:
        if infer or format not in DELIMITERS_BY_FORMAT:
            return read_table(Path(file), label, samples_in_columns, encoding=encoding, format=format, header=header)
        content, delimiter = read_as_utf8(Path(file), encoding), DELIMITERS_BY_FORMAT[format]
        return parse_delimited(content, label, samples_in_columns, header=header, delimiter=delimiter)

    with prefix_errors(path):
        table = read_file(path)
        plan = fit_column_plan(table, label, drop=drop, keep=keep, group=group, infer=infer)
        X, groups = _apply_plan(plan, table, np.arange(table.n_columns))
        hierarchy = table.hierarchy
        if hierarchy is not None and not tree:
            hierarchy.get_indices(plan.labels.build_classes())  # Raises if a class is not a node.
    if test is not None:
        with prefix_errors(test):
            test_table = read_file(test)
            if infer:
                check_summary_rows(test_table)
            X, groups = _append_test_rows(plan, table, test_table, X, groups)
            if hierarchy is not None and test_table.hierarchy is not None:
                hierarchy = merge_hierarchies(hierarchy, test_table.hierarchy)
        table.notes += [f"in {Path(test).name}, {note}" for note in test_table.notes]
    with prefix_errors(tree or test or path):
        if tree:
            rows = split_cells(read_as_utf8(Path(tree)))
            hierarchy = build_hierarchy_from_edges(rows, plan.labels.get_classes_by_spelling())
        elif hierarchy is None and infer:
            hierarchy = _infer_hierarchy(plan.labels, table.notes)
        if hierarchy is not None:
            hierarchy.get_indices(plan.labels.build_classes())
    with prefix_errors(path):
        X = _apply_unstored(X, unstored, table.notes) if sparse.issparse(X) else X
    return Data(
        X,
        plan.labels.build_labels(),
        hierarchy,
        plan.features.build_names(table),
        notes=table.notes,
        group=None if groups is None else convert_groups(groups),
        test=None if test is None else np.arange(X.shape[0]) >= table.n_rows,
        time_column=plan.time_column,
    )


def _apply_plan(plan: ColumnPlan, table: RawTable, column_map: np.ndarray) -> tuple[Any, Any]:
    """Return the features of `table`, and its groups or None."""
    groups = None if plan.group_column is None else read_groups(table, int(column_map[plan.group_column]))
    return plan.features.build_matrix(table, column_map), groups


def _append_test_rows(plan: ColumnPlan, training: RawTable, test: RawTable, X: Any, groups: Any) -> tuple[Any, Any]:
    column_map = align_columns(training, test, plan)
    test_features, test_groups = _apply_plan(plan, test, column_map)
    plan.labels.add_test_labels(test, int(column_map[plan.label_column]))
    if np.array_equal(*plan.labels.codes) and _are_equal(X, test_features):
        raise InputError("The test file has the same rows as the training file. Pass a file of other rows to --test.")
    if groups is not None:
        groups = np.concatenate([groups, test_groups])
    if test.is_sparse and not training.is_sparse:
        test.notes.append("an unstored entry is zero, since the training file is dense")
    matrices = [X, test_features]
    return sparse.vstack(matrices, format="csr") if training.is_sparse else np.concatenate(matrices), groups


def _are_equal(first: Any, second: Any) -> bool:
    if not sparse.issparse(first):
        return np.array_equal(first, second, equal_nan=True)
    return np.array_equal(first.indptr, second.indptr) and bool(np.isnan((first - second).data).all())


def _infer_hierarchy(labels: LabelEncoder, notes: list[str]) -> Hierarchy | None:
    classes = list(map(str, labels.build_classes()))
    training_classes = classes[: labels.n_training_classes]
    if 2 * sum("/" in name.strip("/") for name in training_classes) < len(training_classes):
        return None
    if not are_paths(training_classes):
        notes.append("did not read the labels as paths; pass --tree if they form a class hierarchy")
        return None
    notes.append("built the class hierarchy from the labels, which are paths")
    return build_hierarchy_from_paths(sorted(classes))


def _apply_unstored(X: sparse.csr_array, unstored: str, notes: list[str]) -> Any:
    n_rows, n_features = X.shape
    if unstored == "absent":
        notes.append(
            "an unstored entry is absent for learners and zero for selectors; --unstored zero makes it a present zero"
        )
        return X
    if n_rows * n_features > MAX_CELLS:
        raise InputError(
            f"unstored='zero' requires a dense matrix, but {n_rows:,} rows by {n_features:,} columns exceeds the limit "
            f"of {MAX_CELLS:,} cells. Use --unstored absent."
        )
    return X.toarray()
