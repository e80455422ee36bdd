"""Python threads that want one context at the same time."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM


@contextmanager
def back_to_back(monkeypatch, driver, function, rpc):
    """Keep another thread in RPCs that, as on a card, take far longer than the gaps between."""
    original, stop, began = getattr(driver, function), threading.Event(), threading.Event()

    def slow(*args):
        began.set()
        time.sleep(0.001)
        return original(*args)

    def repeat():
        while not stop.is_set():
            assert rpc("add3", 1, 2, 3) == 6

    monkeypatch.setattr(driver, function, slow)
    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            assert began.wait(60)
            yield
        finally:
            stop.set()
    repeating.result()


def test_a_thread_that_never_pauses_lets_others_in(dpa_device, dpa_context, monkeypatch):
    ctx = dpa_context(PROGRAM)
    with back_to_back(monkeypatch, dpa_device.driver, "doca_dpa_rpc", ctx.rpc):
        for number in range(5):
            time.sleep(0.002)
            assert ctx.to_device(bytes([number])).read() == bytes([number])


def test_a_thread_that_never_pauses_lets_tasks_end(dpa_device, monkeypatch):
    process = dpa_device.flexio(PROGRAM)
    queue = process.command_queue(paused=True)
    future = queue.submit("nothing")
    with back_to_back(monkeypatch, dpa_device.driver, "flexio_process_call", process.call):
        queue.start()
        assert future.result() is None


def test_a_timeout_covers_the_wait_for_the_lock_and_spoils_nothing(dpa_context, monkeypatch):
    monkeypatch.setenv("TEST_SDK_ALLOW", "concurrent-rpcs")
    ctx = dpa_context(PROGRAM)
    arrived, go = ctx.sync_event(), ctx.sync_event(publisher="cpu", subscriber="dpa")
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(ctx.rpc, "meet", arrived, go)
        arrived.wait(1)
        try:
            with pytest.raises(dp.WaitTimeout, match=r"(0\.01 s|gave up) .* on another thread"):
                ctx.rpc("add3", 1, 2, 3, timeout=0.01)
        finally:
            go.set(1)
        assert call.result() == 42
    assert ctx.rpc("add3", 1, 2, 3) == 6
