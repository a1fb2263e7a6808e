"""The rows of a track's leaderboard: methods, their parameters and their grids."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bench_core.planning.grids import expand_grid
from bench_core.planning.request import RunRequest
from bench_core.planning.suite import MethodSpec, TrackSpec
from bench_core.plugin_api.declarations import Kind, Method
from bench_core.plugin_api.errors import InputError, Skip
from bench_core.plugin_api.parameters import check_parameters
from bench_core.plugin_api.protocols import LearnerContext, SelectorContext
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.specs import format_spec, parse_spec


@dataclass(frozen=True, kw_only=True)
class MethodConfig:
    """A leaderboard row. With `choose`, one of `grid_points` is selected per data set.

    With `study_datasets`, the points run only there, for the sensitivity figures, and the row uses `params`.
    """

    label: str
    method: Method
    params: dict[str, Any]
    is_built_in: bool
    grid_points: list[dict[str, Any]] = field(default_factory=list)
    choose: str = ""
    grid_id: str = ""
    study_datasets: list[str] = field(default_factory=list)
    requested_name: str = ""

    def matches_any(self, names: Collection[str]) -> bool:
        return self.label in names or self.method.name in names


def list_requested_methods(request: RunRequest) -> list[str]:
    return list(dict.fromkeys(entry.name if isinstance(entry, Method) else entry for entry in request.methods))


def reset_overridden_entries(
    entries: Iterable[str | MethodSpec], kind: Kind, registry: Registry
) -> Iterator[str | MethodSpec]:
    """Drop the parameters that a built-in suite gives to a method that a plugin overrides, since it may lack them."""
    for entry in entries:
        name = parse_spec(entry if isinstance(entry, str) else entry.name)[0]
        if name not in registry.methods.overridden_names:
            yield entry
        elif registry.methods[name].kind == kind:
            yield name


def plan_methods(
    kind: Kind, spec: TrackSpec, request: RunRequest, registry: Registry, all_specs: Iterable[TrackSpec]
) -> list[MethodConfig]:
    """A name in the request inherits the parameters and the grid that the suite gives it."""
    suite_configs = _make_labels_unique([config for entry in spec.methods for config in _expand_entry(entry, registry)])
    for config in suite_configs:
        if config.method.kind != kind:
            raise InputError(f"{config.method.name} is a {config.method.kind}, but the suite lists it as a {kind}")
    if not request.methods:
        listed_names = {config.method.name for config in suite_configs}
        added_configs = [
            config
            for method in registry.methods.items.values()
            if method.kind == kind and not method.opt_in and method.name not in listed_names
            if not (spec.methods and registry.methods.is_built_in(method))
            for config in _expand_entry(method.name, registry)
        ]
        return _make_labels_unique(suite_configs + added_configs)
    suite_labels = {entry.label for other in all_specs for entry in other.methods if isinstance(entry, MethodSpec)}
    requested_configs = []
    for name in list_requested_methods(request):
        configs = [config for config in suite_configs if config.matches_any([name])]
        if not configs and name not in suite_labels and not name.endswith(("(oracle)", "(tuned)")):
            configs = _expand_entry(name, registry)
        requested_configs += [replace(config, requested_name=name) for config in configs if config.method.kind == kind]
    return _make_labels_unique(requested_configs)


def _expand_entry(entry: str | MethodSpec, registry: Registry) -> list[MethodConfig]:
    spec = MethodSpec(entry) if isinstance(entry, str) else entry
    name, params = (spec.name, {}) if spec.name in registry.methods.items else parse_spec(spec.name)
    method, params, points = registry.methods[name], params | spec.params, expand_grid(spec.grid)
    is_built_in = registry.methods.is_built_in(method)
    for point in points:
        _check_method_params(method, params | point, is_built_in)
    label = spec.label or format_spec(name, params)
    config = MethodConfig(label=label, method=method, params=params, is_built_in=is_built_in)
    if not spec.grid:
        return [config]
    config = replace(config, grid_points=points, grid_id=f"{label} over {', '.join(spec.grid)}")
    if spec.study:
        return [replace(config, study_datasets=spec.study)]
    if spec.choose == "each":
        return [
            replace(
                config,
                label=format_spec(spec.label, point) if spec.label else format_spec(name, params | point),
                params=params | point,
            )
            for point in points
        ]
    return [replace(config, choose=spec.choose, label=f"{label} (oracle)" if spec.choose == "oracle" else label)]


def _check_method_params(method: Method, params: dict[str, Any], is_built_in: bool) -> None:
    check_parameters(method.name, method.factory, params)
    if params and is_built_in:  # Only a built-in is safe to construct outside a worker.
        rng = np.random.default_rng(0)
        context: Any = SelectorContext(np.arange(4) % 2, 2, None, rng)
        try:
            with suppress(Skip):
                method.build(context if method.kind == "selector" else LearnerContext(2, rng), params)
        except InputError as error:
            raise InputError(f"{method.name}: {error}") from None


def _make_labels_unique(configs: Sequence[MethodConfig]) -> list[MethodConfig]:
    """Drop duplicates, and mark a tuned method whose label is also used by another row."""
    configs = [config for index, config in enumerate(configs) if config not in configs[:index]]
    label_counts = Counter(config.label for config in configs)
    configs = [
        replace(config, label=f"{config.label} (tuned)")
        if label_counts[config.label] > 1 and config.choose == "others"
        else config
        for config in configs
    ]
    for label, count in Counter(config.label for config in configs).items():
        if count > 1:
            raise InputError(f"two methods of one track have label={label!r}; remove one, or give it another `label`")
    return configs
