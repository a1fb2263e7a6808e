"""The entry point of a worker process: reads jobs from standard input, and writes a result for each."""

import faulthandler
import os
import pickle
import sys
from contextlib import suppress
from io import BufferedReader, BufferedWriter, TextIOWrapper
from pathlib import Path
from typing import cast


def main() -> None:
    with suppress(OSError):  # If the machine runs out of memory, Linux kills a worker and not the run.
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")
    job_pipe, result_pipe = _detach_pipes()
    for stream in (sys.stdout, sys.stderr):  # A plugin may print characters that the locale's encoding lacks.
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    # On Windows, the parent's open temporary file can be shared only with O_TEMPORARY.
    fault_descriptor = os.open(sys.argv[1], os.O_WRONLY | getattr(os, "O_TEMPORARY", 0))
    with os.fdopen(fault_descriptor, "w", encoding="utf-8") as fault_file:
        faulthandler.enable(fault_file)
        import_path, serialized_config = pickle.load(job_pipe)
        sys.path[:] = import_path or sys.path
        from bench_core.execution.job_runner import JobRunner
        from bench_core.execution.process_tree import kill_descendants_on_exit

        kill_descendants_on_exit()
        runner = JobRunner(fault_file, *pickle.loads(serialized_config))
        while job_pipe.peek(1):
            pickle.dump(runner.run_job(pickle.load(job_pipe)), result_pipe)
            result_pipe.flush()


def _detach_pipes() -> tuple[BufferedReader, BufferedWriter]:
    """Move the pipes off the standard streams, so that a plugin's input and output cannot corrupt them."""
    job_pipe, result_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    os.dup2(null_descriptor, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # A plugin's child process must not keep a dead worker's pipe open.
        os.register_at_fork(after_in_child=lambda: os.dup2(null_descriptor, result_pipe.fileno()))
    return job_pipe, result_pipe


if __name__ == "__main__":
    main()
