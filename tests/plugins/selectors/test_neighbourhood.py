import numpy as np
import pytest

from bench_core import Skip, select
from bench_plugins.limits import MAX_NEIGHBOURHOOD_ROWS
from reference import neighbourhood as reference
from reference_runs import get_run_cases, load_run_inputs

REFERENCE_SELECTORS = {
    "k-ofsd": reference.select_k_ofsd,
    "ofs-a3m": reference.select_ofs_a3m,
    "ofs-density": reference.select_ofs_density,
    "ofs-reconstructed": reference.select_ofs_reconstructed,
}
ALGORITHMS = ("k_ofsd", "ofs_a3m", "ofs_density")
# The worked example of the OFS-A3M paper.
PAPER_Y = np.array([0, 1, 1, 1, 0, 1, 0, 0])
PAPER_X = np.array(
    [
        [3, 5, 8, 13, 6, 5, 9, 15],
        [5.6, 6.9, 5.3, 12.3, 15.2, 2.6, 6.8, 8.4],
        [-66, 95, -28, -35, 72, 42, -33, 15],
        [3.05, 4.84, 5.89, 6.14, 6.55, 10.94, 23.85, 23.85],
    ]
).T


def is_a3m_on_digits(run):
    return (run["algorithm"], run["dataset"]) == ("ofs_a3m", "digits")


@pytest.mark.parametrize("run", get_run_cases(*ALGORITHMS, where=lambda run: not is_a3m_on_digits(run)))
def test_self_neighbour_selection_matches_authors_code(run, dataset):
    X, y = load_run_inputs(run, dataset)
    assert select(run["algorithm"].replace("_", "-"), X, y, self_neighbour=True).tolist() == run["selected"]


@pytest.mark.parametrize("run", get_run_cases(*ALGORITHMS, where=is_a3m_on_digits))
def test_ofs_a3m_skips_constant_column_that_authors_code_selects(run, dataset):
    X, y = load_run_inputs(run, dataset)
    assert np.ptp(X[:, run["selected"][0]]) == 0
    expected = reference.select_ofs_a3m(X, y, self_neighbour=True)
    assert select("ofs-a3m", X, y, self_neighbour=True).tolist() == expected


@pytest.mark.parametrize("run", get_run_cases(*ALGORITHMS, where=lambda run: "derived_self_excluded" in run))
def test_default_selection_matches_self_excluded_run(run, dataset):
    X, y = load_run_inputs(run, dataset)
    assert select(run["algorithm"].replace("_", "-"), X, y).tolist() == run["derived_self_excluded"]


@pytest.mark.parametrize("name", REFERENCE_SELECTORS)
@pytest.mark.parametrize("self_neighbour", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_selection_matches_reference_implementation(name, self_neighbour, seed):
    rng = np.random.default_rng(seed)
    n_rows = [12, 70, 150][seed % 3]
    y = rng.permutation(n_rows) % 3
    X = rng.standard_t(2, (n_rows, 25)) + rng.normal(size=(3, 25))[y]
    X = np.round(X / 2) if seed % 2 else X
    expected = REFERENCE_SELECTORS[name](X, y, self_neighbour=self_neighbour)
    assert select(name, X, y, self_neighbour=self_neighbour).tolist() == expected


def test_reference_gap_gamma_matches_paper_example():
    feature_sets = ([0], [1], [2], [3], [0, 1], [0, 1, 3])
    gammas = [reference.compute_gap_gamma(PAPER_X, PAPER_Y, features, self_neighbour=True) for features in feature_sets]
    assert gammas == pytest.approx([0.2625, 0.33542, 0.29464, 0.6, 0.32292, 0.55357], abs=1e-5)


def test_ofs_a3m_matches_paper_example():
    assert select("ofs-a3m", PAPER_X, PAPER_Y, self_neighbour=True).tolist() == [0, 1, 3]


@pytest.mark.parametrize("name", REFERENCE_SELECTORS)
def test_selector_skips_column_iterator_above_max_rows(name):
    with pytest.raises(Skip, match="at most 20,000 rows, got n_rows=20,001"):
        select(name, iter(np.ones((1, MAX_NEIGHBOURHOOD_ROWS + 1))), np.arange(MAX_NEIGHBOURHOOD_ROWS + 1) % 2)
