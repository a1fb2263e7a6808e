"""Resolves and validates the classifiers of a track."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench_core.plugin_api.declarations import Classifier, import_factory
from bench_core.plugin_api.errors import InputError, format_exception
from bench_core.plugin_api.parameters import check_parameters
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.specs import parse_spec


@dataclass(frozen=True, kw_only=True)
class ClassifierConfig:
    classifier: Classifier
    params: dict[str, Any]
    third_party_provider: str


def resolve_classifier(spec: str, registry: Registry) -> ClassifierConfig:
    """Resolve a registered name or a dotted path. A wrong name or parameter is refused before any job runs."""
    name, params = (spec, {}) if spec in registry.classifiers.items else parse_spec(spec)
    is_dotted_path = "." in name and name not in registry.classifiers.items
    classifier = Classifier(name, name) if is_dotted_path else registry.classifiers[name]
    is_built_in = registry.classifiers.is_built_in(classifier)
    if params or not is_built_in:  # Importing scikit-learn takes a second.
        check_parameters(spec, classifier.factory, params, n_positional=0)
        try:
            _check_model(import_factory(classifier.factory)(**params), fit=is_built_in or is_dotted_path)
        except Exception as error:
            raise InputError(f"the classifier {spec} cannot be used: {format_exception(error)}") from None
    provider = name.partition(".")[0] if is_dotted_path else registry.classifiers.get_third_party_provider(name)
    return ClassifierConfig(classifier=classifier, params=params, third_party_provider=provider)


def _check_model(model: Any, fit: bool) -> None:
    """scikit-learn validates parameter values only in `fit`. A plugin's `fit` may hang, so it runs only in a worker."""
    from sklearn.base import is_classifier
    from sklearn.utils._param_validation import InvalidParameterError

    if not (hasattr(model, "__sklearn_tags__") and is_classifier(model)):
        raise InputError(f"expected a scikit-learn classifier, got a {type(model).__name__}")
    if not fit:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            model.fit(np.eye(8), np.arange(8) % 2)
    except InvalidParameterError as error:
        raise InputError(str(error)) from None
    except Exception:  # Any other error may be caused by the small table.
        return
