"""Read files of named arrays: MAT, npz and RData."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bench_core.data.limits import check_cell_count, check_sparse_size
from bench_core.data.readers.formats.containers import translate_library_errors
from bench_core.data.readers.formats.frames import convert_frame, format_value
from bench_core.data.readers.formats.label_variables import append_label_column
from bench_core.data.readers.formats.matlab import MatlabObject, load_mat_variables
from bench_core.data.readers.formats.npz import load_npz_variables
from bench_core.data.readers.formats.r_objects import fill_missing_values, load_r_variables
from bench_core.data.readers.hierarchy import build_hierarchy_from_matrix
from bench_core.data.readers.raw_table import RawTable, format_truncated_list
from bench_core.plugin_api.errors import InputError

ARRAY_FORMATS = {"mat": "MAT", "npz": "npz", "rdata": "RData"}
FEATURE_VARIABLE_NAMES = ("x", "fea", "features", "data", "data_array")
LABEL_VARIABLE_NAMES = ("y", "gnd", "label", "labels", "target", "class")


def read_arrays(
    path: Path, format: str, label: str | int | None, samples_in_columns: bool, encoding: str | None
) -> RawTable:
    """Read variables X and Y, or one matrix or data frame that includes the labels, and an optional `tree`."""
    variables = _load_variables(path, format, encoding)
    names_by_key = {name.lower().rpartition(".")[2]: name for name in variables}
    tree_name = names_by_key.get("tree")
    default_label_name = next((names_by_key[key] for key in LABEL_VARIABLE_NAMES if key in names_by_key), None)
    label_name = str(label) if label in variables else default_label_name
    other_names = [name for name in variables if name not in (tree_name, label_name)]
    matrix_names = [names_by_key[key] for key in FEATURE_VARIABLE_NAMES if names_by_key.get(key) in other_names]
    matrix_names = matrix_names or [name for name in other_names if len(_get_shape(variables[name])) == 2]
    # Without a label variable, any object may hold the labels.
    for name in [*matrix_names, label_name] if matrix_names and label_name else variables:
        if isinstance(variables[name], MatlabObject):
            raise InputError(
                f"Variable {name!r} is a MATLAB object, such as a string, categorical or table array, which only "
                "MATLAB can read. Convert it with cellstr, double or table2array, and save it again."
            )
    if len(matrix_names) != 1:
        raise InputError(
            "Expected the variables X (features) and Y (labels), or one matrix whose last column is the label, "
            f"got {format_truncated_list(list(variables)) or 'no variables'}."
        )
    (matrix_name,) = matrix_names
    table = _convert_to_table(variables[matrix_name], matrix_name, samples_in_columns)
    if tree_name is not None:
        table.hierarchy = build_hierarchy_from_matrix(_validate_tree(variables[tree_name], tree_name))
    if label_name is not None:
        append_label_column(table, variables[label_name], label_name, matrix_name, first_class=int(format != "npz"))
        return table
    for name in other_names:
        is_column_selected = label is not None and isinstance(variables[matrix_name], pd.DataFrame)
        if (
            name != matrix_name
            and _get_shape(variables[name], squeeze=True) == (table.n_rows,)
            and not is_column_selected
        ):
            raise InputError(f"Variable {name!r} may hold the labels. Pass --label {name}, or rename it to Y.")
    table.label_column = None if tree_name is None else table.n_columns - 1
    return table


def _load_variables(path: Path, format: str, encoding: str | None) -> dict[str, Any]:
    """Return the file's variables without metadata; a single struct or named list is unpacked."""
    with translate_library_errors(ARRAY_FORMATS[format]):
        if format == "rdata":
            variables = load_r_variables(path, encoding)
        else:
            variables = load_mat_variables(path) if format == "mat" else load_npz_variables(path)
        variables = {name: value for name, value in variables.items() if not str(name).startswith("__")}
        if len(variables) == 1 and isinstance(struct := next(iter(variables.values())), dict):
            variables = struct
        for value in filter(sparse.issparse, variables.values()):
            check_sparse_size(value.shape, value.nnz)
            if value.format != "coo":  # SciPy's conversions write to the positions that the file gives.
                value.check_format(full_check=True)
                if (value.indptr[1:] < value.indptr[:-1]).any():  # check_format omits this if the last pointer is <= 0.
                    raise ValueError("the index pointers of a sparse matrix decrease")
    return {str(name): value for name, value in variables.items()}


def _get_shape(value: Any, squeeze: bool = False) -> tuple[int, ...]:
    shape = (len(value),) if isinstance(value, list | str) else getattr(value, "shape", ())
    return tuple(length for length in shape if length != 1) if squeeze else shape


def _convert_to_table(value: Any, name: str, samples_in_columns: bool) -> RawTable:
    if isinstance(value, pd.DataFrame):
        table = convert_frame(value)
        if not samples_in_columns:
            return table
        if other_columns := sorted({*table.text_columns, *table.nominal_levels, *table.date_columns}):
            raise InputError(
                f"--samples-in-columns requires a numeric data frame, but {name} has non-numeric "
                f"{table.format_columns(other_columns)}."
            )
        value = table.numeric_values
    matrix = _convert_to_matrix(value, name)
    names = _get_dimension_names(value, axis=0 if samples_in_columns else 1)
    matrix = matrix.T if samples_in_columns else matrix
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix)
        matrix.sum_duplicates()
    return RawTable(matrix, column_names=names if len(names) == matrix.shape[1] else None, has_declared_types=True)


def _get_dimension_names(value: Any, axis: int) -> list[str]:
    """Return the row or column names of an R matrix, if it has any."""
    if len(getattr(value, "dims", ())) == 2:  # An xarray.DataArray.
        names = value.coords[value.dims[axis]].values if value.dims[axis] in value.coords else None
    else:
        names = getattr(value, "columns", None) if axis else None
    return list(map(format_value, names)) if isinstance(names, np.ndarray) else []


def _convert_to_matrix(value: Any, name: str) -> Any:
    if not hasattr(value, "dtype"):
        raise InputError(f"{name} must be a real-valued matrix, got a scalar, a list, a cell array or a structure.")
    matrix = value if sparse.issparse(value) else fill_missing_values(value)
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2) or not math.prod(matrix.shape):
        raise InputError(f"{name} must be a real-valued matrix, got dtype={matrix.dtype} and shape={matrix.shape}.")
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    if not sparse.issparse(matrix):
        check_cell_count(*matrix.shape)
    return matrix.astype(np.float64, copy=False)


def _validate_tree(value: Any, name: str) -> np.ndarray:
    tree = _convert_to_matrix(value.to_numpy() if isinstance(value, pd.DataFrame) else value, name)
    if sparse.issparse(tree) or not np.isin(tree[:, 0], np.arange(len(tree) + 1)).all():
        raise InputError(f"Expected each row of {name} to start with a parent from 1 to {tree.shape[0]}, or with 0.")
    return tree
