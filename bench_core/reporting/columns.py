"""The columns of tables: means, ranks, coverage and pairwise tests."""

import math
from typing import NamedTuple

import numpy as np

from bench_core.analysis.friedman import count_required_datasets
from bench_core.analysis.leaderboard import Leaderboard
from bench_core.analysis.pairwise import ALPHA, Outcome, PairwiseComparison, count_required_shared_datasets
from bench_core.analysis.scenario_results import ScenarioResults
from bench_core.evaluation.metric_catalog import MetricInfo
from bench_core.storage.schema import NOT_APPLICABLE

MISSING_TEXT, NOT_APPLICABLE_TEXT = "-", "n/a"
AGAINST_FIRST_HEADER = "Against first"
WIN_SYMBOL, LOSS_SYMBOL = "•", "◦"
_MEAN_RANK = MetricInfo(name="", title="Mean rank", higher_is_better=False, decimals=2)


class TableCell(NamedTuple):
    """A numeric cell has a `value`, of which `text` is the rounded form. `symbol` marks a significant test."""

    text: str
    value: float = math.nan
    deviation: str = ""
    is_best: bool = False
    symbol: str = ""

    @property
    def plain_text(self) -> str:
        return self.text + (f" ± {self.deviation}" if self.deviation else "") + self.symbol


class Column(NamedTuple):
    """`cells` is indexed by the leaderboard's method index."""

    header: str
    cells: list[TableCell]


def _format_header(metric: MetricInfo) -> str:
    return f"{metric.title} {'↑' if metric.higher_is_better else '↓'}"


def _format_value(value: float, metric: MetricInfo) -> str:
    if metric.decimals is not None:
        return f"{value:.{metric.decimals}f}"
    return np.format_float_positional(value, 2, fractional=False, trim="-") if value < 10 else f"{value:.0f}"


def build_cells(values: np.ndarray, metric: MetricInfo) -> list[TableCell]:
    gains = values if metric.higher_is_better else -values
    best_gain = np.nanmax(gains, initial=-np.inf)
    return [
        TableCell(MISSING_TEXT)
        if math.isnan(value)
        else TableCell(_format_value(value, metric), value, is_best=math.isclose(gain, best_gain, rel_tol=1e-12))
        for value, gain in zip(values.tolist(), gains.tolist(), strict=True)
    ]


def build_mean_column(scenario: ScenarioResults, metric: MetricInfo) -> Column:
    return Column(_format_header(metric), build_cells(scenario.compute_overall_means(metric.name), metric))


def build_mean_rank_column(leaderboard: Leaderboard) -> Column:
    cells = build_cells(leaderboard.mean_ranks, _MEAN_RANK)
    for index in set(range(len(cells))) - set(leaderboard.ranked_indices):
        cells[index] = TableCell(NOT_APPLICABLE_TEXT)
    return Column(_format_header(_MEAN_RANK), cells)


def build_rank_columns(leaderboard: Leaderboard) -> list[Column]:
    columns, indices = [build_mean_rank_column(leaderboard)], leaderboard.ranked_indices
    if (test := leaderboard.test) and test.n > 1 and len(indices) > 1:
        first, texts = leaderboard.ranked.order[0], [NOT_APPLICABLE_TEXT] * len(leaderboard.methods)
        undecided = "not separated" if test.n >= count_required_datasets(len(indices)) else "not testable"
        for ranked_index, index in enumerate(indices):
            texts[index] = "behind" if test.are_different(first, ranked_index) else undecided
        texts[indices[first]] = "first"
        columns.append(Column(AGAINST_FIRST_HEADER, list(map(TableCell, texts))))
    return columns


def build_coverage_columns(is_applicable: np.ndarray) -> list[Column]:
    """The column is omitted if every method applies everywhere."""
    cells = [TableCell(f"{count} of {len(is_applicable)}") for count in is_applicable.sum(axis=0)]
    return [] if is_applicable.all() else [Column("Coverage", cells)]


def build_dataset_column(leaderboard: Leaderboard, row: int, metric: MetricInfo) -> Column:
    cells = build_cells(leaderboard.means[row], metric)
    for index, (status, deviation) in enumerate(
        zip(leaderboard.statuses[row], leaderboard.deviations[row], strict=True)
    ):
        if status != "ok":
            cells[index] = TableCell(NOT_APPLICABLE_TEXT if status == NOT_APPLICABLE else str(status))
        elif not math.isnan(deviation):
            cells[index] = cells[index]._replace(deviation=_format_value(deviation, metric))
    return Column(leaderboard.datasets[row], cells)


def add_comparisons(
    dataset_columns: list[Column], comparisons: list[PairwiseComparison], n_methods: int
) -> list[Column]:
    """Mark the significant outcomes in `dataset_columns`, and return the columns that summarise them."""
    records, p_values = [TableCell(MISSING_TEXT)] * n_methods, [TableCell(MISSING_TEXT)] * n_methods
    symbols = {Outcome.WIN: WIN_SYMBOL, Outcome.LOSS: LOSS_SYMBOL}
    for comparison in comparisons:
        index, p_value = comparison.other_method, comparison.p_value
        for column, outcome in zip(dataset_columns, comparison.outcomes, strict=True):
            column.cells[index] = column.cells[index]._replace(symbol=symbols.get(outcome, ""))
        symbol = WIN_SYMBOL if comparison.is_focus_better else LOSS_SYMBOL
        records[index] = TableCell(comparison.format_record())
        if math.isnan(p_value):
            p_values[index] = TableCell("not tested")
        else:
            p_values[index] = TableCell(f"{p_value:.2g}", p_value, symbol=symbol if p_value < ALPHA else "")
    return [Column("Win/tie/loss", records), Column("Holm p", p_values)]


def build_comparison_notes(comparisons: list[PairwiseComparison]) -> list[str]:
    notes = []
    if any(Outcome.NOT_TESTED in comparison.outcomes for comparison in comparisons):
        notes.append(
            "Not tested: the test within a data set requires at least two paired scores, so --repeats 2 or more."
        )
    n_required = count_required_shared_datasets(max(sum(not math.isnan(item.p_value) for item in comparisons), 1))
    if max(comparison.n_shared_datasets for comparison in comparisons) < n_required:
        notes.append(
            f"Holm p cannot be significant with so few data sets; these comparisons require at least {n_required}."
        )
    return notes
