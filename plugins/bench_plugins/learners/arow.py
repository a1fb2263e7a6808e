"""AROW, with absent features as 0. The classes share one covariance matrix."""

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.jit_options import REORDER_SUMS
from bench_plugins.learners.base import PREDICT_ONLY, encode_binary_target, pad_array, store_score
from bench_plugins.learners.scaled import MAX_QUADRATIC_FEATURES, MAX_Z_SCORE, ScaledLearner
from bench_plugins.learners.scaler import standardize_online
from bench_plugins.parameters import validate_float

# The parts in use: the columns of `weights`, the order of `merged`, and the rows of `pending`.
SIZES = np.dtype([("width", np.int64), ("merged_width", np.int64), ("n_pending", np.int64)], align=True)


class AROWState:
    """Weights and covariance. Index 0 is the intercept, and j + 1 is feature j; ids beyond the capacity are ignored.

    The covariance is I - merged - pending' pending. A rank-one update stays in `pending` while that is cheaper than
    widening `merged`, so with fewer rows than features a row takes O(rows x features) time. Neither matrix has more
    than `max_rank` rows: on a wider stream the covariance is frozen once `pending` is full.
    """

    def __init__(self, n_classes: int, r: float, max_rank: int) -> None:
        self.r, self.max_rank = r, max_rank
        self.weights = np.zeros((1 if n_classes == 2 else n_classes, 0))
        self.merged, self.pending = np.zeros((0, 0)), np.zeros((0, 0))
        self.sizes = np.zeros(1, SIZES)
        self.sizes["width"] = 1

    def resize(self, capacity: int) -> None:
        max_width, merged_width = capacity + 1, self.sizes["merged_width"].item()
        rank = min(max_width, self.max_rank)
        self.weights = pad_array(self.weights, (len(self.weights), max_width))
        # Only the part in use is copied: zero pages that are never written take no memory.
        self.merged = pad_array(self.merged[:merged_width, :merged_width], (rank, rank))
        self.pending = pad_array(self.pending[: self.sizes["n_pending"].item()], (rank, max_width))

    def process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        _run_arow(self.weights, self.merged, self.pending, self.sizes, self.r, indptr, features, values, labels, scores)


class AROW(ScaledLearner):
    """Adaptive regularisation of weight vectors (Crammer et al., 2013), on clipped z-scores.

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    r : float, default=10.0
        Regularisation; a larger value gives smaller updates.
    """

    has_quadratic_memory = True

    def __init__(self, context: LearnerContext, r: float = 10.0) -> None:
        super().__init__(context)
        self.state = AROWState(self.n_classes, validate_float("r", r), 2 * MAX_QUADRATIC_FEATURES)

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        self.state.resize(capacity)

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        z_scores = standardize_online(self.moments, indptr, features, values, labels).clip(-MAX_Z_SCORE, MAX_Z_SCORE)
        self.state.process_block(indptr, features, z_scores, labels, scores)


@kernel(fastmath=REORDER_SUMS)
def _run_arow(
    weights: np.ndarray,
    merged: np.ndarray,
    pending: np.ndarray,
    size_array: np.ndarray,
    r: float,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    sizes = size_array[0]
    n_models, max_width = weights.shape
    row, direction, signed_losses = np.empty(max_width), np.empty(max_width), np.empty(n_models)
    for t in range(len(labels)):
        start, end, label = indptr[t], indptr[t + 1], labels[t]
        while end > start and features[end - 1] + 1 >= max_width:
            end -= 1
        width = max(sizes.width, features[end - 1] + 2 if end > start else 0)
        if label != PREDICT_ONLY:
            sizes.width = width
        for j in range(width):
            row[j] = j == 0
        for i in range(np.uint64(start), np.uint64(end)):
            row[np.uint64(features[i] + 1)] = values[i]
        is_margin_violated = False
        for model in range(n_models):
            score = 0.0
            for j in range(width):
                score += weights[model, j] * row[j]
            store_score(scores, t, model, n_models, score)
            target = encode_binary_target(label, model, n_models)
            signed_losses[model] = target * max(0.0, 1.0 - target * score)
            is_margin_violated |= signed_losses[model] != 0.0
        if label < 0 or not is_margin_violated:
            continue

        # direction = covariance @ row
        merged_width, n_pending = sizes.merged_width, sizes.n_pending
        for j in range(width):
            direction[j] = row[j]
        for i in range(merged_width):
            value = row[i]
            if value != 0.0:
                for j in range(merged_width):
                    direction[j] -= value * merged[i, j]
        for i in range(n_pending):
            projection = 0.0
            for j in range(width):
                projection += pending[i, j] * row[j]
            for j in range(width):
                direction[j] -= projection * pending[i, j]
        variance = 0.0
        for j in range(width):
            variance += row[j] * direction[j]
        rate = 1.0 / (max(variance, 0.0) + r)
        for model in range(n_models):
            step = rate * signed_losses[model]
            for j in range(width):
                weights[model, j] += step * direction[j]
        if n_pending == len(pending):
            continue
        sqrt_rate = np.sqrt(rate)
        for j in range(width):
            pending[n_pending, j] = sqrt_rate * direction[j]
        sizes.n_pending = n_pending = n_pending + 1

        if n_pending >= width - merged_width and width <= len(merged):
            for i in range(width):
                for update in range(n_pending):
                    value = pending[update, i]
                    for j in range(width):
                        merged[i, j] += value * pending[update, j]
            sizes.merged_width, sizes.n_pending = width, 0
