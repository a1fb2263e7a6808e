"""Figures of ranks streams: the error along the stream, and the features present."""

import numpy as np
from matplotlib.figure import Figure

from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.reporting.figures.style import MethodStyles, create_panels, set_panel_title
from bench_core.storage.manifest import MethodEntry

N_POINTS = 80
MAX_PANELS = 16


def get_window_size(n_steps: int) -> int:
    return max(20, n_steps // 20)


def compute_error_curve(is_error: np.ndarray, is_windowed: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return ranks counts, and the error rate up to each: cumulative, or over the latest window."""
    cumulative_errors = np.concatenate([[0], is_error.mean(axis=0).cumsum()])
    n_steps = is_error.shape[1]
    ends = np.unique(np.linspace(0, n_steps, N_POINTS + 1).round().astype(int).clip(1))[1 if n_steps > 1 else 0 :]
    starts = (ends - get_window_size(n_steps)).clip(0) * is_windowed
    return ends, (cumulative_errors[ends] - cumulative_errors[starts]) / (ends - starts)


def plot_error_curves(
    results: Results, scenario: ScenarioResults, methods: list[MethodEntry], styles: MethodStyles, *, is_windowed: bool
) -> Figure:
    datasets = scenario.leaderboard.datasets[:MAX_PANELS]
    figure, grid = create_panels(len(datasets), methods, styles)
    for axes, dataset in zip(grid, datasets, strict=True):
        is_shaded = False
        for index, entry in enumerate(methods):
            if errors := results.get_prediction_errors(
                scenario.track.name, dataset, scenario.scenario.label, entry.label
            ):
                marker_spacing = (2 + index * 20 // len(methods), 20) if errors.is_error.shape[1] > 30 else None
                axes.plot(
                    *compute_error_curve(errors.is_error, is_windowed),
                    markevery=marker_spacing,
                    markersize=3,
                    **styles.get_style(entry),
                )
                edges = [*errors.phases, errors.is_error.shape[1]]
                for start, end in zip(edges[1::2], edges[2::2], strict=False) if not is_shaded else ():
                    axes.axvspan(start, end, color="0.9", linewidth=0, zorder=0)
                axes.set_xlim(0, edges[-1])
                is_shaded = True
        set_panel_title(axes, dataset, len(datasets))
        axes.locator_params(nbins=4)
        axes.set_xlabel("Rows seen", labelpad=1)
    figure.supylabel("Windowed error" if is_windowed else "Cumulative error")
    return figure


def plot_feature_presence(results: Results, scenarios: list[ScenarioResults], styles: MethodStyles) -> Figure | None:
    masks = []
    for scenario in scenarios[:MAX_PANELS]:
        leaderboard = scenario.leaderboard
        for dataset, means in zip(leaderboard.datasets[:1], leaderboard.means, strict=False):
            scored_method = leaderboard.methods[np.isnan(means).argmin()]
            errors = results.get_prediction_errors(
                scenario.track.name, dataset, scenario.scenario.label, scored_method.label
            )
            if errors and errors.presence is not None:
                masks.append((f"{scenario.scenario.label} ({dataset})", errors.presence, errors.is_error.shape[1]))
    if not masks:
        return None
    figure, grid = create_panels(len(masks), [], styles, height=1.8)
    for axes, (name, present, n_steps) in zip(grid, masks, strict=True):
        extent = 0, n_steps, present.shape[1], 0
        axes.imshow(present.T, cmap="Greys", vmin=0, vmax=1.4, aspect="auto", interpolation="none", extent=extent)
        axes.set(yticks=[], xlabel="Row", ylabel="Feature")
        axes.spines[:].set_visible(True)
        axes.locator_params(axis="x", nbins=4)
        set_panel_title(axes, name, len(masks))
    return figure
