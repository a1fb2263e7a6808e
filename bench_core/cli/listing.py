"""The output of `featbench list`. Imports no numerical library."""

from collections.abc import Callable
from typing import Any

from tabulate import tabulate

from bench_core.plugin_api.data_declarations import Dataset
from bench_core.plugin_api.declarations import Citation, Method, Metric
from bench_core.plugin_api.registry import Registry, RegistrySection


def format_listing(registry: Registry) -> str:
    sections = [
        _format_section("Methods", registry.methods, ["kind", "basis", "source", "limits"], _describe_method),
        _format_section("Data sets", registry.datasets, ["requires"], _describe_dataset),
        _format_section("Scenarios", registry.scenarios),
        _format_section("Metrics", registry.metrics, ["input", "better"], _describe_metric),
        _format_section("Classifiers", registry.classifiers),
        _format_section("Suites", registry.suites),
    ]
    notes = registry.list_notes()
    notes += [f"Broken plugin {name}: {reason}" for name, reason in registry.load_errors.items()]
    return "\n\n".join([*sections, "\n".join(notes)]).rstrip()


def _format_section(
    title: str,
    section: RegistrySection,
    headers: list[str] | None = None,
    describe_item: Callable[[Any], list[str]] = lambda _: [],
) -> str:
    rows = [[name, *describe_item(item), section.providers[name], item.summary] for name, item in section.items.items()]
    return tabulate(rows, [title, *(headers or []), "provider", "summary"], "plain", disable_numparse=True)


def _describe_method(method: Method) -> list[str]:
    limits = ", ".join(f"{limit:,} {unit}" for unit, limit in method.size_limits.items())
    return [method.kind, method.basis, _format_citation(method.citation) if method.citation else "", limits]


def _format_citation(citation: Citation) -> str:
    first_author, _, other_authors = citation.authors.partition(" and ")
    surname = first_author.partition(",")[0] if "," in first_author else first_author.rpartition(" ")[2]
    return f"{surname}{' et al.' if other_authors else ''} {citation.year or ''}".strip()


def _describe_dataset(dataset: Dataset) -> list[str]:
    return ["a file (optional)" if dataset.optional else "a file" if dataset.files else "nothing"]


def _describe_metric(metric: Metric) -> list[str]:
    return [metric.input, "higher" if metric.higher_is_better else "lower"]
