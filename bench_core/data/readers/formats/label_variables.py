"""Convert the label variable of a MAT, npz or RData file, in any storage, to a column of a table."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.formats.frames import convert_frame
from bench_core.data.readers.formats.r_objects import fill_missing_values
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError


def append_label_column(table: RawTable, value: Any, name: str, matrix_name: str, first_class: int) -> None:
    """Append the labels in `value`. The columns of a one-hot matrix are the classes from `first_class` upwards."""
    labels = _convert_to_array(value, name, table.n_rows)
    is_one_hot = labels.ndim == 2 and table.n_rows in labels.shape and labels.dtype.kind in "biuf"
    if is_one_hot:
        labels = _decode_one_hot(labels if len(labels) == table.n_rows else labels.T, name) + first_class
        table.notes.append(f"read {name} as a one-hot matrix, whose first column is class {first_class}")
    if labels.shape != (table.n_rows,):
        hint = " If the samples are in columns, pass --samples-in-columns." if table.n_columns in labels.shape else ""
        raise InputError(
            f"Expected one label in {name} for each of the {table.n_rows} rows of {matrix_name}, "
            f"got shape {labels.shape}.{hint}"
        )
    label_table = convert_frame(pd.DataFrame({name: labels}))
    table.label_column = column = table.n_columns
    table.column_names = [*(table.column_names or [""] * column), name]
    if label_table.nominal_levels:
        table.nominal_levels[column] = label_table.nominal_levels[0]
    if label_table.text_columns:
        table.text_columns[column] = label_table.text_columns[0]
    if table.is_sparse:
        blocks = [table.numeric_values, sparse.csr_array(label_table.numeric_values)]
        table.numeric_values = sparse.hstack(blocks, format="csr")
    else:
        table.numeric_values = np.hstack([table.numeric_values, label_table.numeric_values])


def _convert_to_array(value: Any, name: str, n_rows: int) -> Any:
    """Return a NumPy or pandas array without dimensions of length 1."""
    if isinstance(value, pd.DataFrame):
        value = value.iloc[:, 0].array if value.shape[1] == 1 else value.to_numpy()
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return value
    if sparse.issparse(value):
        check_cell_count(*value.shape)
        value = value.toarray()
    if isinstance(value, str) or (isinstance(value, np.ndarray) and value.dtype.kind == "U" and not value.ndim):
        value = list(str(value)) if len(str(value)) == n_rows else [str(value)]  # A MATLAB char vector.
    if isinstance(value, list):
        value = _convert_cells(value, name)
    labels = np.atleast_1d(fill_missing_values(value).squeeze())
    if labels.dtype.kind in "SU":
        return np.strings.strip(labels).astype(object)  # The rows of a char matrix are padded with blanks.
    if labels.dtype.kind == "V" or (labels.dtype.kind == "O" and not hasattr(value, "shape")):
        raise InputError(f"Expected numbers or strings as the labels in {name}, got a structure.")
    return labels.astype(labels.dtype.newbyteorder("="))


def _convert_cells(cells: list[Any], name: str) -> np.ndarray:
    """Convert a cell array or an R list that has a number, a string or nothing in each cell."""
    values = []
    for number, cell in enumerate(cells, 1):
        items = np.asarray(cell, dtype=object).ravel()
        if len(items) > 1 or not all(isinstance(item, str | int | float | np.number) for item in items):
            raise InputError(f"Expected one number or one string in each cell of {name}, but cell {number} differs.")
        values.append(items[0] if len(items) else np.nan)
    if any(isinstance(value, str) for value in values):
        return np.array(
            [
                value if isinstance(value, str) else "" if pd.isna(value) else str(value).removesuffix(".0")
                for value in values
            ]
        )
    return np.array(values)


def _decode_one_hot(matrix: np.ndarray, name: str) -> np.ndarray:
    is_hot = matrix == 1
    is_valid = (is_hot.sum(axis=1) == 1) & np.isin(matrix, (-1, 0, 1)).all(axis=1)
    if not is_valid.all():
        raise InputError(
            f"Expected one label per row in {name}, or a one-hot matrix, got shape {matrix.shape} in which row "
            f"{is_valid.argmin() + 1} is not a single 1 among zeros. Multi-label data is not supported."
        )
    return is_hot.argmax(axis=1)
