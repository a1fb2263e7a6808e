import subprocess
import sys
from functools import cache
from itertools import count
from unittest.mock import Mock

import pytest

from bench_core.evaluation import timer
from bench_core.evaluation.timer import InterpolatedClock, select_clock

TICK = 1 / 64


def test_fine_clock_is_used_unchanged():
    clock = count(step=1e-6).__next__
    assert select_clock(clock) is clock


@pytest.mark.parametrize(
    ("cpu_seconds", "wall_seconds", "expected"),
    [(0, 1e-4, 1e-4), (TICK, 1e-4, 1e-4), (2, 2.01, 2.01), (2, 60, 2 + TICK), (8, 2, 8 - TICK)],
    ids=["between ticks", "across a tick", "long", "waiting", "threads"],
)
def test_interval_is_elapsed_time_within_one_tick_of_cpu_time(cpu_seconds, wall_seconds, expected):
    cpu_clock, wall_clock = Mock(return_value=5.0), Mock(return_value=100.0)
    clock = InterpolatedClock(cpu_clock, wall_clock)
    wall_clock.return_value += 30  # An idle period must not affect the next interval.
    start = clock()
    cpu_clock.return_value += cpu_seconds
    wall_clock.return_value += wall_seconds
    assert clock() - start == pytest.approx(expected)


def test_short_calls_take_positive_time_on_coarse_clock():
    script = """
import time
time.process_time = lambda clock=time.process_time: int(clock() * 64) / 64
from bench_core.evaluation.timer import CpuTimer, get_cpu_seconds
for _ in range(100):
    start, timer = get_cpu_seconds(), CpuTimer()
    with timer: sum(range(1000))
    assert timer.seconds > 0 and get_cpu_seconds() > start
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_windows_child_time_excludes_own_time(monkeypatch):
    usage, process_time = {"TotalProcesses": 1, "TotalUserTime": 0, "TotalKernelTime": 0}, Mock(return_value=3.0)
    monkeypatch.setitem(sys.modules, "win32job", Mock(QueryInformationJobObject=lambda *_: usage))
    monkeypatch.setitem(sys.modules, "win32api", Mock())
    monkeypatch.setattr(timer, "IS_WINDOWS", True)
    monkeypatch.setattr(timer, "process_time", process_time)
    monkeypatch.setattr(timer, "_join_job_object", cache(timer._join_job_object.__wrapped__))
    assert timer.get_child_seconds() == 0
    process_time.return_value += 1
    usage |= {"TotalProcesses": 2, "TotalUserTime": 30_000_000, "TotalKernelTime": 5_000_000}
    assert timer.get_child_seconds() == pytest.approx(2.5)
