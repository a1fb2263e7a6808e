import signal
import time

import pytest

from bench_core.plugin_api.timeouts import TimeoutInterrupt, enforce_timeout


@pytest.fixture(params=["native", "without setitimer"], autouse=True)
def timer_support(request, monkeypatch):
    if request.param != "native":
        monkeypatch.delattr("signal.setitimer", raising=False)


def test_endless_loop_is_interrupted():
    with pytest.raises(TimeoutInterrupt, match=r"timeout=0\.05 seconds"), enforce_timeout(0.05):
        while True:
            time.sleep(0.01)


def test_ctrl_c_is_not_timeout(request):
    # A shell's background job inherits an ignored SIGINT.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    with pytest.raises(KeyboardInterrupt), enforce_timeout(60):
        signal.raise_signal(signal.SIGINT)


def test_timer_ends_with_block():
    handler = signal.getsignal(signal.SIGINT)
    with enforce_timeout(0.2):
        pass
    time.sleep(0.3)
    assert signal.getsignal(signal.SIGINT) is handler
