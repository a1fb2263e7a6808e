import pytest

from bench_core import InputError
from unit.data.sample_table import build_arff, build_csv

TRAILING_COLUMNS = {
    "Remarks": ["ok", "retest"],
    "Doctor notes": ["", "", "retest"],
    "other": [f"seen again after {day} days" for day in range(40)],
    "visit": ["2020-01-05", "2020-02-07"],
    "RecordID": [1, 2, 3],
    "diagnosis": [""],
}
WORD_ROWS = ["0,2,sport", "1,0,news", "0,1,sport", "1,3,news"]


@pytest.mark.parametrize("name", TRAILING_COLUMNS)
def test_trailing_non_label_is_rejected(name, read_content):
    content = build_csv(kind=["x", "z"], label=TRAILING_COLUMNS[name]).replace("label", name)
    with pytest.raises(InputError, match=f"last column, column '{name}', .* --label"):
        read_content(content)


def test_dropped_column_is_not_the_label(read_content):
    content = build_csv(kind=["x", "z"], label=["ok", "retest", "ok"]).replace("label", "Remarks")
    assert read_content(content, drop="Remarks").y.tolist() == ["x", "z"] * 20


@pytest.mark.parametrize("word", ["target", "label", "class", "y"])
def test_word_attribute_does_not_displace_arff_class(word, read_content):
    content = build_arff({word: "numeric", "zoo": "numeric", "topic": "{sport,news}"}, WORD_ROWS)
    data = read_content(content, "table.arff")
    assert (data.y.tolist(), data.feature_names) == (["sport", "news"] * 2, [word, "zoo"])


@pytest.mark.parametrize(("class_name", "n_words"), [("category", 1), ("topic", 30)])
def test_binary_word_attribute_does_not_displace_arff_class(class_name, n_words, read_content):
    words = dict.fromkeys(["target", *(f"w{index}" for index in range(n_words))], "{0,1}")
    rows = [f"{row % 3 % 2}," * len(words) + ("sport", "news")[row % 2] for row in range(12)]
    data = read_content(build_arff(words | {class_name: "{sport,news}"}, rows), "table.arff")
    assert (data.y.tolist(), data.feature_names) == (["sport", "news"] * 6, list(words))


def test_class_that_precedes_the_words_is_the_label(read_content):
    attributes = {"@@class@@": "{sport,news}", "target": "numeric", "zoo": "numeric"}
    data = read_content(build_arff(attributes, ["{1 1}", "{0 news,2 1}"] * 3), "table.arff")
    assert (data.y.tolist(), data.feature_names) == (["sport", "news"] * 3, ["target", "zoo"])


def test_named_nominal_attribute_precedes_numeric_last_attribute(read_content):
    content = build_arff({"class": "{x,z}", "a": "numeric"}, ["x,1", "z,1", "x,0", "z,0"])
    assert read_content(content, "table.arff").y.tolist() == ["x", "z"] * 2


@pytest.mark.parametrize(
    "content",
    [
        build_arff({"target": "{0,1}", "zoo": "numeric", "topic": "{sport,news}"}, WORD_ROWS),
        "\n".join(["apple,target,topic", *WORD_ROWS]),
        "\n".join(["x,y,topic", *WORD_ROWS]),
    ],
    ids=["two nominal attributes", "word counts", "coordinates"],
)
def test_contested_label_is_rejected(content, read_content):
    with pytest.raises(InputError, match=r"label column is ambiguous: .*'topic'.* --label"):
        read_content(content)


def test_named_first_column_is_the_label(read_content):
    assert read_content("\n".join(["target,age,sex", *WORD_ROWS])).y.tolist() == [0, 1, 0, 1]
