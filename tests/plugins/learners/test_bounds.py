"""The published loss bounds, evaluated on each learner's preprocessed rows, and the guarantees of the sketch."""

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from bench_plugins.learners.completion import apply_map, fit_map
from bench_plugins.learners.fesl.experts import (
    ADA_NORMAL_HEDGE,
    EXPERT_STATE,
    EXPONENTIAL_WEIGHTS,
    FIXED_SHARE,
    reset_experts,
    update_experts,
)
from bench_plugins.learners.sketch import shrink_sketch
from reference.linear import add_intercept, complete_rows
from reference.other_learners import standardize_online
from streams import compute_scores, generate_stream

TOLERANCE = 1e-9
N_STEPS = 2000
LN2 = np.log(2)
pytestmark = pytest.mark.parametrize("seed", range(3))


def run_binary_learner(name, seed, noise, **params):
    """Return the learner's margins, its preprocessed rows, and their targets (+1 or -1)."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=150)
    X = noise * rng.normal(size=(150, 9)) + np.outer(2 * y - 1, rng.normal(size=9))
    stream = generate_stream("inheritance", X, rng)
    y, Z = y[stream.rows], standardize_online(stream.X)
    rows = add_intercept(complete_rows(Z) if name.startswith("ofid") else np.nan_to_num(Z))
    targets = 2 * y - 1
    return targets * compute_scores(name, stream.X, y, 2, **params)[:, 1], rows, targets


def compute_hinge_losses(margins):
    return np.maximum(0, 1 - margins)


def compute_max_squared_norm(rows):
    return (rows**2).sum(axis=1).max()


def evaluate_comparators(rows, targets):
    """Return (squared norm, hinge losses) for the zero vector and for a batch SVM."""
    svm_weights = LinearSVC(fit_intercept=False, dual=False).fit(rows, targets).coef_[0]
    comparators = np.zeros_like(svm_weights), svm_weights
    return [(weights @ weights, compute_hinge_losses(targets * (rows @ weights))) for weights in comparators]


@pytest.mark.parametrize("name", ["pa", "ofid"])
def test_pa_loss_is_bounded_on_separable_rows(name, seed):
    margins, rows, targets = run_binary_learner(name, seed, noise=0.05)
    separator = LinearSVC(C=1e4, fit_intercept=False, dual=False).fit(rows, targets).coef_[0]
    min_margin = (targets * (rows @ separator)).min()
    assert min_margin > 0
    separator /= min_margin
    bound = compute_max_squared_norm(rows) * (separator @ separator)
    assert (compute_hinge_losses(margins) ** 2).sum() <= bound + TOLERANCE


def test_pa_loss_is_bounded_on_unit_norm_rows(seed):
    _, rows, targets = run_binary_learner("pa", seed, noise=1)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    margins = targets * compute_scores("pa", rows, (targets + 1) // 2, 2, scale=False, intercept=False)[:, 1]
    for squared_norm, losses in evaluate_comparators(rows, targets):
        bound = (squared_norm**0.5 + 2 * np.linalg.norm(losses)) ** 2
        assert (compute_hinge_losses(margins) ** 2).sum() <= bound + TOLERANCE


@pytest.mark.parametrize(("name", "params"), [("pa-1", {}), ("ofid-1", {}), ("olsf-1", {"radius": np.inf})])
@pytest.mark.parametrize("C", [0.01, 1])
def test_capped_variant_meets_mistake_bound(name, params, C, seed):
    margins, rows, targets = run_binary_learner(name, seed, noise=2, C=C, **params)
    for squared_norm, losses in evaluate_comparators(rows, targets):
        bound = max(compute_max_squared_norm(rows), 1 / C) * (squared_norm + 2 * C * losses.sum())
        assert (margins <= 0).sum() <= bound + TOLERANCE


@pytest.mark.parametrize(("name", "params"), [("pa-2", {}), ("ofid-2", {}), ("olsf-2", {"radius": np.inf})])
@pytest.mark.parametrize("C", [0.01, 1])
def test_damped_variant_meets_squared_loss_bound(name, params, C, seed):
    margins, rows, targets = run_binary_learner(name, seed, noise=2, C=C, **params)
    for squared_norm, losses in evaluate_comparators(rows, targets):
        bound = (compute_max_squared_norm(rows) + 0.5 / C) * (squared_norm + 2 * C * (losses**2).sum())
        assert (compute_hinge_losses(margins) ** 2).sum() <= bound + TOLERANCE


def build_sketch(rows, sketch_size):
    buffer = rows.copy()
    return buffer[: shrink_sketch(buffer, sketch_size)]


@pytest.fixture
def anisotropic_rows(seed):
    return np.random.default_rng(seed).normal(size=(200, 20)) * np.geomspace(10, 0.1, 20)


def test_sketch_has_fewer_rows_than_twice_its_size(anisotropic_rows):
    assert len(build_sketch(anisotropic_rows, 6)) < 12


def test_sketch_covariance_error_is_bounded(anisotropic_rows):
    sketch = build_sketch(anisotropic_rows, 6)
    squared_singular_values = np.linalg.svd(anisotropic_rows, compute_uv=False) ** 2
    errors = np.linalg.eigvalsh(anisotropic_rows.T @ anisotropic_rows - sketch.T @ sketch)
    assert errors.min() >= -1e-7
    assert all(errors.max() <= squared_singular_values[rank:].sum() / (6 - rank) + TOLERANCE for rank in range(6))


def test_sketch_is_exact_when_its_size_exceeds_column_count(seed):
    rows = np.random.default_rng(seed).normal(size=(100, 5))
    sketch = build_sketch(rows, 6)
    np.testing.assert_allclose(sketch.T @ sketch, rows.T @ rows, atol=1e-10)


@pytest.mark.parametrize(("sketch_size", "is_exact"), [(4, True), (3, False)])
def test_completion_is_exact_only_when_sketch_size_exceeds_rank(sketch_size, is_exact, seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(15, 3)) @ rng.normal(size=(3, 10))
    sketch = build_sketch(rows[: 2 * sketch_size], sketch_size)
    imputed = apply_map(*fit_map(sketch[:, :6].copy(), sketch[:, 6:].copy(), 0.0), rows[8:, :6].copy())
    assert np.allclose(imputed, rows[8:, 6:], rtol=0, atol=1e-9) == is_exact


def compute_ensemble_loss(combiner, losses, horizon):
    experts, total_loss = np.zeros(losses.shape[1], EXPERT_STATE), 0.0
    reset_experts(experts)
    for step_count, step_losses in enumerate(losses, 1):
        total_loss += experts["weight"] @ step_losses
        update_experts(combiner, experts, step_losses, step_count, horizon)
    return total_loss


@pytest.fixture
def member_losses(seed):
    return np.random.default_rng(seed).random((N_STEPS, 3)) * [1, 0.3, 0.8]


@pytest.mark.parametrize(
    ("horizon", "max_regret"),
    [(N_STEPS, np.sqrt(N_STEPS * LN2 / 2)), (0, np.sqrt(2 * N_STEPS * LN2) + np.sqrt(LN2 / 8))],
    ids=["known-horizon", "unknown-horizon"],
)
def test_exponential_weights_regret_is_bounded(member_losses, horizon, max_regret):
    losses = member_losses[:, :2].copy()
    assert compute_ensemble_loss(EXPONENTIAL_WEIGHTS, losses, horizon) <= losses.sum(axis=0).min() + max_regret


def test_ada_normal_hedge_regret_is_bounded(member_losses):
    log_factor = np.log(3) + np.log(2.5 + 1.5 * np.log(1 + N_STEPS)) + np.log(1 + np.log(3))
    bound = member_losses.sum(axis=0).min() + np.sqrt(3 * N_STEPS * log_factor)
    assert compute_ensemble_loss(ADA_NORMAL_HEDGE, member_losses, 0) <= bound


def test_fixed_share_regret_against_best_switch_is_bounded(seed):
    losses = np.random.default_rng(seed).random((N_STEPS, 2)) * np.repeat([[0.2, 1], [1, 0.2]], N_STEPS // 2, axis=0)
    best_switch_loss = (np.cumsum(losses[:, 0] - losses[:, 1]) + losses[:, 1].sum()).min()
    switch_rate = 1 / (N_STEPS - 1)
    entropy = -switch_rate * np.log(switch_rate) - (1 - switch_rate) * np.log(1 - switch_rate)
    max_regret = np.sqrt(N_STEPS / 2 * (2 * LN2 + entropy / switch_rate))
    assert compute_ensemble_loss(FIXED_SHARE, losses, N_STEPS) <= best_switch_loss + max_regret
