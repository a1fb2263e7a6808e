from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from bench_core import InputError, read_data
from unit.data.sample_table import build_arff, build_csv, quote

DAYS = [datetime(2020, 1, 5, tzinfo=UTC) + timedelta(days=3 * row) for row in range(40)]
DATE_FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%d-%b-%y", "%d %B %Y"),
    *("%b %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y年%m月%d日"),
]
ALTERNATING = ["x", "z"]


def format_days(date_format, days=DAYS):
    return [f'"{text}"' if "," in text else text for text in (day.strftime(date_format) for day in days)]


@pytest.mark.parametrize("date_format", DATE_FORMATS)
def test_rising_date_is_the_time_column(date_format, read_content):
    data = read_content(build_csv(when=format_days(date_format)))
    assert (data.feature_names, data.time_column) == (["a", "b"], "when")


@pytest.mark.parametrize("date_format", DATE_FORMATS)
def test_kept_date_is_seconds_since_1970(date_format, read_content):
    data = read_content(build_csv(when=format_days(date_format)), keep="when")
    assert data.X[:, 2].tolist() == [day.timestamp() for day in DAYS]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("time", [int(day.timestamp()) for day in DAYS]),
        ("created_at", [int(day.timestamp()) * 1000 for day in DAYS]),
        ("date", format_days("%Y%m%d")),
        ("timestamp", np.arange(40) / 50),
        ("clock", [f"9:{minute:02}" for minute in range(40)]),
    ],
)
def test_other_rising_timestamp_is_the_time_column(name, values, read_content):
    data = read_content(build_csv(**{name: values}))
    assert (data.feature_names, data.time_column) == (["a", "b"], name)


@pytest.mark.parametrize("declaration", ['date "yyyy-MM-dd"', "{" + ",".join(format_days("%F")) + "}"])
def test_arff_date_is_the_time_column(declaration, read_content):
    rows = [f"{day:%F},{row % 7},{ALTERNATING[row % 2]}" for row, day in enumerate(DAYS)]
    data = read_content(build_arff({"when": declaration, "a": "numeric", "class": "{x,z}"}, rows), "table.arff")
    assert (data.feature_names, data.time_column) == (["a"], "when")


def test_workbook_date_is_the_time_column(tmp_path):
    frame = pd.DataFrame({"when": pd.date_range("2020-01-05", periods=40, freq="7h"), "a": 0.5, "y": ALTERNATING * 20})
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    assert read_data(tmp_path / "book.xlsx").time_column == "when"


@pytest.mark.parametrize(
    ("dates", "expected"), [(["2020-01-05"] * 20 + ["2020-01-06"] * 20, "Date"), (["2020-01-05"], "")]
)
def test_time_of_day_is_added_to_date(dates, expected, read_content):
    data = read_content(build_csv(Date=dates, Time=[f"{hour:02}.00.00" for hour in range(20)]))
    assert (data.feature_names, data.time_column) == (["a", "b"], expected)


def test_kept_time_of_day_is_seconds_since_midnight(read_content):
    data = read_content(build_csv(at=["1:30 PM", "12:00:05 AM", ""]), keep="at")
    np.testing.assert_array_equal(data.X[:3, 2], [48_600, 5, np.nan])


@pytest.mark.parametrize(
    "columns",
    [
        {"when": format_days("%F", DAYS[:3]), "label": ALTERNATING},
        {"when": format_days("%F", DAYS[:1])},
        {"when": format_days("%F", [DAYS[0]] * 20 + [DAYS[1]] * 20)},
        {"when": format_days("%F"), "row_count": 8},
        {"when": ["01/02/2020", "05/03/2020", "02/01/2020"]},
    ],
    ids=["unordered", "constant", "one date per class", "few rows", "unordered in either reading"],
)
def test_other_date_is_only_dropped(columns, read_content):
    data = read_content(build_csv(**columns))
    assert (data.feature_names, data.time_column) == (["a", "b"], "")


@pytest.mark.parametrize(("delay_hours", "expected"), [(1, "when"), (100, "")])
def test_slightly_late_row_keeps_the_time_column(delay_hours, expected, read_content):
    days = [*DAYS[:20], DAYS[19] - timedelta(hours=delay_hours), *DAYS[21:]]
    assert read_content(build_csv(when=format_days("%F %H:%M", days))).time_column == expected


def test_distant_last_date_does_not_make_shuffled_dates_rise(read_content):
    days = [*np.random.default_rng(0).permutation(DAYS[:-1]), datetime(2200, 1, 1, tzinfo=UTC)]
    assert not read_content(build_csv(when=format_days("%F", days))).time_column


def test_falling_date_is_reported(read_content):
    data = read_content(build_csv(when=format_days("%F")[::-1]))
    assert not data.time_column and "column 'when' falls" in data.notes[-1]


def test_dropped_date_is_still_the_time_column(read_content):
    assert read_content(build_csv(when=format_days("%F")), drop="when").time_column == "when"


def test_date_that_rises_in_either_reading_is_the_time_column(read_content):
    content = build_csv(12, ALTERNATING, when=[f"1/{part}/2020" for part in range(1, 13)])
    assert read_content(content).time_column == "when"


def test_date_that_rises_in_one_reading_is_rejected(read_content):
    content = build_csv(when=[f"{day}/{month}/2020" for month in range(1, 5) for day in range(1, 11)])
    with pytest.raises(InputError, match="column 'when' rise if they are day/month"):
        read_content(content)
    assert not read_content(content, drop="when").time_column


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/01/2020", "05/03/2020"], "row 3, column 'when': '05/03/2020' may be day/month or month/day"),
        ([*format_days("%F")[:9], "soon"], "row 11, column 'when': 'soon' is not a valid date"),
    ],
)
def test_kept_date_without_one_value_is_rejected(dates, message, read_content):
    with pytest.raises(InputError, match=message):
        read_content(build_csv(when=dates), keep="when")


@pytest.mark.parametrize(
    ("name", "values", "feature_count"),
    [
        ("time", [31, 4, 250, 17], 1),
        ("month", ["Jan", "March", "May"], 3),
        ("titer", ["1:10", "1:20", "1:40"], 3),
        ("version", quote("1.2.10", "1.3.11", "2.1.10"), 3),
    ],
)
def test_similar_column_is_not_a_date(name, values, feature_count, read_content):
    assert read_content(build_csv(**{name: values})).X.shape == (40, 2 + feature_count)


@pytest.mark.parametrize(
    ("file_name", "feature_count", "time_column"),
    [("Occupancy_Estimation.csv", 16, "Date"), ("eighthr.data", 72, "0"), ("LUdata.csv", 31, "")],
)
def test_published_file_has_expected_time_column(file_name, feature_count, time_column, data_file):
    data = read_data(data_file(file_name))
    assert (data.X.shape[1], data.time_column) == (feature_count, time_column)
