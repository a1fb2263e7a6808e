"""Bucket search for the boundary of a large neighbourhood.

A key is the bit pattern of a squared distance as an int64. Non-negative floats sort in the same order as their keys.
"""

import math
from typing import NamedTuple

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY
from bench_plugins.selectors.neighbourhood.rules import can_extend

INFINITY_KEY = 0x7FF0000000000000
# The size of a batch of keys, as a multiple of the current number of neighbours.
BATCH_FACTOR = 4


class BucketBuffers(NamedTuple):
    """Buffers for the counting sort of one batch of keys, each of length n_rows + 2."""

    batch_keys: np.ndarray
    bucketed_keys: np.ndarray  # `batch_keys` in bucket order.
    bucket_ends: np.ndarray  # The end index of each bucket in `bucketed_keys`.


@kernel(forceinline=True, **KERNEL_ONLY)
def decode_distance(key: int) -> float:
    return math.sqrt(np.int64(key).view(np.float64))


@kernel(**KERNEL_ONLY)
def find_boundary(
    keys: np.ndarray,
    max_key: int,
    rule: int,
    gap_threshold: float,
    n_neighbours: int,
    radius: float,
    buffers: BucketBuffers,
) -> tuple[int, int, float]:
    """Extend a neighbourhood; return its final `n_neighbours`, the largest key added, and the gap that ends it."""
    boundary_key = upper_key = -1
    bucketed_keys = buffers.bucketed_keys
    while upper_key < max_key:
        lower_key = upper_key
        upper_key = _find_batch_limit(keys, lower_key, max_key, radius, BATCH_FACTOR * n_neighbours)
        n_buckets, index = _fill_buckets(keys, lower_key, upper_key, buffers), 0
        for bucket in range(n_buckets):
            bucket_end = buffers.bucket_ends[bucket]
            if bucket_end == index:
                continue
            bucket_max = bucketed_keys[index]
            for i in range(index + 1, bucket_end):
                bucket_max = max(bucket_max, bucketed_keys[i])
            # A bucket that is too near to contain the boundary is added whole. Only the others are sorted.
            bucket_size = bucket_end - index
            if can_extend(rule, gap_threshold, n_neighbours + bucket_size - 1, radius, decode_distance(bucket_max)):
                n_neighbours += bucket_size
                radius, boundary_key, index = decode_distance(bucket_max), bucket_max, bucket_end
                continue
            _sort_range(bucketed_keys, index, bucket_end)
            while index < bucket_end:
                next_distance = decode_distance(bucketed_keys[index])
                if not can_extend(rule, gap_threshold, n_neighbours, radius, next_distance):
                    return n_neighbours, boundary_key, next_distance - radius
                radius, boundary_key = next_distance, bucketed_keys[index]
                n_neighbours += 1
                index += 1
    return n_neighbours, boundary_key, np.inf


@kernel(**KERNEL_ONLY)
def _find_batch_limit(keys: np.ndarray, lower_key: int, max_key: int, radius: float, batch_size: int) -> int:
    """Bisect for a limit such that (lower_key, limit] holds at least `batch_size` keys, and not many more."""
    low, high = max(lower_key, np.float64(radius * radius).view(np.int64)), max_key
    for _ in range(8 if 3 * batch_size < len(keys) else 0):
        middle, count = low + (high - low) // 2, 0
        for j in range(len(keys)):
            count += (keys[j] > lower_key) & (keys[j] <= middle)
        low, high = (middle, high) if count < batch_size else (low, middle)
        if batch_size <= count <= 2 * batch_size:
            break
    return high


@kernel(**KERNEL_ONLY)
def _fill_buckets(keys: np.ndarray, lower_key: int, upper_key: int, buffers: BucketBuffers) -> int:
    """Counting-sort the keys in (lower_key, upper_key] into at most about one bucket per key; return `n_buckets`."""
    batch_keys, bucket_ends, count = buffers.batch_keys, buffers.bucket_ends, np.uint64(0)
    for j in range(len(keys)):
        batch_keys[count] = keys[j]
        count += np.uint64((keys[j] > lower_key) & (keys[j] <= upper_key))
    min_nonzero_key, shift = upper_key, 0
    for i in range(count):
        min_nonzero_key = min(min_nonzero_key, batch_keys[i] if batch_keys[i] else INFINITY_KEY)
    while (upper_key - min_nonzero_key) >> shift >= max(np.int64(count), 1):
        shift += 1
    n_buckets = ((upper_key - min_nonzero_key) >> shift) + 2
    bucket_ends[: n_buckets + 1] = 0
    for i in range(count):
        bucket_ends[np.uint64(max(((batch_keys[i] - min_nonzero_key) >> shift) + 1, 0) + 1)] += 1
    for bucket in range(n_buckets):
        bucket_ends[bucket + 1] += bucket_ends[bucket]
    for i in range(count):
        key_bucket = np.uint64(max(((batch_keys[i] - min_nonzero_key) >> shift) + 1, 0))
        buffers.bucketed_keys[np.uint64(bucket_ends[key_bucket])] = batch_keys[i]
        bucket_ends[key_bucket] += 1
    return n_buckets


@kernel(**KERNEL_ONLY)
def _sort_range(values: np.ndarray, start: int, stop: int) -> None:
    """Sort `values[start:stop]` by Shell sort, since a bucket is almost always very small."""
    step = max((stop - start) // 3, 1)
    while step:
        for i in range(start + step, stop):
            value, j = values[i], i
            while j - step >= start and values[j - step] > value:
                values[j] = values[j - step]
                j -= step
            values[j] = value
        step = 0 if step == 1 else max(step // 3, 1)
