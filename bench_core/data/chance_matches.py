"""Estimates how often a row would repeat by chance. A pattern is a distinct row.

Its expected number of chance matches is the number of patterns times the product of its values' frequencies, with
dependent columns merged into one factor. A pattern's own repeats do not increase its frequencies.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

# The minimum ratio of observed to expected repeats. The margin absorbs dependence that the factors do not model.
MIN_EXCESS_RATIO = 8
# A column with more levels may be continuous. A factor with at most this many requires only MIN_ROWS_PER_LEVEL.
MAX_DISCRETE_LEVELS = 32
MIN_ROWS_PER_LEVEL = 10
# The number of most recent factors that a column may merge with, which keeps the time linear in n_columns.
MAX_MERGE_CANDIDATES = 16
# The fraction of the combinations of levels that must occur in a factorial design.
MIN_FACTORIAL_COVERAGE = 2 / 3


class _Factor(NamedTuple):
    """One or more columns as a categorical variable: the level of each pattern, and the pattern count of each level."""

    codes: np.ndarray
    counts: np.ndarray

    def compute_log_frequencies(self, row_counts: np.ndarray) -> np.ndarray:
        """Return the frequency of each pattern's level among patterns or among other patterns' rows, if higher."""
        other_row_counts = np.bincount(self.codes, row_counts)[self.codes] - row_counts
        row_frequencies = other_row_counts / (row_counts.sum() - row_counts)
        return np.log(np.maximum(self.counts[self.codes] / len(self.codes), row_frequencies))


def normalize_values(values: np.ndarray) -> np.ndarray:
    """Map every NaN to infinity and -0.0 to 0.0, so that equal values have equal bytes."""
    return np.where(np.isnan(values), np.inf, values) + 0.0


def _factorize_column(column: np.ndarray) -> tuple[np.ndarray, _Factor]:
    """Return the sorted levels of `column`, and its factor."""
    levels, codes, counts = np.unique(normalize_values(column), return_inverse=True, return_counts=True)
    return levels, _Factor(codes, counts)


def find_empty_patterns(columns: Iterable[np.ndarray], n_patterns: int) -> np.ndarray:
    """Return a mask of the patterns that, apart from missing values, are all 0 or all their columns' majority value."""
    is_zero, is_majority = np.ones((2, n_patterns), bool)
    for column in columns:
        if not (is_zero.any() or is_majority.any()):
            break
        values = normalize_values(column)
        median = np.partition(values, len(values) // 2)[len(values) // 2]
        majority_value = median if 2 * np.count_nonzero(values == median) > len(values) else 0.0
        is_zero &= np.isinf(values) | (values == 0)
        is_majority &= np.isinf(values) | (values == majority_value)
    return is_zero | is_majority


def is_factorial_design(columns: Iterable[np.ndarray], n_patterns: int) -> bool:
    """Return whether all columns have few levels, and some whose combinations mostly occur determine the others."""
    n_combinations = 1
    key = _Factor(np.zeros(n_patterns, np.int64), np.array([n_patterns]))
    for column in columns:
        levels, factor = _factorize_column(column)
        if len(levels) > min(n_patterns // 2, MAX_DISCRETE_LEVELS):
            return False
        if len((merged := _merge_factors(key, factor)).counts) > len(key.counts):
            key, n_combinations = merged, n_combinations * len(levels)
        if n_patterns < MIN_FACTORIAL_COVERAGE * n_combinations:
            return False
    return True


def estimate_chance_matches(
    columns: Iterable[np.ndarray], row_counts: np.ndarray, is_candidate: np.ndarray
) -> np.ndarray:
    """Return each pattern's expected number of chance matches, or an upper bound that already proves all copies."""
    n_patterns = len(row_counts)
    # A factor with one level per pattern would explain any repeat, so its levels must be few.
    max_levels = max(n_patterns // 2, min(row_counts.sum() // MIN_ROWS_PER_LEVEL, MAX_DISCRETE_LEVELS))
    log_matches = np.full(n_patterns, np.log(n_patterns))
    factors: list[_Factor] = []
    for column in columns:
        # No column increases an estimate, so the remaining columns cannot change this result.
        if (log_matches[is_candidate] < -np.log(MIN_EXCESS_RATIO * n_patterns)).all():
            break
        levels, factor = _factorize_column(column)
        if len(levels) == 1:
            continue
        if len(levels) > max_levels or (len(levels) == n_patterns and not _is_ordinal(levels)):
            log_matches[factor.counts[factor.codes] == 1] += _estimate_log_occupancy(levels)
        else:
            if (index := _find_dependent_factor(factors, factor, max_levels)) is not None:
                other_factor = factors.pop(index)
                log_matches -= other_factor.compute_log_frequencies(row_counts)
                factor = _merge_factors(other_factor, factor)
            factors = [*factors, factor][-MAX_MERGE_CANDIDATES:]
        log_matches += factor.compute_log_frequencies(row_counts)
    return np.exp(log_matches)


def estimate_independent_matches(patterns: Any) -> np.ndarray:
    """Return the expected number of chance matches of each row of a CSR array, if its columns are independent."""
    n_patterns = patterns.shape[0]
    levels = np.unique(normalize_values(patterns.data), return_inverse=True)[1]
    _, codes, counts = np.unique(levels * patterns.shape[1] + patterns.indices, return_inverse=True, return_counts=True)
    # A column without a zero gets the count 1, which every row's own entry then cancels.
    log_zero_frequencies = np.log(np.maximum(n_patterns - np.bincount(patterns.indices), 1) / n_patterns)
    log_ratios = np.log(counts[codes] / n_patterns) - log_zero_frequencies[patterns.indices]
    rows = np.arange(n_patterns).repeat(np.diff(patterns.indptr))
    return n_patterns * np.exp(log_zero_frequencies.sum() + np.bincount(rows, log_ratios, n_patterns))


def _is_ordinal(levels: np.ndarray) -> bool:
    """Return whether the finite `levels` are integers or equally spaced."""
    levels = levels[np.isfinite(levels)]
    differences = np.diff(levels)
    return bool((levels == levels.round()).all()) or np.allclose(differences, differences[:1], rtol=1e-3, atol=0)


def _estimate_log_occupancy(levels: np.ndarray) -> float:
    """Return the log of the fraction of a column's possible values that occur: 0 on a full grid, low if continuous."""
    if len(levels) <= MAX_DISCRETE_LEVELS:
        return 0.0
    differences = np.diff(levels[np.isfinite(levels)])
    return float(np.log(differences.min()) - np.log(np.median(differences)))


def _compute_joint_codes(first: _Factor, second: _Factor) -> np.ndarray:
    return first.codes * len(second.counts) + second.codes


def _merge_factors(first: _Factor, second: _Factor) -> _Factor:
    return _Factor(*np.unique(_compute_joint_codes(first, second), return_inverse=True, return_counts=True)[1:])


def _find_dependent_factor(factors: list[_Factor], column: _Factor, max_levels: int) -> int | None:
    """Return the index of the factor whose merge with `column` most improves Akaike's criterion, if any does."""
    n_patterns = len(column.codes)
    best_index, best_gain = None, 1e-6
    for index, factor in enumerate(factors):
        joint_codes = _compute_joint_codes(factor, column)
        if len(factor.counts) * len(column.counts) <= 4 * n_patterns:
            joint_counts = np.bincount(joint_codes)
            joint_counts = joint_counts[joint_counts > 0]
        else:
            joint_counts = np.unique(joint_codes, return_counts=True)[1]
        if len(joint_counts) > max_levels:
            continue
        joint, first, second = (
            (counts * np.log(counts / n_patterns)).sum() for counts in (joint_counts, factor.counts, column.counts)
        )
        n_added_parameters = len(joint_counts) - len(factor.counts) - len(column.counts) + 1
        # Rounded, so that the platform's rounding errors do not break ties.
        if (gain := round(joint - first - second - n_added_parameters, 6)) > best_gain:
            best_index, best_gain = index, gain
    return best_index
