import tracemalloc

import pytest

from bench_core import InputError
from unit.data.format_helpers import get_columns, parse_content, to_list


@pytest.mark.parametrize(
    ("content", "expected"),
    [("1 0:5 2:7\n", {"0": [5], "1": [0], "2": [7], "label": [1]}), ("-1 1:4\n", {"1": [4], "label": [-1]})],
    ids=["zero-based", "one-based"],
)
def test_libsvm_feature_name_is_file_index(content, expected):
    assert get_columns(parse_content(content, "table.txt")) == expected


@pytest.mark.parametrize("file_name", ["table.svm", "table.txt", "table.dat", "table"])
def test_libsvm_variants_give_expected_values(file_name, read_content):
    content = "# comment\n2.0e+00\n\n1.0e+00 qid:3 2:1.5 1:-4 # 5:1\r\n+1\t1:2e-1\t\n 2 2:3"
    data = read_content(content, file_name)
    assert (to_list(data.X), data.y.tolist()) == ([[0, 0], [-4, 1.5], [0.2, 0], [0, 3]], [2, 1, 1, 2])


def test_libsvm_explicit_zero_stays_stored():
    matrix = parse_content("1 3:0 1:2\n", "table.svm").numeric_values
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 2, 3], [2, 0, 1])


def test_libsvm_memory_is_independent_of_column_count():
    tracemalloc.start()
    table = parse_content("1 1:1\n2 100000000:1\n", "table.svm", encoding="utf-8")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.column_names[-2:] == ["100000000", "label"] and peak_bytes < 10_000_000


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,3 1:1", "Expected a numeric label .* '1,3'. .* multi-label"),
        ("1:1 2:1", "Expected a numeric label .* '1:1'"),
        ("1 4:1 2:1 4:1", "Index 4 occurs more than once"),
        ("2.10 1:1", "The labels '2.1' and '2.10' may be one class or two"),
        ("1 1:1 2000000000:1", "Index 2,000,000,000 exceeds the limit of 100,000,000 columns"),
        *((f"1 1:1 {entry}", f"Expected index:value .* '{entry}'") for entry in ("2", "2:", "-2:1", "2:x", "2:1:3")),
        ("1 2:1_0", "Expected index:value"),
    ],
)
def test_libsvm_error_gives_line(row, message):
    with pytest.raises(InputError, match=f"line 3: {message}"):
        parse_content(f"2.1 1:1 4:1\n\n{row}\n1 1:1\n", "table.txt")
