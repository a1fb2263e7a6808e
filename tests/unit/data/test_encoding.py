import numpy as np
import pytest

from bench_core import InputError
from unit.data.sample_table import CSV_TEXT

CATEGORICAL_CSV = "sex,eye,y\nf,blue,0\nm,green,1\nf,grey,0\n,blue,1\nm,grey,0\nm,blue,1\n"
ROW_COUNTER_CSV = "".join(f"{row % 3},{row + 1},{row // 10}\n" for row in range(20))


def test_text_columns_become_indicator_features(read_content):
    data = read_content(CATEGORICAL_CSV)
    assert data.feature_names == ["sex", "eye=blue", "eye=green", "eye=grey"]
    np.testing.assert_array_equal(data.X[:4], [[0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1], [np.nan, 1, 0, 0]])


def test_text_column_encoding_is_reported(read_content):
    assert read_content(CATEGORICAL_CSV, label="y").notes == [
        "encoded column 'sex' as 1 for 'm' and 0 otherwise",
        "one-hot encoded column 'eye': blue, green, grey",
    ]


def test_row_counter_is_dropped(read_content):
    assert read_content(ROW_COUNTER_CSV).feature_names == ["0"]


def test_row_counter_is_reported(read_content):
    assert "dropped as identifiers of rows: column 1" in read_content(ROW_COUNTER_CSV).notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV_TEXT.replace("7.5", "7.S"), r"row 3, column 'b c': Expected a number .* got '7\.S'"),
        (CSV_TEXT.replace("7.5", "inf"), "row 3, column 'b c': Expected a finite number, got inf"),
        (CSV_TEXT.replace("8.0,dog", "8.0,"), "row 3, column 'kind': The label is missing"),
        (
            'a,b,kind\n"1,234",1,x\n"2,500",2,z\n"3,100",5,x\n',
            "row 2, column 'a': The comma in '1,234' may be a decimal or a thousands separator",
        ),
    ],
    ids=["not a number", "infinity", "missing label", "ambiguous comma"],
)
def test_invalid_cell_error_gives_position(content, message, read_content):
    with pytest.raises(InputError, match=rf"table\.csv: {message}"):
        read_content(content, label="kind")
