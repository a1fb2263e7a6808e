"""Weights of an ensemble's members: exponential weights, fixed share, and AdaNormalHedge."""

import numpy as np

from bench_core import kernel
from bench_plugins.learners.linear import sigmoid

# How the members are combined. With SINGLE_MODEL one member predicts, and the weights are unused.
EXPONENTIAL_WEIGHTS, FIXED_SHARE, ADA_NORMAL_HEDGE, SINGLE_MODEL = range(4)
# One record per member. The loss and the regrets are cumulative.
EXPERT_STATE = np.dtype([(name, float) for name in ("weight", "loss", "regret", "absolute_regret")], align=True)
LN2 = np.log(2.0)


@kernel(_nrt=False)
def reset_experts(experts: np.ndarray) -> None:
    for member in range(len(experts)):
        expert = experts[member]
        expert.weight = 1.0 / len(experts)
        expert.loss = expert.regret = expert.absolute_regret = 0.0


@kernel(_nrt=False)
def update_experts(combiner: int, experts: np.ndarray, losses: np.ndarray, step_count: int, horizon: int) -> None:
    """Update the weights with the `losses` of step `step_count`, counted from 1. `horizon=0` means unknown."""
    if combiner == ADA_NORMAL_HEDGE:
        _update_ada_normal_hedge(experts, losses)
        return
    first, second = experts[0], experts[1]
    n_steps = horizon if horizon else step_count + 1
    if combiner == EXPONENTIAL_WEIGHTS:
        first.loss += losses[0]
        second.loss += losses[1]
        rate = np.sqrt(8.0 * LN2 / n_steps)
        first.weight = sigmoid(rate * (second.loss - first.loss))
    else:
        n_steps = max(n_steps, 3)
        switch_rate = 1.0 / (n_steps - 1)
        entropy = -switch_rate * np.log(switch_rate) - (1.0 - switch_rate) * np.log1p(-switch_rate)
        rate = np.sqrt(8.0 / n_steps * (2.0 * LN2 + entropy / switch_rate))
        odds = second.weight / first.weight * np.exp(rate * (losses[0] - losses[1]))
        first.weight = switch_rate / 2.0 + (1.0 - switch_rate) / (1.0 + odds)
    second.weight = 1.0 - first.weight


@kernel(_nrt=False)
def _update_ada_normal_hedge(experts: np.ndarray, losses: np.ndarray) -> None:
    ensemble_loss = max_log_potential = total_weight = 0.0
    for member in range(len(losses)):
        ensemble_loss += experts[member].weight * min(losses[member], 1.0)
    for member in range(len(losses)):
        expert, regret = experts[member], ensemble_loss - min(losses[member], 1.0)
        expert.regret += regret
        expert.absolute_regret += abs(regret)
        max_log_potential = max(max_log_potential, _compute_log_potential(expert.regret + 1.0, expert.absolute_regret))
    for member in range(len(losses)):
        expert = experts[member]
        upper = _compute_log_potential(expert.regret + 1.0, expert.absolute_regret)
        lower = _compute_log_potential(expert.regret - 1.0, expert.absolute_regret)
        # Dividing every potential by the largest prevents overflow on a long stream.
        expert.weight = np.exp(upper - max_log_potential) - np.exp(lower - max_log_potential)
        total_weight += expert.weight
    for member in range(len(losses)):
        experts[member].weight = experts[member].weight / total_weight if total_weight > 0.0 else 1.0 / len(losses)


@kernel(_nrt=False, forceinline=True)
def _compute_log_potential(regret: float, absolute_regret: float) -> float:
    return max(regret, 0.0) ** 2 / (3.0 * (absolute_regret + 1.0))
