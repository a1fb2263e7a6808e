"""Expands a plan into the cells that its leaderboards and grids require."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from bench_core.evaluation.config import ClassificationConfig, get_seeding_repeat
from bench_core.planning.applicability import explain_inapplicability
from bench_core.planning.cache_keys import CLASSIFICATION_MODULE, JobInput, KeyBuilder
from bench_core.planning.methods import MethodConfig
from bench_core.planning.plan import Plan, TrackPlan
from bench_core.planning.scenarios import ScenarioPlan
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.specs import format_params
from bench_core.storage.manifest import DatasetInfo
from bench_core.storage.schema import NOT_APPLICABLE, CellResult, hash_bytes, hash_record


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoringInputs:
    """What a track applies to a method's output.

    `inline_metrics` run in the job that predicts: the built-ins, and those of class scores, which are not stored. Any
    other metric, and any that a stored result lacks, runs as a separate job on the stored predictions.
    """

    classification_config: JobInput | None
    classifiers: dict[str, JobInput]
    metrics: dict[str, JobInput]
    inline_metrics: JobInput
    # The inline metrics of the method's own job. Those of class scores cannot be computed later, so are in its key.
    method_metrics: JobInput
    class_score_metric_keys: dict[str, str]


@dataclass(frozen=True, eq=False, kw_only=True)
class CellGroup:
    """The cells of one scenario on one data set, by method key and repeat."""

    track: TrackPlan
    scenario: ScenarioPlan
    dataset: DatasetInfo
    config: JobInput
    scoring: ScoringInputs
    key: str
    cells: dict[str, list[CellSpec]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class CellSpec:
    """A cell with a `preset_result` requires no job."""

    group: CellGroup
    method: JobInput
    method_name: str
    repeat: int
    preset_result: CellResult | None

    @property
    def key(self) -> str:
        if self.preset_result:
            return f"preset/{hash_record(self.preset_result)}"
        return f"{self.group.key}/{self.method.key}/{self.repeat}"

    @property
    def route_check_key(self) -> str:
        """The repeats of a method share one check, which uses the first of them."""
        return f"{self.group.key}/{self.method.key}/routes-{self.group.scenario.repeats[0]}"

    def get_classifier_key(self, classifier: JobInput, selector_artifacts: bytes) -> str:
        """The key contains the folds and the selected columns, not the method, so equal selections share one fit."""
        assert self.group.scoring.classification_config
        inputs = self.group.dataset.checksum, self.group.scoring.classification_config.key, classifier.key
        repeat = get_seeding_repeat(self.repeat, self.group.dataset.n_test_rows > 0)
        return f"{hash_record(inputs)}/{hash_bytes(selector_artifacts)}/{repeat}"


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesPlan:
    """The cells of one leaderboard row on one data set. Each innermost list is indexed by repeat."""

    track: TrackPlan
    scenario: ScenarioPlan
    dataset: str
    method: MethodConfig
    # The row's cells, unless a grid point is selected.
    default_cells: list[CellSpec]
    # By grid point, on this data set.
    grid_cells: list[list[CellSpec]]
    # By tuning data set, then by grid point. Empty unless a grid point is selected.
    tuning_cells: list[list[list[CellSpec]]]


def _get_preset_result(
    method: Method, track: TrackPlan, scenario: ScenarioPlan, dataset: DatasetInfo
) -> CellResult | None:
    if reason := explain_inapplicability(method, track, scenario, dataset):
        return CellResult(NOT_APPLICABLE, reason)
    if not dataset.checksum:
        return CellResult("skipped", "the file of this optional data set is absent and could not be downloaded")
    return None


class CellPlanner:
    def __init__(self, plan: Plan, infos: Mapping[str, DatasetInfo]) -> None:
        self._plan, self._infos = plan, infos
        self._keys = KeyBuilder(plan.registry)
        self._method_inputs: dict[tuple[str, str], JobInput] = {}
        self._get_scoring = cache(self._build_scoring_inputs)
        self._get_config = cache(self._build_config_input)
        self._groups: dict[tuple[ScenarioPlan, str], CellGroup] = {}
        self._grid_cells: dict[tuple[CellGroup, str], list[list[CellSpec]]] = {}
        self.series = [
            self._plan_series(track, scenario, dataset, method)
            for track in plan.tracks
            for scenario in track.scenarios
            for dataset in scenario.datasets
            for method in track.methods
        ]
        self.groups = list(self._groups.values())
        self.records = self._keys.records

    def _plan_series(self, track: TrackPlan, scenario: ScenarioPlan, dataset: str, method: MethodConfig) -> SeriesPlan:
        group = self._get_group(track, scenario, dataset)
        tuning_datasets = self._get_tuning_datasets(track, scenario, dataset, method)
        skips_grid = (method.choose and not tuning_datasets) or (
            method.study_datasets and dataset not in method.study_datasets
        )
        return SeriesPlan(
            track=track,
            scenario=scenario,
            dataset=dataset,
            method=method,
            default_cells=[] if tuning_datasets else self._get_cells(group, method, {}),
            grid_cells=[] if skips_grid else self._get_grid_cells(group, method),
            tuning_cells=[
                self._get_grid_cells(self._get_group(track, scenario, name), method) for name in tuning_datasets
            ],
        )

    def _get_tuning_datasets(
        self, track: TrackPlan, scenario: ScenarioPlan, dataset: str, method: MethodConfig
    ) -> list[str]:
        """Return the data sets used to select a grid point. Only an oracle may use one with `dataset`'s checksum."""
        if method.choose != "others":
            return [dataset] if method.choose else []
        return [
            name
            for name in scenario.candidate_datasets
            if self._infos[name].checksum != self._infos[dataset].checksum
            if not _get_preset_result(method.method, track, scenario, self._infos[name])
        ]

    def _get_grid_cells(self, group: CellGroup, method: MethodConfig) -> list[list[CellSpec]]:
        if (group, method.label) not in self._grid_cells:
            cells = [self._get_cells(group, method, point) for point in method.grid_points]
            self._grid_cells[group, method.label] = cells
        return self._grid_cells[group, method.label]

    def _get_cells(self, group: CellGroup, method: MethodConfig, point: dict[str, Any]) -> list[CellSpec]:
        params = dict(sorted((method.params | point).items()))
        if (variant := (method.method.name, format_params(params))) not in self._method_inputs:
            self._method_inputs[variant] = self._keys.build_method_input(method, params)
        method_input = self._method_inputs[variant]
        if method_input.key not in group.cells:
            name = method.method.name
            result = _get_preset_result(method.method, group.track, group.scenario, group.dataset)
            group.cells[method_input.key] = [
                CellSpec(group=group, method=method_input, method_name=name, repeat=repeat, preset_result=result)
                for repeat in group.scenario.repeats
            ]
        return group.cells[method_input.key]

    def _get_group(self, track: TrackPlan, scenario: ScenarioPlan, dataset: str) -> CellGroup:
        if (scenario, dataset) not in self._groups:
            info, config = self._infos[dataset], self._get_config(track, scenario)
            scoring = self._get_scoring(track)
            record = {"data": info.checksum, "config": config.key, "metrics": scoring.class_score_metric_keys}
            key = self._keys.add_record(record)
            self._groups[scenario, dataset] = CellGroup(
                track=track, scenario=scenario, dataset=info, config=config, scoring=scoring, key=key
            )
        return self._groups[scenario, dataset]

    def _build_config_input(self, track: TrackPlan, scenario: ScenarioPlan) -> JobInput:
        module = track.track.evaluator.module
        return self._keys.build_config_input(
            scenario.entry.label, scenario.config, module, scenario.third_party_provider
        )

    def _build_scoring_inputs(self, track: TrackPlan) -> ScoringInputs:
        keys = self._keys
        metrics = {metric.name: keys.build_metric_input(metric) for metric in track.metrics}
        inline = [metric for metric in track.metrics if not metrics[metric.name].providers or metric.input == "scores"]
        classification_config = None
        if track.classifiers:
            config = ClassificationConfig(seed=self._plan.request.seed)
            classification_config = keys.build_config_input("classification", config, CLASSIFICATION_MODULE)
        return ScoringInputs(
            classification_config=classification_config,
            classifiers={spec: keys.build_classifier_input(spec, config) for spec, config in track.classifiers.items()},
            metrics=metrics,
            inline_metrics=keys.build_metric_list_input(inline, metrics),
            method_metrics=keys.build_metric_list_input([] if track.classifiers else inline, metrics),
            class_score_metric_keys={
                metric.name: metrics[metric.name].key for metric in inline if metric.input == "scores"
            },
        )
