import numpy as np
import pytest

from bench_core import Method
from bench_core.data.dataset import LoadedDataset
from bench_core.evaluation.config import PrequentialConfig
from bench_core.evaluation.prequential import evaluate_method
from bench_core.plugin_api.registry import Registry


class LabelRecorder:
    """Records the labels that it receives, and always predicts class 0."""

    def __init__(self, context, received):
        self.received = received

    def predict(self, features, values):
        return 0

    def learn(self, features, values, label):
        self.received.append(label)


@pytest.fixture
def evaluation():
    registry, received = Registry(), []
    dataset = LoadedDataset.from_data((np.ones((200, 3)), np.arange(200) % 2))
    scenario = registry.scenarios["inheritance"].factory
    config = PrequentialConfig(seed=0, scenario=scenario, scenario_params={}, unlabelled_fraction=0.25)
    method, metrics = (
        Method("recorder", "learner", LabelRecorder),
        [registry.metrics["accuracy"], registry.metrics["auroc"]],
    )
    return evaluate_method(dataset, config, method, {"received": received}, 0, metrics), received


def test_withheld_labels_are_scored_but_not_learned(evaluation):
    output, received = evaluation
    assert (len(received), len(output.artifacts.y_true), output.scores["accuracy"]) == (150, 200, 0.5)


def test_errors_are_measured_on_their_steps(evaluation):
    (scores, artifacts, _), _ = evaluation
    assert scores["error_phase_2"] == artifacts.y_true[90:110].mean()
    assert scores["error_after_loss"] == artifacts.y_true[110:130].mean()


def test_learner_without_class_scores_has_no_auroc(evaluation):
    assert "auroc" not in evaluation[0].scores
