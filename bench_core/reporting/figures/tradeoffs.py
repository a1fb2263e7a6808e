"""Scores against their cost, across data sets, and along a stream of columns."""

import numpy as np
from matplotlib.figure import Figure

from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.evaluation.metric_catalog import SECONDS, MetricInfo
from bench_core.reporting.figures.style import (
    MethodStyles,
    create_panels,
    format_axis_label,
    set_log_xscale,
    wrap_label,
)
from bench_core.storage.manifest import MethodEntry

MAX_SPOKES = 12


def compute_pareto_front(costs: np.ndarray, gains: np.ndarray) -> list[int]:
    """Return the indices of the non-dominated points, in ascending order of cost."""
    front: list[int] = []
    for index in np.lexsort((-gains, costs)).tolist():
        if not front or gains[index] > gains[front[-1]]:
            front.append(index)
    return front


def plot_tradeoff(scenario: ScenarioResults, cost: MetricInfo, styles: MethodStyles) -> Figure | None:
    metric = scenario.ranking_metric
    costs, scores = scenario.compute_overall_means(cost.name), scenario.compute_overall_means(metric.name)
    indices = [index for index in scenario.leaderboard.order if costs[index] > 0 and not np.isnan(scores[index])]
    if not indices or metric == cost:
        return None
    methods, costs, scores = [scenario.track.methods[index] for index in indices], costs[indices], scores[indices]
    figure, (axes,) = create_panels(1, methods, styles)
    front = compute_pareto_front(costs, scores if metric.higher_is_better else -scores)
    axes.step(costs[front], scores[front], where="post", color="0.65", linewidth=0.7)
    for entry, x, y in zip(methods, costs, scores, strict=True):
        axes.plot(x, y, markersize=5, **styles.get_style(entry))
    set_log_xscale(axes)
    has_mixed_machines = cost == SECONDS and len(scenario.machines) > 1
    axes.set(
        xlabel=f"{cost.title} (on different machines)" if has_mixed_machines else cost.title,
        ylabel=format_axis_label(metric),
    )
    return figure


def plot_radar(scenario: ScenarioResults, methods: list[MethodEntry], styles: MethodStyles) -> Figure | None:
    leaderboard = scenario.leaderboard
    methods = [entry for entry in methods if entry in leaderboard.ranked.methods]
    if not methods or not 3 <= len(leaderboard.datasets) <= MAX_SPOKES:
        return None
    gains = leaderboard.means if leaderboard.higher_is_better else -leaderboard.means
    low, high = np.nanmin(gains, axis=1, keepdims=True), np.nanmax(gains, axis=1, keepdims=True)
    radii = np.where(np.isnan(gains), 0, np.where(high > low, 0.1 + 0.4 * (gains - low) / (high - low), 0.5))
    angles = np.linspace(0, 2 * np.pi, len(radii) + 1)
    figure, (axes,) = create_panels(
        1, methods, styles, height=2.5, projection="polar", theta_offset=np.pi / 2, theta_direction=-1
    )
    for entry in methods:
        method_radii = radii[:, leaderboard.methods.index(entry)]
        axes.plot(angles, [*method_radii, method_radii[0]], markersize=3, **styles.get_style(entry))
    axes.set_xticks(angles[:-1], [wrap_label(name, 0.72) for name in leaderboard.datasets])
    for label, angle in zip(axes.get_xticklabels(), angles, strict=False):
        side = round(float(np.sin(angle)), 2)
        label.set_horizontalalignment("center" if not side else "left" if side > 0 else "right")
    axes.set_yticks([0.1, 0.3, 0.5], [""] * 3)
    axes.set_ylim(0, 0.52)
    axes.tick_params(pad=-2)
    axes.grid(color="0.85", linewidth=0.5)
    axes.spines["polar"].set_visible(False)
    return figure


def plot_anytime_scores(scenario: ScenarioResults, styles: MethodStyles) -> Figure | None:
    metrics = scenario.list_progress_metrics()
    if not metrics:
        return None
    percents = [metric.position or 0 for metric in metrics]
    scores = np.array([scenario.compute_overall_means(metric.name) for metric in metrics])
    indices = [index for index in scenario.leaderboard.order if not np.isnan(scores[:, index]).any()]
    figure, (axes,) = create_panels(1, [scenario.track.methods[index] for index in indices], styles)
    for index in indices:
        axes.plot(percents, scores[:, index], **styles.get_style(scenario.track.methods[index]))
    axes.set(
        xticks=percents, xlabel="Columns arrived (%)", ylabel=format_axis_label(scenario.catalog[metrics[0].base_name])
    )
    return figure
