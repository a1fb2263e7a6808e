"""The score at each point of a grid: curves for one parameter, heat maps for two."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.reporting.figures.streams import MAX_PANELS
from bench_core.reporting.figures.style import (
    MethodStyles,
    create_panels,
    format_axis_label,
    set_log_xscale,
    set_panel_title,
    wrap_label,
)
from bench_core.storage.manifest import MethodEntry


def compute_grid_means(results: Results, scenario: ScenarioResults) -> pd.DataFrame:
    """Return a row per grid, data set and grid point. `score` is NaN unless every repeat has one."""
    table, keys = results.grid_table, ["method", "dataset", "params"]
    scenario_key = scenario.track.name, scenario.scenario.label, scenario.classifier
    rows = table[(table[["track", "scenario", "classifier"]] == scenario_key).all(axis=1)]
    means = rows.groupby(keys, sort=False).agg(
        point=("point", "first"), score=(scenario.scenario.rank_by, lambda scores: scores.mean(skipna=False))
    )
    return means.reset_index().groupby("dataset", sort=False).filter(lambda rows: rows["score"].notna().any())


def plot_sensitivities(
    results: Results, scenario: ScenarioResults, styles: MethodStyles
) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with the name of its parameter or grid."""
    if not scenario.track.grid_series:
        return
    means = compute_grid_means(results, scenario)
    methods_by_grid = {entry.grid_id: entry for entry in reversed(scenario.track.methods)}
    for parameters, rows in means.groupby(means["point"].map(tuple), sort=False):
        if len(parameters) == 1:
            yield parameters[0], _plot_curves(rows, parameters[0], methods_by_grid, scenario, styles)
        for grid_id, grid_rows in rows.groupby("method", sort=False) if len(parameters) == 2 else ():
            yield str(grid_id), _plot_heat_maps(grid_rows, parameters, scenario, styles)


def _format_value(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _plot_curves(
    means: pd.DataFrame,
    parameter: str,
    methods_by_grid: dict[str, MethodEntry],
    scenario: ScenarioResults,
    styles: MethodStyles,
) -> Figure:
    by_dataset = list(means.groupby("dataset", sort=False))[:MAX_PANELS]
    figure, grid = create_panels(
        len(by_dataset), [methods_by_grid[grid_id] for grid_id in means["method"].unique()], styles
    )
    values = [point[parameter] for point in means["point"]]
    is_numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
    for axes, (dataset, rows) in zip(grid, by_dataset, strict=True):
        for grid_id, grid_rows in rows.groupby("method", sort=False):
            x_values = np.array(
                [
                    point[parameter] if is_numeric else wrap_label(_format_value(point[parameter]), 0.5)
                    for point in grid_rows["point"]
                ]
            )
            order = x_values.argsort() if is_numeric else np.arange(len(x_values))
            axes.plot(
                x_values[order],
                grid_rows["score"].to_numpy()[order],
                markersize=3,
                **styles.get_style(methods_by_grid[grid_id]),
            )
        if is_numeric and min(values) > 0 and max(values) >= 100 * min(values):
            set_log_xscale(axes, 4)
        axes.set_xlabel(parameter, labelpad=1)
        set_panel_title(axes, str(dataset), len(by_dataset))
    figure.supylabel(format_axis_label(scenario.ranking_metric))
    return figure


def _plot_heat_maps(
    means: pd.DataFrame, parameters: tuple[str, str], scenario: ScenarioResults, styles: MethodStyles
) -> Figure:
    by_dataset = list(means.groupby("dataset", sort=False))[:MAX_PANELS]
    figure, grid = create_panels(len(by_dataset), [], styles)
    metric = scenario.ranking_metric
    for axes, (dataset, rows) in zip(grid, by_dataset, strict=True):
        (y_indices, y_labels), (x_indices, x_labels) = (
            pd.factorize(pd.Series([_format_value(point[name]) for point in rows["point"]])) for name in parameters
        )
        scores = np.full((len(y_labels), len(x_labels)), np.nan)
        scores[y_indices, x_indices] = rows["score"]
        image = axes.imshow(
            scores, cmap="cividis" if metric.higher_is_better else "cividis_r", aspect="auto", interpolation="none"
        )
        for axis, texts in ((axes.yaxis, y_labels), (axes.xaxis, x_labels)):
            step = 1 + len(texts) // 10
            axis.set_ticks(range(len(texts))[::step], list(texts)[::step])
        axes.tick_params(axis="x", labelrotation=90 if len(by_dataset) > 2 or len(x_labels) > 5 else 0)
        axes.set(ylabel=parameters[0], xlabel=parameters[1])
        figure.colorbar(image, ax=axes, label=format_axis_label(metric))
        set_panel_title(axes, str(dataset), len(by_dataset))
    return figure
