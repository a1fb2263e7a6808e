"""OH_ReliefF: online feature selection for hierarchical classes by the HF_ReliefF weight."""

import math
from typing import Any

import numpy as np

from bench_core import Hierarchy, Method, SelectorContext, kernel, select
from bench_plugins.parameters import validate_choice, validate_float
from bench_plugins.selectors.base import BlockSelector, compute_dot_product, normalize_column, pad_array
from bench_plugins.selectors.hf_relieff import HFReliefF
from bench_plugins.selectors.unit_range import SCORE_TOLERANCE, scale_to_unit_range

CRITICAL_Z = 2.5758  # For a two-sided Fisher's z test at alpha=0.01.
COVARIANCE_TOLERANCE = 1e-12


class OHReliefF(BlockSelector):
    """Select a column if it increases the joint HF_ReliefF weight, or outweighs the columns it is redundant with.

    Parameters
    ----------
    context : SelectorContext
        The training labels, the optional class hierarchy and the random number generator.
    k : int, default=25
        Number of nearest neighbours per class.
    delta : float, default=0.001
        Minimum univariate weight of a candidate.
    redundancy : {"fisher-z", "literal"}, default="fisher-z"
        "fisher-z" compares the candidate with the selected columns that are significantly correlated with it.
        "literal" is the paper's rule, which compares random pairs of columns whose covariance is not zero.
    """

    def __init__(
        self, context: SelectorContext, k: int = 25, delta: float = 0.001, redundancy: str = "fisher-z"
    ) -> None:
        self._delta = validate_float("delta", delta, allow_zero=True)
        self._redundancy = validate_choice("redundancy", redundancy, ("fisher-z", "literal"))
        self._rng = context.rng
        self._relief = HFReliefF(context, k)
        n_rows = len(context.y)
        self._critical_correlation = math.tanh(CRITICAL_Z / math.sqrt(n_rows - 3)) if n_rows > 3 else math.inf
        self._joint_weight = -math.inf
        # In order of arrival. The arrays have spare capacity, whose first entry holds the candidate.
        self._features: list[int] = []
        self._univariate_weights = np.empty(0)
        self._columns = np.empty((0, n_rows))
        self._unit_columns = np.empty((0, n_rows))

    def add_block(self, first: int, columns: np.ndarray) -> None:
        varying_indices, scaled_columns = scale_to_unit_range(columns, self._relief.row_order)
        weights = self._relief.compute_univariate_weights(scaled_columns)
        for index, column, weight in zip(varying_indices.tolist(), scaled_columns, weights.tolist(), strict=True):
            if weight >= self._delta - SCORE_TOLERANCE:
                self._process_candidate(first + index, column, weight)

    def selected(self) -> list[int]:
        return list(self._features)

    def _process_candidate(self, feature: int, column: np.ndarray, univariate_weight: float) -> None:
        candidate_index = len(self._features)
        if candidate_index == len(self._columns):
            capacity = 2 * candidate_index + 8
            self._univariate_weights = pad_array(self._univariate_weights, capacity)
            self._columns = pad_array(self._columns, capacity)
            self._unit_columns = pad_array(self._unit_columns, capacity)
        self._univariate_weights[candidate_index], self._columns[candidate_index] = univariate_weight, column
        normalize_column(column, self._unit_columns[candidate_index])
        joint_weight = self._relief.compute_joint_weight(column)
        if joint_weight > self._joint_weight + SCORE_TOLERANCE:
            removed_indices = []
        elif self._redundancy == "literal":
            removed_indices = self._find_redundant_by_sampling(candidate_index + 1)
        else:
            removed_indices = _find_redundant_by_correlation(
                self._unit_columns, self._univariate_weights, candidate_index, self._critical_correlation
            )
        if removed_indices == [candidate_index]:
            return
        self._features.append(feature)
        if not removed_indices:
            self._relief.accept_candidate(column)
            self._joint_weight = joint_weight
            return
        retained_indices = np.delete(np.arange(candidate_index + 1), removed_indices)
        self._features = [self._features[index] for index in retained_indices]
        for array in (self._univariate_weights, self._columns, self._unit_columns):
            array[: len(retained_indices)] = array[retained_indices]
        self._joint_weight = self._relief.replace_selection(self._columns[: len(retained_indices)].copy())

    def _find_redundant_by_sampling(self, n_columns: int) -> list[int]:
        """Draw up to `n_columns` pairs, and return the lower-weight index of each pair with non-zero covariance."""
        weights = self._univariate_weights
        retained_indices, removed_indices = list(range(n_columns)), []
        for _ in range(n_columns):
            if len(retained_indices) < 2:
                break
            i, j = sorted(self._rng.choice(retained_indices, 2, replace=False).tolist())
            left, right = self._columns[i], self._columns[j]
            if abs((left - left.mean()) @ (right - right.mean())) > COVARIANCE_TOLERANCE * (len(left) - 1):
                removed_indices.append(i if weights[i] < weights[j] - SCORE_TOLERANCE else j)
                retained_indices.remove(removed_indices[-1])
        return removed_indices


class _WeightRecorder(BlockSelector):
    """Selects nothing, and appends the joint weight of all columns to `weights`."""

    def __init__(self, context: SelectorContext, k: int, weights: list[float]) -> None:
        self._relief, self._weights = HFReliefF(context, k), weights
        self._blocks: list[np.ndarray] = []

    def add_block(self, first: int, columns: np.ndarray) -> None:
        _, scaled_columns = scale_to_unit_range(columns, self._relief.row_order)
        self._blocks.append(scaled_columns)

    def selected(self) -> list[int]:
        columns = np.concatenate(self._blocks)
        self._weights.append(self._relief.replace_selection(columns) if len(columns) else 0.0)
        return []


def hf_relieff(X: Any, y: Any, hierarchy: Hierarchy | None = None, k: int = 25) -> float:
    """Compute the joint HF_ReliefF weight of all columns of `X`.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
        Feature values. Each column is min-max scaled, and constant columns are ignored.
    y : array-like of shape (n_rows,)
        Class labels.
    hierarchy : Hierarchy, optional
        The class hierarchy. Without one, all classes are siblings.
    k : int, default=25
        Number of nearest neighbours per class.

    Returns
    -------
    float
        The weight; 0 if every column is constant.
    """
    weights: list[float] = []
    select(Method("hf-relieff", "selector", _WeightRecorder), X, y, hierarchy=hierarchy, k=k, weights=weights)
    return weights[0]


@kernel
def _find_redundant_by_correlation(
    unit_columns: np.ndarray, weights: np.ndarray, candidate_index: int, critical_correlation: float
) -> list[int]:
    """Return the indices correlated with the candidate, or only `candidate_index` if it does not outweigh them all."""
    correlated_indices = []
    for index in range(candidate_index):
        if abs(compute_dot_product(unit_columns[index], unit_columns[candidate_index])) >= critical_correlation:
            if weights[index] >= weights[candidate_index] - SCORE_TOLERANCE:
                return [candidate_index]
            correlated_indices.append(index)
    return correlated_indices
