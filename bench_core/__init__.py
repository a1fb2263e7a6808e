"""Benchmarks for learning when the feature space changes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bench_core.plugin_api.data_declarations import Data, DataFile, Dataset, Scenario, Stream
from bench_core.plugin_api.declarations import Citation, Classifier, Method, Metric, Suite
from bench_core.plugin_api.errors import InputError, Skip
from bench_core.plugin_api.hooks import hookimpl
from bench_core.plugin_api.protocols import LearnerContext, SelectorContext

if TYPE_CHECKING:
    from bench_core import adapters, checks, metrics
    from bench_core.analysis.friedman import friedman
    from bench_core.api.methods import find_method, prequential, select
    from bench_core.api.runs import run
    from bench_core.data.readers.data_file import read_data
    from bench_core.plugin_api.hierarchy import Hierarchy
    from bench_core.plugin_api.jit import kernel

__all__ = [
    "Citation",
    "Classifier",
    "Data",
    "DataFile",
    "Dataset",
    "Hierarchy",
    "InputError",
    "LearnerContext",
    "Method",
    "Metric",
    "Scenario",
    "SelectorContext",
    "Skip",
    "Stream",
    "Suite",
    "adapters",
    "checks",
    "find_method",
    "friedman",
    "hookimpl",
    "kernel",
    "metrics",
    "prequential",
    "read_data",
    "run",
    "select",
]

# Imported on first use, so that listing plugins imports neither NumPy, numba nor pandas.
_LAZY_NAMES = {
    "Hierarchy": "plugin_api.hierarchy",
    "find_method": "api.methods",
    "friedman": "analysis.friedman",
    "kernel": "plugin_api.jit",
    "prequential": "api.methods",
    "read_data": "data.readers.data_file",
    "run": "api.runs",
    "select": "api.methods",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_NAMES:
        return getattr(import_module(f"bench_core.{_LAZY_NAMES[name]}"), name)
    if name in __all__:
        return import_module(f"bench_core.{name}")
    raise AttributeError(f"module 'bench_core' has no attribute {name!r}")
