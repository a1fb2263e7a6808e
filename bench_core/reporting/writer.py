"""Writes the files of a report: results.csv, tables, figures, citations and the page."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from bench_core.analysis.results import Results
from bench_core.analysis.scenario_results import ScenarioResults, aggregate_scenarios, split_scenarios
from bench_core.evaluation.tracks import TRACKS
from bench_core.planning.fingerprints import compute_source_digest
from bench_core.reporting import formats, tables
from bench_core.reporting.figures import catalog
from bench_core.reporting.figures.style import MethodStyles, RenderedFigure, apply_figure_style
from bench_core.reporting.html import EmbeddedFigure, RenderedTable, ScenarioView, TrackSection, render_page
from bench_core.reporting.output_files import OutputDirectory, format_stem
from bench_core.storage.manifest import MethodEntry, ScenarioEntry, TrackEntry
from bench_core.storage.schema import hash_record
from bench_core.storage.store import translate_storage_errors

CSV_CHUNK_ROWS = 2_000


class ReportWriter:
    """Gives each table and figure a safe and unique file name."""

    def __init__(self, directory: OutputDirectory) -> None:
        self.write_file = directory.write_file
        self._used_stems: set[str] = set()

    def write_table(self, table: tables.Table, *name_parts: str) -> RenderedTable:
        stem = self._reserve_stem(*name_parts)
        self.write_file(f"tables/{stem}.tex", [formats.format_latex(table, stem)])
        self.write_file(f"tables/{stem}.md", [formats.format_markdown(table)])
        self.write_file(f"tables/{stem}.csv", [formats.format_csv(table)])
        return RenderedTable(table, stem)

    def write_figures(self, figures: Iterable[RenderedFigure], *name_parts: str) -> list[EmbeddedFigure]:
        embedded = []
        for figure in figures:
            stem = self._reserve_stem(*name_parts, figure.name)
            self.write_file(f"figures/{stem}.svg", [figure.svg])
            self.write_file(f"figures/{stem}.pdf", [figure.pdf])
            embedded.append(EmbeddedFigure(stem, figure.caption, figure.svg))
        return embedded

    def _reserve_stem(self, *name_parts: str) -> str:
        base = stem = format_stem(*name_parts)
        suffix = 1
        while stem.lower() in self._used_stems:
            suffix += 1
            stem = f"{base}-{suffix}"
        self._used_stems.add(stem.lower())
        return stem


def write_report(results: Results, directory: Path, focus: str | None = None, *, force: bool = False) -> None:
    """Without `force`, a complete report of the same results is not rewritten."""
    digest = hash_record([results.manifest, focus, compute_source_digest(["bench_core"])])
    with translate_storage_errors(directory):
        output_directory = OutputDirectory(directory)
        if force or not output_directory.is_complete(digest):
            output_directory.delete_report()
            _write_files(results, ReportWriter(output_directory), focus)
            output_directory.save_index(digest)


def _write_files(results: Results, writer: ReportWriter, focus: str | None) -> None:
    writer.write_file("results.csv", _iter_csv_chunks(results, results.table))
    tracks = results.manifest.tracks
    if any(track.grid_series for track in tracks):
        writer.write_file("grids.csv", _iter_csv_chunks(results, results.grid_table.drop(columns="point")))
    entries: list[MethodEntry | ScenarioEntry] = [entry for track in tracks for entry in track.methods]
    entries += [entry for track in tracks for entry in track.scenarios]
    datasets = [info for track in tracks for info in track.datasets]
    citations = [entry.citation for entry in entries] + [info.citation for info in datasets if info.checksum]
    writer.write_file("references.bib", [formats.format_bibtex(filter(None, citations))])
    texts = [entry.label for entry in entries] + [info.name for info in datasets]
    texts += [metric.title or metric.name for track in tracks for metric in track.metrics]
    with apply_figure_style(texts):
        sections = [_write_track(results, track, writer, focus) for track in tracks]
    writer.write_file("report.html", [render_page(results, sections)])


def _iter_csv_chunks(results: Results, table: pd.DataFrame) -> Iterator[str]:
    for start in range(0, len(table), CSV_CHUNK_ROWS):
        chunk = results.melt_table(table.iloc[start : start + CSV_CHUNK_ROWS])
        for name in chunk.select_dtypes(exclude="number").columns:
            escaped = {text: formats.escape_spreadsheet(text) for text in chunk[name].unique()}
            if list(escaped) != list(escaped.values()):
                chunk[name] = chunk[name].map(escaped)
        yield chunk.to_csv(index=False, header=not start, lineterminator="\n")


def _write_track(results: Results, track: TrackEntry, writer: ReportWriter, focus: str | None) -> TrackSection:
    method_kind = TRACKS[track.name].method_kind
    related_tracks = [other for other in results.manifest.tracks if TRACKS[other.name].method_kind == method_kind]
    styles = MethodStyles(entry.label for other in related_tracks for entry in other.methods)
    scenarios = split_scenarios(results, track)
    views = [_write_scenario(results, scenario, writer, styles, focus) for scenario in scenarios]
    overview_table, figures = None, []
    if overview := aggregate_scenarios(scenarios):
        table = tables.build_overview_table(overview, track, scenarios)
        overview_table = writer.write_table(table, track.name, "overview")
        figures = writer.write_figures(catalog.render_rank_figures(overview, styles), track.name, "overview")
    figures += writer.write_figures(catalog.render_overview_figures(results, scenarios, styles), track.name)
    return TrackSection(track, results.catalogs[track.name], overview_table, views, figures)


def _write_scenario(
    results: Results, scenario: ScenarioResults, writer: ReportWriter, styles: MethodStyles, focus: str | None
) -> ScenarioView:
    name_parts = [scenario.track.name, scenario.scenario.label]
    if scenario.evaluator.uses_classifiers:
        name_parts.append(scenario.classifier)
    leaderboard = writer.write_table(tables.build_leaderboard_table(scenario), *name_parts, "leaderboard")
    metric_tables = {}
    for name in dict.fromkeys([scenario.scenario.rank_by, *scenario.metric_names]):
        table = tables.build_metric_table(results, scenario, name, focus)
        # The points along the stream share one file, that of the progress table.
        has_files = name == scenario.scenario.rank_by or scenario.catalog[name].position is None
        metric_tables[name] = writer.write_table(table, *name_parts, name) if has_files else RenderedTable(table)
    parameters = tables.build_parameter_table(scenario)
    progress = tables.build_progress_table(scenario)
    return ScenarioView(
        scenario=scenario.scenario.label,
        classifier=scenario.classifier,
        leaderboard=leaderboard,
        metric_tables=metric_tables,
        progress=writer.write_table(progress, *name_parts, "along-the-stream") if progress else None,
        parameters=writer.write_table(parameters, *name_parts, "parameters") if parameters else None,
        figures=writer.write_figures(catalog.render_scenario_figures(results, scenario, styles, focus), *name_parts),
    )
