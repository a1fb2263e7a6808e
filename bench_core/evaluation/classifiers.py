"""Predicts each test fold from its selected columns: impute, scale, classify, score."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from bench_core.data.dataset import LoadedDataset
from bench_core.data.sparse import convert_to_csr, expand_matrix, is_sparse, take_columns
from bench_core.evaluation.artifacts import Artifacts, StepOutput, downcast_codes
from bench_core.evaluation.config import ClassificationConfig, get_seeding_repeat
from bench_core.evaluation.sampling import RandomStream, create_rng, seed_global_generators
from bench_core.evaluation.scoring import score_predictions
from bench_core.evaluation.splitters import get_fold_rows, split_test_rows
from bench_core.plugin_api.declarations import Classifier, Metric, import_factory
from bench_core.plugin_api.errors import ContractError

# A sparse selection with at most this many cells is expanded, and then scores exactly as the same dense data.
MAX_EXPANDED_CELLS = 5_000_000
# The size of a chunk of sparse distances. With scikit-learn's default, 20,000 rows take a gigabyte more.
WORKING_MEMORY_MB = 64


def evaluate_classifier(
    dataset: LoadedDataset,
    config: ClassificationConfig,
    classifier: Classifier,
    params: Mapping[str, Any],
    repeat: int,
    metrics: Sequence[Metric],
    selector_artifacts: Artifacts,
) -> StepOutput:
    """Predict every row at every checkpoint of `selector_artifacts`, and score the pooled predictions."""
    folds, selections, n_classes = selector_artifacts.folds, selector_artifacts.selections, len(dataset.classes)
    assert folds is not None
    repeat = get_seeding_repeat(repeat, dataset.is_test is not None)
    create_model = partial(import_factory(classifier.factory), **params)
    impute, scale = import_factory(config.imputer), import_factory(config.scaler)
    predictions = np.empty((len(selections), len(folds)), np.int64)
    for fold, selections_by_checkpoint in enumerate(zip(*selections, strict=True)):
        train_rows, test_rows = get_fold_rows(dataset, folds, fold, config.seed, repeat)
        seed = int(create_rng(config.seed, repeat, RandomStream.CLASSIFIER, fold).integers(2**31))
        for checkpoint, columns in enumerate(selections_by_checkpoint):
            X = _take_selection(dataset.X, columns, classifier.name, create_model)
            X_train, X_test = scale(*impute(X[train_rows], X[test_rows]))
            seed_global_generators(config.seed, repeat, RandomStream.CLASSIFIER, fold)
            y_pred = _fit_predict(create_model, X_train, dataset.y[train_rows], X_test, seed)
            predictions[checkpoint, folds == fold] = _validate_predictions(y_pred, len(test_rows), n_classes)
    artifacts = Artifacts(
        y_true=downcast_codes(dataset.y if dataset.is_test is None else dataset.y[dataset.is_test], n_classes),
        predictions=downcast_codes(predictions, n_classes),
        folds=folds if dataset.is_test is None else split_test_rows(dataset, config.seed).astype(np.uint8),
        anytime_percents=selector_artifacts.anytime_percents,
    )
    scores, fold_scores = score_predictions(metrics, artifacts, dataset.hierarchy)
    return StepOutput(scores, replace(artifacts, fold_scores=fold_scores))


def _take_selection(X: Any, columns: np.ndarray, classifier_name: str, create_model: Callable[[], Any]) -> Any:
    """Return the selected columns, which stay sparse only if they are large and the classifier accepts that."""
    X = take_columns(X, columns)
    if not is_sparse(X):
        return X
    if X.shape[0] * X.shape[1] > MAX_EXPANDED_CELLS:
        get_tags = getattr(create_model(), "__sklearn_tags__", None)
        if get_tags and get_tags().input_tags.sparse:
            return convert_to_csr(X)
    return expand_matrix(X, f"the classifier {classifier_name}")


def _fit_predict(create_model: Callable[[], Any], X_train: Any, y_train: np.ndarray, X_test: Any, seed: int) -> Any:
    """With no column or a single class, predict the training majority."""
    if not X_train.shape[1] or (y_train == y_train[0]).all():
        return np.full(X_test.shape[0], np.bincount(y_train).argmax())
    model = create_model()
    # Nested parameters, such as those of a Pipeline's steps, are named "step__parameter".
    for name, value in model.get_params().items():
        parameter = name.rpartition("__")[2]
        if parameter == "random_state" and value is None:
            model.set_params(**{name: seed})
        elif parameter == "n_neighbors" and value:
            model.set_params(**{name: min(value, len(y_train))})
    model.fit(X_train, y_train)
    from sklearn import config_context

    with config_context(working_memory=WORKING_MEMORY_MB):
        return model.predict(X_test)


def _validate_predictions(y_pred: Any, n_rows: int, n_classes: int) -> np.ndarray:
    codes = np.asarray(y_pred).ravel()
    if len(codes) != n_rows or not np.isin(codes, np.arange(n_classes)).all():
        raise ContractError(f"predict() must return {n_rows} class codes from 0 to {n_classes - 1}, got {codes!s:.60}")
    return codes
