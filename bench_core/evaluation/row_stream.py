"""Stream blocks of rows to a learner by either route, and validate its predictions."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bench_core.evaluation.row_blocks import RowBlock
from bench_core.evaluation.timer import CpuTimer
from bench_core.plugin_api.declarations import Method, import_factory
from bench_core.plugin_api.errors import ContractError
from bench_core.plugin_api.jit import kernel
from bench_core.plugin_api.protocols import BlockLearner, Learner, LearnerContext

WITHHELD = -1


class LearnerOutput(NamedTuple):
    """A learner's predictions. `scores` has one column per class, or is None if any prediction was a class code."""

    codes: np.ndarray
    scores: np.ndarray | None
    seconds: float
    route: str


def stream_rows(
    method: Method, params: Mapping[str, Any], context: LearnerContext, blocks: Iterable[RowBlock]
) -> LearnerOutput:
    """Build the learner, then test and train it on each row in order."""
    import_factory(method.factory)  # Import time is not measured.
    timer = CpuTimer()
    with timer:
        learner = method.build(context, params)
    use_blocks = method.blocks and hasattr(learner, "run_block")
    run_route = _run_block_route if use_blocks else _run_single_route
    block_codes, block_predictions = [], []
    for block in blocks:
        predictions = run_route(learner, block, timer, context.n_classes)
        block_codes.append(_convert_to_codes(predictions, len(block.labels), context.n_classes))
        block_predictions.append(predictions)
    has_scores = all(predictions.ndim == 2 for predictions in block_predictions)
    return LearnerOutput(
        codes=np.concatenate(block_codes),
        scores=np.concatenate(block_predictions) if has_scores else None,
        seconds=timer.seconds,
        route="block" if use_blocks else "single",
    )


def _run_block_route(learner: BlockLearner, block: RowBlock, timer: CpuTimer, _: int) -> np.ndarray:
    with timer:
        predictions = learner.run_block(*block)
    return _convert_to_array(predictions)


def _run_single_route(learner: Learner, block: RowBlock, timer: CpuTimer, n_classes: int) -> np.ndarray:
    # Copy each row: a view would expose later rows through its `base`.
    rows = [
        (block.features[start:end].copy(), block.values[start:end].copy(), label)
        for (start, end), label in zip(pairwise(block.indptr.tolist()), block.labels.tolist(), strict=True)
    ]
    predict, learn, observe = learner.predict, learner.learn, getattr(learner, "observe", None)
    predictions: list[Any] = []
    with timer:
        for features, values, label in rows:
            # tolist() copies, since the learner may reuse its output buffer.
            predictions.append(np.asarray(predict(features, values)).tolist())
            if label != WITHHELD:
                learn(features, values, label)
            elif observe:
                observe(features, values)
    if len(set(map(type, predictions))) > 1:  # Class codes for some rows and scores for others.
        return np.concatenate(
            [_convert_to_codes(_convert_to_array([prediction]), 1, n_classes) for prediction in predictions]
        )
    return _convert_to_array(predictions)


def _convert_to_array(predictions: Any) -> np.ndarray:
    try:
        array = np.array(predictions)
    except ValueError:
        raise ContractError("the learner's predictions differ in length; return one score per class") from None
    if array.dtype.kind not in "biuf":
        first_value = array.ravel().tolist()[0]
        raise ContractError(f"the learner must return a class code or one score per class, got {first_value!r}")
    return array


@kernel
def _compute_argmax(scores: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the argmax of each row, and whether any score is NaN."""
    codes = np.zeros(len(scores), np.int64)
    has_nan = False
    for i in range(len(scores)):
        max_score, code = -np.inf, 0
        for k in range(scores.shape[1]):
            has_nan |= np.isnan(scores[i, k])
            code = k if scores[i, k] > max_score else code
            max_score = max(max_score, scores[i, k])
        codes[i] = code
    return codes, has_nan


def _convert_to_codes(predictions: np.ndarray, n_rows: int, n_classes: int) -> np.ndarray:
    """Validate scores or class codes, and return one class code per row."""
    if predictions.shape == (n_rows, n_classes):
        codes, has_nan = _compute_argmax(np.ascontiguousarray(predictions, dtype=np.float64))
        if has_nan:
            raise ContractError("the learner returned a NaN score; scores must be numbers")
        return codes
    if predictions.shape != (n_rows,):
        raise ContractError(
            f"the learner's predictions for n_rows={n_rows} have shape {predictions.shape}; "
            f"return a class code or n_classes={n_classes} scores for each row"
        )
    is_valid = (predictions >= 0) & (predictions < n_classes) & (predictions == np.floor(predictions))
    if not is_valid.all():
        raise ContractError(
            f"the learner predicted {predictions[~is_valid][0]}, a label out of range; "
            f"with n_classes={n_classes}, class codes are integers from 0 to {n_classes - 1}"
        )
    return predictions.astype(np.int64)
