"""Prequential evaluation: test, then train, on every row of a scenario's stream."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from bench_core.data.dataset import LoadedDataset
from bench_core.data.sparse import convert_to_csr, expand_matrix, expand_rows, is_sparse, take_columns
from bench_core.evaluation.artifacts import Artifacts, StepOutput, downcast_codes
from bench_core.evaluation.config import PrequentialConfig
from bench_core.evaluation.route_check import compare_predictions, compare_routes
from bench_core.evaluation.row_blocks import iter_row_blocks
from bench_core.evaluation.row_stream import WITHHELD, LearnerOutput, stream_rows
from bench_core.evaluation.sampling import RandomStream, create_rng, seed_global_generators, subsample_indices
from bench_core.evaluation.scoring import score_predictions
from bench_core.evaluation.timer import include_child_seconds
from bench_core.plugin_api.data_declarations import Stream
from bench_core.plugin_api.declarations import Method, Metric, import_factory
from bench_core.plugin_api.errors import ContractError, NotApplicableError
from bench_core.plugin_api.protocols import LearnerContext

ROWS_AFTER_LOSS = 20
PRESENCE_STEPS, PRESENCE_FEATURES = 120, 40


class _LabelledStream(NamedTuple):
    """`labels` is `y_true` with the withheld labels masked. `artifacts` lacks only the predictions."""

    X: Any
    y_true: np.ndarray
    labels: np.ndarray
    phases: list[int]
    steps_after_loss: np.ndarray
    artifacts: Artifacts


def import_steps(config: PrequentialConfig) -> None:
    import_factory(config.scenario)


def evaluate_method(
    dataset: LoadedDataset,
    config: PrequentialConfig,
    method: Method,
    params: Mapping[str, Any],
    repeat: int,
    metrics: Sequence[Metric] = (),
) -> StepOutput:
    stream, n_classes = _generate_stream(dataset, config, repeat), len(dataset.classes)
    # A scenario can add features, so the planner's test of the data set's size is not sufficient.
    if reason := method.explain_size_limit(n_rows=len(stream.y_true), n_columns=stream.X.shape[1], n_classes=n_classes):
        raise NotApplicableError(reason)
    output = _run_learner(dataset, config, method, params, repeat)
    artifacts = replace(stream.artifacts, predictions=downcast_codes(output.codes, n_classes)[None])
    scores, _ = score_predictions(metrics, artifacts, dataset.hierarchy, output.scores)
    errors = output.codes != stream.y_true
    if len(stream.steps_after_loss):
        scores["error_after_loss"] = np.count_nonzero(errors[stream.steps_after_loss]) / len(stream.steps_after_loss)
    for phase, (start, end) in enumerate(pairwise([*stream.phases, len(errors)]), 1):
        if end > start:
            scores[f"error_phase_{phase}"] = np.count_nonzero(errors[start:end]) / (end - start)
    scores["seconds"] = output.seconds
    return StepOutput(scores, artifacts, output.route)


def check_routes(
    dataset: LoadedDataset, config: PrequentialConfig, method: Method, params: Mapping[str, Any], repeat: int
) -> None:
    """Raise ContractError if the two routes disagree on the whole stream of this repeat."""
    compare_routes(method, lambda variant: _run_learner(dataset, config, variant, params, repeat), compare_predictions)


def _run_learner(
    dataset: LoadedDataset, config: PrequentialConfig, method: Method, params: Mapping[str, Any], repeat: int
) -> LearnerOutput:
    stream = _generate_stream(dataset, config, repeat)
    rng = create_rng(config.seed, repeat, RandomStream.METHOD)
    context = LearnerContext(len(dataset.classes), rng, is_sparse(dataset.X) or is_sparse(stream.X))
    seed_global_generators(config.seed, repeat, RandomStream.METHOD)
    blocks = iter_row_blocks(stream.X, stream.labels)
    return include_child_seconds(lambda: stream_rows(method, params, context, blocks))


@lru_cache(maxsize=1)  # Consecutive jobs run different methods on the same stream.
def _generate_stream(dataset: LoadedDataset, config: PrequentialConfig, repeat: int) -> _LabelledStream:
    rng = create_rng(config.seed, repeat, RandomStream.SCENARIO)
    seed_global_generators(config.seed, repeat, RandomStream.SCENARIO)
    requires_dense = is_sparse(dataset.X) and not config.accepts_sparse
    X = expand_matrix(dataset.X, "the scenario", np.nan) if requires_dense else dataset.X.copy()
    generated = import_factory(config.scenario)(X, rng, **config.scenario_params)
    stream = _validate_stream(generated, len(dataset.y))
    y_true = dataset.y[stream.rows]
    labels, n_steps = y_true.copy(), len(y_true)
    if config.unlabelled_fraction:
        shuffled_steps = create_rng(config.seed, repeat, RandomStream.LABELS).permutation(n_steps)
        labels[shuffled_steps[: round(config.unlabelled_fraction * n_steps)]] = WITHHELD
    is_after_loss = np.zeros(n_steps, bool)
    for loss in stream.losses:
        is_after_loss[loss : loss + ROWS_AFTER_LOSS] = True
    artifacts = Artifacts(
        y_true=downcast_codes(y_true, len(dataset.classes)),
        rows=downcast_codes(stream.rows, len(dataset.y)),
        phases=np.array(stream.phases),
        presence=_subsample_presence(stream.X) if repeat == 0 else None,
    )
    return _LabelledStream(stream.X, y_true, labels, list(stream.phases), np.flatnonzero(is_after_loss), artifacts)


def _subsample_presence(X: Any) -> np.ndarray:
    steps, features = subsample_indices(X.shape[0], PRESENCE_STEPS), subsample_indices(X.shape[1], PRESENCE_FEATURES)
    sample = take_columns(X[steps], features)
    return ~np.isnan(expand_rows(sample, 0, len(steps), np.nan) if is_sparse(X) else sample)


def _validate_stream(stream: Any, n_rows: int) -> Stream:
    if not isinstance(stream, Stream):
        raise ContractError(f"the scenario must return a bench_core.Stream, got a {type(stream).__name__}")
    rows = np.asarray(stream.rows)
    X = convert_to_csr(stream.X) if is_sparse(stream.X) else np.ascontiguousarray(stream.X, dtype=np.float64)
    if X.ndim != 2 or 0 in X.shape or rows.shape != X.shape[:1]:
        raise ContractError(
            f"Stream.X must be a non-empty matrix with a row per entry of Stream.rows, got X.shape={X.shape} and "
            f"rows.shape={rows.shape}"
        )
    if rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise ContractError(f"Stream.rows must be integers from 0 to {n_rows - 1}, got rows={rows!s:.60}")
    phases, losses = sorted({0, *map(int, stream.phases)}), sorted(map(int, stream.losses))
    if not all(0 <= step <= len(rows) for step in phases + losses):
        raise ContractError(f"Stream steps must be from 0 to {len(rows)}, got phases={phases} and losses={losses}")
    return Stream(rows, X, phases, losses)
