"""The terminal output of a run."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from tabulate import tabulate

from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import aggregate_scenarios, split_scenarios
from bench_core.reporting.columns import AGAINST_FIRST_HEADER
from bench_core.reporting.summaries import BASIS_SYMBOLS, build_run_notes, format_count
from bench_core.reporting.tables import Table, build_leaderboard_table, build_metric_table, build_overview_table
from bench_core.storage.manifest import Failure
from bench_core.storage.schema import FAILURE_STATUSES

TEXT_WIDTH = 110
MAX_LISTED_FAILURES = 5
_ABBREVIATIONS = {
    "Balanced accuracy": "Bal. acc.",
    "Error after a loss": "After loss",
    "Columns kept": "Kept",
    "Recovery precision": "Rec. prec.",
    "Recovery recall": "Rec. recall",
    "CPU seconds": "CPU s",
}


def format_text_table(table: Table) -> str:
    """A Basis column replaces the basis symbols, and the summary replaces the column "Against first"."""
    indices = [index for index, header in enumerate(table.headers) if index and header != AGAINST_FIRST_HEADER]
    titles = [table.headers[index].removesuffix(" ↑").removesuffix(" ↓") for index in indices]
    headers = [table.headers[0], *(_ABBREVIATIONS.get(title, title) for title in titles)]
    rows = [
        [row[0].text.removesuffix(BASIS_SYMBOLS.get(basis, "")), *(row[index].plain_text for index in indices)]
        for row, basis in zip(table.rows, table.bases, strict=True)
    ]
    if any(table.bases):
        headers, rows = [*headers, "Basis"], [[*row, basis] for row, basis in zip(rows, table.bases, strict=True)]
    paragraphs = map(_wrap_text, filter(None, [table.summary, *table.notes]))
    return "\n".join([table.title, tabulate(rows, headers, disable_numparse=True), *paragraphs]) + "\n"


def _wrap_text(text: str) -> str:
    return textwrap.fill(text, TEXT_WIDTH, break_on_hyphens=False, break_long_words=False)


def format_leaderboards(results: Results, focus: str | None = None) -> Iterator[str]:
    for track in results.manifest.tracks:
        scenarios = split_scenarios(results, track)
        for scenario in scenarios:
            yield format_text_table(build_leaderboard_table(scenario))
            if any(entry.label == focus for entry in track.methods):
                yield format_text_table(build_metric_table(results, scenario, scenario.scenario.rank_by, focus))
        if overview := aggregate_scenarios(scenarios):
            yield format_text_table(build_overview_table(overview, track, scenarios))
    yield from map(_wrap_text, build_run_notes(results))


def format_failures(failures: Sequence[Failure]) -> str:
    """List one example of each method and status. A cell counts once, however many of its jobs failed."""
    statuses_by_cell = {
        (failure.track, failure.method, failure.dataset, failure.scenario, failure.repeat): failure.status
        for failure in failures
    }
    counts = Counter(statuses_by_cell.values())
    totals = ", ".join(f"{counts[status]} {status}" for status in FAILURE_STATUSES if counts[status])
    lines = [f"{format_count(len(statuses_by_cell), 'cell')} failed ({totals}). The report has each traceback."]
    groups: dict[tuple[str, str], list[Failure]] = {}
    for failure in failures:
        groups.setdefault((failure.method, failure.status), []).append(failure)
    for first, *others in list(groups.values())[:MAX_LISTED_FAILURES]:
        location = f"{first.method} on {first.dataset}, {first.scenario}, repeat {first.repeat}"
        remainder = f" (and {len(others)} more)" if others else ""
        lines += [f"  {location}{remainder}: {first.status}: {first.reason}", f"    {first.command}"]
    if len(groups) > MAX_LISTED_FAILURES:
        lines.append(f"  and {len(groups) - MAX_LISTED_FAILURES} more")
    return "\n".join(lines)
