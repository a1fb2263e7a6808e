"""OSFS and Fast-OSFS: Wu, Yu, Ding, Wang and Zhu, "Online Feature Selection with Streaming Features"."""

import numpy as np

from bench_core import SelectorContext, kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION
from bench_plugins.parameters import validate_int
from bench_plugins.selectors.ancova import (
    AncovaState,
    append_gram_entries,
    condition_on_candidate,
    create_ancova_state,
    grow_ancova_state,
    is_independent_of_class,
    remove_gram_entries,
)
from bench_plugins.selectors.base import compute_critical_correlation, compute_dot_product, remove_matrix_slot
from bench_plugins.selectors.class_coding import compute_critical_lambda
from bench_plugins.selectors.independence import FisherZState, G2State, is_conditionally_independent
from bench_plugins.selectors.relevance import copy_slot
from bench_plugins.selectors.screening import ScreeningSelector


class OSFS(ScreeningSelector):
    """Select each relevant column, then remove those that are independent of the class given a subset of the others.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    test : {"fisher-z", "g2"}, default="fisher-z"
        Independence test. "g2" requires discrete columns or `bins`.
    alpha : float, default=0.01
        Significance level, in (0, 1).
    max_conditioning : int, default=3
        Maximum size of a conditioning set.
    bins : int, optional
        Number of quantile bins per column, from 2 to 64. Requires test="g2".
    class_coding : {"nominal", "ordinal"}, default="nominal"
        With three or more classes, "nominal" replaces Fisher's z with the F test of an analysis of covariance.
        "ordinal" is the authors' rule, which correlates with the class code and so depends on class names.
        Both are equivalent with test="g2".
    """

    discrete_test = "g2"
    tests_candidate_first = False

    def __init__(
        self,
        context: SelectorContext,
        test: str = "fisher-z",
        alpha: float = 0.01,
        max_conditioning: int = 3,
        bins: int | None = None,
        class_coding: str = "nominal",
    ) -> None:
        super().__init__(context, test, alpha, bins, class_coding)
        n_rows = len(context.y)
        max_subset_size = min(validate_int("max_conditioning", max_conditioning), n_rows)
        critical_values = [
            compute_critical_correlation(n_rows, self.alpha, size) for size in range(max_subset_size + 1)
        ]
        self._fisher_z = FisherZState(
            correlations=np.empty((0, 0)), critical_values=np.array(critical_values), loadings=np.empty((0, 0))
        )
        self._subset = np.empty(max_subset_size, np.int64)
        self._count_indices = np.empty(n_rows)
        self._ancova = None
        if self.partition is not None and not self.is_discrete:
            critical_lambdas = [
                compute_critical_lambda(self.partition, self.alpha, size) for size in range(max_subset_size + 1)
            ]
            self._ancova = create_ancova_state(self.partition, np.array(critical_lambdas))

    def remove_redundant(self, n_slots: int) -> int:
        g2 = G2State(
            self.slot_columns,
            self.target,
            self.n_classes,
            self.critical_g2,
            self.xlogx,
            self.counts,
            self._count_indices,
        )
        n_selected = next_slot = self.n_selected
        while next_slot < n_slots:
            if self._ancova is not None:
                if n_selected == self._ancova.grams.shape[2]:
                    self._ancova = grow_ancova_state(self._ancova)
            elif n_selected == len(self._fisher_z.correlations):
                correlations = np.pad(self._fisher_z.correlations, (0, max(n_selected, 16)))
                loadings = np.empty((len(self._subset), len(correlations) + 1))
                self._fisher_z = self._fisher_z._replace(correlations=correlations, loadings=loadings)
            n_selected, next_slot = _process_candidates(
                self.slot_columns,
                self.feature_stats,
                n_selected,
                next_slot,
                n_slots,
                self.tests_candidate_first,
                self._subset,
                self._fisher_z,
                g2,
                self._ancova,
            )
        return n_selected


class FastOSFS(OSFS):
    """OSFS that tests the candidate for redundancy first, so a redundant candidate removes no selected column.

    Parameters
    ----------
    context, test, alpha, max_conditioning, bins, class_coding
        See `OSFS`.
    """

    tests_candidate_first = True


@kernel(**NO_ALLOCATION)
def _process_candidates(
    slot_columns: np.ndarray,
    feature_stats: np.ndarray,
    n_selected: int,
    next_slot: int,
    n_slots: int,
    tests_candidate_first: bool,
    subset: np.ndarray,
    fisher_z: FisherZState,
    g2: G2State,
    ancova: AncovaState | None,
) -> tuple[int, int]:
    """Return the updated `n_selected` and `next_slot`, which is below `n_slots` if the test's matrices are full.

    numba compiles a separate version for ancova=None, and resolves the branches on `ancova` at compile time.
    """
    correlations = fisher_z.correlations
    capacity = len(correlations) if ancova is None else ancova.grams.shape[2]
    while next_slot < n_slots and n_selected < capacity:
        # During its tests, the candidate occupies slot `n_selected`, directly after the selected columns.
        copy_slot(slot_columns, feature_stats, next_slot, n_selected)
        next_slot += 1
        if ancova is not None:
            append_gram_entries(slot_columns, n_selected, ancova)
        elif not g2.n_classes:
            for slot in range(n_selected + 1):
                correlation = compute_dot_product(slot_columns[slot], slot_columns[n_selected])
                correlations[slot, n_selected] = correlations[n_selected, slot] = correlation
        if tests_candidate_first and _is_redundant(n_selected, n_selected, subset, feature_stats, fisher_z, g2, ancova):
            continue
        if ancova is not None:
            condition_on_candidate(n_selected, ancova)
        tested_slot = 0
        while tested_slot < n_selected:
            if not _is_redundant(tested_slot, n_selected, subset, feature_stats, fisher_z, g2, ancova):
                tested_slot += 1
                continue
            for slot in range(tested_slot, n_selected):
                copy_slot(slot_columns, feature_stats, slot + 1, slot)
            if ancova is None:
                remove_matrix_slot(correlations, tested_slot, n_selected)
            else:
                remove_gram_entries(tested_slot, n_selected, ancova)
            n_selected -= 1
        if tests_candidate_first or not _is_redundant(
            n_selected, n_selected, subset, feature_stats, fisher_z, g2, ancova
        ):
            n_selected += 1
    return n_selected, next_slot


@kernel(forceinline=True, **KERNEL_ONLY)
def _is_redundant(
    tested_slot: int,
    candidate_slot: int,
    subset: np.ndarray,
    feature_stats: np.ndarray,
    fisher_z: FisherZState,
    g2: G2State,
    ancova: AncovaState | None,
) -> bool:
    if ancova is None:
        return is_conditionally_independent(tested_slot, candidate_slot, subset, feature_stats, fisher_z, g2)
    return is_independent_of_class(tested_slot, candidate_slot, ancova)
