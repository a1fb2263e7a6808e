"""Sequences a run: plan, execute, store, analyse, report."""

import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from bench_core.analysis.manifest_builder import ManifestBuilder
from bench_core.analysis.results import Results
from bench_core.execution.cache import CellCache
from bench_core.execution.environment import build_worker_environment
from bench_core.execution.executors import create_executor
from bench_core.execution.messages import create_worker_config
from bench_core.execution.provenance import ProvenanceChecker, hash_file
from bench_core.execution.scheduler import Scheduler
from bench_core.planning.cells import CellPlanner
from bench_core.planning.dataset_loader import DatasetLoader
from bench_core.planning.plan import Plan
from bench_core.planning.planner import build_plan, refine_plan
from bench_core.planning.request import DEFAULT_TIMEOUT, RunRequest
from bench_core.plugin_api.errors import InputError, build_unknown_name_error
from bench_core.plugin_api.timeouts import get_import_timeout
from bench_core.reporting.output_files import OutputDirectory, list_output_prefixes, list_stem_prefixes
from bench_core.storage.schema import hash_record
from bench_core.storage.store import Store, lock_directory, translate_storage_errors

ResultsCallback = Callable[[Results], None]


def run(
    suite: str | PathLike[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    focus: str | None = None,
    on_results: ResultsCallback | None = None,
    **options: Any,
) -> Results:
    """Run a suite, as `featbench run` does.

    Parameters
    ----------
    suite : str or path-like, optional
        A registered suite, or a TOML file. The default is "quick" or, with the option `data`, "files".
    out : path-like, optional
        The output directory, in which results are stored and reused, and the report is written. Without it, no file
        is kept.
    focus : str, optional
        The label of the method that the report tests against each of the others.
    on_results : callable, optional
        Called with the results before the report is written.
    **options
        The command's other options. Those that repeat are plural: `plugins`, `tracks`, `datasets`, `methods`,
        `scenarios`, `classifiers`. `plugins` and `methods` also take `Method` objects, and `datasets` takes `Dataset`
        objects.

    Returns
    -------
    Results
    """
    plan = build_plan(RunRequest(suite=suite or "", **options))
    _check_focus(focus, plan.list_method_labels())
    output_directory = Path(tempfile.mkdtemp(prefix="featbench-") if out is None else out)
    _check_output_directory(output_directory, plan.list_scenario_labels())
    with lock_directory(output_directory):
        store = Store(output_directory)
        if out is None:
            store.delete_on_finalize()
        results = execute_plan(plan, store, focus)
        _publish_results(results, None if out is None else output_directory, focus, on_results)
    return results


def rebuild_report(
    directory: Path, exclude: Collection[str] = (), focus: str | None = None, on_results: ResultsCallback | None = None
) -> Results:
    """Rewrite the report of the latest finished run in an output directory."""
    with translate_storage_errors(directory):
        results = Results.load(directory).exclude_methods(exclude)
    _check_focus(focus, (entry.label for track in results.manifest.tracks for entry in track.methods))
    _check_output_directory(
        directory, {track.name: [entry.label for entry in track.scenarios] for track in results.manifest.tracks}
    )
    with lock_directory(directory):
        _publish_results(results, directory, focus, on_results, force=True)
    return results


def execute_plan(plan: Plan, store: Store, focus: str | None = None) -> Results:
    """Compute the results that the store lacks, and record the run in it."""
    request = plan.request
    config = create_worker_config(
        plan.registry,
        timeout=request.timeout or DEFAULT_TIMEOUT,
        import_timeout=get_import_timeout(request.timeout),
        environment=plan.environment,
        memory_limit=request.memory_limit,
        output_prefixes=list_output_prefixes(store.directory),
    )
    checker = ProvenanceChecker(config.built_in_packages, build_worker_environment(plan.environment))
    # A plugin can patch a loader in this process, so a stored DatasetInfo is valid only with the same plugins.
    plugin_digests = {name: hash_file(Path(name)) for name in plan.registry.third_party_providers}
    loader_digest = hash_record([config.source_digest, plugin_digests, config.start_time if request.force else 0])
    with translate_storage_errors(store.directory), DatasetLoader(plan.resolver, store, loader_digest) as loader:
        try:
            infos = loader.describe_datasets(plan.list_datasets())
            plan = refine_plan(plan, infos)
            if focus is not None and focus not in plan.list_method_labels():
                raise InputError(
                    f"--focus {focus} is on no track that this data joins by default (see docs/splits.md); "
                    "name its track with --track"
                )
            _check_output_directory(store.directory, plan.list_scenario_labels())
            cells = CellPlanner(plan, infos)
            for digest, record in cells.records.items():
                store.save_record(digest, record)
            scheduler = Scheduler(store, CellCache(store, checker, request.force), loader)
            scheduler.run_cells(cells.groups, partial(create_executor, request, config, store.directory))
            builder = ManifestBuilder(store, infos, scheduler.result_ids)
            store.save_run(
                manifest := builder.build_manifest(plan, cells.series, scheduler.failures, config.source_digest)
            )
        finally:
            store.commit()  # Keeps finished results after an interruption, and releases the write lock.
    return Results(store, manifest, scheduler.job_counts)


def _check_output_directory(directory: Path, scenario_labels_by_track: dict[str, list[str]]) -> None:
    with translate_storage_errors(directory):
        OutputDirectory(directory).check_conflicts(list_stem_prefixes(scenario_labels_by_track))


def _check_focus(focus: str | None, labels: Iterable[str]) -> None:
    if focus is not None and focus not in (valid_labels := list(labels)):
        raise build_unknown_name_error("method", focus, valid_labels, " for --focus")


def _publish_results(
    results: Results, directory: Path | None, focus: str | None, on_results: ResultsCallback | None, force: bool = False
) -> None:
    try:
        if on_results:
            on_results(results)
    finally:  # The files are written even if the terminal's reader, such as `head`, has closed the pipe.
        if directory:
            from bench_core.reporting.writer import write_report

            write_report(results, directory, focus, force=force)
