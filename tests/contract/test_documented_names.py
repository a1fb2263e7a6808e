"""Every Python name, flag, suite key and example in the README and docs. Entries may be added, never removed."""

import inspect
import pkgutil
import re
import shlex
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import bench_core
from bench_core.cli.commands import featbench
from run_helpers import run_cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# The leading parameters of each callable, in order.
SIGNATURES = {
    "Citation": "key authors title venue year volume pages doi url kind",
    "Classifier": "name factory",
    "Data": "X y hierarchy feature_names groups planted notes group test time_column",
    "DataFile": "name url checksum mirrors",
    "Dataset": "name load files summary citation synthetic natural optional",
    "Hierarchy.from_parents": "parents",
    "LearnerContext": "n_classes rng is_sparse",
    "Method": "name kind factory params summary basis citation blocks",
    "Metric": "name function higher_is_better",
    "Scenario": "name factory summary citation natural accepts_sparse",
    "SelectorContext": "y n_classes hierarchy rng",
    "Stream": "rows X phases losses",
    "Suite": "name path summary",
    "adapters.RiverClassifier": "method classes params",
    "adapters.SklearnSelector": "method params",
    "adapters.river_learner": "name model",
    "adapters.sklearn_learner": "name estimator",
    "adapters.sklearn_selector": "name estimator",
    "checks.assert_passes": "method",
    "find_method": "method kind",
    "friedman": "table higher_is_better alpha",
    "kernel": "function",
    "prequential": "method X y seed",
    "read_data": "path label tree drop samples_in_columns",
    "run": "suite out",
    "select": "method X y hierarchy groups seed",
    **{f"metrics.{name}": "y_true y_pred" for name in ("accuracy", "balanced_accuracy", "f_score", "g_mean")},
    **{f"metrics.{name}": "y_true y_pred" for name in ("mcc", "kappa")},
    **{f"metrics.{name}": "y_true y_pred hierarchy" for name in ("tie", "h_f1", "lca_f1")},
    **{f"metrics.{name}": "y_true scores" for name in ("auroc", "auprc")},
    "metrics.stability": "selections n_columns",
}
FILE_FLAGS = "--label --tree --drop --samples-in-columns --keep --group --encoding --unstored"
FLAGS = {
    "run": "--out --plugin --track --dataset --method --scenario --classifier --exclude --focus --data --repeats "
    f"--only-repeat --seed --jobs --timeout --scheduler --rank-by --force --memory-limit --test {FILE_FLAGS}",
    "select": f"--method --plugin --seed {FILE_FLAGS}",
    "report": "--exclude --focus",
    "rank": "--lower-is-better --out --encoding",
    "check": "--plugin --timeout",
    "list": "--plugin --timeout",
    "new": "--kind",
}
ALL_SUITE_KEYS = """
[evolving]
datasets = [
    "iris",
    { file = "rows.csv", label = "target", drop = ["ash"], name = "stream", natural = true },
    { file = "genes.csv", label = "target", samples_in_columns = true },
]
scenarios = [
    { name = "haphazard", params = { unlabelled = 0.1 }, grid = { p = [0.5] }, datasets = ["iris", "genes"] },
    { name = "natural", rank_by = "g_mean" },
]
methods = [
    { name = "pa-1", label = "each", params = { scale = true }, grid = { C = [0.1, 1.0] }, choose = "each" },
    { name = "pa-2", grid = { C = [0.1, 1.0] }, study = ["iris"] },
    { name = "olsf-1", grid = { C = [0.1, 1.0] }, choose = "others" },
]
repeats = 1
rank_by = "f_score"

[hierarchical]
datasets = [{ file = "rows.csv", label = "target", tree = "tree.csv" }]
scenarios = ["file-order:groups=2,leak=true", "random-order:group_size=4", "random-order:groups=[6,7]"]
methods = [{ name = "top-f", grid = { k = [1, 2] }, choose = "oracle" }]
classifiers = ["knn:k=3", "rbf-svm", "linear-svm", "cart", "sklearn.naive_bayes.GaussianNB"]
folds = 2
repeats = 1
anytime = true
"""


def get_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(("name", "parameters"), SIGNATURES.items())
def test_signature_is_stable(name, parameters):
    expected = parameters.split()
    assert list(inspect.signature(attrgetter(name)(bench_core)).parameters)[: len(expected)] == expected


def test_names_in_docs_exist():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    names = set(re.findall(r"\bbench_core(?:\.\w+)+", text))
    assert "bench_core.checks.assert_passes" in names
    for name in names | {f"bench_core.{name}" for name in ("hookimpl", "InputError", "timing.Time", "timing.workload")}:
        assert pkgutil.resolve_name(name) is not None


def test_friedman_attributes_are_stable():
    result = bench_core.friedman([[3, 2, 1], [3, 1, 2]])
    assert result.mean_ranks.tolist() == [1, 2.5, 2.5]
    assert (result.chi2, result.f, result.chi2_tie_corrected, result.f_tie_corrected) == pytest.approx((3, 3, 3, 3))
    assert (result.p_value, result.cd, result.left_out) == (pytest.approx(0.25), pytest.approx(2.3437, abs=1e-3), [])


@pytest.mark.parametrize(("command", "flags"), FLAGS.items())
def test_flags_are_stable(command, flags):
    assert set(flags.split()) <= {flag for option in featbench.commands[command].params for flag in option.opts}


def test_commands_in_docs_parse():
    blocks = [block for page in PAGES for block in get_code_blocks(page, r"\w*")]
    lines = re.findall(r"^featbench .*", "".join(blocks).replace("\\\n", ""), re.MULTILINE)
    assert len(lines) >= 9
    for _, command, *arguments in map(shlex.split, lines):
        assert featbench.commands[command].make_context(command, arguments).params


def test_python_example_runs():
    (source,) = (block for block in get_code_blocks(ROOT / "docs/plugins.md", "python") if "bench_core.run(" in block)
    exec(source, namespace := {})
    results = namespace["results"]
    cell = next(results.cells(method="saola"))
    assert len(cell.selections) == 5
    assert len(cell.truth) == len(cell.folds) == len(cell.predictions["knn"])
    assert list(results.scores) == [
        *("track", "dataset", "scenario", "method", "classifier", "repeat", "metric", "value"),
        *("status", "params", "basis", "route", "machine", "reason"),
    ]


def test_suite_example_runs(tmp_path):
    (tmp_path / "suite.toml").write_text(get_code_blocks(ROOT / "docs/suites.md", "toml")[0])
    load_wine(as_frame=True).frame.rename(columns={"target": "diagnosis"}).to_csv(tmp_path / "mine.csv", index=False)
    scores = bench_core.run(tmp_path / "suite.toml", repeats=1).scores
    assert set(scores["status"]) == {"ok"}
    assert set(scores["dataset"]) == {"wdbc", "wine", "mine", "synthetic-planted"}
    assert scores["scenario"].nunique() == 5


def test_every_suite_key_is_accepted(tmp_path):
    frame = load_wine(as_frame=True).frame
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.set_axis([f"sample{index}" for index in frame.index]).T.to_csv(tmp_path / "genes.csv")
    (tmp_path / "tree.csv").write_text("child,parent\n0,a\n1,a\n2,root\na,root\n")
    (tmp_path / "suite.toml").write_text(ALL_SUITE_KEYS)
    scores = bench_core.run(tmp_path / "suite.toml").scores
    assert set(scores["status"]) == {"ok"}
    assert set(scores["method"]) == {"each:C=0.1", "each:C=1.0", "pa-2", "olsf-1", "top-f (oracle)"}
    assert set(scores["dataset"]) == {"iris", "stream", "genes", "rows"}
    assert (scores["scenario"].nunique(), scores["classifier"].nunique()) == (5, 6)
    assert "tie@25%" in set(scores["metric"])


def test_run_accepts_every_option_as_keyword(tmp_path):
    load_wine(as_frame=True).frame.to_csv(tmp_path / "mine.csv", index=False)
    file_options = {"data": tmp_path / "mine.csv", "label": "target", "drop": ["ash"], "samples_in_columns": False}
    filters = {"tracks": "selection", "methods": ["all-features", "saola"], "exclude": "saola", "datasets": ["iris"]}
    protocol = {"scenarios": "file-order", "classifiers": "cart", "repeats": np.int64(3), "only_repeat": 2, "seed": 1}
    execution = {"plugins": [], "jobs": 1, "timeout": 600, "scheduler": None, "tree": None, "out": tmp_path / "out"}
    bench_core.run("quick", **file_options, **filters, **protocol, **execution)
    rows = pd.read_csv(tmp_path / "out/results.csv").query("metric == 'n_selected'")
    assert rows[["dataset", "repeat", "value"]].to_numpy().tolist() == [["iris", 2, 4], ["mine", 2, 12]]


def test_released_names_are_listed():
    names = """
        ofid ofid-1 ofid-2 fesl-c fesl-s pufe nogd rogd-u rogd-f pa pa-1 pa-2 olsf olsf-1 olsf-2 olvf ocds arow
        naive-bayes majority last-label stack ofsc oh-relieff osfs fast-osfs saola group-saola alpha-investing k-ofsd
        ofs-a3m ofs-density ofs-reconstructed all-features random-k top-f ridge-pool
        inheritance cycles evolvable unpredictable trapezoidal haphazard natural
        quick standard held paper-ofid paper-ofsc paper-oh-relieff
    """
    assert set(names.split()) <= set(re.findall(r"^\S+", run_cli("list").stdout, re.MULTILINE))


@pytest.mark.parametrize(
    ("names", "params"),
    [
        ("pa pa-1 pa-2", {"C": 0.01, "scale": True}),
        ("ofid ofid-1 ofid-2", {"C": 0.01, "sketch_size": 40, "rho": 1}),
        ("nogd rogd-u rogd-f pufe", {"c": 3, "wiring": "full"}),
        ("fesl-c fesl-s", {"c": 3, "wiring": "full", "horizon": None}),
        ("olsf olsf-1 olsf-2", {"C": 0.1, "radius": 30, "beta": 1}),
        ("olvf", {"C": 0.1, "radius": 30, "beta": 1, "C_bar": 0.01}),
        ("arow", {"r": 10}),
        ("oh-relieff", {"k": 25, "delta": 0.001, "redundancy": "fisher-z"}),
        ("osfs fast-osfs", {"test": "fisher-z", "alpha": 0.01, "max_conditioning": 3, "bins": None}),
        ("saola group-saola", {"test": "fisher-z", "alpha": 0.01, "bins": None}),
        ("alpha-investing", {"wealth": 0.5, "payout": 0.5}),
        ("k-ofsd", {"k": 7, "beta": 0.5, "self_neighbour": False}),
        ("ofs-a3m", {"self_neighbour": False}),
        ("ofs-density", {"tolerance": 0.05, "self_neighbour": False}),
        ("ofs-reconstructed", {"k": 7, "minority_weight": 4}),
        ("random-k top-f", {"k": 50}),
        ("ridge-pool", {"k": 50, "pool": 800, "fdr": 0.05}),
    ],
)
def test_documented_parameters_are_the_defaults(names, params):
    X, y = load_wine(return_X_y=True)
    for name in names.split():
        run_method = bench_core.select if bench_core.find_method(name).kind == "selector" else bench_core.prequential
        assert run_method(name, X, y, **params).tolist() == run_method(name, X, y).tolist()
