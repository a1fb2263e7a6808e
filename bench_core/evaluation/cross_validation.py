"""Cross-validated selection: split, impute, select. `classifiers` continues the pipeline: scale, classify, score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bench_core.data.dataset import LoadedDataset
from bench_core.data.limits import MAX_CELLS
from bench_core.data.sparse import is_sparse, take_columns
from bench_core.evaluation.artifacts import Artifacts, StepOutput, downcast_codes
from bench_core.evaluation.column_blocks import iter_matrix_blocks
from bench_core.evaluation.column_stream import SelectorOutput, stream_columns
from bench_core.evaluation.config import CrossValidationConfig, get_seeding_repeat
from bench_core.evaluation.metric_catalog import ANYTIME_PERCENTS
from bench_core.evaluation.route_check import compare_routes, compare_selections, create_selector_context
from bench_core.evaluation.sampling import RandomStream, create_rng, seed_global_generators
from bench_core.evaluation.selection_metrics import compute_recovery
from bench_core.evaluation.splitters import get_fold_rows, order_columns
from bench_core.evaluation.timer import include_child_seconds
from bench_core.plugin_api.declarations import Method, Metric, import_factory
from bench_core.plugin_api.errors import NotApplicableError, Skip

MIN_ROWS = 4


def import_steps(config: CrossValidationConfig) -> None:
    import_factory(config.splitter)
    import_factory(config.imputer)


class _ColumnStream:
    """The folds, the column order and the checkpoints of one repeat."""

    def __init__(
        self, dataset: LoadedDataset, config: CrossValidationConfig, repeat: int, max_columns: int | None = None
    ) -> None:
        self._dataset, self._config = dataset, config
        self._repeat = get_seeding_repeat(repeat, dataset.is_test is not None)
        self.folds = _split_rows(dataset, config, repeat)
        order, group_ends = _order_arrivals(dataset, config, repeat)
        self.order = order[:max_columns]
        n_columns = len(self.order)
        self._group_ends = [min(end, n_columns) for end in group_ends]
        self.anytime_percents = list(ANYTIME_PERCENTS) if config.anytime else []
        self.checkpoints = [-(-percent * n_columns // 100) for percent in self.anytime_percents] or [n_columns]
        self.interim_checkpoints = sorted(set(self.checkpoints) - {n_columns})
        self._X = take_columns(dataset.X, self.order)

    def run_selector(self, method: Method, params: Mapping[str, Any], fold: int) -> SelectorOutput:
        dataset, config, repeat = self._dataset, self._config, self._repeat
        rows = slice(None) if config.leak else get_fold_rows(dataset, self.folds, fold, config.seed, repeat)[0]
        X_train, _ = import_factory(config.imputer)(self._X[rows], self._X[:0])
        # Groups make folds uneven, so the planner's test of the data set's size is not sufficient.
        n_rows, n_columns = X_train.shape
        if reason := method.explain_size_limit(n_rows=n_rows, n_columns=n_columns, n_classes=len(dataset.classes)):
            raise NotApplicableError(reason)
        rng = create_rng(config.seed, repeat, RandomStream.METHOD, fold)
        hierarchy = dataset.hierarchy if config.use_hierarchy else None
        context = create_selector_context(dataset.y[rows], len(dataset.classes), hierarchy, rng)
        seed_global_generators(config.seed, repeat, RandomStream.METHOD, fold)
        blocks = iter_matrix_blocks(X_train, self._group_ends, self.interim_checkpoints)
        return include_child_seconds(lambda: stream_columns(method, params, context, blocks))


def evaluate_method(
    dataset: LoadedDataset,
    config: CrossValidationConfig,
    method: Method,
    params: Mapping[str, Any],
    repeat: int,
    metrics: Sequence[Metric] = (),
) -> StepOutput:
    """Select columns in each training fold. `metrics` is unused, since a selector makes no predictions."""
    stream, n_columns = _ColumnStream(dataset, config, repeat), dataset.X.shape[1]
    n_folds = stream.folds.max() + 1
    if config.leak:
        outputs = [stream.run_selector(method, params, 0)] * n_folds
    else:
        outputs = [stream.run_selector(method, params, fold) for fold in range(n_folds)]
    features_by_fold = [
        dict(zip([*stream.interim_checkpoints, n_columns], [*output.interim, output.selected], strict=True))
        for output in outputs
    ]
    # Sorted by the data set's column index, so that equal selections give equal predictions and one cache key.
    selections = [
        [downcast_codes(np.sort(stream.order[features[checkpoint]]), n_columns) for features in features_by_fold]
        for checkpoint in stream.checkpoints
    ]
    artifacts = Artifacts(
        rows=None if dataset.is_test is None else downcast_codes(np.flatnonzero(dataset.is_test), len(dataset.y)),
        folds=downcast_codes(stream.folds, n_folds),
        selections=selections,
        anytime_percents=stream.anytime_percents,
    )
    return StepOutput(_summarize_selections(dataset, selections[-1], outputs), artifacts, outputs[-1].route)


def check_routes(
    dataset: LoadedDataset, config: CrossValidationConfig, method: Method, params: Mapping[str, Any], repeat: int
) -> None:
    """Raise ContractError if the two routes disagree on this repeat's first training fold.

    The one-at-a-time route is dense, so of sparse data only the columns that fit in MAX_CELLS are compared.
    """
    stream = _ColumnStream(dataset, config, repeat, MAX_CELLS // len(dataset.y) if is_sparse(dataset.X) else None)
    compare_routes(method, lambda variant: stream.run_selector(variant, params, 0), compare_selections)


def _split_rows(dataset: LoadedDataset, config: CrossValidationConfig, repeat: int) -> np.ndarray:
    """Return the fold of each row that is tested. A fixed test set is a single fold."""
    if dataset.is_test is not None:
        return np.zeros(np.count_nonzero(dataset.is_test), np.int64)
    n_rows, min_rows = len(dataset.y), max(config.n_folds, MIN_ROWS)
    if n_rows < min_rows:
        raise Skip(f"folds={config.n_folds} requires at least {min_rows} rows, got n_rows={n_rows}")
    return import_factory(config.splitter)(dataset, config.n_folds, create_rng(config.seed, repeat, RandomStream.FOLDS))


def _order_arrivals(dataset: LoadedDataset, config: CrossValidationConfig, repeat: int) -> tuple[np.ndarray, list[int]]:
    n_columns, groups = dataset.X.shape[1], config.groups
    if size := config.group_size:
        groups = [min(size, n_columns - start) for start in range(0, n_columns, size)]
    if isinstance(groups, list) and sum(groups) != n_columns:
        raise Skip(f"the sizes in groups sum to {sum(groups)}, but n_columns={n_columns}")
    rng = create_rng(config.seed, repeat, RandomStream.COLUMNS) if config.shuffle_columns else None
    return order_columns(n_columns, dataset.feature_groups, groups, rng)


def _summarize_selections(
    dataset: LoadedDataset, selections: list[np.ndarray], outputs: list[SelectorOutput]
) -> dict[str, float]:
    """Return the means over the folds."""
    fold_scores = [
        {"n_selected": len(columns), "seconds": output.seconds}
        | ({} if dataset.planted is None else compute_recovery(columns, dataset.planted))
        for columns, output in zip(selections, outputs, strict=True)
    ]
    return {name: float(np.mean([scores[name] for scores in fold_scores])) for name in fold_scores[0]}
