import os
import tracemalloc
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from bench_core import InputError, metrics
from bench_core.data.readers.formats.arff_rows import MIN_BLOCK_ROWS
from unit.data.format_helpers import get_cells, get_columns, parse_content, to_list

CLUS_HEADER = "@RELATION r\n@ATTRIBUTE a numeric\n@ATTRIBUTE class hierarchical 1,1/1,1/2,2\n@DATA\n"
CLUS_ARFF = CLUS_HEADER + "0.5,1@1/2\n?,2\n"
HEADER = "@relation sensors\n@attribute flow numeric\n@attribute depth numeric\n@attribute class {low,high}\n@data\n"
ROWS = "4.5,2,low\n1.25,7,high\n3.5,3,low\n0.75,8,high\n"
KEEL_HEADER = (
    "@relation sensors\n@attribute flow real [0.75, 5.5]\n@attribute depth integer[1,8]\n"
    "@attribute class{low, high}\n@inputs flow, depth\n@outputs class\n@data\n"
)
VARIANTS = {
    "trailing commas": HEADER.replace("high}", "high,}") + ROWS.replace("\n", ",\n"),
    "range": HEADER.replace("depth numeric", "depth integer [0,9]") + ROWS,
    "fraction in integer": HEADER.replace("flow numeric", "flow integer") + ROWS,
    "tabs": HEADER.replace(" ", "\t") + ROWS.replace(",", "\t"),
    "mixed separators": HEADER.replace("low,", "low ") + ROWS.replace(",l", " l").replace(",", " ,\t"),
    "comments": ("% it's\n" + HEADER + ROWS).replace("\n", " % it's {1}\n%\n\n"),
    "keyword case": HEADER.replace("@attribute", "@ATTRIBUTE").replace("numeric", "Real").replace("@d", "@D") + ROWS,
    "quotes": HEADER.replace("flow", '"flow"') + ROWS.replace("low", "'low'").replace("4.5", '"4.5"'),
    "attribute weights": HEADER.replace("numeric", "numeric {0.5}").replace("}\n@d", "} {2}\n@d") + ROWS,
    "CR LF": (HEADER + ROWS).replace("\n", "\r\n"),
    "KEEL": KEEL_HEADER + ROWS.replace(",", ", "),
    "KEEL, singular keywords": KEEL_HEADER.replace("puts", "put").replace("put class", "put Class") + ROWS,
    "KEEL without @outputs": KEEL_HEADER.replace("@outputs class\n", "") + ROWS,
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_arff_variant_gives_expected_values(variant, read_content):
    data = read_content(VARIANTS[variant], "table.dat")
    assert data.X.tolist() == [[4.5, 2], [1.25, 7], [3.5, 3], [0.75, 8]]
    assert (list(data.feature_names), data.y.tolist()) == (["flow", "depth"], ["low", "high"] * 2)


@pytest.mark.parametrize("repeat_count", [3, MIN_BLOCK_ROWS])
@pytest.mark.parametrize("classes", [["hid", "hId", "hEd"], ["2.1", "2.2", "2.10"], ["NA", "null", "True"]])
def test_declared_classes_are_verbatim(classes, repeat_count, read_content):
    rows = "".join(f"{index}.5,0.25,{name}\n" for index, name in enumerate(classes)) * repeat_count
    data = read_content(HEADER.replace("low,high", ",".join(classes)) + rows, "table.arff")
    assert data.y.tolist() == classes * repeat_count


def test_quoted_question_mark_is_a_level():
    table = parse_content("@relation r\n@attribute a {'?',b}\n@attribute s string\n@data\n'?','?'\n?,?\n", "t.arff")
    assert get_columns(table) == {"a": ["?", None], "s": ["?", None]}


def test_escapes_are_replaced():
    table = parse_content("@relation r\n@attribute s string\n@data\n" + r"'a\'b\\c\t\%\101, {}'", "t.arff")
    assert get_cells(table, 0) == ["a'b\\c\t%A, {}"]


def test_sparse_row_omits_zeros_and_first_levels():
    table = parse_content(HEADER + "{2 high, 0 2}\n{}\n0,3,low\n{1 ?}\n", "t.arff")
    assert get_columns(table) == {"flow": [2, 0, 0, 0], "depth": [0, 0, 3, None], "class": ["high"] + ["low"] * 3}
    assert table.numeric_values.nnz == 6


def test_sparse_binary_attributes_take_memory_per_entry():
    header = "@relation r\n" + "".join(f"@attribute w{index} {{0,1}}\n" for index in range(10_000)) + "@data\n"
    tracemalloc.start()
    table = parse_content(header + "".join(f"{{{row} 1}}\n" for row in range(2000)), "t.arff", encoding="utf-8")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.numeric_values.shape == (2000, 10_000) and peak_bytes < 2000 * 10_000


@pytest.mark.parametrize(
    ("rows", "expected_notes"),
    [
        ("1,2,high,{0.5}\n{0 1,1 2,2 high} {3}\n", ["ignored the instance weights of 2 rows: every row counts once"]),
        ("1,2,high,{1}\n1,2,high {1.0}\n", []),
    ],
)
def test_instance_weights_are_reported(rows, expected_notes):
    table = parse_content(HEADER + rows, "t.arff")
    assert (to_list(table.numeric_values), table.notes) == ([[1, 2, 1]] * 2, expected_notes)


@pytest.mark.parametrize(
    ("pattern", "token", "expected"),
    [
        ("", "2001-04-03T12:12:09", (2001, 4, 3, 12, 12, 9)),
        ('"yyyy-MM-dd HH:mm:ss.SSS"', "'2001-04-03 12:12:09.250'", (2001, 4, 3, 12, 12, 9, 250_000)),
        ("dd/MM/yy % day first", "03/04/01", (2001, 4, 3)),
        ("\"EEE, d MMM yyyy 'at' h:mm a\"", "'Tue, 3 Apr 2001 at 1:05 PM'", (2001, 4, 3, 13, 5)),
        ("yyyy-MM-dd'T'HH:mmXXX", "2001-04-03T12:00+02:00", (2001, 4, 3, 10)),
        ("HH:mm", "01:30", (1970, 1, 1, 1, 30)),
    ],
)
def test_date_is_seconds_since_1970(pattern, token, expected):
    table = parse_content(f"@relation r\n@attribute t date {pattern}\n@data\n{token}\n?\n", "t.arff")
    assert (get_cells(table, 0), table.date_columns) == ([datetime(*expected, tzinfo=UTC).timestamp(), None], {0})


@pytest.mark.parametrize("n_valid_rows", [0, MIN_BLOCK_ROWS])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2,Low", ", column 'class': The value 'Low' is not among the declared levels: 'low', 'high'"),
        ("1,2", ": Expected 3 values, one per attribute, got 2"),
        ("1,,low", ": Expected 3 values, one per attribute, got 2"),
        ("1,2,low,4", ": Expected 3 values, one per attribute, got 4"),
        ("1_0,2,low", r", column 'flow': Expected a number or \?, got '1_0'"),
        ("1,True,low", r", column 'depth': Expected a number or \?, got 'True'"),
        ("1,2,'low", ": A quote is not closed"),
        ("1,2,low,{x}", ": Expected a number as the instance weight"),
        ("{0 1,3 1}", ": Expected an attribute index from 0 to 2, got '3'"),
        ("{0 1,0 2}", ": Index 0 occurs more than once"),
        ("{0 1,1}", ": Expected a sparse row"),
    ],
)
def test_malformed_row_error_gives_line(row, message, n_valid_rows):
    with pytest.raises(InputError, match=f"line {7 + n_valid_rows}{message}"):
        parse_content(HEADER + "% comment\n" + "1,2,low\n" * n_valid_rows + row, "t.arff")


@pytest.mark.parametrize("last_type", ["numeric", "string", "{''}"])
def test_short_row_in_a_block_is_not_padded(last_type):
    header = f"@relation r\n@attribute a numeric\n@attribute b {last_type}\n@data\n"
    with pytest.raises(InputError, match="Expected 2 values, one per attribute, got 1"):
        parse_content(header + "1,?\n" * MIN_BLOCK_ROWS + "1\n", "t.arff")


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("@attribute bag relational\n@attribute x numeric\n@end bag", "line 3: Attribute 'bag' is relational"),
        ("@attribute flow real", "line 3: Attribute 'flow' is declared twice"),
        ("@attribute my depth real", "line 3: Expected numeric, .* must be quoted"),
        ("@attribute b {x,x}", "line 3: Attribute 'b' declares the level 'x' twice"),
        ("@attribute b {x,y", "line 3: Expected } after the levels"),
        ("@attribute t date 'yyyy-ww'", "unsupported letter 'w'"),
        ("@atribute b real", "line 3: Expected @relation, @attribute or @data, got '@atribute'"),
        ("@outputs flow, class", "Expected one attribute in @outputs, got 'flow', 'class'"),
        ("@inputs other", "@inputs lists 'other', which is not a declared attribute"),
    ],
)
def test_malformed_header_is_rejected(declaration, message):
    with pytest.raises(InputError, match=message):
        parse_content(HEADER.replace("@attribute depth numeric", declaration) + ROWS, "t.arff")


def test_keel_roles_select_the_columns():
    table = parse_content(
        "@relation r\n@attribute unused real\n@attribute kind {very low, Crohn's}\n@attribute x real[0,1]\n"
        "@inputs x\n@outputs kind\n@data\n1, very low, <null>\n2, Crohn's, 0.5\n",
        "t.dat",
    )
    assert (get_columns(table), table.label_column) == ({"kind": ["very low", "Crohn's"], "x": [None, 0.5]}, 0)
    assert table.notes == ["skipped the attributes that are in neither @inputs nor @outputs: 'unused'"]


def test_clus_arff_label_is_deepest_path(read_content):
    assert read_content(CLUS_ARFF, "table.arff").y.tolist() == ["1/2", "2"]


def test_clus_arff_defines_hierarchy(read_content):
    assert metrics.tie(["1/2"], ["2"], read_content(CLUS_ARFF, "table.arff").hierarchy) == 3


def test_clus_arff_multilabel_row_is_rejected(read_content):
    with pytest.raises(InputError, match="line 5, column 'class': '1/1@2' spans multiple branches"):
        read_content(CLUS_HEADER + "0.5,1/1@2\n", "table.arff")


def test_vowel_has_eleven_classes_of_90_rows():
    if not (path := Path(os.environ.get("FEATBENCH_DATA", ""), "vowel.arff")).exists():
        pytest.skip("vowel.arff is not in FEATBENCH_DATA")
    table = parse_content(path.read_bytes(), path.name)
    assert list(Counter(get_cells(table, table.default_label_column)).values()) == [90] * 11
