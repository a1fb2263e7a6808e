"""Compares one method with each of the others, within each data set and across data sets."""

from enum import IntEnum
from itertools import count
from typing import NamedTuple

import numpy as np

from bench_core.analysis.friedman import compute_ranks
from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.analysis.split_tests import SplitDesign

ALPHA = 0.05
ACROSS_DATASETS_TEST_NAME = "Wilcoxon's signed-rank test across data sets, with Holm's correction"


class Outcome(IntEnum):
    """The result for the focus method on one data set."""

    LOSS, TIE, WIN, NOT_TESTED, NOT_APPLICABLE = range(-1, 4)


class PairwiseComparison(NamedTuple):
    """`outcomes` is indexed by data set. `p_value` is NaN if the two methods share fewer than two data sets."""

    other_method: int
    outcomes: np.ndarray
    p_value: float
    is_focus_better: bool

    @property
    def n_shared_datasets(self) -> int:
        return int((self.outcomes != Outcome.NOT_APPLICABLE).sum())

    def format_record(self) -> str:
        """Return "wins/ties/losses", and the number of data sets on which no test could run."""
        counts = [int((self.outcomes == outcome).sum()) for outcome in (Outcome.WIN, Outcome.TIE, Outcome.LOSS)]
        record, n_untested = "/".join(map(str, counts)), self.n_shared_datasets - sum(counts)
        if not sum(counts):
            return "not tested" if n_untested else "n/a"
        return f"{record} ({n_untested} not tested)" if n_untested else record


def count_required_shared_datasets(n_comparisons: int) -> int:
    """Return the fewest data sets on which the signed-rank test can be significant after Holm's correction."""
    return next(n for n in count(2) if n_comparisons * 2 / 2**n < ALPHA)


def run_signed_rank_test(differences: np.ndarray) -> tuple[float, bool]:
    """Return Wilcoxon's two-sided p-value, exact even with ties, and whether the positive ranks have the larger sum."""
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0, False
    doubled_ranks = (2 * compute_ranks(np.abs(differences)[None], higher_is_better=False)[0]).round().astype(int)
    positive_sum, negative_sum = doubled_ranks[differences > 0].sum(), doubled_ranks[differences < 0].sum()
    probabilities = np.zeros(min(positive_sum, negative_sum) + 1)
    probabilities[0] = 1
    for rank in doubled_ranks:
        probabilities[rank:] += probabilities[:-rank].copy()
        probabilities /= 2
    return min(1.0, 2 * float(probabilities.sum())), bool(positive_sum > negative_sum)


def adjust_holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    return np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)[order.argsort()]


def compare_with_focus(
    results: Results, scenario: ScenarioResults, metric_name: str, focus: str
) -> list[PairwiseComparison]:
    """Return [] unless the focus method has this metric. A method without a score loses by the largest margin."""
    leaderboard = scenario.build_leaderboard(metric_name)
    labels = [entry.label for entry in leaderboard.methods]
    if focus not in labels or not leaderboard.datasets or not scenario.catalog[metric_name].is_testable:
        return []
    focus_index, sign, means = labels.index(focus), 1 if leaderboard.higher_is_better else -1, leaderboard.means
    samples = [
        [_get_samples(results, scenario, metric_name, dataset, label) for label in labels]
        for dataset in leaderboard.datasets
    ]
    comparisons = []
    for other in (index for index in leaderboard.order if index != focus_index):
        is_shared = leaderboard.is_applicable[:, focus_index] & leaderboard.is_applicable[:, other]
        mean_differences = sign * (means[:, focus_index] - means[:, other]).round(12)
        default_outcomes = np.isnan(means[:, other]) * 1 - np.isnan(means[:, focus_index])
        outcomes = np.where(
            is_shared, np.where(default_outcomes, default_outcomes, Outcome.NOT_TESTED), Outcome.NOT_APPLICABLE
        )
        for row in np.flatnonzero(~np.isnan(mean_differences)):
            differences = sign * (samples[row][focus_index] - samples[row][other])
            design = scenario.split_designs[leaderboard.datasets[row]]
            outcomes[row] = _decide_outcome(differences, mean_differences[row], design)
        largest_margin = 1 + np.abs(np.nan_to_num(mean_differences)).max()
        mean_differences = np.where(np.isnan(mean_differences), default_outcomes * largest_margin, mean_differences)
        p_value, is_focus_better = run_signed_rank_test(mean_differences[is_shared])
        comparisons.append(
            PairwiseComparison(other, outcomes, p_value if is_shared.sum() > 1 else np.nan, is_focus_better)
        )
    p_values = np.array([comparison.p_value for comparison in comparisons])
    p_values[~np.isnan(p_values)] = adjust_holm(p_values[~np.isnan(p_values)])
    return [comparison._replace(p_value=float(p)) for comparison, p in zip(comparisons, p_values, strict=True)]


def _decide_outcome(differences: np.ndarray, mean_difference: float, design: SplitDesign) -> Outcome:
    if np.isnan(p_value := design.compute_p_value(differences)):
        return Outcome.NOT_TESTED
    # If the pooled scores and the fold scores disagree in sign, the outcome is a tie.
    if p_value < ALPHA and np.nanmean(differences) * mean_difference > 0:
        return Outcome.WIN if mean_difference > 0 else Outcome.LOSS
    return Outcome.TIE


def _get_samples(results: Results, scenario: ScenarioResults, metric_name: str, dataset: str, label: str) -> np.ndarray:
    track = scenario.track
    if scenario.evaluator.sample_unit == "fold":
        scores = results.get_fold_scores(
            track.name, dataset, scenario.scenario.label, label, scenario.classifier, metric_name
        )
        return np.zeros((1, 0)) if scores is None else scores
    method_index = [entry.label for entry in track.methods].index(label)
    return scenario.get_values(metric_name)[scenario.datasets.index(dataset), method_index]
