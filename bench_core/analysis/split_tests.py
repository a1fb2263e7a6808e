"""How a data set was split, and the paired test within it that is valid for that split."""

from typing import NamedTuple

import numpy as np
from scipy import special

from bench_core.evaluation.config import count_folds
from bench_core.storage.manifest import DatasetInfo, TrackEntry


class SplitDesign(NamedTuple):
    """`n_folds` is None for a stream, whose repeats are shuffles, and for a fixed test set."""

    n_folds: int | None
    n_test_rows: int = 0
    n_groups: int = 0

    @classmethod
    def from_dataset(cls, track: TrackEntry, info: DatasetInfo) -> SplitDesign:
        if not track.n_folds:
            return cls(None)
        n_folds = None if info.n_test_rows else count_folds(track.n_folds, info.n_declared_groups)
        return cls(n_folds, info.n_test_rows, info.n_declared_groups)

    def format_scheme(self) -> str:
        """Return the words that follow "5 repeats" in a title."""
        if self.n_test_rows:
            return " on a fixed test set"
        return f" of {self.n_folds}{' grouped' if self.n_groups else ''} folds" if self.n_folds else ""

    def format_details(self) -> str:
        """Describe a split that the data set declares, or return ""."""
        if self.n_test_rows:
            return f"a fixed test set of {self.n_test_rows:,} rows, where repeats vary only the column order"
        return f"{self.n_folds} folds that keep each of {self.n_groups:,} groups whole" if self.n_groups else ""

    def get_test_name(self) -> str:
        if self.n_test_rows:
            unit = "groups" if self.n_groups else "rows"
            return f"a paired t test over disjoint parts of the test {unit}, given the training set"
        if self.n_folds:
            return f"a paired t test over{' grouped' if self.n_groups else ''} folds, with the Nadeau-Bengio correction"
        return "a paired t test over shuffles"

    def compute_p_value(self, differences: np.ndarray) -> float:
        """Test `differences`, by [repeat, fold or part], against 0. Return NaN if there are too few samples.

        A difference is NaN where the metric is undefined.
        """
        if self.n_test_rows:
            return run_test_set_t_test(differences[:, ~np.isnan(differences).any(axis=0)])
        samples = differences[~np.isnan(differences)]
        if len(samples) < 2:
            return np.nan
        # Repeats regroup the same groups, so they add no degrees of freedom beyond the groups' own.
        max_degrees = self.n_groups - 1 if self.n_groups else np.inf
        return run_paired_t_test(samples, 1 / (self.n_folds - 1) if self.n_folds else 0.0, max_degrees)


def run_paired_t_test(differences: np.ndarray, test_train_ratio: float = 0.0, max_degrees: float = np.inf) -> float:
    """Return the two-sided p-value. `test_train_ratio` is Nadeau and Bengio's correction for overlapping folds."""
    n = len(differences)
    variance = (1 / n + test_train_ratio) * differences.var(ddof=1)
    return _compute_t_p_value(differences, variance, min(n - 1, max_degrees))


def run_test_set_t_test(differences: np.ndarray) -> float:
    """Return the two-sided p-value of differences by [repeat, part] of one test set, or NaN if it has one part.

    The variance of the mean is that between parts plus that between repeats, with Satterthwaite's degrees of freedom.
    """
    if differences.shape[1] < 2:
        return np.nan
    margins = [means for means in (differences.mean(axis=0), differences.mean(axis=1)) if len(means) > 1]
    variances = np.array([means.var(ddof=1) / len(means) for means in margins])
    if not (variance := variances.sum()):
        return _compute_t_p_value(differences, 0.0, 1)
    degrees = 1 / ((variances / variance) ** 2 / [len(means) - 1 for means in margins]).sum()
    return _compute_t_p_value(differences, variance, degrees)


def _compute_t_p_value(differences: np.ndarray, variance_of_mean: float, degrees: float) -> float:
    if not differences.mean().round(12):
        return 1.0
    if not variance_of_mean:
        return 0.0
    return float(2 * special.stdtr(degrees, -abs(differences.mean()) / np.sqrt(variance_of_mean)))
