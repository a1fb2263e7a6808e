"""Measure a method's CPU time, excluding the time that numba spends compiling or loading its cache."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from time import perf_counter, process_time
from typing import Any

from numba.core import event

IS_WINDOWS = os.name == "nt"
COARSE_TICK_SECONDS = 1 / 64
# A coarse clock returns one or two distinct values in this many consecutive readings, and a fine one dozens.
N_PROBE_READINGS, MAX_COARSE_VALUES = 200, 4
JOB_TIME_UNIT_SECONDS = 1e-7


class InterpolatedClock:
    """Advances by the elapsed time between readings, limited to within one tick of a coarse CPU clock's advance.

    Windows has a finer counter, of CPU cycles, but documents that it cannot be converted to time.
    """

    def __init__(self, cpu_clock: Callable[[], float], wall_clock: Callable[[], float]) -> None:
        self._cpu_clock, self._wall_clock = cpu_clock, wall_clock
        self._last_reading = cpu_clock(), wall_clock(), cpu_clock()

    def __call__(self) -> float:
        last_cpu_time, last_wall_time, seconds = self._last_reading
        cpu_time, wall_time = self._cpu_clock(), self._wall_clock()
        cpu_seconds, wall_seconds = max(cpu_time - last_cpu_time, 0), wall_time - last_wall_time
        seconds += min(max(wall_seconds, cpu_seconds - COARSE_TICK_SECONDS), cpu_seconds + COARSE_TICK_SECONDS)
        self._last_reading = cpu_time, wall_time, seconds
        return seconds


def select_clock(cpu_clock: Callable[[], float]) -> Callable[[], float]:
    """Return `cpu_clock`, or an interpolation of it if it is too coarse to time a short call, as on Windows."""
    is_coarse = len({cpu_clock() for _ in range(N_PROBE_READINGS)}) <= MAX_COARSE_VALUES
    return InterpolatedClock(cpu_clock, perf_counter) if is_coarse else cpu_clock


# The CPU time so far of this process, without its descendants.
get_process_seconds = select_clock(process_time)


class CompileListener(event.Listener):
    """Call `begin` and `end` around each outermost compilation."""

    def __init__(self) -> None:
        self._depth = 0
        event.register("numba:compiler_lock", self)

    def begin(self) -> None: ...

    def end(self) -> None: ...

    def on_start(self, _: event.Event) -> None:
        self._depth += 1
        if self._depth == 1:
            self.begin()

    def on_end(self, _: event.Event) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.end()


class _CompileTimer(CompileListener):
    seconds = 0.0

    def begin(self) -> None:
        self.seconds -= get_process_seconds()

    def end(self) -> None:
        self.seconds += get_process_seconds()


_compile_timer = _CompileTimer()


@cache
def _join_job_object() -> tuple[Any, float]:
    """Return a job object that contains this process and its future descendants, and its initial time offset."""
    import win32api
    import win32job

    win32job.AssignProcessToJobObject(job := win32job.CreateJobObject(None, ""), win32api.GetCurrentProcess())
    return job, _read_job_object(job)[1]


def _read_job_object(job: Any) -> tuple[int, float]:
    """Return the number of processes that were ever in `job`, and their CPU time minus that of this process."""
    import win32job

    usage = win32job.QueryInformationJobObject(job, win32job.JobObjectBasicAccountingInformation)
    seconds = (usage["TotalUserTime"] + usage["TotalKernelTime"]) * JOB_TIME_UNIT_SECONDS
    return usage["TotalProcesses"], seconds - process_time()


def get_child_seconds() -> float:
    """Return the CPU time so far of this process's descendants, whether they have ended or are still running."""
    if IS_WINDOWS:  # Only a job object keeps the times of processes that have ended.
        job, offset = _join_job_object()
        n_processes, seconds = _read_job_object(job)
        return seconds - offset if n_processes > 1 else 0.0
    times = os.times()
    seconds = times.children_user + times.children_system
    if sys.platform != "win32" and hasattr(os, "waitid"):
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:  # There is no child, and listing descendants is slow.
            return seconds
    import psutil

    for descendant in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            cpu = descendant.cpu_times()
            seconds += cpu.user + cpu.system + cpu.children_user + cpu.children_system
    return seconds


def get_cpu_seconds() -> float:
    """Return the CPU time so far of this process and its descendants."""
    return get_process_seconds() + get_child_seconds()


def include_child_seconds(run_method: Callable[[], Any]) -> Any:
    """Return the output of `run_method`, with the CPU time that child processes used meanwhile added to `seconds`."""
    start = get_child_seconds()
    output = run_method()
    return output._replace(seconds=output.seconds + max(get_child_seconds() - start, 0))


class CpuTimer:
    """Context manager that accumulates the CPU time of its `with` blocks in `seconds`."""

    seconds = 0.0

    def __enter__(self) -> None:
        self._start_time = get_process_seconds() - _compile_timer.seconds

    def __exit__(self, *_: object) -> None:
        self.seconds += get_process_seconds() - _compile_timer.seconds - self._start_time
