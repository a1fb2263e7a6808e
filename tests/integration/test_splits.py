"""Users' own splits, from a file to the report: groups of rows, fixed test sets and real streams."""

import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_digits, load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from bench_core import Data, Dataset, InputError, prequential, run
from bench_core.data.dataset import LoadedDataset
from bench_core.evaluation.splitters import split_stratified, split_test_rows
from bench_core.planning.planner import refine_plan
from bench_core.reporting.terminal import format_leaderboards
from bench_core.storage.manifest import DatasetInfo
from run_helpers import plan_suite, run_cli, run_suite, write_file

SELECTION = {"tracks": "selection", "classifiers": "knn:k=1", "repeats": 3}


def format_output(results, focus=None):
    return " ".join(" ".join(format_leaderboards(results, focus)).split())


def make_patient_table(n_patients=40):
    """Each patient's five rows are nearly equal, and the label is independent of the features."""
    rng, patients = np.random.default_rng(0), np.arange(n_patients).repeat(5)
    values = rng.normal(size=(n_patients, 6))[patients] + rng.normal(0, 0.01, (len(patients), 6))
    return pd.DataFrame(values).add_prefix("f").assign(ward=[f"p{index}" for index in patients], label=patients % 2)


@pytest.fixture
def wine_files(tmp_path):
    table = load_wine(as_frame=True).frame.sample(frac=1, random_state=0)
    table[:120].to_csv(tmp_path / "train.csv", index=False)
    table[120:].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    return table[:120], table[120:]


def test_group_removes_leak_between_rows_of_one_patient(tmp_path):
    (table := make_patient_table()).to_csv(tmp_path / "t.csv", index=False)
    options = SELECTION | {"data": tmp_path / "t.csv", "methods": ["all-features", "top-f:k=1"]}
    grouped = run_suite(tmp_path / "a", "", group="ward", **options)
    ungrouped = run_suite(tmp_path / "b", "", drop="ward", **options)
    assert ungrouped.table["accuracy"][0] > 0.95 and grouped.table["accuracy"][0] < 0.7
    for cell in grouped.cells():
        assert pd.Series(cell.folds).groupby(table["ward"]).nunique().max() == 1
    output = format_output(grouped, "all-features")
    assert "3 repeats of 5 grouped folds" in output and "over grouped folds, with the Nadeau-Bengio" in output


def test_each_group_is_a_fold_if_there_are_few():
    X, group = np.random.default_rng(0).normal(size=(30, 2)), ["c", "a", "b"] * 10
    folds = split_stratified(
        LoadedDataset.from_data(Data(X, np.arange(30) % 2, group=group)), 5, np.random.default_rng(0)
    )
    assert sorted(folds[:3]) == [0, 1, 2] and (folds.reshape(10, 3) == folds[:3]).all()


def test_groups_that_share_a_copied_row_are_merged():
    X = np.random.default_rng(0).normal(size=(40, 3))
    X[39] = X[0]
    row_groups = LoadedDataset.from_data(Data(X, np.arange(40) % 2, group=np.arange(40) // 10)).row_groups
    assert row_groups.tolist() == [0] * 10 + [1] * 10 + [2] * 10 + [0] * 10


def test_checksum_follows_split_but_not_group_names():
    X, y, index = np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 2, np.arange(12)
    splits = [{}, {"group": index // 3}, {"group": index // 4}, {"test": index > 5}, {"test": index > 6}]
    checksums = [LoadedDataset.from_data(Data(X, y, **split)).compute_checksum() for split in splits]
    assert len(set(checksums)) == 5
    assert LoadedDataset.from_data(Data(X, y, group=list("zzzbbbxxxaaa"))).compute_checksum() == checksums[1]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"group": [1, 2]}, "group must have n_rows=4 entries"),
        ({"group": ["a"] * 4}, "at least two groups"),
        ({"group": [1, None, 2, 2]}, "missing"),
        ({"test": [2, 3]}, "boolean mask"),
        ({"test": [False] * 4}, "no rows"),
        ({"test": [False, True, False, True]}, "at least 2 classes"),
        ({"test": [False, False, True, True], "group": list("abbc")}, "group 'b' has both training and test rows"),
    ],
)
def test_invalid_split_is_refused(split, message):
    with pytest.raises(InputError, match=message):
        LoadedDataset.from_data(Data(np.eye(4), [0, 1, 0, 1], **split))


def test_fixed_test_set_matches_scikit_learn(tmp_path, wine_files):
    train, test = wine_files
    options = {"data": tmp_path / "train.csv", "test": tmp_path / "test.csv", "methods": ["all-features", "saola"]}
    results = run_suite(tmp_path / "out", "", **SELECTION, **options)
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1)).fit(train.iloc[:, :-1], train["target"])
    expected = model.predict(test.iloc[:, :-1])
    cells = list(results.cells(method="all-features"))
    assert [cell.predictions["knn:k=1"].tolist() for cell in cells] == [expected.tolist()] * 3
    assert cells[0].truth.tolist() == test["target"].tolist() and cells[0].rows.tolist() == list(range(120, 178))
    assert results.table["accuracy"][0] == np.mean(expected == test["target"])
    output = format_output(results, "saola")
    assert "3 repeats on a fixed test set" in output and "disjoint parts of the test rows" in output
    assert "Nadeau" not in output


def test_repeats_on_fixed_test_set_vary_only_column_order(tmp_path):
    X, y = load_digits(return_X_y=True)
    dataset = Dataset("split", lambda: Data(X[:300], y[:300], test=np.arange(300) >= 200))
    options = {"datasets": dataset, "methods": "random-k:k=8", "classifiers": "cart", "repeats": 3}
    results = run_suite(tmp_path, scenarios=["file-order", "random-order"], **options)
    assert results.table.groupby("scenario")["f_score"].nunique().to_dict() == {"file-order": 1, "random-order": 3}


def test_parts_of_test_set_keep_groups_whole():
    table = make_patient_table()
    data = Data(table.iloc[:, :6], table["label"], group=table["ward"], test=np.arange(200) >= 160)
    parts = split_test_rows(LoadedDataset.from_data(data), 0).reshape(8, 5)
    assert sorted(parts[:, 0]) == list(range(8)) and (parts == parts[:, :1]).all()


def test_mixed_suite_names_test_of_each_split(tmp_path, wine_files):
    make_patient_table().to_csv(tmp_path / "t.csv", index=False)
    entries = '"iris", { file = "train.csv", test = "test.csv" }, { file = "t.csv", group = "ward" }'
    suite = write_file(tmp_path / "s.toml", f"[selection]\ndatasets = [{entries}]\nmethods = ['saola', 'top-f:k=1']")
    output = format_output(run_suite(tmp_path / "out", suite, **SELECTION), "saola")
    assert "over folds, with the Nadeau-Bengio correction (iris)" in output
    assert (
        "given the training set (train)" in output and "grouped folds, with the Nadeau-Bengio correction (t)" in output
    )
    assert "train has a fixed test set of 58 rows" in output and "the others have 5 folds" in output


def list_placements(suite="", info_fields=None, **options):
    plan = plan_suite(suite, **options)
    info = DatasetInfo(name="t", checksum="x", **info_fields)
    tracks = refine_plan(plan, {"t": info}).tracks
    return [scenario.name for track in tracks for scenario in track.scenarios]


@pytest.mark.parametrize(
    ("info_fields", "options", "expected"),
    [
        ({}, {}, ["inheritance", "random-order"]),
        ({"time_column": "ts"}, {}, ["natural"]),
        ({"time_column": "ts"}, {"tracks": "evolving"}, ["natural"]),
        ({"time_column": "ts"}, {"scenarios": "haphazard"}, ["haphazard"]),
        ({"time_column": "ts"}, {"tracks": "selection"}, ["random-order"]),
        ({"time_column": "ts"}, {"methods": "saola"}, ["random-order"]),
        ({"time_column": "ts", "n_test_rows": 9}, {}, ["random-order"]),
        ({"time_column": "ts", "n_declared_groups": 9}, {}, ["natural", "random-order"]),
        ({"n_declared_groups": 9}, {}, ["random-order"]),
        ({"n_declared_groups": 9}, {"methods": "pa-2"}, ["inheritance"]),
        ({"n_test_rows": 9}, {}, ["random-order"]),
    ],
)
def test_file_joins_tracks_that_fit_its_split(info_fields, options, expected):
    assert list_placements(info_fields=info_fields, data="t.csv", **options) == expected


@pytest.mark.parametrize(
    ("scenarios", "expected"), [("", ["natural"]), ("'haphazard'", ["haphazard"]), ("'cycles', 'natural'", ["natural"])]
)
def test_suite_that_lists_only_shuffling_scenarios_overrides_timestamp(tmp_path, scenarios, expected):
    suite = write_file(tmp_path / "s.toml", f"[evolving]\ndatasets = [{{ file = 't.csv' }}]\nscenarios = [{scenarios}]")
    assert list_placements(suite, {"time_column": "ts"}) == expected


def test_learner_on_fixed_test_set_is_refused():
    with pytest.raises(InputError, match="fixed test set, which the evolving track cannot use"):
        list_placements(info_fields={"n_test_rows": 9}, data="t.csv", methods="pa-2")


def test_focus_on_omitted_track_is_refused(tmp_path):
    make_patient_table().to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match="--focus pa-2 is on no track"):
        run(data=tmp_path / "t.csv", group="ward", focus="pa-2")


def test_timestamped_file_runs_in_its_own_order(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3))).add_prefix("f")
    table = table.assign(when=pd.date_range("2024-01-01", periods=200, freq="h"), label=np.arange(200) // 20 % 2)
    table.to_csv(tmp_path / "t.csv", index=False)
    results = run_suite(tmp_path / "out", "", data=tmp_path / "t.csv", methods="last-label")
    assert results.table[["scenario", "accuracy"]].to_numpy().tolist() == [["natural", 1 - 9 / 200]]
    assert "the timestamp 'when' rises" in format_output(results)
    suite = write_file(tmp_path / "s.toml", "[evolving]\ndatasets = [{ file = 't.csv', natural = false }]\nrepeats = 1")
    assert run_suite(tmp_path / "out", suite, methods="last-label").table["scenario"].tolist() == ["inheritance"]


@pytest.mark.parametrize(("suite", "expected"), [("", "top-f"), ("quick", "top-f:k=5")])
def test_file_without_suite_gets_default_baselines(suite, expected):
    (track, _) = plan_suite(suite, data="t.csv", methods="top-f").tracks
    assert [config.label for config in track.methods] == [expected]


def test_printed_command_repeats_file_options(tmp_path, wine_files):
    options = {"data": tmp_path / "train.csv", "test": tmp_path / "test.csv", "keep": "ash", "encoding": "utf-8"}
    results = run_suite(tmp_path / "out", "", methods="saola", unstored="zero", **options, **SELECTION)
    process = run_cli(*shlex.split(results.manifest.command)[1:], "--out", tmp_path / "out")
    assert process.returncode == 0 and "3 done, 0 to run" in process.stderr, process.stderr


def test_sparse_matrix_gives_same_predictions_through_every_interface(tmp_path):
    X, y = load_digits(return_X_y=True)
    X, y = sparse.csr_array(X[:400] > 7, dtype=float), y[:400]
    dump_svmlight_file(X, y, str(tmp_path / "file.svm"), zero_based=False)
    options = {"data": tmp_path / "file.svm", "methods": ["pa-2", "ofid-2"], "scenarios": "natural"}
    cells = list(run_suite(tmp_path / "out", datasets=Dataset("matrix", lambda: (X, y)), **options).cells())
    assert len(cells) == 4
    for cell in cells:
        assert cell.predictions.tolist() == prequential(cell.method, X, y).tolist()
    for cell in run_suite(tmp_path / "out", unstored="zero", **options).cells():
        assert cell.predictions.tolist() == prequential(cell.method, X.toarray(), y).tolist()
