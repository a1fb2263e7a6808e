"""Stack: our own learner, an online ensemble of Gaussian, linear and nearest-neighbour models. See docs/stack.md."""

import numpy as np

from bench_core import LearnerContext
from bench_plugins.learners.scaled import ScaledLearner
from bench_plugins.learners.scaler import standardize_frozen, standardize_online
from bench_plugins.learners.stack.ensemble import INITIAL_VARIANCE, combine_scores
from bench_plugins.learners.stack.members import INITIAL_WEIGHTS, Members
from bench_plugins.learners.warmup import WarmupBlock, WarmupBuffer

# The first rows are standardised with inaccurate moments, so the members are refitted at each of these row counts.
REFIT_ROW_COUNTS = (2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141)


class Stack(ScaledLearner):
    """Online stacking of discriminant analysis, nearest neighbours, naive Bayes, AROW and recent labels.

    Its scores are log probabilities.

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    """

    def __init__(self, context: LearnerContext) -> None:
        super().__init__(context)
        self.members = Members(self.n_classes)
        self.weights, self.covariance = np.array(INITIAL_WEIGHTS), INITIAL_VARIANCE * np.eye(len(INITIAL_WEIGHTS))
        self.warmup = WarmupBuffer(REFIT_ROW_COUNTS)

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        self.members.resize(capacity)

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        if not self.warmup.checkpoints:  # Splitting costs about 1 µs a call.
            self._run_ensemble(indptr, features, values, labels, scores)
            return
        for part, warmup_rows in self.warmup.split_block((indptr, features, values, labels, scores)):
            self._run_ensemble(*part)
            if warmup_rows is not None:
                self._refit_members(warmup_rows)

    def _run_ensemble(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        z_scores = standardize_online(self.moments, indptr, features, values, labels)
        member_scores = self.members.process_block(indptr, features, z_scores, labels)
        combine_scores(self.weights, self.covariance, member_scores, labels, scores)

    def _refit_members(self, rows: WarmupBlock) -> None:
        self.members = Members(self.n_classes)
        self.members.resize(self.capacity)
        z_scores = standardize_frozen(self.moments, rows.features, rows.values)
        self.members.process_block(rows.indptr, rows.features, z_scores, rows.labels)
