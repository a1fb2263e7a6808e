"""Properties that all built-in learners share."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from bench_core import InputError, LearnerContext, find_method, prequential
from bench_core.evaluation.route_check import run_learner
from bench_plugins.learners import bench_methods
from streams import compute_scores, make_noisy_stream

parametrize_learners = pytest.mark.parametrize("name", [method.name for method in bench_methods()])


@parametrize_learners
@pytest.mark.parametrize("scenario", ["cycles", "haphazard", "unpredictable"])
def test_block_route_matches_single_route(name, scenario):
    X, labels = make_noisy_stream(scenario, 150, 10, 3)
    block_output = run_learner(find_method(name), {}, X, labels, 3, 0)
    single_output = run_learner(replace(find_method(name), blocks=False), {}, X, labels, 3, 0)
    assert (block_output.route, single_output.route) == ("block", "single")
    np.testing.assert_allclose(block_output.scores, single_output.scores, atol=1e-9)
    np.testing.assert_array_equal(block_output.codes, single_output.codes)


@parametrize_learners
@pytest.mark.parametrize("t", [0, 44, 55, 80])
def test_scores_depend_on_neither_current_label_nor_later_rows(name, t):
    X, labels = make_noisy_stream("inheritance", 100, 9, 3)
    modified_X, modified_labels = X.copy(), labels.copy()
    modified_X[t + 1 :], modified_labels[t:] = 5 * X[:t:-1], (labels[t:] + 1) % 3
    scores, modified_scores = compute_scores(name, X, labels, 3), compute_scores(name, modified_X, modified_labels, 3)
    np.testing.assert_allclose(scores[: t + 1], modified_scores[: t + 1], atol=1e-12)


@parametrize_learners
@pytest.mark.parametrize("magnitude", [1e-150, 1, 1e150])
def test_scores_are_finite_on_degenerate_streams(name, magnitude):
    rng = np.random.default_rng(0)
    X, labels = magnitude * rng.normal(size=(90, 8)), np.append(rng.integers(2, size=80), [2] * 10)
    X[:, 1] = magnitude
    X[:40, 6:] = X[40, :6] = X[50:70, :3] = X[[0, 1, 60]] = np.nan
    assert np.isfinite(compute_scores(name, X, labels, 3)).all()


@pytest.mark.parametrize("label", [-1, 3])
def test_learn_rejects_out_of_range_label(label):
    learner = find_method("pa").build(LearnerContext(3, np.random.default_rng(0)), {})
    with pytest.raises(InputError, match=f"from 0 to 2, got label={label}"):
        learner.learn(np.arange(2), np.ones(2), label)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_infinity_error_names_its_position(convert):
    X = np.ones((5, 3))
    X[3, 2] = -np.inf
    with pytest.raises(InputError, match="row 3, feature 2"):
        prequential("pa", convert(X), [0, 1, 0, 1, 0])


@pytest.mark.parametrize("name", ["pa-2", "ofid-2", "olsf-1", "olvf", "fesl-c", "pufe", "stack"])
def test_unstored_sparse_entry_is_absent(name):
    X, labels = make_noisy_stream("haphazard", 60, 12, 3)
    present_indices = np.nonzero(~np.isnan(X))
    sparse_X = sparse.csr_array((X[present_indices], present_indices), shape=X.shape)
    np.testing.assert_array_equal(prequential(name, sparse_X, labels), prequential(name, X, labels))


@pytest.mark.parametrize("name", ["pa-2", "olsf-1", "olvf", "fesl-c", "pufe"])
def test_wide_sparse_stream_is_not_densified(name):
    X = sparse.random_array((2000, 100_000), density=2e-4, rng=0, format="csr")
    y = np.arange(2000) % 2
    prequential(name, X[:10], y[:10])
    tracemalloc.start()
    prequential(name, X, y)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 20e6  # The dense matrix takes 1.6 GB.
