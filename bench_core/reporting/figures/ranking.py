"""Mean ranks: the critical difference diagram, and an interval per method."""

import math
import textwrap

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bench_core.analysis.leaderboard import Leaderboard
from bench_core.reporting.figures.style import COLUMN_WIDTH, LINE_HEIGHT, MethodStyles, measure_text_width, wrap_label
from bench_core.reporting.summaries import format_method_label, format_symbol_legend

BAR_SPACING = 0.055  # Inches, as is every length here.


def _format_footer(leaderboard: Leaderboard) -> str:
    return textwrap.fill(format_symbol_legend(leaderboard.methods), 68)


def plot_critical_difference(leaderboard: Leaderboard, styles: MethodStyles) -> Figure:
    """Demšar's diagram: a bar joins methods without a significant difference."""
    test, order, n_methods = leaderboard.test, leaderboard.order, len(leaderboard.methods)
    assert test
    sides = order[: math.ceil(n_methods / 2)], order[math.ceil(n_methods / 2) :][::-1]
    labels = [[wrap_label(format_method_label(leaderboard.methods[index]), 0.95) for index in side] for side in sides]
    margins = [max(map(measure_text_width, side)) + 0.2 for side in labels]
    left, right = margins[0], COLUMN_WIDTH - margins[1]
    max_rank = max(n_methods, math.ceil(1 + test.cd))

    def rank_to_x(rank: float) -> float:
        return left + (rank - 1) / (max_rank - 1) * (right - left)

    # Bars that do not overlap share a level.
    levels: list[float] = []
    bars = []
    for group in test.cliques:
        start, end = rank_to_x(test.mean_ranks[group[0]]), rank_to_x(test.mean_ranks[group[-1]])
        level = next((level_index for level_index, edge in enumerate(levels) if edge + 0.1 < start), len(levels))
        levels[level : level + 1] = [end]
        bars.append((start, end, 0.09 + level * BAR_SPACING))
    first_row = 0.12 + len(levels) * BAR_SPACING
    heights = [[(label.count("\n") + 1) * LINE_HEIGHT + 0.025 for label in side] for side in labels]
    bottom, footer = first_row + max(map(sum, heights)), _format_footer(leaderboard)
    top, end = -0.5, bottom + 0.06 + LINE_HEIGHT * len(footer.splitlines())
    figure = Figure(figsize=(COLUMN_WIDTH, end - top))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, COLUMN_WIDTH), ylim=(end, top))
    axes.set_axis_off()
    axes.plot([left, right], [0, 0], "k", linewidth=0.7)
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 1000) if rank_to_x(1 + step) - left > 0.17)
    for rank in range(1, max_rank + 1):
        is_labelled = rank % step == 0 or (rank == 1 and step > 2)
        axes.plot([rank_to_x(rank)] * 2, [0, -0.05 if is_labelled else -0.025], "k", linewidth=0.5)
        if is_labelled:
            axes.text(rank_to_x(rank), -0.07, str(rank), ha="center", va="bottom")
    axes.plot([left, rank_to_x(1 + test.cd)], [-0.28] * 2, "k|-", linewidth=0.7)
    axes.text(left, -0.33, f"CD = {test.cd:.2f}", va="bottom")
    for side, texts, rows, edge, sign in zip(sides, labels, heights, (left, right), (-1, 1), strict=True):
        for index, text, y in zip(side, texts, first_row + np.cumsum(rows) - np.array(rows) / 2, strict=True):
            x, style = rank_to_x(test.mean_ranks[index]), styles.get_style(leaderboard.methods[index], solid=True)
            axes.plot([x, x, edge + sign * 0.08], [0, y, y], markevery=[2], linewidth=0.6, **style)
            axes.text(edge + sign * 0.15, y, text, ha="right" if sign < 0 else "left", va="center")
    for start, stop, y in bars:
        axes.plot([start - 0.02, stop + 0.02], [y] * 2, "k", linewidth=1.8, solid_capstyle="butt")
    axes.text(COLUMN_WIDTH / 2, bottom + 0.04, footer, ha="center", va="top", fontsize=6)
    return figure


def plot_rank_intervals(leaderboard: Leaderboard, styles: MethodStyles) -> Figure:
    """Each interval extends half the critical difference to each side, so overlap means no significant difference."""
    test = leaderboard.test
    assert test
    labels = [wrap_label(format_method_label(leaderboard.methods[index]), 1.5) for index in leaderboard.order]
    heights = np.array([(label.count("\n") + 1) * LINE_HEIGHT + 0.03 for label in labels])
    y_positions, footer = heights.cumsum() - heights / 2, _format_footer(leaderboard)
    figure = Figure(
        figsize=(COLUMN_WIDTH, heights.sum() + 0.65 + LINE_HEIGHT * len(footer.splitlines())), layout="constrained"
    )
    axes = figure.add_subplot(ylim=(heights.sum() + 0.03, -0.03), xlabel="Mean rank (lower is better)")
    axes.axvline(test.mean_ranks.min() + test.cd / 2, color="0.6", linestyle=":", linewidth=0.7)
    for index, y in zip(leaderboard.order, y_positions, strict=True):
        interval = test.mean_ranks[index] + np.array([-0.5, 0, 0.5]) * test.cd
        axes.plot(interval, [y] * 3, markevery=[1], **styles.get_style(leaderboard.methods[index], solid=True))
    axes.set_yticks(y_positions, labels)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if footer:
        figure.supxlabel(footer, fontsize=6)
    return figure
