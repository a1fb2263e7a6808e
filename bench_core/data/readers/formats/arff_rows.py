"""Parse the data rows of an ARFF or KEEL file."""

import csv
import io
import re
from array import array
from collections.abc import Sequence
from itertools import islice
from operator import call
from typing import Any

import numpy as np
import pandas as pd

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.formats.arff_header import Header, NumberedLines
from bench_core.data.readers.formats.arff_tokens import split_tokens
from bench_core.data.readers.formats.arff_values import StringCodes, convert_number, create_converters
from bench_core.data.readers.formats.sparse_rows import SparseRows, create_line_formatter, format_token, parse_float
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

# pandas has a high cost per column, so it is faster than `_parse_line` only for a block of this many rows.
MIN_BLOCK_ROWS = 400
BLOCK_CELLS = 1 << 20
_JOINED_DIGITS_PATTERN = re.compile(rb"_(?<=\d_)\d")


class RowParser:
    """Parses the rows of one file. `_parse_line` defines the syntax; `_parse_block` is a fast path for plain rows."""

    def __init__(self, header: Header, is_sparse: bool) -> None:
        self.header, self.is_sparse, self.n_columns = header, is_sparse, len(header.attributes)
        self.sparse_rows, self.dense_values, self.line_numbers = SparseRows(), array("d"), array("q")
        self.n_weighted_rows = 0
        self.string_codes = StringCodes(header.is_keel)
        self.converters = create_converters(header.attributes, self.string_codes)
        # `float` is several times faster than `convert_number`, but rejects ? and accepts 1_0.
        self.fast_converters = [float if item is convert_number else item for item in self.converters]

    def parse_rows(self, lines: NumberedLines) -> RawTable:
        """Return a table that has only `numeric_values`, with the codes of levels and strings."""
        row_lines = (item for item in lines if item[1].lstrip()[:1] not in (b"", b"%"))
        block_rows = max(2 * MIN_BLOCK_ROWS, BLOCK_CELLS // self.n_columns)
        while block := list(islice(row_lines, 1 if self.is_sparse else block_rows)):
            if len(block) >= MIN_BLOCK_ROWS and (values := self._parse_block(block)) is not None:
                self.dense_values.frombytes(values.tobytes())
                self.line_numbers.extend(line_number for line_number, _ in block)
            else:
                for line_number, line in block:
                    self._parse_line(line_number, line)
        format_row = create_line_formatter(self.line_numbers)
        matrix: Any = np.frombuffer(self.dense_values).reshape(-1, self.n_columns)
        if self.is_sparse:
            matrix = self.sparse_rows.build_matrix(self.n_columns, format_row)
        table = RawTable(matrix, has_declared_types=True, format_row=format_row)
        if self.n_weighted_rows:
            table.notes.append(f"ignored the instance weights of {self.n_weighted_rows} rows: every row counts once")
        return table

    def _parse_block(self, block: list[tuple[int, bytes]]) -> np.ndarray | None:
        """Parse dense rows with pandas. Return None unless splitting at every comma and blank gives valid values."""
        check_cell_count(len(self.line_numbers) + len(block), self.n_columns)
        coded_columns = [column for column, item in enumerate(self.converters) if item is not convert_number]
        try:
            frame = pd.read_csv(
                io.BytesIO(b"".join(line for _, line in block).replace(b",", b" ")),
                sep=r"\s+",
                header=None,
                dtype=dict.fromkeys(coded_columns, object),
                quoting=csv.QUOTE_NONE,
                na_values=["?"],
                keep_default_na=False,
                low_memory=False,
            )
            if frame.shape != (len(block), self.n_columns):
                return None
            numbers = frame.drop(columns=coded_columns)
            if any(dtype.kind not in "iuf" for dtype in numbers.dtypes):
                return None
            values = np.empty(frame.shape)
            values[:, numbers.columns] = numbers.to_numpy(dtype=np.float64)
            for column in coded_columns:
                codes, texts = pd.factorize(frame[column].to_numpy())
                tokens = [*map(str.encode, texts), b"?"]  # A missing value has code -1.
                if any(split_tokens(token) != [token] or token in (b"{", b"}") for token in tokens):
                    return None
                values[:, column] = np.array(list(map(self.converters[column], tokens)))[codes]
        except ValueError, OverflowError:
            return None
        return values

    def _parse_line(self, line_number: int, line: bytes) -> None:
        try:
            if not (tokens := split_tokens(line, self.header.is_keel)):
                return
            self.n_weighted_rows += _pop_weight(tokens) != 1
            columns, tokens = self._assign_columns(tokens)
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from None
        values = self._convert_tokens(columns, tokens, line, line_number)
        self.line_numbers.append(line_number)
        if self.is_sparse:
            self.sparse_rows.append_row(columns, values)
        else:
            check_cell_count(len(self.line_numbers), self.n_columns)
            self.dense_values.fromlist(values)

    def _assign_columns(self, tokens: list[bytes]) -> tuple[Sequence[int], list[bytes]]:
        """Return the column indices of a row's values, and their tokens."""
        if not self.is_sparse or tokens[0] != b"{":
            if len(tokens) != self.n_columns:
                raise InputError(f"Expected {self.n_columns} values, one per attribute, got {len(tokens)}.")
            return range(self.n_columns), tokens
        if tokens[-1] != b"}" or len(tokens) % 2:
            raise InputError("Expected a sparse row of the form {index value, index value}.")
        index_tokens = tokens[1:-1:2]
        if all(map(bytes.isdigit, index_tokens)) and max(map(len, index_tokens), default=0) < 19:
            columns = list(map(int, index_tokens))
            if max(columns, default=0) < self.n_columns:
                return columns, tokens[2:-1:2]
        token = next(
            item for item in index_tokens if not item.isdigit() or len(item) > 18 or int(item) >= self.n_columns
        )
        raise InputError(f"Expected an attribute index from 0 to {self.n_columns - 1}, got {format_token(token)}.")

    def _convert_tokens(
        self, columns: Sequence[int], tokens: list[bytes], line: bytes, line_number: int
    ) -> list[float]:
        if not _JOINED_DIGITS_PATTERN.search(line):
            is_dense = isinstance(columns, range)
            converters = self.fast_converters if is_dense else map(self.fast_converters.__getitem__, columns)
            try:
                return list(map(call, converters, tokens, strict=True))
            except ValueError:
                pass
        values = []
        try:
            for column, token in zip(columns, tokens, strict=True):
                values.append(self.converters[column](token))
        except InputError as error:
            raise InputError(f"line {line_number}, column {self.header.attributes[column].name!r}: {error}") from None
        return values


def _pop_weight(tokens: list[bytes]) -> float:
    """Remove a trailing {weight} from the tokens of a row, and return the row's weight."""
    if len(tokens) < 4 or tokens[-3] != b"{" or tokens[-1] != b"}":
        return 1
    if (weight := parse_float(tokens[-2])) is None:
        raise InputError(f"Expected a number as the instance weight, got {format_token(tokens[-2])}.")
    del tokens[-3:]
    return weight
