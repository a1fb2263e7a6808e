"""Runs jobs on a dask.distributed cluster. Each dask thread has one worker slot, as a local core has."""

import shutil
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker

from bench_core.execution.messages import Job, JobResult, WorkerConfig
from bench_core.execution.provenance import UNKNOWN, Provenance
from bench_core.execution.worker_process import WorkerSlot
from bench_core.plugin_api.errors import InputError, format_exception
from bench_core.storage.schema import CellResult
from bench_core.storage.store import LOG_FILE_NAME

JOBS_PER_THREAD = 4
MAX_UPLOADED_FILES = 2_000
WORKER_CHECK_SECONDS, REMINDER_SECONDS = 2, 60


class _SlotPlugin(WorkerPlugin):
    """Installed on every dask worker, including those that join later, with a copy of the plugins' modules."""

    def __init__(self, config: WorkerConfig) -> None:
        self.config = config
        self.sources = {file.path.parent: _read_modules(file.path.parent) for file in config.plugin_files}

    def setup(self, worker: Any) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="featbench-", dir=worker.local_directory))
        copies = {original: self.directory / str(index) for index, original in enumerate(self.sources)}
        for original, sources in self.sources.items():
            for name, content in sources.items():
                (copies[original] / name).parent.mkdir(parents=True, exist_ok=True)
                (copies[original] / name).write_bytes(content)
        relocated = {str(copy): str(original) for original, copy in copies.items()}
        self.local_config = self.config._replace(environment=None, import_path=[], relocated_directories=relocated)
        self.slots_by_thread: dict[int, WorkerSlot] = {}

    def teardown(self, worker: Any) -> None:
        for slot in list(self.slots_by_thread.values()):
            slot.close()
        shutil.rmtree(self.directory, ignore_errors=True)

    def run_job(self, job: Job) -> JobResult:
        new_slot = WorkerSlot(self.local_config, self.directory / LOG_FILE_NAME)
        return self.slots_by_thread.setdefault(threading.get_ident(), new_slot).run_job(job)


def _read_modules(directory: Path) -> dict[str, bytes]:
    """Read the modules in a directory, in its immediate subdirectories, and in packages at any depth."""
    files = list(directory.glob("*.py"))
    subdirectories = [path for path in directory.iterdir() if path.name.isidentifier()]
    for subdirectory in subdirectories:
        if len(files) > MAX_UPLOADED_FILES:
            raise InputError(f"{directory} has over {MAX_UPLOADED_FILES:,} modules; give the plugin its own directory")
        files += subdirectory.glob("*.py")
        subdirectories += [init_file.parent for init_file in subdirectory.glob("*/__init__.py")]
    return {file.relative_to(directory).as_posix(): file.read_bytes() for file in files}


def _replace_dataset_content(job: Job, content: bytes) -> Job:
    return job._replace(inputs=job.inputs._replace(dataset=job.inputs.dataset._replace(content=content)))


def _run_remote_job(plugin_name: str, dataset_content: bytes, job: Job) -> JobResult:
    plugin: Any = get_worker().plugins[plugin_name]
    return plugin.run_job(_replace_dataset_content(job, dataset_content))


@contextmanager
def _translate_cluster_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the cluster failed: {format_exception(error)}; finished cells are kept") from None


class DaskExecutor:
    def __init__(self, config: WorkerConfig, address: str) -> None:
        self._plugin, self._plugin_name = _SlotPlugin(config), f"featbench-{uuid.uuid4().hex}"
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no dask scheduler responds at {address}: {format_exception(error)}") from None
        self._running: dict[Future, tuple[str, str]] = {}  # The job's key, and its data set's.
        self._finished: SimpleQueue[Future] = SimpleQueue()
        self._datasets: dict[str, Future] = {}
        self._capacity, self._address, self._next_check_time = 0, address, 0.0

    @_translate_cluster_errors()
    def get_capacity(self) -> int:
        if not self._capacity:
            self._client.register_plugin(self._plugin, name=self._plugin_name)
        if len(self._running) <= self._capacity // 2:  # Workers may have joined or left.
            self._capacity = JOBS_PER_THREAD * max(sum(self._client.nthreads().values()), 1)
        return self._capacity

    @_translate_cluster_errors()
    def submit(self, key: str, job: Job) -> None:
        dataset = job.inputs.dataset
        if dataset.key not in self._datasets:
            used_keys = {dataset_key for _, dataset_key in self._running.values()}
            self._datasets = {name: future for name, future in self._datasets.items() if name in used_keys}
            # As a task, unlike scattered data, it survives the loss of a worker.
            self._datasets[dataset.key] = self._client.submit(bytes, dataset.content, pure=False)
        arguments = self._plugin_name, self._datasets[dataset.key], _replace_dataset_content(job, b"")
        future = self._client.submit(_run_remote_job, *arguments, pure=False)
        self._running[future] = key, dataset.key
        future.add_done_callback(self._finished.put)

    @_translate_cluster_errors()
    def get_result(self, timeout: float) -> tuple[str, JobResult] | None:
        try:
            future = self._finished.get(timeout=timeout)
        except Empty:
            self._report_absent_workers()
            return None
        key, _ = self._running.pop(future)
        try:
            return key, future.result()
        except KilledWorker as error:
            return key, JobResult(CellResult("crashed", format_exception(error)), Provenance(machine=UNKNOWN).encode())

    def _report_absent_workers(self) -> None:
        """The run keeps waiting, since a batch system may start workers much later."""
        if time.monotonic() >= self._next_check_time:
            has_workers = bool(self._client.nthreads())
            self._next_check_time = time.monotonic() + (WORKER_CHECK_SECONDS if has_workers else REMINDER_SECONDS)
            if not has_workers:
                print(f"The scheduler at {self._address} has no workers; waiting for one to join.", file=sys.stderr)

    def close(self) -> None:
        with suppress(Exception):
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._plugin_name)
        with suppress(Exception):
            self._client.close(timeout=1)
