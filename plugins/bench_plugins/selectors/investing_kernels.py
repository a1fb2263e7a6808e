"""Alpha-investing's tests on dense columns, which define its selection."""

import math

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION
from bench_plugins.selectors.base import MIN_RESIDUAL_VARIANCE, compute_dot_product, normalize_column
from bench_plugins.selectors.class_coding import compute_lambda_p_value, subtract_class_means
from bench_plugins.selectors.class_stats import ClassPartition

# Below this residual sum of squares the fit is exact, and no further column is selected.
MIN_SQUARED_ERROR = 1e-20


@kernel(forceinline=True, **NO_ALLOCATION)
def compute_alpha(wealth: float, feature: int) -> float:
    return wealth / (2 * (feature + 2))  # The intercept has position 1 in the stream.


@kernel(forceinline=True, **KERNEL_ONLY)
def compute_likelihood_p_value(n_rows: int, error_reduction: float, squared_error: float) -> float:
    return math.exp(-n_rows * error_reduction / (2 * squared_error))


@kernel(**NO_ALLOCATION)
def process_candidates(
    first_feature: int,
    columns: np.ndarray,
    basis: np.ndarray,
    features: np.ndarray,
    n_selected: int,
    residual: np.ndarray,
    partition: ClassPartition | None,
    within_basis: np.ndarray,
    wealth: float,
    payout: float,
) -> tuple[int, float]:
    """Test each of `columns` in order, and return the updated `n_selected` and `wealth`.

    The authors' rule (partition=None) updates `residual`, and the nominal rule updates `within_basis`.
    """
    squared_error = compute_dot_product(residual, residual)
    for j in range(len(columns)):
        alpha = compute_alpha(wealth, first_feature + j)
        wealth -= alpha
        candidate = basis[n_selected]
        if squared_error < MIN_SQUARED_ERROR or not normalize_column(columns[j], candidate):
            continue
        residual_variance = _compute_residual_variance(basis, n_selected, candidate, 1.0)
        if residual_variance < MIN_RESIDUAL_VARIANCE:
            continue
        if partition is None:  # numba resolves the branches on `partition` at compile time.
            error_reduction = compute_dot_product(candidate, residual) ** 2 / residual_variance
            p_value = compute_likelihood_p_value(len(candidate), error_reduction, squared_error)
        else:
            n_classes = len(partition.classes)
            residual_degrees = len(candidate) - n_classes - n_selected
            if residual_degrees < 1:
                continue
            within_column = within_basis[n_selected]
            subtract_class_means(candidate, partition, within_column)
            within_variance = _compute_residual_variance(
                within_basis, n_selected, within_column, compute_dot_product(within_column, within_column)
            )
            p_value = compute_lambda_p_value(within_variance / residual_variance, residual_degrees, n_classes - 1)
        if p_value < alpha:
            _orthonormalize_row(basis, n_selected, 0.0)
            if partition is None:
                _subtract_projection(candidate, residual)
                squared_error = compute_dot_product(residual, residual)
            else:
                _orthonormalize_row(within_basis, n_selected, MIN_RESIDUAL_VARIANCE)
            features[n_selected] = first_feature + j
            n_selected += 1
            wealth += payout
    return n_selected, wealth


@kernel(forceinline=True, **KERNEL_ONLY)
def _compute_residual_variance(basis: np.ndarray, n_selected: int, column: np.ndarray, variance: float) -> float:
    """Return the part of `variance`, the squared length of `column`, that is orthogonal to `basis[:n_selected]`."""
    for slot in range(n_selected):
        variance -= compute_dot_product(basis[slot], column) ** 2
    return variance


@kernel(**KERNEL_ONLY)
def _orthonormalize_row(basis: np.ndarray, slot: int, min_variance: float) -> None:
    """Orthonormalize `basis[slot]` against the earlier rows, or zero it if at most `min_variance` remains."""
    vector = basis[slot]
    for step in range(2 * slot):  # Two Gram-Schmidt passes, because one loses orthogonality.
        _subtract_projection(basis[step % slot], vector)
    variance = compute_dot_product(vector, vector)
    norm = math.sqrt(variance) if variance > min_variance else math.inf
    for i in range(len(vector)):
        vector[i] /= norm


@kernel(**KERNEL_ONLY)
def _subtract_projection(unit_vector: np.ndarray, vector: np.ndarray) -> None:
    coefficient = compute_dot_product(unit_vector, vector)
    for i in range(len(vector)):
        vector[i] -= coefficient * unit_vector[i]
