"""Friedman's test and Nemenyi's critical difference, as in Demšar (JMLR 7, 2006)."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations, count
from numbers import Real
from typing import Any

import numpy as np
from scipy import special  # Importing scipy.stats takes a second.

from bench_core.data.validation import validate_matrix
from bench_core.plugin_api.errors import InputError

# Scores within this relative tolerance are tied, so that the order of summation cannot break a tie.
TIE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False, kw_only=True)
class FriedmanResult:
    """`p_value` belongs to the test named `test`. `left_out` lists the rows that lack a score; `n` counts the rest."""

    mean_ranks: np.ndarray
    chi2: float
    f: float
    p_value: float
    cd: float
    test: str
    n: int
    alpha: float
    chi2_p_value: float
    chi2_tie_corrected: float
    f_tie_corrected: float
    f_critical: float
    left_out: list[Any]

    def are_different(self, first: int, second: int) -> bool:
        """Whether the test rejects equality, and the two mean ranks also differ by more than `cd`."""
        difference = abs(self.mean_ranks[first] - self.mean_ranks[second])
        return bool(self.p_value < self.alpha and difference > (self.cd if len(self.mean_ranks) > 2 else 0))

    @property
    def different_pairs(self) -> list[tuple[int, int]]:
        return [pair for pair in combinations(range(len(self.mean_ranks)), 2) if self.are_different(*pair)]

    @property
    def cliques(self) -> list[list[int]]:
        """The maximal groups of two or more methods without a significant difference, best first."""
        order = np.argsort(self.mean_ranks, kind="stable").tolist()
        groups: list[list[int]] = []
        for index, first in enumerate(order):
            group = [other for other in order[index:] if not self.are_different(first, other)]
            if len(group) > 1 and not (groups and group[-1] == groups[-1][-1]):
                groups.append(group)
        return groups


def compute_ranks(scores: np.ndarray, higher_is_better: bool = True) -> np.ndarray:
    """Rank within each row, from 1 for the best. Ties get their mean rank, and NaN ranks last."""
    losses = np.where(np.isnan(scores), np.finfo(float).max, -scores if higher_is_better else scores)
    order = losses.argsort(axis=1)
    sorted_losses = np.take_along_axis(losses, order, axis=1)
    starts_group = np.ones(scores.shape, bool)
    starts_group[:, 1:] = ~np.isclose(sorted_losses[:, 1:] / 2, sorted_losses[:, :-1] / 2, rtol=TIE_TOLERANCE, atol=0)
    tie_groups = starts_group.cumsum() - 1
    ordinal_ranks = np.tile(np.arange(1.0, scores.shape[1] + 1), len(scores))
    sorted_ranks = (np.bincount(tie_groups, ordinal_ranks) / np.bincount(tie_groups))[tie_groups]
    return np.take_along_axis(sorted_ranks.reshape(scores.shape), order.argsort(axis=1), axis=1)


def friedman(table: Any, higher_is_better: bool = True, alpha: float = 0.05) -> FriedmanResult:
    """Test whether methods differ across data sets.

    Parameters
    ----------
    table : array-like of shape (n_datasets, n_methods)
        The scores. A row with a NaN is left out.
    higher_is_better : bool, default True
    alpha : float, default 0.05
        The significance level.

    Returns
    -------
    FriedmanResult
        With `mean_ranks`, `chi2`, Iman and Davenport's `f`, `p_value` and Nemenyi's critical difference `cd`.
    """
    try:
        scores = validate_matrix(table)
    except InputError as error:
        raise InputError(str(error).replace("X ", "table ", 1)) from None
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise InputError(f"alpha must be between 0 and 1, got alpha={alpha!r}")
    if np.isinf(scores).any():
        raise InputError(f"table has an infinite score in row {np.isinf(scores).any(axis=1).argmax()}")
    if scores.shape[1] < 2:
        raise InputError("table has one method; at least two columns are required")
    is_complete = ~np.isnan(scores).any(axis=1)
    if not is_complete.any():
        raise InputError("every row of table has a missing score (NaN)")
    row_names = np.asarray(table.index) if hasattr(table, "iloc") else np.arange(len(scores))
    ranks = compute_ranks(scores[is_complete], higher_is_better)
    return run_friedman_test(ranks, alpha, row_names[~is_complete].tolist())


def run_friedman_test(ranks: np.ndarray, alpha: float = 0.05, left_out: list[Any] | None = None) -> FriedmanResult:
    n, k = ranks.shape  # Data sets and methods.
    mean_ranks, degrees_of_freedom = ranks.mean(axis=0), (k - 1, (k - 1) * (n - 1))
    sum_of_squares = float(((mean_ranks - (k + 1) / 2) ** 2).sum())
    chi2, chi2_tie_corrected, chi2_p_value = 12 * n / (k * (k + 1)) * sum_of_squares, 0.0, 1.0
    if sum_of_squares:
        chi2_tie_corrected = n * n * (k - 1) * sum_of_squares / float(((ranks - (k + 1) / 2) ** 2).sum())
        chi2_p_value = float(special.chdtrc(k - 1, chi2))
    f = _compute_iman_davenport(chi2, n, k)
    if n == 1 or k == 1:
        test, p_value = "none", 1.0
    elif k == 2:
        wins, losses = (int((ranks[:, 0] == rank).sum()) for rank in (1, 2))
        test, p_value = "sign test", min(1.0, 2 * special.bdtr(min(wins, losses), wins + losses, 0.5))
    elif math.isinf(f):  # Every data set has the same order, and p = 0 would overstate the evidence.
        test, p_value = "Friedman chi-squared", chi2_p_value
    else:
        test, p_value = "Friedman with Iman-Davenport", special.fdtrc(*degrees_of_freedom, f)
    return FriedmanResult(
        mean_ranks=mean_ranks,
        chi2=chi2,
        f=f,
        p_value=float(p_value),
        cd=compute_nemenyi_q(k, alpha) * math.sqrt(k * (k + 1) / (6 * n)) if k > 1 else 0.0,
        test=test,
        n=n,
        alpha=alpha,
        chi2_p_value=chi2_p_value,
        chi2_tie_corrected=chi2_tie_corrected,
        f_tie_corrected=_compute_iman_davenport(chi2_tie_corrected, n, k),
        f_critical=float(special.fdtri(*degrees_of_freedom, 1 - alpha)),
        left_out=left_out or [],
    )


@cache
def count_required_datasets(n_methods: int, alpha: float = 0.05) -> int:
    """Return the fewest data sets on which two of these methods can differ significantly: by a unanimous order."""
    ranks = np.arange(1.0, n_methods + 1)
    return next(n for n in count(2) if run_friedman_test(np.tile(ranks, (n, 1)), alpha).are_different(0, n_methods - 1))


def _compute_iman_davenport(chi2: float, n: int, k: int) -> float:
    if not chi2:
        return 0.0
    if n == 1:
        return math.nan
    return math.inf if math.isclose(chi2, n * (k - 1), rel_tol=TIE_TOLERANCE) else (n - 1) * chi2 / (n * (k - 1) - chi2)


@cache
def compute_nemenyi_q(k: int, alpha: float) -> float:
    """Return the upper `alpha` quantile of the range of k standard normals, divided by sqrt(2)."""
    z, step = np.linspace(-10, 10, 501, retstep=True)
    weights, low, high = np.exp(-z * z / 2) * step / math.sqrt(2 * math.pi), 0.0, 20.0
    for _ in range(50):
        middle = (low + high) / 2
        probability = k * weights @ (special.ndtr(z) - special.ndtr(z - middle)) ** (k - 1)
        low, high = (middle, high) if probability < 1 - alpha else (low, middle)
    return low / math.sqrt(2)
