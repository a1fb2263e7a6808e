import numpy as np
import pytest

from bench_core import InputError
from unit.data.sample_table import CSV_TEXT, FRAME, X

HEADERLESS_CSV = FRAME.to_csv(index=False, header=False)


def test_headerless_file_keeps_first_row(read_content):
    np.testing.assert_array_equal(read_content(HEADERLESS_CSV).X, X)


def test_default_label_column_is_reported(read_content):
    assert read_content(HEADERLESS_CSV).notes == ["using column 3 as the label (override with --label)"]


def test_numeric_header_gives_feature_names(read_content):
    data = read_content(CSV_TEXT.replace("a,b c,d", "400,410,420"), label="kind")
    assert data.feature_names == ["400", "410", "420"]


@pytest.mark.parametrize(("content", "message"), [("", "is empty"), ("a,b,kind\n", "has no data rows")])
def test_file_without_data_is_rejected(content, message, read_content):
    with pytest.raises(InputError, match=rf"table\.csv: The file {message}"):
        read_content(content, label="kind")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CSV_TEXT.replace("kind", "kin"), {"label": "kind"}, r"(?i:unknown) label column 'kind'.*'kin'"),
        (CSV_TEXT.replace("b c", "kind"), {"label": "kind"}, "label='kind' matches 2 columns"),
        (CSV_TEXT, {"drop": [4]}, "drop=4 is out of range: column indices are 0 to 3"),
        (HEADERLESS_CSV, {"drop": ["a"]}, "drop='a' is a column name, but the file has no header"),
    ],
    ids=["unknown name", "duplicate name", "index out of range", "name without header"],
)
def test_invalid_column_error_names_parameter(content, options, message, read_content):
    with pytest.raises(InputError, match=rf"table\.csv: {message}"):
        read_content(content, **options)
