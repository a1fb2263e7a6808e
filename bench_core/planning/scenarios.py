"""The scenarios of a track, each with its parameters and data sets: the part common to both evaluators."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from bench_core.evaluation.config import EvaluationConfig
from bench_core.evaluation.metric_catalog import MetricCatalog
from bench_core.evaluation.tracks import Track
from bench_core.planning.classifiers import ClassifierConfig
from bench_core.planning.datasets import DatasetResolver
from bench_core.planning.grids import expand_grid
from bench_core.planning.request import RunRequest
from bench_core.planning.suite import ScenarioSpec, TrackSpec
from bench_core.plugin_api.errors import InputError, build_unknown_name_error
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.specs import format_spec, parse_spec
from bench_core.storage.manifest import ScenarioEntry

LEAK_SUFFIX = " (leaks)"


@dataclass(frozen=True, eq=False, kw_only=True)
class ScenarioPlan:
    """`datasets` are scored. `candidate_datasets` are those of the suite file, on which grid points are selected."""

    name: str
    entry: ScenarioEntry
    config: EvaluationConfig
    repeats: range
    datasets: list[str]
    candidate_datasets: list[str]
    third_party_provider: str = ""
    requested_name: str


class ScenarioChoice(NamedTuple):
    """One grid point of a scenario. `requested_name` is its spec in the request, if it has one."""

    spec: ScenarioSpec
    name: str
    params: dict[str, Any]
    requested_name: str = ""

    @property
    def label(self) -> str:
        return format_spec(self.name, self.params)


@dataclass(frozen=True, kw_only=True)
class ScenarioPlanner[Spec: TrackSpec](ABC):
    """Plans the parts of a track that depend on its evaluator."""

    track: Track
    spec: Spec
    catalog: MetricCatalog
    request: RunRequest
    registry: Registry
    resolver: DatasetResolver

    @abstractmethod
    def list_scenario_names(self) -> Collection[str]: ...

    @abstractmethod
    def plan_scenario(self, choice: ScenarioChoice, datasets: list[str], candidates: list[str]) -> ScenarioPlan: ...

    def plan_classifiers(self) -> dict[str, ClassifierConfig]:
        return {}

    def get_fold_count(self) -> int | None:
        return None

    def list_datasets(self) -> list[str]:
        return self.resolver.requested_names or self.resolver.resolve_names(self.spec.datasets)

    def has_metric(self, name: str) -> bool:
        metric = self.catalog.find_metric(name)
        return metric is not None and not metric.base_name

    def add_implicit_choices(self, choices: list[ScenarioChoice]) -> list[ScenarioChoice]:
        """Return the scenarios that run when the request names none."""
        return choices

    def plan_scenarios(self) -> list[ScenarioPlan]:
        suite_datasets, plans = self.resolver.resolve_names(self.spec.datasets), {}
        suite_choices = list(self._iter_suite_choices())
        for choice in list(self._iter_requested_choices(suite_choices)) or self.add_implicit_choices(suite_choices):
            subset = self.resolver.resolve_names(choice.spec.datasets)
            for name in set(subset) - set(suite_datasets):
                raise InputError(f"the scenario {choice.label} lists {name}, which is not among its track's data sets")
            datasets = [name for name in self.list_datasets() if not subset or name in subset or self.is_forced(choice)]
            plan = self.plan_scenario(choice, datasets, subset or suite_datasets)
            if plan.datasets:
                plans[plan.entry.label] = plan
        return list(plans.values())

    def is_forced(self, choice: ScenarioChoice) -> bool:
        """Whether the request names both the scenario and the data sets."""
        return bool(choice.requested_name and self.resolver.requested_names)

    def is_track_requested(self) -> bool:
        """Whether the request names this track, or a method, scenario or classifier that runs on it."""
        request = self.request
        has_classifier = request.classifiers and self.track.evaluator.uses_classifiers
        return bool(request.tracks or request.methods or has_classifier or list(self._iter_requested_choices([])))

    def get_repeats(self) -> range:
        if self.request.only_repeat is not None:
            return range(self.request.only_repeat, self.request.only_repeat + 1)
        return range(self.request.repeats or self.spec.repeats or self.track.default_repeats)

    def resolve_rank_by(self, choice: ScenarioChoice, default: str) -> str:
        name = choice.spec.rank_by or self.spec.rank_by or default
        if not self.has_metric(name):
            raise build_unknown_name_error("rank_by", name, self.catalog.metrics, f" on the {self.track.name} track")
        return self.request.rank_by if self.request.rank_by and self.has_metric(self.request.rank_by) else name

    def _iter_suite_choices(self) -> Iterator[ScenarioChoice]:
        for entry in self.spec.scenarios or [self.track.default_scenario]:
            spec = ScenarioSpec(entry) if isinstance(entry, str) else entry
            name, params = parse_spec(spec.name)
            if name not in (valid_names := self.list_scenario_names()):
                raise build_unknown_name_error("scenario", name, valid_names, f" on the {self.track.name} track")
            yield from (ScenarioChoice(spec, name, params | spec.params | point) for point in expand_grid(spec.grid))

    def _iter_requested_choices(self, suite_choices: list[ScenarioChoice]) -> Iterator[ScenarioChoice]:
        for requested_name in self.request.scenarios:
            name, params = parse_spec(requested_name.removesuffix(LEAK_SUFFIX))
            if name in self.list_scenario_names():
                matches = (choice for choice in suite_choices if (choice.name, choice.params) == (name, params))
                choice = next(matches, ScenarioChoice(ScenarioSpec(name), name, params))
                yield choice._replace(requested_name=requested_name)
