"""OCDS: a learned graph imputes absent features, and one linear model scores the observed and imputed parts."""

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.learners.base import PREDICT_ONLY, encode_binary_target, pad_array, store_score
from bench_plugins.learners.linear import sigmoid
from bench_plugins.learners.ocds_graph import TILE_SIZE, FeatureGraph, update_and_propagate
from bench_plugins.learners.scaled import ScaledLearner
from bench_plugins.learners.scaler import standardize_online

L1_PENALTY = SMOOTHNESS_PENALTY = 1e-4
# `loss_difference` is the cumulative loss of the imputed part minus that of the observed part.
OCDS_STATE = np.dtype(
    [("n_seen", np.int64), ("n_rows", np.int64), ("n_labelled", np.int64), ("loss_difference", float)], align=True
)


class OCDS(ScaledLearner):
    """Online learning from capricious data streams (He et al., 2019).

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    """

    has_quadratic_memory = True

    def __init__(self, context: LearnerContext) -> None:
        super().__init__(context)
        self.weights, self.intercepts = np.zeros((self.n_models, 0)), np.zeros(self.n_models)
        self.graph = FeatureGraph(np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0))
        self.state = np.zeros(1, OCDS_STATE)

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        max_width = capacity + TILE_SIZE
        n_pairs = max_width * (max_width - 1) // 2
        self.weights = pad_array(self.weights, (self.n_models, max_width))
        self.graph = FeatureGraph(
            lower=pad_array(self.graph.lower, (n_pairs,)),
            upper=pad_array(self.graph.upper, (n_pairs,)),
            pending_inputs=pad_array(self.graph.pending_inputs, (max_width,)),
            pending_errors=pad_array(self.graph.pending_errors, (max_width,)),
        )

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        _run_ocds(
            self.graph,
            self.weights,
            self.intercepts,
            self.state,
            self.moments,
            indptr,
            features,
            values,
            labels,
            scores,
        )


@kernel
def _compute_clipped_loss(margin: float) -> float:
    return min(1.0, np.log1p(np.exp(-margin)))


@kernel
def _run_ocds(
    graph: FeatureGraph,
    weights: np.ndarray,
    intercepts: np.ndarray,
    state_array: np.ndarray,
    moments: np.ndarray,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    z_scores = standardize_online(moments, indptr, features, values, labels)
    state = state_array[0]
    n_models, max_width = weights.shape
    observed, imputed, reconstruction_gradient = np.zeros(max_width), np.empty(max_width), np.empty(max_width)
    # The smoothness penalty is about a thousandth of a step, so single precision is sufficient for its sums.
    # `signals` holds the weights and a last row of ones, whose neighbour sums are the graph's degrees.
    signals = np.ones((n_models + 1, max_width), np.float32)
    neighbour_sums = np.empty((n_models + 1, max_width), np.float32)
    edge_weights = np.empty((TILE_SIZE, max_width), np.float32)
    for t in range(len(labels)):
        start, end, label = indptr[t], indptr[t + 1], labels[t]
        n_seen, n_present = state.n_seen, end - start
        width = max(n_seen, features[end - 1] + 1 if n_present else 0)
        for i in range(start, end):
            observed[features[i]] = z_scores[i]
        for model in range(n_models):
            for j in range(n_seen + TILE_SIZE):
                signals[model, j] = weights[model, j]
        update_and_propagate(graph, signals, n_seen, observed, label >= 0, imputed, neighbour_sums, edge_weights)
        for j in range(width):
            imputed[j] = imputed[j] / max(n_present, 1) if j < n_seen else 0.0
        observed_squares = imputed_squares = 0.0
        for i in range(start, end):
            observed_squares += z_scores[i] * z_scores[i]
        graph_rate = n_present / (np.sqrt(state.n_rows + 1.0) * (1.0 + observed_squares))
        for i in range(start, end):
            j = features[i]
            if label != PREDICT_ONLY:
                graph.pending_inputs[j], graph.pending_errors[j] = graph_rate * z_scores[i], z_scores[i] - imputed[j]
            imputed[j] = 0.0
        for j in range(width):
            imputed_squares += imputed[j] * imputed[j]

        step_count = state.n_labelled + 1.0
        observed_weight = sigmoid(np.sqrt(8.0 * np.log(2.0) / step_count) * state.loss_difference)
        # The first row's z-scores are all 0. A step based on its norm would set intercepts so large that a wide
        # stream never corrects them.
        squared_norm = observed_squares + imputed_squares if observed_squares > 0.0 else n_present
        rate = 1.0 / (np.sqrt(step_count) * (2.0 + squared_norm))
        for j in range(width):
            reconstruction_gradient[j] = 0.0
        for model in range(n_models):
            observed_score, imputed_score = intercepts[model], 0.0
            for j in range(width):
                observed_score += weights[model, j] * observed[j]
                imputed_score += weights[model, j] * imputed[j]
            score = observed_weight * observed_score + (1.0 - observed_weight) * imputed_score
            store_score(scores, t, model, n_models, score)
            if label < 0:
                continue
            target = encode_binary_target(label, model, n_models)
            error = target - observed_score - imputed_score
            imputed_loss = _compute_clipped_loss(target * imputed_score)
            state.loss_difference += (imputed_loss - _compute_clipped_loss(target * observed_score)) / n_models
            intercepts[model] += rate * (2.0 * error - L1_PENALTY * np.sign(intercepts[model]))
            for j in range(width):
                weight = weights[model, j]
                reconstruction_gradient[j] += error * weight / n_models
                laplacian_term = neighbour_sums[n_models, j] * weight - neighbour_sums[model, j] if j < n_seen else 0.0
                penalty = L1_PENALTY * np.sign(weight) + SMOOTHNESS_PENALTY * laplacian_term
                weights[model, j] = weight + rate * (2.0 * error * (observed[j] + imputed[j]) - penalty)
        for i in range(start, end):
            observed[features[i]] = reconstruction_gradient[features[i]] = 0.0
        if label != PREDICT_ONLY:
            for j in range(width):
                graph.pending_errors[j] += reconstruction_gradient[j]
            state.n_seen = width
            state.n_rows += 1
            state.n_labelled += label >= 0
