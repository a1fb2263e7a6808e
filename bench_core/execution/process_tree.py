"""Starts and kills a worker with its descendants. As a script, it kills them when the run has died.

That watchdog is a separate process, since a thread of the worker cannot run while compiled code holds the GIL.
"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

import psutil

IS_WINDOWS = os.name == "nt"
POLL_INTERVAL_SECONDS = 0.2
SIGKILL = 9  # On Windows, the `signal` module lacks it.


class ProcessTree:
    """`root` runs the Python script `arguments[0]`, with pipes as its standard input and output."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], log: IO[bytes] | None) -> None:
        def start_script(script_arguments: Sequence[str], stream: int) -> subprocess.Popen[bytes]:
            return subprocess.Popen(
                [sys.executable, "-P", *script_arguments],
                stdin=stream,
                stdout=stream,
                stderr=log,
                env=environment,
                # In its own process group, it does not receive the terminal's Ctrl-C.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )

        self.root = start_script(arguments, subprocess.PIPE)
        self._watchdog = start_script([__file__, str(os.getpid()), str(self.root.pid)], subprocess.DEVNULL)

    def kill(self) -> None:
        _kill_tree(self.root.pid)

    def close(self) -> None:
        self.kill()
        self._watchdog.kill()
        self._watchdog.wait()
        self.root.wait()


def _kill_tree(pid: int) -> None:
    processes = []
    with suppress(psutil.Error):
        processes.append(psutil.Process(pid))
        processes += processes[0].children(recursive=True)
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(pid, SIGKILL)  # The group includes the descendants whose parent has exited.
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def kill_descendants_on_exit() -> None:
    """On Windows, a job object does what the process group does elsewhere."""
    if IS_WINDOWS:
        import win32api
        import win32job

        job = win32job.CreateJobObject(None, "")
        limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
        win32job.AssignProcessToJobObject(job, win32api.GetCurrentProcess())
        job.Detach()  # The only handle stays open until this process exits.


def _wait_for_exit(pid: int) -> None:
    """Unlike `psutil.Process.wait`, this also returns for a zombie that is another process's child."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        while process.is_running() and (IS_WINDOWS or process.status() != psutil.STATUS_ZOMBIE):
            time.sleep(POLL_INTERVAL_SECONDS)


if __name__ == "__main__":
    run_pid, worker_pid = map(int, sys.argv[1:])
    _wait_for_exit(run_pid)
    _kill_tree(worker_pid)
