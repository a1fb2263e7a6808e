"""The messages between a run and its workers."""

import os
import sys
import time
from contextlib import suppress
from typing import Literal, NamedTuple

from bench_core.planning.fingerprints import compute_source_digest
from bench_core.planning.serialization import SerializedObject
from bench_core.plugin_api.plugin_files import PluginFile
from bench_core.plugin_api.registry import Registry
from bench_core.storage.schema import CellResult

# "call" applies a function to an argument, and returns bytes as its artifacts.
Step = Literal["method", "route check", "classifier", "metric", "call"]
ABSENT = SerializedObject("")


class WorkerConfig(NamedTuple):
    """A worker's `built_in_packages` must have the run's `source_digest`.

    `relocated_directories` maps a remote worker's copy of each plugin directory to the original. The run's own output
    is identified by path prefixes, and by the (device, inode) of the files to which stdout and stderr are redirected.
    """

    timeout: float
    import_timeout: float
    memory_limit: float | None
    environment: dict[str, str] | None
    start_time: float
    built_in_packages: list[str]
    source_digest: str
    import_path: list[str]
    plugin_files: list[PluginFile]
    relocated_directories: dict[str, str]
    output_prefixes: tuple[str, ...]
    terminal_file_ids: list[tuple[int, int]]


def create_worker_config(
    registry: Registry,
    *,
    timeout: float,
    import_timeout: float,
    environment: dict[str, str],
    memory_limit: float | None = None,
    output_prefixes: tuple[str, ...] = (),
) -> WorkerConfig:
    terminal_file_ids = []
    for descriptor in (1, 2):
        with suppress(OSError):
            terminal_file_ids.append((os.fstat(descriptor).st_dev, os.fstat(descriptor).st_ino))
    packages = sorted(registry.built_in_packages)
    return WorkerConfig(
        timeout=timeout,
        import_timeout=import_timeout,
        memory_limit=memory_limit,
        environment=environment,
        start_time=time.time(),
        built_in_packages=packages,
        source_digest=compute_source_digest(packages),
        import_path=list(sys.path),
        plugin_files=registry.files,
        relocated_directories={},
        output_prefixes=output_prefixes,
        terminal_file_ids=terminal_file_ids,
    )


class JobInputs(NamedTuple):
    """`component` is a pair (method or classifier, parameters). An input that a step does not use is `ABSENT`."""

    dataset: SerializedObject
    config: SerializedObject
    component: SerializedObject
    metrics: SerializedObject


class Job(NamedTuple):
    """One step of a cell. `artifacts` is the encoded output of the previous step."""

    step: Step
    evaluator_module: str
    inputs: JobInputs
    repeat: int
    artifacts: bytes
    # The providers of all third-party inputs, and the method's name if it is one of them.
    providers: tuple[str, ...]
    third_party_method: str


class JobResult(NamedTuple):
    """`provenance` is an encoded `Provenance`."""

    result: CellResult
    provenance: str
