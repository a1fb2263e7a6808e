"""Metrics and classifiers from plugins, ranking on any metric, and plugins that override built-ins."""

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics
from sklearn.datasets import load_wine
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from bench_core import InputError
from bench_core.analysis.pairwise import compare_with_focus
from bench_core.analysis.scenario_results import split_scenarios
from bench_core.reporting.writer import write_report
from run_helpers import FAULTY_PLUGIN, plan_suite, read_example, read_results_csv, run_cli, run_suite, write_file

METRIC_PLUGIN = """
import numpy as np
from bench_core import Metric, hookimpl

def compute_metric(y_true, y_pred):
    {body}

@hookimpl
def bench_metrics(): return [Metric("{name}", compute_metric, higher_is_better=False{fields})]
"""
CLASSIFIER_PLUGIN = """
import os
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from bench_core import Classifier, hookimpl

class Crashing(DummyClassifier):
    def fit(self, X, y): os._exit(1)

class OutOfRange(DummyClassifier):
    def predict(self, X): return [300] * len(X)

@hookimpl
def bench_classifiers():
    return [
        Classifier("centroid", NearestCentroid),
        Classifier("nested", lambda: make_pipeline(ExtraTreesClassifier(1, max_depth=1))),
        Classifier("crashing", Crashing),
        Classifier("out-of-range", OutOfRange),
        Classifier("not-a-classifier", dict),
    ]
"""
WINE = {"datasets": "wine", "methods": ["pa", "majority", "saola", "random-k:k=1"], "classifiers": "knn", "repeats": 3}
WINE_SELECTION = {"tracks": "selection", "datasets": "wine", "methods": "all-features", "repeats": 1}


def write_metric_plugin(directory, body="return np.mean(y_true != y_pred)", name="error", fields=""):
    return write_file(directory / "metric.py", METRIC_PLUGIN.format(body=body, name=name, fields=fields))


def get_ranked_labels(results, track):
    leaderboard = split_scenarios(results, results.tracks[track])[0].leaderboard
    return [leaderboard.methods[index].label for index in leaderboard.order]


def test_built_in_metrics_match_scikit_learn(tmp_path):
    results = run_suite(tmp_path, **WINE)
    for cell, row in zip(results.cells(), results.table.itertuples(), strict=True):
        y_pred = cell.predictions["knn"] if cell.selections else cell.predictions
        assert row.mcc == pytest.approx(sklearn_metrics.matthews_corrcoef(cell.truth, y_pred))
        assert row.kappa == pytest.approx(sklearn_metrics.cohen_kappa_score(cell.truth, y_pred))


def test_plugin_metric_ranks_and_is_tested_like_built_in(tmp_path):
    results = run_suite(tmp_path, plugins=write_metric_plugin(tmp_path), rank_by="error", **WINE)
    assert results.table["error"].tolist() == pytest.approx((1 - results.table["accuracy"]).tolist())
    for track, (best, worst) in {"evolving": ("pa", "majority"), "selection": ("saola", "random-k:k=1")}.items():
        assert get_ranked_labels(results, track) == [best, worst]
        (scenario,) = split_scenarios(results, results.tracks[track])
        assert compare_with_focus(results, scenario, "error", best)[0].format_record() == "1/0/0"


def test_report_is_rebuilt_without_metric_plugin(tmp_path):
    plugin = write_metric_plugin(tmp_path)
    run_suite(tmp_path, plugins=plugin, rank_by="error", **WINE)
    plugin.unlink()
    assert "ranked on error" in run_cli("report", tmp_path).stdout
    assert "error" in set(read_results_csv(tmp_path)["metric"])
    assert "error ↓" in (tmp_path / "tables/selection-random-order-knn-leaderboard.md").read_text(encoding="utf-8")


def test_added_or_edited_metric_reruns_no_method(tmp_path):
    run_suite(tmp_path, **WINE)
    for value in (0.25, 0.5):
        results = run_suite(tmp_path, plugins=write_metric_plugin(tmp_path, f"return {value}"), **WINE)
        assert results.job_counts == {"metric": 12}
        assert set(results.table["error"]) == {value}
    assert "error" not in run_suite(tmp_path, **WINE).table


def test_plugin_metric_has_anytime_scores(tmp_path):
    suite = write_file(tmp_path / "suite.toml", '[selection]\nanytime = true\nrank_by = "error@25%"')
    results = run_suite(tmp_path, suite, plugins=write_metric_plugin(tmp_path), **WINE_SELECTION)
    assert results.table["error@25%"].tolist() == pytest.approx((1 - results.table["accuracy@25%"]).tolist())
    write_report(results, tmp_path)
    assert (tmp_path / "tables/selection-random-order-knn-error-25.csv").exists()


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("raise ValueError('deliberate')", "error", "metric error: ValueError: deliberate"),
        ("return 'text'", "error", "must return a finite number or NaN, got 'text'"),
        ("return np.inf", "error", "must return a finite number or NaN, got inf"),
        ("__import__('os')._exit(1)", "crashed", "metric error: the worker exited"),
    ],
)
def test_failing_metric_keeps_other_scores(body, status, reason, tmp_path):
    results = run_suite(tmp_path, plugins=write_metric_plugin(tmp_path, body), datasets="wine", methods="pa")
    (failure,) = results.manifest.failures
    assert (failure.status, reason in failure.reason) == (status, True)
    assert results.table[["accuracy", "error"]].isna().to_numpy().tolist() == [[False, True]]


def test_metric_of_class_scores_reruns_learners(tmp_path):
    options = {"datasets": "wine", "methods": "naive-bayes"}
    run_suite(tmp_path, **options)
    plugin = write_metric_plugin(tmp_path, "return np.mean(y_pred.argmax(1) != y_true)", fields=', input="scores"')
    results = run_suite(tmp_path, plugins=plugin, **options)
    assert results.job_counts == {"method": 1}
    assert results.table["error"].item() == pytest.approx(1 - results.table["accuracy"].item())


@pytest.mark.parametrize("name", ["seconds", "status", "error_phase_1", "a@b"])
def test_reserved_metric_name_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="is reserved"):
        plan_suite(plugins=write_metric_plugin(tmp_path, name=name))


def test_learner_without_class_scores_ranks_last_on_auroc(tmp_path):
    options = {"datasets": ["wine", "iris"], "scenarios": ["inheritance", "haphazard"], "plugins": FAULTY_PLUGIN}
    results = run_suite(tmp_path, methods=["faulty", "majority", "pa"], rank_by="auroc", **options)
    assert get_ranked_labels(results, "evolving") == ["pa", "majority", "faulty"]
    write_report(results, tmp_path, "faulty")
    assert "faulty (undefined: wine, iris)" in (tmp_path / "tables/evolving-haphazard-leaderboard.md").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(("metric", "expected_first"), [("n_selected", "random-k:k=1"), ("stability", "top-f:k=4")])
def test_recorded_metric_ranks(metric, expected_first, tmp_path):
    results = run_suite(
        tmp_path, rank_by=metric, **WINE_SELECTION | {"methods": ["all-features", "top-f:k=4", "random-k:k=1"]}
    )
    assert get_ranked_labels(results, "selection")[0] == expected_first
    write_report(results, tmp_path)


def test_plugin_classifier_matches_scikit_learn(tmp_path):
    plugin = write_file(tmp_path / "classifiers.py", CLASSIFIER_PLUGIN)
    results = run_suite(tmp_path, plugins=plugin, classifiers="centroid:shrink_threshold=1.5", **WINE_SELECTION)
    cell, model = next(results.cells()), make_pipeline(MinMaxScaler(), NearestCentroid(shrink_threshold=1.5))
    expected = cross_val_predict(model, *load_wine(return_X_y=True), cv=PredefinedSplit(cell.folds))
    assert cell.predictions["centroid:shrink_threshold=1.5"].tolist() == expected.tolist()


def test_nested_classifier_is_seeded(tmp_path):
    options = {"plugins": write_file(tmp_path / "classifiers.py", CLASSIFIER_PLUGIN), "classifiers": "nested"}
    first, second = (next(run_suite(tmp_path / name, **options, **WINE_SELECTION).cells()) for name in "ab")
    assert first.predictions["nested"].tolist() == second.predictions["nested"].tolist()


def test_failing_classifier_keeps_other_classifiers(tmp_path):
    plugin = write_file(tmp_path / "classifiers.py", CLASSIFIER_PLUGIN)
    results = run_suite(tmp_path, plugins=plugin, classifiers=["crashing", "out-of-range", "knn"], **WINE_SELECTION)
    assert results.table["status"].tolist() == ["crashed", "error", "ok"]
    assert results.table["reason"][0].startswith("classifier crashing: ")
    assert list(next(results.cells()).predictions) == ["knn"]


def test_non_classifier_is_refused(tmp_path):
    with pytest.raises(InputError, match="expected a scikit-learn classifier, got a dict"):
        plan_suite(plugins=write_file(tmp_path / "classifiers.py", CLASSIFIER_PLUGIN), classifiers="not-a-classifier")


@pytest.mark.parametrize(("body", "expected"), [("return 7.0", 7.0), ("return np.nan", np.nan), ("1 / 0", np.nan)])
def test_overriding_metric_never_shows_built_in_values(body, expected, tmp_path):
    built_in_values = run_suite(tmp_path, **WINE).table["mcc"].tolist()
    results = run_suite(tmp_path, plugins=write_metric_plugin(tmp_path, body, name="mcc"), **WINE)
    assert results.table["mcc"].tolist() == pytest.approx([expected] * 12, nan_ok=True)
    assert "The metric 'mcc' comes from" in results.manifest.notes[0]
    assert run_suite(tmp_path, **WINE).table["mcc"].tolist() == built_in_values


def test_overriding_classifier_shares_no_results(tmp_path):
    plugin = write_file(
        tmp_path / "classifiers.py", CLASSIFIER_PLUGIN.replace('"centroid", NearestCentroid', '"knn", DummyClassifier')
    )
    accuracies = [
        run_suite(tmp_path, plugins=plugins, classifiers="knn", **WINE_SELECTION).table["accuracy"].item()
        for plugins in ([], [plugin], [])
    ]
    assert accuracies[0] == accuracies[2] > 0.9
    assert accuracies[1] == pytest.approx(71 / 178)


def test_overriding_method_shares_no_results(tmp_path):
    plugin = write_file(
        tmp_path / "plugin.py", read_example("README.md", "top_variance.py").replace("top-variance", "all-features")
    )
    runs = [run_suite(tmp_path, plugins=plugins, **WINE_SELECTION) for plugins in ([], [plugin], [])]
    assert [results.table["n_selected"][0] for results in runs] == [13, 10, 13]
    assert [len(results.manifest.notes) for results in runs] == [0, 1, 0]
    assert runs[2].job_counts == {}


def test_overriding_flat_dataset_leaves_hierarchical_track(tmp_path):
    source = "from bench_core import *\n@hookimpl\ndef bench_datasets(): return [Dataset('synthetic-tree', load)]\n"
    plugin = write_file(tmp_path / "plugin.py", source + "def load(): return [[0], [1]] * 5, [0, 1] * 5")
    results = run_suite(tmp_path, plugins=plugin, tracks="hierarchical", methods="saola", classifiers="knn")
    assert set(results.table["dataset"]) == {"synthetic-deep-tree"}
