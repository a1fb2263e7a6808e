import numpy as np
import pandas as pd
import pytest
from scikit_posthocs import posthoc_nemenyi_friedman
from scipy import stats

from bench_core import InputError, friedman
from bench_core.analysis.friedman import compute_nemenyi_q, compute_ranks, count_required_datasets

EXAMPLE_SCORES = [[0.9, 0.8, 0.7], [0.85, 0.85, 0.6], [0.7, 0.75, 0.65], [0.95, 0.9, 0.9], [0.8, 0.7, 0.6]]


def test_friedman_matches_worked_example():
    test = friedman(EXAMPLE_SCORES)
    assert test.mean_ranks == pytest.approx([1.3, 1.8, 2.9])
    assert (test.chi2, test.f, test.cd) == pytest.approx((6.7, 8.1212121212, 1.4822864013))
    assert (test.chi2_tie_corrected, test.f_tie_corrected) == pytest.approx((7.4444444444, 11.652173913))
    assert test.p_value == pytest.approx(0.011859, abs=1e-6)
    assert (test.different_pairs, test.cliques) == ([(0, 2)], [[0, 1], [1, 2]])
    assert friedman(EXAMPLE_SCORES, higher_is_better=False).mean_ranks == pytest.approx([2.7, 2.2, 1.1])


def test_unanimous_order_uses_chi_squared():
    test = friedman([[3, 2, 1]] * 12)
    assert (test.chi2, test.f, test.cd) == pytest.approx((24, np.inf, 0.9568117577))
    assert test.p_value == pytest.approx(stats.chi2.sf(24, 2))
    assert test.cliques == []


def test_two_methods_use_sign_test():
    test = friedman([[2, 1]] * 6)
    assert (test.p_value, test.cd, test.different_pairs) == (
        pytest.approx(0.03125),
        pytest.approx(0.8001519461),
        [(0, 1)],
    )


@pytest.mark.parametrize("k", [2, 3])
def test_all_ties_give_p_value_one(k):
    test = friedman(np.ones((4, k)))
    assert (test.chi2, test.f, test.chi2_tie_corrected, test.p_value, test.different_pairs) == (0, 0, 0, 1, [])


def test_tie_tolerance_is_relative():
    assert compute_ranks(np.array([[0.20000000000000004, 0.19999999999999998], [2e-15, 1e-15]])).tolist() == [
        [1.5, 1.5],
        [1, 2],
    ]


def test_critical_values_match_ofsc_paper():
    test = friedman(np.random.default_rng(0).random((7, 8)))
    assert (test.f_critical, compute_nemenyi_q(8, 0.05), test.cd) == pytest.approx(
        (2.2370702951, 3.0308784496, 3.968351405)
    )


@pytest.mark.parametrize("k", [3, 6, 25])
def test_friedman_matches_other_libraries(k):
    table = np.random.default_rng(k).integers(5, size=(15, k)) + np.arange(k) // 2
    test = friedman(table)
    assert test.chi2_tie_corrected == pytest.approx(stats.friedmanchisquare(*table.T).statistic)
    assert compute_nemenyi_q(k, 0.1) == pytest.approx(stats.studentized_range.ppf(0.9, k, np.inf) / 2**0.5)
    assert test.different_pairs == [
        tuple(pair) for pair in np.argwhere(np.triu(posthoc_nemenyi_friedman(table) < 0.05))
    ]


def test_incomplete_row_is_omitted_by_name():
    test = friedman(pd.DataFrame([*EXAMPLE_SCORES, [1, None, 0]], index=list("abcdef")))
    assert (test.left_out, test.n, test.cd) == (["f"], 5, friedman(EXAMPLE_SCORES).cd)


@pytest.mark.parametrize(
    ("table", "message"), [([], "no rows"), ([[1], [2]], "one method"), ([[1, np.inf]], "infinite")]
)
def test_invalid_table_error_names_cause(table, message):
    with pytest.raises(InputError, match=message):
        friedman(table)


@pytest.mark.parametrize(("n_methods", "expected"), [(2, 6), (3, 3), (22, 3), (300, 4)])
def test_required_datasets_match_critical_values(n_methods, expected):
    # The sign test has p = 2 / 2**n. Nemenyi's test requires n > q**2 k (k + 1) / (6 (k - 1)**2).
    assert count_required_datasets(n_methods) == expected
