"""A method that declares that it does not apply is n/a, which is not a loss. A test that cannot run is not a tie."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bench_core import Dataset, InputError, Method, find_method, friedman
from bench_core.analysis.pairwise import compare_with_focus
from bench_core.analysis.scenario_results import aggregate_scenarios, split_scenarios
from bench_core.reporting.terminal import format_leaderboards
from bench_core.reporting.writer import write_report
from run_helpers import plan_suite, read_results_csv, run_suite, write_file

DATASETS = ["iris", "wine", "wdbc", "digits"]  # They have 4, 13, 30 and 64 columns.


def make_limited(**limits):
    return replace(find_method("naive-bayes"), name="limited", **limits)


def read_table(output_directory, stem):
    return pd.read_csv(output_directory / f"tables/{stem}.csv", index_col="Method", keep_default_na=False)


@pytest.fixture(scope="module")
def partial_run(tmp_path_factory):
    directory, methods = tmp_path_factory.mktemp("partial"), [make_limited(max_columns=30), "pa-2", "nogd", "majority"]
    results = run_suite(
        directory, datasets=DATASETS, methods=methods, scenarios=["haphazard", "trapezoidal"], repeats=3
    )
    write_report(results, directory, "limited")
    return results, directory


def test_results_csv_marks_inapplicable_cells(partial_run):
    rows = read_results_csv(partial_run[1]).query("status == 'not_applicable' and scenario == 'haphazard'")
    assert set(zip(rows["method"], rows["dataset"], rows["reason"], strict=True)) == {
        ("limited", "digits", "n_columns=64 exceeds its max_columns=30")
    }
    assert partial_run[0].manifest.failures == []


def test_friedman_takes_methods_that_ran_on_all(partial_run):
    results, directory = partial_run
    means = results.table.query("scenario == 'haphazard'").pivot_table("accuracy", "dataset", "method")
    expected = friedman(means[["pa-2", "nogd", "majority"]])
    table = read_table(directory, "evolving-haphazard-leaderboard")
    assert table["Mean rank ↓"][["pa-2", "nogd", "majority"]].astype(float).tolist() == expected.mean_ranks.tolist()
    assert table.loc["limited", ["Mean rank ↓", "Coverage", "Accuracy ↑"]].tolist() == ["n/a", "3 of 4", ""]
    assert split_scenarios(results, results.tracks["evolving"])[0].leaderboard.test.p_value == expected.p_value


def test_overview_ranks_methods_that_ran_everywhere(partial_run):
    results, directory = partial_run
    overview = aggregate_scenarios(split_scenarios(results, results.tracks["evolving"]))
    assert overview.mean_ranks.tolist() == pytest.approx([np.nan, 1, np.nan, 2], nan_ok=True)
    coverage = read_table(directory, "evolving-overview")["Coverage"].to_dict()
    assert coverage == {"pa-2": "8 of 8", "majority": "8 of 8", "limited": "6 of 8", "nogd": "4 of 8"}


def test_pair_is_compared_on_shared_datasets(partial_run):
    results, directory = partial_run
    scenario = split_scenarios(results, results.tracks["evolving"])[1]
    comparisons = {item.other_method: item for item in compare_with_focus(results, scenario, "accuracy", "limited")}
    assert (comparisons[3].format_record(), comparisons[2].format_record()) == ("3/0/0", "n/a")
    assert comparisons[3].p_value == pytest.approx(2 * stats.wilcoxon([1, 2, 3]).pvalue)
    assert read_table(directory, "evolving-trapezoidal-accuracy").loc["limited", "digits"] == "n/a"


def test_changed_declaration_takes_effect_despite_store(tmp_path):
    declarations = [{"excluded_scenarios": "inheritance"}, {}, {"max_rows": 100}, {"max_classes": 3}]
    statuses = [
        run_suite(tmp_path, datasets="iris", methods=make_limited(**fields)).table["status"][0]
        for fields in declarations
    ]
    assert statuses == ["not_applicable", "ok", "not_applicable", "ok"]


def test_column_limit_counts_features_of_stream(tmp_path):
    table = run_suite(
        tmp_path, datasets="wine", methods=make_limited(max_columns=13), scenarios=["inheritance", "evolvable"]
    ).table
    assert table["status"].tolist() == ["ok", "not_applicable"]


def test_minority_selector_is_inapplicable_to_many_classes(tmp_path):
    many_classes = Dataset("many", lambda: (np.random.default_rng(0).random((60, 3)), np.arange(60) % 20))
    results = run_suite(
        tmp_path, datasets=["synthetic-tree", many_classes, "wine"], methods="k-ofsd", classifiers="knn"
    )
    statuses = results.table.set_index(["track", "dataset"])["status"]
    assert statuses[[("hierarchical", "synthetic-tree"), ("selection", "many"), ("selection", "wine")]].tolist() == [
        *("not_applicable", "not_applicable", "ok")
    ]
    write_report(results, tmp_path, "k-ofsd")


def test_report_without_complete_method(tmp_path):
    methods = [make_limited(max_columns=4), replace(make_limited(max_classes=2), name="binary")]
    results = run_suite(tmp_path, datasets=["iris", "wdbc"], methods=methods, scenarios=["inheritance", "haphazard"])
    write_report(results, tmp_path, "binary")
    assert "No method applies to every data set" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("fields", [{"excluded_tracks": "evolvng"}, {"excluded_scenarios": ["Trapezoidal"]}])
def test_misspelt_exclusion_is_refused(fields):
    with pytest.raises(InputError, match=r"in excluded_.* of limited; the nearest is"):
        plan_suite(methods=Method("limited", "learner", dict, **fields))


def test_single_repeat_is_not_tested(tmp_path):
    results = run_suite(tmp_path, datasets=DATASETS, methods=["pa-2", "majority"], repeats=1)
    write_report(results, tmp_path, "pa-2")
    assert read_table(tmp_path, "evolving-inheritance-accuracy").loc["majority", "Win/tie/loss"] == "not tested"
    text = " ".join("".join(format_leaderboards(results, "pa-2")).split())
    assert "With 4 data sets no difference can be significant" in text
    assert "2 methods require at least 6 data sets" in text
    assert "these comparisons require at least 6" in text


def test_tuned_method_is_marked_in_every_table(tmp_path):
    suite = '[evolving]\ndatasets = ["iris", "wdbc"]\nscenarios = ["inheritance", "haphazard"]\nrepeats = 2\n'
    results = run_suite(
        tmp_path,
        write_file(tmp_path / "suite.toml", suite + 'methods = ["pa", { name = "pa-1", grid = { C = [0.01, 9] } }]'),
    )
    write_report(results, tmp_path)
    tables = list(tmp_path.glob("tables/*"))
    assert len(tables) > 60
    assert [path.name for path in tables if "pa-1 (tuned)" not in path.read_text(encoding="utf-8")] == []
    expected = results.table.query("method == 'pa-1' and scenario == 'haphazard'").groupby("dataset")["params"].first()
    assert (
        read_table(tmp_path, "evolving-haphazard-parameters").loc["pa-1 (tuned)", expected.index].tolist()
        == expected.tolist()
    )
