"""Parquet files and R data frames."""

import struct
import sys
from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from bench_core import InputError
from unit.data.format_helpers import get_columns, make_rdata, make_rds, parse_content, serialize_r, serialize_r_frame

NEW_YEAR_2020 = 1_577_836_800


def test_parquet_columns_keep_their_types():
    frame = pd.DataFrame(
        {
            "text": ["NA", None, "2.10"],
            "category": pd.Categorical(["hId", "hid", None]),
            "flag": pd.array([True, None, False]),
            "count": pd.array([1, None, 3]),
            "price": [Decimal("0.30"), None, Decimal("1234.56")],
            "moment": pd.to_datetime(["2020-01-01 01:00:00", None, "2020-01-01 01:00:01"]).tz_localize("Etc/GMT-1"),
            "day": [date(2020, 1, 1), None, date(1970, 1, 2)],
            "clock": [time(0, 1), None, time(1)],
            "duration": pd.to_timedelta([90, None, 1], unit="s"),
            "key": pd.array([2**60, None, 2**60 + 1]),
        }
    )
    table = parse_content(frame.to_parquet(), "t.parquet")
    assert get_columns(table) == {
        "text": ["NA", None, "2.10"],
        "category": ["hId", "hid", None],
        "flag": [1, None, 0],
        "count": [1, None, 3],
        "price": [0.3, None, 1234.56],
        "moment": [NEW_YEAR_2020, None, NEW_YEAR_2020 + 1],
        "day": [NEW_YEAR_2020, None, 86_400],
        "clock": [60, None, 3600],
        "duration": [90, None, 1],
        "key": ["1152921504606846976", None, "1152921504606846977"],
    }
    assert (table.date_columns, list(table.nominal_levels), table.has_declared_types) == ({5, 6}, [1], True)


@pytest.mark.parametrize(
    ("index", "expected_names"),
    [
        (pd.RangeIndex(3), ["a", "kind"]),
        (pd.Index([7, 3, 4]), ["a", "kind"]),
        (pd.Index([7, 3, 4], name="patient"), ["patient", "a", "kind"]),
        (pd.date_range("2020", periods=3), ["index", "a", "kind"]),
    ],
)
def test_parquet_index_is_never_the_last_column(index, expected_names):
    frame = pd.DataFrame({"a": [1.5, 2, 3], "kind": list("xyx")}, index=index)
    assert parse_content(frame.to_parquet(), "t.parquet").column_names == expected_names


def test_parquet_list_column_is_rejected():
    with pytest.raises(InputError, match="Column 'a' has the nested type list"):
        parse_content(pd.DataFrame({"a": [[1], [2]]}).to_parquet(), "t.parquet")


def test_parquet_with_samples_in_columns_is_rejected():
    with pytest.raises(InputError, match="--samples-in-columns does not apply to Parquet"):
        parse_content(pd.DataFrame({"a": [1, 2]}).to_parquet(), "t.parquet", samples_in_columns=True)


def test_parquet_without_pyarrow_gives_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"pip install '\.\[parquet\]'"):
        parse_content(b"PAR1", "t.parquet")


def serialize_factor(codes, levels):
    return serialize_r(codes, levels=serialize_r(levels), class_=serialize_r(["factor"]))


@pytest.mark.parametrize("file_name", ["t.RData", "t.rds"])
def test_r_frame_columns_keep_their_types(file_name):
    long_integers = struct.unpack("3d", struct.pack("3q", 5, -(2**63), 7))
    columns = {
        "text": serialize_r(["NA", None, "é"]),
        "factor": serialize_factor([2, None, 1], ["2.1", "2.10"]),
        "flag": serialize_r([True, None, False]),
        "count": serialize_r([1, None, 3]),
        "long": serialize_r(long_integers, class_=serialize_r(["integer64"])),
        "day": serialize_r([1.0, np.nan, 18262.0], class_=serialize_r(["Date"])),
        "moment": serialize_r([0.5, np.nan, 60.0], class_=serialize_r(["POSIXct", "POSIXt"])),
        "spectrum": serialize_r([1, 2, 3, 4, 5, 6], dim=serialize_r([3, 2])),
    }
    frame = serialize_r_frame(columns.items())
    table = parse_content(make_rds(frame) if file_name == "t.rds" else make_rdata(patients=frame), file_name)
    assert get_columns(table) == {
        "text": ["NA", None, "é"],
        "factor": ["2.10", None, "2.1"],
        "flag": [1, None, 0],
        "count": [1, None, 3],
        "long": [5, None, 7],
        "day": [86_400, None, NEW_YEAR_2020],
        "moment": [0.5, None, 60],
        "spectrum.1": [1, 2, 3],
        "spectrum.2": [4, 5, 6],
    }
    assert (table.date_columns, list(table.nominal_levels)) == ({5, 6}, [1])


def test_r_frame_with_repeated_name_is_rejected():
    with pytest.raises(InputError, match="more than one column named 'a'"):
        parse_content(make_rds(serialize_r_frame([("a", serialize_r([1])), ("a", serialize_r([2]))])), "t.rds")


def test_r_text_in_native_encoding_requires_option():
    content = make_rds(serialize_r_frame([("a", serialize_r(["温度".encode("gbk")], 16))]))
    assert get_columns(parse_content(content, "t.rds", encoding="gbk")) == {"a": ["温度"]}
    with pytest.raises(InputError, match="--encoding"):
        parse_content(content, "t.rds")


def test_r_integer_matrix_keeps_missing_values():
    content = make_rdata(x=serialize_r([1, None, 3, 4], dim=serialize_r([2, 2])), y=serialize_r([1, 2]))
    np.testing.assert_array_equal(parse_content(content, "t.rda").numeric_values, [[1, 3, 1], [np.nan, 4, 2]])


def test_r_sparse_matrix_stays_sparse():
    slots = {"i": [0, 2], "p": [0, 1, 2], "Dim": [3, 2], "x": [5.0, 7.0], "class_": ["dgCMatrix"]}
    names = serialize_r([serialize_r(["r1", "r2", "r3"]), serialize_r(["p", "q"])])
    matrix = serialize_r((), 25, Dimnames=names, **{name: serialize_r(values) for name, values in slots.items()})
    table = parse_content(make_rdata(x=matrix, y=serialize_factor([1, 2, 1], ["a", "b"])), "t.rda")
    assert table.is_sparse and get_columns(table) == {"p": [5, 0, 0], "q": [0, 0, 7], "y": ["a", "b", "a"]}
