"""OFSC's consistency of a pair of columns, whose values are in [0, 1] and whose rows are grouped by class.

The inclusion of a class of n rows is the fraction of its rows among the n rows nearest to its centre, and consistency
is the mean inclusion. This module computes the sum instead, which is the mean times the number of classes.
All distances are squared. `x` is a coordinate in the candidate column and `y` one in the selected column.
"""

import math
from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY

# Rows within this tolerance of the n-th smallest distance share the remaining ranks equally.
TIE_TOLERANCE = 1e-12


class ConsistencyBuffers(NamedTuple):
    """Buffers with an entry per row; `bucket_starts` has two more."""

    bucket_starts: np.ndarray  # The start index of each bucket in `bucket_order`.
    bucket_order: np.ndarray  # The rows, approximately sorted by the candidate column.
    candidate_values: np.ndarray  # The candidate column in `bucket_order`.
    selected_values: np.ndarray  # The selected column in `bucket_order`.
    class_distances: np.ndarray  # Distances to the centre of the class's undecided rows.
    tied_distances: np.ndarray  # Distances within TIE_TOLERANCE of the pivot.


@kernel(**KERNEL_ONLY)
def bucket_rows(candidate: np.ndarray, buffers: ConsistencyBuffers) -> None:
    """Counting-sort the rows by `candidate`, so that the rows near a centre form one range of `bucket_order`."""
    n_rows, bucket_starts = len(candidate), buffers.bucket_starts
    for bucket in range(len(bucket_starts)):
        bucket_starts[bucket] = 0
    for i in range(n_rows):
        bucket_starts[np.uint64(np.int64(candidate[i] * (n_rows - 1)) + 2)] += 1
    total = 0
    for bucket in range(len(bucket_starts)):
        total += bucket_starts[bucket]
        bucket_starts[bucket] = total
    for i in range(n_rows):
        next_bucket = np.uint64(np.int64(candidate[i] * (n_rows - 1)) + 1)
        index = bucket_starts[next_bucket]
        buffers.bucket_order[index] = i
        buffers.candidate_values[index] = candidate[i]
        bucket_starts[next_bucket] += 1


@kernel(**KERNEL_ONLY)
def compute_consistency(
    candidate: np.ndarray,
    candidate_centres: np.ndarray,
    selected: np.ndarray,
    selected_centres: np.ndarray,
    class_starts: np.ndarray,
    buffers: ConsistencyBuffers,
    lower_bound: float,
    upper_bound: float,
) -> float:
    """Return the summed inclusion, or a partial sum once it exceeds `upper_bound` or cannot exceed `lower_bound`."""
    n_rows, n_classes = len(candidate), len(class_starts) - 1
    bucket_starts, class_distances = buffers.bucket_starts, buffers.class_distances
    candidate_values, selected_values = buffers.candidate_values, buffers.selected_values
    for i in range(n_rows):
        selected_values[i] = selected[buffers.bucket_order[i]]
    total = 0.0
    for label in range(n_classes):
        class_start, class_size = np.uint64(class_starts[label]), class_starts[label + 1] - class_starts[label]
        x, y = candidate_centres[label], selected_centres[label]
        pivot = math.inf
        for i in range(np.uint64(class_size)):
            class_distances[i] = (candidate[class_start + i] - x) ** 2 + (selected[class_start + i] - y) ** 2
            pivot = min(pivot, class_distances[i])
        n_undecided, n_included = class_size, 0.0
        if class_size > 8:
            pivot = class_distances[0]
        # Only the rows of this class contribute. Each step takes one of them as the pivot, counts the nearer rows
        # of all classes, and decides every row of this class on one side of the pivot.
        while n_undecided:
            radius = math.sqrt(pivot + 3 * TIE_TOLERANCE)
            start = np.uint64(bucket_starts[np.uint64(np.int64(max(x - radius, 0.0) * (n_rows - 1)))])
            stop = np.uint64(bucket_starts[np.uint64(np.int64(min(x + radius, 1.0) * (n_rows - 1)) + 1)])
            n_nearer, n_within = _count_rows(candidate_values, selected_values, start, stop, x, y, pivot, TIE_TOLERANCE)
            n_remaining = np.uint64(0)
            if n_nearer >= class_size:
                for i in range(np.uint64(n_undecided)):
                    distance = class_distances[i]
                    class_distances[n_remaining] = distance
                    n_remaining += np.uint64(distance < pivot)
            elif n_within <= class_size and (n_within < class_size or n_nearer + 1 == class_size):
                for i in range(np.uint64(n_undecided)):
                    distance = class_distances[i]
                    class_distances[n_remaining] = distance
                    n_remaining += np.uint64(distance > pivot)
                n_included += n_undecided - np.int64(n_remaining)
                if n_within == class_size:
                    break
            else:  # The slow path: several rows tie at the boundary of the neighbourhood.
                boundary = pivot
                exact_counts = _count_rows(candidate_values, selected_values, start, stop, x, y, pivot, 0.0)
                if exact_counts != (n_nearer, n_within):
                    n_tied = np.uint64(0)
                    for i in range(start, stop):
                        distance = (candidate_values[i] - x) ** 2 + (selected_values[i] - y) ** 2
                        buffers.tied_distances[n_tied] = distance
                        n_tied += np.uint64(abs(distance - pivot) <= TIE_TOLERANCE)
                    boundary = _find_order_statistic(buffers.tied_distances[:n_tied], class_size - n_nearer - 1)
                    n_nearer, n_within = _count_rows(
                        candidate_values, selected_values, start, stop, x, y, boundary, TIE_TOLERANCE
                    )
                class_stop = class_start + np.uint64(class_size)
                n_class_nearer, n_class_within = _count_rows(
                    candidate, selected, class_start, class_stop, x, y, boundary, TIE_TOLERANCE
                )
                n_class_tied = n_class_within - n_class_nearer
                n_included = n_class_nearer + n_class_tied * (class_size - n_nearer) / (n_within - n_nearer)
                break
            n_undecided = np.int64(n_remaining)
            pivot = class_distances[0]
        total += n_included / class_size
        if total > upper_bound or total + (n_classes - 1 - label) <= lower_bound:
            break
    return total


@kernel(forceinline=True, **KERNEL_ONLY)
def _count_rows(
    x_values: np.ndarray,
    y_values: np.ndarray,
    start: np.uint64,
    stop: np.uint64,
    x: float,
    y: float,
    boundary: float,
    tolerance: float,
) -> tuple[int, int]:
    """Count the rows in [start, stop) that are nearer to (x, y) than `boundary`, and those nearer or tied with it."""
    n_nearer = n_within = 0
    for i in range(start, stop):
        distance = (x_values[i] - x) ** 2 + (y_values[i] - y) ** 2
        n_nearer += distance < boundary - tolerance
        n_within += distance <= boundary + tolerance
    return n_nearer, n_within


@kernel(**KERNEL_ONLY)
def _find_order_statistic(values: np.ndarray, rank: int) -> float:
    """Return `sorted(values)[rank]` by in-place quickselect. `np.sort` allocates, which KERNEL_ONLY does not allow."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[rank], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        if right < rank:
            low = left
        if rank < left:
            high = right
    return values[rank]
