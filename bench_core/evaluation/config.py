"""The evaluation settings that all methods share on one data set. Imports no numerical library."""

from dataclasses import dataclass
from typing import Any

from bench_core.plugin_api.declarations import Factory

# The values of the suite key `splitter`. Each is `split(dataset, n_folds, rng)`, which returns each row's test fold.
SPLITTERS = {"stratified": "bench_core.evaluation.splitters:split_stratified"}


@dataclass(frozen=True, eq=False, kw_only=True)
class PrequentialConfig:
    seed: int
    scenario: Factory
    scenario_params: dict[str, Any]
    accepts_sparse: bool = False
    unlabelled_fraction: float = 0.0

    def count_method_rows(self, n_rows: int, n_test_rows: int) -> int:
        return n_rows


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassificationConfig:
    """The steps between a selection and its predictions. Both are `step(X_train, X_test) -> (X_train, X_test)`."""

    seed: int
    imputer: Factory = "bench_core.evaluation.preprocessing:impute_median"
    scaler: Factory = "bench_core.evaluation.preprocessing:scale_min_max"


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidationConfig:
    """The steps up to a selection. With `leak`, columns are selected once, on all rows, before cross-validation."""

    seed: int
    n_folds: int
    splitter: Factory = SPLITTERS["stratified"]
    imputer: Factory = ClassificationConfig.imputer
    shuffle_columns: bool = True
    use_hierarchy: bool = False
    anytime: bool = False
    groups: int | list[int] | None = None
    group_size: int | None = None
    leak: bool = False

    def count_method_rows(self, n_rows: int, n_test_rows: int) -> int:
        """Return the size of the largest training fold, if the folds are even."""
        return n_rows if self.leak else n_rows - (n_test_rows or n_rows // self.n_folds)


def count_folds(n_folds: int, n_declared_groups: int) -> int:
    """With fewer declared groups than folds, each group is a fold."""
    return min(n_folds, n_declared_groups or n_folds)


def get_seeding_repeat(repeat: int, has_test_set: bool) -> int:
    """Return the repeat that seeds all but the column order, which alone varies if the test set is fixed."""
    return 0 if has_test_set else repeat


EvaluationConfig = PrequentialConfig | CrossValidationConfig
# The config fields that name code. Their fingerprints are part of each cache key.
STEP_FIELDS = ("scenario", "splitter", "imputer", "scaler")
