"""Reuses stored results, submits the missing jobs in dependency order, and stores each result as it arrives."""

import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import NamedTuple

from bench_core.execution.cache import CellCache
from bench_core.execution.dependencies import JobSpec, build_job, inspect_cell
from bench_core.execution.executors import Executor
from bench_core.execution.messages import JobResult
from bench_core.execution.progress import show_progress
from bench_core.execution.provenance import Provenance
from bench_core.planning.cells import CellGroup, CellSpec
from bench_core.planning.dataset_loader import DatasetLoader
from bench_core.planning.serialization import SerializedObject
from bench_core.storage.manifest import CellResultIds
from bench_core.storage.store import ResultHeader, Store

COMMIT_INTERVAL_SECONDS = 0.2
POLL_INTERVAL_SECONDS = 0.1


class _PendingJob(NamedTuple):
    """Only pending jobs refer to a data set, so it is freed when the last of them ends."""

    spec: JobSpec
    dataset: SerializedObject
    waiting_cells: dict[CellSpec, None]


class Scheduler:
    """After `run_cells`, `result_ids` has every cell, and `job_counts` counts the jobs that ran, by step."""

    def __init__(self, store: Store, cache: CellCache, loader: DatasetLoader) -> None:
        self._store, self._cache, self._loader = store, cache, loader
        self._pending: dict[str, _PendingJob] = {}
        self._ready_keys: deque[str] = deque()
        self.result_ids: dict[CellSpec, dict[str, CellResultIds]] = {}
        self.failures: list[tuple[CellSpec, ResultHeader]] = []
        self.job_counts: Counter[str] = Counter()

    def run_cells(self, groups: Sequence[CellGroup], create_executor: Callable[[], Executor]) -> None:
        incomplete_cells, n_to_run = [], 0
        for cell in _iter_cells(groups):
            if cell.preset_result and not self._cache.find_result(cell.key):
                metric_keys = cell.group.scoring.method_metrics.key
                self._cache.save_result(cell.key, metric_keys, JobResult(cell.preset_result, Provenance().encode()))
            if missing_jobs := self._update_cell(cell):
                incomplete_cells.append(cell)
                n_to_run += missing_jobs[0].runs_method
        n_cells = len(self.result_ids) + len(incomplete_cells)
        if n_to_score := len(incomplete_cells) - n_to_run:
            print(f"Stored cells that lack only a classifier or a metric: {n_to_score:,}.", file=sys.stderr)
        print(f"{n_cells:,} cells: {n_cells - n_to_run:,} done, {n_to_run:,} to run.", file=sys.stderr)
        # Each third-party method has its own processes, so its cells are consecutive and these start only once.
        incomplete_cells.sort(
            key=lambda cell: (cell.method.providers and (cell.method_name,), cell.group.config.providers)
        )
        if incomplete_cells:
            with closing(create_executor()) as executor, show_progress(len(incomplete_cells)) as self._count_cell:
                self._run_jobs(self._iter_with_datasets(incomplete_cells), executor)

    def _run_jobs(self, cells: Iterator[tuple[CellSpec, SerializedObject]], executor: Executor) -> None:
        last_commit_time = time.monotonic()
        while True:
            self._submit_jobs(cells, executor)
            if not self._pending:
                return
            if finished := executor.get_result(POLL_INTERVAL_SECONDS):
                self._finish_job(*finished)
            if time.monotonic() - last_commit_time > COMMIT_INTERVAL_SECONDS:
                self._store.commit()
                last_commit_time = time.monotonic()

    def _submit_jobs(self, cells: Iterator[tuple[CellSpec, SerializedObject]], executor: Executor) -> None:
        """Fill the executor. The remaining jobs of started cells precede new cells."""
        while len(self._pending) - len(self._ready_keys) < executor.get_capacity():
            if self._ready_keys:
                spec, dataset, waiting_cells = self._pending[self._ready_keys.popleft()]
                executor.submit(spec.key, build_job(spec, next(iter(waiting_cells)), dataset, self._store))
            elif next_cell := next(cells, None):
                self._enqueue_jobs(*next_cell)
            else:
                return

    def _enqueue_jobs(self, cell: CellSpec, dataset: SerializedObject) -> None:
        """Cells that require a job with the same key share it."""
        if not (missing_jobs := self._update_cell(cell)):
            self._count_cell()
        for spec in missing_jobs:
            if spec.key not in self._pending:
                self._pending[spec.key] = _PendingJob(spec, dataset, {})
                self._ready_keys.append(spec.key)
            self._pending[spec.key].waiting_cells[cell] = None

    def _finish_job(self, key: str, job_result: JobResult) -> None:
        spec, dataset, waiting_cells = self._pending.pop(key)
        if not spec.runs_method and job_result.result.status != "ok":
            reason = f"{spec.step} {(spec.component or spec.metrics).spec}: {job_result.result.reason}"
            job_result = job_result._replace(result=job_result.result._replace(reason=reason))
        self._cache.save_result(key, spec.metrics.key, job_result)
        self.job_counts[spec.step] += 1
        for cell in waiting_cells:
            self._enqueue_jobs(cell, dataset)

    def _update_cell(self, cell: CellSpec) -> list[JobSpec]:
        """Return the jobs that the cell can run now. If there are none, record it as complete."""
        state = inspect_cell(cell, self._cache, self._store)
        if not state.missing_jobs:
            self.result_ids[cell] = state.result_ids
            self.failures += [(cell, header) for header in state.failures]
        return state.missing_jobs

    def _iter_with_datasets(self, cells: list[CellSpec]) -> Iterator[tuple[CellSpec, SerializedObject]]:
        for name, dataset_cells in groupby(cells, lambda cell: cell.group.dataset.name):
            self._store.commit()  # Loading can take long, or exhaust the memory.
            dataset = self._loader.load_serialized(name)
            for cell in dataset_cells:
                yield cell, dataset
            del dataset


def _iter_cells(groups: Sequence[CellGroup]) -> Iterator[CellSpec]:
    """The largest data set is first, so that the run does not end on one long job. Methods share a repeat's stream."""
    for group in sorted(
        groups, key=lambda group: (-group.dataset.n_rows * group.dataset.n_columns, group.dataset.name)
    ):
        for cells_of_repeat in zip(*group.cells.values(), strict=True):
            yield from cells_of_repeat
