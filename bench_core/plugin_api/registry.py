"""Discovers plugins, installed or in files, and indexes their declarations by name."""

import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import nullcontext, redirect_stdout
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from os import PathLike
from typing import Any

import pluggy

from bench_core.plugin_api import hooks
from bench_core.plugin_api.data_declarations import Dataset, Scenario
from bench_core.plugin_api.declarations import Classifier, Method, Metric, Suite
from bench_core.plugin_api.errors import InputError, build_unknown_name_error, format_exception
from bench_core.plugin_api.plugin_files import load_plugin_file, resolve_plugin_files
from bench_core.plugin_api.timeouts import TimeoutInterrupt, enforce_timeout, get_import_timeout

BUILT_IN_PROVIDER = "featbench"


class RegistrySection[Item: (Method, Dataset, Scenario, Metric, Classifier, Suite)]:
    """The declarations of one type, by name. A third-party declaration overrides a built-in of the same name."""

    def __init__(self, kind: str, item_type: type[Item], load_errors: dict[str, str]) -> None:
        self.kind = kind
        self.item_type: type[Item] = item_type
        self.items: dict[str, Item] = {}
        self.providers: dict[str, str] = {}
        self.overridden_names: list[str] = []
        self._load_errors = load_errors

    def add(self, item: Item, provider: str) -> None:
        """Add a declaration. Built-ins must be added first."""
        if previous_provider := self.providers.get(item.name):
            if previous_provider != BUILT_IN_PROVIDER or provider == BUILT_IN_PROVIDER:
                raise InputError(
                    f"two plugins provide the {self.kind} {item.name!r}: {previous_provider} and {provider}; rename one"
                )
            self.overridden_names.append(item.name)
        self.items[item.name] = item
        self.providers[item.name] = provider

    def __getitem__(self, name: str) -> Item:
        if name not in self.items:
            context = f" (these plugins failed to load: {', '.join(self._load_errors)})" if self._load_errors else ""
            raise build_unknown_name_error(self.kind, name, self.items, context)
        return self.items[name]

    def is_built_in(self, item: Item) -> bool:
        return self.providers.get(item.name) == BUILT_IN_PROVIDER and self.items[item.name] is item

    def get_third_party_provider(self, name: str) -> str:
        """Return the provider of a declaration, or "" for a built-in."""
        return "" if self.providers[name] == BUILT_IN_PROVIDER else self.providers[name]


class Registry:
    """The installed plugins and the given files. `load_errors` maps each provider that failed to the reason."""

    def __init__(self, files: Iterable[str | PathLike[str]] = (), timeout: float | None = None) -> None:
        self._import_timeout = get_import_timeout(timeout)
        self._hook_notes: list[str] = []
        self.third_party_providers: list[str] = []
        self.load_errors: dict[str, str] = {}
        self.methods = RegistrySection("method", Method, self.load_errors)
        self.datasets = RegistrySection("data set", Dataset, self.load_errors)
        self.scenarios = RegistrySection("scenario", Scenario, self.load_errors)
        self.metrics = RegistrySection("metric", Metric, self.load_errors)
        self.classifiers = RegistrySection("classifier", Classifier, self.load_errors)
        self.suites = RegistrySection("suite", Suite, self.load_errors)
        self._sections_by_hook: dict[str, RegistrySection] = {
            "bench_methods": self.methods,
            "bench_datasets": self.datasets,
            "bench_scenarios": self.scenarios,
            "bench_metrics": self.metrics,
            "bench_classifiers": self.classifiers,
            "bench_suites": self.suites,
        }
        self.files = resolve_plugin_files(files)
        self.built_in_packages = {"bench_core"}
        installed = _list_installed_plugins()
        for provider, entry_point in sorted(installed, key=lambda pair: pair[0] != BUILT_IN_PROVIDER):
            self._register_plugin(provider, entry_point.load)
            if provider == BUILT_IN_PROVIDER:
                self.built_in_packages.add(entry_point.module.partition(".")[0])
        for file in self.files:
            self._register_plugin(str(file.path), partial(load_plugin_file, file, self.files))

    def require_files(self) -> None:
        """Raise if a plugin file failed to load: continuing would silently omit the user's method."""
        for file in self.files:
            if reason := self.load_errors.get(str(file.path)):
                raise InputError(f"plugin {file.path} failed to load: {reason}")

    def list_notes(self) -> list[str]:
        """Return a sentence for each hook that returned nothing, and for each built-in that a plugin overrides."""
        return self._hook_notes + [
            f"The {section.kind} {name!r} comes from {section.providers[name]}, and replaces the built-in of that name."
            for section in self._sections_by_hook.values()
            for name in section.overridden_names
        ]

    def _register_plugin(self, provider: str, load_plugin: Callable[[], object]) -> None:
        # One manager per plugin, so that a failing plugin does not affect the others.
        manager = pluggy.PluginManager("featbench")
        manager.add_hookspecs(hooks)
        is_third_party = provider != BUILT_IN_PROVIDER
        if is_third_party:
            self.third_party_providers.append(provider)
        try:
            with (
                redirect_stdout(sys.stderr),
                enforce_timeout(self._import_timeout) if is_third_party else nullcontext(),
            ):
                manager.register(load_plugin())
                self._check_hook_names(manager)
                declarations = self._call_hooks(manager, provider)
        except TimeoutInterrupt as error:
            self.load_errors[provider] = f"the import {error}{_format_error_line(provider, error)}; see --timeout"
        except (Exception, SystemExit) as error:
            self.load_errors[provider] = format_exception(error) + _format_error_line(provider, error)
        else:
            for section, item in declarations:
                section.add(item, provider)

    def _call_hooks(self, manager: pluggy.PluginManager, provider: str) -> list[tuple[RegistrySection, Any]]:
        declarations, silent_hooks = [], []
        for hook_name, section in self._sections_by_hook.items():
            hook = getattr(manager.hook, hook_name)
            results = hook()  # pluggy omits a result of None.
            if len(results) < len(hook.get_hookimpls()):
                silent_hooks.append(f"{hook_name}() returned None instead of a list; is a `return` missing?")
            for returned in results:
                declarations += [
                    (section, item) for item in _validate_hook_result(returned, hook_name, section.item_type)
                ]
        if silent_hooks and not declarations:
            raise InputError(silent_hooks[0])
        self._hook_notes += [f"In the plugin {provider}, {message}" for message in silent_hooks]
        return declarations

    def _check_hook_names(self, manager: pluggy.PluginManager) -> None:
        try:
            manager.check_pending()
        except pluggy.PluginValidationError as error:
            raise build_unknown_name_error("hook", str(error).split("'")[1], self._sections_by_hook) from None
        if not any(caller.get_hookimpls() for caller in vars(manager.hook).values()):
            raise InputError("the plugin implements no hook; put @hookimpl above `def bench_methods():`")


def _list_installed_plugins() -> list[tuple[str, EntryPoint]]:
    """Return each entry point with its provider. A distribution's name is read once, since that parses its README."""
    points = entry_points(group="featbench")
    names = {distribution: distribution.name for distribution in {point.dist for point in points} if distribution}
    return [(names[point.dist] if point.dist else point.name, point) for point in points]


def _validate_hook_result(returned: object, hook_name: str, item_type: type) -> list:
    items = list(returned) if isinstance(returned, Iterable) else None
    if items is None or not all(isinstance(item, item_type) for item in items):
        raise InputError(f"{hook_name}() must return a list of bench_core.{item_type.__name__}, got {returned!r:.80}")
    return items


def _format_error_line(file: str, error: BaseException) -> str:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
    return f" (line {lines[-1]})" if lines else ""
