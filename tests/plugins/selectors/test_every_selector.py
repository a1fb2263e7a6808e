"""Properties that the built-in selectors share, and the baselines."""

import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from bench_core import InputError, SelectorContext, find_method, select
from bench_plugins.selectors import bench_methods

CONFIGS = [(method.name, {}) for method in bench_methods()]
CONFIGS += [(name, {"test": "g2", "bins": 2}) for name in ("osfs", "fast-osfs")]
CONFIGS += [(name, {"test": "su", "bins": 3}) for name in ("saola", "group-saola")]
CONFIGS += [
    (name, {"class_coding": "ordinal"}) for name in ("osfs", "fast-osfs", "saola", "group-saola", "alpha-investing")
]
CONFIGS += [("oh-relieff", {"redundancy": "literal"})]
VALUE_DEPENDENT_CONFIGS = [(name, params) for name, params in CONFIGS if name not in ("all-features", "random-k")]
parametrize_selectors = pytest.mark.parametrize(("name", "params"), CONFIGS)
parametrize_degenerate_shapes = pytest.mark.parametrize(("n_rows", "n_classes"), [(2, 2), (4, 3), (45, 30)])


def make_dataset(n_rows=60, n_columns=70, n_classes=3):
    rng = np.random.default_rng(n_rows)
    y = rng.permutation(n_rows) % n_classes
    return rng.normal(size=(n_rows, n_columns)) + 0.6 * rng.normal(size=(n_classes, n_columns))[y], y


def make_degenerate_dataset(n_rows, n_classes):
    """Return a data set with constant, duplicate and binary columns, and a copy of the labels."""
    X, y = make_dataset(n_rows, 12, n_classes)
    return np.column_stack([0 * y, X, X[:, :3], X > 0, 0 * y + 7, y]), y


def stream_columns(name, params, X, y, *, route, query_interim=False):
    """Stream `X` in three groups and return the raw `selected()`, which the core has not validated."""
    context = SelectorContext(y.copy(), int(y.max()) + 1, None, np.random.default_rng(0))
    selector = find_method(name).build(context, params)
    for features in np.array_split(np.arange(X.shape[1]), 3):
        if route == "block":
            selector.add_block(int(features[0]), X[:, features].T.copy())
        else:
            for feature in features.tolist():
                selector.add(feature, X[:, feature].copy())
                if query_interim:
                    selector.selected()
        if hasattr(selector, "end_group"):
            selector.end_group()
        if query_interim:
            selector.selected()
    return list(selector.selected())


@parametrize_selectors
def test_routes_give_same_selection(name, params):
    X, y = make_dataset()
    expected = stream_columns(name, params, X, y, route="single")
    assert expected
    assert stream_columns(name, params, X, y, route="block") == expected


@parametrize_selectors
def test_interim_queries_do_not_change_selection(name, params):
    X, y = make_dataset()
    expected = stream_columns(name, params, X, y, route="single")
    assert stream_columns(name, params, X, y, route="single", query_interim=True) == expected


@parametrize_selectors
def test_selection_is_invariant_to_column_scale(name, params):
    X, y = make_dataset()
    scales = 2.0 ** np.random.default_rng(0).integers(-40, 41, X.shape[1])
    assert select(name, X * scales, y, **params).tolist() == select(name, X, y, **params).tolist()


@parametrize_selectors
@parametrize_degenerate_shapes
def test_degenerate_dataset_gives_distinct_valid_indices(name, params, n_rows, n_classes):
    X, y = make_degenerate_dataset(n_rows, n_classes)
    selected = stream_columns(name, params, X, y, route="block")
    assert sorted(selected) == [feature for feature in range(X.shape[1]) if feature in selected]


@pytest.mark.parametrize(("name", "params"), VALUE_DEPENDENT_CONFIGS)
@parametrize_degenerate_shapes
def test_constant_columns_are_not_selected(name, params, n_rows, n_classes):
    X, y = make_degenerate_dataset(n_rows, n_classes)
    assert np.ptp(X, axis=0)[select(name, X, y, **params)].all()


@pytest.mark.parametrize("name", ["ofsc", "saola", "fast-osfs", "alpha-investing"])
def test_column_iterator_gives_same_selection_as_matrix(name):
    X, y = make_dataset(40, 2000)
    assert select(name, iter(X.T), y).tolist() == select(name, X, y).tolist()


@pytest.mark.parametrize(("name", "test"), [("osfs", "g2"), ("saola", "su")])
def test_discrete_test_rejects_continuous_columns(name, test):
    with pytest.raises(InputError, match=f"test='{test}' requires discrete columns"):
        select(name, *make_dataset(), test=test)


@pytest.mark.parametrize(("name", "discrete_test"), [("osfs", "g2"), ("saola", "su")])
def test_fisher_z_rejects_bins(name, discrete_test):
    with pytest.raises(InputError, match=f"bins=3 requires test='{discrete_test}', got test='fisher-z'"):
        select(name, *make_dataset(), bins=3)


def test_top_f_matches_scikit_learn():
    X, y = make_dataset()
    f_statistics, _ = f_classif(X, y)
    assert select("top-f", X, y, k=9).tolist() == sorted(np.argsort(-f_statistics)[:9])


def test_random_k_is_reproducible_from_seed():
    X, y = make_dataset(6, 10)
    assert select("random-k", X, y, k=3, seed=5).tolist() == select("random-k", X, y, k=3, seed=5).tolist()


def test_random_k_samples_uniformly():
    X, y = make_dataset(6, 10)
    selections = [select("random-k", X, y, k=3, seed=seed) for seed in range(400)]
    assert np.bincount(np.concatenate(selections)) == pytest.approx([120] * 10, abs=35)
