"""Gaussian naive Bayes on the features present: an absent feature is marginalised out, not imputed."""

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.learners.base import pad_array
from bench_plugins.learners.scaled import MAX_Z_SCORE, ScaledLearner
from bench_plugins.learners.scaler import standardize_online

# One record per feature and class. `precision_offset` is relative to PRIOR_PRECISION, so zeros represent the prior.
GAUSSIAN_STATS = np.dtype(
    [(name, float) for name in ("count", "mean", "squared_deviations", "shrunk_mean", "precision_offset")], align=True
)
PRIOR_COUNT = 2.0
RIDGE = 0.1
PRIOR_PRECISION = 1.0 / (1.0 + RIDGE)
# Precisions multiplied before taking one logarithm. Each lies in [0.05, 10], so the product stays in range.
CHUNK_SIZE = 128


class NaiveBayes(ScaledLearner):
    """Gaussian naive Bayes on clipped z-scores. Its scores are log probabilities.

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes.
    """

    def __init__(self, context: LearnerContext) -> None:
        super().__init__(context)
        self.class_counts = np.zeros(self.n_classes)
        self.feature_stats = np.zeros((0, self.n_classes), GAUSSIAN_STATS)

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        self.feature_stats = pad_array(self.feature_stats, (capacity, self.n_classes))

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        z_scores = standardize_online(self.moments, indptr, features, values, labels).clip(-MAX_Z_SCORE, MAX_Z_SCORE)
        run_naive_bayes(self.feature_stats, self.class_counts, indptr, features, z_scores, labels, scores)


@kernel
def run_naive_bayes(
    feature_stats: np.ndarray,
    class_counts: np.ndarray,
    indptr: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    for t in range(len(labels)):
        start, end, label = indptr[t], indptr[t + 1], labels[t]
        for k in range(len(class_counts)):
            scores[t, k] = 0.0
        for chunk_start in range(start, max(end, start + 1), CHUNK_SIZE):
            for k in range(len(class_counts)):
                distance, product = 0.0, (1.0 + class_counts[k]) ** 2 if chunk_start == start else 1.0
                for i in range(np.uint64(chunk_start), np.uint64(min(chunk_start + CHUNK_SIZE, end))):
                    stats = feature_stats[np.uint64(features[i]), k]
                    precision = PRIOR_PRECISION + stats.precision_offset
                    distance += precision * (values[i] - stats.shrunk_mean) ** 2
                    product *= precision
                scores[t, k] += 0.5 * (np.log(product) - distance)
        apply_log_softmax(scores[t])
        if label < 0:
            continue
        class_counts[label] += 1.0
        for i in range(np.uint64(start), np.uint64(end)):
            stats = feature_stats[np.uint64(features[i]), label]
            count, delta = stats.count, values[i] - stats.mean
            new_fraction = 1.0 / (count + 1.0)
            stats.count = count + 1.0
            stats.mean += delta * new_fraction
            stats.squared_deviations += delta * delta * count * new_fraction
            stats.shrunk_mean = stats.mean * (count + 1.0) / (count + 2.0)
            effective_count = count + PRIOR_COUNT
            precision = effective_count / (stats.squared_deviations + PRIOR_COUNT + RIDGE * effective_count)
            stats.precision_offset = precision - PRIOR_PRECISION


@kernel
def apply_log_softmax(scores: np.ndarray) -> None:
    """Normalise `scores` in place. log1p keeps highly confident rows distinct, which AUROC needs."""
    best_class = 0
    for k in range(len(scores)):
        best_class = k if scores[k] > scores[best_class] else best_class
    max_score, other_total = scores[best_class], 0.0
    for k in range(len(scores)):
        scores[k] -= max_score
        if k != best_class:
            other_total += np.exp(scores[k])
    log_normalizer = np.log1p(other_total)
    for k in range(len(scores)):
        scores[k] -= log_normalizer
