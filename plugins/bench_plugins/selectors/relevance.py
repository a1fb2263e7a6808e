"""The kernels of relevance screening, which write each candidate that depends on the class to the next free slot."""

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION
from bench_plugins.selectors.base import compute_dot_product, normalize_column
from bench_plugins.selectors.class_stats import ClassPartition, compute_correlation_ratio
from bench_plugins.selectors.discrete import compute_joint_entropy, compute_symmetric_uncertainty, encode_levels


@kernel(**KERNEL_ONLY)
def round_association(value: float) -> float:
    """Round to 12 decimals, so that equal associations tie regardless of summation order."""
    return np.rint(value * 1e12) / 1e12


@kernel(**KERNEL_ONLY)
def copy_slot(slot_columns: np.ndarray, feature_stats: np.ndarray, source: int, destination: int) -> None:
    if source != destination:
        feature_stats[destination] = feature_stats[source]
        for i in range(slot_columns.shape[1]):
            slot_columns[destination, i] = slot_columns[source, i]


@kernel(**NO_ALLOCATION)
def screen_by_correlation(
    first_feature: int,
    columns: np.ndarray,
    slot_columns: np.ndarray,
    feature_stats: np.ndarray,
    n_slots: int,
    target: np.ndarray,
    partition: ClassPartition | None,
    critical_correlation: float,
) -> int:
    """Append the relevant columns to the slots, and return the new `n_slots`."""
    for j in range(len(columns)):
        if normalize_column(columns[j], slot_columns[n_slots]):
            if partition is None:  # numba resolves this branch at compile time.
                correlation = compute_dot_product(slot_columns[n_slots], target)
            else:
                correlation = compute_correlation_ratio(slot_columns[n_slots], partition)
            if abs(correlation) >= critical_correlation:
                feature_stats[n_slots]["feature"] = first_feature + j
                feature_stats[n_slots]["relevance"] = correlation
                n_slots += 1
    return n_slots


@kernel(**NO_ALLOCATION)
def screen_by_information(
    first_feature: int,
    columns: np.ndarray,
    max_levels: int,
    slot_columns: np.ndarray,
    feature_stats: np.ndarray,
    n_slots: int,
    target: np.ndarray,
    n_classes: int,
    class_entropy: float,
    critical_g2: np.ndarray,
    xlogx: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, int]:
    """Append the relevant columns; return the new `n_slots` and the index of the first continuous column, or -1."""
    n_rows = len(target)
    for j in range(len(columns)):
        n_levels, entropy = encode_levels(columns[j], slot_columns[n_slots], max_levels, xlogx)
        if not n_levels:
            return n_slots, j
        joint_entropy = compute_joint_entropy(
            slot_columns[n_slots], target, n_classes, xlogx, counts[: n_levels * n_classes]
        )
        relevance = compute_symmetric_uncertainty(entropy, class_entropy, joint_entropy)
        is_relevant = round_association(relevance) > 0
        if is_relevant and len(critical_g2):  # With test="su", `critical_g2` is empty and any information suffices.
            degrees_of_freedom = (n_levels - 1) * (n_classes - 1)
            g2 = 2 * n_rows * (entropy + class_entropy - joint_entropy)
            is_relevant = degrees_of_freedom < len(critical_g2) and g2 > critical_g2[degrees_of_freedom]
        if is_relevant:
            feature_stats[n_slots]["feature"] = first_feature + j
            feature_stats[n_slots]["relevance"] = relevance
            feature_stats[n_slots]["n_levels"] = n_levels
            feature_stats[n_slots]["entropy"] = entropy
            n_slots += 1
    return n_slots, -1
