"""Parse libsvm (SVMlight) files into sparse tables."""

import io
import math
import re
from array import array
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from bench_core.data.limits import MAX_COLUMNS
from bench_core.data.readers.formats.sparse_rows import SparseRows, create_line_formatter, format_token, parse_float
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

# Optional comments and label-only rows, then a row of index:value pairs.
_FIRST_ROW_PATTERN = re.compile(
    rb"(?:\s*+(?:#.*+|[+-]?[\d.][\d.eE+-]*+[ \t]*+(?:#.*+)?)\n)*+"
    rb"\s*+[+-]?[\d.][\d.,eE+-]*+(?:[ \t]++(?:qid|\d++):[\w.+-]++)++[ \t]*+(?:#|\n|\Z)"
)
_ROW_PATTERN = re.compile(rb"\s*+(?P<label>\S++)\s*+(?:qid:\S++\s*+)?(?P<entries>.*)", re.DOTALL)
_ENTRIES_PATTERN = re.compile(rb"(?:[0-9]{1,18}+:[0-9.A-Za-z+-]++(?:\s++|\Z))*+")
# The label is stored as each row's last entry, before the number of columns is known.
_LABEL_INDEX = MAX_COLUMNS + 1


class IndexNames(Sequence[str]):
    """The names of a libsvm file's columns, computed on demand: each feature's index in the file, then "label"."""

    def __init__(self, indices: range) -> None:
        self.indices = indices

    def __len__(self) -> int:
        return len(self.indices) + 1

    def __getitem__(self, column: Any) -> Any:
        columns = range(len(self))[column]
        if isinstance(columns, range):
            return [self[item] for item in columns]
        return str(self.indices[columns]) if columns < len(self.indices) else "label"


def is_libsvm(content: bytes) -> bool:
    return bool(_FIRST_ROW_PATTERN.match(content))


def parse_libsvm(content: bytes) -> RawTable:
    """Parse `content`, naming each feature by its index in the file so that zero- and one-based files align."""
    rows, line_numbers = SparseRows(), array("q")
    labels: dict[bytes, float] = {}
    spellings: dict[float, bytes] = {}
    max_index = 0
    for line_number, line in enumerate(io.BytesIO(content), 1):
        if not (match := _ROW_PATTERN.match(line.partition(b"#")[0])):
            continue
        try:
            if (label := match["label"]) not in labels:
                labels[label] = _parse_label(label, spellings)
            indices, values = _parse_entries(match["entries"])
            if (max_index := max([max_index, *indices])) > MAX_COLUMNS:
                raise InputError(f"Index {max_index:,} exceeds the limit of {MAX_COLUMNS:,} columns.")
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from None
        rows.append_row([*indices, _LABEL_INDEX], [*values, labels[label]])
        line_numbers.append(line_number)
    all_indices, format_row = rows.get_indices(), create_line_formatter(line_numbers)
    first_index = int(all_indices.min(initial=1))
    np.minimum(all_indices, max_index + 1, out=all_indices)
    names = IndexNames(range(first_index, max_index + 1))
    matrix = rows.build_matrix(len(names), format_row, first_index)
    return RawTable(
        matrix, column_names=names, label_column=len(names) - 1, has_declared_types=True, format_row=format_row
    )


def _parse_entries(text: bytes) -> tuple[list[int], list[float]]:
    if _ENTRIES_PATTERN.fullmatch(text):
        fields = text.replace(b":", b" ").split()
        try:
            return list(map(int, fields[::2])), list(map(float, fields[1::2]))
        except ValueError:
            pass
    entry = next(
        entry
        for entry in text.split()
        if not _ENTRIES_PATTERN.fullmatch(entry) or parse_float(entry.partition(b":")[2]) is None
    )
    raise InputError(f"Expected index:value with a non-negative integer and a number, got {format_token(entry)}.")


def _parse_label(token: bytes, spellings: dict[float, bytes]) -> float:
    """Return the value of a new spelling of a label; `spellings` holds the first spelling of each value."""
    if (value := parse_float(token)) is None or not math.isfinite(value):
        is_multilabel = re.fullmatch(rb"\d+(,\d+)*,\d*", token)
        hint = " A row must have a single label; multi-label data is not supported." if is_multilabel else ""
        raise InputError(f"Expected a numeric label at the start of the row, got {format_token(token)}.{hint}")
    first_spelling = spellings.setdefault(value, token)
    # 1, +1 and 1.0e+00 are one class. 2.1 and 2.10 may be section numbers, and integers above 2**53 share a float.
    is_exact_integer = value.is_integer() and abs(value) < 2**53
    if not is_exact_integer and Decimal(first_spelling.decode()).as_tuple() != Decimal(token.decode()).as_tuple():
        raise InputError(
            f"The labels {format_token(first_spelling)} and {format_token(token)} may be one class or two. "
            "Use one spelling for each class, and distinct numbers for distinct classes."
        )
    return value
