"""Applies metrics to predictions."""

import math
from collections.abc import Sequence
from functools import cache
from numbers import Real

import numpy as np

from bench_core.evaluation.artifacts import Artifacts
from bench_core.plugin_api.declarations import Metric, import_factory
from bench_core.plugin_api.errors import ContractError
from bench_core.plugin_api.hierarchy import Hierarchy

_import_function = cache(import_factory)


def score_predictions(
    metrics: Sequence[Metric], artifacts: Artifacts, hierarchy: Hierarchy | None, class_scores: np.ndarray | None = None
) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """Return the scores of the pooled predictions, anytime scores included, and the final scores by fold.

    A metric of class scores is omitted if `class_scores` is None.
    """
    y_true, predictions, folds = artifacts.y_true, artifacts.predictions, artifacts.folds
    assert y_true is not None and predictions is not None
    metrics = [metric for metric in metrics if metric.input != "scores" or class_scores is not None]

    def compute_scores(y_true: np.ndarray, y_pred: np.ndarray) -> dict[str, float]:
        return {metric.name: _call_metric(metric, y_true, y_pred, hierarchy, class_scores) for metric in metrics}

    scores = compute_scores(y_true, predictions[-1])
    for percent, y_pred in zip(artifacts.anytime_percents, predictions, strict=False):
        scores |= {f"{name}@{percent}%": value for name, value in compute_scores(y_true, y_pred).items()}
    if folds is None:
        return scores, {}
    by_fold = [compute_scores(y_true[folds == fold], predictions[-1, folds == fold]) for fold in np.unique(folds)]
    return scores, {name: np.array([fold_scores[name] for fold_scores in by_fold]) for name in by_fold[0]}


def _call_metric(
    metric: Metric, y_true: np.ndarray, y_pred: np.ndarray, hierarchy: Hierarchy | None, class_scores: np.ndarray | None
) -> float:
    function = _import_function(metric.function) if isinstance(metric.function, str) else metric.function
    # Each call receives copies, so that a metric that modifies its arguments cannot affect another.
    if metric.input == "scores":
        value = function(y_true.astype(np.int64), np.array(class_scores, dtype=np.float64), **metric.params)
    elif metric.input == "hierarchy":
        value = function(y_true.astype(np.int64), y_pred.astype(np.int64), hierarchy, **metric.params)
    else:
        value = function(y_true.astype(np.int64), y_pred.astype(np.int64), **metric.params)
    if not isinstance(value, float | Real | np.bool_) or math.isinf(value):
        raise ContractError(f"{metric.name}() must return a finite number or NaN, got {value!r:.60}")
    return float(value)
