"""A stored third-party result is reused exactly while everything that its code read is unchanged."""

import pytest

from run_helpers import WINE_SELECTION, run_cli, run_suite, write_file, write_selector_plugin

IMPORTS = (
    "import json, os, pathlib, subprocess, sys, tempfile\nimport numpy as np\nHERE = pathlib.Path(__file__).parent\n"
)


@pytest.fixture
def run_plugin(tmp_path, monkeypatch):
    """A function that writes the plugin once, runs it, and returns its selection size and its method job count."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plugin").mkdir()

    def run(expression, statements="", **options):
        if not (path := tmp_path / "plugin/plugin.py").exists():
            write_selector_plugin(
                path, f"{IMPORTS}{statements}\ndef build(context): return FirstK(context, int({expression}))"
            )
        results = run_suite(tmp_path / "plugin/out", plugins=path, methods="mine", **WINE_SELECTION | options)
        assert not results.manifest.failures
        return results.table["n_selected"][0], results.job_counts.get("method", 0)

    return run


@pytest.mark.parametrize(
    ("expression", "statements", "file_name"),
    [
        ('(HERE / "k.txt").read_text()', "", "plugin/k.txt"),
        ("K", 'K = json.load(open("k.json"))', "k.json"),
        ('np.loadtxt("k.csv")', "", "k.csv"),
        ('subprocess.check_output("cat $(echo sub/k).m", shell=True, cwd=HERE)', "", "plugin/sub/k.m"),
        ('os.popen("cat scripts/k.m").read()', "", "scripts/k.m"),
    ],
)
def test_edited_file_reruns_method(expression, statements, file_name, run_plugin, tmp_path):
    (tmp_path / file_name).parent.mkdir(exist_ok=True)
    write_file(tmp_path / file_name, "2")
    assert [run_plugin(expression, statements) for _ in range(2)] == [(2, 1), (2, 0)]
    write_file(tmp_path / file_name, "3")
    assert run_plugin(expression) == (3, 1)


def test_created_optional_file_reruns_method(run_plugin, tmp_path):
    statements = 'try: K = open("k.txt").read()\nexcept FileNotFoundError: K = 1'
    assert [run_plugin("K", statements) for _ in range(2)] == [(1, 1), (1, 0)]
    write_file(tmp_path / "k.txt", "4")
    assert run_plugin("K") == (4, 1)


def test_edited_default_file_reruns_method(run_plugin, tmp_path):
    statements = 'PATH = HERE / "k.txt"\nif not PATH.exists(): PATH.write_text("2")'
    assert [run_plugin("PATH.read_text()", statements) for _ in range(2)] == [(2, 1), (2, 0)]
    write_file(tmp_path / "plugin/k.txt", "3")
    assert run_plugin("PATH.read_text()") == (3, 1)


def test_installed_optional_module_reruns_method(run_plugin, tmp_path):
    statements = "def get_k():\n    try: from optional_k import K\n    except ImportError: return 1\n    return K"
    assert [run_plugin("get_k()", statements) for _ in range(2)] == [(1, 1), (1, 0)]
    write_file(tmp_path / "plugin/optional_k.py", "K = 5")
    assert run_plugin("get_k()") == (5, 1)


@pytest.mark.parametrize("expression", ['os.getenv("MY_K", 1)', 'os.environ.copy().get("MY_K", 1)'])
def test_changed_variable_reruns_method(expression, run_plugin, monkeypatch, tmp_path):
    assert run_plugin(expression) == (1, 1)
    monkeypatch.setenv("MY_K", "0000000006")
    assert [run_plugin(expression) for _ in range(2)] == [(6, 1), (6, 0)]
    assert b"0000000006" not in (tmp_path / "plugin/out/results.sqlite").read_bytes()


def test_run_resumes_from_new_shell(run_plugin, monkeypatch, tmp_path):
    statements = """
import river.linear_model, sklearn.svm
def run_child():
    with tempfile.TemporaryDirectory() as directory, open(HERE / "calls.txt", "a") as log:
        print("called", file=log)
        subprocess.run(f"echo 2 > {directory}/k; echo 1 > k.tmp", shell=True, cwd=HERE, env=os.environ.copy())
        return int(open(f"{directory}/k").read()) + int(open(HERE / "k.tmp").read())
"""
    assert run_plugin("run_child()", statements) == (3, 1)
    for name in ("TERM", "COLUMNS", "OLDPWD", "SHLVL", "SSH_TTY", "DISPLAY", "TERM_SESSION_ID"):
        monkeypatch.setenv(name, "7")
    monkeypatch.setenv("PATH", "/absent", prepend=":")
    write_file(tmp_path / "plugin/run.log", "output")
    assert run_plugin("run_child()") == (3, 0)


def test_report_in_plugin_directory_is_not_input(tmp_path):
    write_selector_plugin(
        tmp_path / "plugin.py", "import os\ndef build(context): return FirstK(context, 1 + os.system('true'))"
    )
    arguments = ["run", "--plugin", "plugin.py", "--track", "selection", "--dataset", "iris", "--out", ".", "--method"]
    run_cli(*arguments, "saola", cwd=tmp_path)
    run_cli(*arguments, "mine", cwd=tmp_path)
    options = {"tracks": "selection", "datasets": "iris", "methods": "mine"}
    assert run_suite(tmp_path, plugins=tmp_path / "plugin.py", **options).job_counts == {}


def test_force_supersedes_stored_result(run_plugin, tmp_path):
    expression = '1 + os.path.exists("flag")'  # Testing for a file raises no audit event.
    assert run_plugin(expression) == (1, 1)
    write_file(tmp_path / "flag", "")
    assert [run_plugin(expression, force=force) for force in (True, False)] == [(2, 1), (2, 0)]


def test_third_party_skip_is_retried(tmp_path):
    source = f"""
import os
def build(context):
    if not os.path.exists({str(tmp_path / "flag")!r}): raise Skip("the flag is absent")
    return FirstK(context)
"""
    options = {"plugins": write_selector_plugin(tmp_path / "plugin.py", source), "methods": "mine", **WINE_SELECTION}
    assert run_suite(tmp_path, **options).table["status"].item() == "skipped"
    write_file(tmp_path / "flag", "")
    assert run_suite(tmp_path, **options).table["status"].item() == "ok"


def test_same_file_name_in_another_directory_shares_no_result(tmp_path):
    for k in (1, 2):
        (tmp_path / str(k)).mkdir()
        plugin = write_selector_plugin(
            tmp_path / str(k) / "plugin.py", f"def build(context): return FirstK(context, {k})"
        )
        assert run_suite(tmp_path, plugins=plugin, methods="mine", **WINE_SELECTION).table["n_selected"].item() == k


def test_edited_plugin_does_not_rerun_other_plugin(tmp_path):
    def run_plugins(k):
        second = write_selector_plugin(
            tmp_path / "second.py", f"def build(context): return FirstK(context, {k})", "second"
        )
        return run_suite(tmp_path, plugins=[first, second], methods=["mine", "second"], **WINE_SELECTION)

    first = write_selector_plugin(tmp_path / "first.py", "build = FirstK")
    assert [run_plugins(k).job_counts["method"] for k in (2, 3)] == [2, 1]
