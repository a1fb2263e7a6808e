from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from bench_core.analysis.leaderboard import Leaderboard
from bench_core.reporting.figures import ranking
from bench_core.reporting.figures.streams import compute_error_curve
from bench_core.reporting.figures.style import MethodStyles, apply_figure_style
from bench_core.reporting.figures.tradeoffs import compute_pareto_front
from bench_core.storage.manifest import MethodEntry


@pytest.mark.parametrize("plot", [ranking.plot_critical_difference, ranking.plot_rank_intervals])
def test_labels_fit_without_overlap(plot):
    names = [f"{'a-rather-long-name-' * (index % 4)}{'在线特征选择' * (index % 3)}{index}" for index in range(25)]
    means = np.random.default_rng(0).random((8, 25)) + np.arange(25) / 20
    methods = [MethodEntry(label=name, method=name, basis="reconstruction") for name in names]
    with apply_figure_style(names):
        figure = plot(Leaderboard.from_means(methods, list("abcdefgh"), means, True), MethodStyles(names))
        FigureCanvasAgg(figure).draw()
        (axes,) = figure.axes
        boxes = [text.get_window_extent() for text in (axes.texts or axes.get_yticklabels())]
    assert len(boxes) >= 25
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_pareto_front_omits_dominated_points():
    assert compute_pareto_front(np.array([3, 1, 2, 2, 4]), np.array([0.9, 0.5, 0.4, 0.7, 0.9])) == [1, 3, 0]


@pytest.mark.parametrize(("is_windowed", "expected"), [(False, [1, 100 / 110, 0.25]), (True, [1, 0.5, 0])])
def test_error_curve_matches_worked_example(is_windowed, expected):
    curve = dict(zip(*compute_error_curve(np.arange(400)[None] < 100, is_windowed), strict=True))
    assert [curve[100], curve[110], curve[400]] == pytest.approx(expected)
