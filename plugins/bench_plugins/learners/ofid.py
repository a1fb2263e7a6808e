"""OFID: passive-aggressive steps on rows whose vanished features are completed from a sketch.

The sketch covers one set of features. A row with a feature outside that set starts a new sketch, a row with exactly
that set is appended, and any other row is completed to that set. So the learner detects the phases itself.
"""

from typing import NamedTuple

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.learners.base import PREDICT_ONLY
from bench_plugins.learners.completion import (
    INVALID_ID,
    apply_map,
    compute_ridge_scale,
    fit_map,
    gather_columns,
    scatter_columns,
)
from bench_plugins.learners.id_sets import compute_run_length, has_same_ids, is_subset, partition_indices
from bench_plugins.learners.pa import PA, PAConfig, process_pa_row
from bench_plugins.learners.scaler import standardize_online
from bench_plugins.learners.sketch import shrink_sketch
from bench_plugins.learners.sparse.detection import Sparsity
from bench_plugins.parameters import validate_float, validate_int

# Shrinking is deferred up to this many buffered values, since the rows of a first phase are never needed.
BUFFER_ENTRIES = 1 << 23
# With fewer features than `sketch_size` the sketch is exact, and shrinking is cheaper than touching new memory pages.
MAX_EXACT_BUFFER_ROWS = 2048


class SketchState(NamedTuple):
    """The sketch, and the completion map that was last fitted on it."""

    sketch_ids: np.ndarray
    buffer: np.ndarray  # `n_buffered` rows of `len(sketch_ids)` values, flattened.
    n_buffered: int
    map_input_ids: np.ndarray
    map_left: np.ndarray
    map_right: np.ndarray


class OFID(PA):
    """Online classification with features inheritably increasing and decreasing (Liu et al., 2022).

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    variant : {0, 1, 2}, default=2
        The step rule: PA, PA-I or PA-II.
    C : float, default=0.01
        Aggressiveness, as in `PA`.
    sketch_size : int, default=40
        Size of the Frequent Directions sketch, at most 5,000.
    rho : float, default=1.0
        Relative ridge penalty of the completion; 0 gives the paper's least squares.
    scale, intercept : bool, default=True
        As in `PA`.
    """

    def __init__(
        self,
        context: LearnerContext,
        variant: int = 2,
        C: float = 0.01,
        sketch_size: int = 40,
        rho: float = 1.0,
        scale: bool = True,
        intercept: bool = True,
    ) -> None:
        super().__init__(context, variant, C, scale, intercept)
        self.sketch_size = validate_int("sketch_size", sketch_size, 1, 5_000)
        self.rho = validate_float("rho", rho, allow_zero=True, maximum=1e12)
        self.state = SketchState(
            sketch_ids=np.empty(0, np.int64),
            buffer=np.empty(BUFFER_ENTRIES),
            n_buffered=0,
            map_input_ids=np.array([INVALID_ID]),
            map_left=np.empty((0, 0)),
            map_right=np.empty((0, 0)),
        )

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        if self.sparsity is Sparsity.ZEROS:  # Omitted zeros need no completion.
            super()._process_block(indptr, features, values, labels, scores)
            return
        state = self.state  # Passed by field: a named tuple argument costs about 0.5 µs a call.
        self.state = _run_ofid(
            self.weights,
            self.moments,
            self.max_step,
            self.damping,
            self.bias_input,
            self.sketch_size,
            self.rho,
            state.sketch_ids,
            state.buffer,
            state.n_buffered,
            state.map_input_ids,
            state.map_left,
            state.map_right,
            indptr,
            features,
            values,
            labels,
            scores,
        )


@kernel
def _run_ofid(
    weights: np.ndarray,
    moments: np.ndarray,
    max_step: float,
    damping: float,
    bias_input: float,
    sketch_size: int,
    rho: float,
    sketch_ids: np.ndarray,
    buffer: np.ndarray,
    n_buffered: int,
    map_input_ids: np.ndarray,
    map_left: np.ndarray,
    map_right: np.ndarray,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> SketchState:
    """Score and train on each run of rows that have the same features, and return the updated state."""
    z_scores = standardize_online(moments, indptr, features, values, labels)
    config = PAConfig(max_step, damping, bias_input)
    t, invalid_ids = 0, np.full(1, INVALID_ID)
    while t < len(labels):
        ids, width = features[indptr[t] : indptr[t + 1]], len(sketch_ids)
        n_rows = compute_run_length(indptr, features, t)
        rows = z_scores[indptr[t] : indptr[t + n_rows]].reshape(n_rows, len(ids))
        is_covered = is_subset(ids, sketch_ids)
        if is_covered and len(ids) < width:
            present_indices, absent_indices = partition_indices(sketch_ids, ids)
            if not has_same_ids(ids, 0, len(ids), map_input_ids):
                n_buffered = shrink_sketch(buffer[: n_buffered * width].reshape(n_buffered, width), sketch_size)
                sketch = buffer[: n_buffered * width].reshape(n_buffered, width)
                inputs, targets = gather_columns(sketch, present_indices), gather_columns(sketch, absent_indices)
                map_left, map_right = fit_map(inputs, targets, rho * compute_ridge_scale(sketch))
                map_input_ids = ids.copy()
            completed_rows = np.empty((n_rows, width))
            scatter_columns(rows, completed_rows, present_indices)
            scatter_columns(apply_map(map_left, map_right, rows), completed_rows, absent_indices)
            _process_pa_rows(weights, config, sketch_ids, completed_rows, labels, scores, t)
        else:
            _process_pa_rows(weights, config, ids, rows, labels, scores, t)
            if labels[t] != PREDICT_ONLY:
                if not is_covered:
                    sketch_ids, n_buffered, width = ids.copy(), 0, len(ids)
                is_full = (n_buffered + n_rows) * width > len(buffer)
                if is_full or (width < sketch_size and n_buffered >= MAX_EXACT_BUFFER_ROWS):
                    n_buffered = shrink_sketch(buffer[: n_buffered * width].reshape(n_buffered, width), sketch_size)
                    buffer = _grow_buffer(buffer, n_buffered * width, (2 * sketch_size + n_rows) * width)
                for i in range(np.uint64(n_rows * width)):
                    buffer[np.uint64(n_buffered * width) + i] = z_scores[np.uint64(indptr[t]) + i]
                n_buffered += n_rows
                map_input_ids = invalid_ids
        t += n_rows
    return SketchState(sketch_ids, buffer, n_buffered, map_input_ids, map_left, map_right)


@kernel(_nrt=False)
def _process_pa_rows(
    weights: np.ndarray,
    config: PAConfig,
    ids: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
    first_row: int,
) -> None:
    for t in range(first_row, first_row + len(rows)):
        process_pa_row(weights, config, ids, rows[t - first_row], 0, len(ids), labels[t], scores, t)


@kernel
def _grow_buffer(buffer: np.ndarray, n_used: int, min_length: int) -> np.ndarray:
    """Return `buffer`, or a copy of its first `n_used` values in a new array if it is shorter than `min_length`."""
    if min_length <= len(buffer):
        return buffer
    new_buffer = np.empty(min_length)
    for i in range(n_used):
        new_buffer[i] = buffer[i]
    return new_buffer
