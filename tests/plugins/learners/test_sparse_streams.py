"""The learners on sparse matrices, against their results on the dense equivalents."""

import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from bench_core import LearnerContext, Skip, adapters, find_method, prequential
from bench_core.evaluation.row_blocks import iter_row_blocks
from bench_core.evaluation.row_stream import stream_rows
from bench_plugins.learners import bench_methods
from bench_plugins.learners.sparse.statistics import compare_means, compare_rates
from reference.other_learners import standardize_with_zeros
from streams import compute_scores, generate_stream

LEARNERS = [method.name for method in bench_methods() if method.name not in ("majority", "last-label")]
# One for each kernel.
KERNEL_LEARNERS = ["pa-2", "ofid-2", "olvf", "fesl-s", "pufe", "arow", "ocds", "naive-bayes", "stack"]


def load_shuffled(load, n_rows):
    X, y = load(return_X_y=True)
    rows = np.random.default_rng(0).permutation(len(y))[:n_rows]
    return X[rows], y[rows]


def make_counts(n_rows, n_columns, n_classes, row_total, spread=1.0):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    rates = normalize(np.exp(spread * rng.normal(size=(n_classes, n_columns))), "l1")
    return rng.poisson(row_total * rates[y]).astype(float), y


@cache
def make_table_with_zeros(kind):
    rng = np.random.default_rng(0)
    match kind:
        case "binary":
            X, y = load_digits(return_X_y=True)
            return 1.0 * (X[:500] > 7), y[:500]
        case "dense-counts":
            return make_counts(800, 40, 3, 80, spread=0.3)
        case "tf-idf":
            X, y = make_counts(500, 400, 4, 12)
            return TfidfTransformer().fit_transform(X).toarray(), y
        case "normalised-binary":
            X, y = make_counts(500, 60, 2, 12)
            return normalize(1.0 * (X > 0)), y
        case "signed":
            X = rng.normal(size=(500, 30)) * (rng.random((500, 30)) < 0.2)
            return X, (X @ rng.normal(size=30) > 0).astype(int)
        case "nearly-dense":
            X, y = load_shuffled(load_breast_cancer, 400)
            X[:, :3] *= rng.random((400, 3)) < 0.8
            X[0, 0] = 0
            return X, y
    raise ValueError(kind)


def convert_to_sparse(X):
    """Return the sparse matrix that stores every entry of `X` but NaN."""
    present_indices = np.nonzero(~np.isnan(X))
    return sparse.csr_array((X[present_indices], present_indices), shape=X.shape)


def compute_accuracy(name, X, y):
    return np.mean(prequential(name, X, y) == y)


def compute_sparse_scores(name, X, labels, n_classes, blocks=True, **params):
    context = LearnerContext(n_classes, np.random.default_rng(0), is_sparse=True)
    method = replace(find_method(name), blocks=blocks)
    return stream_rows(method, params, context, iter_row_blocks(sparse.csr_array(X), labels)).scores


@pytest.mark.parametrize("name", LEARNERS)
def test_binary_stream_is_learned_as_well_as_dense(name):
    X, y = make_table_with_zeros("binary")
    assert compute_accuracy(name, sparse.csr_array(X), y) > compute_accuracy(name, X, y) - 0.05


@pytest.mark.parametrize("name", ["pa-2", "ofid-2", "olsf-1", "rogd-f"])
@pytest.mark.parametrize("kind", ["dense-counts", "tf-idf", "normalised-binary", "signed", "nearly-dense"])
def test_stream_with_omitted_zeros_is_learned_as_well_as_dense(name, kind):
    X, y = make_table_with_zeros(kind)
    assert compute_accuracy(name, sparse.csr_array(X), y) > compute_accuracy(name, X, y) - 0.05


@pytest.mark.parametrize("name", ["ofid-2", "fesl-c"])
@pytest.mark.parametrize("scenario", ["haphazard", "inheritance", "trapezoidal"])
@pytest.mark.parametrize("kind", ["measurements", "stored-zeros"])
def test_masked_stream_matches_its_nan_form(name, scenario, kind):
    X, y = load_shuffled(load_breast_cancer, 300) if kind == "measurements" else make_table_with_zeros("binary")
    stream = generate_stream(scenario, X, np.random.default_rng(0))
    expected = prequential(name, stream.X, y[stream.rows])
    np.testing.assert_array_equal(prequential(name, convert_to_sparse(stream.X), y[stream.rows]), expected)


def test_class_dependent_missing_values_are_not_zeros():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    X = rng.normal(100 + y[:, None], 1, (600, 10))
    X[rng.random(X.shape) < 0.3 + 0.15 * y[:, None]] = np.nan
    np.testing.assert_array_equal(prequential("pa-2", convert_to_sparse(X), y), prequential("pa-2", X, y))


def test_scores_match_reference_scaler():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(250, 30)) * (rng.random((250, 30)) < np.geomspace(1, 0.005, 30))
    X[:, :20] = X[:, :20] > 0  # Indicators, so that the zeros are detected early.
    X[150:, 1] = X[:100, 2] = 0  # One feature vanishes, and one arrives.
    labels = np.where(rng.random(250) < 0.1, -1, rng.integers(3, size=250))
    expected = compute_scores("pa-2", standardize_with_zeros(X), labels, 3, scale=False)
    np.testing.assert_allclose(compute_sparse_scores("pa-2", X, labels, 3)[20:], expected[20:], atol=1e-9)


@pytest.mark.parametrize("name", ["pa-2", "ofid-2", "olsf-1", "rogd-f", "pufe"])
def test_unscaled_scores_match_dense_after_detection(name):
    X, y = make_table_with_zeros("tf-idf")
    expected = compute_scores(name, X, y, 4, scale=False)
    np.testing.assert_allclose(compute_sparse_scores(name, X, y, 4, scale=False)[20:], expected[20:], atol=1e-9)


@pytest.mark.parametrize("name", KERNEL_LEARNERS)
@pytest.mark.parametrize("kind", ["signed", "nearly-dense"])
def test_block_route_matches_single_route(name, kind):
    X, y = (array[:150].copy() for array in make_table_with_zeros(kind))
    X[[5, 70]], y[::7] = 0, -1
    expected = compute_sparse_scores(name, X, y, 2, blocks=False)
    np.testing.assert_allclose(compute_sparse_scores(name, X, y, 2), expected, atol=1e-9)


@pytest.mark.parametrize("t", [3, 15, 31, 100])
def test_scores_depend_on_neither_current_label_nor_later_rows(t):
    X, y = (array[:150] for array in make_table_with_zeros("dense-counts"))
    modified_X, modified_y = X.copy(), y.copy()
    modified_X[t + 1 :], modified_y[t:] = X[:t:-1] > 2, (y[t:] + 1) % 3
    expected = compute_sparse_scores("pa-2", X, y, 3)[: t + 1]
    np.testing.assert_array_equal(compute_sparse_scores("pa-2", modified_X, modified_y, 3)[: t + 1], expected)


@pytest.mark.parametrize("magnitude", [1e-200, 1e306])
def test_scores_are_invariant_to_magnitude(magnitude):
    X, y = make_table_with_zeros("dense-counts")
    expected = compute_sparse_scores("pa-2", X, y, 3)
    np.testing.assert_allclose(compute_sparse_scores("pa-2", magnitude * X, y, 3), expected, atol=1e-9)


def test_rate_statistic_matches_scipy():
    successes, trials = np.array([[3, 9, 4], [10, 2, 7]]), np.array([20, 15, 25])
    expected = sum(stats.chi2_contingency([row, trials - row]).statistic for row in successes)
    assert compare_rates(successes, trials).excess == pytest.approx(expected - 4 * 60 / 59)


def test_mean_statistic_matches_scipy():
    values, groups = np.random.default_rng(0).normal(size=20), np.arange(20) % 2
    excess = compare_means(np.bincount(groups)[None], np.bincount(groups, values)[None], np.array([values @ values]))
    assert excess == pytest.approx(19 * stats.pearsonr(groups, values).statistic ** 2 - 1)


def test_sparse_river_classifier_learns_bags_of_words_across_pickling():
    X, y = make_table_with_zeros("binary")
    model, predictions = adapters.RiverClassifier("pa-2", classes=range(10), sparse=True).clone(), []
    for t, (row, label) in enumerate(zip(X, y, strict=True)):
        if t in (2, 100):
            model = pickle.loads(pickle.dumps(model))
        words = {f"word{j}": 1 for j in np.flatnonzero(row)}
        predictions.append(model.predict_one(words))
        model.learn_one(words, label)
    np.testing.assert_array_equal(predictions, prequential("pa-2", sparse.csr_array(X), y))


def test_stack_skips_stream_above_cell_limit():
    with pytest.raises(Skip, match="max_cells=1,000,000,000"):
        prequential("stack", sparse.eye_array(32_000, format="csr"), np.arange(32_000) % 2)
