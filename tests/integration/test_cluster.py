import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

from run_helpers import (
    FAULTY_PLUGIN,
    get_scores,
    has_exited,
    read_results_csv,
    run_suite,
    start_cli,
    wait_until,
    write_file,
)

SUITE = """
[evolving]
datasets = ["iris"]
methods = ["faulty:fault=slow,pid_file={pid_file}", "pa-2"]
repeats = 20

[selection]
datasets = ["iris", "wine"]
methods = ["saola"]
repeats = 1
"""


def test_cluster_gives_local_scores_despite_killed_worker(tmp_path):
    plugin_directory, pid_file = tmp_path / "plugin", tmp_path / "pids"
    plugin_directory.mkdir()
    shutil.copy(FAULTY_PLUGIN, plugin_directory / "sibling.py")
    plugin = write_file(plugin_directory / "plugin.py", "from sibling import bench_methods")
    suite = write_file(tmp_path / "suite.toml", SUITE.format(pid_file=pid_file))
    expected = get_scores(run_suite(tmp_path / "local", suite, plugins=FAULTY_PLUGIN, exclude="peeks"))
    pid_file.unlink()
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **loopback) as cluster:
        arguments = ["--plugin", plugin, "--exclude", "peeks", "--scheduler", cluster.scheduler_address]
        run = start_cli("run", suite, *arguments, "--out", tmp_path / "out")
        # The dask workers start only after the run has uploaded the plugin's files and those are deleted.
        wait_until(lambda: cluster.scheduler.tasks)
        shutil.rmtree(plugin_directory)
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        dask_workers = [subprocess.Popen(command, cwd=Path(os.sep), stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            worker_pid = int(wait_until(lambda: pid_file.exists() and pid_file.read_text().split())[0])
            psutil.Process(worker_pid).parent().send_signal(signal.SIGKILL)
            assert run.wait(120) == 0, run.stderr.read()
        finally:
            for process in [run, *dask_workers]:
                process.kill()
    assert has_exited(worker_pid)
    assert set(read_results_csv(tmp_path / "out")["status"]) == {"ok"}
    assert_frame_equal(get_scores(tmp_path / "out"), expected)
