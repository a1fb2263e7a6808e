"""Load the variables of RData and rds files as arrays, sparse matrices and DataFrames."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bench_core.data.limits import check_cell_count, check_sparse_size
from bench_core.data.readers.formats.frames import format_value
from bench_core.plugin_api.errors import InputError

type Attributes = Mapping[str, Any]


def load_r_variables(path: Path, encoding: str | None) -> dict[str, Any]:
    """Return the variables of an uncompressed file. `encoding` applies to strings that do not declare theirs."""
    from rdata import conversion, parser

    sequence_constructors = dict(parser.DEFAULT_ALTREP_MAP)
    lengths: list[int] = []
    for name in (b"compact_intseq", b"compact_realseq"):
        sequence_constructors[name] = partial(_expand_sequence, sequence_constructors[name], lengths)
    parsed = parser.parse_data(path.read_bytes(), altrep_constructor_dict=sequence_constructors)
    constructors: dict[Any, Any] = {
        "data.frame": _build_frame,
        "factor": _build_factor,
        "Date": partial(_build_times, 86_400),
        "POSIXct": partial(_build_times, 1),
        "integer64": _build_long_integers,
        **{f"{kind}g{layout}Matrix": _build_sparse_matrix for kind in "dln" for layout in "CRT"},
    }
    content = conversion.convert(parsed, constructors, default_encoding=encoding or parsed.extra.encoding or "utf-8")
    return content if isinstance(content, dict) else {"data": content}


def fill_missing_values(values: Any) -> np.ndarray:
    """Return `values` as an array with NaN for R's NA, which is masked in integers and a signaling NaN in floats."""
    array = np.ma.filled(values.astype(np.float64), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
    return np.where(is_nan, np.nan, array) if array.dtype.kind == "f" and (is_nan := np.isnan(array)).any() else array


def _expand_sequence(constructor: Any, lengths: list[int], state: Any) -> Any:
    """Apply the size limit to sequences such as 1:n, which R stores as three numbers."""
    lengths.append(int(state.value[0]))
    check_cell_count(sum(lengths), 1)
    return constructor(state)


def _build_frame(columns: Any, attributes: Attributes) -> pd.DataFrame:
    names = list(map(format_value, attributes.get("names", ())))
    if len(set(names)) < len(names):  # rdata keeps only the last of these columns.
        name = next(name for name in names if names.count(name) > 1)
        raise InputError(f"A data frame has more than one column named {name!r}. Rename them, as make.unique does.")
    vectors = []
    for name, values in zip(names, columns.values() if names else (), strict=True):
        if isinstance(values, pd.api.extensions.ExtensionArray):
            vectors.append(pd.Series(values, name=name))
        elif not hasattr(values, "ndim") or values.ndim > 2 or isinstance(values, pd.DataFrame):
            raise InputError(f"Column {name!r} of a data frame is a list. Save one value per column.")
        elif values.ndim == 2:  # R prints the columns of a matrix in a data frame as name.1, name.2 and so on.
            matrix_columns = enumerate(fill_missing_values(values).T, 1)
            vectors += [pd.Series(vector, name=f"{name}.{number}") for number, vector in matrix_columns]
        else:
            vectors.append(pd.Series(fill_missing_values(values), name=name))
    if len(set(map(len, vectors))) > 1:
        raise InputError("The columns of a data frame differ in length.")
    return pd.concat(vectors, axis=1) if vectors else pd.DataFrame()


def _build_factor(codes: Any, attributes: Attributes) -> pd.Categorical:
    # After addNA, NA is a level. factorize gives it the code of a missing value.
    level_codes, levels = pd.factorize(np.asarray(attributes["levels"], dtype=object))
    indices = np.nan_to_num(fill_missing_values(codes)).astype(np.intp).ravel()
    return pd.Categorical.from_codes(np.append(-1, level_codes)[indices], list(map(format_value, levels)))


def _build_times(unit_seconds: int, values: Any, _: Attributes) -> np.ndarray:
    return np.round(fill_missing_values(values) * (unit_seconds * 1e6)).astype("datetime64[us]")


def _build_long_integers(values: Any, _: Attributes) -> Any:
    """Convert a vector of the bit64 package, which stores the bits of its integers in doubles."""
    integers = np.asarray(values).ravel().view(np.int64)
    return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)


def _build_sparse_matrix(_: Any, slots: Attributes) -> Any:
    """Convert a general matrix of the Matrix package, with its column names in the attribute `columns`."""
    shape, n_entries = tuple(slots["Dim"].tolist()), len(slots["i" if "i" in slots else "j"])
    check_sparse_size(shape, n_entries)
    values = fill_missing_values(slots["x"]).astype(np.float64) if "x" in slots else np.ones(n_entries)
    if "p" not in slots:
        matrix = sparse.coo_array((values, (slots["i"], slots["j"])), shape=shape)
    elif "i" in slots:
        matrix = sparse.csc_array((values, slots["i"], slots["p"]), shape=shape)
    else:
        matrix = sparse.csr_array((values, slots["j"], slots["p"]), shape=shape)
    dimension_names = slots["Dimnames"]
    matrix.columns = list(dimension_names.values() if isinstance(dimension_names, dict) else dimension_names)[-1]
    return matrix
