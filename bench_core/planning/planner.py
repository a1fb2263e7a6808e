"""Combines a suite file and a request into a validated plan. No data is read here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from bench_core.evaluation.tracks import TRACKS
from bench_core.planning.datasets import DatasetResolver
from bench_core.planning.methods import MethodConfig, list_requested_methods, plan_methods, reset_overridden_entries
from bench_core.planning.plan import Plan, TrackPlan
from bench_core.planning.request import RunRequest
from bench_core.planning.scenario_planners import COLUMN_ORDERS, PLANNER_TYPES
from bench_core.planning.scenarios import LEAK_SUFFIX
from bench_core.planning.suite import SPEC_TYPES, TrackSpec, read_suite
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import InputError, build_unknown_name_error
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.specs import parse_spec
from bench_core.storage.manifest import KEY_COLUMNS, METADATA_COLUMNS, DatasetInfo


def build_plan(request: RunRequest) -> Plan:
    environment = dict(os.environ)
    registry = _load_registry(request)
    _check_request_names(request, registry)
    specs = _read_track_specs(request, registry)
    resolver = DatasetResolver(request, registry, specs.values())
    return _plan_tracks(
        Plan(request=request, environment=environment, registry=registry, specs=specs, resolver=resolver, tracks=[])
    )


def refine_plan(plan: Plan, infos: Mapping[str, DatasetInfo]) -> Plan:
    """Plan again with what only the loaded data shows: class trees, timestamps, groups and test sets."""
    plan.resolver.infos = infos
    if any(info.time_column or info.n_declared_groups or info.n_test_rows for info in infos.values()):
        plan = _plan_tracks(plan)
    return _remove_flat_datasets(plan, infos)


def _plan_tracks(plan: Plan) -> Plan:
    request, registry, specs, resolver = plan.request, plan.registry, plan.specs, plan.resolver
    tracks, method_names = [], set(registry.methods.items)
    for name in dict.fromkeys(request.tracks) or specs:
        track, spec = TRACKS[name], specs.get(name) or SPEC_TYPES[name]()
        methods = plan_methods(track.method_kind, spec, request, registry, specs.values())
        _check_exclusions(methods, registry)
        method_names |= {config.label for config in methods}
        if not (methods := [config for config in methods if not config.matches_any(request.exclude)]):
            continue
        resolver.resolve_names(dataset for config in methods for dataset in config.study_datasets)
        metrics = list(filter(track.accepts_metric, registry.metrics.items.values()))
        catalog = track.build_metric_catalog(metrics)
        planner = PLANNER_TYPES[track.evaluator](
            track=track, spec=spec, catalog=catalog, request=request, registry=registry, resolver=resolver
        )
        track_plan = TrackPlan(
            track=track,
            n_folds=planner.get_fold_count(),
            classifiers=planner.plan_classifiers(),
            metrics=metrics,
            catalog=catalog,
            scenarios=planner.plan_scenarios(),
            methods=methods,
        )
        if track_plan.scenarios:
            tracks.append(track_plan)
    for name in set(request.exclude) - method_names:
        raise build_unknown_name_error("method", name, method_names)
    plan = replace(plan, tracks=tracks)
    _check_request_is_used(plan)
    return plan


def _remove_flat_datasets(plan: Plan, infos: Mapping[str, DatasetInfo]) -> Plan:
    """Remove the data sets without a class tree from the tracks that require one."""
    flat_names = {name for name, info in infos.items() if info.checksum and not info.has_hierarchy}
    tracks = []
    for track in plan.tracks:
        if track.track.requires_hierarchy:
            _check_removal_is_allowed(plan, track, flat_names)
            scenarios = [
                replace(scenario, datasets=datasets)
                for scenario in track.scenarios
                if (datasets := [name for name in scenario.datasets if name not in flat_names])
            ]
            track = replace(track, scenarios=scenarios)
        if track.scenarios:
            tracks.append(track)
    if not tracks:
        raise InputError(f"nothing to run: none of {', '.join(sorted(flat_names))} has a class tree")
    _check_rank_by_is_used(plan.request, plan.registry, tracks)
    return replace(plan, tracks=tracks)


def _check_removal_is_allowed(plan: Plan, track: TrackPlan, flat_names: set[str]) -> None:
    """A requested data set must run on another track. One that the suite lists must have overridden a built-in."""
    flat_kinds = {other.track.method_kind for other in plan.tracks if not other.track.requires_hierarchy}
    if plan.resolver.requested_names:
        removable_names = flat_names if track.track.method_kind in flat_kinds else set()
    else:
        removable_names = set(plan.registry.datasets.overridden_names)
    for name in (name for scenario in track.scenarios for name in scenario.datasets):
        if name in flat_names - removable_names:
            raise InputError(
                f"the data set {name} has no class tree, which the {track.track.name} track requires; "
                "give one with --tree FILE, or use path labels such as a/b/c"
            )


def list_plan_notes(plan: Plan) -> list[str]:
    notes = [f"The plugin {name} failed to load: {reason}" for name, reason in plan.registry.load_errors.items()]
    notes += plan.registry.list_notes()
    for track in plan.tracks:
        if plan.request.rank_by and not _is_ranked_by(track, plan.request.rank_by):
            notes.append(f"The {track.track.name} track has no metric {plan.request.rank_by}, so it keeps its rank_by.")
    return notes


def _load_registry(request: RunRequest) -> Registry:
    registry = Registry((entry for entry in request.plugins if not isinstance(entry, Method)), request.timeout)
    registry.require_files()
    for method in (entry for entry in [*request.plugins, *request.methods] if isinstance(entry, Method)):
        # `find_method` returns an equal declaration from another registry, which is not an override.
        if registry.methods.items.get(method.name) != method:
            registry.methods.add(method, "this call")
    # The columns of the results tables, and the metrics that evaluators record.
    reserved_names = {*KEY_COLUMNS, *METADATA_COLUMNS, "point"}
    catalogs = [track.build_metric_catalog([]) for track in TRACKS.values()]
    for name, provider in registry.metrics.providers.items():
        if name in reserved_names or "@" in name or any(catalog.find_metric(name) for catalog in catalogs):
            raise InputError(f"the metric name {name!r} of {provider} is reserved, or contains '@'; rename it")
    return registry


def _check_request_names(request: RunRequest, registry: Registry) -> None:
    for name in set(request.tracks) - set(TRACKS):
        raise build_unknown_name_error("track", name, TRACKS)
    scenario_names = [*registry.scenarios.items, *COLUMN_ORDERS]
    for spec in request.scenarios:
        if (name := parse_spec(spec.removesuffix(LEAK_SUFFIX))[0]) not in scenario_names:
            raise build_unknown_name_error("scenario", name, scenario_names)


def _check_exclusions(methods: Sequence[MethodConfig], registry: Registry) -> None:
    """A misspelt track is an error. A scenario may belong to a plugin that is not loaded, unless it is nearly known."""
    scenario_names = [*registry.scenarios.items, *COLUMN_ORDERS]
    for method in (config.method for config in methods):
        for name in set(method.excluded_tracks) - set(TRACKS):
            raise build_unknown_name_error("track", name, TRACKS, f" in excluded_tracks of {method.name}")
        for name in set(method.excluded_scenarios) - set(scenario_names):
            if get_close_matches(name.lower(), scenario_names, cutoff=0.85):
                raise build_unknown_name_error(
                    "scenario", name, scenario_names, f" in excluded_scenarios of {method.name}"
                )


def _read_track_specs(request: RunRequest, registry: Registry) -> dict[str, TrackSpec]:
    name, path = str(request.suite), Path(request.suite)
    if name not in registry.suites.items and (path.suffix or path.is_file()):
        return read_suite(path)
    specs = read_suite(Path(registry.suites[name].path))
    if registry.suites.is_built_in(registry.suites[name]):
        for track_name, spec in specs.items():
            spec.methods = list(reset_overridden_entries(spec.methods, TRACKS[track_name].method_kind, registry))
    return specs


def _check_request_is_used(plan: Plan) -> None:
    """Every method, scenario, classifier and metric in the request must apply to some track."""
    request, tracks = plan.request, plan.tracks
    used_methods = {config.requested_name for track in tracks for config in track.methods}
    for name in list_requested_methods(request):
        if name not in used_methods and name.partition(":")[0] not in request.exclude and name not in request.exclude:
            raise InputError(
                f"the method {name} fits no track of this run: learners run on evolving, selectors on "
                "selection and hierarchical, and each track requires a data set that fits its scenarios"
            )
    if not any(spec.datasets for spec in plan.specs.values()) and not plan.resolver.requested_names:
        raise InputError(
            f"nothing to run: the suite {request.suite} lists no data set; give --data FILE or --dataset NAME"
        )
    if not tracks:
        raise InputError(
            "nothing to run: every method is excluded, or no data set fits a track and scenario "
            "(a real stream runs only as `natural`)"
        )
    used_scenarios = {scenario.requested_name for track in tracks for scenario in track.scenarios}
    for name in set(request.scenarios) - used_scenarios:
        raise InputError(f"the scenario {name} fits no track or data set of this run")
    if request.classifiers and not any(track.classifiers for track in tracks):
        raise InputError("--classifier applies to the selection tracks, and this run has none")
    _check_rank_by_is_used(request, plan.registry, tracks)


def _check_rank_by_is_used(request: RunRequest, registry: Registry, tracks: Sequence[TrackPlan]) -> None:
    if request.rank_by is None or any(_is_ranked_by(track, request.rank_by) for track in tracks):
        return
    names = dict.fromkeys(name for track in tracks for name in track.catalog.metrics)
    if request.rank_by in registry.metrics.items:
        raise InputError(f"rank_by={request.rank_by!r} fits no track of this run, whose metrics are {', '.join(names)}")
    raise build_unknown_name_error("rank_by", request.rank_by, names, " in this run")


def _is_ranked_by(track: TrackPlan, metric: str) -> bool:
    return all(scenario.entry.rank_by == metric for scenario in track.scenarios)
