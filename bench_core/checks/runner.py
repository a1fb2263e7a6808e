"""Run the contract checks on a method."""

import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench_core.api.methods import find_method
from bench_core.checks.cases import CheckInput, build_cases, build_large_input, build_sparse_inputs
from bench_core.checks.properties import (
    OutputsByInput,
    check_and_record_outputs,
    check_inputs_unchanged,
    check_interface,
    check_repeatable,
    check_sparse_route,
    check_state_unchanged,
)
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import ContractError, InputError, Skip, format_exception
from bench_core.plugin_api.parameters import check_parameters
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.specs import parse_spec
from bench_core.plugin_api.timeouts import TimeoutInterrupt, enforce_timeout

DEFAULT_CHECK_TIMEOUT = 120.0
_CORE_DIRECTORY = Path(__file__).parents[1]


class CheckResult(NamedTuple):
    """The result of one contract check.

    Attributes
    ----------
    name : str
        Name of the check, such as ``"empty-row"``.
    passed : bool
        Whether the check passed.
    message : str
        The cause of a failure and how to fix it. Empty for a pass, unless the method skipped every input.
    """

    name: str
    passed: bool
    message: str = ""


def run_checks(method: str | Method) -> list[CheckResult]:
    """Run the contract checks on a method.

    Parameters
    ----------
    method : str or Method
        The method, or the name of an installed one.

    Returns
    -------
    list of CheckResult
        One result per check, in order. Checks that depend on a failed check are omitted.

    Raises
    ------
    InputError
        If no installed method has that name.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The inputs are deliberately degenerate.
        return list(_iter_results(find_method(method)))


def assert_passes(method: str | Method, timeout: float = DEFAULT_CHECK_TIMEOUT) -> None:
    """Assert that a method passes every contract check.

    Parameters
    ----------
    method : str or Method
        The method, or the name of an installed one.
    timeout : float, default 120
        The limit in seconds for all the checks.

    Raises
    ------
    AssertionError
        If any check fails. The message has one line per failed check.
    InputError
        If no installed method has that name.

    Examples
    --------
    >>> from bench_core import checks
    >>> checks.assert_passes("majority")
    """
    __tracebackhide__ = True
    method = find_method(method)
    try:
        with enforce_timeout(timeout):
            failures = [f"{name}: {message}" for name, passed, message in run_checks(method) if not passed]
    except TimeoutInterrupt as error:
        failures = [f"finishes: the checks {error}{_format_error_location(error)}"]
    if failures:
        raise AssertionError("\n".join([f"{method.name} violates the contract", *failures]))


def find_methods_to_check(spec: str | None, registry: Registry) -> list[Method]:
    """Return the method in `spec`, else those of plugin files, else the third-party ones, else the built-ins."""
    registry.require_files()
    methods = registry.methods
    if spec:
        name, params = (spec, {}) if spec in methods.items else parse_spec(spec)
        check_parameters(name, methods[name].factory, params)
        return [replace(methods[name], params={**methods[name].params, **params})]
    if not registry.files:
        for provider, reason in registry.load_errors.items():
            raise InputError(f"plugin {provider} failed to load: {reason}")
    paths = {str(file.path) for file in registry.files}
    file_methods = [method for name, method in methods.items.items() if methods.providers[name] in paths]
    if registry.files and not file_methods:
        raise InputError(f"the plugin files provide no method to check: {', '.join(sorted(paths))}")
    third_party_methods = [method for method in methods.items.values() if not methods.is_built_in(method)]
    return file_methods or third_party_methods or list(methods.items.values())


def _iter_results(method: Method) -> Iterator[CheckResult]:
    cases = build_cases(method.kind)
    typical_case = cases[0]
    hint = "The factory is called as factory(context), so give every other parameter a default"
    yield (result := _run_check("interface", typical_case.inputs, partial(check_interface, method), hint=hint))
    if not result.passed:
        return
    outputs: OutputsByInput = {}
    check_outputs = partial(check_and_record_outputs, method, outputs)
    for case in cases:
        yield (result := _run_check(case.name, case.inputs, check_outputs, case.condition, case.hint))
        if not result.passed and case is typical_case:
            return
    inputs = list(outputs) or typical_case.inputs
    yield _run_check("inputs-unchanged", inputs, partial(check_inputs_unchanged, method))
    yield (result := _run_check("repeatable", inputs, partial(check_repeatable, method, outputs)))
    if result.passed:
        query_name = "predict" if method.kind == "learner" else "selected"
        yield _run_check(f"{query_name}-keeps-state", inputs, partial(check_state_unchanged, method))
        if {route_outputs[0].route for route_outputs in outputs.values()} == {"single"}:
            yield CheckResult("block-route", True)
        else:
            inputs = [*inputs, build_large_input(method.kind)]
            yield _run_check("block-route", inputs, lambda check_input: check_input.check_routes(method))
        if method.kind == "selector" and method.blocks:
            yield _run_check("sparse-route", build_sparse_inputs(), partial(check_sparse_route, method))


def _run_check(
    name: str, inputs: Sequence[CheckInput], check: Callable[[CheckInput], None], condition: str = "", hint: str = ""
) -> CheckResult:
    skip_reasons = []
    for check_input in inputs:
        try:
            check(check_input)
        except Skip as skip:
            skip_reasons.append(format_exception(skip))
        except (Exception, SystemExit) as error:
            prefix = f"fails {condition}: " if condition else ""
            message = prefix + format_exception(error) + _format_error_location(error)
            # A ContractError already says how to fix the violation, but not how to handle the input that caused it.
            show_hint = hint and (not isinstance(error, ContractError) or condition)
            return CheckResult(name, False, f"{message}. {hint}" if show_hint else message)
    return CheckResult(name, True, f"skipped: {skip_reasons[0]}" if len(skip_reasons) == len(inputs) else "")


def _format_error_location(error: BaseException) -> str:
    """Format the innermost traceback frame in the plugin's file, which is the first file outside the core."""
    frames = traceback.extract_tb(error.__traceback__)
    external_frames = [frame for frame in frames if not Path(frame.filename).is_relative_to(_CORE_DIRECTORY)]
    plugin_frames = [frame for frame in external_frames if frame.filename == external_frames[0].filename]
    return f" ({Path(plugin_frames[-1].filename).name}, line {plugin_frames[-1].lineno})" if plugin_frames else ""
