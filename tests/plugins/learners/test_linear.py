"""The first-order learners, against the reference implementations and other libraries."""

from functools import partial

import numpy as np
import pytest
from river import linear_model
from sklearn.linear_model import SGDClassifier

from bench_core import LearnerContext, find_method
from reference.linear import run_fesl, run_ofid, run_olsf, run_pa
from streams import compute_scores, make_noisy_stream

NO_PREPROCESSING = {"scale": False, "intercept": False}
FESL_FAMILY = ["nogd", "rogd-u", "rogd-f", "fesl-c", "fesl-s", "pufe"]
REFERENCE_CASES = [
    *[(name, {}, partial(run_pa, variant=variant)) for variant, name in enumerate(["pa", "pa-1", "pa-2"])],
    ("ofid-1", {}, partial(run_ofid, variant=1)),
    ("ofid-2", {"sketch_size": 3}, run_ofid),
    ("ofid-2", {"sketch_size": 4, "rho": 0}, run_ofid),
    ("olsf", {"radius": 2}, partial(run_olsf, variant=0)),
    # Unscaled, since the second row's z-scores are all 1 or -1, and rounding would break their ties.
    ("olsf-2", {"radius": 1, "beta": 0.5, "scale": False}, partial(run_olsf, variant=2)),
    ("olvf", {}, partial(run_olsf, C_bar=0.01)),
    ("olvf", {"radius": 0.1, "beta": 0.7, "scale": False}, partial(run_olsf, C_bar=0.01)),
    *[(name, {}, partial(run_fesl, name)) for name in FESL_FAMILY],
    *[(name, {"wiring": "narrow", "c": 1}, partial(run_fesl, name)) for name in ("fesl-c", "pufe")],
]


@pytest.mark.parametrize(("name", "params", "run_reference"), REFERENCE_CASES)
@pytest.mark.parametrize(
    ("scenario", "n_rows", "n_features", "n_classes"),
    [
        ("inheritance", 280, 7, 2),
        ("haphazard", 80, 5, 3),
        ("trapezoidal", 60, 12, 4),
        ("cycles", 120, 40, 3),
        ("unpredictable", 130, 24, 2),
    ],
)
def test_scores_match_reference(name, params, run_reference, scenario, n_rows, n_features, n_classes):
    X, labels = make_noisy_stream(scenario, n_rows, n_features, n_classes)
    expected = run_reference(X, labels, n_classes, **params)
    scores = compute_scores(name, X, labels, n_classes, **params)
    np.testing.assert_allclose(scores[:, -expected.shape[1] :], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "rho", "expected"),
    [
        ("ofid", 0, [0, 0.2, 1.4, 1, -0.2, 1.6]),
        ("ofid-1", 0, [0, 0.1, 0.5, 0.35, -0.2, 1.75]),
        ("ofid-2", 0, [0, 0.1, 0.557143, 0.335065, -0.138489, 1.277753]),
        ("ofid-2", 1, [0, 0.1, 0.557143, 0.335065, -0.228627, 0.504020]),
    ],
)
def test_ofid_matches_worked_example(name, rho, expected):
    X = [[1, 2, np.nan], [-1, 1, np.nan], [2, 1, 1], [1, -1, 2], [np.nan, 1, -1], [np.nan, 2, 1]]
    scores = compute_scores(name, X, [1, 0, 1, 1, 0, 1], 2, C=0.1, rho=rho, **NO_PREPROCESSING)
    np.testing.assert_allclose(scores[:, 1], expected, atol=1e-6)


def fit_river_pa_1(X, y, C):
    model = linear_model.PAClassifier(C=C, mode=1, learn_intercept=False)
    for row, label in zip(X, y, strict=True):
        model.learn_one(dict(enumerate(row)), bool(label))
    return [model.weights[j] for j in range(X.shape[1])]


def fit_sklearn_pa_1(X, y, C):
    model = SGDClassifier(
        penalty=None, learning_rate="pa1", eta0=C, fit_intercept=False, shuffle=False, max_iter=1, tol=None
    )
    return model.fit(X, y).coef_[0]


@pytest.mark.parametrize("fit_library_model", [fit_river_pa_1, fit_sklearn_pa_1], ids=["river", "sklearn"])
def test_pa_1_weights_match_other_library(fit_library_model):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 6)), rng.integers(2, size=200)
    learner = find_method("pa-1").build(LearnerContext(2, rng), {"C": 0.3, **NO_PREPROCESSING})
    for row, label in zip(X, y, strict=True):
        learner.learn(np.arange(6), row, label)
    np.testing.assert_allclose(learner.weights[0, 1:], fit_library_model(X, y, C=0.3), atol=1e-12)


def test_pa_step_gives_unit_margin():
    assert compute_scores("pa", [[3, -1], [3, -1]], [0, 0], 2, **NO_PREPROCESSING)[1, 1] == pytest.approx(-1)


def test_ofid_equals_pa_while_no_feature_vanishes():
    X, labels = make_noisy_stream("trapezoidal", 90, 10, 3)
    empty_row = 30
    X, labels = np.delete(X, empty_row, axis=0), np.delete(labels, empty_row)
    np.testing.assert_array_equal(compute_scores("ofid-2", X, labels, 3), compute_scores("pa-2", X, labels, 3))


@pytest.mark.parametrize("name", ["pa-2", "ofid-2", "fesl-c", "pufe"])
def test_scores_are_invariant_to_column_order(name):
    X, labels = make_noisy_stream("inheritance", 150, 12, 3)
    shuffled_X = X[:, np.random.default_rng(0).permutation(12)]
    expected = compute_scores(name, X, labels, 3)
    np.testing.assert_allclose(compute_scores(name, shuffled_X, labels, 3), expected, atol=1e-9)
