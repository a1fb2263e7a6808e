"""SAOLA's pairwise comparisons.

With a `ColumnIndex`, each row of `slot_columns` holds only the slot's position in it. numba compiles a separate version
for column_index=None, and resolves the branches on `column_index` at compile time.
"""

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION
from bench_plugins.selectors.base import compute_dot_product
from bench_plugins.selectors.compressed import ColumnIndex, compute_exact_correlation, estimate_correlations
from bench_plugins.selectors.discrete import compute_joint_entropy, compute_symmetric_uncertainty
from bench_plugins.selectors.relevance import copy_slot, round_association


@kernel(**KERNEL_ONLY)
def _get_relevance(feature_stats: np.ndarray, slot: int) -> float:
    return round_association(abs(feature_stats[slot]["relevance"]))


@kernel(forceinline=True, **KERNEL_ONLY)
def _is_redundant_pair(
    slot_columns: np.ndarray,
    feature_stats: np.ndarray,
    x_slot: int,
    y_slot: int,
    xlogx: np.ndarray,
    counts: np.ndarray,
    column_index: ColumnIndex | None,
) -> bool:
    """Compare `x_slot` with the later slot `y_slot`."""
    if column_index is not None:
        x_column, y_column = int(slot_columns[x_slot, 0]), int(slot_columns[y_slot, 0])
        if column_index.cached_column[0] != y_column:
            estimate_correlations(column_index, y_column)
        excess = abs(column_index.correlations[x_column]) - min(
            abs(feature_stats[x_slot]["relevance"]), abs(feature_stats[y_slot]["relevance"])
        )
        if abs(excess) > column_index.margin:
            return excess > 0
        association = abs(compute_exact_correlation(column_index, x_column, y_column))
    elif len(counts):  # `counts` is empty with test="fisher-z".
        x_stats, y_stats = feature_stats[x_slot], feature_stats[y_slot]
        pair_counts = counts[: x_stats["n_levels"] * y_stats["n_levels"]]
        joint_entropy = compute_joint_entropy(
            slot_columns[x_slot], slot_columns[y_slot], y_stats["n_levels"], xlogx, pair_counts
        )
        association = compute_symmetric_uncertainty(x_stats["entropy"], y_stats["entropy"], joint_entropy)
    else:
        association = abs(compute_dot_product(slot_columns[x_slot], slot_columns[y_slot]))
    min_relevance = min(_get_relevance(feature_stats, x_slot), _get_relevance(feature_stats, y_slot))
    return round_association(association) > min_relevance


@kernel(**NO_ALLOCATION)
def process_candidates(
    slot_columns: np.ndarray,
    feature_stats: np.ndarray,
    first_slot: int,
    n_selected: int,
    n_slots: int,
    reject_ties: bool,
    xlogx: np.ndarray,
    counts: np.ndarray,
    column_index: ColumnIndex | None,
) -> int:
    """Compare each candidate with the selected slots from `first_slot` on, and return the new `n_selected`."""
    for candidate_slot in range(n_selected, n_slots):
        candidate_relevance = _get_relevance(feature_stats, candidate_slot)
        is_rejected, n_retained = False, first_slot
        for slot in range(first_slot, n_selected):
            if not is_rejected and _is_redundant_pair(
                slot_columns, feature_stats, slot, candidate_slot, xlogx, counts, column_index
            ):
                if _get_relevance(feature_stats, slot) < candidate_relevance:
                    continue
                is_rejected = reject_ties or _get_relevance(feature_stats, slot) > candidate_relevance
            if n_retained != slot:
                copy_slot(slot_columns, feature_stats, slot, n_retained)
            n_retained += 1
        n_selected = n_retained
        if not is_rejected:
            copy_slot(slot_columns, feature_stats, candidate_slot, n_selected)
            n_selected += 1
    return n_selected


@kernel(**NO_ALLOCATION)
def mark_redundant(
    slot_columns: np.ndarray,
    feature_stats: np.ndarray,
    group_starts: np.ndarray,
    redundant_mask: np.ndarray,
    xlogx: np.ndarray,
    counts: np.ndarray,
    column_index: ColumnIndex | None,
) -> None:
    """Compare the current group with earlier ones. As in the authors' code, a marked slot can still mark others."""
    for candidate_slot in range(group_starts[-1], len(redundant_mask)):
        for group in range(1, len(group_starts)):
            for slot in range(group_starts[group - 1], group_starts[group]):
                if _is_redundant_pair(slot_columns, feature_stats, slot, candidate_slot, xlogx, counts, column_index):
                    if _get_relevance(feature_stats, slot) > _get_relevance(feature_stats, candidate_slot):
                        redundant_mask[candidate_slot] = True
                        break
                    redundant_mask[slot] = True
