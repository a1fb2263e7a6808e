"""The subcommands. Each imports what it needs, so that `--help` and `list` start quickly."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bench_core.plugin_api.errors import ContractError, InputError, Skip, format_exception
from bench_core.plugin_api.timeouts import MAX_TIMEOUT

if TYPE_CHECKING:
    from bench_core.analysis.results import Results

SPEC_METAVAR = "NAME[:key=value,...]"
EXIT_FAILURE, EXIT_USAGE, EXIT_INTERRUPTED = 1, 2, 130


def _define_list_option(flag: str, name: str, metavar: str, help_text: str) -> Callable[[Any], Any]:
    return click.option(flag, name, multiple=True, metavar=metavar, help=f"{help_text} May be repeated.")


def _define_timeout_option(help_text: str = "For importing each plugin.  [default: 60]") -> Callable[[Any], Any]:
    return click.option("--timeout", type=float, metavar="SECONDS", help=help_text, callback=_validate_timeout)


def _validate_timeout(_context: click.Context, _option: click.Parameter, timeout: float | None) -> float | None:
    if timeout is not None and not timeout > 0:
        raise InputError(f"timeout must be above 0, got timeout={timeout}")
    return timeout and min(timeout, MAX_TIMEOUT)


def _add_file_options(command: Any) -> Any:
    for option in (
        click.option("--samples-in-columns", is_flag=True, help="The file has a row per feature, as gene tables do."),
        click.option(
            "--unstored",
            type=click.Choice(["absent", "zero"]),
            default="absent",
            show_default=True,
            help="For learners, an entry that a sparse file omits.",
        ),
        _encoding_option,
        click.option("--group", metavar="COLUMN", help="Rows with one value of this column stay in one fold."),
        _define_list_option("--keep", "keep", "COLUMN", "A column that is a feature, whatever it looks like."),
        _define_list_option("--drop", "drop", "COLUMN", "A column that is not a feature."),
        click.option("--tree", metavar="FILE", help="A class tree, as a child,parent table."),
        click.option("--label", metavar="COLUMN", help="The label's name, or its index from 0."),
    ):
        command = option(command)
    return command


_encoding_option = click.option("--encoding", metavar="NAME", help="Of a text file, such as gbk.  [default: detected]")
_plugin_option = _define_list_option("--plugin", "plugins", "FILE", "A Python file with plugin hooks.")
_exclude_option = _define_list_option("--exclude", "exclude", "METHOD", "A method to omit.")
_focus_option = click.option("--focus", metavar="METHOD", help="Test this method against each of the others.")
_seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N", help="The random seed."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="featbench", prog_name="featbench")
def featbench() -> None:
    """Benchmarks for learning when the feature space changes."""


@featbench.command("run")
@click.argument("suite", required=False)
@click.option("--out", type=Path, default="results", show_default=True, metavar="DIR", help="The output directory.")
@_plugin_option
@_define_list_option("--track", "tracks", "NAME", "evolving, selection or hierarchical.")
@_define_list_option("--dataset", "datasets", "NAME", "Replaces the suite's data sets.")
@_define_list_option("--method", "methods", SPEC_METAVAR, "Replaces the suite's methods.")
@_define_list_option("--scenario", "scenarios", SPEC_METAVAR, "Replaces the suite's scenarios.")
@_define_list_option("--classifier", "classifiers", SPEC_METAVAR, "Replaces the suite's; a name or a dotted path.")
@click.option("--rank-by", metavar="METRIC", help="Rank on this metric, on every track that has it.")
@_exclude_option
@_focus_option
@_define_list_option("--data", "data", "FILE", "Your own file, instead of the suite's data sets.")
@click.option("--test", metavar="FILE", help="A fixed test set for --data, instead of cross-validation.")
@_add_file_options
@click.option("--repeats", type=int, metavar="N", help="Replaces the suite's repeats.")
@click.option("--only-repeat", type=int, metavar="R", help="Run only this repeat, counted from 0.")
@_seed_option
@click.option("--jobs", type=int, metavar="N", help="Jobs that run at once.  [default: one per core]")
@_define_timeout_option("For each method, classifier or metric in a cell.  [default: 3600]")
@click.option("--memory-limit", type=float, metavar="GB", help="For one worker.  [default: 80% of the machine's]")
@click.option("--force", is_flag=True, help="Compute every cell again, instead of reusing stored results.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the cells on this dask.distributed scheduler.")
def run_suite(out: Path, focus: str | None, **options: Any) -> int:
    """Run a built-in suite or a TOML file (default: quick, or files with --data)."""
    from bench_core.api.runs import run

    given_options = {name: value for name, value in options.items() if value is not None}
    results = run(out=out, focus=focus, on_results=partial(_print_leaderboards, focus=focus), **given_options)
    _print_summary(results, out)
    return EXIT_FAILURE if results.manifest.failures else 0


@featbench.command("report")
@click.argument("directory", metavar="DIR", type=Path)
@_exclude_option
@_focus_option
def report_results(directory: Path, exclude: tuple[str, ...], focus: str | None) -> None:
    """Rebuild the latest run's tables and figures."""
    from bench_core.api.runs import rebuild_report

    _print_summary(rebuild_report(directory, exclude, focus, partial(_print_leaderboards, focus=focus)), directory)


def _print_leaderboards(results: Results, focus: str | None) -> None:
    from bench_core.reporting.terminal import format_leaderboards

    for text in format_leaderboards(results, focus):
        click.echo(text)


def _print_summary(results: Results, directory: Path) -> None:
    from bench_core.reporting.terminal import format_failures

    if results.manifest.failures:
        click.echo(format_failures(results.manifest.failures))
    click.echo(f"Wrote {directory / 'report.html'}, with results.csv, tables and figures beside it.")


@featbench.command("list")
@_plugin_option
@_define_timeout_option()
def list_plugins(plugins: tuple[str, ...], timeout: float | None) -> None:
    """List methods, data sets, scenarios, metrics, classifiers and suites."""
    from bench_core.cli.listing import format_listing
    from bench_core.plugin_api.registry import Registry

    click.echo(format_listing(Registry(plugins, timeout)))


@featbench.command("new")
@click.argument("name")
@click.option("--kind", type=click.Choice(["selector", "learner"]), required=True)
def create_plugin(name: str, kind: str) -> None:
    """Write an installable plugin package into the directory NAME."""
    from bench_core.scaffold.package import create_package

    click.echo(create_package(name, kind, Path()))


@featbench.command("check")
@click.argument("method_spec", metavar="[METHOD]", required=False)
@_plugin_option
@_define_timeout_option("For all the checks of one method.  [default: 120]")
def check_methods(method_spec: str | None, plugins: tuple[str, ...], timeout: float | None) -> int:
    """Check the plugin contract. Without METHOD: of third-party methods, or else of all."""
    from bench_core.checks.isolation import check_in_workers
    from bench_core.checks.runner import DEFAULT_CHECK_TIMEOUT, find_methods_to_check
    from bench_core.plugin_api.registry import Registry

    environment, registry, n_failed = dict(os.environ), Registry(plugins, timeout), 0
    methods = find_methods_to_check(method_spec, registry)
    for note in registry.list_notes():
        click.echo(note, err=True)
    for method, results in check_in_workers(methods, registry, timeout or DEFAULT_CHECK_TIMEOUT, environment):
        click.echo(method.name)
        for name, passed, message in results:
            click.echo(f"  {'ok  ' if passed else 'FAIL'}  {name}" + (f": {message}" if message else ""))
            n_failed += not passed
    click.echo(f"{n_failed} failed." if n_failed else "All checks passed.")
    return EXIT_FAILURE if n_failed else 0


@featbench.command("select")
@click.argument("file")
@click.option("--method", required=True, metavar=SPEC_METAVAR, help="The selector.")
@_add_file_options
@_plugin_option
@_seed_option
@_define_timeout_option()
def select_features(
    file: str, method: str, plugins: tuple[str, ...], seed: int, timeout: float | None, **read_options: Any
) -> None:
    """Print the features that a selector selects from FILE, one per line."""
    from bench_core.cli.file_selection import select_from_file
    from bench_core.plugin_api.registry import Registry

    names, notes = select_from_file(file, method, Registry(plugins, timeout), seed, read_options)
    for note in notes:
        click.echo(note, err=True)
    for name in names:
        click.echo(name)


@featbench.command("rank")
@click.argument("scores", type=Path)
@click.option("--lower-is-better", is_flag=True, help="As for errors and times.")
@click.option("--out", type=Path, metavar="DIR", help="The directory for the diagrams.  [default: that of SCORES]")
@_encoding_option
def rank_scores(scores: Path, lower_is_better: bool, out: Path | None, encoding: str | None) -> None:
    """Rank, test and plot any table of scores."""
    from bench_core.reporting.score_file import rank_file

    for text in rank_file(scores, not lower_is_better, out or scores.parent, encoding):
        click.echo(text)


def main() -> None:
    gc.set_threshold(100_000)  # Start-up allocates many objects and little garbage.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.default_int_handler)
    try:
        sys.exit(featbench(standalone_mode=False, windows_expand_args=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (InputError, Skip, ContractError) as error:
        click.echo(f"error: {error if isinstance(error, InputError) else format_exception(error)}", err=True)
        sys.exit(EXIT_FAILURE if isinstance(error, ContractError) else EXIT_USAGE)
    except click.Abort, KeyboardInterrupt:
        click.echo("Interrupted. Finished cells are kept: run the same command again to resume.", err=True)
        sys.exit(EXIT_INTERRUPTED)
