import numpy as np
import pytest

from bench_core import Hierarchy, select
from bench_plugins.selectors import ridge_pool


def make_dataset(n_rows, n_columns):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 4
    return rng.normal(size=(n_rows, n_columns)) + 0.6 * rng.normal(size=(4, n_columns))[y], y


def test_forward_selection_minimizes_ridge_loss_at_each_step():
    X, y = make_dataset(40, 25)
    normalized_X = (X - X.mean(axis=0)) / np.linalg.norm(X - X.mean(axis=0), axis=0)
    weights, targets = np.linspace(0.5, 1.5, 25), np.eye(4)[y]
    penalty = ridge_pool.BASE_PENALTY + ridge_pool.PRIOR_ROWS / 40

    def compute_loss(features):
        design = (normalized_X * weights)[:, features]
        coefficients = np.linalg.solve(design.T @ design + penalty * np.eye(len(features)), design.T @ targets)
        return ((targets - design @ coefficients) ** 2).sum() + penalty * (coefficients**2).sum()

    expected = []
    for _ in range(8):
        expected.append(min(set(range(25)) - set(expected), key=lambda feature: compute_loss([*expected, feature])))
    assert ridge_pool._run_forward_selection(normalized_X.T.copy(), weights, normalized_X.T @ targets, 8) == expected


@pytest.mark.parametrize("seed", range(3))
def test_selection_is_invariant_to_column_order_when_pool_overflows(seed):
    X, y = make_dataset(60, 6000)
    order = np.random.default_rng(seed).permutation(6000)
    selected = select("ridge-pool", X, y, pool=120)
    assert len(selected) == 50
    assert sorted(order[select("ridge-pool", X[:, order], y, pool=120)]) == selected.tolist()


def test_selection_is_not_padded_with_noise_columns():
    X, y = make_dataset(400, 10)
    noise = np.random.default_rng(1).normal(size=(400, 300))
    selected = select("ridge-pool", np.hstack([X, noise]), y)
    assert (selected < 10).sum() >= 9
    assert len(selected) <= 12


def test_hierarchy_favours_column_that_separates_subtrees():
    y = np.arange(400) % 4
    X = np.column_stack([1.1 * (y % 2), y // 2]) + 0.2 * np.random.default_rng(0).choice([-1, 1], (400, 2))
    hierarchy = Hierarchy.from_parents({0: "a", 1: "a", 2: "b", 3: "b", "a": "root", "b": "root", "root": None})
    assert select("ridge-pool", X, y, k=1).tolist() == [0]
    assert select("ridge-pool", X, y, k=1, hierarchy=hierarchy).tolist() == [1]
