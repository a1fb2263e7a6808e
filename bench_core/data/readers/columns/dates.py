"""Recognize columns of dates and times, and convert them to seconds."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from bench_core.data.readers.columns.column_names import DATE_NAME, TIME_NAME, TIMESTAMP_NAME, has_name
from bench_core.data.readers.raw_table import RawTable

SECONDS_PER_DAY = 86_400
# Seconds since 1970, from 1990 to 2040. A duration is rarely in this range throughout.
_EPOCH_RANGE = (6.3e8, 2.21e9)
# Days since 1899-12-30, as spreadsheets count them, from 1954 to 2064.
_SERIAL_RANGE, _SERIAL_OF_1970 = (20_000, 60_000), 25_569

_DAY, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"[12]\d{3}"
_MONTH_NAME = (
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|"
    r"nov(ember)?|dec(ember)?)(?![a-z])"
)
_CLOCK = r"([01]?\d|2[0-4]):[0-5]\d(:[0-6]\d([.,]\d+)?)? ?([ap]\.?m\.?)? ?(z|utc|[+-]\d\d:?\d\d)?"
_YEAR_LAST_PATTERN = re.compile(rf"(?P<first>{_DAY})(?P<separator>[./-]) ?(?P<second>{_DAY})(?P=separator) ?\d\d")
_DATE_PATTERN = re.compile(
    rf"(\d{{4}}-[01]\d-[0-3]\d|"
    rf"{_YEAR}[./年-]{_DAY}[./月-]{_DAY}日?|{_DAY}([./-]) ?{_DAY}[./-] ?{_YEAR}|{_DAY}[/-]{_DAY}[/-]\d\d|"
    rf"(?=\d\d\.\d\d\.){_DAY}\.{_DAY}\.\d\d)([ T,_]+\d.*)?|\d{{8}}T\d{{4}}.*|"
    rf"(19|20)\d\d[/-](0[1-9]|1[0-2])|(0?[1-9]|1[0-2])/(19|20)\d\d|"
    rf"([a-z]{{3,9}},? )?({_DAY}(st|nd|rd|th)?[ ./-]*{_MONTH_NAME}[ .,/-]*\d\d(\d\d)?|{_YEAR}[ /-]{_MONTH_NAME}|"
    rf"{_MONTH_NAME}[ .,/-]*({_YEAR}|{_DAY}(st|nd|rd|th)?[ ,/-]+\d\d(\d\d)?))([ T,:-]+\d.*)?",
    re.IGNORECASE,
)
_CLOCK_PATTERN = re.compile(rf"(?!1:\d\d$){_CLOCK}|\d\d? ?[ap]m", re.IGNORECASE)  # 1:20 may be a dilution.
_NAMED_CLOCK_PATTERN = re.compile(rf"{_CLOCK}|([01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d", re.IGNORECASE)
_NAMED_DATE_PATTERN = re.compile(r"\D*\d+\D+\d+\D+\d.*|(?=.*\d{4})(?=.*[^\W\d]{3}).*|\d\d?[ -]\w{3}|\w{3}[ -]\d\d?")
_CHINESE_SEPARATORS = str.maketrans({"年": "-", "月": "-", "日": ""})


class Timestamps(NamedTuple):
    """Seconds since 1970 or, with `is_time_of_day`, since midnight; NaN if missing or invalid.

    `readings` has two elements if the order of day and month is ambiguous, and `day_first` is then None.
    """

    readings: list[np.ndarray]
    is_time_of_day: bool = False
    day_first: bool | None = None


def is_date_column(table: RawTable, column: int) -> bool:
    if column in table.date_columns:
        return True
    if not table.is_categorical(column):
        return _convert_numbers(table, column) is not None
    texts = table.sample_texts(column, 50)
    return (
        _match_most(_DATE_PATTERN, texts)
        or _is_time_of_day(table, column, texts)
        or (has_name(table, column, DATE_NAME) and _match_most(_NAMED_DATE_PATTERN, texts))
    )


def are_dates(texts: Sequence[str]) -> bool:
    return _match_most(_DATE_PATTERN, texts)


def _match_most(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return 3 * sum(bool(pattern.fullmatch(text)) for text in texts) > 2 * len(texts)


def _is_time_of_day(table: RawTable, column: int, texts: Sequence[str]) -> bool:
    if _match_most(_CLOCK_PATTERN, texts):
        return True
    has_time_name = has_name(table, column, TIME_NAME) and not has_name(table, column, DATE_NAME)
    return _match_most(_NAMED_CLOCK_PATTERN, texts) and (has_time_name or any(".00" in text for text in texts))


def _convert_numbers(table: RawTable, column: int) -> np.ndarray | None:
    """Return seconds since 1970 if the column's name and values are those of dates, and otherwise None."""
    if not has_name(table, column, TIME_NAME):
        return None
    values = table.get_values(column)
    minimum, maximum = np.fmin.reduce(values), np.fmax.reduce(values)
    for units_per_second in (1, 1e3, 1e6, 1e9):
        if _EPOCH_RANGE[0] <= minimum / units_per_second and maximum / units_per_second <= _EPOCH_RANGE[1]:
            return values / units_per_second
    if has_name(table, column, DATE_NAME):
        for scale, date_format in ((1, "%Y%m%d"), (1e4, "%Y%m%d%H%M"), (1e6, "%Y%m%d%H%M%S")):
            if minimum >= 1900_00_00 * scale and maximum < 2100_00_00 * scale:
                return _parse_texts([f"{value:.0f}" for value in values], date_format)
    if has_name(table, column, TIMESTAMP_NAME) and minimum < maximum and not (np.diff(values) < 0).any():
        return values
    if has_name(table, column, DATE_NAME) and _SERIAL_RANGE[0] <= minimum and maximum <= _SERIAL_RANGE[1]:
        return (values - _SERIAL_OF_1970) * SECONDS_PER_DAY
    return None


def read_timestamps(table: RawTable, column: int, day_first: bool | None = None) -> Timestamps:
    """Parse a date column. `day_first` applies if its own values do not determine the order of day and month."""
    if not table.is_categorical(column):
        seconds = None if column in table.date_columns else _convert_numbers(table, column)
        seconds = table.get_values(column) if seconds is None else seconds
        is_time_of_day = column in table.date_columns and not ((seconds < 0) | (seconds >= SECONDS_PER_DAY)).any()
        return Timestamps([seconds], is_time_of_day)
    cells = table.factorize_column(column)
    if _is_time_of_day(table, column, table.sample_texts(column, 50)):
        clock_texts = [text if ":" in text else text.replace(".", ":") for text in cells.texts]
        return Timestamps([cells.expand(_parse_dates([f"1970-01-01 {text}" for text in clock_texts], False))], True)
    texts = [text.translate(_CHINESE_SEPARATORS) for text in cells.texts] if "年" in cells.texts[0] else cells.texts
    orders = _detect_day_orders(texts, day_first)
    readings = [cells.expand(_parse_dates(texts, bool(order))) for order in orders]
    if len(readings) == 2 and np.array_equal(readings[0], readings[1], equal_nan=True):
        return Timestamps(readings[:1])
    return Timestamps(readings, day_first=orders[0] if len(orders) == 1 else None)


def _detect_day_orders(texts: Sequence[str], default: bool | None) -> list[bool | None]:
    """Return the possible values of `day_first`, or [None] if the dates do not start with a day and a month."""
    matches = [match for prefix in {text[:10] for text in texts} if (match := _YEAR_LAST_PATTERN.match(prefix))]
    if not matches:
        return [None]
    orders = [
        day_first
        for day_first, month in ((True, "second"), (False, "first"))
        if all(int(match[month]) <= 12 for match in matches)
    ]
    if len(orders) == 2 and (default is not None or matches[0]["separator"] == "."):
        return [default is not False]
    return [*orders] or [True, False]


def _parse_dates(texts: Sequence[str], day_first: bool) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        # One format is 30 times as fast as "mixed", which parses the values that do not follow it.
        date_format = guess_datetime_format(texts[0], dayfirst=day_first)
        seconds = _parse_texts(texts, date_format) if date_format else np.full(len(texts), np.nan)
        for is_day_first in (False, True):
            indices = [
                index
                for index in np.flatnonzero(np.isnan(seconds)).tolist()
                if re.search(r"\d", texts[index]) and is_day_first == (day_first and not texts[index][:4].isdecimal())
            ]
            seconds[indices] = _parse_texts([texts[index] for index in indices], "mixed", is_day_first)
    return seconds


def _parse_texts(texts: Sequence[str], date_format: str, day_first: bool = False) -> np.ndarray:
    dates = pd.to_datetime(
        np.array(texts, dtype=object), format=date_format, dayfirst=day_first, errors="coerce", utc=True
    )
    return np.array((dates.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
