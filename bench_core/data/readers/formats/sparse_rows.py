"""Collect the rows of a sparse text file in a CSR matrix; shared by the ARFF and libsvm parsers."""

from array import array
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import sparse

from bench_core.data.limits import check_sparse_size
from bench_core.plugin_api.errors import InputError


class SparseRows:
    """The entries of the rows so far, in 12 bytes each."""

    def __init__(self) -> None:
        self.indices, self.values, self.row_starts = array("i"), array("d"), array("q", [0])

    def append_row(self, indices: Iterable[int], values: list[float]) -> None:
        self.indices.extend(indices)
        self.values.fromlist(values)
        self.row_starts.append(len(self.values))

    def get_indices(self) -> np.ndarray:
        """Return a writable view of the column indices."""
        return np.frombuffer(self.indices, dtype=np.intc)

    def build_matrix(self, n_columns: int, format_row: Callable[[int], str], first_index: int = 0) -> sparse.csr_array:
        """Return a matrix with sorted indices and explicit zeros, whose column 0 has `first_index` in the file."""
        shape = len(self.row_starts) - 1, n_columns
        check_sparse_size((shape[0], n_columns - 1), len(self.values))
        indices, row_starts = self.get_indices(), np.array(self.row_starts, dtype=np.intc)
        indices -= first_index
        matrix = sparse.csr_array((np.frombuffer(self.values), indices, row_starts), shape=shape)
        matrix.sort_indices()
        if not matrix.has_canonical_format:
            is_repeated = np.append(False, matrix.indices[1:] == matrix.indices[:-1])
            is_repeated[row_starts[row_starts < len(is_repeated)]] = False
            entry = is_repeated.argmax()
            row = int(np.searchsorted(row_starts, entry, side="right")) - 1
            raise InputError(f"{format_row(row)}: Index {matrix.indices[entry] + first_index} occurs more than once.")
        return matrix


def create_line_formatter(line_numbers: Sequence[int]) -> Callable[[int], str]:
    """Return a `RawTable.format_row` for rows that are on these lines."""
    return lambda row: f"line {line_numbers[row]}"


def format_token(token: bytes) -> str:
    """Quote the start of `token` for a message."""
    return repr(token[:60].decode(errors="replace"))


def parse_float(token: bytes) -> float | None:
    """Return the number in `token`, or None. Unlike `float`, reject digits that are joined by underscores."""
    try:
        return None if b"_" in token else float(token)
    except ValueError:
        return None
