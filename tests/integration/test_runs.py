"""`bench_core.run` from Python."""

import numpy as np
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_wine
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import bench_core
from bench_core import Dataset, Method, metrics
from bench_core.reporting.terminal import format_leaderboards
from run_helpers import get_scores

OPTIONS = {"datasets": "wine", "repeats": 2, "classifiers": ["cart", "rbf-svm"]}


def test_scores_are_independent_of_jobs_and_other_methods():
    methods = ["fesl-s", "random-k:k=4"]
    expected = get_scores(bench_core.run(methods=methods, jobs=1, **OPTIONS))
    scores = get_scores(bench_core.run(methods=["pa", "fesl-s", "all-features", "random-k:k=4"], jobs=2, **OPTIONS))
    assert_frame_equal(scores[scores["method"].isin(methods)].reset_index(drop=True), expected)


def test_predictions_match_scikit_learn_pipeline():
    results, (X, y) = bench_core.run(methods="random-k:k=4", jobs=1, **OPTIONS), load_wine(return_X_y=True)
    cell = next(results.cells(track="selection", repeat=1))
    for fold, columns in enumerate(cell.selections):
        expected = cross_val_predict(
            make_pipeline(MinMaxScaler(), SVC()), X[:, columns], y, cv=PredefinedSplit(cell.folds)
        )
        assert cell.predictions["rbf-svm"][cell.folds == fold].tolist() == expected[cell.folds == fold].tolist()
    row = results.table.query("classifier == 'rbf-svm' and repeat == 1")
    assert row["f_score"].item() == metrics.f_score(y, cell.predictions["rbf-svm"])


def test_locally_defined_method_and_dataset_run():
    class LastLabel:
        def __init__(self, context):
            self.label = 0

        def predict(self, features, values):
            return self.label

        def learn(self, features, values, label):
            self.label = label

    dataset = Dataset("runs", lambda: (np.ones((30, 3)), ["a"] * 20 + ["b"] * 10), natural=True)
    results = bench_core.run(methods=[Method("last", "learner", LastLabel)], datasets=[dataset])
    assert next(results.cells(scenario="natural")).predictions.tolist() == ["a"] * 21 + ["b"] * 9


def test_dataset_skipped_by_all_methods_is_omitted():
    results = bench_core.run(datasets=["iris", "wine"], scenarios="cycles", methods=["pa", "majority"], jobs=1)
    text = " ".join("".join(format_leaderboards(results)).split())
    assert "Data sets used: wine. Left out, since no method has a score there: iris." in text
    assert "requires at least 5 features" in text


def test_absent_optional_dataset_is_skipped():
    file = bench_core.DataFile("absent.csv", "http://127.0.0.1:9/absent.csv", "sha256:00")
    dataset = Dataset("absent", bench_core.read_data, [file], optional=True)
    table = bench_core.run(
        datasets=[dataset, "iris"], methods=["pa", "saola"], tracks=["evolving", "selection"], jobs=1
    ).table
    assert table.groupby("dataset")["status"].unique().map(list).to_dict() == {"absent": ["skipped"], "iris": ["ok"]}
