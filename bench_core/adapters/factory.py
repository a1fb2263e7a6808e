"""The factory of an adapted method, which exposes the wrapped model's parameters as its own."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

from bench_core.adapters.model_spec import ModelSpec, create_spec, get_defaults, iter_parameters, replace_parameter
from bench_core.adapters.seeding import remove_unseeded_generators
from bench_core.plugin_api.errors import InputError, build_unknown_name_error
from bench_core.plugin_api.parameters import check_boolean


@dataclass(frozen=True, eq=False)
class AdapterFactory:
    """Calls `adapter(spec, context, **options)`. Every parameter that is not in `options` is the model's."""

    adapter: Callable[..., Any]
    spec: ModelSpec
    options: dict[str, Any]

    @classmethod
    def from_model(cls, adapter: Callable[..., Any], model: Any, **options: Any) -> Self:
        return cls(adapter, remove_unseeded_generators(create_spec(model)), options)

    def __call__(self, context: Any, /, **params: Any) -> Any:
        options = {name: params.get(name, default) for name, default in self.options.items()}
        return self.adapter(self._apply_parameters("the wrapped model", params), context, **options)

    def check_parameter_names(self, owner: str, params: Mapping[str, Any]) -> None:
        self._apply_parameters(owner, params)

    def _apply_parameters(self, owner: str, params: Mapping[str, Any]) -> ModelSpec:
        spec = self.spec
        # Parents come first, since replacing a nested model changes the names below it.
        for name in sorted(params, key=lambda name: name.count("__")):
            if name in self.options:
                check_boolean(owner, name, params[name], self.options[name])
                continue
            parameters = {
                f"estimator__{parameter.name}" if parameter.name in self.options else parameter.name: parameter
                for parameter in iter_parameters(spec)
            }
            if name not in parameters:
                raise _build_unknown_parameter_error(owner, name, [*parameters, *self.options])
            _, path, _, parent = parameters[name]
            if parent.kind in ("river", "sklearn"):
                check_boolean(owner, name, params[name], get_defaults(parent.source).get(path[-1]))
            spec = replace_parameter(spec, path, create_spec(params[name]))
        return spec


def _build_unknown_parameter_error(owner: str, name: str, valid_names: Collection[str]) -> InputError:
    """Compare a name without a prefix with the last part of each name, so that `k` suggests `selectkbest__k`."""
    last_parts = {valid_name: valid_name.rpartition("__")[2] for valid_name in valid_names}
    if "__" not in name and (nearest := get_close_matches(name, last_parts.values(), n=1)):
        valid_names = [valid_name for valid_name, last_part in last_parts.items() if last_part == nearest[0]]
    return build_unknown_name_error("parameter", name, valid_names, f" of {owner}")
