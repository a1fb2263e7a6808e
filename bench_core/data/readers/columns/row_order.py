"""Measure how far the order of rows departs from chance."""

import numpy as np
from scipy.special import gammaln


def compute_log_orderings(values: np.ndarray) -> float:
    """Return the natural logarithm of the number of distinct orders of `values`, of which one is ascending."""
    counts = np.unique(values, return_counts=True)[1]
    return float(gammaln(len(values) + 1) - gammaln(counts + 1).sum())


def count_runs(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(codes))) + 1


def is_clustered(codes: np.ndarray) -> bool:
    """Return whether adjacent `codes` differ less than half as often as in a random order."""
    change_probability = 1 - ((np.bincount(codes) / len(codes)) ** 2).sum()
    return bool(count_runs(codes) - 1 < 0.5 * change_probability * (len(codes) - 1))
