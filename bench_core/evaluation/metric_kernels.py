"""The compiled computations behind `bench_core.metrics`. All take class codes."""

from typing import NamedTuple

import numpy as np

from bench_core.plugin_api.hierarchy import Hierarchy
from bench_core.plugin_api.jit import kernel


class LabelScores(NamedTuple):
    accuracy: float
    balanced_accuracy: float
    f_score: float
    g_mean: float
    mcc: float
    kappa: float


class TreeScores(NamedTuple):
    tie: float
    h_f1: float
    lca_f1: float


class CurveAreas(NamedTuple):
    auroc: float
    auprc: float


@kernel(_nrt=False)
def count_codes(labels: np.ndarray) -> int:
    """Return the largest label plus one, or 0 if a label is negative or too large to index a count array."""
    minimum = maximum = labels[0]
    for i in range(len(labels)):
        minimum, maximum = min(minimum, labels[i]), max(maximum, labels[i])
    return maximum + 1 if minimum >= 0 and maximum < max(len(labels), 1024) else 0


def compute_label_scores(y_true: np.ndarray, y_pred: np.ndarray, n_classes: int) -> LabelScores:
    return LabelScores(*_score_labels(y_true, y_pred, np.zeros(n_classes), np.zeros(n_classes), np.zeros(n_classes)))


@kernel(_nrt=False)
def _score_labels(
    y_true: np.ndarray,
    y_pred: np.ndarray,
    true_counts: np.ndarray,
    predicted_counts: np.ndarray,
    correct_counts: np.ndarray,
) -> tuple[float, float, float, float, float, float]:
    n_rows = float(len(y_true))
    for i in range(len(y_true)):
        true_counts[y_true[i]] += 1.0
        predicted_counts[y_pred[i]] += 1.0
        correct_counts[y_true[i]] += y_true[i] == y_pred[i]
    total_correct = recall_sum = f_score_sum = g_mean_sum = 0.0
    chance_agreement = true_variance = predicted_variance = 0.0  # Each is scaled by n_rows squared.
    n_true_classes = n_occurring_classes = 0
    for k in range(len(true_counts)):
        n_true, n_predicted, n_correct = true_counts[k], predicted_counts[k], correct_counts[k]
        n_occurring_classes += n_true + n_predicted > 0
        chance_agreement += n_true * n_predicted
        true_variance += n_true * (n_rows - n_true)
        predicted_variance += n_predicted * (n_rows - n_predicted)
        if n_true:
            specificity = 1.0 - (n_predicted - n_correct) / (n_rows - n_true) if n_true < n_rows else 1.0
            n_true_classes += 1
            total_correct += n_correct
            recall_sum += n_correct / n_true
            f_score_sum += 2.0 * n_correct / (n_true + n_predicted)
            g_mean_sum += np.sqrt(n_correct / n_true * specificity)
    covariance, variance_product = total_correct * n_rows - chance_agreement, true_variance * predicted_variance
    return (
        total_correct / n_rows,
        recall_sum / n_true_classes,
        f_score_sum / n_occurring_classes,
        g_mean_sum / n_occurring_classes,
        covariance / np.sqrt(variance_product) if variance_product else 0.0,
        covariance / (n_rows * n_rows - chance_agreement),
    )


def compute_tree_scores(y_true: np.ndarray, y_pred: np.ndarray, hierarchy: Hierarchy) -> TreeScores:
    """`y_true` and `y_pred` are indices into the tree's nodes."""
    return TreeScores(*_score_paths(y_true, y_pred, hierarchy.parents, hierarchy.depths))


@kernel(_nrt=False)
def _score_paths(
    y_true: np.ndarray, y_pred: np.ndarray, parents: np.ndarray, depths: np.ndarray
) -> tuple[float, float, float]:
    edge_sum = h_f1_sum = lca_f1_sum = 0.0
    for i in range(len(y_true)):
        true_node, predicted_node, n_edges = y_true[i], y_pred[i], 0
        while true_node != predicted_node:
            if depths[true_node] >= depths[predicted_node]:
                true_node = parents[true_node]
            else:
                predicted_node = parents[predicted_node]
            n_edges += 1
        twice_common_length = 2.0 * (depths[true_node] + 1)
        edge_sum += n_edges
        h_f1_sum += twice_common_length / (twice_common_length + n_edges)
        lca_f1_sum += 2.0 / (2.0 + n_edges)
    return edge_sum / len(y_true), h_f1_sum / len(y_true), lca_f1_sum / len(y_true)


def compute_curve_areas(y_true: np.ndarray, scores: np.ndarray) -> CurveAreas:
    """Average the one-versus-rest areas over the classes that occur. They are NaN if only one occurs."""
    scores_by_class = np.ascontiguousarray(scores.T, dtype=np.float64)
    if len(scores_by_class) == 2:
        # Only the difference separates two classes: vote counts, for example, both grow along a stream.
        finite_scores = scores_by_class.clip(-1e300, 1e300)
        scores_by_class = finite_scores - finite_scores[::-1]
    return CurveAreas(*_integrate_curves(y_true, scores_by_class, scores_by_class.argsort(axis=1)))


@kernel(_nrt=False)
def _integrate_curves(y_true: np.ndarray, scores_by_class: np.ndarray, orders: np.ndarray) -> tuple[float, float]:
    n_classes, auroc_sum, auprc_sum = 0, 0.0, 0.0
    for k in range(len(scores_by_class)):
        n_positive = n_negative = previous_positive = previous_negative = roc_area = precision_area = 0.0
        for rank in range(len(y_true) - 1, -1, -1):
            row = orders[k, rank]
            n_positive += y_true[row] == k
            n_negative += y_true[row] != k
            if rank == 0 or scores_by_class[k, orders[k, rank - 1]] != scores_by_class[k, row]:
                roc_area += (n_negative - previous_negative) * (n_positive + previous_positive) / 2.0
                precision_area += (n_positive - previous_positive) * n_positive / (n_positive + n_negative)
                previous_positive, previous_negative = n_positive, n_negative
        if n_positive and n_negative:
            n_classes += 1
            auroc_sum += roc_area / (n_positive * n_negative)
            auprc_sum += precision_area / n_positive
    return auroc_sum / n_classes, auprc_sum / n_classes
