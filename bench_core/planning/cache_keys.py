"""Serialises the inputs of jobs, and gives each a key that changes whenever its behaviour can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bench_core.evaluation.config import STEP_FIELDS, ClassificationConfig, EvaluationConfig
from bench_core.planning.classifiers import ClassifierConfig
from bench_core.planning.fingerprints import SourceIndex, get_runtime_versions
from bench_core.planning.methods import MethodConfig
from bench_core.planning.serialization import SerializedObject, serialize_object
from bench_core.plugin_api.declarations import Factory, Metric
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.specs import format_params, format_spec
from bench_core.storage.schema import hash_bytes, hash_record

CLASSIFICATION_MODULE = "bench_core.evaluation.classifiers"


@dataclass(frozen=True, eq=False, kw_only=True)
class JobInput:
    """A method, classifier, config or list of metrics, with its parameters. A built-in has no `providers`."""

    spec: str
    serialized: SerializedObject
    providers: tuple[str, ...]

    @property
    def key(self) -> str:
        return self.serialized.key


class KeyBuilder:
    """`records` maps each key to the description that it is the digest of.

    Built-in code enters a key by its fingerprint. Third-party code enters by its pickle, and the modules behind the
    pickle are tracked as the provenance of each result.
    """

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._sources = SourceIndex(registry.built_in_packages)
        self.records: dict[str, Any] = {}

    def add_record(self, record: Any) -> str:
        self.records[key := hash_record(record)] = record
        return key

    def build_method_input(self, config: MethodConfig, params: Mapping[str, Any]) -> JobInput:
        method = config.method
        record: dict[str, Any] = {"defaults": format_params(method.params), "blocks": method.blocks}
        record["limits"] = method.size_limits
        provider = self._registry.methods.get_third_party_provider(method.name)
        spec = format_spec(method.name, params)
        return self._build_input(spec, (method, params), method.factory, provider, record)

    def build_classifier_input(self, spec: str, config: ClassifierConfig) -> JobInput:
        value = config.classifier, config.params
        return self._build_input(spec, value, config.classifier.factory, config.third_party_provider, {})

    def build_metric_input(self, metric: Metric) -> JobInput:
        record = {"input": metric.input, "params": format_params(metric.params)}
        provider = self._registry.metrics.get_third_party_provider(metric.name)
        return self._build_input(metric.name, [metric], metric.function, provider, record)

    def build_metric_list_input(self, metrics: Sequence[Metric], inputs: Mapping[str, JobInput]) -> JobInput:
        """The record of its key maps each metric's name to that metric's key."""
        key = self.add_record({metric.name: inputs[metric.name].key for metric in metrics})
        return JobInput(
            spec="metrics",
            serialized=SerializedObject(key, serialize_object(list(metrics), "a metric")),
            providers=tuple(provider for metric in metrics for provider in inputs[metric.name].providers),
        )

    def build_config_input(
        self, label: str, config: EvaluationConfig | ClassificationConfig, module: str, provider: str = ""
    ) -> JobInput:
        """`module` is the evaluation code that applies the config."""
        content = serialize_object(config, label)
        record = {
            "fields": {
                name: self._fingerprint_factory(value) if name in STEP_FIELDS else repr(value)
                for name, value in vars(config).items()
            },
            "evaluation": self._sources.compute_fingerprint(module),
            "object": [provider, hash_bytes(content)] if provider else "",
            "versions": get_runtime_versions(),
        }
        serialized = SerializedObject(self.add_record(record), content)
        return JobInput(spec=label, serialized=serialized, providers=(provider,) if provider else ())

    def _build_input(self, spec: str, value: Any, factory: Factory, provider: str, record: dict) -> JobInput:
        content = serialize_object(value, spec)
        if provider:  # A pickle names its module, and two files can have the same module name.
            code = {"provider": provider, "object": hash_bytes(content)}
        else:
            code = {"code": self._fingerprint_factory(factory)} | record
        serialized = SerializedObject(self.add_record({"spec": spec} | code), content)
        return JobInput(spec=spec, serialized=serialized, providers=(provider,) if provider else ())

    def _fingerprint_factory(self, factory: Factory) -> str:
        """Built-ins name their factories by strings. A callable is third-party, and enters a key by its pickle."""
        return self._sources.compute_fingerprint(factory) if isinstance(factory, str) else ""
