"""Converts arrays, lists and DataFrames into validated float matrices and class codes."""

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from bench_core.plugin_api.errors import InputError


def validate_labels(y: Any, name: str = "y") -> np.ndarray:
    """Return the labels as a one-dimensional array without missing values."""
    if isinstance(y, list | tuple) and y and not isinstance(y[0], list | np.ndarray):
        # np.asarray would turn mixed labels into strings, and tuples into rows.
        is_homogeneous = len(set(map(type, y))) == 1 and np.isscalar(y[0])
        labels = np.asarray(y) if is_homogeneous else np.fromiter(y, dtype=object, count=len(y))
    else:
        labels = np.asarray(y)
    if labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"{name} must have one label per row, got shape={labels.shape}")
    if not len(labels):
        raise InputError(f"{name} is empty: there are no rows")
    if labels.dtype.kind in "fO":
        import pandas as pd

        if (missing_mask := pd.isna(labels)).any():
            raise InputError(f"{name} has a missing label (NaN or None) in row {missing_mask.argmax()}")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise InputError(f"{name} has an infinite label in row {np.isinf(labels).argmax()}")
    return labels


def encode_labels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct labels in ascending order, and each row's index among them."""
    if labels.dtype.kind == "i" and labels.min() >= 0 and labels.max() < len(labels):
        present = np.bincount(labels) > 0
        codes = labels.astype(np.int64) if present.all() else (present.cumsum() - 1)[labels]
        return np.flatnonzero(present).astype(labels.dtype), codes
    if labels.dtype.kind != "O":
        classes = np.unique(labels)
        return classes, np.searchsorted(classes, labels)
    distinct = set(labels)
    try:
        ordered = sorted(distinct)
    except TypeError:
        ordered = sorted(distinct, key=lambda label: (type(label).__name__, str(label)))
    codes_by_label = {label: index for index, label in enumerate(ordered)}
    return (
        np.fromiter(ordered, dtype=object, count=len(ordered)),
        np.fromiter(map(codes_by_label.__getitem__, labels), dtype=np.int64, count=len(labels)),
    )


def encode_classes(y: Any, n_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Encode the labels of a classification task, which requires one label per row and at least two classes."""
    labels = validate_labels(y)
    if n_rows is not None and len(labels) != n_rows:
        raise InputError(f"X has {n_rows} rows but y has {len(labels)} labels; their lengths must match")
    classes, codes = encode_labels(labels)
    if len(classes) < 2:
        raise InputError(f"y has a single class, {classes.tolist()[0]!r}; at least two classes are required")
    check_discrete_target(classes, np.bincount(codes), "y", "Pass class labels, or bin the target.")
    return classes, codes


def check_discrete_target(classes: np.ndarray, row_counts: np.ndarray | None, name: str, hint: str) -> None:
    """Reject a continuous target or an identifier, by the rule in docs/data.md. `row_counts` is None if unknown."""
    if not _is_continuous(classes, row_counts):
        return
    rows = "" if row_counts is None else f" in {row_counts.sum()} rows"
    raise InputError(
        f"Expected class labels in {name}, got {len(classes)} distinct values{rows}: "
        f"a continuous target or an identifier. {hint}"
    )


def _is_continuous(classes: np.ndarray, row_counts: np.ndarray | None) -> bool:
    n_classes = len(classes)
    if n_classes <= 5:
        return False
    n_rows = np.inf if row_counts is None else row_counts.sum()
    values = None
    if all(isinstance(label, Number) for label in classes):
        values = np.abs(classes) if classes.dtype.kind == "c" else classes.astype(np.float64)
    # Text and consecutive codes are not measurements, however small the classes are. They can still be identifiers.
    if values is None or (values[0] in (0, 1) and (np.diff(values) == 1).all()):
        return n_classes > max(20, 0.75 * n_rows)
    if n_classes > n_rows * (0.5 if n_classes > 20 else 0.75):
        return True
    if n_classes <= 20:
        return False
    if (values != np.floor(values)).any():
        return n_classes > 100 or (row_counts is not None and row_counts.min() < 5)
    are_class_codes = values.min() in (0, 1) and values.max() < 2 * n_classes
    if are_class_codes or row_counts is None:
        return False
    return n_classes > 100 and 3 * int((row_counts == 1).sum()) > n_classes


def get_column_names(X: Any) -> list[str] | None:
    return [str(name) for name in X.columns] if hasattr(X, "columns") else None


def format_column(column: int, names: Sequence[str] | None) -> str:
    return str(column) if names is None else f"{column} ({names[column]!r})"


def validate_matrix(X: Any) -> np.ndarray:
    """Return a float64 matrix, which may share memory with X and may contain NaN or infinities."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        if hasattr(X, "iloc"):
            matrix = X.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            matrix = np.asarray(X).astype(np.float64, copy=False, casting="unsafe")
    except (TypeError, ValueError) as error:
        text_columns = list(X.select_dtypes(exclude=["number", "bool"])) if hasattr(X, "select_dtypes") else []
        cause = f"column {text_columns[0]!r} is not numeric" if text_columns else str(error)
        raise InputError(f"X must be a table of numbers with rows of equal length: {cause}") from None
    check_shape(matrix.shape)
    return matrix


def check_shape(shape: tuple[int, ...]) -> None:
    if shape[:1] == (0,):
        raise InputError("X is empty: there are no rows")
    if len(shape) != 2:
        raise InputError(f"X must have two dimensions, rows by columns, got shape={shape}")
    if not shape[1]:
        raise InputError("X is empty: there are no columns")


def build_infinity_error(row: int, column: int, names: Sequence[str] | None) -> InputError:
    return InputError(f"X has an infinite value in row {row}, feature {format_column(column, names)}")
