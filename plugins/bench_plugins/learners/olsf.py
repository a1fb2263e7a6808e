"""OLSF and OLVF: a passive-aggressive step, then scaling onto an L1 ball, then truncation.

A model's weight vector is its `multiplier` times its row of `weights`, and its L1 norm is updated incrementally. So
scaling takes constant time, and a row takes time linear in the features present. Truncation (beta < 1) visits every
feature.
"""

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.learners.base import PREDICT_ONLY, encode_binary_target, pad_array, store_score
from bench_plugins.learners.linear import compute_squared_norm, score_row, sigmoid, softplus
from bench_plugins.learners.pa import PA, compute_step_size
from bench_plugins.learners.scaler import standardize_online
from bench_plugins.parameters import validate_float

# One record per model. `l1_norm` excludes the multiplier; `space_weight_sum` sums the model's row of `space_weights`.
MODEL_STATE = np.dtype([("multiplier", float), ("l1_norm", float), ("space_weight_sum", float)], align=True)
# A smaller multiplier is applied to the weights and reset to 1, before it can underflow.
MIN_MULTIPLIER = 1e-30


class OLSF(PA):
    """Online learning with streaming features (Zhang et al., 2016).

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    variant : {0, 1, 2}, default=1
        The step rule: PA, PA-I or PA-II.
    C : float, default=0.1
        Aggressiveness, as in `PA`.
    radius : float, default=30.0
        Radius of the L1 ball; the paper's lambda.
    beta : float, default=1.0
        Fraction of the weights that truncation retains.
    scale, intercept : bool, default=True
        As in `PA`.
    """

    def __init__(
        self,
        context: LearnerContext,
        variant: int = 1,
        C: float = 0.1,
        radius: float = 30.0,
        beta: float = 1.0,
        scale: bool = True,
        intercept: bool = True,
    ) -> None:
        super().__init__(context, variant, C, scale, intercept)
        self.radius = validate_float("radius", radius)
        self.beta = validate_float("beta", beta, allow_zero=True, maximum=1)
        self.n_seen = 0
        self.model_states = np.zeros(self.n_models, MODEL_STATE)
        self.model_states["multiplier"] = 1.0
        # OLVF's feature-space classifier, which a maximum step of 0 disables.
        self.space_weights, self.max_space_step = np.zeros((self.n_models, 1)), 0.0

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        if self.max_space_step:
            self.space_weights = pad_array(self.space_weights, self.weights.shape)

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        self.n_seen = _run_olsf(
            self.weights,
            self.space_weights,
            self.model_states,
            self.n_seen,
            self.max_step,
            self.damping,
            self.bias_input,
            self.radius,
            self.beta,
            self.max_space_step,
            indptr,
            features,
            standardize_online(self.moments, indptr, features, values, labels),
            labels,
            scores,
        )


class OLVF(OLSF):
    """Online learning from varying feature spaces (Beyazit et al., 2019).

    A second classifier learns which feature sets give correct predictions, and its confidence scales the PA-I step.

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    C : float, default=0.1
        Maximum step of the label classifier.
    C_bar : float, default=0.01
        Maximum step of the feature-space classifier.
    radius, beta, scale, intercept
        As in `OLSF`.
    """

    def __init__(
        self,
        context: LearnerContext,
        C: float = 0.1,
        C_bar: float = 0.01,
        radius: float = 30.0,
        beta: float = 1.0,
        scale: bool = True,
        intercept: bool = True,
    ) -> None:
        super().__init__(context, 1, C, radius, beta, scale, intercept)
        self.max_space_step = validate_float("C_bar", C_bar, maximum=1e12)


@kernel
def _run_olsf(
    weights: np.ndarray,
    space_weights: np.ndarray,
    model_states: np.ndarray,
    n_seen: int,
    max_step: float,
    damping: float,
    bias_input: float,
    radius: float,
    beta: float,
    max_space_step: float,
    indptr: np.ndarray,
    features: np.ndarray,
    z_scores: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Score and train on each row, and return the updated number of features seen."""
    n_models, n_intercepts = len(weights), int(bias_input)
    for t in range(len(labels)):
        start, end, label = indptr[t], indptr[t + 1], labels[t]
        width = max(n_seen, features[end - 1] + 1 if end > start else 0)
        squared_norm = compute_squared_norm(z_scores, start, end) + bias_input
        for model in range(n_models):
            state = model_states[model]
            score = state.multiplier * score_row(weights, model, features, z_scores, start, end, bias_input)
            store_score(scores, t, model, n_models, score)
            if label < 0:
                continue
            target = encode_binary_target(label, model, n_models)
            step = target * compute_step_size(1.0 - target * score, squared_norm, max_step, damping) / state.multiplier
            seen_feature_step = new_feature_step = step
            space_step = 0.0
            if max_space_step and end + n_intercepts > start:
                space_score, n_new = space_weights[model, 0], 0
                for i in range(start, end):
                    space_score += space_weights[model, np.uint64(features[i] + 1)]
                    n_new += features[i] >= n_seen
                n_inputs, is_correct = end - start + n_intercepts, (score > 0.0) == (target > 0.0)
                space_step = _compute_space_step(space_score, is_correct, n_inputs, max_space_step)
                state.space_weight_sum += space_step * n_inputs
                seen_feature_step *= sigmoid(state.space_weight_sum - space_step * n_new)
                new_feature_step *= sigmoid(space_score + space_step * n_inputs)
            if step or space_step:
                norm_change = 0.0
                for i in range(start - n_intercepts, end):
                    j, value = (np.uint64(features[i] + 1), z_scores[i]) if i >= start else (np.uint64(0), 1.0)
                    old_term = weights[model, j]
                    new_term = old_term + value * (seen_feature_step if j <= np.uint64(n_seen) else new_feature_step)
                    weights[model, j] = new_term
                    if max_space_step:
                        old_term *= space_weights[model, j]
                        space_weights[model, j] += space_step
                        new_term *= space_weights[model, j]
                    norm_change += abs(new_term) - abs(old_term)
                state.l1_norm += norm_change
            if state.multiplier * state.l1_norm > radius:
                state.multiplier = radius / state.l1_norm
            if beta < 1.0 or state.multiplier < MIN_MULTIPLIER:
                active_weights = weights[model, 1 - n_intercepts : width + 1]
                _truncate_weights(active_weights, max(1, int(beta * len(active_weights) + 1e-9)))
                state.l1_norm = 0.0
                for j in range(width + 1):
                    weights[model, j] *= state.multiplier
                    state.l1_norm += abs(weights[model, j] * (space_weights[model, j] if max_space_step else 1.0))
                state.multiplier = 1.0
        if label != PREDICT_ONLY:
            n_seen = width
    return n_seen


@kernel(inline="always")
def _compute_space_step(space_score: float, is_correct: bool, n_inputs: int, max_step: float) -> float:
    """Return the signed passive-aggressive step of the feature-space classifier on its logistic loss."""
    target = 1.0 if is_correct else -1.0
    slope = sigmoid(-target * space_score)
    if slope > 1e-100:
        return target * slope * min(max_step, softplus(-target * space_score) / (slope**2 * n_inputs))
    return target * slope * max_step if slope > 0.0 else 0.0


@kernel
def _truncate_weights(weights: np.ndarray, n_retained: int) -> None:
    """Zero all but the `n_retained` weights of largest magnitude; the lower index wins a tie."""
    if n_retained >= len(weights):
        return
    # Find the threshold by bisection on the floats' bit patterns, which are ordered like the magnitudes.
    bits, magnitude_mask = weights.view(np.int64), np.iinfo(np.int64).max
    threshold = 0
    for bit_index in range(62, -1, -1):
        candidate, n_at_least = threshold | (1 << bit_index), 0
        for j in range(len(bits)):
            n_at_least += (bits[j] & magnitude_mask) >= candidate
        if n_at_least >= n_retained:
            threshold = candidate
        if n_at_least == n_retained:
            break
    n_selected = 0
    for j in range(len(bits)):
        n_selected += (bits[j] & magnitude_mask) > threshold
    for j in range(len(bits)):
        if (bits[j] & magnitude_mask) == threshold and n_selected < n_retained:
            n_selected += 1
        elif (bits[j] & magnitude_mask) <= threshold:
            weights[j] = 0.0
