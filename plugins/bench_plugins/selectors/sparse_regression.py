"""Least squares on a growing set of sparse columns, which Alpha-investing uses instead of a dense orthonormal basis.

Both class codings test a column's partial R²: the fraction of its residual, given the model, that lies in the span of
the targets' residuals. The model also tracks how far rounding can move these from the dense kernel's values.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dger
from scipy.sparse import csr_array

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY
from bench_plugins.selectors.base import ensure_capacity
from bench_plugins.selectors.inverse_gram import (
    InverseGram,
    append_slot,
    compute_quadratic_form,
    create_inverse_gram,
    multiply_vector,
)

_EPSILON = float(np.finfo(np.float64).eps)
# The rounding error of a scaled column, as a length.
_COLUMN_ERROR = 8 * _EPSILON
# A column is stored as its residual if its squared coefficients exceed this multiple of its residual variance.
_MAX_CONDITION = 1e6
# Covers the error of a residual variance from the inverse Gram matrix, which is about _MAX_CONDITION * _EPSILON.
_VARIANCE_MARGIN = 1e-4
# The targets are projected again when their rounding errors may have grown by this factor.
_MAX_ERROR_GROWTH = 1e3


class RegressionState(NamedTuple):
    """The arrays that kernels read. A slot is the index of a model column; slot 0 is the intercept."""

    targets: np.ndarray  # A row per training row; `targets @ targets.T` projects on the targets' residuals.
    leverages: np.ndarray  # The diagonal of the hat matrix.
    inverse_gram: InverseGram
    last_entries: np.ndarray  # For each training row, the head of the linked list of its entries.
    previous_entries: np.ndarray  # The links of those lists, which end at -1.
    entry_slots: np.ndarray
    entry_values: np.ndarray
    products: np.ndarray  # Buffer: a candidate's inner product with each slot; zero between calls.
    product_slots: np.ndarray  # Buffer: the slots at which `products` is not zero.


class Projection(NamedTuple):
    """A unit column's regression on the model."""

    residual: np.ndarray
    coefficients: np.ndarray
    variance: float  # The squared length of `residual`.
    loadings: np.ndarray  # The inner products of `residual` with the targets.
    error: float  # The rounding error of `residual`, as a length.


class TargetSplit(NamedTuple):
    """A unit combination of the targets, before and after a new column is projected out."""

    direction: np.ndarray  # Its weights.
    target: np.ndarray
    remainder: np.ndarray


class SparseRegression:
    """A model that starts with an intercept, and the residuals of `targets`, which has a centred column per target.

    `targets @ targets.T` must be a projection matrix.
    """

    def __init__(self, targets: np.ndarray) -> None:
        n_rows, n_targets = targets.shape
        no_indices = np.empty(0, np.int64)
        self.state = RegressionState(
            targets=targets.copy(),
            leverages=np.full(n_rows, 1 / n_rows),
            inverse_gram=append_slot(create_inverse_gram(), np.empty(0), 1.0),
            last_entries=np.full(n_rows, -1),
            previous_entries=no_indices,
            entry_slots=no_indices,
            entry_values=np.empty(0),
            products=np.empty(0),
            product_slots=no_indices,
        )
        # The error of the dense kernel's sums over a unit column.
        self.summation_error = _EPSILON * (n_rows / 8 + 64)
        # `state.targets` is the residual of the initial targets times this matrix.
        self.target_scales = np.eye(n_targets)
        self._projected_growth = 1.0
        # In units of the initial targets: the error that inexact columns have caused in the targets' residuals, and
        # for each row the sum of the magnitudes that the dense kernel has subtracted from it.
        self._target_drift, self._row_magnitudes = 0.0, np.zeros(n_rows)
        self._slot_errors = np.full(1, _COLUMN_ERROR)
        self._entry_rows, self._slot_starts = no_indices, np.zeros(1, np.int64)
        self._append_entries(np.arange(n_rows), np.full(n_rows, n_rows**-0.5))

    def get_target_error(self) -> float:
        """Return the error of the targets, which grows as their residuals shrink."""
        return (self.summation_error + self._target_drift) * float(np.linalg.norm(self.target_scales))

    def compute_loading_error(self, column: np.ndarray, projection: Projection) -> float:
        """Return the error of `projection.loadings`. The drift is orthogonal to the model, as is the residual."""
        subtraction_error = self.summation_error * min(float(np.abs(column) @ self._row_magnitudes), 1.0)
        target_error = subtraction_error + self._target_drift * math.sqrt(projection.variance)
        return projection.error + self.summation_error + target_error * float(np.linalg.norm(self.target_scales))

    def project_column(self, column: np.ndarray) -> Projection:
        """Regress a dense column on the model, with iterative refinement of the normal equations."""
        coefficients = multiply_vector(self.state.inverse_gram, self._columns @ column)
        residual = column - self._transposed_columns @ coefficients
        tolerance = 2 * _EPSILON * math.sqrt(1 + coefficients @ coefficients)
        products = self._columns @ residual
        products[np.abs(products) < tolerance] = 0  # What remains is sparse, so its correction is cheap.
        if products.any():
            correction = multiply_vector(self.state.inverse_gram, products)
            residual -= self._transposed_columns @ correction
            coefficients += correction
        error = math.hypot(_COLUMN_ERROR, np.linalg.norm(coefficients * self._slot_errors))
        return Projection(residual, coefficients, float(residual @ residual), residual @ self.state.targets, error)

    def append_column(self, column: np.ndarray, projection: Projection) -> None:
        """Add the non-zero entries of the dense `column` to the model. `update_targets` must follow."""
        residual, coefficients, variance = projection[:3]
        self.state.leverages[:] += residual**2 / variance
        slot_error = _COLUMN_ERROR
        if 1 + coefficients @ coefficients > _MAX_CONDITION * variance:
            column, slot_error = residual / math.sqrt(variance), projection.error / math.sqrt(variance)
            coefficients, variance = np.zeros_like(coefficients), 1.0
        self._slot_errors = np.append(self._slot_errors, slot_error)
        self.state = self.state._replace(inverse_gram=append_slot(self.state.inverse_gram, coefficients, variance))
        (rows,) = column.nonzero()
        self._append_entries(rows, column[rows])

    def split_targets(self, projection: Projection) -> TargetSplit:
        """Find the combination of the targets that a new column explains best, and account for its rounding error."""
        loading = np.linalg.norm(projection.loadings)
        direction = projection.loadings / loading
        target = self.state.targets @ direction
        weight = 1 / float(np.linalg.norm(self.target_scales @ direction)) / projection.variance
        magnitudes = np.abs(projection.residual)
        self._target_drift = math.hypot(self._target_drift, weight * loading * projection.error)
        self._row_magnitudes += weight * (magnitudes @ np.abs(target)) * magnitudes
        return TargetSplit(direction, target, target - loading / projection.variance * projection.residual)

    def update_targets(self, split: TargetSplit, scale: float) -> None:
        """Replace `split.target` by `scale * split.remainder`, which has length 1 or 0."""
        targets, direction = self.state.targets, split.direction
        dger(1.0, direction, scale * split.remainder - split.target, a=targets.T, overwrite_a=True)
        self.target_scales += (scale - 1) * np.outer(self.target_scales @ direction, direction)
        if (growth := float(np.linalg.norm(self.target_scales))) > _MAX_ERROR_GROWTH * self._projected_growth:
            self._projected_growth = growth
            for target in targets.T:
                target[:] = self.project_column(target).residual

    def _append_entries(self, rows: np.ndarray, values: np.ndarray) -> None:
        slot, start = len(self._slot_starts) - 1, int(self._slot_starts[-1])
        stop = start + len(rows)
        state = self.state = self.state._replace(
            previous_entries=ensure_capacity(self.state.previous_entries, stop),
            entry_slots=ensure_capacity(self.state.entry_slots, stop),
            entry_values=ensure_capacity(self.state.entry_values, stop),
            products=ensure_capacity(self.state.products, slot + 1),
            product_slots=ensure_capacity(self.state.product_slots, slot + 1),
        )
        self._entry_rows, self._slot_starts = (
            ensure_capacity(self._entry_rows, stop),
            np.append(self._slot_starts, stop),
        )
        self._entry_rows[start:stop], state.entry_slots[start:stop], state.entry_values[start:stop] = rows, slot, values
        state.previous_entries[start:stop], state.last_entries[rows] = state.last_entries[rows], np.arange(start, stop)
        self._columns = csr_array(
            (state.entry_values[:stop], self._entry_rows[:stop], self._slot_starts), (slot + 1, len(state.leverages))
        )
        self._transposed_columns = self._columns.T


@kernel(**KERNEL_ONLY)
def compute_explained_length(state: RegressionState, rows: np.ndarray, values: np.ndarray) -> float:
    """Return the length of a sparse column's projection on the targets' residuals."""
    squared_length = 0.0
    for target in range(state.targets.shape[1]):
        loading = 0.0
        for entry in range(len(rows)):
            loading += state.targets[rows[entry], target] * values[entry]
        squared_length += loading * loading
    return math.sqrt(squared_length)


@kernel(**KERNEL_ONLY)
def bound_variance_by_leverage(state: RegressionState, rows: np.ndarray, values: np.ndarray) -> float:
    """Return a lower bound on a sparse column's residual variance, by the triangle inequality."""
    squared_length, fitted_length = 0.0, 0.0
    for entry in range(len(rows)):
        squared_length += values[entry] * values[entry]
        fitted_length += abs(values[entry]) * math.sqrt(state.leverages[rows[entry]])
    return squared_length - fitted_length * fitted_length - _VARIANCE_MARGIN


@kernel(**KERNEL_ONLY)
def bound_variance_by_gram(state: RegressionState, rows: np.ndarray, values: np.ndarray) -> float:
    """Return a tight lower bound on it, in time quadratic in the number of slots that share a row with the column."""
    products, slots, n_products, variance = state.products, state.product_slots, 0, -_VARIANCE_MARGIN
    for entry in range(len(rows)):
        variance += values[entry] * values[entry]
        model_entry = state.last_entries[rows[entry]]
        while model_entry >= 0:
            products[state.entry_slots[model_entry]] += values[entry] * state.entry_values[model_entry]
            model_entry = state.previous_entries[model_entry]
    for slot in range(len(products)):
        if products[slot] != 0:
            slots[n_products] = slot
            n_products += 1
    variance -= compute_quadratic_form(state.inverse_gram, products, slots[:n_products])
    for index in range(n_products):
        products[slots[index]] = 0.0
    return variance
