"""Proxies around a learner or selector that detect mutated inputs or make extra calls."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from bench_core.data.sparse import is_sparse
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import ContractError

_PARAMETER_NAMES = {
    "predict": ("features", "values"),
    "observe": ("features", "values"),
    "learn": ("features", "values", "label"),
    "run_block": ("indptr", "features", "values", "labels"),
    "add": ("feature", "column"),
    "add_block": ("first", "columns"),
    "add_sparse_block": ("first", "columns"),
    "end_group": (),
    "selected": (),
}


class MethodWrapper:
    """Build a method's instance and delegate attribute access to it."""

    def __init__(self, method: Method, context: Any) -> None:
        self.context = context
        self.wrapped = method.build(context, {})

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)

    @classmethod
    def wrap_method(cls, method: Method) -> Method:
        """Return a copy of `method` whose factory builds this wrapper."""
        return replace(method, factory=lambda context: cls(method, context), params={})


class InputGuard(MethodWrapper):
    """Raise ContractError when a call mutates an argument or `context.y`."""

    def __init__(self, method: Method, context: Any) -> None:
        self._original_y = deepcopy(getattr(context, "y", None))
        super().__init__(method, context)
        self._check_y_unchanged("__init__")

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = getattr(self.wrapped, name)

        def call_with_guard(*arguments: Any) -> Any:
            originals = deepcopy(arguments)
            result = function(*arguments)
            for parameter_name, original, current in zip(_PARAMETER_NAMES[name], originals, arguments, strict=True):
                _check_unchanged(name, parameter_name, original, current)
            self._check_y_unchanged(name)
            return result

        return call_with_guard

    def _check_y_unchanged(self, function_name: str) -> None:
        if self._original_y is not None:
            _check_unchanged(function_name, "context.y", self._original_y, self.context.y)


def _check_unchanged(function_name: str, input_name: str, original: Any, current: Any) -> None:
    if is_sparse(original):
        original, current = original.toarray(), current.toarray()
    if not np.array_equal(original, current):
        raise ContractError(
            f"{function_name}() modified its input `{input_name}`. Use `{input_name}.copy()`, or avoid in-place "
            "operations such as -=, /= and .sort()"
        )


class ExtraPredictCalls(MethodWrapper):
    """After each `predict`, call it again on the same row and on the previous row."""

    _previous_row: tuple[np.ndarray, ...] = ()

    def predict(self, features: np.ndarray, values: np.ndarray) -> Any:
        row = features, values
        prediction = np.array(self.wrapped.predict(*deepcopy(row)))
        # A random prediction is valid, because the core calls predict() once per row. So restore context.rng.
        bit_generator = self.context.rng.bit_generator
        rng_state = bit_generator.state
        for extra_row in (row, self._previous_row or row):
            self.wrapped.predict(*deepcopy(extra_row))
        bit_generator.state = rng_state
        self._previous_row = deepcopy(row)
        return prediction


class ExtraSelectedCalls(MethodWrapper):
    """Call `selected` twice and return the second result."""

    def selected(self) -> Any:
        list(self.wrapped.selected())
        return self.wrapped.selected()
