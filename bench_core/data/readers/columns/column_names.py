"""Resolve column names, and recognize the names that suggest a column's role."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError, build_unknown_name_error

ColumnKey = str | int
ColumnKeys = ColumnKey | Sequence[ColumnKey] | None

# These patterns match the whole of a name that `split_words` has normalized.
_ENTITIES = (
    r"(subject|subj|patient|participant|record|recording|sample|specimen|case|row|user|customer|client|person|"
    r"individual|animal|donor|speaker|session|serial|instance|observation)"
)
IDENTIFIER_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|identifier)( \d+)?|id (number|num|no|nr|code|of .*)|{_ENTITIES}id|"
    r"row ?(names?|number|no|index)|unnamed 0|.*[编序]号"
)
POSSIBLE_IDENTIFIER_NAME = re.compile(
    rf"{_ENTITIES} ?(number|num|no|nr|name|code|index|key)?|(.* )?(no|nr|idx)|index|#|sno|pid|mrn"
)
MEASUREMENT_NAME = re.compile(r"(.* )?(year|month|week|day|hour|minute|second|time|age|dose|income)s?( .*)?")
REMARKS_NAME = re.compile(
    r"(.* )?((remark|note|comment|commentaire|remarque|nota|comentario)s?|description|memo|observations|observaciones|"
    r"(bemerkung|anmerkung|notiz)(en)?|kommentare?|备注|说明)( \d+)?"
)
TIMESTAMP_NAME = re.compile(r"(.* )?(time ?stamp|date ?time|unix ?time|时间戳)( .*)?")
DATE_NAME = re.compile(rf"(.* )?(date|datum|fecha|日期)( .*)?|{TIMESTAMP_NAME.pattern}")
TIME_NAME = re.compile(rf"(.* )?(time|epoch|ts|zeit|uhrzeit|hora|heure|时间)( .*)?|.* at|{DATE_NAME.pattern}")

_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+|^#$")


def split_words(name: str) -> str:
    """Return the words of a name such as PatientID or sample_no., in lower case and separated by spaces."""
    if name.isalnum() and name.islower():
        return name
    return " ".join(_WORD.findall(_CASE_BOUNDARY.sub(" ", name))).lower()


def has_name(table: RawTable, column: int, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(split_words(table.get_header_name(column))))


def get_first_index(table: RawTable) -> int | None:
    """Return the first feature's index if features are named by index, as in a libsvm file, and otherwise None."""
    n_features = table.n_columns - 1
    if not (table.is_sparse and table.label_column == n_features and table.get_header_name(0) in ("0", "1")):
        return None
    first_index = int(table.get_header_name(0))
    return first_index if table.get_header_name(n_features - 1) == str(first_index + n_features - 1) else None


def find_columns(table: RawTable, requested: ColumnKeys, parameter: str) -> set[int]:
    if isinstance(requested, str) or not isinstance(requested, Iterable):
        requested = [] if requested is None else [requested]
    return {find_column(table, key, parameter) for key in requested}


def find_column(table: RawTable, requested: ColumnKey, parameter: str) -> int:
    """Resolve `requested`, the value of `parameter`, as a case-insensitive name or else a zero-based index."""
    key, names = str(requested).strip(), table.column_names or []
    matches = _match_name(table, key) if isinstance(requested, str) else []
    if len(matches) > 1:
        raise InputError(
            f"{parameter}={key!r} matches {len(matches)} columns. Pass a column index, such as {matches[0]}."
        )
    if matches:
        return matches[0]
    if key.removeprefix("-").isdecimal():
        if not -table.n_columns <= int(key) < table.n_columns:
            raise InputError(f"{parameter}={key} is out of range: column indices are 0 to {table.n_columns - 1}.")
        return int(key) % table.n_columns
    if not names:
        raise InputError(
            f"{parameter}={key!r} is a column name, but the file has no header. "
            "Pass a zero-based column index, or -1 for the last column."
        )
    raise build_unknown_name_error(f"{parameter} column", key, list(islice(names, 5_000)))


def _match_name(table: RawTable, name: str) -> list[int]:
    candidates: Sequence[int] = range(table.n_columns if table.column_names else 0)
    if (first_index := get_first_index(table)) is not None:
        index = int(name) - first_index if name.isdecimal() else -1
        candidates = [column for column in (index, table.n_columns - 1) if 0 <= column < table.n_columns]
    matches = [column for column in candidates if table.get_header_name(column).casefold() == name.casefold()]
    return [column for column in matches if table.get_header_name(column) == name] or matches
