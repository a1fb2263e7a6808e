"""Parity of the OSFS and SAOLA families and Alpha-investing with their authors' code."""

import numpy as np
import pytest

import bench_core
from reference_runs import get_run_cases, load_run_inputs

METHODS = {
    "alpha_investing_lofs_ones": ("alpha-investing", {}),
    "osfs_z": ("osfs", {}),
    "osfs_g2": ("osfs", {"test": "g2"}),
    "fast_osfs_z": ("fast-osfs", {}),
    "fast_osfs_g2": ("fast-osfs", {"test": "g2"}),
    "saola_z": ("saola", {}),
    "saola_su": ("saola", {"test": "su"}),
    "group_saola_z": ("group-saola", {}),
    "group_saola_su": ("group-saola", {"test": "su"}),
}


@pytest.mark.parametrize("run", get_run_cases(*METHODS))
def test_selection_matches_authors_code(run, dataset):
    name, params = METHODS[run["algorithm"]]
    X, y = load_run_inputs(run, dataset)
    assert bench_core.select(name, X, y, class_coding="ordinal", **params).tolist() == run["selected"]


def is_independent_of_coding(run):
    return "test" in METHODS[run["algorithm"]][1] or run["dataset"] in ("wdbc", "colon", "leukemia")


@pytest.mark.parametrize("run", get_run_cases(*METHODS, where=is_independent_of_coding))
def test_default_coding_matches_authors_code_on_two_classes_or_discrete_test(run, dataset):
    name, params = METHODS[run["algorithm"]]
    assert bench_core.select(name, *load_run_inputs(run, dataset), **params).tolist() == run["selected"]


@pytest.mark.parametrize("run", get_run_cases(*METHODS, where=lambda run: run["preprocessing"] == "tertiles"))
def test_three_bins_match_authors_code_on_tertiles(run, dataset):
    name, params = METHODS[run["algorithm"]]
    X, y = load_run_inputs({**run, "preprocessing": "raw"}, dataset)
    assert bench_core.select(name, X, y, bins=3, **params).tolist() == run["selected"]


def test_alpha_investing_rejects_duplicate_columns_of_millions_of_rows():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2_000_000)
    X = rng.random((len(y), 3)) < np.array([[1e-3, 1e-4, 0.3], [1e-2, 3e-4, 0.1], [1e-4, 0, 0.2]])[y]
    assert bench_core.select("alpha-investing", np.hstack([X, X]), y).tolist() == [0, 1, 2]
