"""SAOLA and group-SAOLA: Yu, Wu, Ding and Pei, ACM TKDD 11(2), 2016."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from bench_core import SelectorContext, Skip
from bench_plugins.limits import MAX_SLOW_EXPANDED_CELLS
from bench_plugins.selectors.compressed import ColumnIndex, CompressedColumn, build_column_index, compress_columns
from bench_plugins.selectors.relevance import screen_by_correlation
from bench_plugins.selectors.saola_kernels import mark_redundant, process_candidates
from bench_plugins.selectors.screening import FEATURE_STATS_DTYPE, ScreeningSelector, renumber_features
from bench_plugins.selectors.sparse_screen import iter_dense_blocks


class SAOLA(ScreeningSelector):
    """Select each relevant column, and remove the less relevant column of each redundant pair.

    A pair is redundant if the association between its columns exceeds the smaller of their relevances.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    test : {"fisher-z", "su"}, default="fisher-z"
        Measure of association: correlation, or symmetric uncertainty. "su" requires discrete columns or `bins`.
    alpha : float, default=0.01
        Significance level of the relevance test, in (0, 1).
    bins : int, optional
        Number of quantile bins per column, from 2 to 64. Requires test="su".
    class_coding : {"nominal", "ordinal"}, default="nominal"
        With three or more classes, "nominal" measures relevance by the correlation ratio and its F test.
        "ordinal" is the authors' rule, which correlates with the class code and so depends on class names.
        Both are equivalent with test="su".
    """

    discrete_test = "su"
    # With `is_compressed`, each row of `slot_columns` holds only the position of its column in these two.
    _compressed: Sequence[CompressedColumn] = ()
    _column_index: ColumnIndex | None = None

    def __init__(
        self,
        context: SelectorContext,
        test: str = "fisher-z",
        alpha: float = 0.01,
        bins: int | None = None,
        class_coding: str = "nominal",
    ) -> None:
        super().__init__(context, test, alpha, bins, class_coding)

    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        if self.is_discrete:
            if (n_cells := (first + columns.shape[0]) * columns.shape[1]) > MAX_SLOW_EXPANDED_CELLS:
                raise Skip(
                    f"test='su' expands every non-empty sparse column and supports at most "
                    f"{MAX_SLOW_EXPANDED_CELLS:,} cells, got n_cells={n_cells:,} so far; use test='fisher-z'"
                )
            super().add_sparse_block(first, columns)
            return
        candidates: list[CompressedColumn] = []
        candidate_stats = []
        for offsets, block in iter_dense_blocks(columns, self.screen_sparse_columns(columns)):
            unit_columns, stats = np.empty_like(block), np.zeros(len(block), FEATURE_STATS_DTYPE)
            n_relevant = screen_by_correlation(
                first, block, unit_columns, stats, 0, self.target, self.partition, self.critical_correlation
            )
            renumber_features(stats[:n_relevant], first, offsets)
            candidates.extend(compress_columns(unit_columns[:n_relevant]))
            candidate_stats.append(stats[:n_relevant])
        if candidates:
            self._compressed = [*self._get_compressed_selection(), *candidates]
            self.is_compressed = True
            self._column_index = build_column_index(self._compressed, columns.shape[1])
            self.slot_columns = np.arange(len(self._compressed), dtype=np.float64).reshape(-1, 1)
            self.feature_stats = np.concatenate([self.feature_stats[: self.n_selected], *candidate_stats])
            self.n_selected = self.remove_redundant(len(self._compressed))

    def _get_compressed_selection(self) -> Iterable[CompressedColumn]:
        slot_columns = self.slot_columns[: self.n_selected]
        if not self.is_compressed:
            return compress_columns(slot_columns)
        return [self._compressed[index] for index in slot_columns[:, 0].astype(np.int64).tolist()]

    def remove_redundant(self, n_slots: int) -> int:
        # As in the authors' code, a redundant pair of equally relevant discrete columns stays selected.
        return self._compare_candidates(0, n_slots, reject_ties=not self.is_discrete)

    def _compare_candidates(self, first_slot: int, n_slots: int, *, reject_ties: bool) -> int:
        return process_candidates(
            self.slot_columns,
            self.feature_stats,
            first_slot,
            self.n_selected,
            n_slots,
            reject_ties,
            self.xlogx,
            self.counts,
            self._column_index,
        )


class GroupSAOLA(SAOLA):
    """Run SAOLA within each group and, when a group ends, compare its selection with those of earlier groups.

    Parameters
    ----------
    context, test, alpha, bins, class_coding
        See `SAOLA`.
    """

    # The first slot of each group. The last entry is for the current group.
    _group_starts: tuple[int, ...] = (0,)

    def remove_redundant(self, n_slots: int) -> int:
        return self._compare_candidates(self._group_starts[-1], n_slots, reject_ties=True)

    def _find_retained_slots(self) -> np.ndarray:
        """Return the slots that would remain selected if the current group ended now."""
        redundant_mask = np.zeros(self.n_selected, np.bool_)
        mark_redundant(
            self.slot_columns,
            self.feature_stats,
            np.array(self._group_starts),
            redundant_mask,
            self.xlogx,
            self.counts,
            self._column_index,
        )
        return np.flatnonzero(~redundant_mask)

    def end_group(self) -> None:
        slots = self._find_retained_slots()
        self.slot_columns[: len(slots)] = self.slot_columns[slots]
        self.feature_stats[: len(slots)] = self.feature_stats[slots]
        group_starts = np.searchsorted(slots, [*self._group_starts, self.n_selected])
        self._group_starts = tuple(np.unique(group_starts).tolist())
        self.n_selected = len(slots)

    def selected(self) -> np.ndarray:
        return self.feature_stats["feature"][self._find_retained_slots()]
