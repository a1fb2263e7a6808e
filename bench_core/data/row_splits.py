"""Validates a data set's own constraints on its splits: groups of rows and a fixed test set."""

from typing import Any

import numpy as np

from bench_core.data.validation import encode_labels, validate_labels
from bench_core.plugin_api.errors import InputError


def validate_test_mask(test: Any, y: np.ndarray) -> np.ndarray:
    is_test = np.asarray(test)
    if is_test.dtype != bool or is_test.shape != y.shape:
        raise InputError(
            f"test must be a boolean mask of n_rows={len(y)} entries, "
            f"got dtype={is_test.dtype} and shape={is_test.shape}"
        )
    if not is_test.any():
        raise InputError("the test set has no rows")
    if (n_training_classes := len(np.unique(y[~is_test]))) < 2:
        raise InputError(f"the rows outside the test set require at least 2 classes, got {n_training_classes}")
    return is_test


def encode_row_groups(group: Any, n_rows: int, is_test: np.ndarray | None) -> np.ndarray:
    """Return each row's group as a code, numbered by first appearance so that the groups' names affect no split."""
    labels = validate_labels(group, "group")
    if len(labels) != n_rows:
        raise InputError(f"group must have n_rows={n_rows} entries, got {len(labels)}")
    names, codes = encode_labels(labels)
    if len(names) < 2:
        raise InputError(f"group has a single value, {names.tolist()[0]!r}; a split requires at least two groups")
    if is_test is not None and len(shared := np.intersect1d(codes[is_test], codes[~is_test])):
        raise InputError(
            f"group {names.tolist()[shared[0]]!r} has both training and test rows ({len(shared)} of {len(names)} "
            "groups do). Move each group to one side or, if that is intended, give --drop instead of --group"
        )
    return np.unique(codes, return_index=True)[1].argsort().argsort()[codes]


def merge_row_groups(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    """Return the finest groups that keep together the rows of any group of `first` or of `second`."""
    if first is None or second is None:
        return second if first is None else first
    from scipy.sparse import coo_array, csgraph

    n_first, n_nodes = first.max() + 1, first.max() + second.max() + 2
    graph = coo_array((np.ones(len(first), bool), (first, n_first + second)), shape=(n_nodes, n_nodes))
    return csgraph.connected_components(graph, directed=False)[1][first].astype(np.int64)
