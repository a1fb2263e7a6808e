"""The base class of the learners that standardise their input."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bench_core import LearnerContext, Skip
from bench_plugins.learners.base import BlockLearner, pad_array
from bench_plugins.learners.scaler import N_MOMENTS
from bench_plugins.learners.sparse.detection import Sparsity
from bench_plugins.learners.sparse.learner import SparseLearner
from bench_plugins.limits import MAX_QUADRATIC_FEATURES
from bench_plugins.parameters import validate_bool

MAX_Z_SCORE = 3.0


class ScaledLearner(BlockLearner):
    """Holds the `moments` for `standardize_online`. With `scale=False` they stay empty, and values are not scaled.

    With `context.is_sparse`, the constructor returns a SparseLearner, which wraps an instance and sets its `sparsity`.
    """

    has_quadratic_memory = False
    sparsity = Sparsity.MISSING

    def __new__(cls, context: LearnerContext | None = None, *args: Any, **params: Any) -> Any:
        if context is None or not context.is_sparse:  # pickle and copy pass no arguments.
            return super().__new__(cls)
        return SparseLearner(partial(cls, replace(context, is_sparse=False), *args, **params), context)

    def __init__(self, context: LearnerContext, scale: bool = True) -> None:
        super().__init__(context)
        self.moments = np.zeros((N_MOMENTS if validate_bool("scale", scale) else 0, 0))

    def _ensure_capacity(self, n_features: int) -> None:
        if self.has_quadratic_memory and n_features > MAX_QUADRATIC_FEATURES:
            raise Skip(
                f"memory is quadratic in n_features, which must be at most {MAX_QUADRATIC_FEATURES:,}, "
                f"got n_features>={n_features:,}"
            )
        super()._ensure_capacity(n_features)
        if self.has_quadratic_memory:
            self.capacity = min(self.capacity, MAX_QUADRATIC_FEATURES)

    def _resize(self, capacity: int) -> None:
        self.moments = pad_array(self.moments, (len(self.moments), capacity))
