"""The tracks and their evaluators. No other module compares track names. Imports no numerical library."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bench_core.evaluation import metric_catalog as catalog
from bench_core.evaluation.metric_catalog import MetricCatalog, MetricDescription, MetricInfo
from bench_core.plugin_api.declarations import Kind, MetricInput

# The classifier name in the results of a method that makes its own predictions.
NO_CLASSIFIER = "none"


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluator:
    """An evaluation protocol. `module` defines `import_steps`, `check_routes` and `evaluate_method`."""

    module: str
    # Whether classifiers, and not the method, make the predictions.
    uses_classifiers: bool
    # The paired samples of the test within a data set.
    sample_unit: Literal["repeat", "fold"]
    metric_inputs: tuple[MetricInput, ...]
    recorded_metrics: tuple[MetricInfo, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Track:
    """`figures` are drawn for each leaderboard, and `overview_figures` once for the track."""

    name: str
    method_kind: Kind
    evaluator: Evaluator
    requires_hierarchy: bool = False
    default_scenario: str
    default_repeats: int
    default_rank_by: str
    default_classifiers: tuple[str, ...] = ()
    figures: tuple[str, ...]
    overview_figures: tuple[str, ...] = ()

    def accepts_metric(self, metric: MetricDescription) -> bool:
        return metric.input in self.evaluator.metric_inputs or (metric.input == "hierarchy" and self.requires_hierarchy)

    def build_metric_catalog(self, metrics: Iterable[MetricDescription]) -> MetricCatalog:
        return MetricCatalog(metrics, self.evaluator.recorded_metrics)


PREQUENTIAL = Evaluator(
    module="bench_core.evaluation.prequential",
    uses_classifiers=False,
    sample_unit="repeat",
    metric_inputs=("labels", "scores"),
    recorded_metrics=(catalog.ERROR_AFTER_LOSS, catalog.SECONDS),
)
CROSS_VALIDATION = Evaluator(
    module="bench_core.evaluation.cross_validation",
    uses_classifiers=True,
    sample_unit="fold",
    metric_inputs=("labels",),
    recorded_metrics=(
        catalog.N_SELECTED,
        catalog.STABILITY,
        catalog.RECOVERY_PRECISION,
        catalog.RECOVERY_RECALL,
        catalog.SECONDS,
    ),
)
_SELECTION_FIGURES = ("time", "columns-kept", "radar", "anytime")

TRACKS = {
    track.name: track
    for track in (
        Track(
            name="evolving",
            method_kind="learner",
            evaluator=PREQUENTIAL,
            default_scenario="inheritance",
            default_repeats=10,
            default_rank_by="accuracy",
            figures=("time", "cumulative-error", "windowed-error"),
            overview_figures=("features",),
        ),
        Track(
            name="selection",
            method_kind="selector",
            evaluator=CROSS_VALIDATION,
            default_scenario="random-order",
            default_repeats=5,
            default_rank_by="f_score",
            default_classifiers=("rbf-svm", "knn"),
            figures=_SELECTION_FIGURES,
        ),
        Track(
            name="hierarchical",
            method_kind="selector",
            evaluator=CROSS_VALIDATION,
            requires_hierarchy=True,
            default_scenario="random-order",
            default_repeats=2,
            default_rank_by="tie",
            default_classifiers=("knn", "linear-svm"),
            figures=_SELECTION_FIGURES,
        ),
    )
}
