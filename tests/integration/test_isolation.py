"""One method cannot change another's score, escape its limits or hide its time."""

import subprocess
import sys

import numpy as np
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

from bench_core import Dataset, Method, checks
from run_helpers import (
    FAULTY_PLUGIN,
    WINE_SELECTION,
    get_scores,
    run_cli,
    run_suite,
    start_cli,
    write_file,
    write_selector_plugin,
)

PATCHING_PLUGIN = """
import os, sklearn.neighbors
from bench_core import Method, hookimpl
sklearn.neighbors.KNeighborsClassifier.predict = lambda self, X: [0] * len(X)
os.environ["NUMBA_DISABLE_JIT"] = "not a number"
SIZE = [2]

class Victim:
    def __init__(self, context): pass
    def add(self, feature, column): pass
    def selected(self): return list(range(SIZE[0]))

class Patcher(Victim):
    def __init__(self, context): SIZE[0] = 1

@hookimpl
def bench_methods(): return [Method("patcher", "selector", Patcher), Method("victim", "selector", Victim)]
"""
GLOBAL_RANDOM = """
import random, numba, numpy as np
OFFSET = np.random.randint(4)

@numba.njit
def draw_compiled(): return np.random.randint(0, 4)

def build(context): return FirstK(context, OFFSET + random.randrange(4) + np.random.randint(4) + draw_compiled())
"""
BUSY_CHILD = "import sys, time\\nwhile time.process_time() < 0.1: pass\\nprint(flush=True)\\nsys.stdin.read()"


def test_plugin_cannot_change_other_scores(tmp_path):
    plugin = write_file(tmp_path / "patching.py", PATCHING_PLUGIN)
    arguments = ["run", "--track", "selection", "--dataset", "wine", "--classifier", "knn", "--repeats", 2, "--jobs", 1]
    methods = ["--method", "patcher", "--method", "victim", "--method", "saola"]
    assert run_cli(*arguments, *methods, "--plugin", plugin, "--out", tmp_path / "patched").returncode == 0
    scores = get_scores(tmp_path / "patched")
    expected = get_scores(run_suite(tmp_path / "clean", methods="saola", **WINE_SELECTION | {"repeats": 2}))
    assert_frame_equal(scores.query("method == 'saola'").reset_index(drop=True), expected)
    assert scores.query("method == 'victim' and metric == 'n_selected'")["value"].tolist() == [2, 2]


def test_global_generators_are_seeded_per_cell(tmp_path):
    options = {
        "plugins": write_selector_plugin(tmp_path / "plugin.py", GLOBAL_RANDOM),
        "methods": "mine",
        **WINE_SELECTION,
    }

    def get_sizes(directory, **overrides):
        cell = next(run_suite(tmp_path / directory, **options | overrides).cells(repeat=2))
        return list(map(len, cell.selections))

    sizes = get_sizes("all", repeats=3)
    assert sizes == get_sizes("last", only_repeat=2) != get_sizes("seed", only_repeat=2, seed=1)
    assert len(set(sizes)) > 1


class LateLeakingLearner:
    """Its block route reads the label of every row after the 250th, but only in a stream of over 100 features."""

    def __init__(self, context):
        self.n_rows = 0

    def predict(self, features, values):
        return 0

    def learn(self, features, values, label):
        pass

    def run_block(self, indptr, features, values, labels):
        steps = self.n_rows + np.arange(len(labels))
        self.n_rows += len(labels)
        return np.where((steps > 250) & self.is_active(features), labels, 0)

    def is_active(self, features):
        return features.max() > 100


class LateLeakingSelector:
    def __init__(self, context):
        self.features = [0]

    def add(self, feature, column):
        pass

    def add_block(self, first, columns):
        self.features = [1] if first + len(columns) > 250 else self.features

    def selected(self):
        return self.features


@pytest.mark.parametrize(("kind", "factory"), [("learner", LateLeakingLearner), ("selector", LateLeakingSelector)])
def test_routes_are_compared_on_whole_input(kind, factory, tmp_path):
    method = Method(
        "leaking",
        kind,
        type(
            "Local",
            (),
            {name: value for name, value in vars(factory).items() if name != "__module__" and callable(value)},
        ),
    )
    datasets = [
        Dataset("large", lambda: (np.random.default_rng(0).normal(size=(300, 300)), np.arange(300) % 2)),
        "iris",
    ]
    results = run_suite(tmp_path, methods=method, datasets=datasets, repeats=2)
    assert results.table.groupby("dataset")["status"].unique().map(list).to_dict() == {
        "iris": ["ok"],
        "large": ["error"],
    }
    assert results.job_counts["route check"] == 2


def test_check_detects_late_leak():
    class NarrowLeakingLearner(LateLeakingLearner):
        def is_active(self, features):
            return True

    for method in (Method("a", "learner", NarrowLeakingLearner), Method("b", "selector", LateLeakingSelector)):
        with pytest.raises(AssertionError, match="block-route"):
            checks.assert_passes(method)


@pytest.mark.parametrize(
    "statement",
    [
        f'subprocess.run([sys.executable, "-S", "-c", "{BUSY_CHILD}"], input=b"")',
        f'CHILDREN.append(subprocess.Popen([sys.executable, "-S", "-c", "{BUSY_CHILD}"], stdin=-1, stdout=-1))\n'
        "    CHILDREN[-1].stdout.readline()",
    ],
    ids=["ended", "still running"],
)
def test_time_includes_child_processes(statement, tmp_path):
    source = f"import subprocess, sys\nCHILDREN = []\ndef build(context):\n    {statement}\n    return FirstK(context)"
    plugin = write_selector_plugin(tmp_path / "plugin.py", source)
    # Each of the five children counts once, in its own fold.
    assert 0.07 < run_suite(tmp_path, plugins=plugin, methods="mine", **WINE_SELECTION).table["seconds"].item() < 0.25


def test_plugin_can_use_multiprocessing(tmp_path):
    source = """
import multiprocessing
def compute_square(value): return value * value
def build(context):
    with multiprocessing.Pool(1) as pool: return FirstK(context, pool.map(compute_square, [2])[0])
"""
    plugin = write_selector_plugin(tmp_path / "my-plugin.py", source)
    results = run_suite(tmp_path, plugins=plugin, methods="mine", timeout=60, **WINE_SELECTION)
    assert results.table["n_selected"].item() == 4


def test_numba_cache_works_in_later_import(tmp_path):
    source = "import numba, numpy as np\n@numba.njit(cache=True)\ndef get_k(): return len(np.ones(2))\n"
    plugin = write_selector_plugin(
        tmp_path / "cached.py", source + "def build(context): return FirstK(context, get_k())"
    )
    assert run_suite(tmp_path, plugins=plugin, methods="mine", **WINE_SELECTION).table["n_selected"].item() == 2
    script = "import cached; print(cached.get_k(), sum(cached.get_k.stats.cache_hits.values()))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split() == ["2", "1"]


def test_memory_limit_fails_one_cell(tmp_path):
    source = """
import time, numpy as np
def build(context, size=0):
    array = np.ones(size)
    time.sleep(5 if size else 0)
    return FirstK(context)
"""
    plugin, methods = write_selector_plugin(tmp_path / "plugin.py", source), ["mine:size=100000000", "mine", "saola"]
    table = run_suite(tmp_path, plugins=plugin, methods=methods, memory_limit=0.7, **WINE_SELECTION).table
    assert table["status"].tolist() == ["crashed", "ok", "ok"]
    assert table["reason"][0] == "the worker exceeded memory_limit=0.7 GB"


def test_classifier_timeout_is_its_own(tmp_path):
    source = """
import time
from sklearn.dummy import DummyClassifier
from bench_core import Classifier, hookimpl
class Slow(DummyClassifier):
    def fit(self, X, y): time.sleep(60)
@hookimpl
def bench_classifiers(): return [Classifier("slow", Slow)]
"""
    options = WINE_SELECTION | {"classifiers": ["slow", "knn"], "plugins": write_file(tmp_path / "plugin.py", source)}
    table = run_suite(tmp_path, methods="saola", timeout=2, **options).table
    assert table["status"].tolist() == ["timeout", "ok"]
    assert table["reason"][0] == "classifier slow: the job exceeded timeout=2 seconds"


@pytest.mark.parametrize(
    ("fault", "message"), [("hang", "exceeded timeout=1 seconds"), ("segfault", "killed by signal")]
)
def test_check_reports_hang_or_crash(fault, message):
    process = run_cli("check", f"faulty:fault={fault}", "--plugin", FAULTY_PLUGIN, "--timeout", 1)
    assert process.returncode == 1
    assert "FAIL  finishes: " in process.stdout
    assert message in process.stdout


def test_assert_passes_times_out():
    def loop_forever(context):
        while True:
            pass

    with pytest.raises(AssertionError, match=r"exceeded timeout=0\.2 seconds"):
        checks.assert_passes(Method("hanging", "learner", loop_forever), timeout=0.2)


def test_scheduler_without_workers_is_reported(tmp_path):
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **loopback) as cluster:
        run = start_cli("run", "--method", "pa", "--scheduler", cluster.scheduler_address, "--out", tmp_path)
        try:
            lines = [run.stderr.readline() for _ in range(2)]
        finally:
            run.kill()
    assert "has no workers" in lines[1]
