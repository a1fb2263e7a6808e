"""`add_sparse_block` selects exactly what the dense routes select, without expanding the matrix."""

import tracemalloc
from itertools import cycle, pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from bench_core import InputError, SelectorContext, find_method, select
from bench_plugins.selectors.inverse_gram import BATCH_SIZE

SCREENED_CONFIGS = [
    ("top-f", {"k": 7}),
    ("ridge-pool", {"k": 4, "pool": 12, "fdr": 0.9}),
    ("saola", {"alpha": 0.2}),
    ("group-saola", {"alpha": 0.2}),
    ("alpha-investing", {"wealth": 0.9, "payout": 0.9}),
    ("fast-osfs", {}),
    ("osfs", {}),
]
CONFIGS = [*SCREENED_CONFIGS, ("all-features", {}), ("random-k", {"k": 7})]
CONFIGS += [(name, params | {"class_coding": "ordinal"}) for name, params in SCREENED_CONFIGS[2:6]]
CONFIGS += [("saola", {"test": "su", "bins": 3}), ("group-saola", {"test": "su", "bins": 2})]
CONFIGS += [("osfs", {"test": "g2", "bins": 2})]
VALUE_GENERATORS = {
    "binary": lambda rng, shape: np.ones(shape),
    "counts": lambda rng, shape: rng.geometric(0.6, shape).astype(float),
    "signed": lambda rng, shape: rng.normal(size=shape),
    "extreme": lambda rng, shape: rng.integers(1, 4, shape) * 10.0 ** rng.choice([-310, -200, 0, 200, 307], shape[1]),
}
# The third has a class without rows, and the last has classes that a few columns fit exactly.
CLASS_FRACTIONS = [[0.5, 0.5], [0.9, 0.1], [0.3, 0, 0.3, 0.2, 0.2], [0.6, 0.3, 0.04, 0.03, 0.03]]


def make_dataset(seed, value_kind, class_fractions, n_rows=90, n_columns=240):
    """Return a dense matrix, the mask of its stored entries, which includes some zeros, and the labels."""
    rng, shape = np.random.default_rng(seed), (n_rows, n_columns)
    y = rng.choice(len(class_fractions), n_rows, p=class_fractions)
    densities = rng.choice([0, 0.01, 0.01, 0.03, 0.1, 0.4, 0.8], n_columns)
    class_factors = np.exp(rng.normal(size=(len(class_fractions), n_columns)))
    X = (rng.random(shape) < densities * class_factors[y]) * VALUE_GENERATORS[value_kind](rng, shape)
    constant, offset, *duplicates = rng.choice(n_columns, n_columns // 5, replace=False)
    X[:, constant], X[:, offset] = 0.1, 1e9 + (y == 0) + rng.normal(size=n_rows)
    X[:, duplicates] = X[:, rng.integers(n_columns, size=len(duplicates))] * rng.choice([1, -1, 0.3], len(duplicates))
    return X, (X != 0) | (rng.random(shape) < 0.01), y


def stream_blocks(name, params, dataset, routes, *, seed=0):
    """Return the selection after each of 12 blocks, which cycle through `routes` and form 3 groups."""
    X, is_stored, y = dataset
    context = SelectorContext(y.copy(), int(y.max()) + 1, None, np.random.default_rng(0))
    selector, selections = find_method(name).build(context, params), []
    block_ends = np.sort(np.random.default_rng(seed).choice(np.arange(1, X.shape[1]), 11, replace=False)).tolist()
    for (start, stop), route in zip(pairwise([0, *block_ends, X.shape[1]]), cycle(routes)):
        columns, positions = X[:, start:stop].T.copy(), is_stored[:, start:stop].T.nonzero()
        if route == "sparse":
            selector.add_sparse_block(start, csr_array((columns[positions], positions), columns.shape))
        elif route == "block":
            selector.add_block(start, columns)
        else:
            for feature, column in enumerate(columns, start):
                selector.add(feature, column)
        if len(selections) % 4 == 3 and hasattr(selector, "end_group"):
            selector.end_group()
        selections.append(list(selector.selected()))
    return selections


def assert_routes_agree(name, params, X, y):
    """Compare the selections from `X` and from its sparse form, and return the selection."""
    expected = select(name, X, y, **params).tolist()
    assert select(name, csr_array(X), y, **params).tolist() == expected
    return expected


@pytest.mark.parametrize(("name", "params"), CONFIGS)
@pytest.mark.parametrize("value_kind", VALUE_GENERATORS)
def test_sparse_blocks_give_dense_selections(name, params, value_kind):
    n_selected = 0
    for seed, class_fractions in enumerate(CLASS_FRACTIONS):
        dataset = make_dataset(seed, value_kind, class_fractions)
        expected = stream_blocks(name, params, dataset, ["block"], seed=seed)
        assert stream_blocks(name, params, dataset, ["sparse"], seed=seed) == expected
        n_selected += len(expected[-1])
    assert n_selected


@pytest.mark.parametrize(("name", "params"), CONFIGS)
@pytest.mark.parametrize("class_fractions", CLASS_FRACTIONS[1:3])
def test_routes_can_be_mixed(name, params, class_fractions):
    dataset = make_dataset(5, "counts", class_fractions)
    mixed_selections = stream_blocks(name, params, dataset, ["block", "block", "single", "sparse", "sparse"])
    assert mixed_selections == stream_blocks(name, params, dataset, ["block"])


@pytest.mark.parametrize(("name", "params"), SCREENED_CONFIGS)
@pytest.mark.parametrize("n_classes", [2, 7])
def test_equal_scores_are_ordered_as_in_dense_route(name, params, n_classes):
    """Each column is a sample of 9 rows from one class, so its scores differ from the others' only by rounding."""
    rng, y = np.random.default_rng(n_classes), np.arange(280) % n_classes
    X = np.zeros((len(y), 100))
    for column in X.T:
        column[rng.choice(np.flatnonzero(y == rng.integers(n_classes)), 9, replace=False)] = rng.random()
    assert assert_routes_agree(name, params, X, y)


@pytest.mark.parametrize(("name", "params"), SCREENED_CONFIGS)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_indicators_give_dense_selection(name, params, n_classes):
    """With two classes, a column's correlation with an indicator equals its relevance, which is SAOLA's threshold."""
    for seed in range(6):
        X, _, y = make_dataset(seed, "binary", [1 / n_classes] * n_classes)
        X[:, 5 : 5 + n_classes] = y[:, None] == np.arange(n_classes)
        assert assert_routes_agree(name, params, X, y)


@pytest.mark.parametrize(("name", "params"), SCREENED_CONFIGS)
@pytest.mark.parametrize(("n_rows", "n_classes"), [(2, 2), (4, 3), (45, 30)])
def test_degenerate_shapes_give_dense_selection(name, params, n_rows, n_classes):
    X = np.random.default_rng(n_rows).poisson(0.3, (n_rows, 60)).astype(float)
    assert_routes_agree(name, params, X, np.arange(n_rows) % n_classes)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("distance", [1e-3, 1e-5, 1.01e-6, 1e-6, 0.99e-6, 1e-7])
def test_alpha_investing_treats_near_duplicates_as_in_dense_route(n_classes, distance):
    """Column 5 is `distance` from column 4, and a distance of 1e-6 is the threshold of linear dependence."""
    for seed in range(4):
        rng, y = np.random.default_rng(seed), np.arange(200) % n_classes
        X = (rng.random((200, 12)) < 0.05 + 0.5 * (y[:, None] == np.arange(12) % n_classes)) * rng.random((200, 12))
        earlier = np.column_stack([np.ones(200), X[:, select("alpha-investing", X[:, :5], y)]])
        residual = X[:, 5] - earlier @ np.linalg.lstsq(earlier, X[:, 5])[0]
        X[:, 5] = X[:, 4] + distance * residual / np.linalg.norm(residual) * np.linalg.norm(X[:, 4] - X[:, 4].mean())
        assert assert_routes_agree("alpha-investing", {}, X, y)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("noise", [0, 1e-12, 1e-10, 1e-8, 1e-6])
def test_alpha_investing_treats_nearly_exact_fits_as_in_dense_route(n_classes, noise):
    rng, y = np.random.default_rng(0), np.arange(200) % n_classes
    X = (rng.random((200, 12)) < 0.05 + 0.5 * (y[:, None] == np.arange(12) % n_classes)) * rng.random((200, 12))
    errors = X[:, 0] - X[:, 0].mean()
    X[:, 0], X[:, 3] = (y == 0) + noise * errors / np.linalg.norm(errors) * np.std(y == 0) * np.sqrt(200), X[:, 0]
    assert 0 in assert_routes_agree("alpha-investing", {}, X, y)


@pytest.mark.parametrize("class_fractions", [[0.95, 0.05], [0.85, 0.05, 0.05, 0.05]])
def test_alpha_investing_gives_dense_selection_of_many_columns(class_fractions):
    rng = np.random.default_rng(0)
    y = rng.choice(len(class_fractions), 800, p=class_fractions)
    X = random_array((800, 5000), density=0.003, rng=rng).toarray()
    X[:, :20] += rng.random((800, 20)) < 0.02 + 0.3 * (y[:, None] > 0)
    assert len(assert_routes_agree("alpha-investing", {}, X, y)) > BATCH_SIZE


def test_discrete_test_names_continuous_sparse_feature():
    X = np.zeros((60, 9))
    X[:30, 7] = np.arange(30) / 7
    with pytest.raises(InputError, match="feature 7 has 30 distinct values"):
        select("saola", csr_array(X), np.arange(60) % 2, test="su")


@pytest.mark.parametrize("name", ["saola", "group-saola", "alpha-investing", "top-f", "ridge-pool"])
def test_wide_matrix_is_not_expanded(name):
    """Its 300 informative columns alone would take 48 MB in dense form, and the whole matrix 4.8 GB."""
    n_rows, n_columns, n_informative = 20_000, 30_000, 300
    X = random_array((n_rows, n_columns), density=5e-5, rng=0, format="lil")
    X[np.arange(0, n_rows, 2)[: 30 * n_informative], np.arange(n_informative).repeat(30)] = 1
    X, y = X.tocsr(), np.arange(n_rows) % 2
    context, columns = SelectorContext(y, 2, None, np.random.default_rng(0)), X.T.tocsr()
    find_method(name).build(context, {}).add_sparse_block(0, columns[:2])  # Compiles the kernels.
    tracemalloc.start()
    try:
        selector = find_method(name).build(context, {})
        selector.add_sparse_block(0, columns)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 16e6
    assert np.count_nonzero(selector.selected() < n_informative) >= 50
