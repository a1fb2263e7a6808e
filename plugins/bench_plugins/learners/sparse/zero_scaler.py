"""Standardises a stream that omits its zeros, in time proportional to the stored entries.

A frequent feature is standardised with its zeros, which are inserted into the rows. A rare feature's mean is nearly 0,
so it is not centred and its zeros stay omitted.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bench_core import kernel
from bench_plugins.learners.base import PREDICT_ONLY, pad_array
from bench_plugins.learners.scaler import VALUE_SCALE, update_moments
from bench_plugins.learners.warmup import Block

# One record per feature. `count`, `mean` and `std` describe its stored values.
FEATURE_STATE = np.dtype([(name, float) for name in ("count", "mean", "std", "first_row", "last_row")], align=True)
SCALER_STATE = np.dtype([("n_rows", np.int64), ("n_frequent", np.int64)], align=True)
# A feature is frequent if this fraction of the rows store it, counted from LOOKBACK_ROWS before its first entry.
MIN_FREQUENCY = 1 / 32
LOOKBACK_ROWS = 64
# A rare feature is scaled as if its frequency were MIN_FREQUENCY, or the rarest would dominate their rows.
RARE_SCALE = MIN_FREQUENCY**-0.5
# A feature has vanished, and receives no zeros, once this many entries were expected since its last one.
MAX_MISSED_ENTRIES = 4.0


class ZeroScaler:
    """The first `n_frequent` elements of `frequent_ids` are the features that were frequent in the latest row."""

    def __init__(self) -> None:
        self.feature_states, self.frequent_ids = np.zeros(0, FEATURE_STATE), np.zeros(0, np.int64)
        self.state = np.zeros(1, SCALER_STATE)

    def resize(self, capacity: int) -> None:
        self.feature_states = pad_array(self.feature_states, (capacity,))
        self.frequent_ids = pad_array(self.frequent_ids, (capacity,))

    def standardize_block(self, block: Block) -> Iterator[Block]:
        """Yield consecutive parts of `block`, standardised. PREDICT_ONLY updates no state."""
        indptr, features, values, labels, scores = block
        while len(labels):
            new_indptr, ids, z_scores = _standardize_rows(
                self.feature_states, self.frequent_ids, self.state, indptr, features, values, labels[0] != PREDICT_ONLY
            )
            n_rows = len(new_indptr) - 1
            yield new_indptr, ids, z_scores, labels[:n_rows], scores[:n_rows]
            indptr, labels, scores = indptr[n_rows:], labels[n_rows:], scores[n_rows:]


@kernel
def _standardize_rows(
    feature_states: np.ndarray,
    frequent_ids: np.ndarray,
    state_array: np.ndarray,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    should_update: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return (indptr, ids, z-scores) for as many rows as fit the output buffers, which is at least one."""
    state = state_array[0]
    max_entries = 2 * len(values) + state.n_frequent
    new_indptr, ids = np.empty(len(indptr), np.int64), np.empty(max_entries, np.int64)
    z_scores, next_frequent_ids = np.empty(max_entries), np.empty(max_entries, np.int64)
    new_indptr[0] = t = n_written = 0
    while t + 1 < len(indptr) and n_written + state.n_frequent + indptr[t + 1] - indptr[t] <= max_entries:
        entry, end, frequent_index, n_frequent = indptr[t], indptr[t + 1], 0, 0
        # Merge the row's ids with the frequent ids.
        while entry < end or frequent_index < state.n_frequent:
            frequent_id = frequent_ids[frequent_index] if frequent_index < state.n_frequent else len(feature_states)
            is_stored = entry < end and features[entry] <= frequent_id
            feature, value = (features[entry], values[entry]) if is_stored else (frequent_id, 0.0)
            entry += is_stored
            frequent_index += feature == frequent_id
            z_score, is_frequent = _standardize_value(
                feature_states[feature], state.n_rows, value, is_stored, should_update
            )
            if is_stored or is_frequent:
                ids[n_written], z_scores[n_written] = feature, z_score
                n_written += 1
            if is_frequent:
                next_frequent_ids[n_frequent] = feature
                n_frequent += 1
        t += 1
        new_indptr[t] = n_written
        if should_update:
            for i in range(n_frequent):
                frequent_ids[i] = next_frequent_ids[i]
            state.n_rows, state.n_frequent = state.n_rows + 1, n_frequent
    return new_indptr[: t + 1], ids[:n_written], z_scores[:n_written]


@kernel(_nrt=False, forceinline=True)
def _standardize_value(state: Any, row: int, value: float, is_stored: bool, should_update: bool) -> tuple[float, bool]:
    """Return the z-score of `value` under a FEATURE_STATE record, and whether the feature is frequent."""
    count, mean, std, last_row = state.count, state.mean, state.std, state.last_row
    first_row = state.first_row if count else float(row)
    if is_stored:
        mean, std, _ = update_moments(count, mean, std, value)
        count, last_row = count + 1.0, float(row)
        if should_update:
            state.count, state.mean, state.std, state.first_row, state.last_row = count, mean, std, first_row, last_row
    n_rows = row - first_row + 1.0
    frequency = count / n_rows
    is_rare = count < MIN_FREQUENCY * (n_rows + min(first_row, LOOKBACK_ROWS))
    if is_rare or (row - last_row) * frequency > MAX_MISSED_ENTRIES:
        root_mean_square = np.hypot(mean, std)
        return RARE_SCALE * (VALUE_SCALE * value / root_mean_square) if root_mean_square else 0.0, False
    std_with_zeros = np.sqrt(frequency) * np.hypot(std, np.sqrt(1.0 - frequency) * mean)
    return (VALUE_SCALE * value - frequency * mean) / std_with_zeros if std_with_zeros else 0.0, True
