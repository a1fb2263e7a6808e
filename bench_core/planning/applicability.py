"""Decides, from a method's declaration, whether it applies to a scenario and a data set."""

from bench_core.planning.plan import TrackPlan
from bench_core.planning.scenarios import ScenarioPlan
from bench_core.plugin_api.declarations import Method
from bench_core.storage.manifest import DatasetInfo


def explain_inapplicability(method: Method, track: TrackPlan, scenario: ScenarioPlan, dataset: DatasetInfo) -> str:
    """Return why the method does not apply, or "" if it does."""
    if track.track.name in method.excluded_tracks:
        return f"it does not apply to the {track.track.name} track"
    if scenario.name in method.excluded_scenarios:
        return f"it does not apply to the scenario {scenario.name}"
    n_rows = scenario.config.count_method_rows(dataset.n_rows, dataset.n_test_rows)
    return method.explain_size_limit(n_rows=n_rows, n_columns=dataset.n_columns, n_classes=len(dataset.classes))
