"""Runs a built-in learner on a sparse stream, and refits it if the first rows show that the stream omits zeros."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bench_core import LearnerContext
from bench_plugins.learners.base import BlockLearner
from bench_plugins.learners.sparse.detection import Sparsity, detect_sparsity
from bench_plugins.learners.sparse.zero_scaler import ZeroScaler
from bench_plugins.learners.warmup import Block, WarmupBlock, WarmupBuffer

# The row counts at which the sparsity is detected: from 4 to 4,096, three times per doubling.
CHECKPOINTS = [round(2 ** (exponent / 3)) for exponent in range(6, 37)]
# Detection ends at the first checkpoint with more entries.
MAX_WARMUP_ENTRIES = 1 << 20


class SparseLearner(BlockLearner):
    """Wraps the ScaledLearner that `create_learner` returns."""

    def __init__(self, create_learner: Callable[[], Any], context: LearnerContext) -> None:
        super().__init__(context)
        self.create_learner = create_learner
        self.learner = create_learner()
        self.zero_scaler: ZeroScaler | None = None
        self.warmup = WarmupBuffer(CHECKPOINTS)

    def _resize(self, capacity: int) -> None:
        if self.zero_scaler:
            self.zero_scaler.resize(capacity)

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        for part, warmup_rows in self.warmup.split_block((indptr, features, values, labels, scores)):
            self._run_learner(part)
            if warmup_rows is not None:
                self._update_sparsity(warmup_rows)

    def _run_learner(self, block: Block) -> None:
        for *rows, scores in self.zero_scaler.standardize_block(block) if self.zero_scaler else [block]:
            scores[:] = self.learner.run_block(*rows)

    def _update_sparsity(self, rows: WarmupBlock) -> None:
        """Detect the sparsity of `rows`, the stream so far. On new evidence, train a new learner on them."""
        sparsity = detect_sparsity(rows)
        if sparsity is Sparsity.ZEROS or len(rows.values) > MAX_WARMUP_ENTRIES:
            self.warmup.close()
        if sparsity <= self.learner.sparsity:
            return
        self.learner = self.create_learner()
        self.learner.sparsity = sparsity
        if sparsity is Sparsity.ZEROS and len(self.learner.moments):
            self.learner.moments = np.zeros((0, 0))  # As with scale=False, since `zero_scaler` standardises instead.
            self.zero_scaler = ZeroScaler()
            self.zero_scaler.resize(self.capacity)
        discarded_scores = np.empty((len(rows.labels), self.n_classes))
        self._run_learner((rows.indptr, rows.features, rows.values, rows.labels, discarded_scores))
