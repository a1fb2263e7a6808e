"""Generated inputs, for warming up a method and for benchmarks."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from bench_core.evaluation.route_check import run_learner, run_selector
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import InputError, Skip

N_CLASSES = 3


def generate_workload(
    kind: str, n_rows: int, n_columns: int, n_classes: int = N_CLASSES
) -> tuple[np.ndarray, np.ndarray]:
    """Return Gaussian classes that differ in about 20 columns. For a learner, a third vanish and a third arrive."""
    rng = np.random.default_rng(0)
    y = rng.permutation(n_rows) % n_classes
    centres = 0.6 * rng.normal(size=(n_classes, n_columns)) * (rng.random(n_columns) < 20 / n_columns)
    X = rng.normal(size=(n_rows, n_columns)) + centres[y]
    if kind == "learner":
        X[: n_rows * 45 // 100, 2 * n_columns // 3 :] = X[n_rows * 55 // 100 :, : n_columns // 3] = np.nan
    return X, y


def warm_up_method(method: Method, params: Mapping[str, Any]) -> None:
    """Run the method on a small input, so that page faults and lazy imports are excluded from its CPU time."""
    X, y = generate_workload(method.kind, 40, 12)
    with suppress(InputError, Skip):
        if method.kind == "learner":
            run_learner(method, params, X, y, N_CLASSES, 0)
        else:
            run_selector(method, params, X, y, N_CLASSES, None, 0)
