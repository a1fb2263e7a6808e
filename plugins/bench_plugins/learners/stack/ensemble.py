"""Combines the members' scores, with weights trained by online Newton steps on the log loss."""

import numpy as np

from bench_core import kernel
from bench_plugins.learners.naive_bayes import apply_log_softmax

# Added to every member's class probabilities, to bound the effect of an overconfident member.
PROBABILITY_FLOOR = 0.01
INITIAL_VARIANCE = 0.05
# Added to each weight's variance at every labelled row, so that the weights can track concept drift.
DRIFT_VARIANCE = 3e-5


@kernel
def combine_scores(
    weights: np.ndarray, covariance: np.ndarray, member_scores: np.ndarray, labels: np.ndarray, scores: np.ndarray
) -> None:
    """Write log probabilities to `scores[t]` from the logits `member_scores[:, t]`, then train on `labels[t]`."""
    n_members, _, n_classes = member_scores.shape
    inputs, probabilities = np.empty((n_members, n_classes)), np.empty(n_classes)
    expected_inputs, direction = np.empty(n_members), np.empty(n_members)
    for t in range(len(labels)):
        for k in range(n_classes):
            scores[t, k] = 0.0
        for member in range(n_members):
            max_score, total = -np.inf, 0.0
            for k in range(n_classes):
                max_score = max(max_score, member_scores[member, t, k])
            for k in range(n_classes):
                probabilities[k] = np.exp(member_scores[member, t, k] - max_score)
                total += probabilities[k]
            for k in range(n_classes):
                inputs[member, k] = np.log(probabilities[k] / total + PROBABILITY_FLOOR)
                scores[t, k] += weights[member] * inputs[member, k]
        apply_log_softmax(scores[t])
        if labels[t] < 0:
            continue
        for k in range(n_classes):
            probabilities[k] = np.exp(scores[t, k])
        for member in range(n_members):
            covariance[member, member] += DRIFT_VARIANCE
            expected_inputs[member] = 0.0
            for k in range(n_classes):
                expected_inputs[member] += probabilities[k] * inputs[member, k]
            for k in range(n_classes):
                inputs[member, k] -= expected_inputs[member]
        # The Hessian of the loss is a sum over the classes, so each class is one rank-one update.
        for k in range(n_classes):
            variance = 0.0
            for i in range(n_members):
                direction[i] = 0.0
                for j in range(n_members):
                    direction[i] += covariance[i, j] * inputs[j, k]
                variance += direction[i] * inputs[i, k]
            gain = probabilities[k] / (1.0 + probabilities[k] * variance)
            for i in range(n_members):
                for j in range(n_members):
                    covariance[i, j] -= gain * (direction[i] * direction[j])
        for i in range(n_members):
            for j in range(n_members):
                weights[i] += covariance[i, j] * inputs[j, labels[t]]
