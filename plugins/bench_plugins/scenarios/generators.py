"""Generate streams with a changing feature space from a matrix. No generator receives the labels.

`X` is an ndarray or a CSR array, in which NaN and unstored entries are absent. `rng` is the only source of randomness.
A generator leaves `X` unchanged, and raises `Skip` if `X` has an unsupported shape.
"""

from typing import Any

import numpy as np

from bench_core import Skip, Stream
from bench_plugins.parameters import validate_float, validate_int
from bench_plugins.scenarios.matrices import mask_at_random, mask_columns, shuffle_matrix, standardise_columns

TRAPEZOID_STEPS = 10
MAX_MIXED_COLUMNS = 10_000  # The mixing matrix for this many columns takes 560 MB.
MAX_MIXED_SPARSE_CELLS = 100_000_000  # Mixtures are dense, even those of a sparse matrix.


def generate_inheritance(X: Any, rng: np.random.Generator) -> Stream:
    """Generate a stream in which a third of the features vanish, a third survive and a third arrive.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_columns)
    rng : numpy.random.Generator

    Returns
    -------
    Stream
        Three phases, with 45%, 10% and 45% of the rows. All features are present in the second.
    """
    return generate_cycles(X, rng, cycles=1)


def generate_cycles(X: Any, rng: np.random.Generator, cycles: int = 3) -> Stream:
    """Generate a stream that repeats the inheritance scenario over `cycles + 2` column groups.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_columns)
    rng : numpy.random.Generator
    cycles : int, default=3
        Number of overlap phases, at least 1.

    Returns
    -------
    Stream
        Stable phase k contains column groups k and k + 1; the overlap that follows adds group k + 2.
    """
    n_cycles = validate_int("cycles", cycles, minimum=1)
    n_groups, n_phases = n_cycles + 2, 2 * n_cycles + 1
    # The overlaps total a tenth of the rows, and none may be empty.
    _require_shape(X, min_rows=10 * n_cycles, min_columns=n_groups)
    row_order, X_stream = shuffle_matrix(X, rng)
    n_rows, n_columns = X.shape
    group_bounds = [n_columns * k // n_groups for k in range(n_groups + 1)]
    # Phase lengths are integer multiples of a common unit, so that rounding is exact.
    stable_units, overlap_units = 9 * n_cycles, n_cycles + 1
    total_units = (n_cycles + 1) * stable_units + n_cycles * overlap_units
    phases = [n_rows * ((k + 1) // 2 * stable_units + k // 2 * overlap_units) // total_units for k in range(n_phases)]
    column_ranges = [range(group_bounds[k // 2], group_bounds[(k + 1) // 2 + 2]) for k in range(n_phases)]
    X_stream = mask_columns(X_stream, phases, column_ranges)
    return Stream(row_order, X_stream, phases=tuple(phases), losses=tuple(phases[2::2]))


def generate_trapezoidal(X: Any, rng: np.random.Generator) -> Stream:
    """Generate a stream in which features arrive in ten steps and never vanish.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_columns)
    rng : numpy.random.Generator

    Returns
    -------
    Stream
        Ten phases of equal length. Phase k, from 1, contains the first ``max(1, k * n_columns // 10)`` columns.
    """
    _require_shape(X, min_rows=TRAPEZOID_STEPS, min_columns=2)
    row_order, X_stream = shuffle_matrix(X, rng)
    n_rows, n_columns = X.shape
    phases = [n_rows * k // TRAPEZOID_STEPS for k in range(TRAPEZOID_STEPS)]
    column_ranges = [range(max(1, n_columns * (k + 1) // TRAPEZOID_STEPS)) for k in range(TRAPEZOID_STEPS)]
    X_stream = mask_columns(X_stream, phases, column_ranges)
    return Stream(row_order, X_stream, phases=tuple(phases))


def generate_evolvable(X: Any, rng: np.random.Generator, overlap: int = 10) -> Stream:
    """Generate a stream whose features are replaced by random linear mixtures of them at the midpoint.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_columns)
    rng : numpy.random.Generator
    overlap : int, default=10
        Number of rows before the midpoint that contain both feature sets, at least 1.

    Returns
    -------
    Stream
        Three phases. The columns of `X` are followed by ``7 * n_columns // 10`` mixtures.
    """
    validate_int("overlap", overlap, minimum=1)
    # Standardisation needs at least two rows before the overlap.
    _require_shape(X, min_rows=2 * (overlap + 2), min_columns=2)
    n_rows, n_columns = X.shape
    if n_columns > MAX_MIXED_COLUMNS:
        raise Skip(f"the scenario mixes at most {MAX_MIXED_COLUMNS:,} features, got n_columns={n_columns:,}")
    is_dense = isinstance(X, np.ndarray)
    if not is_dense and n_rows * n_columns > MAX_MIXED_SPARSE_CELLS:
        raise Skip(f"the scenario mixes at most {MAX_MIXED_SPARSE_CELLS:,} cells of a sparse X, got shape={X.shape}")
    row_order, X_shuffled = shuffle_matrix(X, rng)
    X_mixed = X_shuffled
    if not is_dense:
        # An unstored entry is mixed as 0: imputing the mean would erase a feature whose stored values are equal.
        X_mixed, entries = X_shuffled.toarray(), X_shuffled.tocoo()
        X_shuffled = np.full(X.shape, np.nan)
        X_shuffled[entries.coords] = entries.data
    overlap_end = n_rows // 2
    overlap_start = overlap_end - int(overlap)
    n_mixtures = 7 * n_columns // 10
    X_stream = np.full((n_rows, n_columns + n_mixtures), np.nan)
    X_stream[:overlap_end, :n_columns] = X_shuffled[:overlap_end]
    mixing_matrix = rng.standard_normal((n_columns, n_mixtures))
    X_stream[overlap_start:, n_columns:] = (
        standardise_columns(X_mixed[overlap_start:], X_reference=X_mixed[:overlap_start]) @ mixing_matrix
    )
    X_stream[np.isnan(X_shuffled).all(axis=1)] = np.nan
    return Stream(row_order, X_stream, phases=(0, overlap_start, overlap_end), losses=(overlap_end,))


def generate_unpredictable(X: Any, rng: np.random.Generator, overlap: int = 20) -> Stream:
    """Generate an evolvable stream in which half of the old features vanish at random rows of the overlap.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_columns)
    rng : numpy.random.Generator
    overlap : int, default=20
        Number of rows before the midpoint that contain both feature sets, at least 2.

    Returns
    -------
    Stream
        The phases of `generate_evolvable`. `losses` also lists each step at which an old feature vanishes.
    """
    validate_int("overlap", overlap, minimum=2)
    stream = generate_evolvable(X, rng, overlap)
    _, overlap_start, overlap_end = stream.phases
    n_columns = X.shape[1]
    loss_steps = rng.integers(overlap_start + 1, overlap_end, size=n_columns // 2)
    for column, loss_step in zip(rng.permutation(n_columns), loss_steps, strict=False):
        stream.X[loss_step:overlap_end, column] = np.nan
    return Stream(stream.rows, stream.X, phases=stream.phases, losses=(*np.unique(loss_steps).tolist(), overlap_end))


def generate_haphazard(X: Any, rng: np.random.Generator, p: float = 0.5) -> Stream:
    """Generate a stream in which each value is present independently at random.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_columns)
    rng : numpy.random.Generator
    p : float, default=0.5
        Probability that a value is present, in (0, 1].

    Returns
    -------
    Stream
        One phase. A row that would become empty retains one of its values, chosen uniformly.
    """
    validate_float("p", p, maximum=1)
    _require_shape(X, min_rows=1, min_columns=2)
    row_order, X_stream = shuffle_matrix(X, rng)
    return Stream(row_order, mask_at_random(X_stream, p, rng))


def generate_natural(X: Any, rng: np.random.Generator) -> Stream:
    """Generate a stream of the rows in their original order, with their original missing values.

    Parameters
    ----------
    X : ndarray or csr_array of shape (n_rows, n_columns)
    rng : numpy.random.Generator

    Returns
    -------
    Stream
        One phase, with a copy of `X`.
    """
    return Stream(np.arange(X.shape[0]), X.astype(np.float64))


def _require_shape(X: Any, min_rows: int, min_columns: int) -> None:
    if X.shape[1] < min_columns:
        raise Skip(f"the scenario requires at least {min_columns} features, got n_columns={X.shape[1]}")
    if X.shape[0] < min_rows:
        raise Skip(f"the scenario requires at least {min_rows} rows, got n_rows={X.shape[0]}")
