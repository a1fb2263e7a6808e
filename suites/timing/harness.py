"""The harness: metrics, splitters, readers, start-up and the cost of a cell."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.io import savemat

import bench_core
from bench_core import metrics, timing
from bench_core.data.dataset import LoadedDataset
from bench_core.evaluation import splitters
from bench_core.evaluation.timer import get_cpu_seconds


class SmallMetrics(timing.Timed):
    params = ("accuracy", "balanced_accuracy", "f_score", "g_mean", "tie", "h_f1", "lca_f1")
    param_names = ("metric",)
    n_rows = 1_000

    def setup(self, name: str) -> None:
        tree = bench_core.Hierarchy.from_parents({0: None} | {node: (node - 1) // 4 for node in range(1, 85)})
        labels = np.random.default_rng(0).integers(21, 85, (2, self.n_rows))
        self.arguments = [*labels, tree] if name in ("tie", "h_f1", "lca_f1") else labels
        self.time_metric(name)

    def time_metric(self, name: str) -> None:
        getattr(metrics, name)(*self.arguments)


class LargeMetrics(SmallMetrics):
    n_rows = 1_000_000


class SmallSplits(timing.Timed):
    n_rows = 1_000

    def setup(self) -> None:
        self.rng = np.random.default_rng(0)
        self.y = self.rng.integers(50, size=self.n_rows)
        self.dataset = LoadedDataset.from_data((np.zeros((self.n_rows, 1)), self.y))

    def time_folds(self) -> None:
        splitters.split_stratified(self.dataset, 5, self.rng)

    def time_column_order(self) -> None:
        splitters.order_columns(self.n_rows, self.y, None, self.rng)


class LargeSplits(SmallSplits):
    n_rows = 1_000_000


class SmallReaders(timing.Timed):
    params = ("csv", "arff", "libsvm", "mat", "npz")
    param_names = ("format",)
    shape = (200, 50)

    def setup(self, suffix: str) -> None:
        if hasattr(self, "path"):
            return
        self.directory = TemporaryDirectory()
        self.path = Path(self.directory.name, f"table.{suffix}")
        X, y = timing.workload("selector", *self.shape)
        rows = pd.DataFrame(X.round(6)).add_prefix("x").assign(label=y)
        if suffix == "csv":
            rows.to_csv(self.path, index=False)
        elif suffix == "arff":
            header = "".join(f"@attribute {name} numeric\n" for name in rows)
            body = rows.to_csv(index=False, header=False, lineterminator="\n")
            self.path.write_bytes(f"@relation r\n{header}@data\n{body}".encode())
        elif suffix == "libsvm":
            from sklearn.datasets import dump_svmlight_file

            dump_svmlight_file(X, y, os.fspath(self.path))
        elif suffix == "mat":
            savemat(self.path, {"X": X, "Y": y})
        else:
            np.savez(self.path, X=X, y=y)
        self.time_read(suffix)

    def time_read(self, _: str) -> None:
        bench_core.read_data(self.path)


class LargeReaders(SmallReaders):
    shape, repeat = (20_000, 50), 3


class SmallStartUp(timing.Timed):
    params = ("--help", "list")
    param_names = ("command",)
    number = 5  # The CPU time of child processes has a resolution of 10 to 16 ms.

    def time_command(self, command: str) -> None:
        subprocess.run([sys.executable, "-m", "bench_core", command], check=True, capture_output=True)


def run_cells(n_cells: int) -> float:
    """Return the CPU seconds, workers included, of a run of trivial cells."""
    start = get_cpu_seconds()
    bench_core.run(tracks="evolving", datasets="iris", methods=["majority", "last-label"], repeats=n_cells // 2, jobs=1)
    return get_cpu_seconds() - start


class LargeRun(timing.Timed):
    unit = "seconds"

    def setup(self) -> None:
        run_cells(2)

    def track_cost_per_cell(self) -> float:
        return (run_cells(10_002) - run_cells(2)) / 10_000

    def peakmem_50000_cells(self) -> None:
        run_cells(50_000)
