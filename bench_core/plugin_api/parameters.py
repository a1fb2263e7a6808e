"""Checks parameters against the signature of the factory that receives them."""

import inspect
from annotationlib import Format
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Protocol, runtime_checkable

from bench_core.plugin_api.declarations import Factory, import_factory
from bench_core.plugin_api.errors import InputError, build_unknown_name_error, format_exception


@runtime_checkable
class SelfCheckingFactory(Protocol):
    """A factory whose parameters are not in its signature, such as those of an adapter's wrapped model."""

    def check_parameter_names(self, owner: str, params: Mapping[str, Any]) -> None: ...


def check_boolean(owner: str, name: str, value: Any, default: Any) -> None:
    """Reject a string for a Boolean: every non-empty string is truthy, so scale="no" would silently mean True."""
    if isinstance(default, bool) and isinstance(value, str):
        raise InputError(f"{owner}: {name} must be true or false, got {name}={value!r}")


def check_parameters(
    owner: str, factory: Factory, params: Mapping[str, Any], n_positional: int = 1, extra_names: Iterable[str] = ()
) -> None:
    """The core passes the first `n_positional` arguments, and handles the parameters in `extra_names` itself."""
    if not params:
        return
    try:
        function = import_factory(factory)
        # A plugin may annotate with names that it imports only for type checking.
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    except Exception as error:
        raise InputError(f"{owner} cannot be loaded: {format_exception(error)}") from None
    if isinstance(function, SelfCheckingFactory):
        function.check_parameter_names(owner, params)
        return
    accepted = dict(list(signature.parameters.items())[n_positional:])
    has_kwargs = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    for name, value in params.items():
        if name in accepted:
            default = accepted[name].default
            check_boolean(owner, name, value, default)
            if n_positional and isinstance(default, Real) and isinstance(value, str):
                raise InputError(f"{owner}: {name} must be a number, got {name}={value!r}")
        elif not has_kwargs and name not in extra_names:
            raise build_unknown_name_error("parameter", name, [*accepted, *extra_names], f" of {owner}")
