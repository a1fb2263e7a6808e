import gzip

import numpy as np
import pytest

from bench_core import InputError, metrics
from unit.data.sample_table import build_arff, build_csv, quote

TRAINING_CSV = "id,size,eye,kind\n7,1.5,blue,cat\n3,2.5,green,dog\n9,0.5,grey,cat\n4,4,blue,dog\n"
TRAINING_X = [[1.5, 1, 0, 0], [2.5, 0, 1, 0], [0.5, 0, 0, 1], [4, 1, 0, 0]]
TEST_CONTENTS = {
    "same layout": "id,size,eye,kind\n1,6,grey,dog\n1,7,blue,cat\n",
    "other order": "kind;EYE;Size\nDog;Grey;6\ncat;blue;7\n",
    "extra column": "size,extra,eye,kind\n6,1,grey,dog\n7,2,blue,cat\n",
    "ARFF": build_arff({"eye": "{grey,red,blue}", "kind": "{dog,cat}", "size": "real"}, ["grey,dog,6", "blue,cat,7"]),
}


@pytest.fixture
def read_pair(read_content, tmp_path):
    """Return a function that writes a training file and a test file, and reads both."""

    def write_and_read(training_content, test_content, **options):
        (tmp_path / "held.txt").write_bytes(test_content if isinstance(test_content, bytes) else test_content.encode())
        return read_content(training_content, "training.txt", test=tmp_path / "held.txt", **options)

    return write_and_read


@pytest.mark.parametrize("variant", TEST_CONTENTS)
def test_test_rows_follow_training_rows(variant, read_pair):
    data = read_pair(TRAINING_CSV, TEST_CONTENTS[variant])
    assert data.X.tolist() == [*TRAINING_X, [6, 0, 0, 1], [7, 1, 0, 0]]
    assert data.y.tolist() == ["cat", "dog", "cat", "dog", "dog", "cat"]
    assert data.test.tolist() == [False] * 4 + [True] * 2


def test_unseen_values_are_kept_and_reported(read_pair):
    data = read_pair(TRAINING_CSV, "size,eye,extra,kind\n6,red,1,fox\n7,,2,cat\n")
    np.testing.assert_array_equal(data.X[4:], [[6, 0, 0, 0], [7, np.nan, np.nan, np.nan]])
    assert data.y[4] == "fox"
    assert [note for note in data.notes if note.startswith("in held.txt")] == [
        "in held.txt, ignored column 'extra', which the training file lacks",
        "in held.txt, encoded as all zeros the categories of column 'eye' that the training file lacks: 'red'",
        "in held.txt, kept classes that the training file lacks: 'fox'",
    ]


def test_column_type_comes_from_training_file(read_pair):
    data = read_pair(build_csv(c=["low", "high", "low", "01"]), "a,b,c,label\n0,0,01,case\n")
    assert (data.feature_names[2:], data.X[-1, 2:].tolist()) == (["c=01", "c=high", "c=low"], [1, 0, 0])


def test_day_order_comes_from_training_file(read_pair):
    data = read_pair(build_csv(d=["25/12/1970", "13/01/1970"]), "a,b,d,label\n0,0,02/01/1970,case\n", keep="d")
    assert data.X[-1, 2] == 86_400


def test_quoted_code_of_test_file_is_a_new_class(read_pair):
    data = read_pair(build_csv(label=quote("1.1", "1.2")), build_csv(2, quote("1.10", "1.1")))
    assert data.y[-4:].tolist() == ["1.1", "1.2", "1.10", "1.1"]


def test_headerless_files_are_matched_by_position(read_pair):
    data = read_pair("1.5,2,0\n2.5,1,1\n", "3.5,7,1.0\n")
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5, 2], [2.5, 1], [3.5, 7]], [0, 1, 1])


def test_groups_cover_both_files(read_pair):
    data = read_pair(TRAINING_CSV, TEST_CONTENTS["same layout"], group="id")
    assert data.group.tolist() == [7, 3, 9, 4, 1, 1]


@pytest.mark.parametrize(
    ("test_content", "expected"),
    [
        ("2 2:5\n", [0, 5, 0]),
        ("2 0:9 1:5\n", [5, 0, 0]),
        ("2 3:5 8:9\n", [0, 0, 5]),
        ("3,1,2,label\n5,0,4,2\n", [0, 4, 5]),
    ],
    ids=["narrower", "zero-based", "wider", "dense"],
)
def test_libsvm_features_are_matched_by_index(test_content, expected, read_pair):
    data = read_pair("1 1:1 3:2\n2 2:3\n", test_content)
    assert (data.X.toarray().tolist(), data.y.tolist()) == ([[1, 0, 2], [0, 3, 0], expected], [1, 2, 2])


def test_path_hierarchy_covers_test_classes(read_pair):
    data = read_pair(build_csv(label=["a/x", "a/z"]), build_csv(2, ["a/x", "b/w"]))
    assert metrics.tie(["a/x"], ["b/w"], data.hierarchy) == 4


def test_clus_hierarchies_are_merged(read_pair):
    training = build_arff({"a": "numeric", "class": "hierarchical 1,1/1,1/2"}, ["0.5,1/1", "1.5,1/2"])
    test = build_arff({"a": "numeric", "class": "hierarchical 1,1/1,2,2/1"}, ["2.5,1/1", "3.5,2/1"])
    assert metrics.tie(["1/2"], ["2/1"], read_pair(training, test).hierarchy) == 4


@pytest.mark.parametrize(
    ("training_content", "test_content", "message"),
    [
        (TRAINING_CSV, "id,size,kind\n1,6,dog\n", "The test file lacks column 'eye'"),
        (TRAINING_CSV, "id,size,eye\n1,6,grey\n", "The test file lacks column 'kind'"),
        (TRAINING_CSV, "size,eye,kind\n6,grey,dog\nbig,grey,cat\n7,grey,cat\n", "row 3, column 'size': Expected a num"),
        (TRAINING_CSV, "size,eye,kind\ninf,grey,dog\n", "row 2, column 'size': Expected a finite number"),
        (TRAINING_CSV, "size,eye,kind\n6,grey,1\n", "None of the classes"),
        (TRAINING_CSV, "1,6,grey,dog\n2,7,blue,cat\n", "The training file names its columns"),
        ("1.5,2,0\n2.5,1,1\n", "3.5,1\n", "Files without a header .* has 2 columns"),
        (build_csv(label=["2.1", "2.2"]), build_csv(2, ["2.10"]), "'2.1' and '2.10'"),
        (TRAINING_CSV, TRAINING_CSV, "The test file has the same rows"),
        (TRAINING_CSV, gzip.compress(TRAINING_CSV.encode()), "The test file has the same rows"),
        ("1 1:1\n2 2:3\n", "1 1:1\n2 2:3\n", "The test file has the same rows"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "gzip",
)
def test_error_names_test_file(training_content, test_content, message, read_pair):
    with pytest.raises(InputError, match=rf"held\.txt: {message}"):
        read_pair(training_content, test_content)
