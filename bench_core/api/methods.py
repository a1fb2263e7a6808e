"""Runs one method on one table, in the calling process."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from bench_core.data.sparse import is_sparse, validate_dense_or_sparse
from bench_core.data.validation import encode_classes, get_column_names
from bench_core.evaluation.column_blocks import (
    compute_group_ends,
    iter_finite_blocks,
    iter_lazy_blocks,
    iter_matrix_blocks,
)
from bench_core.evaluation.column_stream import stream_columns
from bench_core.evaluation.row_blocks import iter_row_blocks
from bench_core.evaluation.row_stream import stream_rows
from bench_core.evaluation.splitters import DEFAULT_GROUP_COUNT
from bench_core.plugin_api.declarations import Kind, Method
from bench_core.plugin_api.errors import InputError, Skip
from bench_core.plugin_api.hierarchy import Hierarchy, validate_hierarchy
from bench_core.plugin_api.parameters import check_parameters
from bench_core.plugin_api.protocols import LearnerContext, SelectorContext
from bench_core.plugin_api.registry import Registry

_get_installed_registry = cache(Registry)


def find_method(method: str | Method, kind: Kind | None = None) -> Method:
    """Look up an installed method.

    Parameters
    ----------
    method : str or Method
        A name. A `Method` is returned unchanged.
    kind : {"learner", "selector"}, optional
        The required kind.

    Returns
    -------
    Method
    """
    if not isinstance(method, str | Method):
        raise InputError(f"method must be a name or a bench_core.Method, got method={method!r}")
    declaration = _get_installed_registry().methods[method] if isinstance(method, str) else method
    if kind and declaration.kind != kind:
        raise InputError(f"{declaration.name} is a {declaration.kind}, but a {kind} is required")
    return declaration


def resolve_method(method: str | Method, kind: Kind, params: Mapping[str, Any]) -> Method:
    """Look up a method, and check `params` against its factory."""
    declaration = find_method(method, kind)
    check_parameters(declaration.name, declaration.factory, params)
    return declaration


def select(
    method: str | Method,
    X: Any,
    y: Any,
    *,
    hierarchy: Hierarchy | None = None,
    groups: int | Sequence[int] = DEFAULT_GROUP_COUNT,
    seed: int = 0,
    **params: Any,
) -> np.ndarray:
    """Stream the columns of X to a selector, from left to right.

    Parameters
    ----------
    method : str or Method
    X : array-like or SciPy sparse matrix of shape (n_rows, n_columns), or iterator of columns
        Finite values. An entry that a sparse matrix does not store is zero. An iterator may be larger than memory.
    y : array-like of shape (n_rows,)
    hierarchy : Hierarchy, optional
        A tree that contains every label.
    groups : int or sequence of int, default 5
        The number of equal groups of columns, or their sizes, which must add up to the number of columns.
    seed : int, default 0
    **params
        The selector's parameters. Set one that has the name of an argument above in `Method.params`.

    Returns
    -------
    ndarray of int64
        The indices of the selected columns.
    """
    return select_columns(method, X, y, params, hierarchy=hierarchy, groups=groups, seed=seed)


def select_columns(
    method: str | Method,
    X: Any,
    y: Any,
    params: Mapping[str, Any],
    *,
    hierarchy: Hierarchy | None = None,
    groups: int | Sequence[int] = DEFAULT_GROUP_COUNT,
    seed: int = 0,
    column_names: Sequence[str] | None = None,
) -> np.ndarray:
    """Run `select` with the selector's parameters in a mapping, where they may have the names of its arguments."""
    selector = resolve_method(method, "selector", params)
    if isinstance(X, Iterator):
        classes, codes = encode_classes(y)
        group_ends = compute_group_ends(groups, None)
        if not group_ends and groups != 1:
            selector = replace(selector, factory=partial(_build_ungrouped_selector, selector, groups))
        blocks = iter_lazy_blocks(X, len(codes), group_ends)
    else:
        matrix = validate_dense_or_sparse(X)
        classes, codes = encode_classes(y, matrix.shape[0])
        _check_size_limit(selector, *matrix.shape)
        blocks = iter_matrix_blocks(matrix, compute_group_ends(groups, matrix.shape[1]))
    tree = None if hierarchy is None else validate_hierarchy(hierarchy).reindex_classes(classes)
    context = SelectorContext(codes, len(classes), tree, np.random.default_rng(seed))
    blocks = iter_finite_blocks(blocks, column_names or get_column_names(X))
    return stream_columns(selector, params, context, blocks).selected


def _check_size_limit(method: Method, n_rows: int, n_columns: int) -> None:
    """`max_classes` is not enforced: it decides where a method is ranked, and does not bound its cost."""
    if reason := method.explain_size_limit(n_rows=n_rows, n_columns=n_columns, n_classes=0):
        raise Skip(f"the method is n/a, since {reason}")


def _build_ungrouped_selector(method: Method, groups: Any, context: SelectorContext, /, **params: Any) -> Any:
    """Build the selector, and reject it if it uses groups: a factory may be a function, so only the object tells."""
    selector = method.build(context, params)
    if hasattr(selector, "end_group"):
        raise InputError(f"an iterator's length is unknown, so groups must be a list of sizes, got groups={groups}")
    return selector


def prequential(method: str | Method, X: Any, y: Any, *, seed: int = 0, **params: Any) -> np.ndarray:
    """Stream the rows of X to a learner, which predicts each row before it receives the label.

    Parameters
    ----------
    method : str or Method
    X : array-like or SciPy sparse matrix of shape (n_rows, n_columns)
        NaN is an absent feature, and so is an entry that a sparse matrix does not store.
    y : array-like of shape (n_rows,)
    seed : int, default 0
    **params
        The learner's parameters.

    Returns
    -------
    ndarray of shape (n_rows,)
        The predicted labels.
    """
    learner = resolve_method(method, "learner", params)
    matrix = validate_dense_or_sparse(X)
    classes, codes = encode_classes(y, matrix.shape[0])
    n_features = np.count_nonzero(np.bincount(matrix.indices)) if is_sparse(matrix) else matrix.shape[1]
    _check_size_limit(learner, len(codes), int(n_features))
    blocks = iter_row_blocks(matrix, codes, get_column_names(X))
    context = LearnerContext(len(classes), np.random.default_rng(seed), is_sparse(matrix))
    return classes[stream_rows(learner, params, context, blocks).codes]
