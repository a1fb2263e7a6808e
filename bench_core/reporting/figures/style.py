"""Shared by all figures: sizes, method styles, label wrapping and rendering."""

import io
import logging
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from bench_core.evaluation.metric_catalog import MetricInfo
from bench_core.reporting.summaries import BASIS_SYMBOLS, format_method_label, format_symbol_legend
from bench_core.storage.manifest import MethodEntry

COLUMN_WIDTH, PAGE_WIDTH = 3.5, 7.2  # Inches.
FONT_SIZE = 7
LINE_HEIGHT = 1.3 * FONT_SIZE / 72
# Okabe and Ito's colours without yellow. The lengths are coprime, so 25 methods also differ in greyscale.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p", "h", "d")
DASHES = ("-", "--", "-.", ":")
CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "SimHei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)


class RenderedFigure(NamedTuple):
    name: str
    caption: str
    svg: bytes
    pdf: bytes


class MethodStyles:
    """A method's colour, marker and dashes, the same in every figure of a report."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._indices = {label: index for index, label in enumerate(dict.fromkeys(labels))}

    def get_style(self, entry: MethodEntry, solid: bool = False) -> dict[str, Any]:
        index = self._indices[entry.label]
        colour, is_hollow = COLOURS[index % len(COLOURS)], index // len(MARKERS) % 2
        return {
            "color": colour,
            "marker": MARKERS[index % len(MARKERS)],
            "markerfacecolor": "white" if is_hollow else colour,
            "linestyle": "-" if solid else DASHES[index % len(DASHES)],
        }


@contextmanager
def apply_figure_style(texts: Iterable[str]) -> Iterator[None]:
    """Set matplotlib's parameters. A CJK font is added if `texts` require one."""
    has_cjk = any(ord(char) >= 0x2E80 for text in texts for char in text)
    installed_fonts = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *([name for name in CJK_FONTS if name in installed_fonts][:1] * has_cjk), "sans-serif"]
    settings: Any = {
        "font.family": fonts,
        "font.size": FONT_SIZE,
        "axes.titlesize": FONT_SIZE,
        "figure.labelsize": FONT_SIZE,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.formatter.useoffset": False,
        "lines.linewidth": 0.9,
        "lines.markersize": 4,
        "lines.markeredgewidth": 0.7,
        "legend.frameon": False,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "featbench",
        # Journals require TrueType, but the common Chinese fonts can be embedded only as outlines.
        "pdf.fonttype": 3 if has_cjk else 42,
    }
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with matplotlib.rc_context(), warnings.catch_warnings(action="ignore"):
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(settings)
        yield


@cache
def _measure_char_width(char: str) -> float:
    if ord(char) >= 0x2E80:
        return 1.15 * FONT_SIZE / 72  # With no font for it, matplotlib draws a box this wide.
    font = FontProperties(family=["DejaVu Sans"], size=FONT_SIZE)
    width_with_char, width_without_char = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{char}|", "||")
    )
    return (width_with_char - width_without_char) / 72


def measure_text_width(text: str) -> float:
    return max(sum(map(_measure_char_width, line)) for line in text.split("\n"))


def wrap_label(text: str, max_width: float) -> str:
    """Break `text` into lines of at most `max_width` max_width, after a separator if possible."""
    lines = [""]
    for char in "".join(char if char.isprintable() else " " for char in text):
        if char not in BASIS_SYMBOLS.values() and measure_text_width(lines[-1] + char) > max_width:
            line = lines.pop()
            break_index = max(line.rfind(separator) + 1 for separator in " :,-_") or len(line)
            lines += [line[:break_index].rstrip(), line[break_index:]]
        lines[-1] += char
    return "\n".join(lines)


def create_panels(
    n_panels: int, methods: Sequence[MethodEntry], styles: MethodStyles, height: float = 2.3, **options: Any
) -> tuple[Figure, list[Axes]]:
    """Create a column-wide figure for one panel, or a page-wide grid, with a legend of `methods` underneath."""
    n_panel_columns = n_panels if n_panels < 4 else 4 if n_panels % 4 == 0 or n_panels > 9 or n_panels == 7 else 3
    n_panel_rows, width = math.ceil(n_panels / n_panel_columns), COLUMN_WIDTH if n_panels == 1 else PAGE_WIDTH
    labels = [wrap_label(format_method_label(entry), width - 0.7) for entry in methods]
    n_legend_columns = max(
        1, min(len(labels), int((width - 0.1) / (max(map(measure_text_width, labels), default=0) + 0.48)))
    )
    heights = sorted((label.count("\n") + 1 for label in labels), reverse=True)
    n_lines = sum(heights[: math.ceil(len(labels) / n_legend_columns)])
    legend_title = textwrap.fill(format_symbol_legend(methods), int(width * 17))
    legend_height = (n_lines + legend_title.count("\n") + 2) * LINE_HEIGHT * 1.15 if methods else 0
    figure = Figure(
        figsize=(width, (height if n_panels == 1 else 1.55 * n_panel_rows + 0.3) + legend_height), layout="constrained"
    )
    grid = figure.add_gridspec(n_panel_rows, n_panel_columns)
    axes = [figure.add_subplot(grid[index], **options) for index in range(n_panels)]
    if methods:
        handles = [Line2D([], [], **styles.get_style(entry)) for entry in methods]
        spacing = {"columnspacing": 1.2, "labelspacing": 0.3, "handlelength": 2.6, "handletextpad": 0.5}
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=n_legend_columns,
            title=legend_title or None,
            title_fontsize=6,
            **spacing,
        )
    return figure, axes


def format_axis_label(metric: MetricInfo) -> str:
    return metric.title if metric.higher_is_better else f"{metric.title} (lower is better)"


def set_panel_title(axes: Axes, text: str, n_panels: int) -> None:
    axes.set_title(wrap_label(text, 2.8 if n_panels < 3 else 1.35), pad=3)


def set_log_xscale(axes: Axes, max_ticks: int = 6) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    is_short = high / low < 100
    axes.xaxis.set_major_locator(
        LogLocator(subs=(1, 2, 5) if is_short else (1,), numticks=9 if is_short else max_ticks)
    )
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def render_figure(figure: Figure, name: str, caption: str) -> RenderedFigure:
    svg, pdf = io.BytesIO(), io.BytesIO()
    if engine := figure.get_layout_engine():  # Compute the layout once for both formats.
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return RenderedFigure(name, caption, svg.getvalue(), pdf.getvalue())
