"""The results of one finished run."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from bench_core.analysis.series_scores import ScoreReader
from bench_core.evaluation.artifacts import Artifacts, decode_artifacts
from bench_core.evaluation.tracks import NO_CLASSIFIER, TRACKS
from bench_core.plugin_api.errors import InputError, build_unknown_name_error
from bench_core.plugin_api.shell import format_command
from bench_core.plugin_api.specs import format_params
from bench_core.storage.manifest import KEY_COLUMNS, METADATA_COLUMNS, CellResultIds, Manifest, Series, TrackEntry
from bench_core.storage.store import Store

_CELL_KEYS = ("track", "dataset", "scenario", "method", "repeat")


class Cell(NamedTuple):
    """The output of one method on one data set, in one scenario and repeat.

    Attributes
    ----------
    track, dataset, scenario, method, repeat
    truth : ndarray
        The true labels: by step of the stream for a learner, and by row of the data set for a selector.
    predictions : ndarray or dict
        The predicted labels, in the same order. For a selector, a dict with an entry per classifier that finished.
    rows : ndarray or None
        For a learner, the data set's row at each step.
    folds : ndarray or None
        For a selector, each row's test fold.
    selections : list of ndarray or None
        For a selector, the columns selected in each fold.
    """

    track: str
    dataset: str
    scenario: str
    method: str
    repeat: int
    truth: np.ndarray
    predictions: Any
    rows: np.ndarray | None = None
    folds: np.ndarray | None = None
    selections: list[np.ndarray] | None = None


class PredictionErrors(NamedTuple):
    """`is_error[repeat, step]`, with the `phases` and `presence` of the first repeat's `Artifacts`."""

    is_error: np.ndarray
    phases: np.ndarray
    presence: np.ndarray | None


class Results:
    """The scores of a run, and each cell's predictions and selections.

    Attributes
    ----------
    scores : DataFrame
        The rows of results.csv.
    job_counts : mapping
        How many "method", "classifier" and "metric" jobs the run computed instead of reusing stored results.
    """

    def __init__(self, store: Store, manifest: Manifest, job_counts: Mapping[str, int] | None = None) -> None:
        self.store = store
        self.manifest = manifest
        self.job_counts = dict(job_counts or {})
        self.tracks = {track.name: track for track in manifest.tracks}
        self.catalogs = {
            track.name: TRACKS[track.name].build_metric_catalog(track.metrics) for track in manifest.tracks
        }

    @classmethod
    def load(cls, directory: str | PathLike[str]) -> Results:
        """Return the latest finished run in an output directory."""
        store = Store(Path(directory), read_only=True)
        return cls(store, store.read_latest_run())

    def exclude_methods(self, names: Collection[str]) -> Results:
        """Return the same run without the methods that have these names or labels."""
        if not names:
            return self
        entries = [entry for track in self.manifest.tracks for entry in track.methods]
        valid_names = {name for entry in entries for name in (entry.label, entry.method)}
        for name in set(names) - valid_names:
            raise build_unknown_name_error("method", name, valid_names, " in this run")
        tracks = []
        for track in self.manifest.tracks:
            if methods := [entry for entry in track.methods if not {entry.label, entry.method} & set(names)]:
                labels, grid_ids = {entry.label for entry in methods}, {entry.grid_id for entry in methods}
                series = [series for series in track.series if series.method in labels]
                grid_series = [series for series in track.grid_series if series.method in grid_ids]
                tracks.append(replace(track, methods=methods, series=series, grid_series=grid_series))
        if not tracks:
            raise InputError("every method is excluded")
        remaining = {entry.method for track in tracks for entry in track.methods}
        failures = [
            failure
            for failure in self.manifest.failures
            if {failure.method, failure.method.partition(":")[0]} & remaining
        ]
        command = self.manifest.command + "".join(f" --exclude {format_command([name])}" for name in names)
        return Results(self.store, replace(self.manifest, tracks=tracks, failures=failures, command=command))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per cell and classifier: KEY_COLUMNS, METADATA_COLUMNS, then a column per metric.

        A metric that does not apply is NaN, as is every metric of a row whose status is not "ok".
        """
        return self._build_table([(track, series) for track in self.manifest.tracks for series in track.series])

    @cached_property
    def grid_table(self) -> pd.DataFrame:
        """`table` for every point of every grid. `method` is the grid id, and `point` a dict."""
        all_series = [(track, series) for track in self.manifest.tracks for series in track.grid_series]
        points = {format_params(series.params): series.params for _, series in all_series}
        table = self._build_table(all_series)
        return table.assign(point=[points[params] for params in table["params"]])

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.melt_table(self.table)

    def melt_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the long form of results.csv: KEY_COLUMNS, `metric`, `value` and METADATA_COLUMNS."""
        metric_names = table.columns.drop(KEY_COLUMNS + METADATA_COLUMNS)
        values = table[metric_names].to_numpy(dtype=float)
        is_listed = ~np.isnan(values)
        for track_name, catalog in self.catalogs.items():  # A failed cell has no values, but keeps its rows.
            is_listed |= np.outer(table["track"] == track_name, metric_names.isin(catalog.universal_names))
        rows, columns = np.nonzero(is_listed)
        long_table = table[KEY_COLUMNS + METADATA_COLUMNS].take(rows).reset_index(drop=True)
        long_table.insert(len(KEY_COLUMNS), "metric", metric_names.take(columns))
        long_table.insert(len(KEY_COLUMNS) + 1, "value", values[is_listed])
        return long_table

    def get_fold_scores(
        self, track: str, dataset: str, scenario: str, method: str, classifier: str, metric: str
    ) -> np.ndarray | None:
        """Return a metric by [repeat, fold], or None if a repeat lacks it."""
        all_ids = [cell[classifier] for cell in self._series_by_key[track, dataset, scenario, method].cells]
        artifacts = [self._read_artifacts(ids.metrics.get(metric, ids.predictions)) for ids in all_ids]
        fold_scores = [repeat.fold_scores[metric] for repeat in artifacts if metric in repeat.fold_scores]
        return np.array(fold_scores) if len(fold_scores) == len(all_ids) else None

    def get_prediction_errors(self, track: str, dataset: str, scenario: str, method: str) -> PredictionErrors | None:
        """Return a learner's errors along the stream, or None unless every repeat finished."""
        cells = self._series_by_key[track, dataset, scenario, method].cells
        artifacts, errors = [self._read_artifacts(cell[NO_CLASSIFIER].method) for cell in cells], []
        for repeat in artifacts:
            if repeat.predictions is None:
                return None
            errors.append(repeat.predictions[-1] != repeat.y_true)
        n_steps, first = min(map(len, errors)), artifacts[0]
        assert first.phases is not None
        return PredictionErrors(np.array([is_error[:n_steps] for is_error in errors]), first.phases, first.presence)

    def cells(self, **filters: Any) -> Iterator[Cell]:
        """Iterate over the finished cells.

        Parameters
        ----------
        **filters
            Required values of `track`, `dataset`, `scenario`, `method` or `repeat`.

        Yields
        ------
        Cell
        """
        for key in filters.keys() - set(_CELL_KEYS):
            raise build_unknown_name_error("key", key, _CELL_KEYS)
        for series_key, series in self._series_by_key.items():
            for repeat, ids_by_classifier in enumerate(series.cells, self.manifest.first_repeat):
                key_fields = dict(zip(_CELL_KEYS, (*series_key, repeat), strict=True))
                if filters.items() <= key_fields.items() and (cell := self._read_cell(key_fields, ids_by_classifier)):
                    yield cell

    @cached_property
    def _series_by_key(self) -> dict[tuple[str, str, str, str], Series]:
        return {
            (track.name, series.dataset, series.scenario, series.method): series
            for track in self.manifest.tracks
            for series in track.series
        }

    def _read_artifacts(self, result_id: str) -> Artifacts:
        encoded = self.store.read_artifacts(result_id)
        return decode_artifacts(encoded) if encoded else Artifacts()

    def _read_cell(self, key_fields: dict[str, Any], ids_by_classifier: Mapping[str, CellResultIds]) -> Cell | None:
        datasets = self.tracks[key_fields["track"]].datasets
        classes = next(info.classes for info in datasets if info.name == key_fields["dataset"])
        labels = np.array(classes, dtype=object if len(set(map(type, classes))) > 1 else None)
        predictions, y_true = {}, None
        for classifier, ids in ids_by_classifier.items():
            if (artifacts := self._read_artifacts(ids.predictions)).predictions is not None:
                predictions[classifier], y_true = labels[artifacts.predictions[-1]], artifacts.y_true
        if y_true is None:
            return None
        method = self._read_artifacts(ids.method)
        return Cell(
            **key_fields,
            truth=labels[y_true],
            predictions=predictions if ids.classifier else predictions[NO_CLASSIFIER],
            rows=None if method.rows is None else method.rows.astype(int),
            folds=None if method.folds is None else method.folds.astype(int),
            selections=[columns.astype(int) for columns in method.selections[-1]] if method.selections else None,
        )

    def _build_table(self, all_series: list[tuple[TrackEntry, Series]]) -> pd.DataFrame:
        reader = ScoreReader(self.store, (series.cells for _, series in all_series))
        descriptions, scores = [], []
        for track, series in all_series:
            series_key, params = (
                (track.name, series.dataset, series.scenario, series.method),
                format_params(series.params),
            )
            basis = next(entry.basis for entry in track.methods if series.method in (entry.label, entry.grid_id))
            n_columns = next(info.n_columns for info in track.datasets if info.name == series.dataset)
            repeats = reader.read_series(series.cells, self.catalogs[track.name], n_columns)
            for repeat, summaries in enumerate(repeats, self.manifest.first_repeat):
                for classifier, (status, reason, route, machine, cell_scores) in summaries.items():
                    descriptions.append(
                        (*series_key, classifier, repeat, status, params, basis, route, machine, reason)
                    )
                    scores.append(cell_scores)
        track_names = dict.fromkeys(track.name for track, _ in all_series)
        universal_names = [name for track_name in track_names for name in self.catalogs[track_name].universal_names]
        values = pd.DataFrame(scores, dtype=float)
        values = values.reindex(columns=list(dict.fromkeys([*universal_names, *values.columns])))
        return pd.concat([pd.DataFrame(descriptions, columns=KEY_COLUMNS + METADATA_COLUMNS), values], axis=1)
