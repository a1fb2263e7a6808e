"""The base class and kernels of the first-order learners: weights with an intercept, over the features present."""

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.jit_options import REORDER_SUMS
from bench_plugins.learners.base import pad_array
from bench_plugins.learners.scaled import ScaledLearner
from bench_plugins.parameters import validate_bool


class LinearLearner(ScaledLearner):
    """`weights` has a row per model: the intercept at index 0, and feature j at index j + 1.

    `bias_input` is the constant that multiplies the intercept: 1, or 0 with `intercept=False`.
    """

    n_members = 1

    def __init__(self, context: LearnerContext, scale: bool, intercept: bool) -> None:
        super().__init__(context, scale)
        self.bias_input = float(validate_bool("intercept", intercept))
        self.weights = np.zeros((self.n_members * self.n_models, 1))

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        self.weights = pad_array(self.weights, (len(self.weights), capacity + 1))


# In both kernels the row is ids[start:end], values[start:end]. Consecutive ids need no indirect indexing, so their
# loop is vectorised.
@kernel(fastmath=REORDER_SUMS, _nrt=False, forceinline=True)
def score_row(
    weights: np.ndarray, model: int, ids: np.ndarray, values: np.ndarray, start: int, end: int, bias_input: float
) -> float:
    total, value_offset, n_present = 0.0, np.uint64(start), np.uint64(end - start)
    if n_present and ids[end - 1] - ids[start] == end - 1 - start:
        weight_offset = np.uint64(ids[start] + 1)
        for i in range(n_present):
            total += weights[model, weight_offset + i] * values[value_offset + i]
    else:
        for i in range(n_present):
            total += weights[model, np.uint64(ids[value_offset + i] + 1)] * values[value_offset + i]
    return total + weights[model, 0] * bias_input


@kernel(_nrt=False, forceinline=True)
def add_scaled_row(
    weights: np.ndarray,
    model: int,
    ids: np.ndarray,
    values: np.ndarray,
    start: int,
    end: int,
    bias_input: float,
    step: float,
) -> None:
    value_offset, n_present = np.uint64(start), np.uint64(end - start)
    weights[model, 0] += step * bias_input
    if n_present and ids[end - 1] - ids[start] == end - 1 - start:
        weight_offset = np.uint64(ids[start] + 1)
        for i in range(n_present):
            weights[model, weight_offset + i] += step * values[value_offset + i]
    else:
        for i in range(n_present):
            weights[model, np.uint64(ids[value_offset + i] + 1)] += step * values[value_offset + i]


@kernel(fastmath=REORDER_SUMS, _nrt=False, forceinline=True)
def compute_squared_norm(values: np.ndarray, start: int, end: int) -> float:
    total = 0.0
    for i in range(np.uint64(start), np.uint64(end)):
        total += values[i] * values[i]
    return total


@kernel
def sigmoid(value: float) -> float:
    return 1.0 / (1.0 + np.exp(-value))


@kernel
def softplus(value: float) -> float:
    return max(value, 0.0) + np.log1p(np.exp(-abs(value)))
