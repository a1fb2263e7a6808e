"""Metrics of the selected columns themselves."""

from collections.abc import Sequence

import numpy as np


def stability(selections: Sequence[Sequence[int] | np.ndarray], n_columns: int) -> float:
    """Compute the selection stability of Nogueira, Sechidis and Brown (JMLR 18, 2018).

    Parameters
    ----------
    selections : sequence of array-like of int
        Selected column indices, one array per fold.
    n_columns : int
        Total number of columns.

    Returns
    -------
    float
        1 for identical selections, and near 0 for random ones. NaN for a single selection, or if every selection is
        empty or every selection is complete.
    """
    n_selections = len(selections)
    frequencies = np.bincount(np.concatenate(selections).astype(np.int64), minlength=n_columns) / n_selections
    mean_frequency = frequencies.mean()
    if n_selections < 2 or mean_frequency in (0, 1):
        return np.nan
    variance = n_selections / (n_selections - 1) * (frequencies * (1 - frequencies)).mean()
    return float(1 - variance / (mean_frequency * (1 - mean_frequency)))


def compute_recovery(selected: np.ndarray, planted: np.ndarray) -> dict[str, float]:
    """A signal is recovered if any copy is selected. Further copies count against precision, as noise does."""
    n_recovered, n_signals = (len(set(signals[signals >= 0].tolist())) for signals in (planted[selected], planted))
    return {
        "recovery_precision": n_recovered / max(len(selected), 1),
        "recovery_recall": n_recovered / max(n_signals, 1),
    }
