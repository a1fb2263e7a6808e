"""The `class_coding` parameter, and the F test of an analysis of covariance that class_coding="nominal" selects.

For a column f and a conditioning set Z, T is the residual sum of squares of f regressed on Z and a constant, and W is
the same with the class indicators added. Wilks' lambda, W / T, is one minus the squared partial correlation ratio.
Under independence it is Beta((n_rows - n_classes - |Z|) / 2, (n_classes - 1) / 2).
"""

import math

import numpy as np
from scipy.special import betaincinv

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION
from bench_plugins.parameters import validate_choice
from bench_plugins.selectors.class_stats import ClassPartition, partition_rows, sum_class

# The critical lambda of a test without residual degrees of freedom. Every lambda exceeds it, which means independence.
UNTESTABLE_LAMBDA = -1.0
_MAX_FRACTION_TERMS = 10_000
_FRACTION_TOLERANCE = 1e-15


def resolve_class_coding(class_coding: str, y: np.ndarray) -> ClassPartition | None:
    """Return the partition of `y` if the nominal rule applies, or None for the authors' rule.

    The authors' rule applies with class_coding="ordinal", and whenever `y` has fewer than three distinct classes.
    """
    if validate_choice("class_coding", class_coding, ("nominal", "ordinal")) == "ordinal":
        return None
    lowest_code, highest_code = y.min(), y.max()
    return partition_rows(y) if ((y != lowest_code) & (y != highest_code)).any() else None


def compute_critical_lambda(partition: ClassPartition, alpha: float, conditioning_size: int = 0) -> float:
    """Return the largest Wilks' lambda that is significant at `alpha`, or UNTESTABLE_LAMBDA."""
    n_classes = len(partition.class_sizes)
    degrees_of_freedom = len(partition.row_order) - n_classes - conditioning_size
    if degrees_of_freedom < 1:
        return UNTESTABLE_LAMBDA
    return float(betaincinv(degrees_of_freedom / 2, (n_classes - 1) / 2, alpha))


def compute_critical_ratio(partition: ClassPartition, alpha: float) -> float:
    """Return the smallest correlation ratio that is significant at `alpha`. It exceeds 1 if none can be tested."""
    return math.sqrt(1 - compute_critical_lambda(partition, alpha))


@kernel(**KERNEL_ONLY)
def subtract_class_means(column: np.ndarray, partition: ClassPartition, within_column: np.ndarray) -> None:
    """Write the residuals of `column`, regressed on the class indicators, to `within_column`."""
    class_start = 0
    for class_size in partition.class_sizes:
        class_mean = sum_class(column, partition.row_order, class_start, class_size) / class_size
        for i in range(np.uint64(class_start), np.uint64(class_start + class_size)):
            row = partition.row_order[i]
            within_column[row] = column[row] - class_mean
        class_start += class_size


@kernel(**NO_ALLOCATION)
def compute_lambda_p_value(wilks_lambda: float, residual_degrees: int, class_degrees: int) -> float:
    """Return `betainc(residual_degrees / 2, class_degrees / 2, wilks_lambda)`; a cached kernel cannot call SciPy."""
    if wilks_lambda <= 0:
        return 0.0
    if wilks_lambda >= 1:
        return 1.0
    a, b = residual_degrees / 2, class_degrees / 2
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    prefactor = math.exp(a * math.log(wilks_lambda) + b * math.log1p(-wilks_lambda) - log_beta)
    if wilks_lambda < (a + 1) / (a + b + 2):
        return prefactor / (a * _evaluate_beta_fraction(a, b, wilks_lambda))
    return 1 - prefactor / (b * _evaluate_beta_fraction(b, a, 1 - wilks_lambda))


@kernel(**KERNEL_ONLY)
def _evaluate_beta_fraction(a: float, b: float, x: float) -> float:
    """Evaluate the continued fraction 1 + d1 / (1 + d2 / ...) of the incomplete beta function by Lentz's method."""
    value, numerator_ratio, denominator_ratio = 1.0, 1.0, 0.0
    for index in range(1, _MAX_FRACTION_TERMS):
        m = index // 2
        term = (-(a + m) * (a + b + m) if index % 2 else m * (b - m)) * x / ((a + index - 1) * (a + index))
        numerator_ratio = 1 + term / numerator_ratio
        denominator_ratio = 1 / (1 + term * denominator_ratio)
        factor = numerator_ratio * denominator_ratio
        value *= factor
        if index % 2 and abs(factor - 1) < _FRACTION_TOLERANCE:
            break
    return value
