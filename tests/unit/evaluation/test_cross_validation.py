import numpy as np
import pytest

from bench_core import Method, find_method
from bench_core.data.dataset import LoadedDataset
from bench_core.evaluation.classifiers import evaluate_classifier
from bench_core.evaluation.config import ClassificationConfig, CrossValidationConfig
from bench_core.evaluation.cross_validation import evaluate_method
from bench_core.plugin_api.registry import Registry

REGISTRY = Registry()
METRICS = [metric for metric in REGISTRY.metrics.items.values() if metric.input == "labels"]
SELECTORS = [name for name, method in REGISTRY.methods.items.items() if method.kind == "selector"]


def cross_validate(method, X, y, params=None, knn_params=None, classification_steps=None, **config_fields):
    dataset, config = LoadedDataset.from_data((X, y)), CrossValidationConfig(seed=0, n_folds=5, **config_fields)
    selection = evaluate_method(dataset, config, find_method(method), params or {}, 0)
    steps = ClassificationConfig(seed=0, **classification_steps or {})
    knn = REGISTRY.classifiers["knn"]
    return (
        selection.scores
        | evaluate_classifier(dataset, steps, knn, knn_params or {}, 0, METRICS, selection.artifacts).scores
    )


def make_noise(seed):
    return np.random.default_rng(seed).normal(size=(40, 500)), np.arange(40) % 2


class ColumnRecorder:
    """Records the columns that it receives, and selects none."""

    def __init__(self, context, received):
        self.received = received

    def add(self, feature, column):
        self.received.append(column)

    def selected(self):
        return []


RECORDER = Method("recorder", "selector", ColumnRecorder)


@pytest.mark.parametrize("name", SELECTORS)
def test_selector_scores_at_chance_on_noise(name):
    assert 0.35 < np.mean([cross_validate(name, *make_noise(seed))["accuracy"] for seed in range(6)]) < 0.62


def test_selection_before_split_leaks():
    assert cross_validate("top-f", *make_noise(0), leak=True)["accuracy"] > 0.85


@pytest.mark.parametrize("class_sizes", [[4, 8, 10, 10, 10], [2, 3]])
def test_perfect_classifier_scores_one_when_fold_lacks_class(class_sizes):
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    scores = cross_validate("all-features", np.eye(len(class_sizes))[y], y, knn_params={"k": 50, "weights": "distance"})
    assert (scores["f_score"], scores["g_mean"]) == (1, 1)


def test_empty_selection_predicts_majority():
    scores = cross_validate(RECORDER, np.ones((20, 1)), np.arange(20) < 5, {"received": []})
    assert (scores["accuracy"], scores["n_selected"]) == (0.75, 0)


def test_missing_value_gets_training_median():
    received, column = [], np.append(np.nan, np.arange(19.0) ** 2)
    cross_validate(RECORDER, column[:, None], np.arange(20) < 5, {"received": received})
    imputed = [values for values in received if len(np.intersect1d(values, column)) < 16]
    assert [len(values) for values in received] == [16] * 5
    assert len(imputed) == 4
    assert all((values == np.median(np.unique(values))).sum() == 2 for values in imputed)


def test_anytime_score_uses_only_arrived_columns():
    y = np.arange(40) % 2
    scores = cross_validate("top-f", np.column_stack([np.zeros((40, 3)), y]), y, shuffle_columns=False, anytime=True)
    assert [scores[f"accuracy@{percent}%"] for percent in (10, 25, 50, 100)] == [0.5, 0.5, 0.5, 1]


def test_splitter_and_imputer_are_replaceable():
    received, column = [], np.append(np.nan, np.arange(1.0, 6))
    steps = {
        "splitter": lambda dataset, n_folds, rng: np.arange(6) // 3,
        "imputer": lambda X_train, X_test: (np.nan_to_num(X_train, nan=-1), X_test),
    }
    cross_validate(RECORDER, column[:, None], np.arange(6) % 2, {"received": received}, **steps)
    assert [sorted(values) for values in received] == [[3, 4, 5], [-1, 1, 2]]


def test_scaler_is_replaceable():
    y = np.arange(40) % 2
    inverting_scaler = {"scaler": lambda X_train, X_test: (X_train, 1 - X_test)}
    assert cross_validate("all-features", y[:, None], y, classification_steps=inverting_scaler)["accuracy"] == 0
