"""Standardises each feature with the rows seen so far, the current one included."""

from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.learners.base import PREDICT_ONLY

# The moments describe VALUE_SCALE * value, so that the difference of two finite values is finite too.
VALUE_SCALE = 0.25


class Moments(NamedTuple):
    """Running statistics, indexed by feature id."""

    counts: np.ndarray
    means: np.ndarray
    stds: np.ndarray


# Learners hold the moments as one zero-initialised (N_MOMENTS, capacity) array, which is cheaper to pass to a kernel.
N_MOMENTS = len(Moments._fields)


@kernel(inline="always")
def _unpack_moments(moment_array: np.ndarray) -> Moments:
    return Moments(counts=moment_array[0], means=moment_array[1], stds=moment_array[2])


@kernel
def update_moments(count: float, mean: float, std: float, value: float) -> tuple[float, float, float]:
    """Return (mean, std, z-score) after Welford's update. Only ratios are squared, so no finite value overflows."""
    new_fraction = 1.0 / (count + 1.0)
    old_fraction = count * new_fraction
    delta = VALUE_SCALE * value - mean
    unit = max(abs(delta), std, 1e-300)
    inverse_unit = 1.0 / unit
    delta_ratio, std_ratio = delta * inverse_unit, std * inverse_unit
    new_std_ratio = np.sqrt(old_fraction * (std_ratio * std_ratio + delta_ratio * delta_ratio * new_fraction))
    z_score = delta_ratio * old_fraction / new_std_ratio if new_std_ratio > 0.0 else 0.0
    return mean + delta * new_fraction, unit * new_std_ratio, z_score


@kernel
def standardize_online(
    moment_array: np.ndarray, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return the z-scores of CSR rows, or `values` if `moment_array` is empty. PREDICT_ONLY updates no moment."""
    if not len(moment_array):
        return values
    z_scores = np.empty(len(values))
    should_update = len(labels) != 1 or labels[0] != PREDICT_ONLY
    moments = _unpack_moments(moment_array)
    counts, means, stds = moments.counts, moments.means, moments.stds
    for t in range(len(indptr) - 1):
        start, n_present = np.uint64(indptr[t]), indptr[t + 1] - indptr[t]
        if should_update and n_present and features[indptr[t + 1] - 1] - features[start] == n_present - 1:
            # Consecutive ids need no indirect indexing, so the loop is vectorised.
            first_id = np.uint64(features[start])
            for i in range(np.uint64(n_present)):
                j = first_id + i
                means[j], stds[j], z_scores[start + i] = update_moments(counts[j], means[j], stds[j], values[start + i])
                counts[j] += 1.0
            continue
        for i in range(np.uint64(n_present)):
            j = np.uint64(features[start + i])
            new_mean, new_std, z_scores[start + i] = update_moments(counts[j], means[j], stds[j], values[start + i])
            if should_update:
                counts[j], means[j], stds[j] = counts[j] + 1.0, new_mean, new_std
    return z_scores


@kernel
def standardize_frozen(moment_array: np.ndarray, features: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the z-scores of `values` under the current moments, without updating them."""
    if not len(moment_array):
        return values
    moments = _unpack_moments(moment_array)
    z_scores = np.zeros(len(values))
    for i in range(len(values)):
        j = features[i]
        if moments.stds[j] > 0.0:
            z_scores[i] = (VALUE_SCALE * values[i] - moments.means[j]) / moments.stds[j]
    return z_scores
