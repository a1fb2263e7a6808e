"""The base class of the neighbourhood selectors."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from bench_core import SelectorContext, Skip
from bench_plugins.limits import MAX_NEIGHBOURHOOD_ROWS
from bench_plugins.parameters import validate_bool
from bench_plugins.selectors.base import BlockSelector, ensure_capacity
from bench_plugins.selectors.neighbourhood.multivariate import compute_multivariate_gamma
from bench_plugins.selectors.neighbourhood.rules import K_NEAREST, rescale_column
from bench_plugins.selectors.neighbourhood.univariate import compute_adaptive_gammas, compute_k_nearest_gammas


class SelectionSnapshot(NamedTuple):
    features: list[int]
    univariate_gammas: list[float]
    columns: np.ndarray
    precisions: np.ndarray


class NeighbourhoodSelector(BlockSelector):
    """Stores the selected columns, and computes their gamma with one column added or removed.

    `best_gamma` is the gamma that a candidate must reach. `univariate_gammas[i]` is the gamma of `features[i]`.
    """

    rule: int
    k = 0

    def __init__(self, context: SelectorContext, self_neighbour: bool) -> None:
        n_rows = len(context.y)
        if n_rows > MAX_NEIGHBOURHOOD_ROWS:
            raise Skip(
                f"it stores a distance for every pair of rows and supports at most {MAX_NEIGHBOURHOOD_ROWS:,} rows, "
                f"got n_rows={n_rows:,}"
            )
        self.labels, self.row_weights = context.y.astype(np.int64), np.ones(n_rows)
        self.features: list[int] = []
        self.univariate_gammas: list[float] = []
        self.best_gamma = 0.0
        self._self_neighbour = validate_bool("self_neighbour", self_neighbour)
        # A slot per selected column, followed by one for the candidate.
        self._columns, self._precisions = np.empty((1, n_rows)), np.empty(1)
        self._cached_distances, self._n_cached_slots = np.empty((n_rows, n_rows)), np.zeros(n_rows, np.int64)
        self._row_order, self._row_scores = np.arange(n_rows), np.zeros(n_rows)

    def add_block(self, first: int, columns: np.ndarray) -> None:
        self._process_candidates(first, columns, self._compute_univariate_gammas(columns))

    def selected(self) -> list[int]:
        return list(self.features)

    @abstractmethod
    def process_candidate(self, feature: int, column: np.ndarray, univariate_gamma: float) -> None:
        """Apply the method's selection rule to one non-constant column."""

    def _compute_univariate_gammas(self, columns: np.ndarray) -> np.ndarray:
        sort_orders = columns.argsort(axis=1)
        if self.rule == K_NEAREST:
            return compute_k_nearest_gammas(
                columns, sort_orders, self.labels, self.row_weights, self.k, self._self_neighbour
            )
        return compute_adaptive_gammas(columns, sort_orders, self.labels, self.rule, self._self_neighbour)

    def _process_candidates(self, first_feature: int, columns: np.ndarray, univariate_gammas: np.ndarray) -> None:
        for index, gamma in enumerate(univariate_gammas.tolist()):
            if gamma == gamma:  # Skips NaN, the gamma of a constant column.
                self.process_candidate(first_feature + index, columns[index], gamma)

    def compute_gamma_with(self, column: np.ndarray, univariate_gamma: float, min_gamma: float) -> float:
        """Store `column` as the candidate and return the joint gamma, or possibly -1 if it is below `min_gamma`."""
        slot = len(self.features)
        self._precisions[slot] = rescale_column(column, self._columns[slot])
        return self._compute_gamma(slot, min_gamma) if slot else univariate_gamma

    def compute_gamma_without(self, feature: int, min_gamma: float) -> float:
        """Return the gamma of the selection without `feature`, or possibly -1 if it is below `min_gamma`."""
        return self._compute_gamma(self.features.index(feature), min_gamma) if len(self.features) > 1 else 0.0

    def accept_candidate(self, feature: int, univariate_gamma: float) -> None:
        """Select the column last passed to `compute_gamma_with`."""
        self.features.append(feature)
        self.univariate_gammas.append(univariate_gamma)
        self._columns = ensure_capacity(self._columns, len(self.features) + 1)
        self._precisions = ensure_capacity(self._precisions, len(self._columns))
        self._row_order = (self._row_scores - self.row_weights).argsort()

    def remove_feature(self, feature: int) -> None:
        slot, n_selected = self.features.index(feature), len(self.features)
        for array in (self._columns, self._precisions):
            array[slot : n_selected - 1] = array[slot + 1 : n_selected]
        del self.features[slot], self.univariate_gammas[slot]
        self._n_cached_slots[:] = 0

    def create_snapshot(self) -> SelectionSnapshot:
        return SelectionSnapshot(
            list(self.features), list(self.univariate_gammas), self._columns.copy(), self._precisions.copy()
        )

    def restore_snapshot(self, snapshot: SelectionSnapshot) -> None:
        self.features, self.univariate_gammas = snapshot.features, snapshot.univariate_gammas
        self._columns, self._precisions = snapshot.columns, snapshot.precisions
        self._n_cached_slots[:] = 0

    def _compute_gamma(self, toggled_slot: int, min_gamma: float) -> float:
        return compute_multivariate_gamma(
            self._columns,
            self._precisions,
            len(self.features),
            toggled_slot,
            min_gamma,
            self._cached_distances,
            self._n_cached_slots,
            self._row_order,
            self._row_scores,
            self.labels,
            self.row_weights,
            self.rule,
            self.k,
            self._self_neighbour,
        )
