"""The score of one row from its distance keys (see `boundary_search`).

Most neighbourhoods are small, so the keys are never fully sorted: the nearest row is extracted repeatedly, and the
minimum of a chunk of integer keys vectorises.
"""

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY
from bench_plugins.selectors.neighbourhood.boundary_search import (
    INFINITY_KEY,
    BucketBuffers,
    decode_distance,
    find_boundary,
)
from bench_plugins.selectors.neighbourhood.rules import (
    K_NEAREST,
    can_extend,
    compute_gap_threshold,
    score_imbalanced_row,
)

CHUNK_SIZE = 64
# Beyond this many neighbours, a bucket search is faster than extracting one neighbour at a time.
MAX_EXTRACTED_NEIGHBOURS = 24


@kernel(**KERNEL_ONLY)
def score_row(
    keys: np.ndarray,
    chunk_minima: np.ndarray,
    buckets: BucketBuffers,
    labels: np.ndarray,
    row: int,
    rule: int,
    k: int,
    self_neighbour: bool,
    error_bound: float,
) -> float:
    """Return the score of `row`, or -1 if it depends on a gap within `error_bound` of the gap threshold."""
    n_rows, excluded_row, max_key = len(labels), row, 0
    if self_neighbour:  # The authors' rule excludes the first row at distance 0, which need not be `row`.
        excluded_row = 0
        while keys[excluded_row]:
            excluded_row += 1
    for j in range(n_rows if rule != K_NEAREST else 0):
        max_key = max(max_key, keys[j])
    keys[excluded_row] = INFINITY_KEY
    for chunk in range(len(chunk_minima)):
        chunk_minima[chunk] = _find_chunk_minimum(keys, chunk)
    # `n_matches` counts the neighbours of the minority class under K_NEAREST, else those with the label of `row`.
    n_neighbours = n_matches = 0
    radius, gap_threshold, final_gap = 0.0, 0.0, np.inf
    while n_neighbours < (k if rule == K_NEAREST else min(MAX_EXTRACTED_NEIGHBOURS, n_rows - 1)):
        neighbour, distance = _find_nearest_row(keys, chunk_minima)
        if n_neighbours == 0:
            gap_threshold = compute_gap_threshold(distance, decode_distance(max_key), n_rows) - error_bound
        elif rule != K_NEAREST and not can_extend(rule, gap_threshold, n_neighbours, radius, distance):
            final_gap = distance - radius
            break
        n_matches += labels[neighbour] if rule == K_NEAREST else labels[neighbour] == labels[row]
        n_neighbours += 1
        radius, keys[neighbour] = distance, INFINITY_KEY
        chunk_minima[neighbour // CHUNK_SIZE] = _find_chunk_minimum(keys, neighbour // CHUNK_SIZE)
    if rule == K_NEAREST:
        return score_imbalanced_row(labels[row], n_matches, k)
    if n_neighbours == MAX_EXTRACTED_NEIGHBOURS and n_neighbours < n_rows - 1:
        n_neighbours, boundary_key, final_gap = find_boundary(
            keys[:n_rows], max_key, rule, gap_threshold, n_neighbours, radius, buckets
        )
        for j in range(n_rows):
            n_matches += (keys[j] <= boundary_key) & (labels[j] == labels[row])
    return -1.0 if error_bound and final_gap < gap_threshold + 2 * error_bound else n_matches / n_neighbours


@kernel(forceinline=True, **KERNEL_ONLY)
def _find_chunk_minimum(keys: np.ndarray, chunk: int) -> int:
    min_key = INFINITY_KEY
    for j in range(np.uint64(CHUNK_SIZE)):
        min_key = min(min_key, keys[np.uint64(chunk * CHUNK_SIZE) + j])
    return min_key


@kernel(forceinline=True, **KERNEL_ONLY)
def _find_nearest_row(keys: np.ndarray, chunk_minima: np.ndarray) -> tuple[int, float]:
    """Return the nearest remaining row (the lowest index on a tie) and its distance."""
    min_key = INFINITY_KEY
    for chunk in range(len(chunk_minima)):
        min_key = min(min_key, chunk_minima[chunk])
    distance = decode_distance(min_key)
    # Up to three consecutive keys have the same square root, and therefore tie.
    max_tied_key = min_key + ((decode_distance(min_key + 1) == distance) + (decode_distance(min_key + 2) == distance))
    chunk = 0
    while chunk_minima[chunk] > max_tied_key:
        chunk += 1
    chunk_start, offset = np.uint64(chunk * CHUNK_SIZE), CHUNK_SIZE
    for j in range(np.uint64(CHUNK_SIZE)):
        offset = min(offset, np.int64(j) if keys[chunk_start + j] <= max_tied_key else CHUNK_SIZE)
    return chunk * CHUNK_SIZE + offset, distance
