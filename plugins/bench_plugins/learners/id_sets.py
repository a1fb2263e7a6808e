"""Operations on sets of features, represented as ascending arrays of ids."""

import numpy as np

from bench_core import kernel


@kernel(_nrt=False, forceinline=True)
def has_same_ids(ids: np.ndarray, start: int, end: int, other_ids: np.ndarray) -> bool:
    """Return whether `ids[start:end]` equals `other_ids`."""
    if end - start != len(other_ids):
        return False
    differing_bits = 0
    for i in range(np.uint64(len(other_ids))):
        differing_bits |= ids[np.uint64(start) + i] ^ other_ids[i]
    return differing_bits == 0


@kernel(_nrt=False)
def compute_run_length(indptr: np.ndarray, features: np.ndarray, t: int) -> int:
    """Return the number of consecutive CSR rows, starting at row `t`, that have the same features."""
    ids, run_end = features[indptr[t] : indptr[t + 1]], t + 1
    while run_end < len(indptr) - 1 and has_same_ids(features, indptr[run_end], indptr[run_end + 1], ids):
        run_end += 1
    return run_end - t


@kernel(_nrt=False)
def is_subset(ids: np.ndarray, other_ids: np.ndarray) -> bool:
    other_index = 0
    for feature in ids:
        while other_index < len(other_ids) and other_ids[other_index] < feature:
            other_index += 1
        if other_index == len(other_ids) or other_ids[other_index] != feature:
            return False
    return True


@kernel
def partition_indices(ids: np.ndarray, other_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the elements of `ids` that are in `other_ids`, and the indices of the rest."""
    matched, unmatched = np.empty(len(ids), np.int64), np.empty(len(ids), np.int64)
    other_index = n_matched = 0
    for i in range(len(ids)):
        while other_index < len(other_ids) and other_ids[other_index] < ids[i]:
            other_index += 1
        if other_index < len(other_ids) and other_ids[other_index] == ids[i]:
            matched[n_matched] = i
            n_matched += 1
        else:
            unmatched[i - n_matched] = i
    return matched[:n_matched], unmatched[: len(ids) - n_matched]


@kernel
def take_ids(ids: np.ndarray, indices: np.ndarray) -> np.ndarray:
    selected_ids = np.empty(len(indices), np.int64)
    for i in range(len(indices)):
        selected_ids[i] = ids[indices[i]]
    return selected_ids
