import pandas as pd
import pytest

from bench_core import InputError
from bench_core.data.readers.scores.score_file import read_scores

DATASET_NAMES = list("pqrst")
WIDE_SCORES = pd.DataFrame(
    [[0.9, 0.8, 0.7], [0.85, 0.85, 0.6], [0.7, 0.75, 0.65], [0.95, 0.9, 0.9], [0.8, 0.7, 0.6]],
    pd.Index(DATASET_NAMES, name="dataset"),
    pd.Index(list("ABC"), name="method"),
)
LONG_SCORES = WIDE_SCORES.stack().rename("accuracy").reset_index()
WIDE_CSV = WIDE_SCORES.to_csv()
CSV_VARIANTS = {
    "wide": WIDE_CSV,
    "unnamed rows": WIDE_SCORES.to_csv(index=False),
    "numbered rows": WIDE_SCORES.reset_index(drop=True).to_csv(),
    "decimal commas with title": "Table 3\n" + WIDE_SCORES.to_csv(sep=";", decimal=","),
    "deviations with mean row": WIDE_SCORES.map("{} ± 0.01".format).to_csv() + "Average,0.84,0.8,0.69\n",
    "missing score": WIDE_CSV + "u,0.5,,0.1\n",
    "long": LONG_SCORES.to_csv(index=False),
    "long with folds": pd.concat([LONG_SCORES.assign(fold=0), LONG_SCORES.assign(fold=1)]).to_csv(index=False),
}
GENERATED_DATASET_NAMES = {"unnamed rows": [f"row {row}" for row in range(2, 7)], "numbered rows": list("01234")}
EXPECTED_NOTES = {
    "deviations with mean row": ["Excluded as summaries or comments: Average."],
    "missing score": ["Excluded data sets with a missing score: u."],
    "long with folds": ["Rows with the same data set and method were averaged."],
}


def read_score_text(text, directory):
    (directory / "scores.csv").write_text(text, encoding="utf-8")
    return read_scores(directory / "scores.csv")


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_score_variant_equals_wide_table(variant, tmp_path):
    scores, _ = read_score_text(CSV_VARIANTS[variant], tmp_path)
    assert scores.to_numpy().tolist() == WIDE_SCORES.to_numpy().tolist()
    assert list(scores.columns) == ["A", "B", "C"]
    assert list(scores.index) == GENERATED_DATASET_NAMES.get(variant, DATASET_NAMES)


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_score_variant_reports_parsing_decisions(variant, tmp_path):
    _, notes = read_score_text(CSV_VARIANTS[variant], tmp_path)
    assert notes == EXPECTED_NOTES.get(variant, [])


def test_two_spellings_of_a_method_are_rejected(tmp_path):
    with pytest.raises(InputError, match="'A' and 'a' in column 'method' may be one name"):
        read_score_text(LONG_SCORES.to_csv(index=False) + "p,a,0.5\n", tmp_path)


def test_unequal_repeat_counts_are_reported(tmp_path):
    _, notes = read_score_text(LONG_SCORES.to_csv(index=False) + "p,A,0.5\n", tmp_path)
    assert "On some data sets, the methods have different numbers of rows." in notes


def test_long_format_averages_repeated_rows(tmp_path):
    scores, _ = read_score_text("dataset,method,score\np,A,0.25\np,A,0.75\np,B,1.5\n", tmp_path)
    assert scores.to_dict("index") == {"p": {"A": 0.5, "B": 1.5}}


INVALID_TABLES = {
    "not a number": (WIDE_CSV.replace("0.75", "O.75"), r"row 4, column 'B': .* got 'O\.75'"),
    "infinity": (WIDE_CSV.replace("0.75", "inf"), "Expected a finite score for method 'B' on data set 'r', got inf"),
    "duplicate data set": (WIDE_CSV + "p,1,1,1\n", "Duplicate data set 'p'"),
    "methods in rows": (WIDE_SCORES.T.to_csv(), "The rows are methods"),
    "one method": (WIDE_SCORES[["A"]].to_csv(), "Expected 2 to 300 methods, got 1"),
    "no complete row": ("dataset,A,B\np,0.5,\nq,,0.5\n", "No data set has a score for every method"),
    "mixed metrics": (
        pd.concat([LONG_SCORES.assign(metric="a"), LONG_SCORES.assign(metric="b")]).to_csv(index=False),
        "Expected a single value in column 'metric', got 'a', 'b'",
    ),
}


@pytest.mark.parametrize(("text", "message"), INVALID_TABLES.values(), ids=INVALID_TABLES)
def test_invalid_score_table_is_rejected(text, message, tmp_path):
    with pytest.raises(InputError, match=rf"scores\.csv: {message}"):
        read_score_text(text, tmp_path)


def assert_reads_wide_scores(text, directory):
    scores, _ = read_score_text(text, directory)
    assert list(scores.columns) == ["A", "B", "C"]
    assert scores.to_numpy() == pytest.approx(WIDE_SCORES.to_numpy())


@pytest.mark.parametrize(
    "name", ["ID", "id", "No.", "#", "Nr", "index", "Unnamed: 0", "", "S.No", "dataset_id", "序号"]
)
@pytest.mark.parametrize("has_names", [True, False])
def test_identifier_column_is_not_a_method(name, has_names, tmp_path):
    table = WIDE_SCORES.reset_index(drop=not has_names)
    table.insert(0, name, [31, 7, 1464, 12, 40])
    assert_reads_wide_scores(table.to_csv(index=False), tmp_path)


@pytest.mark.parametrize("name", ["n", "size", "#Features", "n_samples", "Instances", "No. of classes", "seed", "ID"])
def test_size_column_is_not_a_method(name, tmp_path):
    assert_reads_wide_scores(WIDE_SCORES.assign(**{name: [150, 2, "1,200", 40, 9]}).to_csv(), tmp_path)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Zeilen", [150, 20, 1200, 40, 9]),
        ("position", [1, 2, 3, 4, 5]),
        ("size", [0.5, 1.5, 0.25, 0.75, 2.5]),
        ("time", [0.5, 1.5, 0.25, 0.75, 2.5]),
        ("d", [4, 13, 60, 9, 30]),
    ],
)
@pytest.mark.parametrize("scale", [1, 99])
def test_ambiguous_column_is_named(name, values, scale, tmp_path):
    with pytest.raises(InputError, match=f"Column '{name}' may be a method"):
        read_score_text((WIDE_SCORES * scale).assign(**{name: values}).to_csv(), tmp_path)


@pytest.mark.parametrize("name", ["ID3", "Grid", "All features", "Max", "low-rank", "k-means", "SVM", "mean-shift"])
def test_method_with_similar_name_is_ranked(name, tmp_path):
    scores, _ = read_score_text(WIDE_SCORES.assign(**{name: [0.1, 0.9, 0.3, 0.2, 1]}).to_csv(), tmp_path)
    assert list(scores.columns) == ["A", "B", "C", name]


@pytest.mark.parametrize("rows", ["p,90,80,70\nq,85,88,60\nr,70,75,65\ns,100,9,1\n", "p,1,2,3\nq,2,1,3\nr,3,1,2\n"])
def test_integer_scores_are_ranked(rows, tmp_path):
    assert list(read_score_text(f"dataset,A,B,C\n{rows}", tmp_path)[0].columns) == ["A", "B", "C"]


def test_derived_columns_are_not_methods(tmp_path):
    table = WIDE_SCORES.assign(A_std=0.01, Best=WIDE_SCORES.max(axis=1), Mean=WIDE_SCORES.mean(axis=1))
    assert_reads_wide_scores(table.to_csv(), tmp_path)


@pytest.mark.parametrize("table", [WIDE_SCORES.reset_index(), LONG_SCORES], ids=["wide", "long"])
@pytest.mark.parametrize(
    "names",
    [[str(first + offset) for offset in range(5)] for first in (10**7, 10**19)] + [["1.1", "1.10", "01", "1", "2"]],
)
def test_numeric_dataset_names_stay_distinct(table, names, tmp_path):
    renamed = table.assign(dataset=table.dataset.map(dict(zip(DATASET_NAMES, names, strict=True))))
    assert list(read_score_text(renamed.to_csv(index=False), tmp_path)[0].index) == names


SUMMARY_NAMES = [
    *["Mean", "AVERAGE", "Avg.", "Ave", "Overall", "Total", "All", "Sum", "Median", "Std. dev.", "Max", "平均"],
    *["Avg. rank", "Mean accuracy (%)", "Average over 5 data sets", "Mean ± SD", "W/T/L", "#Wins", "**Mean**"],
    *["Geometric mean", "mean_rank", "AvgRank", "Win/Tie/Loss", "p-value", "All datasets", "Grand Total"],
]


@pytest.mark.parametrize("name", SUMMARY_NAMES)
def test_summary_row_is_not_a_dataset(name, tmp_path):
    assert_reads_wide_scores(f"{WIDE_CSV}{name},1.2,3/1/1,2.9\n", tmp_path)
    summary_rows = "".join(f"{name},{method},0.5\n" for method in "ABC")
    assert_reads_wide_scores(LONG_SCORES.to_csv(index=False) + summary_rows, tmp_path)


@pytest.mark.parametrize("labels", [",Mean", "Mean,"])
def test_summary_row_beside_identifier_is_not_a_dataset(labels, tmp_path):
    text = WIDE_SCORES.reset_index().rename_axis("ID").to_csv()
    assert_reads_wide_scores(f"{text}{labels},0.84,0.8,0.69\n", tmp_path)


def test_summary_row_with_unknown_qualifier_is_recognized_by_value(tmp_path):
    assert_reads_wide_scores(f"{WIDE_CSV}Mean kappa,0.84,0.8,0.69\n", tmp_path)


@pytest.mark.parametrize("name", ["ALL", "ALL-AML", "total-text", "median_house_value", "wine", "sd1"])
def test_dataset_with_similar_name_is_ranked(name, tmp_path):
    assert list(read_score_text(f"{WIDE_CSV}{name},0.1,0.2,0.3\n", tmp_path)[0].index) == [*DATASET_NAMES, name]


@pytest.mark.parametrize("name", ["", "Gemiddelde"])
def test_unrecognized_summary_row_is_rejected(name, tmp_path):
    with pytest.raises(InputError, match="column 'dataset'"):
        read_score_text(f"{WIDE_CSV}{name},0.84,0.8,0.69\n", tmp_path)


def duplicate_rows(table, name, values):
    return pd.concat([table.assign(**{name: value}) for value in values], ignore_index=True)


@pytest.mark.parametrize("table", [WIDE_SCORES.reset_index(), LONG_SCORES], ids=["wide", "long"])
@pytest.mark.parametrize("name", ["fold", "Seed", "repeat", "run_id", "random_state", "rep"])
def test_repeats_are_averaged(table, name, tmp_path):
    assert_reads_wide_scores(duplicate_rows(table, name, [0, 1]).to_csv(), tmp_path)


def test_summary_of_folds_is_not_averaged(tmp_path):
    table = pd.concat([duplicate_rows(LONG_SCORES, "fold", [0, 1]), LONG_SCORES.assign(fold="std", accuracy=0)])
    assert_reads_wide_scores(table.to_csv(index=False), tmp_path)


def test_measurement_column_does_not_prevent_averaging(tmp_path):
    table = duplicate_rows(LONG_SCORES.rename(columns={"accuracy": "score"}), "fold", [0, 1])
    assert_reads_wide_scores(table.assign(seconds=table.index / 7, f1=table.index / 90).to_csv(index=False), tmp_path)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("split", ["train", "test"]),
        ("set", ["train", "test"]),
        ("fold", ["train", "test"]),
        ("alpha", [0.1, 0.5]),
        ("n_features", [10, 20]),
        ("time", [100, 200]),
        ("dataset_id", [10**17, 10**17 + 1]),
    ],
)
@pytest.mark.parametrize("has_seeds", [True, False])
def test_rows_that_a_column_distinguishes_are_not_averaged(name, values, has_seeds, tmp_path):
    table = duplicate_rows(LONG_SCORES.rename(columns={"accuracy": "score"}), name, values)
    with pytest.raises(InputError, match=f"Expected a single value in column '{name}'"):
        read_score_text((duplicate_rows(table, "seed", [0, 1]) if has_seeds else table).to_csv(index=False), tmp_path)


def test_run_counter_does_not_hide_a_setting(tmp_path):
    table = duplicate_rows(LONG_SCORES.rename(columns={"accuracy": "score"}), "alpha", [0.1, 0.5])
    with pytest.raises(InputError, match="column 'alpha'"):
        read_score_text(table.rename_axis("run").to_csv(), tmp_path)


def test_numbered_methods_are_read_in_long_format(tmp_path):
    scores, _ = read_score_text("dataset,method,score\np,1,0.25\np,2,0.75\n", tmp_path)
    assert scores.to_dict("index") == {"p": {"1": 0.25, "2": 0.75}}
