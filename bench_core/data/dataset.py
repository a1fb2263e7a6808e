"""A data set in memory: validated and encoded."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench_core.data.duplicates import DuplicateRows, find_duplicate_rows
from bench_core.data.row_splits import encode_row_groups, merge_row_groups, validate_test_mask
from bench_core.data.sparse import check_no_infinity, is_sparse, validate_dense_or_sparse
from bench_core.data.validation import encode_classes, encode_labels, get_column_names, validate_labels
from bench_core.plugin_api.data_declarations import Data
from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.hierarchy import Hierarchy, validate_hierarchy


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedDataset:
    """`y` and `feature_groups` contain codes from 0, and node c of `hierarchy` is class c.

    `X` is an ndarray or a CSR array. Rows with equal `row_groups`, which are declared groups or copies, share a fold.
    """

    X: Any
    y: np.ndarray
    classes: list[Any]
    hierarchy: Hierarchy | None
    feature_groups: np.ndarray | None
    planted: np.ndarray | None
    notes: list[str]
    duplicates: DuplicateRows
    row_groups: np.ndarray | None
    n_declared_groups: int  # 0 if none are declared. Groups that share a copied row count as one.
    is_test: np.ndarray | None
    time_column: str

    @classmethod
    def from_data(cls, data: Any) -> LoadedDataset:
        """Validate the return value of a loader."""
        if isinstance(data, tuple) and len(data) == 2:
            data = Data(*data)
        if not isinstance(data, Data):
            raise InputError(f"the loader must return a bench_core.Data or a pair (X, y), got a {type(data).__name__}")
        X = validate_dense_or_sparse(data.X)
        X = X if is_sparse(X) else np.ascontiguousarray(X)
        classes, y = encode_classes(data.y, X.shape[0])
        check_no_infinity(X, get_column_names(data.X) if data.feature_names is None else data.feature_names)
        for name, values in (("groups", data.groups), ("planted", data.planted)):
            if values is not None and len(values) != X.shape[1]:
                raise InputError(f"{name} must have n_columns={X.shape[1]} entries, got {len(values)}")
        is_test = None if data.test is None else validate_test_mask(data.test, y)
        declared_groups = None if data.group is None else encode_row_groups(data.group, len(y), is_test)
        duplicates = find_duplicate_rows(X)
        row_groups = merge_row_groups(declared_groups, duplicates.row_groups)
        return cls(
            X=X,
            y=y,
            classes=[label if isinstance(label, str | int | float) else str(label) for label in classes.tolist()],
            hierarchy=None if data.hierarchy is None else validate_hierarchy(data.hierarchy).reindex_classes(classes),
            feature_groups=None if data.groups is None else encode_labels(validate_labels(data.groups, "groups"))[1],
            planted=None if data.planted is None else np.asarray(data.planted, dtype=np.int64),
            notes=list(data.notes),
            duplicates=duplicates,
            row_groups=row_groups,
            n_declared_groups=0 if declared_groups is None or row_groups is None else int(row_groups.max()) + 1,
            is_test=is_test,
            time_column=data.time_column,
        )

    def compute_checksum(self) -> str:
        """Hash the content only: names and file formats affect no result."""
        digest = hashlib.sha256()
        parents = self.hierarchy.parents if self.hierarchy else None
        X = [np.array(self.X.shape), self.X.indptr, self.X.indices, self.X.data] if is_sparse(self.X) else [self.X]
        arrays = [*X, self.y, parents, self.feature_groups, self.planted]
        if self.n_declared_groups or self.is_test is not None:
            arrays += [self.row_groups, self.is_test]
        for array in arrays:
            digest.update(b"none" if array is None else repr(array.shape).encode())
            digest.update(b"" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()
