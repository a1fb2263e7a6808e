"""The size limits of data files and matrices."""

from bench_core.plugin_api.errors import InputError

MAX_BYTES = 4_000_000_000
# The cells of a dense matrix, or the stored entries of a sparse one.
MAX_CELLS = 500_000_000
# Many arrays have an element per column, even if the matrix is sparse.
MAX_COLUMNS = 100_000_000


def check_cell_count(n_rows: int, n_columns: int) -> None:
    if int(n_rows) * int(n_columns) > MAX_CELLS:
        raise InputError(
            f"A table of {n_rows:,} rows by {n_columns:,} columns exceeds the limit of {MAX_CELLS:,} cells."
        )


def check_sparse_size(shape: tuple[int, ...], n_entries: int) -> None:
    if max(shape) > MAX_COLUMNS:
        raise InputError(f"A sparse matrix of shape {shape} exceeds the limit of {MAX_COLUMNS:,} rows or columns.")
    if n_entries > MAX_CELLS:
        raise InputError(f"A sparse matrix with {n_entries:,} entries exceeds the limit of {MAX_CELLS:,} entries.")


def check_content_size(n_bytes: int) -> None:
    """Reject content that has at least `n_bytes` bytes once it is unpacked, if that is above `MAX_BYTES`."""
    if n_bytes > MAX_BYTES:
        raise InputError(f"The content size of at least {n_bytes:,} bytes exceeds the limit of {MAX_BYTES / 1e9:g} GB.")
