"""The spec syntax NAME[:key=value,...], which names a method, scenario or classifier with its parameters."""

import ast
import re
from collections.abc import Mapping
from typing import Any

from bench_core.plugin_api.errors import InputError

_KEYWORDS = {"true": True, "false": False, "none": None, "inf": float("inf")}
_PAIR_SEPARATOR = re.compile(r",(?=\s*[A-Za-z_][\w-]*\s*=)")


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    name, _, pairs = spec.partition(":")
    params = {}
    for pair in _PAIR_SEPARATOR.split(pairs) if pairs.strip() else ():
        key, equals, value = map(str.strip, pair.partition("="))
        if not (key and equals and value) or key in params:
            raise InputError(f"cannot parse {spec!r}: expected NAME:key=value,key=value, with unique keys")
        params[key] = _parse_value(value, spec)
    return name.strip(), params


def _parse_value(value: str, spec: str) -> Any:
    if value.lower() in _KEYWORDS:
        return _KEYWORDS[value.lower()]
    if "," in value and value[0] not in "[({'\"":
        raise InputError(f"cannot parse {spec!r}: write a number with a decimal point, and a list as [1,2]")
    try:
        return ast.literal_eval(value)
    except ValueError, SyntaxError:
        return value


def format_params(params: Mapping[str, Any]) -> str:
    return ",".join(f"{key}={_format_value(value)}" for key, value in params.items())


def format_spec(name: str, params: Mapping[str, Any]) -> str:
    """The inverse of `parse_spec`."""
    return f"{name}:{format_params(params)}" if params else name


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        is_bare = re.fullmatch(r"[A-Za-z][\w.-]*", value) and value.lower() not in _KEYWORDS
        return value if is_bare else repr(value)
    if isinstance(value, list):
        return f"[{','.join(map(repr, value))}]"
    return str(value).lower() if isinstance(value, bool) else repr(value)
