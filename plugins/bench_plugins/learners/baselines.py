"""Baselines that ignore the features, and so give the score that any useful learner must exceed."""

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.learners.base import BlockLearner


class Majority(BlockLearner):
    """Score each class by its fraction of the labels so far.

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    """

    decay = 1.0

    def __init__(self, context: LearnerContext) -> None:
        super().__init__(context)
        self.class_counts = np.zeros(self.n_classes)

    def _resize(self, capacity: int) -> None:
        pass

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        run_label_frequencies(self.class_counts, self.decay, labels, scores)


class LastLabel(Majority):
    """Predict the most recent label.

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    """

    decay = 0.0


@kernel
def run_label_frequencies(class_counts: np.ndarray, decay: float, labels: np.ndarray, scores: np.ndarray) -> None:
    """Score each class by its relative count; every label first multiplies `class_counts` by `decay`."""
    for t in range(len(labels)):
        total = 0.0
        for k in range(len(class_counts)):
            total += class_counts[k]
        for k in range(len(class_counts)):
            scores[t, k] = class_counts[k] / max(total, 1.0)
        if labels[t] >= 0:
            for k in range(len(class_counts)):
                class_counts[k] = decay * class_counts[k] + (k == labels[t])
