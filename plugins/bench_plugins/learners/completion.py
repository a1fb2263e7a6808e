"""Ridge regression from a row's present features to its absent ones, fitted on a few stored rows.

A fitted map is a pair of matrices (left, right), and maps x to right' (left x). It is solved in the dual if there are
fewer rows than input columns. Otherwise it is solved in the primal, where `left` is empty and denotes the identity.
"""

import numpy as np

from bench_core import kernel
from bench_plugins.jit_options import REORDER_SUMS

PSEUDO_INVERSE_CUTOFF = 1e-10
# The sole input id of a map that must be refitted: it matches no row, not even an empty one.
INVALID_ID = -1


@kernel
def gather_columns(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return `rows[:, columns]`."""
    submatrix = np.empty((len(rows), len(columns)))
    for i in range(len(rows)):
        for j in range(len(columns)):
            submatrix[i, j] = rows[i, np.uint64(columns[j])]
    return submatrix


@kernel(_nrt=False)
def scatter_columns(submatrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    """Assign `submatrix` to `rows[:, columns]`."""
    for i in range(len(rows)):
        for j in range(len(columns)):
            rows[i, np.uint64(columns[j])] = submatrix[i, j]


@kernel(fastmath=REORDER_SUMS)
def compute_ridge_scale(rows: np.ndarray) -> float:
    """Return the squared Frobenius norm of `rows` per column, the unit of a ridge penalty."""
    total = 0.0
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            total += rows[i, j] * rows[i, j]
    return total / max(rows.shape[1], 1)


@kernel
def fit_map(inputs: np.ndarray, targets: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """Return (left, right); `ridge=0` gives the pseudo-inverse solution. May overwrite `targets`."""
    if not inputs.size or not targets.size:
        return np.empty((0, 0)), np.zeros((inputs.shape[1], targets.shape[1]))
    if len(inputs) < inputs.shape[1]:
        left, gram, right = inputs, np.dot(inputs, inputs.T), targets
    else:
        left, gram, right = np.empty((0, 0)), np.dot(inputs.T, inputs), np.dot(inputs.T, targets)
    trace = 0.0
    for i in range(len(gram)):
        trace += gram[i, i]
        gram[i, i] += ridge
    if ridge > PSEUDO_INVERSE_CUTOFF * trace:
        _solve_in_place(gram, right)
        return left, right
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    inverse_root = np.zeros(gram.shape)
    for i in range(len(gram)):
        if eigenvalues[i] > PSEUDO_INVERSE_CUTOFF * eigenvalues[-1]:
            for j in range(len(gram)):
                inverse_root[i, j] = eigenvectors[j, i] / np.sqrt(eigenvalues[i])
    return left, np.dot(inverse_root.T, np.dot(inverse_root, right))


@kernel(fastmath=REORDER_SUMS, _nrt=False)
def _solve_in_place(matrix: np.ndarray, rhs: np.ndarray) -> None:
    """Overwrite `rhs` with the solution, by Gaussian elimination. A positive definite `matrix` needs no pivoting."""
    order, n_rhs = np.uint64(len(matrix)), np.uint64(rhs.shape[1])
    for i in range(order):
        for k in range(i + np.uint64(1), order):
            factor = matrix[i, k] / matrix[i, i]
            for j in range(k, order):
                matrix[k, j] -= factor * matrix[i, j]
            for j in range(n_rhs):
                rhs[k, j] -= factor * rhs[i, j]
    for i in range(len(matrix) - 1, -1, -1):
        for k in range(i + 1, len(matrix)):
            factor = matrix[i, k]
            for j in range(n_rhs):
                rhs[i, j] -= factor * rhs[k, j]
        factor = 1.0 / matrix[i, i]
        for j in range(n_rhs):
            rhs[i, j] *= factor


@kernel
def apply_map(left: np.ndarray, right: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return the predicted target columns for each row of `inputs`."""
    if not inputs.size or not right.size:
        return np.zeros((len(inputs), right.shape[1]))
    return np.dot(np.dot(inputs, left.T) if len(left) else inputs, right)
