import numpy as np
import pandas as pd
import pytest

from bench_core import InputError
from unit.data.sample_table import build_arff, build_csv

ROWS = np.arange(40)
SHUFFLED = np.random.default_rng(1).permutation(40)
CERTAIN_COLUMNS = {
    "n": ROWS + 1,
    "No.": ROWS,
    "id": SHUFFLED * 7 + 100,
    "PatientID": [*(SHUFFLED[1:] + 100), "A17"],
    "name": [f"s{row}" for row in SHUFFLED],
}
DOUBTFUL_COLUMNS = {
    "income": 1000 + 13 * ROWS**2,
    "year": 1980 + ROWS,
    "age": ROWS + 1,
    "countdown": 900 - 3 * ROWS,
    "rank": SHUFFLED + 1,
    "batch": ROWS // 5,
    "code": [*(3 * ROWS[:20]), 1, *(3 * ROWS[21:])],
    "NO": ROWS * 37 % 211,
    "subject": SHUFFLED % 8 + 1,
    "record": SHUFFLED * 3 + 500,
    "site_id": SHUFFLED % 4 + 1,
    "time": ROWS**2 / 8,
}
DOUBTFUL_TEXT_COLUMNS = {
    "patient": [f"P{row % 8}" for row in SHUFFLED],
    "participant": np.repeat(["Ann", "Bob", "Eve", "Tom"], 10),
    "cage": [f"C{row // 5}" for row in ROWS],
    "town": [f"town {row % 25}" for row in SHUFFLED],
    "Remarks": ["", "", "retest", "ok"],
}


@pytest.mark.parametrize("name", CERTAIN_COLUMNS)
def test_certain_identifier_is_dropped(name, read_content):
    data = read_content(build_csv(**{name: CERTAIN_COLUMNS[name]}))
    assert data.feature_names == ["a", "b"]
    assert f"dropped as identifiers of rows: column {name!r}" in data.notes


def test_filtered_pandas_index_is_dropped(read_content):
    frame = pd.DataFrame({"a": [0.5, 2.5, 1.5], "label": [0, 1, 0]}, index=[17, 3, 8])
    assert read_content(frame.to_csv()).X.tolist() == [[0.5], [2.5], [1.5]]


def test_nominal_row_name_is_dropped(read_content):
    names = [f"s{row:03}" for row in range(120)]
    attributes = {"who": "{" + ",".join(names) + "}", "a": "numeric", "class": "{low,high}"}
    rows = [f"{name},{row % 7}.5,{['low', 'high'][row % 2]}" for row, name in enumerate(names)]
    assert read_content(build_arff(attributes, rows), "table.arff").feature_names == ["a"]


@pytest.mark.parametrize(("name", "values"), (DOUBTFUL_COLUMNS | DOUBTFUL_TEXT_COLUMNS).items())
def test_doubtful_column_is_rejected(name, values, read_content):
    with pytest.raises(InputError, match=f"features: column '{name}' .* --drop .* --keep"):
        read_content(build_csv(**{name: values}))


def test_one_error_names_all_doubtful_columns(read_content):
    with pytest.raises(InputError, match="--group") as error:
        read_content(build_csv(**DOUBTFUL_COLUMNS))
    assert all(f"column {name!r}" in str(error.value) for name in DOUBTFUL_COLUMNS)


def test_kept_columns_are_features(read_content):
    columns = {"id": ROWS, **DOUBTFUL_COLUMNS}
    data = read_content(build_csv(**columns), keep=[2, *DOUBTFUL_COLUMNS])
    assert data.X[:, 2:].T.tolist() == [list(values) for values in columns.values()]


def test_kept_row_names_are_one_hot_encoded(read_content):
    data = read_content(build_csv(name=[f"s{row:02}" for row in ROWS]), keep="name")
    assert data.X[:, 2:].tolist() == np.eye(40).tolist()


@pytest.mark.parametrize(
    "columns",
    [
        {"income": SHUFFLED * 311 + 20_000},
        {"NO": ROWS * 37 % 211, "NO2": ROWS * 11 % 53},
        {"uv_index": SHUFFLED % 9 + 1},
        {"patient": SHUFFLED % 2},
        {"dose": ROWS / 4},
        {"age": ROWS // 5 + 30, "label": ["case", "control"]},
    ],
    ids=["distinct", "gas", "index of a quantity", "flag", "sorted fractions", "sorted without the label"],
)
def test_ordinary_column_is_a_feature(columns, read_content):
    assert read_content(build_csv(**columns)).feature_names[2:] == [name for name in columns if name != "label"]


@pytest.mark.parametrize("mean_count", [0.3, 20])
def test_count_matrix_is_read_whole(mean_count, read_content):
    counts = np.random.default_rng(0).poisson(mean_count, (12, 2_000))
    frame = pd.DataFrame(counts).add_prefix("w").rename(columns={"w500": "no", "w600": "patient", "w700": "record"})
    data = read_content(frame.assign(label=np.repeat(["x", "z"], 6)).to_csv(index=False))
    assert data.X.tolist() == counts.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "a", "drop": "a"}, "Both --keep and --drop name column 'a'"),
        ({"keep": "a", "group": "a"}, "Both --keep and --group name column 'a'"),
        ({"keep": "label", "label": "label"}, "--keep names the label"),
        ({"group": "label"}, "--group names the label"),
    ],
)
def test_conflicting_options_are_rejected(options, message, read_content):
    with pytest.raises(InputError, match=message):
        read_content(build_csv(), **options)


@pytest.mark.parametrize(
    "groups", [[3, 1, 2, 1], ["01", "1", "1.0", "1.10"], ["p1", "P1", "p2", "p2"], [10**17, 10**17 + 1, 5, 5]], ids=str
)
def test_group_column_is_verbatim(groups, read_content):
    data = read_content(build_csv(subject=groups).replace("\n", "\n\n", 3), group="subject")
    assert (data.group.tolist(), data.feature_names) == (groups * 10, ["a", "b"])


@pytest.mark.parametrize("marker", ["", "NA"])
def test_missing_group_is_rejected(marker, read_content):
    with pytest.raises(InputError, match="row 3, column 'subject': The group is missing"):
        read_content(build_csv(subject=[1, marker]), group="subject")


def test_inexact_numeric_group_is_rejected(read_content):
    content = build_arff({"g": "numeric", "a": "numeric", "class": "{x,z}"}, [f"{2**53 + 1},1,x", f"{2**53},2,z"])
    with pytest.raises(InputError, match="too long to be exact"):
        read_content(content, "table.arff", group="g")


def test_without_inference_every_column_is_verbatim(read_content):
    content = build_csv(id=ROWS, year=1980 + ROWS, label=["a/yes", "a/Yes"])
    data = read_content(content, label=-1, format="csv", header=True, infer=False)
    assert (data.feature_names, set(data.y), data.hierarchy) == (["a", "b", "id", "year"], {"a/yes", "a/Yes"}, None)
