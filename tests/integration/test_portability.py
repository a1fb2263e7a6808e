"""Behaviour that differs between operating systems. What only Windows does is simulated."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

from bench_core import InputError
from bench_core.execution import process_tree
from bench_core.execution.memory_monitor import get_peak_memory_bytes
from bench_core.reporting.output_files import OutputDirectory
from bench_core.scaffold.package import create_package
from bench_core.storage.store import lock_directory
from run_helpers import WINE_SELECTION, has_exited, run_suite, start_cli, wait_until, write_file, write_selector_plugin

SPAWNING_PLUGIN = """
import pathlib, re, subprocess, sys
def build(context):
    for is_detached in (False, True):
        subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"], start_new_session=is_detached)
    pathlib.Path(__file__).with_name("started").touch()
    re.match("(a*)*b", "a" * 100)  # This holds the GIL.
"""


def test_killed_run_leaves_no_process(tmp_path):
    plugin = write_selector_plugin(tmp_path / "plugin.py", SPAWNING_PLUGIN)
    arguments = "--track", "selection", "--dataset", "wine", "--method", "mine", "--repeats", 1, "--timeout", 60
    with start_cli("run", "--plugin", plugin, *arguments, "--out", tmp_path) as run:
        wait_until((tmp_path / "started").exists)
        descendants = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert len(descendants) >= 4
    wait_until(lambda: all(has_exited(process.pid) for process in descendants), timeout=10)


def test_descendants_are_killed_without_process_groups(tmp_path, monkeypatch):
    source = "import subprocess, sys\nsubprocess.run([sys.executable, '-uc', 'print(); import time; time.sleep(60)'])"
    monkeypatch.delattr("os.killpg", raising=False)
    tree = process_tree.ProcessTree([str(write_file(tmp_path / "script.py", source))], dict(os.environ), None)
    with tree.root:
        tree.root.stdout.readline()
        child = psutil.Process(tree.root.pid).children(recursive=True)[-1]
        tree.close()
    wait_until(lambda: has_exited(child.pid), timeout=10)


def test_windows_worker_joins_job_that_kills_on_close(monkeypatch):
    win32job = Mock(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE=0x2000)
    win32job.QueryInformationJobObject.return_value = {"BasicLimitInformation": {"LimitFlags": 0}}
    monkeypatch.setitem(sys.modules, "win32job", win32job)
    monkeypatch.setitem(sys.modules, "win32api", Mock(GetCurrentProcess=lambda: -1))
    monkeypatch.setattr(process_tree, "IS_WINDOWS", True)
    process_tree.kill_descendants_on_exit()
    job, _, limits = win32job.SetInformationJobObject.call_args.args
    assert limits == {"BasicLimitInformation": {"LimitFlags": 0x2000}}
    win32job.AssignProcessToJobObject.assert_called_once_with(job, -1)
    job.Detach.assert_called_once_with()


def test_plugin_prints_any_character_under_legacy_encoding(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    plugin = write_selector_plugin(tmp_path / "plugin.py", 'def build(context): print("温度"); return FirstK(context)')
    run_suite(tmp_path, plugins=plugin, methods="mine", **WINE_SELECTION)
    assert "温度" in (tmp_path / "workers.log").read_text(encoding="utf-8")


def test_windows_variable_is_tracked_in_upper_case():
    script = """
import os, sys
from bench_core.execution.input_tracker import InputTracker
from bench_core.execution.messages import create_worker_config
from bench_core.plugin_api.registry import Registry
tracker = InputTracker(create_worker_config(Registry(), timeout=1, import_timeout=1, environment={}))
platform, sys.platform = sys.platform, "win32"
os.getenv("my_k")
sys.platform = platform
print(tracker.collect_provenance())
"""
    assert '"MY_K"' in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_held_lock_file_is_not_read(tmp_path, monkeypatch):
    with lock_directory(tmp_path):
        monkeypatch.setattr(Path, "read_text", read_text := Mock(side_effect=PermissionError))
        OutputDirectory(tmp_path).check_conflicts([])
    read_text.assert_not_called()


def test_windows_device_name_is_refused_as_package(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Windows reserves"):
        patch.setattr("sys.platform", "win32")
        create_package("aux", "learner", tmp_path)


def test_peak_memory_is_in_bytes():
    assert psutil.Process().memory_info().rss / 2 < get_peak_memory_bytes() < psutil.virtual_memory().total
