"""AROW, naive Bayes, OCDS and the baselines, against reference implementations and known results."""

import numpy as np
import pytest

from bench_core import InputError, Skip, prequential
from bench_plugins.learners.scaled import MAX_QUADRATIC_FEATURES
from reference.other_learners import run_arow, run_naive_bayes, run_ocds, standardize_online
from streams import compute_scores, make_noisy_stream

REFERENCES = {"arow": run_arow, "naive-bayes": run_naive_bayes, "ocds": run_ocds}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize(
    ("scenario", "n_rows", "n_features", "n_classes"),
    [("inheritance", 90, 7, 2), ("haphazard", 80, 10, 3), ("trapezoidal", 90, 30, 4), ("cycles", 30, 270, 3)],
)
def test_scores_match_reference(name, scenario, n_rows, n_features, n_classes):
    X, labels = make_noisy_stream(scenario, n_rows, n_features, n_classes)
    expected = REFERENCES[name](X, labels, n_classes)
    np.testing.assert_allclose(compute_scores(name, X, labels, n_classes), expected, atol=1e-7)


def test_arow_equals_ridge_regression_while_every_row_violates_margin():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 4)), rng.integers(2, size=60)
    scores = compute_scores("arow", X, y, 2, r=200)[:, 1]
    assert abs(scores).max() < 1
    rows = np.column_stack([standardize_online(X).clip(-3, 3), np.ones(60)])
    ridge_weights = np.linalg.solve(rows[:-1].T @ rows[:-1] + 200 * np.eye(5), rows[:-1].T @ (2 * y[:-1] - 1))
    assert scores[-1] == pytest.approx(rows[-1] @ ridge_weights)


def test_arow_rejects_zero_r():
    with pytest.raises(InputError, match="r must be"):
        prequential("arow", [[1], [2]], [0, 1], r=0)


@pytest.mark.parametrize("name", ["arow", "ocds"])
def test_quadratic_learner_skips_stream_above_feature_limit(name):
    with pytest.raises(Skip, match="at most 10,000, got n_features>=10,001"):
        compute_scores(name, np.ones((2, MAX_QUADRATIC_FEATURES + 1)), [0, 1], 2)


@pytest.mark.parametrize(
    ("name", "expected"), [("majority", [0, 2, 1, 1, 2, 2, 2]), ("last-label", [0, 2, 1, 1, 2, 2, 0])]
)
def test_baseline_predicts_from_revealed_labels_only(name, expected):
    labels = np.array([2, 1, -1, 2, -1, 0, 1])
    assert compute_scores(name, np.ones((7, 1)), labels, 3).argmax(axis=1).tolist() == expected


def test_ocds_is_not_biased_by_first_label_of_wide_stream():
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=100)
    X = rng.normal(size=(100, 600)) + 0.4 * rng.normal(size=(5, 600))[y]
    assert (prequential("ocds", X, y) == y)[50:].mean() > 0.9
