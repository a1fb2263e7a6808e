"""Selects the grid point that represents a method on a data set."""

from collections.abc import Mapping

import numpy as np

from bench_core.analysis.friedman import compute_ranks
from bench_core.analysis.series_scores import ScoreReader
from bench_core.planning.cells import CellSpec, SeriesPlan
from bench_core.storage.manifest import CellResultIds
from bench_core.storage.store import Store


class GridSelector:
    def __init__(self, store: Store, result_ids: Mapping[CellSpec, dict[str, CellResultIds]]) -> None:
        self._store, self._result_ids = store, result_ids
        self._means: dict[CellSpec, float] = {}

    def select_point(self, series: SeriesPlan) -> int:
        """Return the index of the point with the best mean rank. Ties go to the best mean score, then the first."""
        scores = np.array([[self._get_mean_score(cells) for cells in points] for points in series.tuning_cells])
        gains = scores if series.track.catalog[series.scenario.entry.rank_by].higher_is_better else -scores
        return int(np.lexsort((-np.nansum(gains, axis=0).round(12), compute_ranks(gains).sum(axis=0)))[0])

    def _get_mean_score(self, cells: list[CellSpec]) -> float:
        """The mean over repeats under the track's first classifier, or NaN if a repeat has no score."""
        if cells[0] not in self._means:
            group, ids = cells[0].group, [self._result_ids[cell] for cell in cells]
            repeats = ScoreReader(self._store, [ids]).read_series(ids, group.track.catalog, group.dataset.n_columns)
            classifier, metric = group.track.classifier_names[0], group.scenario.entry.rank_by
            scores = np.array([summaries[classifier].scores.get(metric) for summaries in repeats], dtype=float)
            self._means[cells[0]] = float(scores.mean())
        return self._means[cells[0]]
