"""A change recomputes exactly the jobs that depend on it."""

import gc
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import bench_core
import bench_plugins
from bench_core import Dataset
from bench_core.reporting.terminal import format_leaderboards
from run_helpers import get_scores, run_suite, write_file

PLUGIN = """
import importlib
from bench_core import Method, hookimpl

class Constant:
    def __init__(self, context): self.label = importlib.import_module("sibling").LABEL
    def predict(self, features, values): return self.label
    def learn(self, features, values, label): pass

@hookimpl
def bench_methods(): return [Method("constant", "learner", Constant)]
"""
EVOLVING = {"tracks": "evolving", "datasets": "wine", "repeats": 2}
SELECTION = {"tracks": "selection", "datasets": "wine", "repeats": 2}


def test_changed_options_compute_only_new_cells(tmp_path):
    def count_jobs(**options):
        results = run_suite(tmp_path, **EVOLVING | options)
        assert set(results.table["method"]) == set(options["methods"])
        return sum(results.job_counts.values())

    def make_dataset(offset):
        return Dataset("generated", lambda: (np.arange(60.0).reshape(20, 3) + offset, np.arange(20) % 2))

    assert count_jobs(methods=["pa-2"]) == 2
    assert count_jobs(methods=["pa-2", "pa-2:C=1"], repeats=3) == 4
    assert count_jobs(methods=["pa-2:C=1"]) == 0
    assert count_jobs(methods=["pa-2"], rank_by="mcc") == 0
    assert count_jobs(methods=["pa-2"], seed=1) == 2
    assert [count_jobs(methods=["pa-2"], datasets=make_dataset(offset)) for offset in (0, 0, 1)] == [2, 0, 2]


def test_changed_classifiers_rerun_no_selector(tmp_path):
    def run_classifiers(directory, *classifiers):
        return run_suite(tmp_path / directory, methods="saola", classifiers=classifiers, **SELECTION)

    assert run_classifiers("out", "knn").job_counts == {"method": 2, "classifier": 2}
    extended = run_classifiers("out", "cart", "knn")
    assert extended.job_counts == {"classifier": 2}
    assert run_classifiers("out", "cart").job_counts == {}
    assert_frame_equal(get_scores(extended), get_scores(run_classifiers("fresh", "cart", "knn")))


def test_equal_selections_share_classifier_job(tmp_path):
    results = run_suite(tmp_path, methods=["all-features", "random-k:k=13"], classifiers="knn", jobs=2, **SELECTION)
    assert results.job_counts == {"method": 4, "classifier": 2}
    assert set(results.table["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("edited_source", "expected_jobs", "expected_accuracy"),
    [("LABEL = 1  # edited", {"method": 2}, 71 / 178), ('"""A docstring."""\nLABEL = 0  # a comment', {}, 59 / 178)],
)
def test_edited_plugin_module_reruns_if_code_changed(edited_source, expected_jobs, expected_accuracy, tmp_path):
    options = {"plugins": write_file(tmp_path / "plugin.py", PLUGIN), "methods": ["constant", "majority"], **EVOLVING}
    write_file(tmp_path / "sibling.py", "LABEL = 0")
    assert run_suite(tmp_path / "out", **options).table["accuracy"][0] == pytest.approx(59 / 178)
    write_file(tmp_path / "sibling.py", edited_source)
    results = run_suite(tmp_path / "out", **options)
    assert results.job_counts == expected_jobs
    assert results.table["accuracy"][0] == pytest.approx(expected_accuracy)


RUN_AND_COUNT = """
import json, pathlib, sys
from run_helpers import run_suite
methods = ["majority", "last-label", "constant", "all-features"]
options = dict(datasets="iris", methods=methods, classifiers=["knn", "cart"], plugins="plugin.py")
print(json.dumps(run_suite(pathlib.Path("out"), **options).job_counts))
"""


def test_edited_built_in_reruns_only_its_dependents(tmp_path):
    for package in (bench_core, bench_plugins):
        directory = Path(package.__file__).parent
        shutil.copytree(directory, tmp_path / directory.name, ignore=shutil.ignore_patterns("__pycache__"))
    write_file(tmp_path / "plugin.py", PLUGIN)
    write_file(tmp_path / "sibling.py", "LABEL = 0")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(Path(__file__).parents[1])])}

    def count_jobs_after(*edits):
        for name, old, new in edits:
            source = (tmp_path / name).read_text(encoding="utf-8")
            assert old in source
            write_file(tmp_path / name, source.replace(old, new, 1))
        return json.loads(subprocess.check_output([sys.executable, "-c", RUN_AND_COUNT], cwd=tmp_path, env=environment))

    baselines = "bench_plugins/learners/baselines.py"
    assert count_jobs_after() == {"method": 4, "classifier": 2}
    docstring_edits = [(name, '"""', '"""Edited. ') for name in (baselines, "bench_core/evaluation/prequential.py")]
    assert count_jobs_after(*docstring_edits, ("bench_core/reporting/terminal.py", "= 110", "= 100")) == {}
    assert count_jobs_after((baselines, "decay = 0.0", "decay = 0.5")) == {"method": 1}
    assert count_jobs_after(("bench_plugins/classifiers/knn.py", "= 10", "= 3")) == {"classifier": 1}
    assert count_jobs_after(("bench_core/evaluation/prequential.py", "LOSS = 20", "LOSS = 5")) == {"method": 3}


def test_times_from_another_machine_are_noted(tmp_path):
    run_suite(tmp_path, methods="pa", **EVOLVING)
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as connection, connection:
        connection.execute("""INSERT INTO records VALUES ('remote', '{"machine": "remote", "modules": {}}')""")
        connection.execute("UPDATE results SET provenance = 'remote' WHERE rowid = 1")
    assert "different machines" in next(format_leaderboards(run_suite(tmp_path, methods="pa", **EVOLVING)))


def test_loader_is_called_once(tmp_path):
    calls = []

    def load_random_table():
        calls.append(np.random.default_rng(len(calls)).permutation(20) % 2)
        return np.ones((20, 3)), calls[-1]

    results = run_suite(tmp_path, methods="majority", datasets=Dataset("random", load_random_table, natural=True))
    assert [labels.tolist() for labels in calls] == [next(results.cells()).truth.tolist()]


def test_memory_does_not_grow_with_dataset_count(tmp_path):
    dataset_bytes = 4_000_000

    def measure_peak(n_datasets):
        datasets = [
            Dataset(f"set{index}", lambda index=index: (np.full((500, 1000), float(index)), np.arange(500) % 2))
            for index in range(n_datasets)
        ]
        gc.collect()
        tracemalloc.start()
        try:
            run_suite(tmp_path / str(n_datasets), tracks="evolving", methods="majority", datasets=datasets, repeats=10)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak(8) - measure_peak(2) < dataset_bytes
