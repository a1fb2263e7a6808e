"""The scenario planner of each evaluator."""

from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from bench_core.evaluation.config import SPLITTERS, CrossValidationConfig, PrequentialConfig
from bench_core.evaluation.tracks import CROSS_VALIDATION, PREQUENTIAL, Evaluator
from bench_core.planning.classifiers import ClassifierConfig, resolve_classifier
from bench_core.planning.request import validate_value
from bench_core.planning.scenarios import LEAK_SUFFIX, ScenarioChoice, ScenarioPlan, ScenarioPlanner
from bench_core.planning.suite import CrossValidationSpec, ScenarioSpec, TrackSpec
from bench_core.plugin_api.declarations import import_factory
from bench_core.plugin_api.errors import InputError, Skip, build_unknown_name_error
from bench_core.plugin_api.parameters import check_parameters
from bench_core.storage.manifest import ScenarioEntry

# Real streams are often imbalanced.
NATURAL_RANK_BY = "balanced_accuracy"
# Whether each scenario of the selection tracks shuffles the columns.
COLUMN_ORDERS = {"random-order": True, "file-order": False}

_PositiveInt = Annotated[int, Meta(ge=1)]
_COLUMN_ORDER_PARAMETERS: dict[str, Any] = {
    "groups": _PositiveInt | Annotated[list[_PositiveInt], Meta(min_length=1)],
    "group_size": _PositiveInt,
    "leak": bool,
}


class PrequentialPlanner(ScenarioPlanner[TrackSpec]):
    def list_scenario_names(self) -> Collection[str]:
        return self.registry.scenarios.items

    def list_datasets(self) -> list[str]:
        """A stream has no test set and cannot keep groups apart, so data with either is left to the other tracks."""
        is_implicit, names = self.resolver.requested_names and not self.is_track_requested(), []
        for name in super().list_datasets():
            info = self.resolver.get_info(name)
            if info.n_test_rows and not is_implicit:
                raise InputError(
                    f"the data set {name} has a fixed test set, which the {self.track.name} track cannot use: "
                    "a learner is tested on each row of its stream. Omit the test set, or run only selectors"
                )
            if not (is_implicit and (info.n_test_rows or (info.n_declared_groups and not self._is_stream(name)))):
                names.append(name)
        return names

    def _is_stream(self, name: str) -> bool:
        """A rising timestamp makes a real stream, unless the request or the data set's own suite says to shuffle."""
        if self.resolver[name].natural or not self.resolver.get_info(name).time_column:
            return self.resolver[name].natural
        suite_choices = list(self._iter_suite_choices())
        if requested_choices := list(self._iter_requested_choices(suite_choices)):
            return all(map(self._is_natural, requested_choices))
        if not self.spec.scenarios or name not in self.resolver.resolve_names(self.spec.datasets):
            return True
        return any(self._is_natural(choice) and name in (choice.spec.datasets or [name]) for choice in suite_choices)

    def _is_natural(self, choice: ScenarioChoice) -> bool:
        return self.registry.scenarios[choice.name].natural

    def add_implicit_choices(self, choices: list[ScenarioChoice]) -> list[ScenarioChoice]:
        if any(map(self._is_natural, choices)) or not any(map(self._is_stream, self.list_datasets())):
            return choices
        return [*choices, ScenarioChoice(ScenarioSpec("natural"), "natural", {})]

    def plan_scenario(self, choice: ScenarioChoice, datasets: list[str], candidates: list[str]) -> ScenarioPlan:
        scenario = self.registry.scenarios[choice.name]
        candidates = [name for name in candidates if self._is_stream(name) == scenario.natural]
        # A table in file order is rarely a real stream, so it runs as one only if that is specified.
        is_listed = choice.requested_name or any(
            item in self.spec.scenarios for item in (choice.spec, choice.spec.name)
        )
        accepts_tables = choice.spec.datasets or self.is_forced(choice) or (is_listed and not candidates)
        if not (scenario.natural and accepts_tables):
            datasets = [name for name in datasets if self._is_stream(name) == scenario.natural]
        rank_by = self.resolve_rank_by(choice, NATURAL_RANK_BY if scenario.natural else self.track.default_rank_by)
        return ScenarioPlan(
            name=choice.name,
            entry=ScenarioEntry(
                label=choice.label, rank_by=rank_by, natural=scenario.natural, citation=scenario.citation
            ),
            config=self._build_config(choice),
            repeats=self.get_repeats()[:1] if scenario.natural else self.get_repeats(),
            datasets=datasets,
            candidate_datasets=candidates,
            third_party_provider=self.registry.scenarios.get_third_party_provider(choice.name),
            requested_name=choice.requested_name,
        )

    def _build_config(self, choice: ScenarioChoice) -> PrequentialConfig:
        scenario, params = self.registry.scenarios[choice.name], dict(choice.params)
        check_parameters(choice.name, scenario.factory, params, n_positional=2, extra_names=["unlabelled"])
        try:
            fraction = validate_value("unlabelled", params.pop("unlabelled", 0), Annotated[float, Meta(ge=0, lt=1)])
            if params and self.registry.scenarios.is_built_in(scenario):
                with suppress(Skip):
                    import_factory(scenario.factory)(np.zeros((1, 1)), np.random.default_rng(0), **params)
        except InputError as error:
            raise InputError(f"{choice.name}: {error}") from None
        return PrequentialConfig(
            seed=self.request.seed,
            scenario=scenario.factory,
            scenario_params=params,
            accepts_sparse=scenario.accepts_sparse,
            unlabelled_fraction=fraction,
        )


class CrossValidationPlanner(ScenarioPlanner[CrossValidationSpec]):
    def list_scenario_names(self) -> Collection[str]:
        return COLUMN_ORDERS

    def plan_classifiers(self) -> dict[str, ClassifierConfig]:
        specs = self.request.classifiers or self.spec.classifiers or self.track.default_classifiers
        return {spec: resolve_classifier(spec, self.registry) for spec in specs}

    def get_fold_count(self) -> int:
        return self.spec.folds

    def list_datasets(self) -> list[str]:
        """A requested real stream is cross-validated only if the track, or a split, is requested too."""
        names = super().list_datasets()
        if not self.resolver.requested_names or self.request.tracks:
            return names
        return [name for name in names if not self._is_unsplit_stream(name)]

    def _is_unsplit_stream(self, name: str) -> bool:
        info = self.resolver.get_info(name)
        if info.n_test_rows or info.n_declared_groups:
            return False
        return self.resolver[name].natural or (bool(info.time_column) and not self.is_track_requested())

    def has_metric(self, name: str) -> bool:
        return self.catalog.find_metric(name) is not None if self.spec.anytime else super().has_metric(name)

    def plan_scenario(self, choice: ScenarioChoice, datasets: list[str], candidates: list[str]) -> ScenarioPlan:
        config = self._build_config(choice)
        label = choice.label + LEAK_SUFFIX if config.leak else choice.label
        rank_by = self.resolve_rank_by(choice, self.track.default_rank_by)
        return ScenarioPlan(
            name=choice.name,
            entry=ScenarioEntry(label=label, rank_by=rank_by, leaks=config.leak),
            config=config,
            repeats=self.get_repeats(),
            datasets=datasets,
            candidate_datasets=candidates,
            requested_name=choice.requested_name,
        )

    def _build_config(self, choice: ScenarioChoice) -> CrossValidationConfig:
        params = {}
        for name, value in choice.params.items():
            if name not in _COLUMN_ORDER_PARAMETERS:
                raise build_unknown_name_error("parameter", name, _COLUMN_ORDER_PARAMETERS, f" of {choice.name}")
            params[name] = validate_value(f"{choice.name}: {name}", value, _COLUMN_ORDER_PARAMETERS[name])
        if "groups" in choice.params and "group_size" in choice.params:
            raise InputError(f"{choice.name}: groups and group_size are mutually exclusive")
        if self.spec.splitter not in SPLITTERS:
            raise build_unknown_name_error("splitter", self.spec.splitter, SPLITTERS)
        return CrossValidationConfig(
            seed=self.request.seed,
            n_folds=self.spec.folds,
            splitter=SPLITTERS[self.spec.splitter],
            shuffle_columns=COLUMN_ORDERS[choice.name],
            use_hierarchy=self.track.requires_hierarchy,
            anytime=self.spec.anytime,
            **params,
        )


PLANNER_TYPES: dict[Evaluator, type[ScenarioPlanner]] = {
    PREQUENTIAL: PrequentialPlanner,
    CROSS_VALIDATION: CrossValidationPlanner,
}
