"""The stored description of one finished run. The field names are part of the store's format."""

from typing import Any

from msgspec import Struct

from bench_core.plugin_api.declarations import Citation

# The columns of results.csv that identify a row, and those that follow `metric` and `value`.
KEY_COLUMNS = ["track", "dataset", "scenario", "method", "classifier", "repeat"]
METADATA_COLUMNS = ["status", "params", "basis", "route", "machine", "reason"]


class _Record(Struct, frozen=True, forbid_unknown_fields=True):
    """Unknown fields are refused, so that a field renamed without a migration cannot be lost silently."""


class MethodEntry(_Record, frozen=True, kw_only=True):
    """A leaderboard row. `label` is unique in its track. Entries from one grid share a `grid_id`."""

    label: str
    method: str
    basis: str = ""
    citation: Citation | None = None
    is_oracle: bool = False
    is_tuned: bool = False
    grid_id: str = ""
    is_built_in: bool = True


class DatasetInfo(_Record, frozen=True, kw_only=True):
    """An optional data set whose file is absent has no checksum, and all its cells are skipped."""

    name: str
    checksum: str = ""
    n_rows: int = 0
    n_columns: int = 0
    classes: list[Any] = []
    has_hierarchy: bool = False
    is_sparse: bool = False
    # The rows of a fixed test set, which `n_rows` includes.
    n_test_rows: int = 0
    n_declared_groups: int = 0
    time_column: str = ""
    notes: list[str] = []
    # Notes that concern only cross-validation.
    fold_notes: list[str] = []
    synthetic: bool = False
    citation: Citation | None = None


class ScenarioEntry(_Record, frozen=True, kw_only=True):
    """`label` ends in "(leaks)" if `leaks`. Each scenario is ranked on its own `rank_by`."""

    label: str
    rank_by: str
    natural: bool = False
    leaks: bool = False
    citation: Citation | None = None


class MetricEntry(_Record, frozen=True, kw_only=True):
    """A declared metric, so that a report can be rebuilt without its plugin."""

    name: str
    title: str
    higher_is_better: bool
    input: str


class CellResultIds(_Record, frozen=True, array_like=True):
    """The stored results of one cell under one classifier.

    `classifier` is empty if no classifier ran. `metrics` maps each metric that was computed afterwards to its result,
    which takes precedence over any value of that name in the other two.
    """

    method: str
    classifier: str
    metrics: dict[str, str]

    @property
    def predictions(self) -> str:
        """The id of the result that contains the predictions."""
        return self.classifier or self.method


class Series(_Record, frozen=True, kw_only=True):
    """The repeats of one method on one data set. `cells` is indexed by [repeat][classifier]."""

    dataset: str
    scenario: str
    method: str
    params: dict[str, Any]
    cells: list[dict[str, CellResultIds]]


class TrackEntry(_Record, frozen=True, kw_only=True):
    """The first classifier decides grids. In `grid_series`, `method` is a grid id and `params` a grid point."""

    name: str
    n_folds: int | None
    classifiers: list[str]
    metrics: list[MetricEntry]
    datasets: list[DatasetInfo]
    scenarios: list[ScenarioEntry]
    methods: list[MethodEntry]
    series: list[Series]
    grid_series: list[Series]


class Failure(_Record, frozen=True, kw_only=True):
    """A failed job of a cell, which may have run only for tuning. `command` repeats that cell alone."""

    track: str
    method: str
    dataset: str
    scenario: str
    repeat: int
    status: str
    reason: str
    command: str
    result_id: str


class Manifest(_Record, frozen=True, kw_only=True):
    """`command` repeats the run. `notes` are sentences that accompany its tables."""

    suite: str
    command: str
    seed: int
    versions: dict[str, str]
    tracks: list[TrackEntry]
    notes: list[str]
    failures: list[Failure]
    first_repeat: int
