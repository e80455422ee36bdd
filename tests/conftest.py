import signal
import threading
import time

import pytest

from doca_py._runtime.threaded import BackgroundThread

pytest_plugins = ["pytester"]


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="Run the stress tests at full length.")


@pytest.fixture
def scale(request):
    """Picks a stress test's size: `scale(short, long)`."""
    return lambda short, long: long if request.config.getoption("long") else short


@pytest.fixture
def alone():
    """Skips where a thread that some other test left behind could end any wait."""
    for _ in range(50):  # it may be about to end
        if sum(not isinstance(each, BackgroundThread) for each in threading.enumerate()) == 1:
            return
        time.sleep(0.01)
    pytest.skip("other threads are running")


@pytest.fixture
def ctrl_c():
    """A shell has its background jobs ignore Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("only the main thread gets signals")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)
