import itertools

import numpy as np
import pytest

from bench_core.data.duplicates import find_duplicate_rows


def make_bits(rng, n_rows, n_columns, probability=0.5):
    return rng.random((n_rows, n_columns)) < probability


def make_one_hot(rng, n_rows, n_variables, n_levels):
    blocks = [np.eye(n_levels)[rng.integers(n_levels, size=n_rows)] for _ in range(n_variables)]
    return rng.permutation(np.hstack(blocks), axis=1)


def append_interactions(bits):
    return np.column_stack([bits, *(first & second for first, second in itertools.combinations(bits.T, 2))])


DISTINCT_ROWS = {
    "continuous": lambda rng: rng.normal(size=(100, 20)),
    "two continuous columns": lambda rng: rng.normal(size=(100, 2)),
    "ten rows": lambda rng: rng.normal(size=(10, 5)),
    "continuous and binary": lambda rng: np.c_[make_bits(rng, 100, 2), rng.normal(size=100)],
    "factorial and continuous": lambda rng: np.c_[np.indices((10, 10)).reshape(2, -1).T, rng.normal(size=(100, 3))],
    "binary": lambda rng: make_bits(rng, 100, 24),
    "wide binary": lambda rng: make_bits(rng, 20, 500),
    "mostly ones": lambda rng: make_bits(rng, 100, 60, 0.8),
    "sparse": lambda rng: make_bits(rng, 100, 500, 0.02),
    "counts": lambda rng: rng.poisson(0.5, (150, 30)),
    "genotypes": lambda rng: rng.binomial(2, rng.uniform(0.05, 0.5, 50), (100, 50)),
    "missing values": lambda rng: np.where(make_bits(rng, 100, 20, 0.3), np.nan, rng.normal(size=(100, 20))),
}
COPIED_INDICES = {
    "tripled": lambda rng, n_rows: np.tile(np.arange(n_rows), 3),
    "doubled": lambda rng, n_rows: np.repeat(np.arange(n_rows), 2),
    "bootstrapped": lambda rng, n_rows: rng.integers(n_rows, size=n_rows),
    "oversampled": lambda rng, n_rows: np.r_[:n_rows, rng.integers(n_rows // 5, size=n_rows)],
    "one copy": lambda rng, n_rows: np.r_[:n_rows, 3],
    "one row in the majority": lambda rng, n_rows: np.r_[:n_rows, [3] * 2 * n_rows],
}
CHANCE_REPEATS = {
    **{f"{n_bits} bits": lambda rng, n_bits=n_bits: make_bits(rng, 400, n_bits) for n_bits in range(1, 11)},
    "factorial": lambda rng: np.tile(np.indices((3, 4, 5)).reshape(3, -1).T, (2, 1)),
    "interactions": lambda rng: append_interactions(make_bits(rng, 400, 5)),
    "one one-hot variable": lambda rng: make_one_hot(rng, 500, 1, 20),
    "four one-hot variables": lambda rng: make_one_hot(rng, 1000, 4, 4),
    "equal columns": lambda rng: np.tile(make_bits(rng, 400, 8), 5),
    "scaled columns": lambda rng: rng.integers(5, size=(200, 1)) * np.array([0.1, 0.5, 1.5, 2.2]),
    "correlated bits": lambda rng: make_bits(rng, 1000, 1) ^ make_bits(rng, 1000, 50, 0.02),
    "sparse": lambda rng: make_bits(rng, 1000, 50, 0.01),
    "empty rows": lambda rng: make_bits(rng, 200, 300, 0.1) * make_bits(rng, 200, 1),
    "missing rows": lambda rng: np.where(make_bits(rng, 200, 1), np.nan, rng.normal(size=(200, 5))),
    "zero-inflated": lambda rng: rng.exponential(size=(500, 3)) * make_bits(rng, 500, 3, 0.2),
    "one integer column": lambda rng: rng.integers(18, 80, (500, 1)),
    "rounded": lambda rng: rng.normal(size=(1000, 2)).round(1),
    "constant": lambda rng: np.full((30, 1), 2.5),
}


@pytest.mark.parametrize("copies", COPIED_INDICES)
@pytest.mark.parametrize("rows", DISTINCT_ROWS)
def test_copies_are_grouped(rows, copies):
    rng = np.random.default_rng(0)
    X = DISTINCT_ROWS[rows](rng).astype(float)
    indices = COPIED_INDICES[copies](rng, len(X))
    duplicates = find_duplicate_rows(X[indices])
    np.testing.assert_array_equal(duplicates.row_groups[:, None] == duplicates.row_groups, indices[:, None] == indices)
    assert (duplicates.n_copied_rows, duplicates.n_chance_rows) == ((np.bincount(indices)[indices] > 1).sum(), 0)


@pytest.mark.parametrize("rows", CHANCE_REPEATS)
def test_chance_repeats_are_not_grouped(rows):
    duplicates = find_duplicate_rows(CHANCE_REPEATS[rows](np.random.default_rng(0)).astype(float))
    assert duplicates.row_groups is None
    assert duplicates.n_chance_rows > 0


@pytest.mark.parametrize("rows", DISTINCT_ROWS)
def test_distinct_rows_have_no_duplicates(rows):
    duplicates = find_duplicate_rows(DISTINCT_ROWS[rows](np.random.default_rng(0)).astype(float))
    assert (duplicates.row_groups, duplicates.n_copied_rows, duplicates.n_chance_rows) == (None, 0, 0)


def test_tripled_continuous_column_is_grouped():
    X = np.tile(np.random.default_rng(0).normal(size=(100, 1)), (3, 1))
    assert find_duplicate_rows(X).row_groups.tolist() == [*range(100)] * 3


def test_sign_of_zero_or_nan_does_not_distinguish_rows():
    X = np.random.default_rng(0).normal(size=(20, 6))
    X[1] = X[0]
    X[:2, :2] = [[0.0, np.nan], [-0.0, -np.nan]]
    assert find_duplicate_rows(X).row_groups.tolist() == [0, *range(19)]


def test_mixed_data_groups_only_its_copies():
    rng = np.random.default_rng(0)
    low_level_rows = np.c_[make_bits(rng, 200, 2), np.zeros((200, 3))]
    continuous_rows = np.c_[make_bits(rng, 50, 2), rng.normal(size=(50, 3)) * make_bits(rng, 50, 3, 0.9)]
    duplicates = find_duplicate_rows(np.vstack([low_level_rows, continuous_rows, continuous_rows]))
    assert duplicates.row_groups.tolist() == [*range(250), *range(200, 250)]


@pytest.mark.parametrize(("name", "expected"), [("glass", (2, 0)), ("magic04", (230, 0)), ("haberman", (0, 45))])
def test_catalog_duplicates_are_classified(dataset, name, expected):
    duplicates = find_duplicate_rows(np.asarray(dataset(name).X, float))
    assert (duplicates.n_copied_rows, duplicates.n_chance_rows) == expected
