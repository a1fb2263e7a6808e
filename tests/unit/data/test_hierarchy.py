import pytest

from bench_core import InputError, metrics
from unit.data.sample_table import CSV_TEXT, build_csv, quote


@pytest.mark.parametrize(
    "tree_text",
    [
        "child,parent\ncat,pet\ndog,wild\npet,all\nwild,all\n",
        "parent;child\npet;Cat\nwild;dog\nall;pet\nall;wild\n;all\n",
    ],
    ids=["child first", "parent first"],
)
def test_tree_file_defines_hierarchy(tree_text, read_content, tmp_path):
    (tmp_path / "tree.csv").write_text(tree_text)
    assert metrics.tie(["cat"], ["dog"], read_content(CSV_TEXT, tree=tmp_path / "tree.csv").hierarchy) == 4


def test_path_labels_define_hierarchy(read_content):
    data = read_content(CSV_TEXT.replace("cat", "a/x/same").replace("dog", "b/same"))
    assert metrics.tie(["a/x/same"], ["b/same"], data.hierarchy) == 5


@pytest.mark.parametrize(
    "labels",
    [["1/2/2020", "1/3/2020"], ["yes/no", "yes/yes"], ["A/G", "G/G"], ["HIV/AIDS", "flu"], ["up / left", "up / right"]],
    ids=str,
)
def test_other_labels_with_slashes_define_no_hierarchy(labels, read_content):
    assert read_content(build_csv(label=labels), label="label").hierarchy is None


@pytest.mark.parametrize(
    ("labels", "tree_text", "classes", "expected_distance"),
    [
        (quote("hid", "hId"), "hid,p\nhId,q\np,all\nq,all\n", ["hid", "hId"], 4),
        (quote("2.1", "2.10"), "2.1,2\n2.10,2\n", ["2.1", "2.10"], 2),
        (["2.10", "2.2"], "2.10,2.1\n2.1,2\n2.2,2\n", [2.1, 2.2], 3),
        (["1", "2"], "1.0,3.0\n2.0,3\n3,0\n", [1, 2], 2),
        (["cat", "dog"], "cat,Cat\nCat,all\ndog,all\n", ["cat", "dog"], 3),
    ],
)
def test_tree_file_keeps_distinct_spellings(labels, tree_text, classes, expected_distance, read_content, tmp_path):
    (tmp_path / "tree.csv").write_text(tree_text)
    data = read_content(build_csv(label=labels), tree=tmp_path / "tree.csv")
    assert metrics.tie(classes[:1], classes[1:], data.hierarchy) == expected_distance


def test_ambiguous_node_name_is_rejected(read_content, tmp_path):
    (tmp_path / "tree.csv").write_text("cat,Aa\ndog,AA\nAa,all\n")
    with pytest.raises(InputError, match=r"tree\.csv: 'Aa' and 'AA' .* may be one node or two"):
        read_content(CSV_TEXT, tree=tmp_path / "tree.csv")
