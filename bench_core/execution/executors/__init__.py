"""Backends that distribute jobs over worker processes."""

import os
from pathlib import Path
from typing import Protocol

from bench_core.execution.executors.process_pool import ProcessPoolExecutor
from bench_core.execution.messages import Job, JobResult, WorkerConfig
from bench_core.planning.request import RunRequest
from bench_core.plugin_api.errors import InputError


class Executor(Protocol):
    def get_capacity(self) -> int:
        """Return how many jobs should be submitted and unfinished at a time."""

    def submit(self, key: str, job: Job) -> None: ...

    def get_result(self, timeout: float) -> tuple[str, JobResult] | None:
        """Return the key and the result of a finished job, or None after `timeout` seconds."""

    def close(self) -> None: ...


def create_executor(request: RunRequest, config: WorkerConfig, output_directory: Path) -> Executor:
    if not request.scheduler:
        return ProcessPoolExecutor(config, request.jobs or os.process_cpu_count() or 1, output_directory)
    try:
        from bench_core.execution.executors.dask import DaskExecutor
    except ImportError:
        raise InputError("--scheduler requires dask.distributed; install featbench's `cluster` extra") from None
    return DaskExecutor(config, request.scheduler)
