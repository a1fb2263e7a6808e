"""The individual contract checks. Each raises if a method violates the contract on one input."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from bench_core.checks.cases import EARLY_COLUMN_COUNTS, CheckInput, SelectorInput
from bench_core.checks.wrappers import ExtraPredictCalls, ExtraSelectedCalls, InputGuard
from bench_core.evaluation.route_check import NONDETERMINISM_MESSAGE
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import ContractError

_REQUIRED_SIGNATURES = {
    "learner": ("predict(features, values)", "learn(features, values, label)"),
    "selector": ("add(feature, column)", "selected()"),
}

# A method's output on each route, for each input that it handled without error.
type OutputsByInput = dict[CheckInput, list[Any]]


def check_interface(method: Method, check_input: CheckInput) -> None:
    instance = method.build(check_input.create_context(), {})
    for signature in _REQUIRED_SIGNATURES[method.kind]:
        if not callable(getattr(instance, signature.partition("(")[0], None)):
            raise ContractError(
                f"kind={method.kind!r} requires a method {signature}, which {type(instance).__name__} does not define. "
                "Add it, or correct the Method's kind"
            )


def _run_all_routes(method: Method, check_input: CheckInput) -> list[Any]:
    """Return the output of the block route, if the method has one, then that of the one-at-a-time route."""
    output = check_input.run_method(method)
    return [output, check_input.run_method(replace(method, blocks=False))] if output.route == "block" else [output]


def check_and_record_outputs(method: Method, outputs: OutputsByInput, check_input: CheckInput) -> None:
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", RuntimeWarning)
        route_outputs = _run_all_routes(method, check_input)
    computed_nan = any("invalid value" in str(warning.message) for warning in caught_warnings)
    if computed_nan and isinstance(check_input, SelectorInput):
        _check_nan_ranking(check_input.X, route_outputs[-1].selected)
    outputs[check_input] = route_outputs


def _check_nan_ranking(X: np.ndarray, selected: np.ndarray) -> None:
    """Detect a NaN score from the selection, since it raises no exception and often sorts as the largest."""
    is_varying = np.ptp(X, axis=0) > 0
    if not is_varying[selected].all() and is_varying[selected].sum() < is_varying.sum():
        raise ContractError("the selector computed a NaN, then selected a constant column over a non-constant one")


def check_inputs_unchanged(method: Method, check_input: CheckInput) -> None:
    _run_all_routes(InputGuard.wrap_method(method), check_input)


def check_sparse_route(method: Method, check_input: CheckInput) -> None:
    if hasattr(method.build(check_input.create_context(), {}), "add_sparse_block"):
        check_input.check_routes(InputGuard.wrap_method(method))


def check_repeatable(method: Method, outputs: OutputsByInput, check_input: CheckInput) -> None:
    """Compare a rerun with the recorded run. Other inputs ran in between, so shared state is detected too."""
    for actual, expected in zip(_run_all_routes(method, check_input), outputs[check_input], strict=True):
        if difference := check_input.compare_outputs(actual, expected):
            raise ContractError(NONDETERMINISM_MESSAGE.format(difference))


def check_state_unchanged(method: Method, check_input: CheckInput) -> None:
    """Check that extra calls to `predict` or `selected` do not change the output."""
    method = replace(method, blocks=False)
    if isinstance(check_input, SelectorInput):
        query_name, update_names = "selected()", "add() and end_group()"
        reports = [count for count in EARLY_COLUMN_COUNTS if count < check_input.X.shape[1]]
        actual = replace(check_input, reports=reports).run_method(ExtraSelectedCalls.wrap_method(method))
        expected = replace(check_input, reports=()).run_method(method)
        difference = check_input.compare_outputs(actual._replace(interim=[]), expected)
    else:
        query_name, update_names = "predict()", "learn() and observe()"
        difference = check_input.compare_outputs(
            check_input.run_method(ExtraPredictCalls.wrap_method(method)), check_input.run_method(method)
        )
    if difference:
        raise ContractError(
            f"{query_name} changes the state: a run with extra calls differs from one without ({difference}). "
            f"Update the state, and draw random numbers, only in {update_names}"
        )
