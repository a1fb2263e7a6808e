"""Load the variables of NumPy's npz files, including the matrix that `scipy.sparse.save_npz` writes."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from bench_core.data.limits import check_sparse_size
from bench_core.data.readers.formats.containers import check_zip_size
from bench_core.plugin_api.errors import InputError


def load_npz_variables(path: Path) -> dict[str, Any]:
    check_zip_size(path)
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        try:
            variables = dict(archive)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError(
                "The file contains pickled objects, which are never loaded. Save numeric or string arrays."
            ) from None
    if {"data", "shape"} <= variables.keys() and variables.keys() & {"format", "indptr"}:
        variables["X"] = _pop_sparse_matrix(variables)
    return variables


def _pop_sparse_matrix(variables: dict[str, Any]) -> Any:
    """Remove the components of a sparse matrix from `variables`, and return the matrix. The default layout is CSR."""
    layout = np.asarray(variables.pop("format", "csr")).astype(str).item()
    values, shape = variables.pop("data"), tuple(variables.pop("shape").tolist())
    variables.pop("_is_array", None)
    check_sparse_size(shape, values.size)
    if layout == "coo":
        coordinates = variables.pop("coords") if "coords" in variables else (variables.pop("row"), variables.pop("col"))
        return sparse.coo_array((values, tuple(coordinates)), shape=shape)
    if layout not in ("csr", "csc"):
        raise InputError(f"Expected a sparse matrix in the format csr, csc or coo, got {layout!r}.")
    constructor = sparse.csr_array if layout == "csr" else sparse.csc_array
    return constructor((values, variables.pop("indices"), variables.pop("indptr")), shape=shape)
