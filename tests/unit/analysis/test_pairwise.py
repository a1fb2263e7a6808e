import numpy as np
import pytest
from scipy import stats

from bench_core.analysis.pairwise import adjust_holm, run_signed_rank_test
from bench_core.analysis.split_tests import run_paired_t_test


@pytest.fixture(params=range(4))
def differences(request):
    return np.random.default_rng(request.param).normal(0.5, size=9)


def test_signed_rank_test_matches_scipy(differences):
    assert run_signed_rank_test(differences)[0] == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_signed_rank_test_is_exact_with_ties(differences):
    tied = np.ceil(differences * 2) - 0.5
    assert run_signed_rank_test(tied)[0] == pytest.approx(stats.wilcoxon(tied, method=stats.PermutationMethod()).pvalue)


def test_paired_t_test_matches_scipy(differences):
    expected = stats.ttest_1samp(differences, 0)
    corrected_statistic = abs(expected.statistic) / (1 + 9 / 4) ** 0.5
    assert run_paired_t_test(differences) == pytest.approx(expected.pvalue)
    assert run_paired_t_test(differences, 1 / 4) == pytest.approx(2 * stats.t.sf(corrected_statistic, 8))


def test_holm_matches_worked_example():
    assert adjust_holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
