"""class_coding="nominal" against scikit-learn, SciPy and least-squares reference implementations."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import betainc
from sklearn.feature_selection import f_classif

from bench_core import InputError, SelectorContext, find_method, select
from bench_plugins.selectors.class_coding import compute_lambda_p_value
from bench_plugins.selectors.triple_filter import create_triple_filter, filter_triples
from reference import nominal as reference

REFERENCE_SELECTORS = {
    "osfs": reference.select_osfs,
    "fast-osfs": reference.select_fast_osfs,
    "saola": reference.select_saola,
    "group-saola": reference.select_group_saola,
    "alpha-investing": reference.select_alpha_investing,
}
parametrize_selectors = pytest.mark.parametrize("name", REFERENCE_SELECTORS)


def make_dataset(seed, class_sizes=(20, 14, 9, 9, 5), n_columns=14):
    """Return columns that share three class-dependent factors, so that some are redundant given two or three others."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(class_sizes)), class_sizes))
    factors = 1.5 * rng.normal(size=(len(class_sizes), 3))[y] + rng.normal(size=(len(y), 3))
    class_effects = rng.normal(size=(len(class_sizes), n_columns))[y] * rng.uniform(0, 0.8, n_columns)
    return factors @ rng.normal(size=(3, n_columns)) / 2 + class_effects + 0.6 * rng.normal(size=(len(y), n_columns)), y


def make_degenerate_columns(kind, X, y, rng):
    separating_columns = rng.normal(size=(y.max() + 1, 2))[y]
    return {
        "constant": np.full((len(y), 2), [0.0, 0.1]),
        "duplicate": np.column_stack([X[:, :2], 3 - 2 * X[:, 2]]),
        "collinear": X[:, :3] @ np.array([[1, 1], [1, -2], [0, 0.5]]),
        "separating": separating_columns,
        "collinear-within-classes": X[:, :2] + separating_columns,
    }[kind]


def select_with_codes(name, X, y, n_classes, **params):
    """Run a selector on the class codes `y` as given, since `select` would renumber them."""
    selector = find_method(name).build(SelectorContext(y, n_classes, None, np.random.default_rng(0)), params)
    selector.add_block(0, X.T.copy())
    return sorted(selector.selected())


def assert_matches_reference(name, X, y, **params):
    if name == "group-saola":
        params["groups"] = [3, 4, X.shape[1] - 7]
    assert select(name, X, y, **params).tolist() == REFERENCE_SELECTORS[name](X, y, **params)


@parametrize_selectors
@pytest.mark.parametrize("seed", range(6))
def test_selection_matches_reference_implementation(name, seed):
    assert_matches_reference(name, *make_dataset(seed))


@pytest.mark.parametrize("name", ["osfs", "fast-osfs"])
@pytest.mark.parametrize("max_conditioning", [1, 2, 3, 4, 5, 100])
@pytest.mark.parametrize("seed", range(2))
def test_max_conditioning_matches_reference_implementation(name, max_conditioning, seed):
    X, y = make_dataset(seed, class_sizes=(12,) * 8, n_columns=10)
    assert_matches_reference(name, X, y, alpha=0.001, max_conditioning=max_conditioning)


@parametrize_selectors
@pytest.mark.parametrize("kind", ["constant", "duplicate", "collinear", "separating", "collinear-within-classes"])
@pytest.mark.parametrize("seed", range(3))
def test_degenerate_columns_match_reference_implementation(name, kind, seed):
    X, y = make_dataset(seed, n_columns=8)
    rng = np.random.default_rng(seed)
    assert_matches_reference(name, rng.permutation(np.hstack([X, make_degenerate_columns(kind, X, y, rng)]), axis=1), y)


@parametrize_selectors
@pytest.mark.parametrize("seed", range(3))
def test_one_row_classes_match_reference_implementation(name, seed):
    assert_matches_reference(name, *make_dataset(seed, class_sizes=(25, 1, 20, 1, 1)))


@parametrize_selectors
@pytest.mark.parametrize("residual_degrees", range(5))
@pytest.mark.parametrize("seed", range(3))
def test_few_degrees_of_freedom_match_reference_implementation(name, residual_degrees, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(9 + residual_degrees) % 9
    assert_matches_reference(name, rng.normal(size=(9, 10))[y] + 1e-3 * rng.normal(size=(len(y), 10)), y)


@parametrize_selectors
def test_one_row_per_class_selects_nothing(name):
    assert select(name, *make_dataset(0, class_sizes=(1,) * 12)).tolist() == []


@parametrize_selectors
def test_absent_classes_do_not_change_selection(name):
    X, y = make_dataset(0)
    expected = select_with_codes(name, X, y, 5)
    assert expected
    assert select_with_codes(name, X, np.array([31, 2, 17, 3, 8])[y], 50) == expected


@parametrize_selectors
@pytest.mark.parametrize("codes", [(0, 1), (1, 0), (2, 7), (8, 3), (4, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_codings_agree_on_at_most_two_classes(name, codes, seed):
    X, y = make_dataset(seed, class_sizes=(9, 6), n_columns=300)
    y = np.array(codes)[y]
    assert select_with_codes(name, X, y, 9) == select_with_codes(name, X, y, 9, class_coding="ordinal")


@pytest.mark.parametrize(
    ("name", "test"), [("osfs", "g2"), ("fast-osfs", "g2"), ("saola", "su"), ("group-saola", "su")]
)
def test_codings_agree_under_discrete_tests(name, test):
    X, y = make_dataset(0, class_sizes=(150, 100, 100))
    expected = select(name, X, y, test=test, bins=2, class_coding="ordinal").tolist()
    assert expected
    assert select(name, X, y, test=test, bins=2).tolist() == expected


@parametrize_selectors
def test_only_nominal_coding_selects_column_that_marks_middle_class(name):
    y = np.arange(90) % 3
    X = ((y == 1) + 0.1 * np.random.default_rng(0).normal(size=90))[:, None]
    assert select(name, X, y, groups=1).tolist() == [0]
    assert select(name, X, y, groups=1, class_coding="ordinal").tolist() == []


@pytest.mark.parametrize("name", ["osfs", "fast-osfs", "saola", "group-saola"])
@pytest.mark.parametrize("feature", range(4))
def test_relevance_threshold_matches_scikit_learn(name, feature):
    X, y = make_dataset(0, class_sizes=(6, 4, 3, 1))
    column, p_value = X[:, [feature]], f_classif(X, y)[1][feature]
    assert select(name, column, y, groups=1, alpha=p_value * (1 + 1e-6)).tolist() == [0]
    assert select(name, column, y, groups=1, alpha=p_value * (1 - 1e-6)).tolist() == []


@pytest.mark.parametrize("name", ["osfs", "fast-osfs"])
@pytest.mark.parametrize("max_conditioning", range(1, 6))
@pytest.mark.parametrize("seed", range(3))
def test_conditional_threshold_matches_least_squares(name, max_conditioning, seed):
    X, y = make_dataset(seed, class_sizes=(10,) * 12, n_columns=7)
    normalized_X, features = reference.normalize_columns(X), set(range(7))
    max_p_value = max(
        reference.compute_p_value(normalized_X, y, feature, subset)
        for feature in features
        for size in range(max_conditioning + 1)
        for subset in combinations(features - {feature}, size)
    )
    assert len(select(name, X, y, max_conditioning=max_conditioning, alpha=max_p_value * (1 + 1e-6))) == 7
    assert len(select(name, X, y, max_conditioning=max_conditioning, alpha=max_p_value * (1 - 1e-6))) < 7


@pytest.mark.parametrize("name", ["osfs", "fast-osfs"])
def test_selection_matches_reference_after_matrices_grow(name):
    X, y = make_dataset(0, class_sizes=(6,) * 30, n_columns=45)
    assert len(select(name, X, y, max_conditioning=1)) > 24
    assert_matches_reference(name, X, y, max_conditioning=1)


@pytest.mark.parametrize("seed", range(3))
def test_triple_filter_marks_exactly_the_independent_slots(seed):
    X, y = make_dataset(seed, n_columns=19)
    X = reference.normalize_columns(X)
    within_X = X - np.array([X[y == label].mean(axis=0) for label in range(5)])[y]
    max_lambdas = [
        max(
            reference.compute_residual_sum(within_X[:, slot], within_X[:, pair])
            / reference.compute_residual_sum(X[:, slot], X[:, pair])
            for pair in combinations(set(range(19)) - {slot}, 2)
        )
        for slot in range(19)
    ]
    grams, buffers = np.pad([X.T @ X, within_X.T @ within_X], [(0, 0), (0, 5), (0, 5)]), create_triple_filter(24)
    critical_lambda = np.median(max_lambdas) + 1e-6
    filter_triples(grams, np.einsum("kii->ki", grams).copy(), 19, critical_lambda, buffers)
    assert buffers.needs_test[:19].tolist() == (max_lambdas > critical_lambda).tolist()


@pytest.mark.parametrize("residual_degrees", [1, 2, 7, 100, 5_000, 1_000_000])
@pytest.mark.parametrize("class_degrees", [2, 3, 4, 9, 305, 5_000])
def test_p_value_matches_scipy(residual_degrees, class_degrees):
    mean_ratio = class_degrees / (class_degrees + residual_degrees)
    lambdas = np.concatenate([np.linspace(0, 1, 41), 1 - mean_ratio * np.geomspace(0.1, 10, 41)]).clip(0, 1)
    p_values = [compute_lambda_p_value(value, residual_degrees, class_degrees) for value in lambdas]
    assert p_values == pytest.approx(betainc(residual_degrees / 2, class_degrees / 2, lambdas), rel=1e-7, abs=1e-250)


@parametrize_selectors
def test_unknown_class_coding_is_rejected(name):
    with pytest.raises(InputError, match="one of 'nominal', 'ordinal', got class_coding='one-hot'"):
        select(name, *make_dataset(0, class_sizes=(5, 5)), class_coding="one-hot")
