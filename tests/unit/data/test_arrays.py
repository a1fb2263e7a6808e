from io import BytesIO

import numpy as np
import pytest
from scipy import io, sparse

from bench_core import InputError, metrics, read_data
from unit.data.format_helpers import get_cells, make_mat_v7_3, parse_content, save_to_bytes, to_list
from unit.data.sample_table import LABELS, X

COMPLETE_X = np.nan_to_num(X)
NUMERIC_LABELS = np.array([1, 2, 3, 1, 2, 3])
TREE_MATRIX = np.array([[4, 2], [4, 2], [5, 1], [5, 1], [0, 0]], np.uint8)
SINGLE_MATRIX_VARIABLES = {"any_name": np.column_stack([COMPLETE_X, NUMERIC_LABELS]), "tree": TREE_MATRIX}


def assert_equals_arrays(data):
    assert (to_list(data.X), data.y.tolist()) == (COMPLETE_X.tolist(), NUMERIC_LABELS.tolist())


def make_mat_v5(variables):
    return save_to_bytes(lambda file: io.savemat(file, variables))


both_mat_versions = pytest.mark.parametrize("make_mat", [make_mat_v5, make_mat_v7_3])
ONE_HOT = np.eye(3)[NUMERIC_LABELS - 1]
WORDS = ["cat", "horse", "cat", "horse", "x", "cat"]
LABEL_STORAGES = {
    "row": (NUMERIC_LABELS[None], NUMERIC_LABELS.tolist()),
    "column": (NUMERIC_LABELS[:, None], NUMERIC_LABELS.tolist()),
    "logical": (NUMERIC_LABELS[:, None] == 2, [0, 1, 0, 0, 1, 0]),
    "sparse": (sparse.csc_array(NUMERIC_LABELS[:, None] - 1.0), [0, 1, 2, 0, 1, 2]),
    "cell array of strings": (np.array(WORDS, dtype=object)[:, None], WORDS),
    "cell array of numbers": (NUMERIC_LABELS.astype(object), NUMERIC_LABELS.tolist()),
    "mixed cell array": (np.array(["a", 2.0, 0.1] * 2, dtype=object), ["a", "2", "0.1"] * 2),
    "char matrix": (np.array(WORDS), WORDS),
    "char column": (np.array(list("BMBMMB")), list("BMBMMB")),
    "char row": (np.array(["BMBMMB"]), list("BMBMMB")),
    "one-hot": (ONE_HOT, NUMERIC_LABELS.tolist()),
    "one-hot with a row per class and -1": (2 * ONE_HOT.T - 1, NUMERIC_LABELS.tolist()),
    "sparse one-hot": (sparse.csc_array(ONE_HOT), NUMERIC_LABELS.tolist()),
}


@both_mat_versions
@pytest.mark.parametrize("storage", LABEL_STORAGES)
def test_mat_labels_are_read_from_any_storage(storage, make_mat):
    labels, expected = LABEL_STORAGES[storage]
    table = parse_content(make_mat({"X": COMPLETE_X, "Y": labels}), "table.mat")
    assert (to_list(table.numeric_values[:, :-1]), get_cells(table, 3)) == (COMPLETE_X.tolist(), expected)


@both_mat_versions
@pytest.mark.parametrize("samples_in_columns", [False, True])
def test_mat_sparse_matrix_stays_sparse(samples_in_columns, make_mat):
    matrix = sparse.csc_array(COMPLETE_X.T if samples_in_columns else COMPLETE_X)
    table = parse_content(make_mat({"X": matrix, "Y": NUMERIC_LABELS}), "t.mat", samples_in_columns=samples_in_columns)
    assert table.numeric_values.format == "csr"
    assert to_list(table.numeric_values) == SINGLE_MATRIX_VARIABLES["any_name"].tolist()


def test_mat_multilabel_matrix_is_rejected():
    with pytest.raises(InputError, match="row 1 is not a single 1 among zeros"):
        parse_content(make_mat_v5({"X": COMPLETE_X, "Y": 1 - ONE_HOT}), "table.mat")


def test_mat_invalid_element_type_is_rejected():
    content = bytearray(make_mat_v5({"X": COMPLETE_X}))
    content[176] = 8  # The type of the values: 9 is double, and 8 is reserved.
    with pytest.raises(InputError, match=r"damaged, .* got element type 8"):
        parse_content(bytes(content), "table.mat")


def test_mat_categorical_reference_is_not_read_as_labels():
    reference = np.array([0xDD000000, 2, 1, 1, 1, 1], dtype=np.uint32)
    with pytest.raises(InputError, match=r"'Y' is a MATLAB object, .* cellstr"):
        parse_content(make_mat_v7_3({"X": COMPLETE_X, "Y": reference}), "table.mat")


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_npz_sparse_matrix_stays_sparse(layout):
    with np.load(
        BytesIO(save_to_bytes(lambda file: sparse.save_npz(file, sparse.csr_array(COMPLETE_X).asformat(layout))))
    ) as parts:
        table = parse_content(save_to_bytes(lambda file: np.savez(file, **parts, y=NUMERIC_LABELS)), "table.npz")
    assert table.is_sparse and to_list(table.numeric_values) == SINGLE_MATRIX_VARIABLES["any_name"].tolist()


def test_sparse_index_out_of_range_is_rejected():
    parts = {"data": [1.0], "indices": [10**6], "indptr": [0, 1, 1], "shape": [2, 2], "format": "csc", "y": [0, 1]}
    with pytest.raises(InputError, match="damaged"):
        parse_content(save_to_bytes(lambda file: np.savez(file, **parts)), "table.npz")


@pytest.mark.parametrize(
    "variables",
    [{"X": sparse.csc_matrix(COMPLETE_X), "Y": NUMERIC_LABELS[:, None]}, SINGLE_MATRIX_VARIABLES],
    ids=["sparse X with Y", "single matrix"],
)
def test_mat_layout_round_trips(variables, tmp_path):
    io.savemat(tmp_path / "table.mat", variables)
    assert_equals_arrays(read_data(tmp_path / "table.mat"))


def test_mat_tree_variable_defines_hierarchy(tmp_path):
    io.savemat(tmp_path / "table.mat", SINGLE_MATRIX_VARIABLES)
    assert metrics.tie([1, 1], [2, 3], read_data(tmp_path / "table.mat").hierarchy) == 2.5


def test_npz_round_trips(tmp_path):
    np.savez(tmp_path / "table.npz", X=COMPLETE_X, y=NUMERIC_LABELS)
    assert_equals_arrays(read_data(tmp_path / "table.npz"))


def test_npz_with_pickled_objects_is_rejected(tmp_path):
    np.savez(tmp_path / "table.npz", X=X, y=np.array(LABELS, dtype=object))
    with pytest.raises(InputError, match="never loaded"):
        read_data(tmp_path / "table.npz")
