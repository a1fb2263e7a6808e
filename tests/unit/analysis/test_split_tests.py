import numpy as np
import pytest
from scipy import stats

from bench_core.analysis.split_tests import SplitDesign

FIXED = SplitDesign(None, n_test_rows=200)


@pytest.mark.parametrize("n_repeats", [1, 5, 100])
def test_identical_repeats_on_fixed_test_set_add_no_evidence(n_repeats):
    differences = np.random.default_rng(0).normal(0.02, 0.05, 20)
    expected = stats.ttest_1samp(differences, 0).pvalue
    assert FIXED.compute_p_value(np.tile(differences, (n_repeats, 1))) == pytest.approx(expected)


def test_fixed_test_set_adds_variances_as_welch_does():
    differences = np.random.default_rng(1).normal(0.02, 0.05, (5, 20))
    part_means, repeat_means = differences.mean(axis=0), differences.mean(axis=1)
    expected = stats.ttest_ind(part_means, repeat_means - repeat_means.mean(), equal_var=False).pvalue
    assert FIXED.compute_p_value(differences) == pytest.approx(expected)


@pytest.mark.parametrize("order_deviation", [0, 0.05])
def test_equal_methods_are_rarely_separated_on_fixed_test_set(order_deviation):
    rng, p_values = np.random.default_rng(2), []
    for _ in range(2_000):
        row_differences = rng.choice([-1, 0, 1], (20, 10), p=[0.1, 0.8, 0.1])
        p_values.append(FIXED.compute_p_value(row_differences.mean(axis=1) + rng.normal(0, order_deviation, (5, 1))))
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.07


def test_single_part_allows_no_test():
    assert np.isnan(FIXED.compute_p_value(np.array([[0.1], [0.2], [0.15]])))


def test_repeats_of_few_groups_add_no_degrees_of_freedom():
    differences = np.tile([0.1, 0.2, 0.25], (10, 1))
    statistic = differences.mean() / np.sqrt((1 / 30 + 1 / 2) * differences.var(ddof=1))
    assert SplitDesign(3, n_groups=3).compute_p_value(differences) == pytest.approx(2 * stats.t.sf(statistic, 2))
