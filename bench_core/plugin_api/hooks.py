"""The hook specifications. A plugin implements any of them with `@hookimpl` and returns a list."""

import pluggy

from bench_core.plugin_api.data_declarations import Dataset, Scenario
from bench_core.plugin_api.declarations import Classifier, Method, Metric, Suite

hookspec = pluggy.HookspecMarker("featbench")
hookimpl = pluggy.HookimplMarker("featbench")


@hookspec
def bench_methods() -> list[Method] | None:
    """Return learners and selectors."""


@hookspec
def bench_datasets() -> list[Dataset] | None:
    """Return data sets."""


@hookspec
def bench_scenarios() -> list[Scenario] | None:
    """Return scenarios, which turn a table into a stream of rows with a changing feature set."""


@hookspec
def bench_metrics() -> list[Metric] | None:
    """Return metrics."""


@hookspec
def bench_classifiers() -> list[Classifier] | None:
    """Return classifiers for the selection tracks."""


@hookspec
def bench_suites() -> list[Suite] | None:
    """Return suite files."""
