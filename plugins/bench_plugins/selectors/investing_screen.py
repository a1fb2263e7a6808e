"""Decide Alpha-investing's tests from a sparse regression, where rounding cannot change the dense kernel's result."""

import math
from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import NO_ALLOCATION
from bench_plugins.selectors.base import MIN_RESIDUAL_VARIANCE, normalize_column
from bench_plugins.selectors.class_coding import compute_lambda_p_value
from bench_plugins.selectors.class_stats import ClassPartition
from bench_plugins.selectors.investing_kernels import MIN_SQUARED_ERROR, compute_alpha, compute_likelihood_p_value
from bench_plugins.selectors.sparse_regression import (
    Projection,
    RegressionState,
    SparseRegression,
    bound_variance_by_gram,
    bound_variance_by_leverage,
    compute_explained_length,
)
from bench_plugins.selectors.sparse_screen import get_class_indices

# The relative error allowed for in a p-value.
_P_VALUE_MARGIN = 1e-7
# A shorter projection of a unit column is the rounding error of an exact zero.
_ZERO_LENGTH = 1e-10
# Allows for the regression coefficients of a column that has not been regressed, which multiply the targets' error.
_UNPROJECTED_ERROR_FACTOR = 100


class SignificanceTest(NamedTuple):
    """The degrees of freedom of the next test, and bounds on the rounding errors of its inputs."""

    n_rows: int
    class_degrees: int  # 0 selects the authors' rule.
    residual_degrees: int
    length_error: float  # Of the length of a unit column's projection on the targets' residuals.
    explained_error: float  # Of its square, which the nominal rule computes as a difference of two variances.


class InvestingScreen:
    """The model of the selected columns, starting from the dense kernel's orthonormal `basis`.

    `is_valid` becomes False if it is uncertain whether that kernel would treat a target as fitted exactly.
    """

    def __init__(self, basis: np.ndarray, y: np.ndarray, partition: ClassPartition | None) -> None:
        self._n_rows, self._n_selected, self.is_valid = len(y), 0, True
        if partition is None:
            self._class_degrees, targets = 0, np.empty((len(y), 1))
            normalize_column(y.astype(np.float64), targets.ravel())
            targets -= targets.mean()  # Removes the rounding error of the first mean.
        else:
            self._class_degrees, class_sizes = len(partition.classes) - 1, partition.class_sizes
            class_targets = (np.eye(len(class_sizes)) - class_sizes / self._n_rows) / np.sqrt(class_sizes)
            targets = class_targets[get_class_indices(partition)]
        self.regression = SparseRegression(targets)
        for column in basis:
            self.append_column(column, self.regression.project_column(column))

    def skip_rejected(
        self, first_feature: int, start: int, starts: np.ndarray, rows: np.ndarray, values: np.ndarray, wealth: float
    ) -> tuple[int, float]:
        """Return the first column from `start` on that may be significant, and the wealth before its test.

        `starts`, `rows` and `values` are the CSR arrays of the columns, scaled by `scale_entries`.
        """
        test = self._get_test(_UNPROJECTED_ERROR_FACTOR * self.regression.get_target_error())
        return _skip_rejected(first_feature, start, starts, rows, values, wealth, self.regression.state, test)

    def test_column(self, column: np.ndarray, projection: Projection, alpha: float) -> bool | None:
        """Return whether the dense kernel would select the column, or None if that depends on its rounding."""
        test = self._get_test(self.regression.compute_loading_error(column, projection))
        length = math.sqrt(projection.variance)
        variance_error = 2 * self.regression.summation_error + projection.error * (2 * length + projection.error)
        min_variance, max_variance = projection.variance - variance_error, projection.variance + variance_error
        explained_length = float(np.linalg.norm(projection.loadings))
        if max_variance < MIN_RESIDUAL_VARIANCE or is_insignificant(explained_length, min_variance, alpha, test):
            return False
        min_explained = max(explained_length - test.length_error, 0) ** 2 - test.explained_error
        max_p_value = compute_p_value(min_explained / max_variance, test) * (1 + _P_VALUE_MARGIN)
        return True if min_variance > MIN_RESIDUAL_VARIANCE and max_p_value < alpha else None

    def append_column(self, column: np.ndarray, projection: Projection) -> None:
        """Add a selected column to the model."""
        regression = self.regression
        if not projection.variance > MIN_RESIDUAL_VARIANCE / 2 or not regression.target_scales.any():
            self.is_valid = False  # The dense kernel selected the column by its rounding error.
            return
        self._n_selected += 1
        regression.append_column(column, projection)
        split = regression.split_targets(projection)
        remainder_length = float(np.linalg.norm(split.remainder))
        # The dense kernel tests the length of the within-class column, or of the target's residual.
        if self._class_degrees:
            min_length = math.sqrt(MIN_RESIDUAL_VARIANCE / projection.variance)
            max_fitted_length = _ZERO_LENGTH  # It would omit a longer one from only one of its two bases.
        else:
            min_length = max_fitted_length = math.sqrt(MIN_SQUARED_ERROR) * regression.target_scales.item()
        error = regression.get_target_error()
        if remainder_length - error > min_length:
            regression.update_targets(split, 1 / remainder_length)
        elif remainder_length + error < min_length and remainder_length < max_fitted_length:
            regression.update_targets(split, 0.0)
        else:
            self.is_valid = False

    def _get_test(self, length_error: float) -> SignificanceTest:
        return SignificanceTest(
            n_rows=self._n_rows,
            class_degrees=self._class_degrees,
            residual_degrees=self._n_rows - self._class_degrees - 1 - self._n_selected,
            length_error=length_error,
            explained_error=4 * self.regression.summation_error if self._class_degrees else 0.0,
        )


@kernel(**NO_ALLOCATION)
def compute_p_value(partial_r2: float, test: SignificanceTest) -> float:
    if not test.class_degrees:
        return compute_likelihood_p_value(test.n_rows, partial_r2, 1.0)
    if test.residual_degrees < 1:
        return math.inf
    return compute_lambda_p_value(1 - partial_r2, test.residual_degrees, test.class_degrees)


@kernel(**NO_ALLOCATION)
def is_insignificant(explained_length: float, min_variance: float, alpha: float, test: SignificanceTest) -> bool:
    """Return whether a column whose residual variance is at least `min_variance` is certainly rejected."""
    if explained_length < _ZERO_LENGTH:  # Typically, the column is a linear combination of the selected ones.
        return True
    max_length = explained_length + test.length_error
    max_r2 = (max_length * max_length + test.explained_error) / max(min_variance, MIN_RESIDUAL_VARIANCE)
    return compute_p_value(max_r2, test) * (1 - _P_VALUE_MARGIN) >= alpha


@kernel(**NO_ALLOCATION)
def _skip_rejected(
    first_feature: int,
    start: int,
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    wealth: float,
    state: RegressionState,
    test: SignificanceTest,
) -> tuple[int, float]:
    for j in range(start, len(starts) - 1):
        alpha = compute_alpha(wealth, first_feature + j)
        column_rows, column_values = rows[starts[j] : starts[j + 1]], values[starts[j] : starts[j + 1]]
        length = compute_explained_length(state, column_rows, column_values)
        if math.isnan(length) or not (
            is_insignificant(length, bound_variance_by_leverage(state, column_rows, column_values), alpha, test)
            or is_insignificant(length, bound_variance_by_gram(state, column_rows, column_values), alpha, test)
        ):
            return j, wealth
        wealth -= alpha
    return len(starts) - 1, wealth
