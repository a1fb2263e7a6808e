"""Runs jobs on this machine's cores."""

import threading
from pathlib import Path
from queue import Empty, SimpleQueue

from bench_core.execution.messages import Job, JobResult, WorkerConfig
from bench_core.execution.worker_process import WorkerSlot
from bench_core.storage.store import LOG_FILE_NAME

JOBS_PER_WORKER = 8


class ProcessPoolExecutor:
    """One thread per slot feeds its processes, which start on first use."""

    def __init__(self, config: WorkerConfig, n_workers: int, output_directory: Path) -> None:
        (output_directory / LOG_FILE_NAME).write_bytes(b"")
        self._slots = [WorkerSlot(config, output_directory / LOG_FILE_NAME) for _ in range(n_workers)]
        self._jobs: SimpleQueue[tuple[str, Job] | None] = SimpleQueue()
        self._results: SimpleQueue[tuple[str, JobResult] | BaseException] = SimpleQueue()
        for slot in self._slots:
            threading.Thread(target=self._serve_slot, args=[slot], daemon=True).start()

    def get_capacity(self) -> int:
        return JOBS_PER_WORKER * len(self._slots)

    def submit(self, key: str, job: Job) -> None:
        self._jobs.put((key, job))

    def get_result(self, timeout: float) -> tuple[str, JobResult] | None:
        try:
            item = self._results.get(timeout=timeout)
        except Empty:
            return None
        if isinstance(item, BaseException):
            raise item
        return item

    def close(self) -> None:
        for slot in self._slots:
            slot.close()
            self._jobs.put(None)

    def _serve_slot(self, slot: WorkerSlot) -> None:
        try:
            for key, job in iter(self._jobs.get, None):
                self._results.put((key, slot.run_job(job)))
                del job  # An idle thread must not keep the data set in memory.
        except BaseException as error:
            self._results.put(error)
