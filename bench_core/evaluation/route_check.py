"""Compare a method's two routes on one input. The block route can read ahead; the one-at-a-time route cannot."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from bench_core.data.sparse import validate_dense_or_sparse
from bench_core.evaluation.column_blocks import compute_group_ends, iter_matrix_blocks
from bench_core.evaluation.column_stream import SelectorOutput, stream_columns
from bench_core.evaluation.row_blocks import RowBlock, iter_row_blocks
from bench_core.evaluation.row_stream import LearnerOutput, stream_rows
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import ContractError
from bench_core.plugin_api.hierarchy import Hierarchy
from bench_core.plugin_api.protocols import LearnerContext, SelectorContext

RELATIVE_TOLERANCE = 1e-6
# Rounding error may break a tie between classes differently, but only in a small fraction of the rows.
MAX_MISMATCH_FRACTION = 0.02
NONDETERMINISM_MESSAGE = (
    "two runs with the same seed differ ({}) because of unseeded randomness or shared state. "
    "Draw every random number from context.rng, and store all state on self, not in the class or the module"
)


_ROUTE_MESSAGES = {
    "learner": "the block route, run_block(), disagrees with predict(): {}. Predict each row before learning "
    "from it, never peek at its label or at later rows, and preserve the state between blocks",
    "selector": "the block route, add_block() or add_sparse_block(), disagrees with add(): {}. "
    "Process the columns in order, and never peek at the later columns of a block",
}


def compare_routes[Output: (LearnerOutput, SelectorOutput)](
    method: Method, run_method: Callable[[Method], Output], compare_outputs: Callable[[Output, Output], str]
) -> None:
    """Raise ContractError if the method has a block route whose output differs from that of the other route."""
    if (actual := run_method(method)).route != "block":
        return
    single_route_method = replace(method, blocks=False)
    expected = run_method(single_route_method)
    if route_difference := compare_outputs(actual, expected):
        if rerun_difference := compare_outputs(run_method(single_route_method), expected):
            raise ContractError(NONDETERMINISM_MESSAGE.format(rerun_difference))
        raise ContractError(_ROUTE_MESSAGES[method.kind].format(route_difference))


def create_learner_context(n_classes: int, seed: int) -> LearnerContext:
    return LearnerContext(n_classes, np.random.default_rng(seed))


def create_selector_context(
    y: np.ndarray, n_classes: int, hierarchy: Hierarchy | None, seed: int | np.random.Generator
) -> SelectorContext:
    """Build a context from copies of the arrays, so that one selector's mutations cannot affect another."""
    hierarchy_copy = hierarchy and Hierarchy(hierarchy.nodes, hierarchy.parents.copy(), hierarchy.depths.copy())
    return SelectorContext(np.array(y, dtype=np.int64), n_classes, hierarchy_copy, np.random.default_rng(seed))


def run_learner(
    method: Method, params: Mapping[str, Any], X: np.ndarray, labels: np.ndarray, n_classes: int, seed: int
) -> LearnerOutput:
    """Stream the rows of `X` in several blocks, even if they would fit in one."""
    blocks = iter_row_blocks(np.asarray(X, dtype=np.float64), np.asarray(labels, dtype=np.int64))
    sub_blocks = (sub_block for block in blocks for sub_block in _split_block(block))
    return stream_rows(method, params, create_learner_context(n_classes, seed), sub_blocks)


def _split_block(block: RowBlock) -> Iterator[RowBlock]:
    n_rows = len(block.labels)
    for start, end in pairwise(sorted({0, n_rows // 3, n_rows // 3 + 1, n_rows})):
        offsets = block.indptr[start : end + 1]
        entries = slice(offsets[0], offsets[-1])
        yield RowBlock(
            offsets - offsets[0],
            block.features[entries].copy(),
            block.values[entries].copy(),
            block.labels[start:end].copy(),
        )


def run_selector(
    method: Method,
    params: Mapping[str, Any],
    X: Any,
    y: np.ndarray,
    n_classes: int,
    hierarchy: Hierarchy | None,
    seed: int,
    reports: Sequence[int] | None = None,
) -> SelectorOutput:
    """Stream the columns of `X` in three groups, with an interim selection at each column count in `reports`."""
    group_ends = compute_group_ends(3, X.shape[1])
    if reports is None:
        reports = [group_ends[0] // 2, *group_ends[:-1]]  # Inside the first group, and between groups.
    blocks = iter_matrix_blocks(validate_dense_or_sparse(X), group_ends, reports)
    return stream_columns(method, params, create_selector_context(y, n_classes, hierarchy, seed), blocks)


def compare_predictions(actual: LearnerOutput, expected: LearnerOutput) -> str:
    """Describe the first difference that exceeds rounding error, or return "" if there is none."""
    mismatched_rows = np.flatnonzero(actual.codes != expected.codes)
    if actual.scores is not None and expected.scores is not None:
        magnitudes = np.abs(np.nan_to_num(expected.scores.astype(np.float64), posinf=0, neginf=0)).max(axis=1)
        tolerances = RELATIVE_TOLERANCE * (magnitudes + np.median(magnitudes))
        is_close = np.isclose(actual.scores, expected.scores, rtol=0, atol=tolerances[:, None])
        if not is_close.all():
            row, code = np.argwhere(~is_close)[0]
            scores = f"{actual.scores[row, code]:.8g} versus {expected.scores[row, code]:.8g}"
            return f"in row {row}, the score of class {code} is {scores}"
        if len(mismatched_rows) <= max(1, MAX_MISMATCH_FRACTION * len(is_close)):
            return ""
    if len(mismatched_rows):
        row = mismatched_rows[0]
        return f"in row {row}, the predicted class is {actual.codes[row]} versus {expected.codes[row]}"
    if (actual.scores is None) != (expected.scores is None):
        return "one run returns scores for every row and the other returns class codes"
    return ""


def compare_selections(actual: SelectorOutput, expected: SelectorOutput) -> str:
    """Describe the first difference, ignoring the order within a selection, or return "" if there is none."""
    pairs = zip([*actual.interim, actual.selected], [*expected.interim, expected.selected], strict=True)
    for actual_selection, expected_selection in pairs:
        if len(mismatched_features := np.setxor1d(actual_selection, expected_selection)):
            stage = "the final" if actual_selection is actual.selected else "an interim"
            return f"feature {mismatched_features[0]} is in {stage} selection of only one run"
    return ""
