"""Validation of parameter values."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from bench_core import InputError


def validate_float(name: str, value: Any, *, allow_zero: bool = False, maximum: float = math.inf) -> float:
    """Return `value` if it is in (0, maximum], or in [0, maximum] with `allow_zero`."""
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_real and (value >= 0 if allow_zero else value > 0) and value <= maximum):
        lower_bound = "of at least 0" if allow_zero else "above 0"
        upper_bound = f" and at most {maximum:g}" if maximum < math.inf else ""
        raise InputError(f"{name} must be a number {lower_bound}{upper_bound}, got {name}={value!r}")
    return float(value)


def validate_probability(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be a number above 0 and below 1, got {name}={value!r}")
    return float(value)


def validate_int(name: str, value: Any, minimum: int = 1, maximum: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        bounds = f"from {minimum} to {maximum:,}" if maximum < math.inf else f"of at least {minimum}"
        raise InputError(f"{name} must be an integer {bounds}, got {name}={value!r}")
    return int(value)


def validate_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, got {name}={value!r}")
    return bool(value)


def validate_choice(name: str, value: Any, options: tuple[Any, ...]) -> Any:
    if isinstance(value, bool) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(map(repr, options))}, got {name}={value!r}")
    return value
