"""Measures resident memory, and kills a worker that exceeds a limit."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count

import psutil

DEFAULT_MEMORY_FRACTION = 0.8
POLL_INTERVAL_SECONDS = 0.05
# Listing a process's descendants reads every process of the machine, so it is done less often.
POLLS_PER_DESCENDANT_SCAN = 10
BYTES_PER_GB = 10**9


class MemoryMonitor:
    """Resident memory is polled, since a limit on address space would fail libraries that only reserve memory."""

    def __init__(self, pid: int, limit_gb: float | None, has_children: bool, kill_worker: Callable[[], None]) -> None:
        self.limit_gb = limit_gb or round(DEFAULT_MEMORY_FRACTION * psutil.virtual_memory().total / BYTES_PER_GB, 1)
        self.is_exceeded = False
        self._stopped = threading.Event()
        threading.Thread(target=self._poll_memory, args=[pid, has_children, kill_worker], daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _poll_memory(self, pid: int, has_children: bool, kill_worker: Callable[[], None]) -> None:
        with suppress(psutil.Error):
            worker, descendants = psutil.Process(pid), []
            for n_polls in count(1):
                if self._stopped.wait(POLL_INTERVAL_SECONDS):
                    return
                if has_children and n_polls % POLLS_PER_DESCENDANT_SCAN == 0:
                    descendants = worker.children(recursive=True)
                if worker.memory_info().rss + sum(map(_get_private_bytes, descendants)) > self.limit_gb * BYTES_PER_GB:
                    self.is_exceeded = True
                    kill_worker()
                    return


def get_peak_memory_bytes() -> int:
    """Return the peak resident memory of this process."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _get_private_bytes(process: psutil.Process) -> int:
    """Mapped libraries are shared with the worker, so they are not counted again."""
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return memory.rss - getattr(memory, "shared", 0)
