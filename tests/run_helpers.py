"""Helpers that run suites, in this process or through the command."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil

from bench_core.analysis.results import Results
from bench_core.api.runs import execute_plan
from bench_core.planning.planner import build_plan
from bench_core.planning.request import RunRequest
from bench_core.storage.store import Store

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "bench_core"]
FAULTY_PLUGIN = str(Path(__file__).with_name("faulty_plugin.py"))
RUN_ON_IRIS = ["run", "--track", "evolving", "--dataset", "iris"]


def run_cli(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def start_cli(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **pipes, **options)


def plan_suite(suite="quick", **options):
    return build_plan(RunRequest(suite=suite, **options))


def run_suite(output_directory, suite="quick", **options):
    """Run a suite into a store, without writing the report."""
    output_directory.mkdir(exist_ok=True)
    return execute_plan(plan_suite(suite, **{"jobs": 1} | options), Store(output_directory))


def write_file(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def read_example(page, file_name):
    """Return the code block of a documentation page whose first line names the file."""
    return re.search(rf"```\w+\n(# {file_name}\n.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def get_scores(results):
    """Return the long table without times and machines. `results` may be an output directory."""
    scores = (results if isinstance(results, Results) else Results.load(results)).scores
    return scores[scores["metric"] != "seconds"].drop(columns="machine").reset_index(drop=True)


def read_results_csv(output_directory):
    return pd.read_csv(output_directory / "results.csv")


def wait_until(condition, timeout=90):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition was not met within timeout={timeout} seconds"
        time.sleep(0.05)
    return value


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def install_package(package_directory, target_directory):
    """Install a plugin package, and return the subprocess options under which it is visible."""
    arguments = ["install", "-q", "--no-index", "--no-build-isolation", "--target", target_directory, package_directory]
    subprocess.run([sys.executable, "-m", "pip", *arguments], check=True)
    return {"cwd": package_directory, "env": os.environ | {"PYTHONPATH": str(target_directory)}}


SELECTOR_PLUGIN = """
from bench_core import Method, Skip, hookimpl

class FirstK:
    def __init__(self, context, k=1): self.k, self.n_columns = k, 0
    def add(self, feature, column): self.n_columns += 1
    def selected(self): return list(range(min(self.k, self.n_columns)))

{source}

@hookimpl
def bench_methods(): return [Method("{name}", "selector", build)]
"""
WINE_SELECTION = {"tracks": "selection", "datasets": "wine", "classifiers": "knn", "repeats": 1}


def write_selector_plugin(path, source, name="mine"):
    """Write a plugin whose selector is the factory `build` in `source`, which may use `FirstK(context, k)`."""
    return write_file(path, SELECTOR_PLUGIN.format(source=source, name=name))
