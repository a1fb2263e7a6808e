"""Print the CPU time of other software relative to featbench's public functions, in one process after warm-up.

Run it from the checkout, with the `speed` extra installed: python suites/speed/ratios.py [FILTER ...]
If filters are given, only the comparisons whose name contains one of them are measured.
"""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

import numpy as np
import pandas as pd
from hiclass import metrics as hiclass
from river import evaluate, linear_model, preprocessing
from river.metrics import Accuracy
from skfeature.function.streaming.alpha_investing import alpha_investing
from sklearn.linear_model import SGDClassifier

from bench_core import Data, Hierarchy, find_method, metrics, prequential, read_data, select
from bench_core.data.download import fetch_files
from bench_core.evaluation.timer import get_process_seconds
from bench_core.plugin_api.declarations import import_factory
from bench_core.plugin_api.registry import Registry
from bench_core.timing import workload
from reference import ofsc, oh_relieff

MIN_SAMPLE_SECONDS = 0.3
MAX_ROUNDS, MAX_COMPARISON_SECONDS = 5, 15
RIVER_BASELINE = "river's scaler and PA"
# Octave and skfeature correlate with the class code, so the same work requires the same rule.
AUTHORS_CODING: dict[str, Any] = {"class_coding": "ordinal"}


class Comparison(NamedTuple):
    name: str
    function: Callable[[], Any]
    baseline_name: str
    baseline: Callable[[], Any] | float  # A function to time, or its recorded CPU seconds.


class OctaveTiming(NamedTuple):
    """CPU time of the authors' code under Octave 7.3, recorded on another machine."""

    method: str
    dataset: str
    params: dict[str, Any]
    seconds: float


OCTAVE_TIMINGS = [
    OctaveTiming("osfs", "glioma", AUTHORS_CODING, 17.1),
    OctaveTiming("fast-osfs", "glioma", AUTHORS_CODING, 5.9),
    OctaveTiming("saola", "glioma", AUTHORS_CODING, 10.2),
    OctaveTiming("group-saola", "glioma", AUTHORS_CODING, 9.4),
    OctaveTiming("k-ofsd", "glioma", {"self_neighbour": True}, 17.8),
    OctaveTiming("ofs-a3m", "glioma", {"self_neighbour": True}, 45.8),
    OctaveTiming("ofs-density", "glioma", {"self_neighbour": True}, 19.9),
    OctaveTiming("osfs", "leukemia", {"test": "g2"}, 33.8),
    OctaveTiming("fast-osfs", "leukemia", {"test": "g2"}, 24.2),
    OctaveTiming("saola", "leukemia", {"test": "su"}, 2.2),
]


def measure_cpu_seconds(function: Callable[[], Any]) -> float:
    """Call `function` repeatedly for at least MIN_SAMPLE_SECONDS, and return the minimum CPU time of a call."""
    durations: list[float] = []
    while sum(durations) < MIN_SAMPLE_SECONDS:
        start_time = get_process_seconds()
        function()
        durations.append(get_process_seconds() - start_time)
    return min(durations)


def measure_comparison(comparison: Comparison) -> tuple[float, float]:
    """Return the minimum CPU time of the function and of the baseline, over interleaved rounds."""
    function, baseline = comparison.function, comparison.baseline
    function()  # Warm-up.
    durations, baseline_durations, start_time = [], [], get_process_seconds()
    while len(durations) < MAX_ROUNDS and get_process_seconds() - start_time < MAX_COMPARISON_SECONDS:
        durations.append(measure_cpu_seconds(function))
        baseline_durations.append(baseline if isinstance(baseline, float) else measure_cpu_seconds(baseline))
    return min(durations), min(baseline_durations)


def load_dataset(name: str) -> Data:
    dataset = Registry().datasets[name]
    return import_factory(dataset.load)(*fetch_files([dataset])[name])


def build_river_baseline(X: np.ndarray, y: np.ndarray) -> Callable[[], Any]:
    rows = [{j: value for j, value in enumerate(row) if value == value} for row in X.tolist()]
    stream = list(zip(rows, (y == 1).tolist(), strict=True))
    model = preprocessing.StandardScaler() | linear_model.PAClassifier(C=0.01, mode=2)
    return lambda: evaluate.progressive_val_score(stream, model.clone(), Accuracy())


def iter_learner_comparisons() -> Iterator[Comparison]:
    X, y = workload("learner", 20_000, 30, 2)
    run_river = build_river_baseline(X, y)
    for method in ("ofid-2", "fesl-c", "fesl-s", "pufe", "stack"):
        yield Comparison(f"{method}, 30 features", partial(prequential, method, X, y), RIVER_BASELINE, run_river)
    run_single_route = partial(prequential, replace(find_method("pa-2"), blocks=False), X, y)
    yield Comparison("pa-2, one row at a time, 30 features", run_single_route, RIVER_BASELINE, run_river)
    X, y = workload("learner", 5_000, 1_000, 2)
    run_river = build_river_baseline(X, y)
    yield Comparison("ofid-2, 1,000 features", partial(prequential, "ofid-2", X, y), RIVER_BASELINE, run_river)
    estimator = SGDClassifier(penalty=None, learning_rate="pa1", eta0=0.01, shuffle=False, max_iter=1, tol=None)
    for n_rows, n_columns in ((100_000, 30), (5_000, 1_000)):
        X, y = workload("selector", n_rows, n_columns, 2)
        yield Comparison(
            f"pa-1, unscaled, {n_columns:,} features",
            partial(prequential, "pa-1", X, y, scale=False),
            "scikit-learn's one-pass fit",
            partial(estimator.fit, X, y),
        )


def iter_selector_comparisons() -> Iterator[Comparison]:
    data = load_dataset("glioma")
    yield Comparison(
        "alpha-investing, glioma",
        partial(select, "alpha-investing", data.X, data.y, **AUTHORS_CODING),
        "skfeature-chappers",
        partial(alpha_investing, data.X, data.y, 0.5, 0.5),
    )
    for dataset in ("dlbcl", "lymphoma", "srbct", "brain", "glioma"):
        data = load_dataset(dataset)
        run_ofsc = partial(select, "ofsc", data.X, data.y)
        yield Comparison(f"ofsc, {dataset}", run_ofsc, "plain NumPy", partial(ofsc.select, data.X, data.y))
    yield Comparison("ridge-pool, glioma", partial(select, "ridge-pool", data.X, data.y), "ofsc", run_ofsc)
    data = load_dataset("dd")
    yield Comparison(
        "oh-relieff, dd",
        partial(select, "oh-relieff", data.X, data.y, hierarchy=data.hierarchy),
        "plain NumPy",
        partial(oh_relieff.select, data.X, data.y, data.hierarchy),
    )
    for method, dataset, params, seconds in OCTAVE_TIMINGS:
        data = load_dataset(dataset)
        name = ", ".join([method, *([params["test"]] if "test" in params else []), dataset])
        yield Comparison(name, partial(select, method, data.X, data.y, **params), "Octave (another run)", seconds)


def read_generated_csv(path: Path, n_rows: int, n_columns: int) -> None:
    """Read `path`, writing it during the warm-up call so that a filtered-out comparison costs nothing."""
    if not path.exists():
        header = ",".join([*(f"x{column}" for column in range(n_columns)), "label"])
        table = np.column_stack(workload("selector", n_rows, n_columns))
        np.savetxt(path, table, "%.6g", ",", header=header, comments="")
    read_data(path)


def iter_harness_comparisons() -> Iterator[Comparison]:
    leaves = np.random.default_rng(0).integers(21, 85, (2, 100_000))
    label_paths = np.stack([0 * leaves, ((leaves - 1) // 4 - 1) // 4, (leaves - 1) // 4, leaves], axis=-1)
    hierarchy = Hierarchy.from_parents({0: None} | {node: (node - 1) // 4 for node in range(1, 85)})
    yield Comparison(
        "h_f1, 100,000 samples",
        partial(metrics.h_f1, *leaves, hierarchy),
        "HiClass",
        partial(hiclass.f1, *label_paths, average="macro"),
    )
    for n_rows, n_columns in ((200, 50_000), (500_000, 50)):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "table.csv")
            yield Comparison(
                f"read_data, {n_rows:,} x {n_columns:,}",
                partial(read_generated_csv, path, n_rows, n_columns),
                "pandas.read_csv",
                partial(pd.read_csv, path),
            )


def main(filters: list[str]) -> None:
    warnings.simplefilter("ignore")
    print("| ours | against | our ms | ratio |\n|---|---|---|---|")
    for comparison in chain(iter_learner_comparisons(), iter_selector_comparisons(), iter_harness_comparisons()):
        if not filters or any(substring in comparison.name for substring in filters):
            seconds, baseline_seconds = measure_comparison(comparison)
            ratio = baseline_seconds / seconds
            ratio_text = f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2g}x"
            print(
                f"| {comparison.name} | {comparison.baseline_name} | {1000 * seconds:,.1f} | {ratio_text} |", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
