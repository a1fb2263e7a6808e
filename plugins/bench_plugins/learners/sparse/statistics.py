"""Test statistics for the dependence of a sparse stream's entries on their column and class."""

from typing import NamedTuple

import numpy as np

# A statistic is significant at this many standard deviations above its mean.
MIN_Z_SCORE = 5.0


class ChiSquared(NamedTuple):
    """`excess` is the statistic minus its mean under independence, and `std` its standard deviation there."""

    excess: float
    std: float

    @property
    def is_significant(self) -> bool:
        return self.excess > MIN_Z_SCORE * self.std


def compare_rates(successes: np.ndarray, trials: np.ndarray) -> ChiSquared:
    """Return Pearson's statistic for the dependence of `successes[i, k] / trials[k]` on k, summed over i.

    Every row needs a success and a failure. The variance includes the binomial kurtosis, since most counts are small.
    """
    n_trials, n_groups = trials.sum(), len(trials)
    if n_groups == 1:
        return ChiSquared(0.0, 0.0)
    rates = successes.sum(axis=1, keepdims=True) / n_trials
    variances = rates * (1 - rates)
    statistic = np.sum((successes - trials * rates) ** 2 / (trials * variances))
    mean = len(rates) * (n_groups - 1) * n_trials / (n_trials - 1)
    imbalance = max(np.sum(1 / trials) - n_groups**2 / n_trials, 0.0)
    return ChiSquared(statistic - mean, np.sqrt(2 * mean + imbalance * np.sum(np.maximum(1 / variances - 6, 0))))


def compare_means(counts: np.ndarray, totals: np.ndarray, squares: np.ndarray) -> float:
    """Return the excess of the ANOVA statistic (n - 1) R² for the dependence of a mean on k, summed over i.

    Variable i has `counts[i, k]` values with sum `totals[i, k]` in group k, and `squares[i]` sums all their squares.
    """
    n_values = counts.sum(axis=1)
    mean_correction = totals.sum(axis=1) ** 2 / n_values
    between_squares = np.sum(totals**2 / np.maximum(counts, 1), axis=1) - mean_correction
    total_squares = squares - mean_correction
    is_varying = total_squares > 0
    statistics = ((n_values - 1) * between_squares)[is_varying] / total_squares[is_varying]
    return float(np.sum(statistics - (np.count_nonzero(counts[is_varying], axis=1) - 1)))
