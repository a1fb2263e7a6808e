"""Arranges a track's scores by scenario and classifier, and builds their leaderboards."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bench_core.analysis.friedman import compute_ranks
from bench_core.analysis.leaderboard import Leaderboard
from bench_core.analysis.results import Results
from bench_core.analysis.split_tests import SplitDesign
from bench_core.evaluation.metric_catalog import MetricCatalog, MetricInfo
from bench_core.evaluation.tracks import TRACKS, Evaluator
from bench_core.storage.manifest import KEY_COLUMNS, METADATA_COLUMNS, ScenarioEntry, TrackEntry
from bench_core.storage.schema import FAILURE_STATUSES, NOT_APPLICABLE

# In ascending order of severity. "undefined" marks a finished series that has no value of the ranking metric.
STATUSES = ("ok", "undefined", NOT_APPLICABLE, "skipped", *FAILURE_STATUSES)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScenarioResults:
    """One scenario of a track, under one classifier. `values` is indexed by [data set, method, repeat, metric]."""

    track: TrackEntry
    catalog: MetricCatalog
    scenario: ScenarioEntry
    classifier: str
    datasets: list[str]
    metric_names: list[str]
    values: np.ndarray
    statuses: np.ndarray
    routes: list[str]
    machines: list[str]

    @property
    def evaluator(self) -> Evaluator:
        return TRACKS[self.track.name].evaluator

    @property
    def ranking_metric(self) -> MetricInfo:
        return self.catalog[self.scenario.rank_by]

    @cached_property
    def leaderboard(self) -> Leaderboard:
        """The leaderboard of the ranking metric, which has every method of the track."""
        return self.build_leaderboard(self.scenario.rank_by)

    @cached_property
    def split_designs(self) -> dict[str, SplitDesign]:
        infos = (info for info in self.track.datasets if info.name in self.datasets)
        return {info.name: SplitDesign.from_dataset(self.track, info) for info in infos}

    @property
    def is_in_overview(self) -> bool:
        return self.classifier == self.track.classifiers[0] and not self.scenario.leaks

    def get_values(self, metric_name: str) -> np.ndarray:
        """Return a metric by [data set, method, repeat]."""
        if metric_name not in self.metric_names:
            return np.full(self.values.shape[:3], np.nan)
        return self.values[..., self.metric_names.index(metric_name)]

    def build_leaderboard(self, metric_name: str) -> Leaderboard:
        """A NaN in any repeat makes the mean NaN: no mean is taken over the remaining repeats."""
        metric, values, statuses = self.catalog[metric_name], self.get_values(metric_name), self.statuses
        means, deviations = values.mean(axis=2), np.full(values.shape[:2], np.nan)
        if values.shape[2] > 1 and not metric.is_pooled:
            deviations = values.std(axis=2, ddof=1)
        has_score = ~np.isnan(means).all(axis=1)
        if metric_name == self.scenario.rank_by:
            is_listed = np.ones(len(self.track.methods), bool)
            statuses = np.where((statuses == "ok") & np.isnan(means), "undefined", statuses)
        else:  # A method that finished but never has the metric, such as AUROC without class scores, is omitted.
            is_listed = ~np.isnan(means).all(axis=0) | (statuses[has_score] != "ok").all(axis=0)
        return Leaderboard(
            methods=[entry for entry, is_kept in zip(self.track.methods, is_listed, strict=True) if is_kept],
            datasets=[name for name, is_kept in zip(self.datasets, has_score, strict=True) if is_kept],
            means=means[has_score][:, is_listed],
            deviations=deviations[has_score][:, is_listed],
            statuses=statuses[has_score][:, is_listed],
            higher_is_better=metric.higher_is_better,
            omitted_datasets=[name for name, is_kept in zip(self.datasets, has_score, strict=True) if not is_kept],
        )

    def compute_overall_means(self, metric_name: str) -> np.ndarray:
        """Return a metric's mean over the data sets, for every method of the track."""
        leaderboard = self.build_leaderboard(metric_name)
        means = dict(zip((entry.label for entry in leaderboard.methods), leaderboard.overall_means, strict=True))
        return np.array([means.get(entry.label, np.nan) for entry in self.track.methods])

    def list_progress_metrics(self) -> list[MetricInfo]:
        """Return the errors by phase, or the anytime values of the ranking metric, in stream order."""
        base_names = ("", self.ranking_metric.base_name or self.ranking_metric.name)
        metrics = map(self.catalog.__getitem__, self.metric_names)
        points = [metric for metric in metrics if metric.position and metric.base_name in base_names]
        return sorted(points, key=lambda metric: metric.position or 0)


def split_scenarios(results: Results, track: TrackEntry) -> list[ScenarioResults]:
    """Return the results of each scenario and classifier."""
    table = results.table[results.table["track"] == track.name]
    scenarios = {entry.label: entry for entry in track.scenarios}
    return [
        _pivot_rows(rows, track, results.catalogs[track.name], scenarios[label], classifier)
        for (label, classifier), rows in table.groupby(["scenario", "classifier"], sort=False)
    ]


def _pivot_rows(
    rows: pd.DataFrame, track: TrackEntry, catalog: MetricCatalog, scenario: ScenarioEntry, classifier: str
) -> ScenarioResults:
    axes = {
        "dataset": rows["dataset"].unique().tolist(),
        "method": [entry.label for entry in track.methods],
        "repeat": sorted(rows["repeat"].unique()),
    }
    shape = tuple(map(len, axes.values()))
    rows = rows.set_index(list(axes), drop=False).reindex(pd.MultiIndex.from_product(axes.values()))
    metric_names = rows.columns.drop(KEY_COLUMNS + METADATA_COLUMNS)
    values = rows[metric_names].to_numpy(dtype=float)
    is_present = ~np.isnan(values).all(axis=0)
    severities = rows["status"].map(STATUSES.index).to_numpy().reshape(shape).max(axis=2)
    routes_by_method = np.asarray(rows["route"]).reshape(shape).transpose(1, 0, 2)
    return ScenarioResults(
        track=track,
        catalog=catalog,
        scenario=scenario,
        classifier=classifier,
        datasets=axes["dataset"],
        metric_names=metric_names[is_present].tolist(),
        values=values[:, is_present].reshape(*shape, is_present.sum()),
        statuses=np.array(STATUSES)[severities],
        routes=[" and ".join(sorted(set(routes.ravel()) - {""})) for routes in routes_by_method],
        machines=sorted(rows["machine"][rows["status"] == "ok"].unique()),
    )


def aggregate_scenarios(scenarios: Sequence[ScenarioResults]) -> Leaderboard | None:
    """Rank the methods that apply in every scenario. A data set counts once, by its mean rank over the scenarios."""
    included = [scenario.leaderboard for scenario in scenarios if scenario.is_in_overview]
    if len(included) < 2:
        return None
    track = scenarios[0].track
    is_ranked = np.all([leaderboard.is_applicable.all(axis=0) for leaderboard in included], axis=0)
    ranks_by_dataset: dict[str, list[np.ndarray]] = {}
    for leaderboard in included if is_ranked.any() else ():
        ranks = np.full(leaderboard.means.shape, np.nan)
        ranks[:, is_ranked] = compute_ranks(leaderboard.means[:, is_ranked], leaderboard.higher_is_better)
        for dataset, dataset_ranks in zip(leaderboard.datasets, ranks, strict=True):
            ranks_by_dataset.setdefault(dataset, []).append(dataset_ranks)
    if not ranks_by_dataset:
        return None
    means = np.array([np.mean(ranks, axis=0) for ranks in ranks_by_dataset.values()])
    omitted_datasets = [info.name for info in track.datasets if info.name not in ranks_by_dataset]
    return Leaderboard.from_means(track.methods, list(ranks_by_dataset), means, False, omitted_datasets)
