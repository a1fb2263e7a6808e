import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from bench_core.data.dataset import LoadedDataset
from bench_core.evaluation.splitters import order_columns, split_row_groups, split_stratified
from bench_core.plugin_api.errors import Skip


def compute_folds(X, y, seed=0):
    return split_stratified(LoadedDataset.from_data((X, y)), 5, np.random.default_rng(seed))


def compute_tree_accuracy(X, y):
    model = DecisionTreeClassifier(random_state=0)
    return np.mean(cross_val_predict(model, X, y, cv=PredefinedSplit(compute_folds(X, y))) == y)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(1, 12), min_size=2, max_size=8), st.integers(2, 6), st.integers(0, 99))
def test_folds_are_balanced(class_sizes, n_folds, seed):
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    counts = np.zeros((len(class_sizes), n_folds), int)
    np.add.at(
        counts, (y, split_stratified(LoadedDataset.from_data((y[:, None], y)), n_folds, np.random.default_rng(seed))), 1
    )
    assert np.ptp(counts, axis=1).max() <= 1
    assert np.ptp(counts.sum(axis=0)) <= 1


@pytest.mark.parametrize("column", [np.arange(12), np.arange(12) % 2], ids=["distinct", "chance repeats"])
def test_folds_without_copies_are_unchanged(column):
    assert compute_folds(column[:, None], np.arange(12) % 3).tolist() == [4, 2, 0, 0, 0, 1, 1, 4, 3, 3, 1, 2]


def test_tripled_noise_scores_chance_accuracy():
    X, y = np.random.default_rng(0).normal(size=(200, 10)), np.arange(200) % 2
    assert compute_tree_accuracy(np.tile(X, (3, 1)), np.tile(y, 3)) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("n_bits", [2, 3, 5])
def test_parity_scores_perfect_accuracy(n_bits):
    X = np.random.default_rng(0).integers(2, size=(400, n_bits))
    assert compute_tree_accuracy(X, X.sum(axis=1) % 2) == 1


def test_copies_with_conflicting_labels_share_a_fold():
    rng = np.random.default_rng(0)
    folds = compute_folds(np.tile(rng.normal(size=(50, 4)), (2, 1)), rng.integers(3, size=100))
    np.testing.assert_array_equal(folds[:50], folds[50:])


def test_grouped_folds_depend_on_the_seed_only():
    X, y = np.tile(np.random.default_rng(0).normal(size=(50, 4)), (2, 1)), np.arange(100) % 2
    assert compute_folds(X, y, 1).tolist() == compute_folds(X, y, 1).tolist() != compute_folds(X, y, 2).tolist()


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=9), min_size=5, max_size=20), st.integers(2, 5))
def test_row_groups_partition_into_nonempty_folds(labels_by_group, n_folds):
    row_groups = np.repeat(np.arange(len(labels_by_group)) * -3, list(map(len, labels_by_group)))
    folds = split_row_groups(np.concatenate(labels_by_group), row_groups, n_folds, np.random.default_rng(0))
    assert set(folds) == set(range(n_folds))
    assert len(set(zip(row_groups, folds, strict=True))) == len(labels_by_group)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(1, 12), min_size=5, max_size=8), st.integers(2, 5), st.integers(1, 4))
def test_equal_row_groups_are_balanced(group_counts, n_folds, group_size):
    y = np.repeat(np.arange(len(group_counts)), np.multiply(group_counts, group_size))
    counts = np.zeros((len(group_counts), n_folds), int)
    np.add.at(counts, (y, split_row_groups(y, np.arange(len(y)) // group_size, n_folds, np.random.default_rng(0))), 1)
    assert np.ptp(counts, axis=1).max() <= group_size
    assert np.ptp(counts.sum(axis=0)) <= group_size


def test_single_rows_offset_a_large_row_group():
    folds = split_row_groups(np.zeros(50, int), np.r_[[0] * 10, 1:41], 5, np.random.default_rng(0))
    assert np.bincount(folds).tolist() == [10] * 5


@pytest.mark.parametrize(
    ("row_groups", "n_folds", "message"),
    [([0, 0, 1, 1, 2, 2], 4, "n_row_groups=3"), ([0, 0, 0, 0, 0, 1], 2, "n_training_rows=1")],
)
def test_too_few_row_groups_raise_skip(row_groups, n_folds, message):
    with pytest.raises(Skip, match=message):
        split_row_groups(np.arange(6) % 2, np.array(row_groups), n_folds, np.random.default_rng(0))


def test_feature_groups_arrive_contiguously():
    groups = np.array([2, 0, 2, 1, 0, 2])
    orders = [order_columns(6, groups, None, np.random.default_rng(seed)) for seed in range(10)]
    for order, group_ends in orders:
        assert sorted(order) == list(range(6))
        assert [len(set(groups[columns])) for columns in np.split(order, group_ends[:-1])] == [1, 1, 1]
    assert len({groups[order[0]] for order, _ in orders}) == 3
    assert order_columns(6, groups, None, None)[0].tolist() == [0, 2, 5, 1, 4, 3]
