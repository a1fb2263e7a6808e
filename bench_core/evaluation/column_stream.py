"""Stream blocks of columns to a selector by either route, and validate its selections."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bench_core.data.sparse import is_sparse
from bench_core.evaluation.column_blocks import ColumnBlock, iter_expanded_blocks
from bench_core.evaluation.timer import CpuTimer
from bench_core.plugin_api.declarations import Method, import_factory
from bench_core.plugin_api.errors import ContractError
from bench_core.plugin_api.protocols import SelectorContext


class SelectorOutput(NamedTuple):
    """The final selection and the requested interim ones, with features numbered in order of arrival."""

    selected: np.ndarray
    interim: list[np.ndarray]
    seconds: float
    route: str


def stream_columns(
    method: Method, params: Mapping[str, Any], context: SelectorContext, blocks: Iterable[ColumnBlock]
) -> SelectorOutput:
    """Build the selector and add each column in order. Interim calls to `selected()` are not timed."""
    import_factory(method.factory)  # Import time is not measured.
    timer = CpuTimer()
    with timer:
        selector = method.build(context, params)
    add_block = getattr(selector, "add_block", None) if method.blocks else None
    add_sparse_block = getattr(selector, "add_sparse_block", None) if method.blocks else None
    n_arrived, interim, add_columns = 0, [], None
    for columns, ends_group, reports_selection in blocks if add_sparse_block else iter_expanded_blocks(blocks):
        n_columns, add_columns = columns.shape[0], add_sparse_block if is_sparse(columns) else add_block
        # Copy each column: a view would expose later columns through its `base`.
        column_copies = [] if add_columns else [column.copy() for column in columns]
        with timer:
            if add_columns and n_columns:
                add_columns(n_arrived, columns)
            for feature, column in enumerate(column_copies, n_arrived):
                selector.add(feature, column)
            if ends_group and hasattr(selector, "end_group"):
                selector.end_group()
        n_arrived += n_columns
        if reports_selection:
            interim.append(validate_selection(selector.selected(), n_arrived))
    with timer:
        selection = selector.selected()
    return SelectorOutput(
        selected=validate_selection(selection, n_arrived),
        interim=interim,
        seconds=timer.seconds,
        route="block" if add_columns else "single",
    )


def validate_selection(selection: Any, n_arrived: int) -> np.ndarray:
    """Convert the return value of `selected()` to an array of distinct feature indices below `n_arrived`."""
    indices = np.array(list(selection) if isinstance(selection, Iterable) else selection)
    if indices.ndim != 1 or (len(indices) and indices.dtype.kind not in "iu"):
        raise ContractError(f"selected() must return a list of feature indices, got {str(selection)[:60]}")
    indices = indices.astype(np.int64)
    if len(invalid_indices := indices[(indices < 0) | (indices >= n_arrived)]):
        raise ContractError(
            f"selected() returned feature {invalid_indices[0]}, which has not arrived; "
            f"only the {n_arrived} features passed to add() so far are valid"
        )
    sorted_indices = np.sort(indices)
    if len(duplicates := sorted_indices[1:][sorted_indices[1:] == sorted_indices[:-1]]):
        raise ContractError(f"selected() returned feature {duplicates[0]} twice; feature indices must be distinct")
    return indices
