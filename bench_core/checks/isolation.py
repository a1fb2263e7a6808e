"""Runs the contract checks in a worker process, so that a hang or a crash is reported as a failed check."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing

import msgspec

from bench_core.checks.runner import CheckResult, run_checks
from bench_core.execution.messages import ABSENT, Job, JobInputs, create_worker_config
from bench_core.execution.worker_process import WorkerSlot
from bench_core.planning.serialization import SerializedObject, serialize_object
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.timeouts import get_import_timeout


def check_in_workers(
    methods: Iterable[Method], registry: Registry, timeout: float, environment: dict[str, str]
) -> Iterator[tuple[Method, list[CheckResult]]]:
    """`timeout` limits all the checks of one method, without compiling."""
    config = create_worker_config(
        registry, timeout=timeout, import_timeout=get_import_timeout(timeout), environment=environment
    )
    with closing(WorkerSlot(config, None)) as slot:
        for method in methods:
            provider = registry.methods.get_third_party_provider(method.name)
            call = SerializedObject(method.name, serialize_object((encode_checks, method), method.name))
            job = Job(
                step="call",
                evaluator_module="",
                inputs=JobInputs(ABSENT, ABSENT, call, ABSENT),
                repeat=0,
                artifacts=b"",
                providers=(provider,) if provider else (),
                third_party_method=method.name if provider else "",
            )
            result = slot.run_job(job).result
            if result.status == "ok":
                yield method, msgspec.msgpack.decode(result.artifacts, type=list[CheckResult])
            else:
                frame = re.search(r'File "(.*?)", line (\d+) in', result.traceback)
                location = f" ({os.path.basename(frame[1])}, line {frame[2]})" if frame else ""  # noqa: PTH119
                yield method, [CheckResult("finishes", False, result.reason + location)]


def encode_checks(method: Method) -> bytes:
    return msgspec.msgpack.encode(run_checks(method))
