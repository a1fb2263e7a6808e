"""Find the input column behind each output column of a fitted transformer."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline

from bench_core.plugin_api.errors import InputError

N_RANDOM_PROBE_ROWS = 32
RELATIVE_TOLERANCE = 1e-9


def find_selected_columns(estimator: Any, X: np.ndarray) -> np.ndarray:
    """Return the ascending indices of the columns of `X`, its training data, that `estimator` selects."""
    steps = list(_iter_steps(estimator))
    if steps and all(map(_is_scaler, steps)):
        raise _build_not_selector_error(steps[0], "it transforms every column and drops none")
    columns = np.arange(X.shape[1])
    for index, step in enumerate(steps):
        if hasattr(step, "get_support"):
            columns = columns[step.get_support()]
        elif not _is_scaler(step):
            columns = columns[_trace_columns(step, X)]
        if index + 1 < len(steps):
            X = step.transform(X)
    return np.unique(columns)


def _iter_steps(estimator: Any) -> Iterator[Any]:
    if hasattr(estimator, "get_support"):
        yield estimator
    elif isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            if step not in (None, "passthrough"):
                yield from _iter_steps(step)
    elif hasattr(estimator, "best_estimator_"):
        yield from _iter_steps(estimator.best_estimator_)
    else:
        yield estimator


def _is_scaler(step: Any) -> bool:
    """Only scikit-learn's own classes are trusted: a third-party selector may inherit the mixin by mistake."""
    return isinstance(step, OneToOneFeatureMixin) and type(step).__module__.startswith("sklearn.")


def _trace_columns(step: Any, X: Any) -> np.ndarray:
    """Transform a probe in which each column alternates between two values in a unique pattern.

    An output that depends on one input has that input's pattern, however it is scaled. Comparing training values
    instead would confuse duplicate columns.
    """
    matrix = _convert_to_array(X)
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    patterns = _build_patterns(matrix.shape[1])
    probe = np.where(patterns, np.where(high > low, high, low + np.abs(low) + 1), low)
    output = _convert_to_array(step.transform(type(X)(probe, columns=X.columns) if hasattr(X, "iloc") else probe))
    output = output.reshape(len(probe), output.size // len(probe))
    tolerance = RELATIVE_TOLERANCE * np.abs(output[1] - output[0])
    is_low, is_high = np.abs(output - output[0]) <= tolerance, np.abs(output - output[1]) <= tolerance
    columns_by_pattern = {pattern.tobytes(): column for column, pattern in enumerate(patterns.T)}
    sources = np.array([columns_by_pattern.get(pattern.tobytes(), -1) for pattern in is_high.T], dtype=np.int64)
    sources[~(is_low ^ is_high).all(axis=0)] = -1
    if len(sources) == matrix.shape[1]:
        # A step that keeps every column, such as a discretizer, may map a constant one to a constant.
        indices, is_constant = np.arange(len(sources)), is_low.all(axis=0)
        if (sources == indices)[~is_constant].all() and not is_constant.all():
            return indices
    if (sources < 0).any():
        raise _build_not_selector_error(step, f"its output column {sources.argmin()} is not one of its input columns")
    return sources


def _build_patterns(n_columns: int) -> np.ndarray:
    """Return Boolean rows: all false, all true, the bits of each column index, and random rows."""
    index_bits = (np.arange(n_columns) >> np.arange(n_columns.bit_length())[:, None]) & 1
    random_bits = np.random.default_rng(0).integers(2, size=(N_RANDOM_PROBE_ROWS, n_columns))
    return np.vstack([np.zeros(n_columns), np.ones(n_columns), index_bits, random_bits]).astype(bool)


def _convert_to_array(table: Any) -> np.ndarray:
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table, dtype=np.float64)


def _build_not_selector_error(step: Any, reason: str) -> InputError:
    return InputError(f"sklearn_selector requires a feature selector, but {type(step).__name__} is not one: {reason}")
