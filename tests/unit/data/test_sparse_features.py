import numpy as np
import pytest

from bench_core import InputError
from unit.data.sample_table import build_arff

LIBSVM_TEXT = "1 1:0 4:2\n2 2:3\n"


def test_sparse_file_keeps_stored_zeros_and_empty_columns(read_content):
    X = read_content(LIBSVM_TEXT, "table.svm").X
    assert (X.shape, X.data.tolist(), X.indices.tolist()) == ((2, 4), [0, 2, 3], [0, 3, 1])


def test_unstored_zero_gives_dense_matrix(read_content):
    assert read_content(LIBSVM_TEXT, "table.svm", unstored="zero").X.tolist() == [[0, 0, 0, 2], [0, 3, 0, 0]]


def test_unstored_zero_above_cell_limit_is_rejected(read_content):
    with pytest.raises(InputError, match=r"exceeds the limit of 500,000,000 cells\. Use --unstored absent"):
        read_content("1 1:1\n2 1000000:1\n" * 300, "table.svm", unstored="zero")


def test_unknown_unstored_value_is_rejected(read_content):
    with pytest.raises(InputError, match="got 'nan'"):
        read_content(LIBSVM_TEXT, "table.svm", unstored="nan")


def test_wide_sparse_file_has_names_after_drop(read_content):
    data = read_content("1 1:5 3:6\n2 1000000:7\n", "table.svm", drop="2")
    assert (data.feature_names[:2], data.feature_names[-1]) == (["1", "3"], "1000000")
    assert data.X.indices.tolist() == [0, 1, 999_998]


def test_sparse_nominal_attributes_are_encoded(read_content):
    attributes = {"word": "{0,1}", "eye": "{grey,blue,red}", "a": "numeric", "class": "{x,z}"}
    data = read_content(build_arff(attributes, ["{0 1,1 red}", "{2 5,3 z}", "{1 blue,2 ?}"]), "table.arff")
    assert data.feature_names == ["word", "eye=blue", "eye=grey", "eye=red", "a"]
    np.testing.assert_array_equal(data.X.toarray(), [[1, 0, 0, 1, 0], [0, 0, 1, 0, 5], [0, 1, 0, 0, np.nan]])


def test_sparse_row_counter_is_dropped(read_content):
    content = "".join(f"{row // 10} 1:{row + 1} {2 + row % 3}:1\n" for row in range(20))
    assert read_content(content, "table.svm").feature_names == ["2", "3", "4"]
