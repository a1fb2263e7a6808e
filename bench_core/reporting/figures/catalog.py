"""The figures that a track can name, and their captions."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from matplotlib.figure import Figure

from bench_core.analysis.leaderboard import Leaderboard
from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.evaluation.metric_catalog import N_SELECTED, SECONDS
from bench_core.evaluation.tracks import TRACKS
from bench_core.reporting.figures import ranking, sensitivity, streams, tradeoffs
from bench_core.reporting.figures.style import MethodStyles, RenderedFigure, render_figure
from bench_core.storage.manifest import MethodEntry

# Up to MAX_CURVES methods are all plotted. Of more, SUBSET_CURVES are.
MAX_CURVES, SUBSET_CURVES = 8, 6


class _FigureInputs(NamedTuple):
    results: Results
    scenario: ScenarioResults
    plotted_methods: list[MethodEntry]
    styles: MethodStyles


class _FigureType(NamedTuple):
    """`plot` returns None if the figure does not apply. `caption` may use {metric} and {subset}."""

    plot: Callable[[_FigureInputs], Figure | None]
    caption: str


_PARETO_NOTE = "The grey line is the Pareto front. A method that lacks a score on some data set is left out."
_PHASE_NOTE = "mean over shuffles. Every second phase is shaded.{subset}"
_SCENARIO_FIGURES = {
    "time": _FigureType(
        lambda inputs: tradeoffs.plot_tradeoff(inputs.scenario, SECONDS, inputs.styles),
        "{metric} against CPU time. " + _PARETO_NOTE,
    ),
    "columns-kept": _FigureType(
        lambda inputs: tradeoffs.plot_tradeoff(inputs.scenario, N_SELECTED, inputs.styles),
        "{metric} against columns kept. " + _PARETO_NOTE,
    ),
    "radar": _FigureType(
        lambda inputs: tradeoffs.plot_radar(inputs.scenario, inputs.plotted_methods, inputs.styles),
        "{metric} on each data set, from the worst method (inner ring) to the best (outer ring).{subset}",
    ),
    "anytime": _FigureType(
        lambda inputs: tradeoffs.plot_anytime_scores(inputs.scenario, inputs.styles),
        "{metric} of the selection so far, mean over data sets.",
    ),
    "cumulative-error": _FigureType(
        lambda inputs: streams.plot_error_curves(*inputs, is_windowed=False), "Error so far, " + _PHASE_NOTE
    ),
    "windowed-error": _FigureType(
        lambda inputs: streams.plot_error_curves(*inputs, is_windowed=True),
        "Error in the latest twentieth of the stream (at least 20 rows), " + _PHASE_NOTE,
    ),
}
_OVERVIEW_FIGURES = {
    "features": (
        streams.plot_feature_presence,
        "The features present (dark) and absent (white) in each scenario's first stream.",
    )
}


def render_rank_figures(leaderboard: Leaderboard, styles: MethodStyles) -> Iterator[RenderedFigure]:
    leaderboard = leaderboard.ranked
    if leaderboard.test and leaderboard.test.n > 1 and len(leaderboard.methods) > 1:
        yield render_figure(
            ranking.plot_critical_difference(leaderboard, styles),
            "critical-difference",
            "Mean ranks, best at the left. A bar joins methods that the test cannot tell apart.",
        )
        yield render_figure(
            ranking.plot_rank_intervals(leaderboard, styles),
            "rank-intervals",
            "Mean ranks, with half the critical difference to each side. Overlapping intervals show no difference.",
        )


def render_scenario_figures(
    results: Results, scenario: ScenarioResults, styles: MethodStyles, focus: str | None
) -> Iterator[RenderedFigure]:
    leaderboard, metric_title = scenario.leaderboard, scenario.ranking_metric.title
    if not leaderboard.datasets:
        return
    yield from render_rank_figures(leaderboard, styles)
    inputs = _FigureInputs(results, scenario, select_plotted_methods(leaderboard, focus), styles)
    n_plotted, n_methods = len(inputs.plotted_methods), len(leaderboard.methods)
    subset = f" {n_plotted} of the {n_methods} methods are drawn." if n_plotted < n_methods else ""
    for name in TRACKS[scenario.track.name].figures:
        plot, caption = _SCENARIO_FIGURES[name]
        if figure := plot(inputs):
            yield render_figure(figure, name, caption.format(metric=metric_title, subset=subset))
    for name, grid_figure in sensitivity.plot_sensitivities(results, scenario, styles):
        yield render_figure(grid_figure, f"sensitivity-{name}", f"{metric_title} at each point of the grid: {name}.")


def render_overview_figures(
    results: Results, scenarios: list[ScenarioResults], styles: MethodStyles
) -> Iterator[RenderedFigure]:
    for name in TRACKS[scenarios[0].track.name].overview_figures:
        plot, caption = _OVERVIEW_FIGURES[name]
        if figure := plot(results, scenarios, styles):
            yield render_figure(figure, name, caption)


def select_plotted_methods(leaderboard: Leaderboard, focus: str | None) -> list[MethodEntry]:
    """Prefer the focus method, then third-party methods, then the best of each paper, then the next best."""
    ranked = [leaderboard.methods[index] for index in leaderboard.order if leaderboard.is_applicable[:, index].any()]
    if len(ranked) <= MAX_CURVES:
        return ranked
    best_by_paper = {entry.citation or entry.method: entry for entry in reversed(ranked)}.values()
    preferred = sorted(ranked, key=lambda entry: (entry.label != focus, entry.is_built_in, entry not in best_by_paper))
    return [entry for entry in ranked if entry in preferred[:SUBSET_CURVES]]
