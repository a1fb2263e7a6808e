"""The inverse Gram matrix of a growing set of columns. Its rank-one updates are batched, as each touches all of it."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dspmv

from bench_core import kernel
from bench_plugins.jit_options import KERNEL_ONLY, NO_ALLOCATION

BATCH_SIZE = 64
# A vector counts as sparse if at most this fraction of it is non-zero.
_MAX_SPARSE_FRACTION = 0.125


class InverseGram(NamedTuple):
    """The matrix `packed + updates @ updates.T`, padded with zeros to a multiple of BATCH_SIZE slots."""

    packed: np.ndarray  # The lower triangle, row by row.
    updates: np.ndarray  # A row per slot, and a column per slot of the current batch.


def create_inverse_gram() -> InverseGram:
    return InverseGram(np.empty(0), np.empty((0, BATCH_SIZE)))


def append_slot(inverse: InverseGram, coefficients: np.ndarray, variance: float) -> InverseGram:
    """Add a column with these regression `coefficients` on the earlier ones, and this residual `variance`."""
    (packed, updates), slot = inverse, len(coefficients)
    if slot == len(updates):
        capacity = slot + BATCH_SIZE
        # In place, since a copy would double the peak memory. No view of `packed` outlives a call.
        packed.resize(_get_row_start(capacity), refcheck=False)
        for stop in range(BATCH_SIZE, capacity, BATCH_SIZE):
            for row, products in enumerate(updates[stop - BATCH_SIZE : stop] @ updates[:stop].T, stop - BATCH_SIZE):
                packed[_get_row_start(row) : _get_row_start(row + 1)] += products[: row + 1]
        updates = np.zeros((capacity, BATCH_SIZE))
    updates[: slot + 1, slot % BATCH_SIZE] = np.append(coefficients, -1.0) / np.sqrt(variance)
    return InverseGram(packed, updates)


def _get_row_start(row: int) -> int:
    return row * (row + 1) // 2


def multiply_vector(inverse: InverseGram, vector: np.ndarray) -> np.ndarray:
    (slots,) = vector.nonzero()
    product = inverse.updates[: len(vector)] @ (vector[slots] @ inverse.updates[slots])
    if len(slots) > _MAX_SPARSE_FRACTION * len(vector):
        return product + dspmv(len(vector), 1.0, inverse.packed, vector)
    _add_sparse_product(inverse.packed, vector, slots, product)
    return product


@kernel(**NO_ALLOCATION)
def _add_sparse_product(packed: np.ndarray, vector: np.ndarray, slots: np.ndarray, product: np.ndarray) -> None:
    for row in range(len(vector)):
        row_start, total = row * (row + 1) // 2, 0.0
        for slot in slots:
            if slot > row:
                break
            total += packed[row_start + slot] * vector[slot]
        product[row] += total
        if vector[row] != 0:
            for slot in range(row):
                product[slot] += packed[row_start + slot] * vector[row]


@kernel(**KERNEL_ONLY)
def compute_quadratic_form(inverse: InverseGram, vector: np.ndarray, slots: np.ndarray) -> float:
    """Return `vector @ inverse @ vector`, given the ascending `slots` at which `vector` is non-zero."""
    total = 0.0
    for index in range(len(slots)):
        row = slots[index]
        row_start = row * (row + 1) // 2
        row_total = inverse.packed[row_start + row] * vector[row]
        for earlier in range(index):
            row_total += 2 * inverse.packed[row_start + slots[earlier]] * vector[slots[earlier]]
        total += row_total * vector[row]
    for update in range(BATCH_SIZE):
        loading = 0.0
        for slot in slots:
            loading += inverse.updates[slot, update] * vector[slot]
        total += loading * loading
    return total
