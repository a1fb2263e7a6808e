"""OFSC: online feature selection by the consistency of class centres with the labels."""

import math

import numpy as np

from bench_core import SelectorContext, kernel
from bench_plugins.selectors.base import BlockSelector, pad_array
from bench_plugins.selectors.consistency import ConsistencyBuffers, bucket_rows, compute_consistency
from bench_plugins.selectors.unit_range import SCORE_TOLERANCE, scale_to_unit_range


class OFSC(BlockSelector):
    """Select a column if pairing it with each selected column increases that column's consistency.

    A selected column is then removed if its pair is less consistent than the new column by itself.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    """

    def __init__(self, context: SelectorContext) -> None:
        class_sizes = np.bincount(context.y)
        # Small classes come first: they are the fastest to score, and most often decide a comparison.
        self._row_order = np.lexsort((context.y, class_sizes[context.y]))
        self._class_starts = np.cumsum([0, *np.sort(class_sizes[class_sizes > 0])])
        self._n_selected = 0
        # A permutation of the indices into the four arrays below. Its first `_n_selected` entries are in use.
        self._slots = np.empty(0, np.int64)
        self._features = np.empty(0, np.int64)
        self._consistencies = np.empty(0)
        self._columns = np.empty((0, len(self._row_order)))
        self._centres = np.empty((0, len(self._class_starts) - 1))

    def add_block(self, first: int, columns: np.ndarray) -> None:
        varying_indices, scaled_columns = scale_to_unit_range(columns, self._row_order)
        if (min_capacity := self._n_selected + len(varying_indices)) > len(self._slots):
            capacity = min_capacity + self._n_selected
            self._slots = np.append(self._slots, np.arange(len(self._slots), capacity))
            self._features = pad_array(self._features, capacity)
            self._consistencies = pad_array(self._consistencies, capacity)
            self._columns = pad_array(self._columns, capacity)
            self._centres = pad_array(self._centres, capacity)
        self._n_selected = _process_candidates(
            first + varying_indices,
            scaled_columns,
            self._class_starts,
            self._n_selected,
            self._slots,
            self._features,
            self._consistencies,
            self._columns,
            self._centres,
        )

    def selected(self) -> np.ndarray:
        return np.sort(self._features[self._slots[: self._n_selected]])


@kernel
def _process_candidates(
    candidate_features: np.ndarray,
    candidate_columns: np.ndarray,
    class_starts: np.ndarray,
    n_selected: int,
    slots: np.ndarray,
    features: np.ndarray,
    consistencies: np.ndarray,
    columns: np.ndarray,
    centres: np.ndarray,
) -> int:
    """Test each candidate in order, and return the new `n_selected`."""
    n_rows, n_classes = candidate_columns.shape[1], len(class_starts) - 1
    tolerance = SCORE_TOLERANCE * n_classes  # Consistencies are summed over the classes, not averaged.
    buffers = ConsistencyBuffers(
        bucket_starts=np.empty(n_rows + 2, np.uint32),
        bucket_order=np.empty(n_rows, np.uint32),
        candidate_values=np.empty(n_rows),
        selected_values=np.empty(n_rows),
        class_distances=np.empty(n_rows),
        tied_distances=np.empty(n_rows),
    )
    zeros = np.zeros(n_rows)  # As a column and as its centres, this adds nothing to a distance.
    pair_scores = np.empty(len(slots))
    for j in range(len(candidate_features)):
        candidate_slot = slots[n_selected]
        candidate, candidate_centres = columns[candidate_slot], centres[candidate_slot]
        for label in range(n_classes):
            total = 0.0
            for i in range(np.uint64(class_starts[label]), np.uint64(class_starts[label + 1])):
                candidate[i] = candidate_columns[j, i]
                total += candidate_columns[j, i]
            candidate_centres[label] = total / (class_starts[label + 1] - class_starts[label])
        bucket_rows(candidate, buffers)
        univariate_score = math.inf
        for index in range(max(n_selected, 1)):
            if n_selected:
                slot = slots[index]
                threshold = consistencies[slot] + tolerance
                pair_scores[index] = compute_consistency(
                    candidate,
                    candidate_centres,
                    columns[slot],
                    centres[slot],
                    class_starts,
                    buffers,
                    threshold,
                    max(threshold, univariate_score),
                )
                if pair_scores[index] <= threshold:
                    # A column that rejected one candidate is likely to reject the next, so move it to the front.
                    slots[0], slots[index] = slots[index], slots[0]
                    break
            if index == 0:
                univariate_score = compute_consistency(
                    candidate, candidate_centres, zeros, zeros, class_starts, buffers, -1.0, math.inf
                )
        else:
            features[candidate_slot], consistencies[candidate_slot] = candidate_features[j], univariate_score
            pair_scores[n_selected] = univariate_score
            n_slots, n_selected = n_selected + 1, 0
            for index in range(n_slots):
                if pair_scores[index] >= univariate_score - tolerance:
                    slots[n_selected], slots[index] = slots[index], slots[n_selected]
                    n_selected += 1
    return n_selected
