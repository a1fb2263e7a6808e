"""A filter that rules out most selected slots before `ancova` tests them on sets of the candidate and two others.

Given the candidate, Wilks' lambda of slot f given slots a and b is L(a, b, f) / L(a, b), where L is the determinant of
the within-class Gram matrix over that of the total one. One pair of 3 x 3 determinants thus serves three tests.
The filter only proves dependence, with a margin for rounding, so it never changes a selection.
"""

from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION

TOTAL, WITHIN = 0, 1
FILTERED_SIZE = 3  # The size of the conditioning sets that the filter covers.
# Gram entries are at most 1, so this is far above the rounding error of a determinant. It also exceeds
# MIN_RESIDUAL_VARIANCE, so a triple with a linearly dependent column is never ruled out.
DETERMINANT_MARGIN = 1e-11
CHUNK_SIZE = 8  # The inner loop runs over whole chunks, so its vectorised code has no scalar remainder.


class TripleFilter(NamedTuple):
    """Buffers for a capacity that is a multiple of CHUNK_SIZE."""

    pair_limits: np.ndarray  # Lower triangle: a lower bound on the critical lambda times L(a, b).
    needs_test: np.ndarray  # The result: 0 for a slot that depends on the class given the candidate and any two slots.


def create_triple_filter(capacity: int) -> TripleFilter:
    return TripleFilter(np.zeros((capacity, capacity)), np.zeros(capacity, np.int64))


@kernel(fastmath={"contract"}, **NO_ALLOCATION)
def filter_triples(
    grams: np.ndarray, variances: np.ndarray, n_slots: int, critical_lambda: float, buffers: TripleFilter
) -> None:
    """Fill `buffers.needs_test[:n_slots]` from `grams` and `variances`, which are conditional on the candidate."""
    pair_limits, needs_test = buffers.pair_limits, buffers.needs_test
    for a in range(np.uint64(n_slots)):
        needs_test[a] = 0
        for b in range(a):
            total = variances[TOTAL, a] * variances[TOTAL, b] - grams[TOTAL, a, b] ** 2
            within = variances[WITHIN, a] * variances[WITHIN, b] - grams[WITHIN, a, b] ** 2
            lower_bound = max(within - DETERMINANT_MARGIN, 0.0) / (abs(total) + DETERMINANT_MARGIN)
            pair_limits[a, b] = max(critical_lambda, 0.0) * lower_bound
    for a in range(np.uint64(n_slots)):
        for b in range(a):
            total_pair, within_pair = (
                _read_pair(grams, variances, TOTAL, a, b),
                _read_pair(grams, variances, WITHIN, a, b),
            )
            pair_limit, n_undecided = pair_limits[a, b], 0
            stop = (b + np.uint64(CHUNK_SIZE - 1)) & ~np.uint64(CHUNK_SIZE - 1)
            # Few pairs have an undecided triple, so the first pass only counts them and writes nothing.
            for c in range(stop):
                total, within = _bound_determinants(grams, variances, total_pair, within_pair, a, b, c)
                min_limit = min(pair_limit, min(pair_limits[a, c], pair_limits[b, c]))
                n_undecided += (c < b) & (within > total * min_limit)
            if not n_undecided:
                continue
            a_needs_test = b_needs_test = 0
            for c in range(stop):
                total, within = _bound_determinants(grams, variances, total_pair, within_pair, a, b, c)
                a_needs_test |= (c < b) & (within > total * pair_limits[b, c])
                b_needs_test |= (c < b) & (within > total * pair_limits[a, c])
                needs_test[c] |= (c < b) & (within > total * pair_limit)
            needs_test[a] |= a_needs_test
            needs_test[b] |= b_needs_test


class SlotPair(NamedTuple):
    """The 2 x 2 Gram matrix of slots a and b."""

    a_variance: float
    b_variance: float
    covariance: float


@kernel(forceinline=True, **KERNEL_ONLY)
def _read_pair(grams: np.ndarray, variances: np.ndarray, kind: int, a: int, b: int) -> SlotPair:
    return SlotPair(variances[kind, a], variances[kind, b], grams[kind, a, b])


@kernel(fastmath={"contract"}, forceinline=True, **KERNEL_ONLY)
def _compute_determinant(pair: SlotPair, a_covariance: float, b_covariance: float, variance: float) -> float:
    """Return the determinant of `pair` extended by a third slot with the given covariances and `variance`."""
    return (
        (pair.a_variance * pair.b_variance - pair.covariance**2) * variance
        - a_covariance * (pair.b_variance * a_covariance - 2 * pair.covariance * b_covariance)
        - pair.a_variance * b_covariance * b_covariance
    )


@kernel(fastmath={"contract"}, forceinline=True, **KERNEL_ONLY)
def _bound_determinants(
    grams: np.ndarray, variances: np.ndarray, total_pair: SlotPair, within_pair: SlotPair, a: int, b: int, c: int
) -> tuple[float, float]:
    """Return a lower bound on the total determinant of slots a, b and c, and an upper bound on the within-class one."""
    total = _compute_determinant(total_pair, grams[TOTAL, a, c], grams[TOTAL, b, c], variances[TOTAL, c])
    within = _compute_determinant(within_pair, grams[WITHIN, a, c], grams[WITHIN, b, c], variances[WITHIN, c])
    return total - DETERMINANT_MARGIN, abs(within) + DETERMINANT_MARGIN
