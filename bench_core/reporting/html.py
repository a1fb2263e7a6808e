"""report.html, a single file that requires no network."""

import base64
import re
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from bench_core.analysis.results import Results
from bench_core.evaluation.metric_catalog import MetricCatalog
from bench_core.evaluation.tracks import TRACKS
from bench_core.reporting.summaries import BASIS_DESCRIPTIONS, build_run_notes
from bench_core.reporting.tables import Table
from bench_core.storage.manifest import TrackEntry

MAX_FAILURES = 200


class RenderedTable(NamedTuple):
    """A table, and the stem of its files if it has any."""

    table: Table
    stem: str = ""


class EmbeddedFigure(NamedTuple):
    stem: str
    caption: str
    svg: bytes

    @property
    def data_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(re.sub(rb"\n\s+", b"\n", self.svg)).decode()

    @property
    def is_wide(self) -> bool:
        return b'width="252pt"' not in self.svg[:600]


class ScenarioView(NamedTuple):
    """The content for one scenario and classifier."""

    scenario: str
    classifier: str
    leaderboard: RenderedTable
    metric_tables: dict[str, RenderedTable]
    progress: RenderedTable | None
    parameters: RenderedTable | None
    figures: list[EmbeddedFigure]


class TrackSection(NamedTuple):
    track: TrackEntry
    catalog: MetricCatalog
    overview: RenderedTable | None
    views: list[ScenarioView]
    figures: list[EmbeddedFigure]

    @property
    def has_classifiers(self) -> bool:
        return TRACKS[self.track.name].evaluator.uses_classifiers


def render_page(results: Results, sections: list[TrackSection]) -> str:
    environment = Environment(
        loader=PackageLoader("bench_core.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    manifest = results.manifest
    failures = manifest.failures[:MAX_FAILURES]
    return environment.get_template("page.html").render(
        manifest=manifest,
        sections=sections,
        notes=build_run_notes(results),
        failures=[(failure, results.store.read_traceback(failure.result_id)) for failure in failures],
        methods={entry.label: entry for track in manifest.tracks for entry in track.methods}.values(),
        datasets={info.name: info for track in manifest.tracks for info in track.datasets}.values(),
        machines=sorted(results.table["machine"].unique()),
        basis_descriptions=BASIS_DESCRIPTIONS,
    )
