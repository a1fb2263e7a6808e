"""The tables of a run, independent of the output format."""

from dataclasses import dataclass, replace

import numpy as np

from bench_core.analysis.leaderboard import Leaderboard
from bench_core.analysis.pairwise import ACROSS_DATASETS_TEST_NAME, ALPHA, compare_with_focus
from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.evaluation.metric_catalog import RECOVERY_RECALL, SECONDS, MetricInfo
from bench_core.evaluation.tracks import NO_CLASSIFIER
from bench_core.plugin_api.specs import format_params
from bench_core.reporting.columns import (
    LOSS_SYMBOL,
    MISSING_TEXT,
    NOT_APPLICABLE_TEXT,
    WIN_SYMBOL,
    Column,
    TableCell,
    add_comparisons,
    build_cells,
    build_comparison_notes,
    build_coverage_columns,
    build_dataset_column,
    build_mean_column,
    build_mean_rank_column,
    build_rank_columns,
)
from bench_core.reporting.summaries import (
    build_leaderboard_notes,
    build_scenario_notes,
    compare_partial_methods,
    format_count,
    format_method_label,
    format_p_value,
    format_paired_tests,
    format_symbol_legend,
    summarize_test,
)
from bench_core.storage.manifest import TrackEntry
from bench_core.storage.schema import NOT_APPLICABLE


@dataclass(frozen=True, kw_only=True)
class Table:
    """The first column has the method labels. `bases` has each row's basis, whose symbols `legend` explains."""

    title: str
    headers: list[str]
    rows: list[list[TableCell]]
    bases: list[str]
    summary: str
    notes: list[str]
    legend: str


def build_leaderboard_table(scenario: ScenarioResults) -> Table:
    """Show the mean rank, then each metric's mean over the data sets."""
    leaderboard, ranking_metric = scenario.leaderboard, scenario.ranking_metric
    metrics = [
        metric
        for metric in dict.fromkeys([ranking_metric, *scenario.catalog.metrics.values()])
        if metric.is_universal or metric.name in scenario.metric_names or metric in (ranking_metric, SECONDS)
    ]
    columns = build_rank_columns(leaderboard) + build_coverage_columns(leaderboard.is_applicable)
    columns += [build_mean_column(scenario, metric) for metric in metrics]
    columns.append(Column("Route", [TableCell(route or MISSING_TEXT) for route in scenario.routes]))
    notes = build_scenario_notes(leaderboard, scenario, shows_time=True) + compare_partial_methods(leaderboard)
    if RECOVERY_RECALL in metrics:
        planted_datasets = scenario.build_leaderboard(RECOVERY_RECALL.name).datasets
        if planted_datasets != leaderboard.datasets:
            notes.append(f"Recovery is measured on {', '.join(planted_datasets)}.")
    schemes = {design.format_scheme() for design in scenario.split_designs.values()}
    repeats = format_count(scenario.values.shape[2], "repeat") + (schemes.pop() if len(schemes) == 1 else "")
    title = f"{_format_scenario(scenario)}: {repeats}, ranked on {ranking_metric.title}"
    return _assemble_table(title, leaderboard, columns, notes)


def build_overview_table(overview: Leaderboard, track: TrackEntry, scenarios: list[ScenarioResults]) -> Table:
    is_applicable = np.concatenate(
        [scenario.leaderboard.is_applicable for scenario in scenarios if scenario.is_in_overview]
    )
    columns = build_rank_columns(overview) + build_coverage_columns(is_applicable)
    columns += [
        Column(scenario.scenario.label, build_mean_rank_column(scenario.leaderboard).cells)
        for scenario in scenarios
        if scenario.is_in_overview and scenario.leaderboard.test
    ]
    notes = [
        "Each data set counts once, by its mean rank over the scenarios. The other columns are mean ranks too.",
        *build_leaderboard_notes(overview, track),
    ]
    statuses = {status for scenario in scenarios for status in scenario.leaderboard.statuses.flat}
    if NOT_APPLICABLE in statuses:
        notes.append(
            "Coverage counts each data set once per scenario. A scenario's column ranks the methods that apply to it."
        )
    if statuses - {"ok", NOT_APPLICABLE}:
        cause = "has no score" if "undefined" in statuses else "failed or was skipped"
        notes.append(f"A method ranks last where it {cause}; each scenario's table says where.")
    return _assemble_table(f"{track.name}: all scenarios", overview, columns, notes)


def build_statistics_table(title: str, leaderboard: Leaderboard, notes: list[str]) -> Table:
    """Show the mean ranks with the statistics of Friedman's test."""
    test = leaderboard.test
    assert test
    statistics = [
        f"Friedman chi2 = {test.chi2:.3f} ({format_p_value(test.chi2_p_value)}), Iman-Davenport F = {test.f:.3f}; "
        f"corrected for ties, {test.chi2_tie_corrected:.3f} and {test.f_tie_corrected:.3f}.",
        f"Critical difference (Nemenyi, {test.alpha}): CD = {test.cd:.3f}.",
    ]
    score = MetricInfo(name="", title="Mean score", higher_is_better=leaderboard.higher_is_better)
    columns = [*build_rank_columns(leaderboard), Column(score.title, build_cells(leaderboard.overall_means, score))]
    return _assemble_table(title, leaderboard, columns, (statistics if test.n > 1 else []) + notes)


def build_metric_table(results: Results, scenario: ScenarioResults, metric_name: str, focus: str | None) -> Table:
    """Show one metric's mean and deviation over the repeats, with a column per data set."""
    metric, leaderboard = scenario.catalog[metric_name], scenario.build_leaderboard(metric_name)
    if not leaderboard.datasets or metric.is_optional:
        omitted = [name for name in leaderboard.omitted_datasets if name in scenario.leaderboard.omitted_datasets]
        leaderboard = replace(leaderboard, omitted_datasets=omitted)
    dataset_columns = [build_dataset_column(leaderboard, row, metric) for row in range(len(leaderboard.datasets))]
    columns = [
        *dataset_columns,
        Column("Mean", build_cells(leaderboard.overall_means, metric)),
        build_mean_rank_column(leaderboard),
        *build_coverage_columns(leaderboard.is_applicable),
    ]
    notes = build_scenario_notes(leaderboard, scenario, shows_time=metric == SECONDS)
    if comparisons := compare_with_focus(results, scenario, metric_name, focus) if focus else []:
        columns += add_comparisons(dataset_columns, comparisons, len(leaderboard.methods))
        notes.append(
            f"{WIN_SYMBOL} {focus} is significantly better, {LOSS_SYMBOL} significantly worse, at {ALPHA}. Within a "
            f"data set, and for its wins, ties and losses, the test is {format_paired_tests(scenario)}. Holm p "
            f"is from {ACROSS_DATASETS_TEST_NAME}."
        )
        notes += build_comparison_notes(comparisons)
    direction = "higher" if metric.higher_is_better else "lower"
    deviation = "" if np.isnan(leaderboard.deviations).all() else ", mean ± standard deviation over repeats"
    title = f"{metric.title} ({direction} is better{deviation}): {_format_scenario(scenario)}"
    return _assemble_table(title, leaderboard, columns, notes)


def build_progress_table(scenario: ScenarioResults) -> Table | None:
    """Show the errors by phase, or the anytime scores."""
    metrics = scenario.list_progress_metrics()
    if len(metrics) < 2:
        return None
    title = f"{_format_scenario(scenario)}: along the stream, mean over data sets"
    columns = [build_mean_column(scenario, metric) for metric in metrics]
    columns += build_coverage_columns(scenario.leaderboard.is_applicable)
    notes = build_scenario_notes(scenario.leaderboard, scenario, shows_time=False)
    return replace(_assemble_table(title, scenario.leaderboard, columns, notes), summary="")


def build_parameter_table(scenario: ScenarioResults) -> Table | None:
    """Show the parameters that were chosen for each tuned method and oracle on each data set."""
    leaderboard = scenario.leaderboard
    is_chosen = [entry.is_tuned or entry.is_oracle for entry in leaderboard.methods]
    if not (any(is_chosen) and leaderboard.datasets):
        return None
    params = {
        (series.dataset, series.method): format_params(series.params) or "default"
        for series in scenario.track.series
        if series.scenario == scenario.scenario.label
    }
    columns = [
        Column(
            dataset,
            [
                TableCell(params[dataset, entry.label] if applies else NOT_APPLICABLE_TEXT)
                for entry, applies in zip(leaderboard.methods, row, strict=True)
            ],
        )
        for dataset, row in zip(leaderboard.datasets, leaderboard.is_applicable, strict=True)
    ]
    table = _assemble_table(
        f"{scenario.track.name}, {scenario.scenario.label}: the parameters chosen", leaderboard, columns, []
    )
    rows = [row for row, index in enumerate(leaderboard.order) if is_chosen[index]]
    return replace(table, rows=[table.rows[row] for row in rows], bases=[table.bases[row] for row in rows], summary="")


def _assemble_table(title: str, leaderboard: Leaderboard, columns: list[Column], notes: list[str]) -> Table:
    methods = leaderboard.methods
    return Table(
        title=title,
        headers=["Method", *(column.header for column in columns)],
        rows=[
            [TableCell(format_method_label(methods[index])), *(column.cells[index] for column in columns)]
            for index in leaderboard.order
        ],
        bases=[methods[index].basis for index in leaderboard.order],
        summary=summarize_test(leaderboard),
        notes=notes,
        legend=format_symbol_legend(methods),
    )


def _format_scenario(scenario: ScenarioResults) -> str:
    parts = [scenario.track.name, scenario.scenario.label, scenario.classifier]
    return ", ".join(part for part in parts if part != NO_CLASSIFIER)
