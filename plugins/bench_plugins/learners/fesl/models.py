"""Initialises, scores and trains the old and the new model. Each `state` is a FESL_STATE record."""

from typing import Any, NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.learners.base import encode_binary_target, store_score
from bench_plugins.learners.fesl.experts import FIXED_SHARE, LN2, SINGLE_MODEL, reset_experts, update_experts
from bench_plugins.learners.linear import add_scaled_row, score_row, sigmoid, softplus

# The ensemble's members. Row `member * n_models + model` of `weights` belongs to one-versus-rest model `model`.
N_MEMBERS = 3
OLD_UPDATED, NEW, OLD_FROZEN = range(N_MEMBERS)
# `rows_since_switch` is BEFORE_SWITCH until the current cycle's switch.
FESL_STATE = np.dtype([(name, np.int64) for name in ("n_seen", "step_count", "rows_since_switch", "cycle")], align=True)
BEFORE_SWITCH = -1


class FESLConfig(NamedTuple):
    combiner: int
    single_member: int  # The member that predicts if `combiner` is SINGLE_MODEL.
    is_narrow: bool
    horizon: int  # 0 if unknown.
    base_rate: float
    bias_input: float


@kernel(_nrt=False)
def start_cycle(weights: np.ndarray, weight_versions: np.ndarray, state: Any, old_ids: np.ndarray) -> None:
    """Make the new model the old one."""
    reset_stale_weights(weights, weight_versions, state.cycle, old_ids)
    _copy_member(weights, NEW, OLD_UPDATED, old_ids)
    state.rows_since_switch = BEFORE_SWITCH


@kernel(_nrt=False)
def switch_models(weights: np.ndarray, experts: np.ndarray, state: Any, old_ids: np.ndarray) -> None:
    """Freeze a copy of the old model, and restart the new model and the experts."""
    _copy_member(weights, OLD_UPDATED, OLD_FROZEN, old_ids)
    n_models = len(weights) // N_MEMBERS
    for model in range(n_models):
        weights[NEW * n_models + model, 0] = 0.0
    reset_experts(experts)
    state.step_count = state.rows_since_switch = 0
    state.cycle += 1


@kernel(_nrt=False)
def _copy_member(weights: np.ndarray, source: int, destination: int, ids: np.ndarray) -> None:
    n_models = len(weights) // N_MEMBERS
    for model in range(n_models):
        source_row, destination_row = source * n_models + model, destination * n_models + model
        weights[destination_row, 0] = weights[source_row, 0]
        for feature in ids:
            weights[destination_row, feature + 1] = weights[source_row, feature + 1]


@kernel(_nrt=False)
def reset_stale_weights(weights: np.ndarray, weight_versions: np.ndarray, cycle: int, ids: np.ndarray) -> None:
    """Zero the new model's weights lazily, on first use after a switch, so that a switch need not visit them all."""
    n_models = len(weights) // N_MEMBERS
    for feature in ids:
        if weight_versions[feature] != cycle:
            weight_versions[feature] = cycle
            for model in range(n_models):
                weights[NEW * n_models + model, feature + 1] = 0.0


@kernel(_nrt=False, forceinline=True)
def _score_and_update(
    weights: np.ndarray, model: int, ids: np.ndarray, row: np.ndarray, bias_input: float, target: float, rate: float
) -> float:
    """Return the score of `row` and, unless `rate` is 0, take a gradient step on the logistic loss."""
    score = score_row(weights, model, ids, row, 0, len(ids), bias_input)
    if rate:
        add_scaled_row(weights, model, ids, row, 0, len(ids), bias_input, target * rate * sigmoid(-target * score))
    return score


@kernel(_nrt=False)
def run_old_model(
    config: FESLConfig,
    weights: np.ndarray,
    state: Any,
    ids: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
    first_row: int,
) -> None:
    """Score and train on `rows`, which precede the switch and start at index `first_row` of the block."""
    n_models = len(weights) // N_MEMBERS
    for t in range(first_row, first_row + len(rows)):
        state.step_count += labels[t] >= 0
        rate = config.base_rate / np.sqrt(state.step_count) if labels[t] >= 0 else 0.0
        for model in range(n_models):
            target = encode_binary_target(labels[t], model, n_models)
            score = _score_and_update(weights, model, ids, rows[t - first_row], config.bias_input, target, rate)
            store_score(scores, t, model, n_models, score)


@kernel
def run_single_phase(
    config: FESLConfig,
    weights: np.ndarray,
    state_array: np.ndarray,
    indptr: np.ndarray,
    features: np.ndarray,
    z_scores: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score and train on CSR rows as if every feature were old, so that there is no switch."""
    for t in range(len(labels)):
        ids, row = features[indptr[t] : indptr[t + 1]], z_scores[indptr[t] : indptr[t + 1]]
        run_old_model(config, weights, state_array[0], ids, row.reshape(1, len(ids)), labels, scores, t)


@kernel
def run_ensemble(
    config: FESLConfig,
    weights: np.ndarray,
    experts: np.ndarray,
    state: Any,
    uniform_samples: np.ndarray,
    old_ids: np.ndarray,
    recovered_rows: np.ndarray,
    new_ids: np.ndarray,
    new_rows: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
    first_row: int,
) -> None:
    """Score and train on rows that follow the switch and start at index `first_row` of the block."""
    n_models, n_experts = len(weights) // N_MEMBERS, len(experts)
    is_ensemble, bias_input = config.combiner != SINGLE_MODEL, config.bias_input
    member_weights, losses = np.zeros(N_MEMBERS), np.zeros(n_experts)
    for t in range(first_row, first_row + len(new_rows)):
        label, i = labels[t], t - first_row
        state.step_count += label >= 0
        rate = config.base_rate / np.sqrt(state.step_count) if label >= 0 else 0.0
        if not is_ensemble:
            member_weights[config.single_member] = 1.0
        elif config.combiner == FIXED_SHARE:
            member_weights[OLD_UPDATED] = uniform_samples[t] < experts[OLD_UPDATED].weight
            member_weights[NEW] = 1.0 - member_weights[OLD_UPDATED]
        else:
            for member in range(n_experts):
                member_weights[member] = experts[member].weight
        for member in range(n_experts):
            losses[member] = 0.0
        for model in range(n_models):
            target, combined_score = encode_binary_target(label, model, n_models), 0.0
            for member in range(N_MEMBERS):
                index = member * n_models + model
                # The new model is always trained, since the next cycle starts from it.
                if member == NEW:
                    score = _score_and_update(weights, index, new_ids, new_rows[i], bias_input, target, rate)
                elif (member < n_experts) if is_ensemble else (member == config.single_member):
                    old_rate = rate * (member == OLD_UPDATED)
                    score = _score_and_update(weights, index, old_ids, recovered_rows[i], bias_input, target, old_rate)
                else:
                    continue
                combined_score += member_weights[member] * score
                if is_ensemble and label >= 0:
                    losses[member] += softplus(-target * score) / (LN2 * n_models)
            store_score(scores, t, model, n_models, combined_score)
        if is_ensemble and label >= 0:
            update_experts(config.combiner, experts, losses, state.step_count, config.horizon)
