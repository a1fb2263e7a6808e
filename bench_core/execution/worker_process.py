"""The parent's handle on a worker process, which is restarted whenever it exits."""

import os
import pickle
import signal
import subprocess
import tempfile
import threading
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bench_core.execution.environment import build_worker_environment
from bench_core.execution.memory_monitor import MemoryMonitor
from bench_core.execution.messages import Job, JobInputs, JobResult, WorkerConfig
from bench_core.execution.process_tree import IS_WINDOWS, ProcessTree
from bench_core.execution.provenance import Provenance
from bench_core.planning.serialization import SerializedObject
from bench_core.storage.schema import CellResult

# The start of the line that faulthandler writes on a timeout. On Windows, handled exceptions may precede it.
TIMEOUT_PREFIX = "Timeout ("


class _ProcessKey(NamedTuple):
    """Jobs with equal keys may share a process."""

    third_party_method: str
    providers: tuple[str, ...]
    is_scoring: bool


class WorkerSlot:
    """Runs one job at a time, each in a process that has imported no plugin but the job's own.

    Built-in jobs share a process. A third-party method shares one with no other method. Use a slot from one thread;
    only `close` may be called from another. Without `log_path`, workers print to this process's stderr.
    """

    def __init__(self, config: WorkerConfig, log_path: Path | None) -> None:
        self._config, self._log_path = config, log_path
        self._processes: dict[_ProcessKey, WorkerProcess] = {}
        self._lock, self._is_closed = threading.Lock(), False

    def run_job(self, job: Job) -> JobResult:
        is_scoring = bool(job.providers) and job.step in ("classifier", "metric")
        key = _ProcessKey(job.third_party_method, job.providers, is_scoring)
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the worker slot is closed")
            if key not in self._processes:
                # A method's jobs are consecutive, so the previous third-party method's process can end.
                for other_key in [
                    other for other in self._processes if other.third_party_method and key.third_party_method
                ]:
                    self._processes.pop(other_key).close()
                self._processes[key] = WorkerProcess(
                    _restrict_config(self._config, job.providers), bool(job.providers), self._log_path
                )
            process = self._processes[key]
        return process.run_job(job)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._processes.values():
                process.close()


def _restrict_config(config: WorkerConfig, providers: tuple[str, ...]) -> WorkerConfig:
    """Keep only the plugin files of these providers, at their location on this machine."""
    copies = {original: Path(copy) for copy, original in config.relocated_directories.items()}
    files = [
        replace(file, path=copies.get(str(file.path.parent), file.path.parent) / file.path.name)
        for file in config.plugin_files
        if str(file.path) in providers
    ]
    return config._replace(plugin_files=files)


def _describe_exit(code: int) -> str:
    if code < 0:
        return f"was killed by signal {-code} ({signal.strsignal(-code)})"
    # Windows documents its exception codes in hexadecimal, such as 0xC0000005 for an access violation.
    return f"exited with status 0x{code:X}" if code > 255 else f"exited with status {code}"


class WorkerProcess:
    def __init__(self, config: WorkerConfig, is_third_party: bool, log_path: Path | None) -> None:
        self._config, self._is_third_party, self._log_path = config, is_third_party, log_path
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._is_closed = threading.Lock(), False
        self._dataset_key = ""
        self._sent_keys: set[str] = set()

    def run_job(self, job: Job) -> JobResult:
        process = self._process if self._process and self._process.poll() is None else self._start_process()
        assert process.stdin and process.stdout
        if job.inputs.dataset.key != self._dataset_key:  # The worker keeps one data set.
            self._sent_keys.discard(self._dataset_key)
            self._dataset_key = job.inputs.dataset.key
        inputs = JobInputs(
            *(SerializedObject(item.key) if item.key in self._sent_keys else item for item in job.inputs)
        )
        self._sent_keys.update(item.key for item in inputs)
        try:
            pickle.dump(job._replace(inputs=inputs), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            return JobResult(self._diagnose_exit(process), Provenance().encode())

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._kill_process()

    def _start_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the worker is closed")
            self._kill_process()
            self._fault_file = tempfile.NamedTemporaryFile(prefix="featbench-")  # noqa: SIM115
            self._sent_keys = set()
            arguments = [str(Path(__file__).with_name("worker_main.py")), self._fault_file.name]
            environment = os.environ if self._config.environment is None else self._config.environment
            with self._log_path.open("ab") if self._log_path else nullcontext() as log:
                self._tree = ProcessTree(arguments, build_worker_environment(environment), log)
            self._process = process = self._tree.root
            # On Windows, a virtual environment's python.exe is a launcher, and the worker is its child.
            has_children = self._is_third_party or IS_WINDOWS
            self._monitor = MemoryMonitor(process.pid, self._config.memory_limit, has_children, self._tree.kill)
        assert process.stdin
        pickle.dump((self._config.import_path, pickle.dumps((self._config, self._is_third_party))), process.stdin)
        return process

    def _kill_process(self) -> None:
        if self._process:
            self._process = None
            self._monitor.stop()
            self._tree.close()
            self._fault_file.close()

    def _diagnose_exit(self, process: subprocess.Popen[bytes]) -> CellResult:
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=5)
        with self._lock:
            traceback = self._fault_file.read().decode(errors="replace") if self._process else ""
            self._kill_process()
        if self._monitor.is_exceeded:
            return CellResult("crashed", f"the worker exceeded memory_limit={self._monitor.limit_gb:g} GB")
        if TIMEOUT_PREFIX in traceback and " in _load_inputs" in traceback:
            return CellResult("timeout", "importing the job's code exceeded its timeout; see --timeout", traceback)
        if TIMEOUT_PREFIX in traceback:
            return CellResult("timeout", f"the job exceeded timeout={self._config.timeout:g} seconds", traceback)
        return CellResult("crashed", f"the worker {_describe_exit(process.returncode)}", traceback)
