"""Generate seeded data sets in which every feature is a known signal, a redundant copy or noise."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from bench_core import Data, Hierarchy

COPIES_PER_SIGNAL = 2
COPY_NOISE_STD = 0.6


def make_planted_dataset() -> Data:
    rng = np.random.default_rng(1)
    y = rng.permutation(np.repeat(np.arange(3), [70, 35, 15]))
    class_means = 1.8 * np.tile(np.eye(3), 2)
    return _make_dataset(class_means[y], y, None, 500, rng)


def make_tree_dataset() -> Data:
    return _make_hierarchical_dataset((3, 2), n_rows=240, n_columns=40, seed=2)


def make_deep_tree_dataset() -> Data:
    return _make_hierarchical_dataset((2, 2, 3), n_rows=300, n_columns=50, seed=3)


def make_noise_dataset() -> Data:
    rng = np.random.default_rng(4)
    return Data(rng.standard_normal((100, 200)), rng.permutation(np.arange(100) % 2))


def _make_hierarchical_dataset(branching_factors: Sequence[int], n_rows: int, n_columns: int, seed: int) -> Data:
    """Generate one signal per branch and level, stronger near the root so that sibling classes are similar."""
    rng = np.random.default_rng(seed)
    paths = list(product(*map(range, branching_factors)))
    y = rng.permutation(np.arange(n_rows) % len(paths))
    branch_indices = np.array(paths)[y]
    signal_means = np.hstack(
        [
            (2.4 - 0.4 * level) * np.eye(n_branches)[branch_indices[:, level]]
            for level, n_branches in enumerate(branching_factors)
        ]
    )
    parents: dict[int | str, str | None] = {leaf: _format_node(path[:-1]) for leaf, path in enumerate(paths)}
    parents |= {
        _format_node(path[:depth]): _format_node(path[: depth - 1]) for path in paths for depth in range(1, len(path))
    }
    return _make_dataset(signal_means, y, Hierarchy.from_parents({**parents, "root": None}), n_columns, rng)


def _format_node(path: tuple[int, ...]) -> str:
    return "/".join(["root", *map(str, path)])


def _make_dataset(
    signal_means: np.ndarray, y: np.ndarray, hierarchy: Hierarchy | None, n_columns: int, rng: np.random.Generator
) -> Data:
    """Generate signals around `signal_means`, redundant noisy copies and noise features, in random column order."""
    n_rows, n_signals = signal_means.shape
    signals = signal_means + rng.standard_normal(signal_means.shape)
    copy_noise = COPY_NOISE_STD * rng.standard_normal((n_rows, COPIES_PER_SIGNAL * n_signals))
    copies = np.tile(signals, COPIES_PER_SIGNAL) + copy_noise
    n_noise_columns = n_columns - (1 + COPIES_PER_SIGNAL) * n_signals
    X = np.hstack([signals, copies, rng.standard_normal((n_rows, n_noise_columns))])
    # Standardize, so that a signal can be distinguished from noise only by using the labels.
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    signal_indices = np.concatenate(
        [np.tile(np.arange(n_signals), 1 + COPIES_PER_SIGNAL), np.full(n_noise_columns, -1)]
    )
    names = [f"signal{index}" for index in range(n_signals)]
    names += [f"{name}-copy{index}" for index in range(COPIES_PER_SIGNAL) for name in names]
    names += [f"noise{index}" for index in range(n_noise_columns)]
    column_order = rng.permutation(n_columns)
    X = np.ascontiguousarray(X[:, column_order])
    return Data(X, y, hierarchy, [names[column] for column in column_order], planted=signal_indices[column_order])
