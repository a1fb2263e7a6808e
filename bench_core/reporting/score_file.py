"""`featbench rank`: the statistics and diagrams of any table of scores."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bench_core.analysis.leaderboard import Leaderboard
from bench_core.data.readers.formats.dispatch import prefix_errors
from bench_core.data.readers.scores.score_file import read_scores
from bench_core.reporting.figures.catalog import render_rank_figures
from bench_core.reporting.figures.style import MethodStyles, apply_figure_style
from bench_core.reporting.output_files import build_conflict_error, write_temporary_file
from bench_core.reporting.tables import build_statistics_table
from bench_core.reporting.terminal import format_text_table
from bench_core.storage.manifest import MethodEntry


def rank_file(path: Path, higher_is_better: bool, output_directory: Path, encoding: str | None = None) -> Iterator[str]:
    """Write the diagrams, and yield the text to print."""
    scores, notes = read_scores(path, encoding)
    methods = [MethodEntry(label=name, method=name) for name in scores.columns]
    leaderboard = Leaderboard.from_means(methods, list(scores.index), scores.to_numpy(), higher_is_better)
    title = f"{path}: {'higher' if higher_is_better else 'lower'} is better"
    with prefix_errors(output_directory):
        with apply_figure_style(scores.columns):
            figures = list(render_rank_figures(leaderboard, MethodStyles(scores.columns)))
        contents = {
            output_directory / f"{path.stem}-{figure.name}{suffix}": content
            for figure in figures
            for suffix, content in ((".svg", figure.svg), (".pdf", figure.pdf))
        }
        conflicts = [file for file in contents if os.path.lexists(file) and not _is_our_figure(file)]
    if conflicts:
        raise build_conflict_error(conflicts)
    with prefix_errors(output_directory):
        for file, content in contents.items():
            write_temporary_file(file, [content]).replace(file)
    yield format_text_table(build_statistics_table(title, leaderboard, notes))
    for figure in figures:
        yield f"Wrote {output_directory / f'{path.stem}-{figure.name}'}.svg and .pdf"


def _is_our_figure(path: Path) -> bool:
    """Unlike matplotlib by default, and unlike drawing programs, `render_figure` writes no creation date."""
    content = path.read_bytes() if path.is_file() else b""
    if path.suffix == ".svg":
        return b'<g id="figure_1">' in content and not re.search(b"<metadata|inkscape|Illustrator", content)
    return b"Matplotlib" in content and not re.search(b"/CreationDate|/ModDate", content)
