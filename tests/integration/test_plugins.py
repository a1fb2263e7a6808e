"""A new user's workflow, outside the checkout."""

import re
import subprocess
import sys

import pytest
from sklearn.datasets import load_wine

from run_helpers import install_package, read_example, read_results_csv, run_cli, run_suite, write_file

README_PLUGIN = read_example("README.md", "top_variance.py")
PLUGIN_ARGUMENTS = "--plugin", "top_variance.py"


@pytest.fixture
def user_directory(tmp_path):
    write_file(tmp_path / "top_variance.py", README_PLUGIN)
    load_wine(as_frame=True).frame.to_csv(tmp_path / "mine.csv", sep=";", decimal=",")
    return tmp_path


def test_readme_plugin_passes_check(user_directory):
    assert run_cli("check", *PLUGIN_ARGUMENTS, cwd=user_directory).returncode == 0


def test_readme_plugin_selects_from_file(user_directory):
    process = run_cli("select", "mine.csv", "--method", "top-variance:k=2", *PLUGIN_ARGUMENTS, cwd=user_directory)
    assert process.stdout.split() == ["magnesium", "proline"]


def test_readme_plugin_runs_on_file(user_directory):
    arguments = "--data", "mine.csv", "--label", "target", "--track", "selection"
    process = run_cli("run", *PLUGIN_ARGUMENTS, *arguments, cwd=user_directory)
    assert process.returncode == 0, process.stderr
    assert "identifiers of rows" in " ".join(process.stdout.split())
    rows = read_results_csv(user_directory / "results").query("metric == 'n_selected'")
    assert rows.groupby("method")["value"].first()[["top-variance", "all-features"]].tolist() == [10, 13]


def test_parameters_work_with_unresolvable_annotations(user_directory):
    source = README_PLUGIN.replace("context, k=10", "context: Context, k: int = 10")
    assert "Context" in source
    write_file(user_directory / "top_variance.py", source)
    process = run_cli("select", "mine.csv", "--method", "top-variance:k=1", *PLUGIN_ARGUMENTS, cwd=user_directory)
    assert process.stdout.split() == ["proline"]


def test_documented_plugin_runs(tmp_path):
    for name in ("extras.py", "mine.toml"):
        write_file(tmp_path / name, read_example("docs/plugins.md", name))
    table = run_suite(tmp_path / "out", "mine", plugins=tmp_path / "extras.py").table
    assert set(table["status"]) == {"ok"}
    names = set(table[["dataset", "scenario", "method"]].to_numpy().ravel())
    assert {"moons", "blackout", "perceptron:rate=0.1", "river-logistic"} <= names


def test_documented_metric_and_classifier_run(tmp_path):
    write_file(tmp_path / "scoring.py", read_example("docs/plugins.md", "scoring.py"))
    arguments = "--track", "selection", "--classifier", "forest:n_estimators=3", "--rank-by", "worst_recall"
    process = run_cli(
        "run", "--plugin", "scoring.py", *arguments, "--dataset", "wine", "--method", "saola", cwd=tmp_path
    )
    assert process.returncode == 0, process.stderr
    scores = read_results_csv(tmp_path / "results").set_index("metric")["value"]
    assert 0.5 < scores["worst_recall"] < scores["balanced_accuracy"]


@pytest.mark.parametrize("kind", ["selector", "learner"])
def test_scaffolded_package_installs_and_runs(kind, tmp_path):
    assert run_cli("new", "my-idea", "--kind", kind, cwd=tmp_path).returncode == 0
    assert run_cli("new", "my-idea", "--kind", kind, cwd=tmp_path).returncode == 2
    options = install_package(tmp_path / "my-idea", tmp_path / "site")
    assert run_cli("check", **options).stdout.startswith("my-idea\n  ok")
    subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True, **options)
    assert run_cli("run", "--dataset", "wine", "--method", "my-idea", **options).returncode == 0
    assert read_results_csv(tmp_path / "my-idea/results").query("metric == 'accuracy'")["value"].min() > 0.5


def test_list_reports_broken_plugin_on_one_line(tmp_path):
    process = run_cli("list", "--plugin", write_file(tmp_path / "broken.py", "import absent_module"))
    lines = process.stdout.splitlines()
    assert re.search(r"^ofid-2 +learner +reconstruction +Liu et al. 2022", process.stdout, re.MULTILINE)
    assert [line for line in lines if "absent_module" in line] == lines[-1:]


def test_list_imports_no_numerical_library():
    script = "import sys; from bench_core.cli.commands import featbench; featbench(['list'], standalone_mode=False)\n"
    script += "assert not {'numpy', 'numba', 'pandas', 'sklearn'} & set(sys.modules)"
    assert "ridge-pool" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "quik"],
        ["run", "--jobs", 0],
        ["run", "--focus", "x"],
        ["run", "--rank-by", "x"],
        ["run", "--track", "hierarchical", "--dataset", "wine"],
        ["report", "."],
        ["select", "absent.csv", "--method", "saola"],
    ],
)
def test_usage_error_exits_with_one_line(arguments, tmp_path):
    process = run_cli(*arguments, cwd=tmp_path)
    assert (process.returncode, len(process.stderr.splitlines())) == (2, 1)
