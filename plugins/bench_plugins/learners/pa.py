"""Passive-aggressive learning, with absent features as 0."""

from typing import NamedTuple

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.learners.base import encode_binary_target, store_score
from bench_plugins.learners.linear import LinearLearner, add_scaled_row, compute_squared_norm, score_row
from bench_plugins.learners.scaler import standardize_online
from bench_plugins.parameters import validate_choice, validate_float


class PAConfig(NamedTuple):
    """In all three variants the step size is min(max_step, hinge loss / (squared norm + damping))."""

    max_step: float
    damping: float
    bias_input: float


class PA(LinearLearner):
    """The passive-aggressive classifier of Crammer et al. (2006).

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    variant : {0, 1, 2}, default=2
        PA, PA-I or PA-II.
    C : float, default=0.01
        Aggressiveness: caps the step in variant 1 and damps it in variant 2. Variant 0 ignores it.
    scale : bool, default=True
        Whether to standardise the features online.
    intercept : bool, default=True
        Whether to fit an intercept.
    """

    def __init__(
        self, context: LearnerContext, variant: int = 2, C: float = 0.01, scale: bool = True, intercept: bool = True
    ) -> None:
        super().__init__(context, scale, intercept)
        C, variant = validate_float("C", C), validate_choice("variant", variant, (0, 1, 2))
        self.max_step = C if variant == 1 else np.inf
        self.damping = 0.5 / C if variant == 2 else 0.0

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        max_step, damping, bias_input = self.max_step, self.damping, self.bias_input
        _run_pa(self.weights, self.moments, max_step, damping, bias_input, indptr, features, values, labels, scores)


@kernel(forceinline=True)
def compute_step_size(hinge_loss: float, squared_norm: float, max_step: float, damping: float) -> float:
    return min(max_step, hinge_loss / (squared_norm + damping)) if hinge_loss > 0.0 and squared_norm > 0.0 else 0.0


@kernel(_nrt=False, forceinline=True)
def process_pa_row(
    weights: np.ndarray,
    config: PAConfig,
    ids: np.ndarray,
    values: np.ndarray,
    start: int,
    end: int,
    label: int,
    scores: np.ndarray,
    t: int,
) -> None:
    """Write the scores of the row `ids[start:end]`, `values[start:end]` to `scores[t]`, then train on it."""
    squared_norm = -1.0  # Computed on first use.
    for model in range(len(weights)):
        score = score_row(weights, model, ids, values, start, end, config.bias_input)
        store_score(scores, t, model, len(weights), score)
        target = encode_binary_target(label, model, len(weights))
        if label >= 0 and target * score < 1.0:
            if squared_norm < 0.0:
                squared_norm = compute_squared_norm(values, start, end) + config.bias_input
            step = target * compute_step_size(1.0 - target * score, squared_norm, config.max_step, config.damping)
            add_scaled_row(weights, model, ids, values, start, end, config.bias_input, step)


@kernel
def _run_pa(
    weights: np.ndarray,
    moments: np.ndarray,
    max_step: float,
    damping: float,
    bias_input: float,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    z_scores = standardize_online(moments, indptr, features, values, labels)
    config = PAConfig(max_step, damping, bias_input)  # Passing it from Python would cost about 0.5 µs a call.
    for t in range(len(labels)):
        process_pa_row(weights, config, features, z_scores, indptr[t], indptr[t + 1], labels[t], scores, t)
