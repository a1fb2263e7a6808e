import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench_core import InputError, read_data
from unit.data.sample_table import CSV_TEXT, FRAME, assert_equals_sample

CSV_VARIANTS = {
    "plain": CSV_TEXT,
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_csv(index=False, sep=" ", na_rep="?"),
    "byte order mark and CRLF": "\ufeff" + CSV_TEXT.replace("\n", "\r\n"),
    "UTF-16": CSV_TEXT.encode("utf-16"),
    "title": "My results, 2024\n\n" + CSV_TEXT,
    "padded title": "My results,,,\n,,,\n" + CSV_TEXT,
    "empty rows": CSV_TEXT.replace("dog\n", "dog\n\n,,,\n"),
    "quotes": FRAME.to_csv(index=False, quoting=1),
    "NA": FRAME.to_csv(index=False, na_rep="NA"),
    "spaces after commas": CSV_TEXT.replace(",", ", "),
    "thousands separator": CSV_TEXT.replace("1200.25", '"1,200.25"').replace("-3", "\u22123"),
    "letter case": CSV_TEXT.replace("dog", "Dog", 1).replace("kind", "KIND"),
    "trailing delimiters": CSV_TEXT.replace("\n", ",\n"),
    "index": FRAME.to_csv(),
    "row names": FRAME.rename(index="s{}".format).to_csv(index_label=False),
    "identifier": FRAME.assign(sample_id=[91, 17, 40, 33, 8, 62]).to_csv(index=False),
    "comments": f"# first comment\n{CSV_TEXT}# last comment\n",
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variant_equals_plain_csv(variant, read_content):
    assert_equals_sample(read_content(CSV_VARIANTS[variant], label="kind"))


def test_samples_in_columns_transposes_table(read_content):
    text = "Genes\n" + FRAME.rename(index="s{}".format).T.to_csv()
    assert_equals_sample(read_content(text, label="kind", samples_in_columns=True))


def test_transposed_table_error_gives_file_column(read_content):
    text = FRAME.rename(index="s{}".format).T.to_csv().replace("7.5", "7.S")
    with pytest.raises(InputError, match=r"file column 3, column 'b c': .* got '7\.S'"):
        read_content(text, label="kind", samples_in_columns=True)


@pytest.mark.parametrize(("row_ending", "field_count"), [("dog", 3), ("8.0,1,dog", 5)])
def test_ragged_row_is_rejected(row_ending, field_count, read_content):
    with pytest.raises(InputError, match=rf"table\.csv: Expected 4 fields in row 3, got {field_count}\."):
        read_content(CSV_TEXT.replace("8.0,dog", row_ending), label="kind")


def test_air_quality_file_loads_without_empty_rows_or_columns(data_file):
    data = read_data(data_file("AirQualityUCI.csv"), "Time")
    assert data.X.shape == (9357, 13)
    assert data.X[0, :2].tolist() == [2.6, 1360]


@pytest.mark.parametrize(("header", "expected"), [(True, [[3.5], [4.5]]), (False, [[1.5], [3.5], [4.5]])])
def test_stated_header_overrides_detection(header, expected, read_content):
    assert read_content("1.5,0\n3.5,1\n4.5,0\n", header=header).X.tolist() == expected


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    rows=st.lists(
        st.lists(st.none() | st.integers(-(10**7), 10**7).map(lambda number: number / 16), min_size=2, max_size=2),
        min_size=2,
        max_size=7,
    ),
    suffixes=st.lists(st.text("q7é中,;| \"'\n", max_size=6).map(str.rstrip), min_size=2, max_size=2),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    line_ending=st.sampled_from(["\n", "\r\n"]),
)
def test_delimited_file_round_trips(tmp_path_factory, rows, suffixes, delimiter, quoting, line_ending):
    rows = [[0.5, 1.5], *rows]
    labels = ["uv"[row % 2] + suffixes[row % 2] for row in range(len(rows))]
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=line_ending)
        writer.writerows([["a", "b", "label"], *([*row, label] for row, label in zip(rows, labels, strict=True))])
    data = read_data(path)
    np.testing.assert_array_equal(data.X, np.array(rows, dtype=float))
    assert (data.y.tolist(), data.feature_names) == (labels, ["a", "b"])


@pytest.mark.parametrize("last_rows", ["Total,36,6", ",36,6", "Mean,3,0.5\nSD,1.9,0.5"])
def test_summary_row_is_rejected(last_rows, read_content):
    rows = "".join(f"s{row},{row + 0.5},{row % 2}\n" for row in range(6))
    content = f"name,a,label\n{rows * 2}{last_rows}\n"
    with pytest.raises(InputError, match="row 14 has the totals or means"):
        read_content(content)


def test_comment_in_label_column_is_not_a_class(read_content):
    assert read_content("label,a,b\n1,1,2.5\n# note\n0,2,3.5\n1,0,1\n").y.tolist() == [1, 0, 1]


def test_trailing_minus_is_a_sign(read_content):
    assert read_content("a,b,label\n0.5-,1.5,x\n12.25-,2.5,z\n3.5,0.5,x\n").X[:, 0].tolist() == [-0.5, -12.25, 3.5]
