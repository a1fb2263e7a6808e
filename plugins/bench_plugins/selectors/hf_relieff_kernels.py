"""The nearest-neighbour searches behind the HF_ReliefF weight. `hf_relieff` describes the row order and the spans."""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, REORDER_SUMS

# The rows of a class, and the spans that they are compared with.
CLASS_RANGE_DTYPE = np.dtype([("row_start", "i8"), ("row_stop", "i8"), ("span_start", "i8"), ("span_stop", "i8")])
# A range of rows, the number of neighbours taken from it, and the coefficient of each of their distances.
SPAN_DTYPE = np.dtype([("start", "u8"), ("stop", "u8"), ("n_neighbours", "u8"), ("coefficient", "f8")])

CHUNK_SIZE = 32  # Loops run over whole chunks, so their vectorised code has no remainder.
# A key is the bit pattern of a squared distance, with its low 16 bits replaced by the row's offset in the span.
# The relative error is below 1e-11, far below SCORE_TOLERANCE.
OFFSET_MASK = 0xFFFF
MAX_KEY = np.iinfo(np.int64).max


@kernel(fastmath=REORDER_SUMS)
def fill_univariate_weights(
    sorted_columns: np.ndarray, class_ranges: np.ndarray, spans: np.ndarray, weights: np.ndarray
) -> None:
    """Write each column's weight to `weights`. The columns must be sorted within each class."""
    n_rows = sorted_columns.shape[1]
    prefix_sums = np.zeros(n_rows + 1)
    for column_index in range(len(sorted_columns)):
        values = sorted_columns[column_index]
        for i in range(n_rows):
            prefix_sums[i + 1] = prefix_sums[i] + values[i]
        weight = 0.0
        for class_index in range(len(class_ranges)):
            class_range = class_ranges[class_index]
            for span_index in range(class_range["span_start"], class_range["span_stop"]):
                span = spans[span_index]
                start, stop, n_neighbours = span["start"], span["stop"], span["n_neighbours"]
                total, split = 0.0, start
                is_whole_span = n_neighbours == stop - start
                for i in range(np.uint64(class_range["row_start"]), np.uint64(class_range["row_stop"])):
                    value = values[i]
                    if is_whole_span:
                        for j in range(start, stop):
                            total += abs(values[j] - value)
                        continue
                    # The neighbours are a window from `start` that only moves right. Those before `split` are smaller.
                    while start + n_neighbours < stop and value - values[start] > values[start + n_neighbours] - value:
                        start += np.uint64(1)
                    window_stop = start + n_neighbours
                    split = max(split, start)
                    while split < window_stop and values[split] < value:
                        split += np.uint64(1)
                    total += (prefix_sums[window_stop] - prefix_sums[split]) - (prefix_sums[split] - prefix_sums[start])
                    total += value * (2 * np.int64(split - start) - np.int64(n_neighbours))
                weight += span["coefficient"] * total
        weights[column_index] = weight


@kernel(fastmath=REORDER_SUMS)
def update_joint_weight(
    columns: np.ndarray,
    reset_distances: bool,
    has_neighbours: bool,
    class_ranges: np.ndarray,
    spans: np.ndarray,
    distances: np.ndarray,
    selected_neighbours: np.ndarray,
    candidate_neighbours: np.ndarray,
) -> float:
    """Add all `columns` but the last (the candidate) to the squared `distances`; return the weight with the last."""
    n_rows, candidate_index = columns.shape[1], len(columns) - 1
    joint_distances = np.zeros(n_rows + CHUNK_SIZE)
    distance_bits = joint_distances.view(np.int64)
    keys = np.zeros(n_rows + CHUNK_SIZE, np.int64)
    neighbour_distances = keys.view(np.float64)
    weight = 0.0
    distance_offset = neighbour_offset = np.uint64(0)
    for class_index in range(len(class_ranges)):
        class_range = class_ranges[class_index]
        span_start, span_stop = class_range["span_start"], class_range["span_stop"]
        first_row = spans[span_start]["start"]
        n_compared_rows = spans[span_stop - 1]["stop"] - first_row
        for i in range(class_range["row_start"], class_range["row_stop"]):
            if reset_distances:
                for j in range(n_compared_rows):
                    distances[distance_offset + j] = 0.0
            for column_index in range(candidate_index):
                value = columns[column_index, i]
                for j in range(n_compared_rows):
                    distances[distance_offset + j] += (columns[column_index, first_row + j] - value) ** 2
            value = columns[candidate_index, i]
            for j in range(n_compared_rows):
                joint_distances[first_row + j] = (
                    distances[distance_offset + j] + (columns[candidate_index, first_row + j] - value) ** 2
                )
            distance_offset += n_compared_rows
            for span_index in range(span_start, span_stop):
                span = spans[span_index]
                start, stop, n_neighbours = span["start"], span["stop"], span["n_neighbours"]
                total = 0.0
                if n_neighbours == stop - start:
                    for j in range(start, stop):
                        total += math.sqrt(joint_distances[j])
                else:
                    n_padded = (n_neighbours + np.uint64(CHUNK_SIZE - 1)) & ~np.uint64(CHUNK_SIZE - 1)
                    # The search starts from the row's neighbours without the candidate, since few of them change.
                    max_key = 0
                    for index in range(n_neighbours):
                        offset = np.uint64(selected_neighbours[neighbour_offset + index]) if has_neighbours else index
                        key = (distance_bits[start + offset] & ~OFFSET_MASK) | np.int64(offset)
                        distance_bits[start + offset] = MAX_KEY
                        keys[index] = key
                        max_key = max(max_key, key)
                    for index in range(n_neighbours, n_padded):
                        keys[index] = 0
                    _insert_nearer_rows(distance_bits, start, stop, keys, n_padded, max_key)
                    for index in range(n_neighbours):
                        candidate_neighbours[neighbour_offset + index] = keys[index]  # Truncates to the offset.
                    for index in range(n_padded):
                        total += math.sqrt(neighbour_distances[index])
                    neighbour_offset += n_neighbours
                weight += span["coefficient"] * total
    return weight


@kernel(forceinline=True, **KERNEL_ONLY)
def _insert_nearer_rows(
    distance_bits: np.ndarray, start: np.uint64, stop: np.uint64, keys: np.ndarray, n_keys: np.uint64, max_key: int
) -> None:
    """For each row in [start, stop) whose key is below the largest of `keys[:n_keys]`, replace that largest key."""
    for chunk_start in range(start, stop, np.uint64(CHUNK_SIZE)):
        nearer_mask = 0
        max_bits = max_key & ~OFFSET_MASK
        for index in range(np.uint64(CHUNK_SIZE)):
            nearer_mask |= np.int64(distance_bits[chunk_start + index] < max_bits) << np.int64(index)
        nearer_mask &= (1 << min(np.int64(stop - chunk_start), CHUNK_SIZE)) - 1
        while nearer_mask:
            row = chunk_start + np.uint64(trailing_zeros(nearer_mask))
            nearer_mask &= nearer_mask - 1
            key = (distance_bits[row] & ~OFFSET_MASK) | np.int64(row - start)
            if key < max_key:
                evicted_key, max_key = max_key, 0
                for index in range(n_keys):
                    updated_key = key if keys[index] == evicted_key else keys[index]
                    keys[index] = updated_key
                    max_key = max(max_key, updated_key)
