"""The records of a validated plan."""

from dataclasses import dataclass

from bench_core.evaluation.metric_catalog import MetricCatalog
from bench_core.evaluation.tracks import NO_CLASSIFIER, Track
from bench_core.planning.classifiers import ClassifierConfig
from bench_core.planning.datasets import DatasetResolver
from bench_core.planning.methods import MethodConfig
from bench_core.planning.request import RunRequest
from bench_core.planning.scenarios import ScenarioPlan
from bench_core.planning.suite import TrackSpec
from bench_core.plugin_api.declarations import Metric
from bench_core.plugin_api.registry import Registry


@dataclass(frozen=True, eq=False, kw_only=True)
class TrackPlan:
    """`classifiers` is indexed by spec, and is empty if the methods make their own predictions."""

    track: Track
    n_folds: int | None
    classifiers: dict[str, ClassifierConfig]
    metrics: list[Metric]
    catalog: MetricCatalog
    scenarios: list[ScenarioPlan]
    methods: list[MethodConfig]

    @property
    def classifier_names(self) -> list[str]:
        return list(self.classifiers) or [NO_CLASSIFIER]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`environment` was copied before any plugin was imported, since a plugin may set variables."""

    request: RunRequest
    environment: dict[str, str]
    registry: Registry
    specs: dict[str, TrackSpec]
    resolver: DatasetResolver
    tracks: list[TrackPlan]

    def list_datasets(self) -> list[str]:
        """Return the data sets that are scored or used for tuning."""
        names = []
        for track in self.tracks:
            is_tuned = any(config.choose == "others" for config in track.methods)
            for scenario in track.scenarios:
                names += scenario.datasets + (scenario.candidate_datasets if is_tuned else [])
        return list(dict.fromkeys(names))

    def list_scenario_labels(self) -> dict[str, list[str]]:
        return {track.track.name: [scenario.entry.label for scenario in track.scenarios] for track in self.tracks}

    def list_method_labels(self) -> list[str]:
        return [config.label for track in self.tracks for config in track.methods]
