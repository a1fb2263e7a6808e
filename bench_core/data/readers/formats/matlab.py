"""Load the variables of MAT files within the size limits."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench_core.data.limits import check_content_size
from bench_core.data.readers.formats.mat_validation import validate_mat_v5

# In a v7.3 file, an object's value is a uint32 reference that starts with this number.
_OBJECT_MARKER = 0xDD000000


@dataclass(frozen=True)
class MatlabObject:
    """A variable of a class such as string, categorical or table, whose format MathWorks does not document."""


def load_mat_variables(path: Path) -> dict[str, Any]:
    from pymatreader import read_mat
    from scipy.io.matlab import matfile_version

    with path.open("rb") as file:
        major_version, _ = matfile_version(file)
        if major_version == 1:
            validate_mat_v5(file)
    if major_version == 2:
        _check_hdf5_size(path)
    return _mark_objects(read_mat(path, ignore_fields=["#subsystem#"]))


def _mark_objects(value: Any) -> Any:
    is_reference = isinstance(value, np.ndarray) and value.dtype == np.uint32 and _OBJECT_MARKER in value.flat[:1]
    if value is None or is_reference or (isinstance(value, dict) and "_TypeSystem" in value):
        return MatlabObject()
    return {name: _mark_objects(item) for name, item in value.items()} if isinstance(value, dict) else value


def _check_hdf5_size(path: Path) -> None:
    """Add up the sizes of the datasets, which determine what HDF5 allocates."""
    import h5py

    sizes: list[int] = []
    with h5py.File(path, "r") as file:
        file.visititems(lambda _, item: sizes.append(item.nbytes if isinstance(item, h5py.Dataset) else 0))
    check_content_size(sum(sizes))
