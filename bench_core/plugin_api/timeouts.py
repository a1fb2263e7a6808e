"""A timeout for plugin code that runs in the calling process."""

import faulthandler
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import NoReturn

DEFAULT_IMPORT_TIMEOUT, MIN_IMPORT_TIMEOUT = 60.0, 20.0
# faulthandler's limit is `threading.TIMEOUT_MAX`, 49 days on Windows, and a route check gets twice the timeout.
MAX_TIMEOUT = min(1e8, threading.TIMEOUT_MAX / 4)
EXIT_DELAY_SECONDS = 10


class TimeoutInterrupt(BaseException):
    """Not an `Exception`, so that a plugin's retry loop cannot suppress it."""


def get_import_timeout(timeout: float | None) -> float:
    """An explicit `--timeout` also limits imports, but a short one must not fail the import of a large library."""
    return DEFAULT_IMPORT_TIMEOUT if timeout is None else min(max(timeout, MIN_IMPORT_TIMEOUT), MAX_TIMEOUT)


@contextmanager
def enforce_timeout(seconds: float) -> Iterator[None]:
    """Raise TimeoutInterrupt after `seconds`. If the code cannot be interrupted, print its traceback and exit."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> NoReturn:
        raise TimeoutInterrupt(f"exceeded timeout={seconds:g} seconds")

    faulthandler.dump_traceback_later(seconds + EXIT_DELAY_SECONDS, exit=True, file=2)
    try:
        with _schedule_interrupt(seconds, interrupt):
            yield
    finally:
        faulthandler.cancel_dump_traceback_later()


@contextmanager
def _schedule_interrupt(seconds: float, interrupt: Callable[..., NoReturn]) -> Iterator[None]:
    """Windows has no SIGALRM. There a thread raises SIGINT, the only signal that also ends `time.sleep`."""
    with ExitStack() as stack:
        if sys.platform != "win32" and hasattr(signal, "setitimer"):
            stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt))
            stack.callback(signal.setitimer, signal.ITIMER_REAL, *signal.setitimer(signal.ITIMER_REAL, seconds))
        else:
            is_expired = threading.Event()

            def raise_sigint() -> None:
                is_expired.set()
                signal.raise_signal(signal.SIGINT)

            def handle_sigint(signal_number: int, frame: FrameType | None) -> None:
                (interrupt if is_expired.is_set() else signal.default_int_handler)(signal_number, frame)

            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, handle_sigint))
            timer = threading.Timer(seconds, raise_sigint)
            timer.start()
            stack.callback(timer.join)
            stack.callback(timer.cancel)
        yield
