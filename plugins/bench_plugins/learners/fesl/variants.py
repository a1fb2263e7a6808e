"""The six learners of the FESL family, which differ only in how the models are combined."""

import numpy as np

from bench_core import LearnerContext, kernel
from bench_plugins.learners.base import PREDICT_ONLY, pad_array
from bench_plugins.learners.completion import INVALID_ID
from bench_plugins.learners.fesl.experts import (
    ADA_NORMAL_HEDGE,
    EXPERT_STATE,
    EXPONENTIAL_WEIGHTS,
    FIXED_SHARE,
    LN2,
    SINGLE_MODEL,
)
from bench_plugins.learners.fesl.models import (
    BEFORE_SWITCH,
    FESL_STATE,
    N_MEMBERS,
    NEW,
    OLD_FROZEN,
    OLD_UPDATED,
    FESLConfig,
    run_single_phase,
)
from bench_plugins.learners.fesl.phases import RecoveryState, run_phases
from bench_plugins.learners.fesl.row_buffer import create_row_buffer, widen_row_buffer
from bench_plugins.learners.linear import LinearLearner
from bench_plugins.learners.scaler import standardize_online
from bench_plugins.learners.sparse.detection import Sparsity
from bench_plugins.parameters import validate_choice, validate_float, validate_int


class FESLLearner(LinearLearner):
    """The base class of feature-evolvable streaming learning (Hou et al., 2017).

    Parameters
    ----------
    context : LearnerContext
        Supplies the number of classes and the random number generator.
    c : float, default=3.0
        Inverse learning rate: step t has rate 1 / (c sqrt(t)), on the logistic loss in bits.
    wiring : {"full", "narrow"}, default="full"
        With "full", the new model uses every feature present. With "narrow", it uses only the features that are not
        old, and all old features are recovered from them.
    horizon : int or None, default=None
        Number of rows after the switch, which sets the rates of `FESLc` and `FESLs`. None adapts them online.
    scale : bool, default=True
        Whether to standardise the features online.
    intercept : bool, default=True
        Whether to fit an intercept.
    """

    n_members = N_MEMBERS
    combiner = SINGLE_MODEL
    single_member = NEW

    def __init__(
        self,
        context: LearnerContext,
        c: float = 3.0,
        wiring: str = "full",
        horizon: int | None = None,
        scale: bool = True,
        intercept: bool = True,
    ) -> None:
        super().__init__(context, scale, intercept)
        self.config = FESLConfig(
            combiner=self.combiner,
            single_member=self.single_member,
            is_narrow=validate_choice("wiring", wiring, ("full", "narrow")) == "narrow",
            horizon=0 if horizon is None else validate_int("horizon", horizon, 3, 10**15),
            base_rate=1 / (validate_float("c", c) * LN2),
            bias_input=self.bias_input,
        )
        self.experts = np.zeros(N_MEMBERS if self.combiner == ADA_NORMAL_HEDGE else 2, EXPERT_STATE)
        self.state = np.zeros(1, FESL_STATE)
        self.state["rows_since_switch"] = BEFORE_SWITCH
        self.weight_versions = np.zeros(0, np.int64)
        self.overlap_rows, self.complete_rows = create_row_buffer(), create_row_buffer()
        self.recovery = RecoveryState(
            old_ids=np.empty(0, np.int64),
            map_input_ids=np.array([INVALID_ID]),
            map_left=np.empty((0, 0)),
            map_right=np.empty((0, 0)),
        )
        self.max_row_length = 0
        self.rng = context.rng
        self.next_sample = self.rng.random(1)

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        self.weight_versions = pad_array(self.weight_versions, (capacity,))
        self._widen_buffers(capacity)

    def _widen_buffers(self, capacity: int) -> None:
        # A row that PUFE completes has its own features and the old ones.
        self.overlap_rows = widen_row_buffer(self.overlap_rows, min(2 * self.max_row_length, capacity))
        if self.combiner == ADA_NORMAL_HEDGE:
            self.complete_rows = widen_row_buffer(self.complete_rows, self.max_row_length)

    def _process_block(
        self, indptr: np.ndarray, features: np.ndarray, values: np.ndarray, labels: np.ndarray, scores: np.ndarray
    ) -> None:
        if self.sparsity is not Sparsity.MISSING:
            z_scores = standardize_online(self.moments, indptr, features, values, labels)
            run_single_phase(self.config, self.weights, self.state, indptr, features, z_scores, labels, scores)
            return
        if len(features) > self.max_row_length:
            self.max_row_length = max(self.max_row_length, _compute_max_row_length(indptr))
            self._widen_buffers(self.capacity)
        uniform_samples = self.next_sample
        if self.combiner == FIXED_SHARE and len(labels) and labels[0] != PREDICT_ONLY:
            # Each row's sample is drawn in advance, so that predicting has no side effect.
            uniform_samples = np.concatenate([uniform_samples, self.rng.random(len(labels))])
            self.next_sample = uniform_samples[-1:]
        recovery = self.recovery  # Passed by field: a named tuple argument costs about 0.5 µs a call.
        new_recovery = run_phases(
            self.config,
            self.weights,
            self.weight_versions,
            self.experts,
            self.state,
            self.moments,
            uniform_samples,
            self.overlap_rows,
            self.complete_rows,
            recovery.old_ids,
            recovery.map_input_ids,
            recovery.map_left,
            recovery.map_right,
            indptr,
            features,
            values,
            labels,
            scores,
        )
        if new_recovery is not None:
            self.recovery = new_recovery


class NOGD(FESLLearner):
    """Naive online gradient descent: predicts with the new model, which restarts at each switch.

    Parameters
    ----------
    context, c, wiring, horizon, scale, intercept
        See `FESLLearner`.
    """

    single_member = NEW


class ROGDu(FESLLearner):
    """Predicts with the old model, which continues to train on recovered rows.

    Parameters
    ----------
    context, c, wiring, horizon, scale, intercept
        See `FESLLearner`.
    """

    single_member = OLD_UPDATED


class ROGDf(FESLLearner):
    """Predicts with the old model, frozen at the switch, on recovered rows.

    Parameters
    ----------
    context, c, wiring, horizon, scale, intercept
        See `FESLLearner`.
    """

    single_member = OLD_FROZEN


class FESLc(FESLLearner):
    """Averages the scores of `ROGDu` and `NOGD` with exponential weights.

    Parameters
    ----------
    context, c, wiring, horizon, scale, intercept
        See `FESLLearner`.
    """

    combiner = EXPONENTIAL_WEIGHTS


class FESLs(FESLLearner):
    """Samples `ROGDu` or `NOGD` for each row, with fixed-share weights.

    Parameters
    ----------
    context, c, wiring, horizon, scale, intercept
        See `FESLLearner`.
    """

    combiner = FIXED_SHARE


class PUFE(FESLLearner):
    """Prediction with unpredictable feature evolution (Hou et al., 2022).

    Completes the overlap from a sketch, and combines `ROGDu`, `NOGD` and `ROGDf` by AdaNormalHedge.

    Parameters
    ----------
    context, c, wiring, horizon, scale, intercept
        See `FESLLearner`.
    """

    combiner = ADA_NORMAL_HEDGE


@kernel(_nrt=False)
def _compute_max_row_length(indptr: np.ndarray) -> int:
    max_length = 0
    for t in range(len(indptr) - 1):
        max_length = max(max_length, indptr[t + 1] - indptr[t])
    return max_length
