"""Nearest-neighbour votes over a sliding window, in an L1 metric that weights each feature by its relevance."""

from typing import Any

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import REORDER_SUMS
from bench_plugins.learners.base import pad_array

WINDOW_SIZE = 1024  # A power of two, so that a mask gives the slot.
MAX_FEATURES = 4096
N_NEIGHBOURS = 24
# For each of the two members, the ratio of a neighbour's vote to that of the next nearer one.
VOTE_DECAYS = (0.55, 0.9)
PRIOR_VOTES = 0.1
MIN_RELEVANCE = 0.02
ABSENT_DISTANCE_SCALE = 0.8
# A sort key holds a row's distance in its high bits, and its age in the low AGE_BITS.
AGE_BITS = 16
AGE_MASK = (1 << AGE_BITS) - 1

# One record per feature and class.
CLASS_STATS = np.dtype([("count", float), ("total", float)], align=True)
# One record per feature. `class_mean_squares` is the part of the sum of `squares` that the class means explain.
FEATURE_STATS = np.dtype([(name, float) for name in ("count", "total", "squares", "class_mean_squares")], align=True)


class NearestNeighbours:
    """`window[j, slot]` is feature j of a stored row, or NaN if absent. `n_appended` includes overwritten rows."""

    def __init__(self, n_classes: int) -> None:
        self.window, self.window_labels = np.zeros((0, WINDOW_SIZE), np.float32), np.zeros(WINDOW_SIZE, np.int64)
        self.n_appended = 0
        self.class_stats, self.feature_stats = np.zeros((0, n_classes), CLASS_STATS), np.zeros(0, FEATURE_STATS)

    def resize(self, capacity: int) -> None:
        width = min(capacity, MAX_FEATURES)
        if width > len(self.window):
            self.window = pad_array(self.window, (width, WINDOW_SIZE), np.nan)
            self.class_stats = pad_array(self.class_stats, (width, self.class_stats.shape[1]))
            self.feature_stats = pad_array(self.feature_stats, (width,))

    def process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        """Write the log votes under `VOTE_DECAYS[member]` to `scores[member]`, training after each row."""
        self.n_appended = _run_neighbours(
            self.window,
            self.window_labels,
            self.n_appended,
            self.class_stats,
            self.feature_stats,
            indptr,
            features,
            values,
            labels,
            scores,
        )


@kernel(fastmath=REORDER_SUMS)
def _run_neighbours(
    window: np.ndarray,
    window_labels: np.ndarray,
    n_appended: int,
    class_stats: np.ndarray,
    feature_stats: np.ndarray,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Score and store each row, and return the updated `n_appended`."""
    n_classes = class_stats.shape[1]
    distances, nearest_keys = np.empty(WINDOW_SIZE, np.float32), np.empty(N_NEIGHBOURS + 1, np.int64)
    distance_bits, candidate_keys = distances.view(np.int32), np.empty(WINDOW_SIZE, np.int64)
    for t in range(len(labels)):
        start = end = indptr[t]
        while end < indptr[t + 1] and features[end] < len(window):
            end += 1
        label, n_stored = labels[t], np.uint64(min(n_appended, WINDOW_SIZE))
        for slot in range(n_stored):
            distances[slot] = 0.0
        for i in range(start, end):
            j, value = features[i], np.float32(values[i])
            weight = np.float32(_compute_relevance(feature_stats[j]))
            # For a stored row that lacks the feature: approximately the distance to a typical value.
            absent_distance = np.float32(ABSENT_DISTANCE_SCALE * (abs(value) + 0.8 * np.exp(-abs(value))))
            for slot in range(n_stored):
                difference = abs(window[j, slot] - value)
                distances[slot] += weight * (difference if difference == difference else absent_distance)
        n_neighbours = _find_nearest_keys(distance_bits, n_appended, candidate_keys, nearest_keys)
        for member, decay in enumerate(VOTE_DECAYS):
            for k in range(n_classes):
                scores[member, t, k] = PRIOR_VOTES / n_classes
            vote = 1.0 - decay
            for rank in range(n_neighbours):
                age = nearest_keys[rank] & AGE_MASK
                scores[member, t, window_labels[(n_appended - 1 - age) % WINDOW_SIZE]] += vote
                vote *= decay
            for k in range(n_classes):
                scores[member, t, k] = np.log(scores[member, t, k])
        if label < 0:
            continue
        new_slot = n_appended % WINDOW_SIZE
        window_labels[new_slot] = label
        n_appended += 1
        for j in range(len(window)):
            window[j, new_slot] = np.nan
        for i in range(start, end):
            j = features[i]
            window[j, new_slot] = values[i]
            in_class, overall = class_stats[j, label], feature_stats[j]
            count, total = in_class.count, in_class.total
            in_class.count, in_class.total = count + 1.0, total + values[i]
            overall.count += 1.0
            overall.total += values[i]
            overall.squares += values[i] * values[i]
            overall.class_mean_squares += (total + values[i]) ** 2 / (count + 1.0) - total * total / max(count, 1.0)
    return n_appended


@kernel(_nrt=False, forceinline=True)
def _compute_relevance(stats: Any) -> float:
    """Return the smoothed between-class fraction of the variance in a FEATURE_STATS record."""
    mean_correction = stats.total**2 / max(stats.count, 1.0)
    between_squares, total_squares = stats.class_mean_squares - mean_correction, stats.squares - mean_correction
    return (max(between_squares, 0.0) + 1.0) / (total_squares + 5.0) + MIN_RELEVANCE


@kernel(_nrt=False)
def _find_nearest_keys(
    distance_bits: np.ndarray, n_appended: int, candidate_keys: np.ndarray, nearest_keys: np.ndarray
) -> int:
    """Write the smallest keys to `nearest_keys` in ascending order, and return their count. The newer row wins a tie.

    Bisection finds a threshold that few rows meet, and those are ranked by counting: neither has a branch to
    mispredict.
    """
    n_stored = np.uint64(min(n_appended, WINDOW_SIZE))
    low, high = np.int32(np.iinfo(np.int32).max), np.int32(0)
    for slot in range(n_stored):
        low, high = min(low, distance_bits[slot]), max(high, distance_bits[slot])
    n_within_high = np.int32(n_stored)
    while n_within_high > N_NEIGHBOURS + 8 and low < high:
        middle, n_within_middle = np.int32(low + (high - low) // 2), np.int32(0)
        for slot in range(n_stored):
            n_within_middle = np.int32(n_within_middle + (distance_bits[slot] <= middle))
        if n_within_middle < N_NEIGHBOURS:
            low = np.int32(middle + 1)
        else:
            high, n_within_high = middle, n_within_middle
    n_candidates = np.uint64(0)
    for age in range(n_stored):
        distance = distance_bits[np.uint64(n_appended - 1 - np.int64(age)) & np.uint64(WINDOW_SIZE - 1)]
        if distance < high or (distance == high and n_candidates < 2 * N_NEIGHBOURS):
            candidate_keys[n_candidates] = np.int64(distance) << AGE_BITS | np.int64(age)
            n_candidates += np.uint64(1)
    for i in range(n_candidates):
        rank = 0
        for j in range(n_candidates):
            rank += candidate_keys[j] < candidate_keys[i]
        nearest_keys[min(rank, N_NEIGHBOURS)] = candidate_keys[i]
    return min(int(n_candidates), N_NEIGHBOURS)
