"""Describe a river or scikit-learn model as a tree of parameters, from which new instances are built.

A spec omits the model's state, such as a generator seeded by the operating system, so its pickle is deterministic.
"""

import copy
import inspect
import sys
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple

SEED_NAMES = ("seed", "random_state", "random_seed", "rng")
_RIVER_POSITIONAL_KEY = "_POSITIONAL_ARGS"
_SKLEARN_CLONED_ATTRIBUTES = ("_sklearn_output_config", "_metadata_request")

ParameterPath = tuple[Any, ...]


class ModelSpec(NamedTuple):
    """A model, function or container. Each of `children` is a `ModelSpec` or a plain value."""

    kind: Literal["river", "steps", "clone", "sklearn", "object", "function", "sequence", "dict"]
    source: Any  # A class; for the kinds "clone", "object" and "function", the instance to copy.
    children: dict[Any, Any]
    attributes: tuple[tuple[str, Any], ...] = ()


class Parameter(NamedTuple):
    name: str
    path: ParameterPath
    value: Any
    parent: ModelSpec


def create_spec(value: Any) -> Any:
    """Return the `ModelSpec` of `value`, or `value` itself if it cannot contain a model or a seed."""
    if type(value) in (list, tuple):
        return ModelSpec("sequence", type(value), _create_children(dict(enumerate(value))))
    if type(value) is dict:
        return ModelSpec("dict", dict, _create_children(value))
    if inspect.isfunction(value) or isinstance(value, partial):
        defaults = get_defaults(value)
        return ModelSpec("function", value, defaults) if defaults.keys() & set(SEED_NAMES) else value
    if isinstance(value, type) or inspect.ismodule(value):
        return value
    if _is_river_instance(value, "base", "Base"):
        with suppress(AttributeError):  # The class does not store its arguments, so it can only be copied.
            return _create_river_spec(value)
    elif hasattr(value, "get_params"):
        return _create_sklearn_spec(value)
    if hasattr(value, "__dict__") and any(hasattr(value, name) for name in ("fit", "learn_one", "split", *SEED_NAMES)):
        public_attributes = {name: item for name, item in vars(value).items() if not name.startswith("_")}
        template = copy.copy(value)
        vars(template).update(dict.fromkeys(public_attributes))
        return ModelSpec("object", template, _create_children(public_attributes))
    return value


def _create_children(values: Mapping[Any, Any]) -> dict[Any, Any]:
    return {key: create_spec(value) for key, value in values.items()}


def _is_river_instance(value: Any, module_name: str, *class_names: str) -> bool:
    """river is optional and slow to import, and an instance exists only if its module is already imported."""
    module = sys.modules.get(f"river.{module_name}")
    return module is not None and isinstance(value, tuple(getattr(module, name) for name in class_names))


def _create_river_spec(model: Any) -> ModelSpec:
    if _is_river_instance(model, "compose", "Pipeline", "TransformerUnion"):
        steps = model.steps if hasattr(model, "steps") else model.transformers
        return ModelSpec("steps", type(model), _create_children(steps))
    params = model._get_params()
    for name, value in params.items():
        if name == _RIVER_POSITIONAL_KEY:
            params[name] = sorted(value, key=repr) if isinstance(value, set) else list(value)
        elif isinstance(value, tuple) and _is_river_instance(getattr(model, name, None), "base", "Base"):
            params[name] = getattr(model, name)  # _get_params() gives a nested model as (class, parameters).
    if type(model).clone is not sys.modules["river.base"].Base.clone and "seed" not in params:
        # Such a class, a metric for example, has arguments that its own clone() must supply.
        scalars = {name: value for name, value in params.items() if isinstance(value, int | float | str | None)}
        return ModelSpec("clone", model, scalars)
    return ModelSpec("river", type(model), _create_children(params))


def _create_sklearn_spec(estimator: Any) -> Any:
    from sklearn.frozen import FrozenEstimator

    if isinstance(estimator, FrozenEstimator):
        return estimator
    attributes = tuple(item for item in vars(estimator).items() if item[0] in _SKLEARN_CLONED_ATTRIBUTES)
    return ModelSpec("sklearn", type(estimator), _create_children(estimator.get_params(deep=False)), attributes)


def get_defaults(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the default of each keyword parameter of a function or class that has one."""
    try:
        parameters = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters
    except TypeError, ValueError:
        return {}
    return {
        name: parameter.default
        for name, parameter in parameters.items()
        if parameter.default is not parameter.empty and parameter.kind is not parameter.POSITIONAL_ONLY
    }


def instantiate_spec(spec: Any) -> Any:
    """Build a new object that shares no mutable state with `spec`."""
    if not isinstance(spec, ModelSpec):
        return spec if inspect.ismodule(spec) else copy.deepcopy(spec)
    values = {key: instantiate_spec(child) for key, child in spec.children.items()}
    match spec.kind:
        case "sequence":
            return spec.source(values.values())
        case "dict":
            return values
        case "function":
            return partial(spec.source, **{key: values[key] for key in _list_changed_keys(spec)})
        case "steps":
            return spec.source(*values.items())
        case "clone":
            return spec.source.clone(values)
        case "object":
            instance = copy.deepcopy(spec.source)
            vars(instance).update(values)
            return instance
    positional_values = values.pop(_RIVER_POSITIONAL_KEY, ())
    instance = spec.source(*positional_values, **values)
    for name, value in spec.attributes:
        setattr(instance, name, copy.deepcopy(value))
    return instance


def _list_changed_keys(spec: ModelSpec) -> list[str]:
    """Unchanged defaults are not bound, since the caller may pass those arguments by position."""
    defaults = get_defaults(spec.source)
    return [key for key, value in spec.children.items() if repr(value) != repr(defaults[key])]


def iter_parameters(spec: Any, prefix: str = "", path: ParameterPath = ()) -> Iterator[Parameter]:
    """Yield every parameter, parents first. As in scikit-learn, two underscores join the parts of a nested name."""
    for key, child in spec.children.items() if isinstance(spec, ModelSpec) else ():
        yield Parameter(f"{prefix}{key}", (*path, key), child, spec)
        if steps := _get_named_steps(child):
            for index, step in steps.items():
                name, step_path = f"{prefix}{step.children[0]}", (*path, key, index, 1)
                yield Parameter(name, step_path, step.children[1], step)
                yield from iter_parameters(step.children[1], f"{name}__", step_path)
        else:
            yield from iter_parameters(child, f"{prefix}{key}__", (*path, key))


def _get_named_steps(spec: Any) -> dict[int, ModelSpec]:
    """Return the items of a list of (name, estimator, ...), which scikit-learn addresses by name; else nothing."""
    if not _is_sequence(spec):
        return {}
    steps = spec.children
    are_named = all(
        _is_sequence(step) and 1 in step.children and type(step.children[0]) is str for step in steps.values()
    )
    return steps if are_named and any(isinstance(step.children[1], ModelSpec) for step in steps.values()) else {}


def _is_sequence(spec: Any) -> bool:
    return isinstance(spec, ModelSpec) and spec.kind == "sequence"


def replace_parameter(spec: ModelSpec, path: ParameterPath, value: Any) -> ModelSpec:
    """Return a copy of `spec` with `value` at `path`."""
    child = replace_parameter(spec.children[path[0]], path[1:], value) if path[1:] else value
    return spec._replace(children=spec.children | {path[0]: child})
