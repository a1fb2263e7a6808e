"""Assigns rows to folds, and columns to an order of arrival."""

from collections.abc import Sequence

import numpy as np

from bench_core.data.dataset import LoadedDataset
from bench_core.evaluation.column_blocks import compute_group_ends
from bench_core.evaluation.config import count_folds
from bench_core.evaluation.sampling import RandomStream, create_rng
from bench_core.plugin_api.errors import Skip

DEFAULT_GROUP_COUNT = 5
MIN_TRAINING_ROWS = 2
# With fewer than six samples, not even the sign test can be significant.
MIN_TEST_PARTS, MAX_TEST_PARTS = 6, 20


def split_stratified(dataset: LoadedDataset, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Return each row's test fold. The rows of a group, or copies of a row, share a fold."""
    if dataset.row_groups is None:
        return _assign_rows(dataset.y, n_folds, rng)
    return split_row_groups(dataset.y, dataset.row_groups, count_folds(n_folds, dataset.n_declared_groups), rng)


def split_test_rows(dataset: LoadedDataset, seed: int) -> np.ndarray:
    """Divide a fixed test set into disjoint parts, the paired samples of its test. Too few rows form a single part."""
    y = dataset.y[dataset.is_test]
    row_groups = None if dataset.row_groups is None else dataset.row_groups[dataset.is_test]
    n_parts = min(len(y) if row_groups is None else len(np.unique(row_groups)), MAX_TEST_PARTS)
    if n_parts < MIN_TEST_PARTS:
        return np.zeros(len(y), np.int64)
    rng = create_rng(seed, 0, RandomStream.FOLDS)
    return _assign_rows(y, n_parts, rng) if row_groups is None else split_row_groups(y, row_groups, n_parts, rng)


def _assign_rows(y: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Assign rows round-robin by class, so that a class may have a single row."""
    shuffled = rng.permutation(len(y))
    rows_by_class = shuffled[np.argsort(rng.permutation(y.max() + 1)[y[shuffled]], kind="stable")]
    folds = np.empty(len(y), np.int64)
    folds[rows_by_class] = np.arange(len(y)) % n_folds
    return folds


def split_row_groups(y: np.ndarray, row_groups: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Return each row's test fold, such that rows with equal `row_groups` share a fold and no fold is empty.

    From the largest group to the smallest, each is assigned to the fold with the lowest fraction of its classes, and
    on a tie to the one with the fewest rows. scikit-learn's StratifiedGroupKFold is similar, but raises if every class
    has fewer than `n_folds` rows, and is too slow to run for each cell.
    """
    _, first_rows, groups, group_sizes = np.unique(
        row_groups, return_index=True, return_inverse=True, return_counts=True
    )
    n_groups, class_sizes = len(group_sizes), np.bincount(y).tolist()
    if n_groups < n_folds:
        raise Skip(
            f"folds={n_folds} requires at least {n_folds} row groups, got n_row_groups={n_groups}: "
            "the rows of a group, such as copies of one row, stay in one fold"
        )
    n_classes = len(class_sizes)
    class_counts_by_group: list[list[tuple[int, int]]] = [[] for _ in range(n_groups)]
    pairs, pair_counts = np.unique(groups * n_classes + y, return_counts=True)
    for pair, count in zip(pairs.tolist(), pair_counts.tolist(), strict=True):
        class_counts_by_group[pair // n_classes].append((pair % n_classes, count))

    order = np.lexsort((rng.permutation(n_groups), rng.permutation(n_classes)[y[first_rows]], -group_sizes))
    fold_counts_by_class = [[0] * n_folds for _ in range(n_classes)]
    fold_sizes, group_folds = [0] * n_folds, np.empty(n_groups, np.int64)
    for group in order.tolist():
        class_counts = class_counts_by_group[group]
        costs: Sequence[float] = fold_counts_by_class[class_counts[0][0]]
        if len(class_counts) > 1:
            costs = [
                sum(count * fold_counts_by_class[code][fold] / class_sizes[code] for code, count in class_counts)
                for fold in range(n_folds)
            ]
        _, _, fold = min(zip(costs, fold_sizes, range(n_folds), strict=True))
        group_folds[group] = fold
        for code, count in class_counts:
            fold_counts_by_class[code][fold] += count
            fold_sizes[fold] += count
    if (n_training_rows := len(y) - max(fold_sizes)) < MIN_TRAINING_ROWS:
        raise Skip(
            f"each fold requires at least {MIN_TRAINING_ROWS} training rows, got n_training_rows={n_training_rows} "
            f"with a row group of {group_sizes.max()} of n_rows={len(y)}"
        )
    return group_folds[groups]


def get_fold_rows(
    dataset: LoadedDataset, folds: np.ndarray, fold: int, seed: int, repeat: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training and test rows. Training rows are shuffled: ties go to earlier rows, and files are sorted."""
    is_test = folds == fold if dataset.is_test is None else dataset.is_test
    return create_rng(seed, repeat, RandomStream.ROWS, fold).permutation(np.flatnonzero(~is_test)), np.flatnonzero(
        is_test
    )


def order_columns(
    n_columns: int,
    feature_groups: np.ndarray | None,
    groups: int | Sequence[int] | None,
    rng: np.random.Generator | None,
) -> tuple[np.ndarray, list[int]]:
    """Return the order of arrival and the group ends. `feature_groups` stay contiguous unless `groups` is set."""
    order = rng.permutation(n_columns) if rng else np.arange(n_columns)
    if feature_groups is None or groups is not None:
        return order, compute_group_ends(DEFAULT_GROUP_COUNT if groups is None else groups, n_columns)
    _, first_columns = np.unique(feature_groups, return_index=True)
    group_ranks = (rng.permutation(len(first_columns)) if rng else first_columns.argsort().argsort())[feature_groups]
    return order[np.argsort(group_ranks[order], kind="stable")], np.bincount(group_ranks).cumsum().tolist()
