"""Print the CPU time and peak memory on very large inputs, each in a separate process.

Usage: python suites/speed/scale.py [FILTER ...]
If filters are given, only the cases whose name contains one of them are measured.
"""

import multiprocessing
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from bench_core import Hierarchy, prequential, select
from bench_core.evaluation.timer import get_process_seconds
from bench_core.execution.memory_monitor import get_peak_memory_bytes
from bench_core.timing import workload


def run_million_columns(method: str, size_fraction: float) -> Any:
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    return select(method, (rng.normal(size=100) + (j % 10_000 == 0) * y for j in range(int(1e6 * size_fraction))), y)


def run_cifar_shape(size_fraction: float) -> Any:
    rng, y = np.random.default_rng(0), np.arange(int(50_000 * size_fraction)) % 100
    X = rng.normal(size=(len(y), 512))
    X += 0.5 * rng.normal(size=(100, 512))[y]
    parents = {leaf: 100 + leaf // 5 for leaf in range(100)} | dict.fromkeys(range(100, 120), 120) | {120: None}
    return select("oh-relieff", X, y, hierarchy=Hierarchy.from_parents(parents))


def run_many_rows(method: str, size_fraction: float) -> Any:
    return select(method, *workload("selector", int(10_000 * size_fraction), 40))


def run_wide_sparse(method: str, size_fraction: float) -> Any:
    X = sparse.random_array((int(100_000 * size_fraction), 100_000), density=5e-4, rng=0, format="csr")
    return prequential(method, X, np.arange(X.shape[0]) % 2)


CASES: dict[str, Callable[[float], Any]] = {
    **{
        f"{method}: 1,000,000 generated columns of 100 rows": partial(run_million_columns, method)
        for method in ("ofsc", "saola", "fast-osfs", "alpha-investing", "ridge-pool")
    },
    "oh-relieff: 50,000 x 512, 100 classes under 20 parents": run_cifar_shape,
    **{
        f"{method}: 10,000 x 40": partial(run_many_rows, method)
        for method in ("k-ofsd", "ofs-a3m", "ofs-density", "oh-relieff")
    },
    **{
        f"{method}: 100,000 sparse rows, 50 of 100,000 features each": partial(run_wide_sparse, method)
        for method in ("pa-2", "ofid-2", "olsf-1", "olvf", "fesl-c", "pufe")
    },
}


def measure_case(case_name: str) -> None:
    CASES[case_name](0.01)  # Warm-up, which compiles the kernels.
    start_time = get_process_seconds()
    CASES[case_name](1)
    seconds = get_process_seconds() - start_time
    peak_megabytes = get_peak_memory_bytes() / 2**20
    print(f"| {case_name} | {seconds:.1f} | {peak_megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    print("| method and input | CPU s | peak MB |\n|---|---|---|", flush=True)
    for case_name in CASES:
        if len(sys.argv) == 1 or any(substring in case_name for substring in sys.argv[1:]):
            process = multiprocessing.get_context("spawn").Process(target=measure_case, args=[case_name])
            process.start()
            process.join()
