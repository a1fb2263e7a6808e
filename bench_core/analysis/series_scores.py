"""Combines the stored results of a series' jobs into one set of scores per repeat and classifier."""

from collections.abc import Iterable, Mapping, Sequence

from bench_core.evaluation.artifacts import decode_artifacts
from bench_core.evaluation.metric_catalog import STABILITY, MetricCatalog
from bench_core.evaluation.selection_metrics import stability
from bench_core.storage.manifest import CellResultIds
from bench_core.storage.store import ResultSummary, Store

type SeriesCells = Sequence[Mapping[str, CellResultIds]]


class ScoreReader:
    """Reads the results of all given series in one query."""

    def __init__(self, store: Store, all_series: Iterable[SeriesCells]) -> None:
        self._store = store
        self._summaries = store.read_summaries(
            {
                result_id
                for cells in all_series
                for cell in cells
                for ids in cell.values()
                for result_id in (ids.method, ids.predictions, *ids.metrics.values())
            }
        )

    def read_series(self, cells: SeriesCells, catalog: MetricCatalog, n_columns: int) -> list[dict[str, ResultSummary]]:
        """Return a summary by [repeat][classifier]. One whose status is not "ok" has no scores."""
        pooled_scores = self._compute_stability(cells, n_columns) if STABILITY.name in catalog.metrics else {}
        return [
            {name: self._merge_results(ids, catalog, pooled_scores) for name, ids in cell.items()} for cell in cells
        ]

    def _merge_results(self, ids: CellResultIds, catalog: MetricCatalog, pooled: dict[str, float]) -> ResultSummary:
        method, predictions = self._summaries[ids.method], self._summaries[ids.predictions]
        if predictions.status != "ok":
            return method._replace(status=predictions.status, reason=predictions.reason, scores={})
        # A stored result may have metrics that this run lacks, or that it defines differently.
        scores = {
            name: value
            for name, value in (method.scores | predictions.scores).items()
            if (metric := catalog.find_metric(name)) and (metric.base_name or name) not in ids.metrics
        }
        metric_results = [self._summaries[result_id] for result_id in ids.metrics.values()]
        for result in metric_results:
            scores |= result.scores
        reason = "; ".join(result.reason for result in metric_results if result.reason)
        return ResultSummary("ok", reason, method.route, method.machine, scores | pooled)

    def _compute_stability(self, cells: SeriesCells, n_columns: int) -> dict[str, float]:
        method_ids = [next(iter(cell.values())).method for cell in cells]
        if any(self._summaries[result_id].status != "ok" for result_id in method_ids):
            return {}
        artifacts = [decode_artifacts(self._store.read_artifacts(result_id)) for result_id in method_ids]
        return {STABILITY.name: stability([fold for repeat in artifacts for fold in repeat.selections[-1]], n_columns)}
