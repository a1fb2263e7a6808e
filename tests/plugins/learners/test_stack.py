"""The stack learner, its members and its ensemble."""

import gc
from types import FunctionType, ModuleType

import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import multivariate_normal

from bench_core import LearnerContext, find_method, prequential
from bench_core.evaluation.row_blocks import iter_row_blocks
from bench_plugins.learners.stack.ensemble import combine_scores
from bench_plugins.learners.stack.gaussians import CLASS_PRIOR_COUNT, POOLED_PRIOR_COUNT, RIDGE, DiscriminantAnalysis
from bench_plugins.learners.stack.neighbours import (
    N_NEIGHBOURS,
    PRIOR_VOTES,
    VOTE_DECAYS,
    WINDOW_SIZE,
    NearestNeighbours,
)

XOR_DRIFT_ROW = 2000


def compute_member_scores(model, X, y, n_classes):
    model.resize(X.shape[1])
    member_scores = np.empty((2, len(y), n_classes))
    model.process_block(*next(iter_row_blocks(X, y)), member_scores)
    return member_scores


def test_discriminant_scores_match_regularized_gaussian_densities():
    rng = np.random.default_rng(0)
    y = np.arange(21) % 2
    X = rng.normal(size=(21, 3)) + y[:, None]
    class_rows = [X[:-1][y[:-1] == k] for k in (0, 1)]
    scatters = [9 * np.cov(rows.T) for rows in class_rows]
    pooled = (sum(scatters) + POOLED_PRIOR_COUNT * np.eye(3)) / (18 + POOLED_PRIOR_COUNT)
    per_class = [(scatter + CLASS_PRIOR_COUNT * pooled) / (9 + CLASS_PRIOR_COUNT) for scatter in scatters]
    member_scores = compute_member_scores(DiscriminantAnalysis(2), X, y, 2)
    for scores, covariances in zip(member_scores, ([pooled, pooled], per_class), strict=True):
        expected = [
            multivariate_normal(rows.sum(axis=0) / 11, covariance + RIDGE * np.eye(3)).logpdf(X[-1])
            for rows, covariance in zip(class_rows, covariances, strict=True)
        ]
        assert log_softmax(scores[-1]) == pytest.approx(log_softmax(expected))


def test_neighbour_votes_decay_by_rank_within_window():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 1)), rng.integers(3, size=1500)
    window = slice(-1 - WINDOW_SIZE, -1)
    nearest_labels = y[window][np.argsort(abs(X[window, 0] - X[-1, 0]))[:N_NEIGHBOURS]]
    for scores, decay in zip(compute_member_scores(NearestNeighbours(3), X, y, 3), VOTE_DECAYS, strict=True):
        votes = np.bincount(nearest_labels, (1 - decay) * decay ** np.arange(N_NEIGHBOURS)) + PRIOR_VOTES / 3
        assert scores[-1] == pytest.approx(np.log(votes))


def test_ensemble_weights_converge_to_informative_member():
    rng = np.random.default_rng(0)
    y, member_scores, weights = rng.integers(3, size=2000), rng.normal(size=(2, 2000, 3)), np.array([0.5, 0.5])
    # Member 0 then gives the true log odds, which PROBABILITY_FLOOR attenuates slightly.
    member_scores[0, np.arange(2000), y] += 1
    combine_scores(weights, 0.05 * np.eye(2), member_scores, y, np.empty((2000, 3)))
    assert weights == pytest.approx([1, 0], abs=0.2)


@pytest.fixture(scope="module")
def is_xor_prediction_correct():
    """Per row, on an XOR stream whose labels are inverted from XOR_DRIFT_ROW on."""
    X = np.random.default_rng(0).normal(size=(4000, 4))
    y = (X[:, 0] * X[:, 1] > 0) ^ (np.arange(4000) >= XOR_DRIFT_ROW)
    return prequential("stack", X, y) == y


def test_stack_learns_nonlinear_boundary(is_xor_prediction_correct):
    assert is_xor_prediction_correct[XOR_DRIFT_ROW - 500 : XOR_DRIFT_ROW].mean() > 0.85


def test_stack_recovers_from_concept_drift(is_xor_prediction_correct):
    assert is_xor_prediction_correct[-500:].mean() > 0.85


def count_array_bytes(root):
    """Return the size of all arrays reachable from `root` through attributes, containers and the bases of views."""
    unvisited, visited, n_bytes = [root], {}, 0
    while unvisited:
        value = unvisited.pop()
        if id(value) in visited or isinstance(value, type | ModuleType | FunctionType):
            continue
        visited[id(value)] = value
        if not isinstance(value, np.ndarray):
            unvisited += gc.get_referents(value)
        elif isinstance(value.base, np.ndarray):
            unvisited.append(value.base)
        else:
            n_bytes += value.nbytes
    return n_bytes


def measure_stack_bytes(n_features):
    learner = find_method("stack").build(LearnerContext(2, np.random.default_rng(0)), {})
    for label in (0, 1, 0):
        learner.learn(np.array([0, n_features - 1]), np.full(2, float(label)), label)
    return count_array_bytes(learner)


def test_stack_memory_is_linear_in_feature_count():
    # Beyond the members' feature limits: 3 moments, and 5 naive Bayes statistics for each of the 2 classes.
    bytes_per_feature = 8 * (3 + 5 * 2)
    assert measure_stack_bytes(200_000) - measure_stack_bytes(100_000) == bytes_per_feature * 100_000
