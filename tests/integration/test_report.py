import csv
import os
import shutil
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from bench_core.analysis.pairwise import compare_with_focus
from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import split_scenarios
from bench_core.reporting.terminal import format_leaderboards
from bench_core.reporting.writer import write_report
from run_helpers import FAULTY_PLUGIN, read_results_csv, run_cli, run_suite

MARKUP_LABEL, FORMULA_LABEL = '<b>&"x_1%$y$', "=1+1"
SUITE = f"""
[evolving]
datasets = ["iris", "wine", "wdbc"]
scenarios = ["inheritance", "haphazard"]
repeats = 4
methods = [
    {{ name = "pa-2", label = '{MARKUP_LABEL}' }},
    {{ name = "majority", label = "{FORMULA_LABEL}" }}, "faulty:fault=raise",
    {{ name = "ofid-2", grid = {{ C = [0.01, 1] }}, choose = "oracle" }},
]

[selection]
datasets = ["iris", "wine", "synthetic-tree"]
repeats = 2
anytime = true
classifiers = ["knn", "cart"]
methods = ["ridge-pool", {{ name = "oh-relieff", grid = {{ k = [3, 9], delta = [0.001, 0.1] }} }}]
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("report")
    (output_directory / "suite.toml").write_text(SUITE)
    results = run_suite(output_directory, output_directory / "suite.toml", plugins=FAULTY_PLUGIN, exclude="peeks")
    write_report(results, output_directory, MARKUP_LABEL)
    return results, output_directory


def test_every_figure_type_is_written(report):
    names = (
        "critical-difference rank-intervals cumulative-error windowed-error features time columns-kept radar anytime"
    )
    for name in [*names.split(), "sensitivity-C", "k-delta"]:
        assert next(report[1].glob(f"figures/*{name}.pdf")).read_bytes().startswith(b"%PDF")


def test_labels_are_escaped(report):
    _, output_directory = report
    svg = ET.parse(output_directory / "figures/evolving-inheritance-critical-difference.svg")
    assert {MARKUP_LABEL, FORMULA_LABEL} <= {text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")}
    assert "<b>" not in (output_directory / "tables/evolving-overview.md").read_text()
    for file in output_directory.rglob("*.csv"):
        assert not any(cell.startswith("=") for row in csv.reader(file.read_text().splitlines()) for cell in row)


def test_bibliography_cites_methods_and_datasets(report):
    assert all(key in (report[1] / "references.bib").read_text() for key in ("crammer2006online", "data-wine"))


def test_tables_show_means_of_results_csv(report):
    results, output_directory = report
    rows = read_results_csv(output_directory).query(
        "scenario == 'inheritance' and metric == 'accuracy' and method == @MARKUP_LABEL"
    )
    wine_scores = rows.query("dataset == 'wine'")["value"]
    table_row = pd.read_csv(output_directory / "tables/evolving-inheritance-accuracy.csv", index_col="Method").loc[
        MARKUP_LABEL
    ]
    assert float(table_row["wine"]) == pytest.approx(wine_scores.mean())
    assert table_row["wine deviation"] == round(wine_scores.std(), 3)
    line = next(line for line in next(format_leaderboards(results)).splitlines() if line.startswith(MARKUP_LABEL))
    assert line.split()[2] == f"{rows['value'].mean():.3f}"


def test_focus_outcomes_match_paired_t_test(report):
    results, _ = report
    scenario = split_scenarios(results, results.tracks["evolving"])[0]
    comparisons = {item.other_method: item for item in compare_with_focus(results, scenario, "accuracy", MARKUP_LABEL)}
    assert (comparisons[1].format_record(), comparisons[2].format_record()) == ("3/0/0", "3/0/0")
    scores = scenario.get_values("accuracy")
    test = ttest_rel(scores[:, 0], scores[:, 3], axis=1)
    assert comparisons[3].outcomes.tolist() == np.where(test.pvalue < 0.05, np.sign(test.statistic), 0).tolist()


def test_leaderboard_is_independent_of_row_order(report):
    results, _ = report
    shuffled = Results(results.store, results.manifest)
    shuffled.table = results.table.sample(frac=1, random_state=0)

    def get_means(source):
        return {
            (scenario.scenario.label, dataset): means.tolist()
            for scenario in split_scenarios(source, source.tracks["evolving"])
            for dataset, means in zip(
                scenario.leaderboard.datasets, np.nan_to_num(scenario.leaderboard.means), strict=True
            )
        }

    assert get_means(shuffled) == get_means(results)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="requires pdflatex")
def test_latex_compiles_within_page_width(report, tmp_path):
    _, output_directory = report
    tables = "".join(f"\\input{{{file}}}\\clearpage\n" for file in output_directory.glob("tables/*.tex"))
    bibliography = (
        f"\\nocite{{*}}\\bibliographystyle{{plain}}\\bibliography{{{output_directory}/references}}\\end{{document}}"
    )
    (tmp_path / "paper.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{tables}{bibliography}"
    )
    for command in (["pdflatex", "-halt-on-error"], ["bibtex"], ["pdflatex", "-halt-on-error"]):
        process = subprocess.run(
            [*command, "paper"], cwd=tmp_path, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )
        assert process.returncode == 0, process.stdout[-2000:]
        assert "Overfull \\hbox" not in process.stdout


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="requires Chromium and its driver")
def test_page_works_offline(report, tmp_path):
    options = webdriver.ChromeOptions()
    offline_flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    )
    for flag in [*offline_flags.split(), "disable-sync", f"user-data-dir={tmp_path}"] + ["no-sandbox"] * (
        os.geteuid() == 0
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        browser.get((report[1] / "report.html").as_uri())

        def find_visible(selector):
            return [element for element in browser.find_elements("css selector", selector) if element.is_displayed()]

        Select(find_visible("#evolving select[name=metric]")[0]).select_by_value("g_mean")
        Select(find_visible("#evolving select[name=scenario]")[0]).select_by_value("haphazard")
        Select(find_visible("#selection select[name=classifier]")[0]).select_by_value("cart")
        (title,) = find_visible("#evolving [data-metric] .title")
        assert title.text.startswith("G-Mean") and title.text.endswith("haphazard")
        assert find_visible("#selection .title")[0].text.startswith("selection, random-order, cart")
        find_visible("#evolving [data-metric] thead button")[1].send_keys(Keys.ENTER)
        names = [cell.text for cell in find_visible("#evolving [data-metric] tbody th")]
        assert (names[0], names[-1], MARKUP_LABEL in names) == (FORMULA_LABEL, "faulty:fault=raise", True)
        assert browser.execute_script("return [...document.images].every((image) => image.naturalWidth > 0)")
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        assert browser.get_log("browser") == []


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"methods": "pa", "datasets": ["iris", "wine"]}, "There is one method"),
        ({"methods": ["pa", "majority"], "datasets": "iris"}, "One data set allows no test"),
        ({"methods": ["pa", "pa:C=5"], "datasets": ["iris", "wine"]}, "All methods have the same mean rank"),
        ({"methods": "faulty:fault=raise", "datasets": "iris"}, "No method has a score"),
    ],
)
def test_minimal_run_has_summary(options, sentence, tmp_path):
    write_report(run_suite(tmp_path, plugins=FAULTY_PLUGIN, **options), tmp_path)
    assert sentence in (tmp_path / "report.html").read_text()


def test_rebuilt_report_removes_only_its_stale_files(tmp_path):
    write_report(run_suite(tmp_path, methods=["pa", "majority"], datasets=["iris", "wine"]), tmp_path)
    (tmp_path / "figures/mine.svg").touch()
    assert run_cli("report", tmp_path, "--exclude", "majority").returncode == 0
    assert set(read_results_csv(tmp_path)["method"]) == {"pa"}
    assert (tmp_path / "figures/mine.svg").exists()
    assert not list(tmp_path.glob("figures/*critical*"))
