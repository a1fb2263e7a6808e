import csv
import string

import numpy as np
import pandas as pd
import pytest

from bench_core import InputError, read_data
from unit.data.sample_table import build_arff, build_csv, quote

AMBIGUOUS_PAIRS = [("2.1", "2.10"), ("1", "01"), ("hid", "hId"), ("Aa", "AA"), ("m", "M")]


@pytest.mark.parametrize(
    "classes", [["bit", "bIt", "bEt"], ["2.1", "2.2", "2.10"], ["yes", "Yes", "YES"], ["NA", "None", "EU"]], ids=str
)
def test_declared_classes_are_verbatim(classes, read_content):
    rows = [f"{row % 7}.5,{classes[row % 3]}" for row in range(30)]
    content = build_arff({"a": "numeric", "class": "{" + ",".join(classes) + "}"}, rows)
    assert read_content(content, "table.arff").y.tolist() == classes * 10


def test_declared_integer_classes_stay_integers(read_content):
    content = build_arff({"a": "numeric", "class": "{10,2}"}, ["0.5,10", "1.5,2"])
    assert read_content(content, "table.arff").y.tolist() == [10, 2]


def test_vowel_file_has_eleven_classes(data_file):
    assert np.unique(read_data(data_file("vowel.arff")).y, return_counts=True)[1].tolist() == [90] * 11


@pytest.mark.parametrize(
    "classes", [*AMBIGUOUS_PAIRS, ("1.10", "1.2"), ("01", "02"), ("NA", "EU"), ("None", "null")], ids=str
)
def test_quoted_classes_are_verbatim(classes, read_content):
    assert read_content(build_csv(label=quote(*classes))).y.tolist() == list(classes) * 20


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1.1", "1.10", "1.2"], ["1.1", "1.10", "1.2"]),
        (["1.0", "2.0", "1"], [1, 2, 1]),
        (["yes", "no", "Yes"], ["yes", "no", "yes"]),
        (["NA", "EU", "NA"], ["NA", "EU", "NA"]),
    ],
)
def test_labels_of_fully_quoted_file(labels, expected, read_content):
    frame = pd.DataFrame({"a": [0.5, 2.5, 1.5], "label": labels})
    assert read_content(frame.to_csv(index=False, quoting=csv.QUOTE_ALL)).y.tolist() == expected


def test_quoted_classes_of_transposed_file_are_verbatim(read_content):
    content = 'gene,s1,s2,s3\ng1,0.5,2.5,1.5\nlabel,"1.1","1.10","1.1"\n'
    assert read_content(content, samples_in_columns=True).y.tolist() == ["1.1", "1.10", "1.1"]


def test_text_codes_of_workbook_are_verbatim(tmp_path):
    pd.DataFrame({"a": [0.5, 2.5, 1.5], "label": ["1.1", "1.10", "1.2"]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert read_data(tmp_path / "t.xlsx").y.tolist() == ["1.1", "1.10", "1.2"]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["yes", "Yes", "YES", "yes", "no"], ["yes"] * 4 + ["no"]),
        (quote("yes", "Yes", "YES", "yes", "no"), ["yes"] * 4 + ["no"]),
        (["1", "1.0", "+1", "1e0", "2.00"], [1, 1, 1, 1, 2]),
        (quote(10, 2, 10, 2, 2), [10, 2, 10, 2, 2]),
        (["True", "FALSE", "true", "False", "False"], [1, 0, 1, 0, 0]),
        ([2**53, 2**53 + 1, 1, 1, 1], [2**53, 2**53 + 1, 1, 1, 1]),
    ],
    ids=["letter case", "quoted letter case", "numbers", "quoted integers", "booleans", "long integers"],
)
def test_undeclared_labels_have_expected_classes(labels, expected, read_content):
    assert read_content(build_csv(label=labels)).y.tolist() == expected * 8


@pytest.mark.parametrize("pair", AMBIGUOUS_PAIRS, ids=str)
@pytest.mark.parametrize("label", ["label", "other"])
def test_ambiguous_classes_are_rejected(pair, label, read_content):
    content = build_csv(label=pair).replace("label", label)
    with pytest.raises(InputError, match=f"'{pair[0]}' and '{pair[1]}' in column '{label}' may be one class or two"):
        read_content(content)


def test_alphabet_classes_are_distinct(read_content):
    assert "".join(read_content(build_csv(104, string.ascii_letters)).y) == string.ascii_letters * 2


def test_unquoted_marker_among_quoted_labels_is_missing(read_content):
    with pytest.raises(InputError, match="row 4, column 'label': The label is missing"):
        read_content(build_csv(label=['"NA"', '"EU"', "NA"]))


def test_ambiguous_categories_are_rejected(read_content):
    with pytest.raises(InputError, match="'Aa' and 'AA' in column 'gene' may be one category or two"):
        read_content(build_csv(gene=["Aa", "AA", "aa"]))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["AA", "Aa", "aa"], {"keep": "c"}, ["AA", "Aa", "aa"]),
        (quote("AA", "Aa", "aa"), {}, ["AA", "Aa", "aa"]),
        (quote("1.1", "1.10", "1.2"), {}, ["1.1", "1.10", "1.2"]),
        (quote("1", "2", "3+"), {}, ["1", "2", "3+"]),
        (quote("AS", "EU", "NA"), {}, ["AS", "EU", "NA"]),
        (["blue", "green", "red", "Red"], {}, ["blue", "green", "red"]),
    ],
)
def test_feature_has_expected_categories(cells, options, expected, read_content):
    data = read_content(build_csv(c=cells), **options)
    assert data.feature_names[2:] == [f"c={category}" for category in expected]
    assert data.X[:3, 2:].tolist() == np.eye(3).tolist()


@pytest.mark.parametrize("cells", [["2.1", "2.10", "3"], quote("2.1", "2.1", "3")], ids=["unquoted", "quoted"])
def test_numeric_feature_stays_numeric(cells, read_content):
    assert read_content(build_csv(c=cells)).X[:3, 2].tolist() == [2.1, 2.1, 3]


def test_ambiguous_classes_of_wide_file_are_rejected(read_content):
    with pytest.raises(InputError, match="'1' and '01'"):
        read_content(build_csv(4, ["1", "01"], **{f"f{column}": [0.5] for column in range(500)}))
