"""The members of the stack. Each gives a logit per row and class."""

import numpy as np

from bench_plugins.learners.arow import AROWState
from bench_plugins.learners.base import pad_array
from bench_plugins.learners.baselines import run_label_frequencies
from bench_plugins.learners.naive_bayes import GAUSSIAN_STATS, run_naive_bayes
from bench_plugins.learners.scaled import MAX_Z_SCORE
from bench_plugins.learners.stack.gaussians import DiscriminantAnalysis
from bench_plugins.learners.stack.neighbours import NearestNeighbours

# The members' indices, and their initial weights in the same order.
LDA, QDA, FEW_NEIGHBOURS, MANY_NEIGHBOURS, NAIVE_BAYES, AROW, RECENT_LABELS = range(7)
INITIAL_WEIGHTS = (0.25, 0.25, 0.2, 0.2, 0.2, 0.4, 0.0)
AROW_R = 20.0
AROW_MAX_RANK = 512
AROW_MAX_FEATURES = 16_384
LABEL_DECAY = 0.5


class Members:
    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes
        self.discriminants, self.neighbours = DiscriminantAnalysis(n_classes), NearestNeighbours(n_classes)
        self.arow = AROWState(n_classes, AROW_R, AROW_MAX_RANK)
        self.bayes_stats = np.zeros((0, n_classes), GAUSSIAN_STATS)
        self.class_counts, self.decayed_class_counts = np.zeros(n_classes), np.zeros(n_classes)

    def resize(self, capacity: int) -> None:
        self.discriminants.resize(capacity)
        self.neighbours.resize(capacity)
        self.arow.resize(min(capacity, AROW_MAX_FEATURES))
        self.bayes_stats = pad_array(self.bayes_stats, (capacity, self.n_classes))

    def process_block(
        self, indptr: np.ndarray, features: np.ndarray, z_scores: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Score, then train on, each row. Returns logits of shape (n_members, n_rows, n_classes)."""
        scores = np.empty((len(INITIAL_WEIGHTS), len(labels), self.n_classes))
        # tanh suits skewed features, while clipping preserves the shape of Gaussian ones.
        squashed = 1.7 * np.tanh(0.8 * z_scores)
        clipped = np.minimum(np.maximum(z_scores, -MAX_Z_SCORE), MAX_Z_SCORE)
        self.discriminants.process_block(indptr, features, clipped, labels, scores[LDA : QDA + 1])
        self.neighbours.process_block(indptr, features, squashed, labels, scores[FEW_NEIGHBOURS : MANY_NEIGHBOURS + 1])
        run_naive_bayes(self.bayes_stats, self.class_counts, indptr, features, squashed, labels, scores[NAIVE_BAYES])
        self.arow.process_block(indptr, features, squashed, labels, scores[AROW])
        run_label_frequencies(self.decayed_class_counts, LABEL_DECAY, labels, scores[RECENT_LABELS])
        # Margins and frequencies are not logits, so they are rescaled.
        scores[AROW : RECENT_LABELS + 1] *= 2.0 if self.n_classes == 2 else 4.0
        return scores
