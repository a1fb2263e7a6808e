"""Adapters between featbench methods and river or scikit-learn estimators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import InputError

if TYPE_CHECKING:
    from bench_core.adapters.river import RiverClassifier
    from bench_core.adapters.sklearn import SklearnSelector

__all__ = ["RiverClassifier", "SklearnSelector", "river_learner", "sklearn_learner", "sklearn_selector"]

# Imported on first use: river is optional, and both libraries are slow to import.
_LAZY_MODULES = {"RiverClassifier": "river", "SklearnSelector": "sklearn"}


def river_learner(name: str, model: Any) -> Method:
    """Wrap a river classifier as a learner.

    Parameters
    ----------
    name : str
        Name of the method.
    model : river.base.Classifier or river.compose.Pipeline
        Rebuilt for each stream; each `seed` of None, at any depth, is replaced by one drawn from `context.rng`.
        A binary classifier runs one-vs-rest on multiclass data.

    Returns
    -------
    Method
        A learner, to return from `bench_methods` or pass to `prequential`. Its parameters are the model's, with
        nested names joined by two underscores, such as ``LogisticRegression__optimizer__lr``.
    """
    from bench_core.adapters.factory import AdapterFactory
    from bench_core.adapters.river import RiverLearner

    _check_interface(name, model, "learn_one")
    factory = AdapterFactory.from_model(RiverLearner, model)
    return Method(name, "learner", factory, summary=f"river's {type(model).__name__}")


def sklearn_learner(name: str, estimator: Any) -> Method:
    """Wrap an incremental scikit-learn classifier as a learner.

    Parameters
    ----------
    name : str
        Name of the method.
    estimator : scikit-learn classifier with `partial_fit`
        Rebuilt for each stream; each `random_state` of None, at any depth, is drawn from `context.rng`.

    Returns
    -------
    Method
        A learner with the estimator's parameters and ``scale=True``, which standardises values on the rows learned
        so far. Absent features are 0 after scaling. The estimator's own `scale`, if any, is ``estimator__scale``.

    Notes
    -----
    scikit-learn fixes the number of features at the first row, so the learner stores every row and refits
    on them when new features exceed its capacity.
    """
    from bench_core.adapters.factory import AdapterFactory
    from bench_core.adapters.sklearn import PartialFitLearner

    _check_interface(name, estimator, "partial_fit")
    summary = f"scikit-learn's {type(estimator).__name__}"
    return Method(name, "learner", AdapterFactory.from_model(PartialFitLearner, estimator, scale=True), summary=summary)


def sklearn_selector(name: str, estimator: Any) -> Method:
    """Wrap a scikit-learn feature selector as a selector.

    Parameters
    ----------
    name : str
        Name of the method.
    estimator : selector with `fit`, and `get_support` or `transform`
        Rebuilt for each fit; each `random_state` of None, at any depth, is drawn from `context.rng`. `transform` may
        reorder and scale the columns that it selects. If it combines columns, as PCA does, the method fails.

    Returns
    -------
    Method
        A selector with ``basis="batch"``. It fits on all columns at once, so every table marks it as a batch method.
        Its parameters are the estimator's, such as ``selectkbest__k`` for a `Pipeline`.
    """
    from bench_core.adapters.factory import AdapterFactory
    from bench_core.adapters.sklearn import BatchSelector

    _check_interface(name, estimator, "transform", "get_support")
    summary = f"scikit-learn's {type(estimator).__name__}"
    return Method(name, "selector", AdapterFactory.from_model(BatchSelector, estimator), summary=summary, basis="batch")


def _check_interface(name: str, model: Any, *method_names: str) -> None:
    if isinstance(model, type):
        raise InputError(f"method {name!r}: expected an instance, got the class {model.__name__}; add parentheses")
    if not any(hasattr(model, method_name) for method_name in method_names):
        raise InputError(f"method {name!r}: {type(model).__name__} must have {' or '.join(method_names)}")


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
