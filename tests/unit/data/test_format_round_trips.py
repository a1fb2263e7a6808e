"""Property tests: a table that is written in any valid spelling is parsed to the same values."""

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from bench_core.data.readers.formats.arff_rows import MIN_BLOCK_ROWS
from unit.data.format_helpers import get_columns, parse_content, quick_property, to_list

NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9, 9).map(float)
WORDS = st.sampled_from(["a", "A", "2.1", "2.10", "1", "01", "NA", "null", "nan", "true", "x_1", "1_0", "é", "温度"])
TEXTS = WORDS | st.text("ab ,'\"\\%{}?\t\né", min_size=1, max_size=4)
ESCAPES = {"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"}


def format_token(value, quote):
    if not isinstance(value, str):
        return "?" if value is None else repr(value).removesuffix(".0")
    is_word = not set(value) & set(" ,'\"\\%{}?\t\n")
    return value if is_word else quote + value.translate(str.maketrans(ESCAPES)) + quote


@st.composite
def draw_columns(draw, texts):
    """Draw {name: (type, cells)}, where the type of a nominal column is its list of levels."""
    n_rows, columns = draw(st.integers(1, 4)), {}
    for name in draw(st.lists(texts, min_size=1, max_size=4, unique=True)):
        kind = draw(st.sampled_from(["numeric", "string"]) | st.lists(texts, min_size=1, max_size=3, unique=True))
        values = NUMBERS if kind == "numeric" else texts if kind == "string" else st.sampled_from(kind)
        columns[name] = kind, draw(st.lists(values | st.none(), min_size=n_rows, max_size=n_rows))
    return columns


def format_header(columns, quote, separator):
    lines = ["@relation r"]
    for name, (kind, _) in columns.items():
        definition = (
            kind if isinstance(kind, str) else f"{{{separator.join(format_token(item, quote) for item in kind)}}}"
        )
        lines.append(f"@attribute {format_token(name, quote)} {definition}")
    return "\n".join(lines) + "\n"


def get_rows(columns):
    return list(zip(*(cells for _, cells in columns.values()), strict=True))


@quick_property
@given(
    columns=draw_columns(WORDS) | draw_columns(TEXTS),
    quote=st.sampled_from("'\""),
    separator=st.sampled_from([",", " ", "\t", " , "]),
    ending=st.sampled_from(["\n", ",\n", "\r\n\n", " % it's\n", " {2}\n"]),
    repeat_count=st.sampled_from([1, MIN_BLOCK_ROWS]),
)
def test_dense_arff_round_trips(columns, quote, separator, ending, repeat_count):
    rows = "".join(separator.join(format_token(cell, quote) for cell in row) + ending for row in get_rows(columns))
    table = parse_content(format_header(columns, quote, separator) + "@data\n" + rows * repeat_count, "t.arff")
    assert get_columns(table) == {name: cells * repeat_count for name, (_, cells) in columns.items()}


@quick_property
@given(columns=draw_columns(TEXTS), order=st.sampled_from([1, -1]))
def test_sparse_arff_round_trips(columns, order):
    defaults = [0 if kind == "numeric" else None if kind == "string" else kind[0] for kind, _ in columns.values()]
    content = format_header(columns, "'", ",") + "@data\n"
    for row in get_rows(columns):
        entries = [f"{index} {format_token(cell, "'")}" for index, cell in enumerate(row) if cell != defaults[index]]
        content += f"{{{','.join(entries[::order])}}}\n"
    table = parse_content(content, "t.arff")
    assert table.is_sparse and get_columns(table) == {name: cells for name, (_, cells) in columns.items()}


@quick_property
@given(columns=draw_columns(WORDS), data=st.data())
def test_keel_round_trips(columns, data):
    output = data.draw(st.sampled_from(list(columns)))
    content = format_header(columns, "", ", ").replace(" numeric", " real[0, 1]")
    content += f"@inputs {', '.join(name for name in columns if name != output)}\n@outputs {output}\n@data\n"
    for row in get_rows(columns):
        content += ", ".join("<null>" if cell is None else format_token(cell, "") for cell in row) + "\n"
    table = parse_content(content, "t.dat")
    assert get_columns(table) == {name: cells for name, (_, cells) in columns.items()}
    assert table.column_names[table.label_column] == output


@quick_property
@given(st.lists(st.tuples(st.integers(-3, 3), st.dictionaries(st.integers(1, 30), NUMBERS, max_size=4)), min_size=1))
def test_libsvm_round_trips(rows):
    lines = [f"{label:+} " + " ".join(f"{index}:{value!r}" for index, value in row.items()) for label, row in rows]
    table = parse_content("\n".join(lines), "t.svm")
    parsed_rows = [{} for _ in range(table.n_rows)]
    entries = table.numeric_values.tocoo()
    for row, column, value in zip(entries.row, entries.col, entries.data, strict=True):
        parsed_rows[row][table.column_names[column]] = value
    assert parsed_rows == [{str(index): value for index, value in row.items()} | {"label": y} for y, row in rows]


def test_libsvm_reads_scikit_learn_output():
    X, y, buffer = sparse.random_array((50, 20), density=0.3, rng=0).toarray().round(6), np.arange(50) % 3, io.BytesIO()
    dump_svmlight_file(X, y, buffer, comment="by scikit-learn", query_id=y)
    assert to_list(parse_content(buffer.getvalue(), "t").numeric_values) == np.column_stack([X, y]).tolist()
