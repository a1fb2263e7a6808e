"""Describes a finished run: the stored results behind each leaderboard row, its failures and its notes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bench_core.analysis.tuning import GridSelector
from bench_core.planning.cells import CellSpec, SeriesPlan
from bench_core.planning.dataset_notes import list_placement_notes
from bench_core.planning.fingerprints import get_runtime_versions
from bench_core.planning.plan import Plan, TrackPlan
from bench_core.planning.planner import list_plan_notes
from bench_core.planning.request import FILE_OPTIONS, RunRequest
from bench_core.plugin_api.shell import format_command
from bench_core.storage.manifest import (
    CellResultIds,
    DatasetInfo,
    Failure,
    Manifest,
    MethodEntry,
    MetricEntry,
    Series,
    TrackEntry,
)
from bench_core.storage.store import RETRY_DIRECTORY_NAME, ResultHeader, Store


class ManifestBuilder:
    def __init__(
        self, store: Store, infos: Mapping[str, DatasetInfo], result_ids: Mapping[CellSpec, dict[str, CellResultIds]]
    ) -> None:
        self._store, self._infos, self._result_ids = store, infos, result_ids
        self._grid_selector = GridSelector(store, result_ids)

    def build_manifest(
        self,
        plan: Plan,
        all_series: Sequence[SeriesPlan],
        failures: Sequence[tuple[CellSpec, ResultHeader]],
        source_digest: str,
    ) -> Manifest:
        request = plan.request
        tuning_notes = dict.fromkeys(
            f"{series.method.label} uses its default parameters on {series.dataset}: "
            "the suite has no other data set on which to choose from its grid."
            for series in all_series
            if series.method.choose and not series.tuning_cells and not series.default_cells[0].preset_result
        )
        return Manifest(
            suite=str(request.suite),
            command=request.format_command(),
            seed=request.seed,
            versions={"featbench": version("featbench"), **get_runtime_versions(), "code": source_digest},
            tracks=[
                self._describe_track(track, [series for series in all_series if series.track is track])
                for track in plan.tracks
            ],
            notes=[*list_plan_notes(plan), *list_placement_notes(plan), *tuning_notes],
            failures=sorted((self._describe_failure(request, *failure) for failure in failures), key=str),
            first_repeat=request.only_repeat or 0,
        )

    def _describe_track(self, track: TrackPlan, all_series: Sequence[SeriesPlan]) -> TrackEntry:
        # Rows that come from one grid share its points.
        grid_series = {
            (series.dataset, series.scenario, series.method.grid_id, index): self._build_series(
                series, series.method.grid_id, series.method.grid_points[index], cells
            )
            for series in all_series
            for index, cells in enumerate(series.grid_cells)
        }
        tuned_labels = {series.method.label for series in all_series if series.tuning_cells}
        return TrackEntry(
            name=track.track.name,
            n_folds=track.n_folds,
            classifiers=track.classifier_names,
            metrics=[
                MetricEntry(
                    name=metric.name, title=metric.title, higher_is_better=metric.higher_is_better, input=metric.input
                )
                for metric in track.metrics
            ],
            datasets=[self._infos[name] for name in dict.fromkeys(series.dataset for series in all_series)],
            scenarios=[scenario.entry for scenario in track.scenarios],
            methods=[
                MethodEntry(
                    label=config.label,
                    method=config.method.name,
                    basis=config.method.basis,
                    citation=config.method.citation,
                    is_oracle=config.choose == "oracle",
                    is_tuned=config.choose == "others" and config.label in tuned_labels,
                    grid_id=config.grid_id,
                    is_built_in=config.is_built_in,
                )
                for config in track.methods
            ],
            series=list(map(self._build_leaderboard_series, all_series)),
            grid_series=list(grid_series.values()),
        )

    def _build_leaderboard_series(self, series: SeriesPlan) -> Series:
        method = series.method
        if not series.tuning_cells:
            return self._build_series(series, method.label, method.params, series.default_cells)
        index = self._grid_selector.select_point(series)
        params = method.params | method.grid_points[index]
        return self._build_series(series, method.label, params, series.grid_cells[index])

    def _build_series(self, series: SeriesPlan, name: str, params: dict[str, Any], cells: list[CellSpec]) -> Series:
        return Series(
            dataset=series.dataset,
            scenario=series.scenario.entry.label,
            method=name,
            params=params,
            cells=[self._result_ids[cell] for cell in cells],
        )

    def _describe_failure(self, request: RunRequest, cell: CellSpec, header: ResultHeader) -> Failure:
        out_option = format_command(["--out", str(self._store.directory / RETRY_DIRECTORY_NAME)])
        return Failure(
            track=cell.group.track.track.name,
            method=cell.method.spec,
            dataset=cell.group.dataset.name,
            scenario=cell.group.scenario.entry.label,
            repeat=cell.repeat,
            status=header.status,
            reason=header.reason,
            command=f"{_restrict_request(request, cell).format_command()} {out_option}",
            result_id=header.id,
        )


def _restrict_request(request: RunRequest, cell: CellSpec) -> RunRequest:
    """Return the request that runs only this cell."""
    group, dataset = cell.group, cell.group.dataset.name
    if files := [file for file in request.data if dataset in (Path(file).stem, Path(file).name, str(file))]:
        request = replace(request, datasets=[], data=files[:1])
    else:
        request = replace(request, datasets=[dataset], data=[], **FILE_OPTIONS)
    return replace(
        request,
        tracks=[group.track.track.name],
        scenarios=[group.scenario.entry.label],
        methods=[cell.method.spec],
        classifiers=request.classifiers if group.track.classifiers else [],
        exclude=[],
        rank_by=None,
        repeats=None,
        only_repeat=cell.repeat,
    )
