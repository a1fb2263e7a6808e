import shlex
import signal
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from bench_core.analysis.scenario_results import split_scenarios
from run_helpers import (
    FAULTY_PLUGIN,
    RUN_ON_IRIS,
    get_scores,
    has_exited,
    read_results_csv,
    run_cli,
    run_suite,
    start_cli,
    wait_until,
)

EXPECTED_STATUSES = {
    "faulty:fault=raise": "error",
    "faulty:fault=range": "error",
    "peeks": "error",
    "faulty:fault=exit": "crashed",
    "faulty:fault=quit": "crashed",
    "faulty:fault=segfault": "crashed",
    "faulty:fault=hang": "timeout",
    "faulty:fault=skip": "skipped",
    "faulty:fault=print": "ok",
    "majority": "ok",
}
INTERMITTENT_RUN = {
    "tracks": "evolving",
    "datasets": "wine",
    "plugins": FAULTY_PLUGIN,
    "repeats": 6,
    "methods": ["faulty:fault=intermittent", "majority"],
}


@pytest.fixture(scope="module")
def faulty_run(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("faults")
    methods = [argument for method in EXPECTED_STATUSES for argument in ("--method", method)]
    process = run_cli(*RUN_ON_IRIS, "--plugin", FAULTY_PLUGIN, *methods, "--timeout", 1, "--out", output_directory)
    return process, output_directory


def test_fault_affects_only_its_cell(faulty_run):
    process, output_directory = faulty_run
    assert process.returncode == 1
    assert read_results_csv(output_directory).groupby("method")["status"].first().to_dict() == EXPECTED_STATUSES


def test_plugin_output_goes_to_log(faulty_run):
    process, output_directory = faulty_run
    assert "PLUGIN_OUTPUT" not in process.stdout + process.stderr
    assert "PLUGIN_OUTPUT" in (output_directory / "workers.log").read_text()


def test_report_shows_each_cause(faulty_run):
    page = (faulty_run[1] / "report.html").read_text()
    causes = [
        "deliberate failure",
        "out of range",
        "peek",
        "Segmentation fault",
        "faulty_plugin.py",
        "timeout=1 seconds",
    ]
    assert [cause for cause in causes if cause not in page] == []


def test_printed_command_repeats_one_cell(faulty_run):
    process, output_directory = faulty_run
    command = next(line for line in process.stdout.splitlines() if line.startswith("    featbench") and "exit" in line)
    assert run_cli(*shlex.split(command)[1:]).returncode == 1
    rows = read_results_csv(output_directory / "retry")[["method", "status"]].drop_duplicates()
    assert rows.to_numpy().tolist() == [["faulty:fault=exit", "crashed"]]


def test_method_with_failed_repeat_ranks_last(tmp_path):
    results = run_suite(tmp_path, **INTERMITTENT_RUN)
    leaderboard = split_scenarios(results, results.tracks["evolving"])[0].leaderboard
    assert 0 < len(results.manifest.failures) < 6
    assert (np.isnan(leaderboard.means).tolist(), leaderboard.ranks.tolist()) == ([[True, False]], [[2, 1]])


def test_rerun_retries_only_failures(tmp_path):
    n_failed = len(run_suite(tmp_path, **INTERMITTENT_RUN).manifest.failures)
    assert run_suite(tmp_path, **INTERMITTENT_RUN).job_counts == {"method": n_failed}


@pytest.mark.skipif(sys.platform == "win32", reason="requires POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_worker_exits_with_parent(signal_name, tmp_path):
    pid_file = tmp_path / "pids"
    method = f"faulty:fault=hang,pid_file={pid_file}"
    run = start_cli(*RUN_ON_IRIS, "--plugin", FAULTY_PLUGIN, "--method", method, "--out", tmp_path)
    worker_pid = int(wait_until(lambda: pid_file.exists() and pid_file.read_text()))
    run.send_signal(signal.Signals[signal_name])
    message = run.communicate(timeout=20)[1]
    wait_until(lambda: has_exited(worker_pid), timeout=10)
    assert ("run the same command again" in message) == (signal_name == "SIGINT")


def count_stored_results(output_directory):
    with closing(sqlite3.connect(output_directory / "results.sqlite")) as connection:
        return connection.execute("SELECT count(*) FROM results").fetchone()[0]


def test_run_resumes_after_kill_full_disk_and_concurrent_run(tmp_path):
    resource = pytest.importorskip("resource")
    method, output_directory = f"faulty:fault=slow,pid_file={tmp_path / 'pids'}", tmp_path / "out"
    arguments = [*RUN_ON_IRIS, "--plugin", FAULTY_PLUGIN, "--method", method, "--repeats", 24, "--jobs", 1]
    arguments += ["--out", output_directory]
    run = start_cli(*arguments)
    wait_until(lambda: (tmp_path / "pids").exists() and count_stored_results(output_directory) > 0)
    run.kill()
    run.wait()

    size = (output_directory / "results.sqlite").stat().st_size
    process = run_cli(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    assert process.returncode == 2
    assert "Traceback" not in process.stderr
    assert "finished cells are kept" in process.stderr
    assert 0 < count_stored_results(output_directory) < 24

    assert [run.wait() for run in [start_cli(*arguments), start_cli(*arguments)]] == [0, 0]
    assert count_stored_results(output_directory) == 24
    options = {"tracks": "evolving", "datasets": "iris", "plugins": FAULTY_PLUGIN, "methods": method, "repeats": 24}
    assert_frame_equal(get_scores(output_directory), get_scores(run_suite(tmp_path / "uninterrupted", **options)))
