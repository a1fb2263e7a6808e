"""The asv benchmarks of a method, for the built-ins and for plugin packages.

Subclass them with `methods = [...]` and `size = "small"` or `"large"`. Only append to `methods`: asv identifies stored
timings by position.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from bench_core.api.methods import find_method, prequential, select
from bench_core.evaluation.timer import get_cpu_seconds
from bench_core.evaluation.workload import N_CLASSES
from bench_core.evaluation.workload import generate_workload as workload
from bench_core.plugin_api.declarations import Method

# Increment it when the inputs change, so that asv starts a new history.
VERSION = "1"
SHAPES = {
    ("learner", "small"): (1_000, 30),
    ("learner", "large"): (4_000, 400),
    ("selector", "small"): (60, 1_000),
    ("selector", "large"): (300, 4_000),
}


def apply(method: Method, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a learner's predictions or a selector's selection."""
    return prequential(method, X, y) if method.kind == "learner" else select(method, X, y)


class Timed:
    """The asv settings that detect a slowdown on a busy machine."""

    timer = staticmethod(get_cpu_seconds)
    version = VERSION
    repeat = 10
    rounds = 2
    sample_time = 0.02
    warmup_time = 0
    timeout = 600


class _MethodBenchmark(Timed):
    methods: ClassVar[list[str]]
    size: ClassVar[str]
    params: ClassVar[list[list[str]]]
    param_names: ClassVar[list[str]] = ["method", "route"]
    routes: ClassVar[list[str]] = ["block", "single"]

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "methods"):
            cls.params = [cls.methods, cls.routes]

    def setup(self, name: str, route: str) -> None:
        if getattr(self, "_prepared_for", None) != (name, route):  # asv calls this before every sample.
            self.method = replace(find_method(name), blocks=route == "block")
            # Compiles, or loads numba's cache, before the measurement.
            apply(self.method, *workload(self.method.kind, *SHAPES[self.method.kind, "small"]))
            self.X, self.y = workload(self.method.kind, *SHAPES[self.method.kind, self.size])
            self._prepared_for = name, route


class Time(_MethodBenchmark):
    """CPU time by each route."""

    def time_run(self, *_: Any) -> None:
        apply(self.method, self.X, self.y)


class Memory(_MethodBenchmark):
    """Peak memory."""

    routes: ClassVar[list[str]] = ["block"]

    def peakmem_run(self, *_: Any) -> None:
        apply(self.method, self.X, self.y)


class Score(_MethodBenchmark):
    """Detects changed results: a learner's accuracy, or that of nearest centroids on the selected columns."""

    routes: ClassVar[list[str]] = ["block"]
    unit = "accuracy"

    def track_score(self, *_: Any) -> float:
        if self.method.kind == "learner":
            return float(np.mean(apply(self.method, self.X, self.y) == self.y))
        X, y = workload("selector", len(self.X) + 2_000, self.X.shape[1])
        train, test = slice(len(self.X)), slice(len(self.X), None)
        X = X[:, apply(self.method, X[train], y[train])]
        distances = [((X[test] - X[train][y[train] == k].mean(axis=0)) ** 2).sum(axis=1) for k in range(N_CLASSES)]
        return float(np.mean(np.argmin(distances, axis=0) == y[test]))
