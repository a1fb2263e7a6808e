import numpy as np
import pytest

from bench_core import Hierarchy, Skip, select
from bench_plugins.selectors import consistency
from bench_plugins.selectors.oh_relieff import hf_relieff
from reference import ofsc, oh_relieff
from reference_runs import get_run_cases

EXAMPLE_Y = np.array([0, 0, 0, 0, 1, 1, 2, 2])
EXAMPLE_X = np.array([[0, 1, 2, 6, 3, 5, 7, 10], [0, 4, 1, 2, 8, 10, 6, 9], [1, 0, 5, 4, 2, 6, 10, 8]]).T
EXAMPLE_HIERARCHY = Hierarchy.from_parents({0: "a", 1: "a", 2: "root", "a": "root", "root": None})
# Column 2 lowers the joint weight, but is correlated with column 0 and has a larger univariate weight.
REDUNDANT_X = np.column_stack([EXAMPLE_X[:, :2], [2, 2, 3, 7, 0, 8, 10, 10]])


def make_random_dataset(seed):
    rng = np.random.default_rng(seed)
    y = np.append(rng.choice(6, 40 + 30 * seed, p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.05]), range(7))
    X = rng.normal(size=(len(y), 30)) + rng.normal(size=(7, 30))[y]
    hierarchy = Hierarchy.from_parents({0: 7, 1: 7, 2: 7, 3: 8, 4: 8, 5: 4, 6: 9, 7: 9, 8: 9, 9: None})
    return np.round(X) if seed % 2 else X, y, hierarchy if seed % 3 else None


@pytest.mark.parametrize("run", get_run_cases("ofsc", "oh_relieff"))
def test_selection_matches_reference_run(run, dataset):
    data = dataset(run["dataset"])
    selected = select(run["algorithm"].replace("_", "-"), data.X, data.y, hierarchy=data.hierarchy)
    assert selected.tolist() == run["selected"]


@pytest.mark.parametrize(("features", "expected"), [([0], 0.916667), ([1], 0.666667), ([2], 0.583333), ([0, 1], 1)])
def test_reference_consistency_matches_worked_example(features, expected):
    distances = sum(ofsc.compute_centre_distances(EXAMPLE_X[:, feature], EXAMPLE_Y) for feature in features)
    assert ofsc.compute_consistency(distances, EXAMPLE_Y) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (EXAMPLE_X[:, [0]], 0.1875),
        (EXAMPLE_X[:, [1]], 1.029167),
        (EXAMPLE_X[:, [2]], 0.066667),
        (EXAMPLE_X[:, [0, 1]], 1.037591),
        (REDUNDANT_X, 0.859347),
    ],
)
def test_hf_relieff_matches_worked_example(X, expected):
    assert hf_relieff(X, EXAMPLE_Y, EXAMPLE_HIERARCHY, k=2) == pytest.approx(expected, abs=1e-6)


def test_ofsc_matches_worked_example():
    assert select("ofsc", EXAMPLE_X, EXAMPLE_Y).tolist() == [0, 1]


def test_oh_relieff_matches_worked_example():
    assert select("oh-relieff", EXAMPLE_X, EXAMPLE_Y, hierarchy=EXAMPLE_HIERARCHY, k=2).tolist() == [0, 1]


def test_oh_relieff_replaces_redundant_column_of_lower_weight():
    assert select("oh-relieff", REDUNDANT_X, EXAMPLE_Y, hierarchy=EXAMPLE_HIERARCHY, k=2).tolist() == [1, 2]


@pytest.mark.parametrize("seed", range(6))
def test_ofsc_matches_reference_implementation(seed):
    X, y, _ = make_random_dataset(seed)
    assert select("ofsc", X, y).tolist() == ofsc.select(X, y)


@pytest.mark.parametrize("seed", range(6))
def test_ofsc_matches_reference_implementation_on_near_ties(seed):
    X, y, _ = make_random_dataset(seed)
    X = np.round(X) + 1e-13 * np.random.default_rng(seed).normal(size=X.shape)
    assert select("ofsc", X, y).tolist() == ofsc.select(X, y)


@pytest.mark.parametrize("n_distinct", [1, 3, 1000])
def test_quickselect_matches_sorting(n_distinct):
    values = np.random.default_rng(0).integers(n_distinct, size=40).astype(np.float64)
    find_order_statistic = consistency._find_order_statistic.py_func
    assert [find_order_statistic(values.copy(), rank) for rank in range(40)] == sorted(values)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("params", [{}, {"k": 3}, {"k": 40, "redundancy": "literal"}])
def test_oh_relieff_matches_reference_implementation(seed, params):
    X, y, hierarchy = make_random_dataset(seed)
    selected = select("oh-relieff", X, y, hierarchy=hierarchy, **params)
    assert selected.tolist() == oh_relieff.select(X, y, hierarchy, **params)


def test_oh_relieff_skips_dataset_above_max_pairs():
    with pytest.raises(Skip, match=r"n_pairs=400,040,001 .* limit of 400,000,000"):
        select("oh-relieff", np.ones((20_001, 1)), np.arange(20_001) % 2)
