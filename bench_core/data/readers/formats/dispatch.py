"""Select the reader for a data file. docs/formats.md lists the formats."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from bench_core.data.readers.formats.arff import is_arff, parse_arff
from bench_core.data.readers.formats.arrays import ARRAY_FORMATS, read_arrays
from bench_core.data.readers.formats.containers import detect_zip_format, is_zip, read_signature, unpack_file
from bench_core.data.readers.formats.delimited import parse_delimited
from bench_core.data.readers.formats.excel import read_workbook
from bench_core.data.readers.formats.libsvm import is_libsvm, parse_libsvm
from bench_core.data.readers.formats.parquet import read_parquet
from bench_core.data.readers.formats.text import check_encoding, convert_to_utf8
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError, format_exception

SUFFIXES_BY_FORMAT = {
    "csv": (),  # Any text that is in no other format.
    "arff": (".arff",),
    "libsvm": (".svm", ".libsvm", ".svmlight"),
    "excel": (".xlsx", ".xlsm", ".ods", ".xls"),
    "mat": (".mat",),
    "npz": (".npz",),
    "rdata": (".rda", ".rdata", ".rds"),
    "parquet": (".parquet", ".pq"),
}
UNSUPPORTED_SUFFIXES = (".pkl", ".pickle", ".joblib", ".npy", ".json", ".h5", ".tar", ".tgz", ".7z", ".rar")
_SIGNATURES = {
    "mat": rb"MATLAB \d\.\d MAT-file",
    "rdata": rb"RD[ABX][23]\n|X\n\0\0\0[\2\3]",
    "parquet": rb"PAR1\x15",
    "excel": rb"\xd0\xcf\x11\xe0",
}


@contextmanager
def prefix_errors(path: str | PathLike[str]) -> Iterator[None]:
    """Convert any exception to an `InputError` whose message starts with `path`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else format_exception(error)
        raise InputError(f"{path} cannot be read: {cause[:300]}") from None


def read_table(
    path: Path,
    label: str | int | None = None,
    samples_in_columns: bool = False,
    *,
    as_text: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    header: bool | None = None,
) -> RawTable:
    """Read `path` as `format`, or with the reader that matches its suffix or, for text, its content.

    With `as_text`, delimited files and workbooks have only text columns, which preserves long identifiers. `header`
    states whether they have a header row.
    """
    if format is not None and format not in SUFFIXES_BY_FORMAT:
        raise InputError(f"Expected one of {', '.join(SUFFIXES_BY_FORMAT)} as the format, got format={format!r}.")
    check_encoding(encoding)
    with unpack_file(path) as (content_path, suffix):
        format = format or _detect_format(content_path, suffix)
        if format in ARRAY_FORMATS:
            table = read_arrays(content_path, format, label, samples_in_columns, encoding)
        elif format == "excel":
            table = read_workbook(content_path, label, samples_in_columns, as_text, header)
        elif format == "parquet":
            if samples_in_columns:
                raise InputError("--samples-in-columns does not apply to Parquet files. Save one row per sample.")
            table = read_parquet(content_path)
        else:
            content, notes = convert_to_utf8(content_path.read_bytes(), encoding)
            if format == "arff" or (format is None and is_arff(content)):
                table = parse_arff(content)
            elif format == "libsvm" or (format is None and is_libsvm(content)):
                table = parse_libsvm(content)
            else:
                csv.field_size_limit(1 << 30)
                table = parse_delimited(content, label, samples_in_columns, as_text, header=header)
            table.notes = [*notes, *table.notes]
    if not table.n_rows:
        raise InputError("The file has no data rows.")
    if not table.is_sparse:
        table.numeric_values = np.require(table.numeric_values, requirements="W")
    return table


def read_as_utf8(path: Path, encoding: str | None = None) -> bytes:
    """Return the text of `path`, which may be compressed, as NFC-normalized UTF-8 with LF line endings."""
    check_encoding(encoding)
    with unpack_file(path) as (content_path, _):
        return convert_to_utf8(content_path.read_bytes(), encoding)[0]


def _detect_format(path: Path, suffix: str) -> str | None:
    """Return the format that the suffix or a binary signature indicates, or None for other text."""
    for format, suffixes in SUFFIXES_BY_FORMAT.items():
        if suffix in suffixes:
            return format
    if suffix in UNSUPPORTED_SUFFIXES:
        raise InputError(
            f"Unsupported file type {suffix!r}. Use CSV, TSV, xlsx, ARFF, KEEL, libsvm, MAT, npz, RData or Parquet."
        )
    if is_zip(signature := read_signature(path)):
        return detect_zip_format(path)
    return next((format for format, pattern in _SIGNATURES.items() if re.match(pattern, signature)), None)
